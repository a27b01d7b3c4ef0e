//! From a resource up to its organisation.

use crate::World;
use crate::world::{RESOURCE_MANAGER, split, text};

/// The resources whose policies bind one resource.
#[derive(Debug, Default)]
pub struct Ancestry {
    /// Full names, from the resource upwards. Some name nothing that exists.
    pub names: Vec<String>,
    /// The id and number of the project among them.
    pub project: Option<(String, String)>,
    /// Whether they reach the top. If not, policies above the last may bind too.
    pub is_complete: bool,
}

impl Ancestry {
    pub fn of(world: &dyn World, resource: &str) -> Self {
        let mut ancestry = Self::default();
        let mut next = ancestry.climb_to_container(world, resource);
        while let Some(found) = next.and_then(|c| world.object(&format!("{RESOURCE_MANAGER}/{c}")))
            && !ancestry.names.contains(&found.name)
        {
            if let Some(number) = text(&found.body["name"]).strip_prefix("projects/") {
                ancestry.project = Some((text(&found.body["projectId"]).into(), number.into()));
            }
            ancestry.names.push(found.name);
            next = found.body["parent"].as_str().map(str::to_owned);
            ancestry.is_complete = next.is_none();
        }
        ancestry
    }

    /// Whether a project, folder or organisation is among them: `folders/1`. A project may be
    /// named by id or number.
    pub fn has(&self, container: &str) -> bool {
        let number = self.project.as_ref().map(|(_, number)| number.as_str());
        number.is_some() && container.strip_prefix("projects/") == number
            || self.containers().any(|own| own == container)
    }

    /// The relative names of the project, the folders and the organisation.
    pub(crate) fn containers(&self) -> impl Iterator<Item = &str> {
        let paths = self.names.iter().filter_map(|name| name.strip_prefix(RESOURCE_MANAGER));
        paths.map(|path| path.trim_start_matches('/')).filter(|path| container(path) == Some(path))
    }

    /// Adds what lies within the resource's own API, and gives the relative name of what holds that.
    fn climb_to_container(&mut self, world: &dyn World, resource: &str) -> Option<String> {
        let (host, path) = split(resource);
        let segments: Vec<_> = path.split('/').collect();
        let own = container(path);
        let mut holder = None;
        for depth in (if own.is_some() { 3 } else { 2 }..=segments.len()).rev() {
            let name = format!("//{host}/{}", segments[..depth].join("/"));
            // The object gives the name behind an alias, and the holder of what has no project.
            let found = world.object(&name);
            if let Some(found) = &found {
                let number =
                    found.body["projectNumber"].as_str().filter(|_| !world.is_assumed(&found.name));
                holder = (container(split(&found.name).1).map(str::to_owned))
                    .or(number.map(|number| format!("projects/{number}")))
                    .or(found.body["parent"].as_str().map(str::to_owned))
                    .or(holder);
            }
            self.names.push(found.map_or(name, |found| found.name));
        }
        match segments[..] {
            // A deny policy's name holds the full name of what it is attached to.
            ["policies", attached, ..] => Some(split(&attached.replace("%2F", "/")).1.to_owned()),
            _ => own.filter(|own| *own != "projects/-").map(str::to_owned).or(holder),
        }
    }
}

/// The project, folder or organisation with which a path starts.
fn container(path: &str) -> Option<&str> {
    let (collection, rest) = path.split_once('/')?;
    let length = collection.len() + 1 + rest.find('/').unwrap_or(rest.len());
    matches!(collection, "projects" | "folders" | "organizations").then(|| &path[..length])
}
