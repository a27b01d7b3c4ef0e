//! The cloud after an apply, joined to the addresses and lines that made it.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value as Json;
use terrane_access::{Estate, Object};
use terrane_address::{ConfigResource, ResourceInstance, Target};
use terrane_cloud::{ASSUMED, Cloud};
use terrane_config::Config;
use terrane_hcl::{Diagnostic, Span};
use terrane_state::{Attributes, State};

use crate::json::{member_of, text};
use crate::report::Unchecked;
use crate::{Location, Place, Result, store_failure};

/// What the origin of a given stack's request starts with.
pub const GIVEN: &str = "given:";

pub struct Scene<'a> {
    pub config: &'a Config,
    pub estate: Estate,
    /// By address.
    pub resources: BTreeMap<String, Resource<'a>>,
    /// The Google types that the configuration uses and the cloud does not serve, with a place each.
    pub unserved: BTreeMap<String, Place>,
    /// By the full name of a network, a machine or a resource: the object that gives it a rule, a
    /// tag or a grant that holds a placeholder.
    pub guessed: HashMap<String, String>,
    /// By the full name of the object.
    origins: HashMap<String, Origins>,
    /// The kind and the full name of each object that an address created.
    made: HashMap<String, Vec<(String, String)>>,
}

/// A resource or data source, as the state holds it.
pub struct Resource<'a> {
    pub address: &'a ResourceInstance,
    pub stored: &'a terrane_state::Object,
    /// It may hold secrets.
    pub attributes: Json,
}

struct Origins {
    object: Option<String>,
    changed_by: Option<String>,
    elements: BTreeMap<String, Option<String>>,
}

impl<'a> Scene<'a> {
    pub fn new(
        config: &'a Config,
        state: &'a State,
        cloud: &Cloud,
        unchecked: &[Unchecked],
    ) -> Result<Self> {
        let (mut origins, mut made) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        let mut objects = cloud.objects().map_err(store_failure)?;
        open_private_clusters_subnetworks(config, &mut objects);
        let mut estate = Estate::new(objects.into_iter().map(|mut it| {
            // The API lists a group's members by a method, and not in its body.
            if it.kind == "compute.googleapis.com/InstanceGroup" {
                it.body["instances"] =
                    it.elements.keys().filter_map(|it| it.strip_prefix("instances ")).collect();
            }
            if let Some(origin) = &it.origin {
                made.entry(origin.clone()).or_default().push((it.kind.clone(), it.name.clone()));
            }
            origins.insert(
                it.name.clone(),
                Origins { object: it.origin, changed_by: it.changed_by, elements: it.elements },
            );
            (it.kind, Object { name: it.name, body: it.body })
        }));
        let assumed = origins.iter().filter(|(_, it)| it.object.as_deref() == Some(ASSUMED));
        estate.assumed = assumed.map(|(name, _)| name.clone()).collect();
        let projects = estate.all("cloudresourcemanager.googleapis.com/Project");
        for id in Vec::from_iter(projects.map(|it| text(&it.body["projectId"]).to_owned())) {
            if cloud.enforces(&id, "storage.publicAccessPrevention").map_err(store_failure)? {
                estate.never_public.insert(id);
            }
        }
        let resources =
            state.objects.iter().filter(|(at, _)| at.deposed.is_none()).map(|(at, stored)| {
                let attributes = match &stored.attributes {
                    Attributes::Json(text) => serde_json::from_str(text).unwrap_or_default(),
                    Attributes::Flat(_) => Json::Null,
                };
                (at.instance.to_string(), Resource { address: &at.instance, stored, attributes })
            });
        let unserved = unchecked.iter().filter_map(|it| {
            let type_name =
                it.message.strip_prefix("The embedded cloud does not serve ")?.split('.').next()?;
            Some((type_name.to_owned(), it.place.clone()))
        });
        Ok(Self {
            config,
            guessed: crate::guesses::find(&estate),
            estate,
            resources: resources.collect(),
            unserved: unserved.collect(),
            origins,
            made,
        })
    }

