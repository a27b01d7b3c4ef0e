//! All the objects of a cloud at one moment, indexed.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::world::{RESOURCE_MANAGER, split, text};
use crate::{Object, World};

#[derive(Default)]
pub struct Estate {
    objects: BTreeMap<String, Object>,
    aliases: HashMap<String, String>,
    /// The names of each kind, of each collection, and of the tag bindings of each resource.
    groups: HashMap<String, Vec<String>>,
    /// The full names of the objects that only stand in for real ones.
    pub assumed: HashSet<String>,
    /// The ids of the projects in which an organisation policy prevents public access.
    pub never_public: HashSet<String>,
}

impl Estate {
    /// Each object comes with its kind, such as `compute.googleapis.com/Network`.
    pub fn new(objects: impl IntoIterator<Item = (String, Object)>) -> Self {
        let mut estate = Self::default();
        for (kind, object) in objects {
            let (name, body) = (&object.name, &object.body);
            let alias = match &*kind {
                "cloudresourcemanager.googleapis.com/Project" => {
                    Some(format!("{RESOURCE_MANAGER}/{}", text(&body["name"])))
                }
                "iam.googleapis.com/ServiceAccount" => Some(format!(
                    "//iam.googleapis.com/projects/-/serviceAccounts/{}",
                    text(&body["email"])
                )),
                _ => None,
            };
            estate.aliases.extend(alias.map(|alias| (alias, name.clone())));
            let tagged = kind.ends_with("/TagBinding").then(|| text(&body["parent"]));
            let tagged = tagged.map(|parent| format!("tags of {parent}"));
            let collection = name.rsplit_once('/').map(|(collection, _)| collection.to_owned());
            for group in [Some(kind), collection, tagged].into_iter().flatten() {
                estate.groups.entry(group).or_default().push(name.clone());
            }
            estate.objects.insert(name.clone(), object);
        }
        estate
    }

    /// The object with this full name. Its project may be named by number.
    pub fn get(&self, name: &str) -> Option<&Object> {
        let known = self.objects.get(self.aliases.get(name).map_or(name, String::as_str));
        known.or_else(|| self.objects.get(&self.with_project_id(name)?))
    }

    /// The object behind one of Compute's links, or a name relative to Compute's root.
    pub fn linked(&self, link: &str) -> Option<&Object> {
        let start = ["projects/", "locations/global/"].iter().find_map(|root| link.find(root))?;
        self.get(&format!("//compute.googleapis.com/{}", &link[start..]))
    }

    /// The objects of a kind, or those directly in the collection with this full name.
    pub fn all<'a>(
        &'a self,
        kind_or_collection: &str,
    ) -> impl Iterator<Item = &'a Object> + Clone + use<'a> {
        self.groups.get(kind_or_collection).into_iter().flatten().map(|name| &self.objects[name])
    }

    fn with_project_id(&self, name: &str) -> Option<String> {
        let number = split(name).1.strip_prefix("projects/")?.split('/').next()?;
        let project = self.aliases.get(&format!("{RESOURCE_MANAGER}/projects/{number}"))?;
        let id = project.rsplit('/').next()?;
        Some(name.replacen(&format!("/projects/{number}"), &format!("/projects/{id}"), 1))
    }
}

impl World for Estate {
    fn object(&self, name: &str) -> Option<Object> {
        self.get(name).cloned()
    }

    fn members(&self, collection: &str) -> Vec<Object> {
        self.all(collection).cloned().collect()
    }

    fn is_assumed(&self, name: &str) -> bool {
        self.assumed.contains(name)
    }

    fn prevents_public_access(&self, project: &str) -> bool {
        self.never_public.contains(project)
    }

    fn tag_bindings(&self, resource: &str) -> Vec<Object> {
        // A binding may name a project by number, and an instance by id.
        let body = self.get(resource).map(|object| &object.body);
        let by_number = body.map(|body| format!("{RESOURCE_MANAGER}/{}", text(&body["name"])));
        let by_id = (body.zip(resource.rsplit_once('/')))
            .map(|(body, (collection, _))| format!("{collection}/{}", text(&body["id"])));
        let mut names: Vec<_> =
            [Some(resource.into()), by_number, by_id].into_iter().flatten().collect();
        names.dedup();
        names.iter().flat_map(|name| self.members(&format!("tags of {name}"))).collect()
    }
}
