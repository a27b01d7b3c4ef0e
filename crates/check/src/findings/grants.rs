//! Grants that fight each other, open too much, or are only half of what is needed.

use std::collections::{BTreeMap, HashMap};

use terrane_access::network::Topology;
use terrane_access::{
    Ancestry, Grant, Object, Request, Verdict, grants, iam, is_never_public, roles,
};

use crate::json::{items, member_of, text};
use crate::questions::permission::MINT;
use crate::questions::workloads::{self, ANNOTATION, USER_ROLE};
use crate::scene::{Resource, Scene};
use crate::{Finding, Reply, rules};

const SET_POLICY: &str = "resourcemanager.projects.setIamPolicy";

/// A resource that owns a policy or a role removes what others add there.
pub fn fights(scene: &Scene, _: &Topology) -> Vec<Finding> {
    let mut by_policy = BTreeMap::<_, Vec<_>>::new();
    for (address, resource) in scene
        .resources
        .iter()
        .filter(|(_, it)| it.address.resource.mode == terrane_address::Mode::Managed)
    {
        let Some((parent, form @ ("member" | "binding" | "policy"))) =
            resource.address.resource.type_name.rsplit_once("_iam_")
        else {
            continue;
        };
        let (id, role) = (text(&resource.attributes["id"]), text(&resource.attributes["role"]));
        let target =
            id.split(&format!("/{role}")).next().filter(|_| !role.is_empty()).unwrap_or(id);
        by_policy
            .entry((parent, target.trim_start_matches("projects/")))
            .or_default()
            .push((address, form, resource));
    }
    let members = |it: &Resource| -> Vec<String> {
        let all = items(&it.attributes["members"]).iter().chain(it.attributes.get("member"));
        all.map(|member| text(member).to_lowercase()).collect()
    };
    let role = |it: &Resource| {
        (
            it.attributes["role"].to_string(),
            items(&it.attributes["condition"]).first().map(ToString::to_string),
        )
    };
    let mut found = Vec::new();
    for writers in by_policy.values() {
        for (owner, form, own) in writers.iter().filter(|(_, form, _)| *form != "member") {
            let (own_role, kept) = (role(own), members(own));
            let policy =
                serde_json::from_str(text(&own.attributes["policy_data"])).unwrap_or_default();
            let is_undone = |other: &Resource| match (*form, other.attributes["role"].as_str()) {
                ("binding", Some(_)) => {
                    role(other) == own_role && members(other).iter().any(|it| !kept.contains(it))
                }
                ("binding", None) => false,
                (_, Some(role)) => members(other).iter().any(|member| {
                    !grants(&policy)
                        .any(|it| it.role == role && it.member.eq_ignore_ascii_case(member))
                }),
                (_, None) => other.attributes["policy_data"] != own.attributes["policy_data"],
            };
            for (other, ..) in
                writers.iter().filter(|(other, _, it)| other != owner && is_undone(it))
            {
                let owned = if *form == "binding" {
                    text(&own.attributes["role"])
                } else {
                    "the whole policy"
                };
                let message = format!(
                    "It owns {owned}, so each apply of it removes what {other} grants, and the next puts that back."
                );
                let fix = "List every member in the one resource that owns it, or use only _iam_member resources.";
                found
                    .push(Finding::new(&rules::GRANTS_FIGHT, scene.place(owner), message).fix(fix));
            }
        }
    }
    found
}

pub fn public_buckets(scene: &Scene, _: &Topology) -> Vec<Finding> {
    let mut found = Vec::new();
    for bucket in scene.estate.all("storage.googleapis.com/Bucket") {
        let policy = scene.estate.get(&format!("{}/iamPolicy", bucket.name));
        let Some(policy) = policy else { continue };
        let counts = || !is_never_public(&scene.estate, &Ancestry::of(&scene.estate, &bucket.name));
        for grant in grants(&policy.body).filter(|it| it.is_public() && counts()) {
            let message = format!(
                "It gives {} {} on the bucket {}.",
                grant.member,
                grant.role,
                text(&bucket.body["name"])
            );
            let finding = |place| {
                Finding::new(&rules::PUBLIC_BUCKET, place, message)
                    .fix("Grant the role to named members instead.")
            };
            found.extend(scene.declared(&policy.name, Some(&grant.element())).map(finding));
        }
    }
    found
}