    /// Each object that the configuration created, by itself or through Google, with its address and kind.
    pub fn declared_objects(&self) -> impl Iterator<Item = (&str, &str, &Object)> {
        let made = self.resources.keys().filter_map(|address| self.made.get_key_value(address));
        let all = made
            .flat_map(|(address, all)| all.iter().map(move |(kind, name)| (address, kind, name)));
        all.filter_map(|(address, kind, name)| Some((&**address, &**kind, self.estate.get(name)?)))
    }

    /// The resource of the configuration that wrote an object last.
    pub fn last_writer(&self, object: &str) -> Option<Place> {
        Some(self.place(self.origins.get(object)?.changed_by.as_ref()?))
    }

    /// The origin of an object, or of one of its elements: an address, one that starts with
    /// [`GIVEN`], or [`ASSUMED`]. What Google makes by itself has none.
    pub fn origin(&self, object: &str, element: Option<&str>) -> Option<&str> {
        let origins = self.origins.get(object)?;
        element.and_then(|it| origins.elements.get(it)).unwrap_or(&origins.object).as_deref()
    }

    pub fn is_assumed(&self, object: &str) -> bool {
        self.estate.assumed.contains(object)
    }

    /// The resource of the configuration that made an object or an element, if one did.
    pub fn declared(&self, object: &str, element: Option<&str>) -> Option<Place> {
        Some(self.place(self.origin(object, element)?)).filter(|place| place.location.is_some())
    }

    /// The same, or else words for where it comes from.
    pub fn source(&self, object: &str, element: Option<&str>) -> Place {
        let address = match self.origin(object, element) {
            Some(ASSUMED) => format!("{object} (assumed)"),
            Some(origin) => match origin.strip_prefix(GIVEN) {
                Some(address) => format!("{address} (given)"),
                None => return self.place(origin),
            },
            None => format!("{object} (made by Google)"),
        };
        Place { address, location: None }
    }

    pub fn place(&self, address: &str) -> Place {
        match instance_of(address) {
            Some(instance) => place_in(self.config, &instance.config_resource(), address.into()),
            None => Place { address: address.into(), location: None },
        }
    }
}

/// GKE turns Private Google Access on for a private cluster's subnetwork in its own project. That
/// lasts unless the subnetwork's block says otherwise.
fn open_private_clusters_subnetworks(config: &Config, objects: &mut [terrane_cloud::Object]) {
    let clusters = objects.iter().filter(|it| it.kind == "container.googleapis.com/Cluster");
    let used = clusters.filter_map(|it| {
        let network = &it.body["networkConfig"];
        let subnetwork = format!("//compute.googleapis.com/{}", text(&network["subnetwork"]));
        let is_own = member_of(&subnetwork, "projects") == member_of(&it.name, "projects");
        (is_own && network["defaultEnablePrivateNodes"] == true).then_some(subnetwork)
    });
    let used: HashSet<_> = used.collect();
    let says_otherwise = |origin: &str| {
        let block = instance_of(origin)?.config_resource();
        let body = config.module_at(&block.module)?.resources.get(&block.resource)?.body.items();
        Some(body.attributes.iter().any(|it| &*it.name == "private_ip_google_access"))
    };
    for subnetwork in objects.iter_mut().filter(|it| used.contains(&it.name)) {
        if subnetwork.origin.as_deref().and_then(says_otherwise) != Some(true) {
            subnetwork.body["privateIpGoogleAccess"] = true.into();
        }
    }
}

pub fn instance_of(address: &str) -> Option<ResourceInstance> {
    address.parse::<Target>().ok().filter(|_| !address.starts_with(GIVEN))?.instance()
}

pub fn place_in(config: &Config, block: &ConfigResource, address: String) -> Place {
    let block = config.module_at(&block.module).and_then(|it| it.resources.get(&block.resource));
    Place { address, location: block.map(|block| locate(config, block.header)) }
}

/// The block that an error is about, or else the error's own line.
pub fn place_of_error(config: &Config, error: &Diagnostic) -> Place {
    let address = error.address.clone().unwrap_or_default();
    let own =
        instance_of(&address).map(|it| place_in(config, &it.config_resource(), String::new()));
    let location = own.and_then(|it| it.location).or(error.subject.map(|it| locate(config, it)));
    Place { address, location }
}

pub fn locate(config: &Config, span: Span) -> Location {
    let line = config.sources.position(span.file, span.start).line;
    Location { file: config.sources.name(span.file).into(), line }
}
