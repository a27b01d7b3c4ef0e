//! Nodes that cannot pull.

use std::collections::BTreeSet;

use terrane_access::network::Topology;
use terrane_access::{Verdict, grants, roles, scopes_allow};

use crate::json::{last_segment, member_of};
use crate::questions::pull::{DOWNLOAD, Registry, pull};
use crate::scene::Scene;
use crate::{Finding, rules};

pub fn find(scene: &Scene, topology: &Topology) -> Vec<Finding> {
    // The repositories that the configuration means each member to pull from.
    let mut meant = BTreeSet::new();
    for repository in scene
        .estate
        .all("artifactregistry.googleapis.com/Repository")
        .filter(|it| it.body["format"] == "DOCKER")
    {
        let project = member_of(&repository.name, "projects").unwrap_or_default();
        let project = format!("//cloudresourcemanager.googleapis.com/projects/{project}");
        for policy in [&repository.name, &project]
            .iter()
            .filter_map(|it| scene.estate.get(&format!("{it}/iamPolicy")))
        {
            // A broad role on the project says nothing of what is meant.
            let is_meant = |grant: &terrane_access::Grant| {
                (grant.role.starts_with("roles/artifactregistry.")
                    || policy.name.starts_with(&repository.name))
                    && grant.condition.is_null()
                    && roles::holds(&scene.estate, grant.role, DOWNLOAD) == Verdict::Yes
            };
            meant.extend(
                grants(&policy.body)
                    .filter(is_meant)
                    .map(|grant| (grant.member, &*repository.name)),
            );
        }
    }
    let mut found = Vec::new();
    for pool in scene.estate.all("container.googleapis.com/NodePool") {
        let (Some(place), Some(node)) =
            (scene.declared(&pool.name, None), scene.interfaces_of(pool).into_iter().next())
        else {
            continue;
        };
        let (member, known) = (format!("serviceAccount:{}", node.account), found.len());
        for (_, repository) in meant.range((&*member, "")..).take_while(|(it, _)| *it == member) {
            let reply = pull(scene, topology, node.clone(), &Registry::of_repository(repository));
            if reply.verdict == Verdict::No {
                let name = scene
                    .declared(repository, None)
                    .map_or(last_segment(repository).into(), |it| it.address);
                let message = format!(
                    "Its nodes are granted {name}, but cannot pull from it. Pods will stay in ImagePullBackOff."
                );
                let question = format!("{} pull {name}", place.address);
                found.push(
                    Finding::new(&rules::CANNOT_PULL, place.clone(), message)
                        .traced(question, reply),
                );
            }
        }
        let scope = scopes_allow(&node.scopes, DOWNLOAD);
        if found.len() == known && scope.verdict == Verdict::No {
            let message = "Its nodes have no storage scope, so they cannot pull a private image from any of Google's registries.";
            found.push(
                Finding::new(&rules::NO_STORAGE_SCOPE, place, message)
                    .fix(scope.fix.unwrap_or_default()),
            );
        }
    }
    found
}