/// Accounts that are no owners, but can set a project's policy, or can become an account that can.
pub fn would_be_owners(scene: &Scene, _: &Topology) -> Vec<Finding> {
    let mut verdicts = HashMap::new();
    let mut holders = |resource: &str, permission: &'static str| -> Vec<(&Object, Grant)> {
        let names = terrane_access::Ancestry::of(&scene.estate, resource).names;
        let policies =
            names.iter().filter_map(|name| scene.estate.get(&format!("{name}/iamPolicy")));
        let all =
            policies.flat_map(|policy| grants(&policy.body).map(move |grant| (policy, grant)));
        all.filter(|(_, grant)| {
            grant.member.starts_with("serviceAccount:") && grant.member.contains('@')
        })
        .filter(|(_, it)| {
            *verdicts
                .entry((it.role, permission))
                .or_insert_with(|| roles::holds(&scene.estate, it.role, permission))
                == Verdict::Yes
        })
        .filter(|(_, it)| {
            iam(&scene.estate, &Request::new(it.member, permission, resource)).verdict()
                == Verdict::Yes
        })
        .collect()
    };
    let mut found = Vec::new();
    let mut report = |policy: &Object, grant: &Grant, how: String| {
        let finding = |place| {
            let message = format!(
                "With {}, {} can {how}, and so make itself an owner.",
                grant.role, grant.member
            );
            Finding::new(&rules::CAN_BECOME_OWNER, place, message)
                .fix("Grant a narrower role, or grant it on fewer resources.")
        };
        found.extend(scene.declared(&policy.name, Some(&grant.element())).map(finding));
    };
    for project in scene.estate.all("cloudresourcemanager.googleapis.com/Project") {
        let (admins, id) = (holders(&project.name, SET_POLICY), text(&project.body["projectId"]));
        for (policy, admin) in &admins {
            if admin.role != "roles/owner" {
                report(policy, admin, format!("change the policy of the project {id}"));
            }
            let email = admin.member.trim_start_matches("serviceAccount:");
            let Some(account) = crate::questions::permission::account(scene, email) else {
                continue;
            };
            for permission in
                [MINT, "iam.serviceAccountKeys.create", "iam.serviceAccounts.setIamPolicy"]
            {
                for (policy, grant) in holders(&account.name, permission) {
                    if admins.iter().all(|(_, it)| it.member != grant.member) {
                        report(
                            policy,
                            &grant,
                            format!(
                                "become {email}, which can change the policy of the project {id}"
                            ),
                        );
                    }
                }
            }
        }
    }
    found
}

/// An annotation with no binding, or a binding for an account that is declared with no annotation.
pub fn half_identities(scene: &Scene, _: &Topology) -> Vec<Finding> {
    let mut found = Vec::new();
    for account in scene.estate.all(workloads::ACCOUNT_KIND) {
        let cluster =
            account.name.split_once("/k8s/").and_then(|(cluster, _)| scene.estate.get(cluster));
        let (Some(cluster), Some(namespace)) = (cluster, member_of(&account.name, "namespaces"))
        else {
            continue;
        };
        let (metadata, name) = (&account.body["metadata"], text(&account.body["metadata"]["name"]));
        let (Some(place), member) =
            (scene.last_writer(&account.name), workloads::member(cluster, namespace, name))
        else {
            continue;
        };
        match (metadata["annotations"][ANNOTATION].as_str(), member) {
            (Some(email), None) => {
                let message = format!(
                    "It is annotated to act as {email}, but its cluster has no workload identity."
                );
                found.push(
                    Finding::new(&rules::HALF_IDENTITY, place, message)
                        .fix("Add workload_identity_config to the cluster."),
                );
            }
            (Some(email), Some(member)) => {
                let Some(google) = crate::questions::permission::account(scene, email)
                    .filter(|it| !scene.is_assumed(&it.name))
                else {
                    continue;
                };
                let mut reply = Reply::of(
                    scene,
                    iam(
                        &scene.estate,
                        &Request {
                            cluster: Some(&cluster.name),
                            ..Request::new(&member, MINT, &google.name)
                        },
                    ),
                );
                reply.doubt_guessed(scene, [&*google.name]);
                if reply.verdict == Verdict::No {
                    let message = format!(
                        "It is annotated to act as {email}, but that account does not let it."
                    );
                    found.push(
                        Finding::new(&rules::HALF_IDENTITY, place, message)
                            .fix(format!("Grant {member} {USER_ROLE} on {email}.")),
                    );
                }
            }
            (None, Some(member)) if place.address.contains("kubernetes_") => {
                found.extend(workloads::bound_accounts(scene, &member).next().map(|email| {
                    let message = format!("{email} lets it act as that account, but it lacks the annotation that makes pods do so.");
                    Finding::new(&rules::HALF_IDENTITY, place, message).fix(format!("Annotate it with {ANNOTATION:?} = {email:?}."))
                }));
            }
            _ => {}
        }
    }
    found
}
