//! `NODES pull REPOSITORY`.

use terrane_access::network::{End, Interface, Port, Topology};

use super::permission::{self, Caller};
use super::{Asked, Reply, reach};
use crate::json::member_of;
use crate::scene::Scene;

pub const DOWNLOAD: &str = "artifactregistry.repositories.downloadArtifacts";

pub enum Registry {
    /// The host, and the full name of the repository.
    Google(String, String),
    Elsewhere,
}

impl Registry {
    pub fn of_repository(name: &str) -> Self {
        let (location, id) =
            (member_of(name, "locations").unwrap_or_default(), crate::json::last_segment(name));
        let host =
            if id.ends_with("gcr.io") { id.into() } else { format!("{location}-docker.pkg.dev") };
        Self::Google(host, name.into())
    }

    fn of_image(path: &str) -> Result<Self, String> {
        let mut parts = path.split(['/', ':', '@']);
        let host = parts.next().unwrap_or_default();
        let (location, repository) = match (host.strip_suffix("-docker.pkg.dev"), host) {
            (Some(location), _) => (location, parts.clone().nth(1)),
            (_, "gcr.io" | "us.gcr.io") => ("us", Some(host)),
            (_, "eu.gcr.io") => ("europe", Some(host)),
            (_, "asia.gcr.io") => ("asia", Some(host)),
            _ => return Ok(Self::Elsewhere),
        };
        let (project, repository) =
            parts.next().zip(repository).ok_or(format!("{path:?} names no repository."))?;
        let name = format!(
            "//artifactregistry.googleapis.com/projects/{project}/locations/{location}/repositories/{repository}"
        );
        Ok(Self::Google(host.into(), name))
    }
}

pub fn answer(scene: &Scene, topology: &Topology, nodes: &str, repository: &str) -> Asked {
    let mut machines = scene
        .object_of(scene.resource(nodes)?)
        .map(|it| scene.interfaces_of(it))
        .unwrap_or_default();
    machines.dedup_by_key(|it| &it.machine.name);
    let registry = match repository.contains('/') && !repository.ends_with(']') {
        true => Registry::of_image(repository)?,
        false => match scene
            .object_of(scene.resource(repository)?)
            .filter(|it| it.name.contains("/repositories/"))
        {
            Some(object) => Registry::of_repository(&object.name),
            None => return Err(format!("{repository} is not a repository.")),
        },
    };
    let replies = machines.into_iter().map(|machine| pull(scene, topology, machine, &registry));
    Ok(Reply::of_all(replies.collect(), &format!("{nodes} has no machine that is modelled")))
}

pub fn pull<'a>(
    scene: &Scene,
    topology: &Topology<'a>,
    machine: Interface<'a>,
    registry: &Registry,
) -> Reply {
    let from = End::machine(machine.clone());
    let Registry::Google(host, repository) = registry else {
        let mut reply = reach::trace(scene, topology, &from, &End::Internet, Port::tcp(443));
        reply.extend(Reply::unknown(
            "whether a registry outside Google Cloud admits it is not modelled",
        ));
        return reply;
    };
    let mut reply =
        reach::trace(scene, topology, &from, &End::GoogleApi(host.clone()), Port::tcp(443));
    let caller = Caller::on(machine);
    let answer = caller.directly(scene, DOWNLOAD, repository);
    reply.extend(permission::reply(scene, &caller, answer, DOWNLOAD, repository));
    reply
}
