//! Data that a plan destroys, and renames that it takes for a deletion and a creation.

use std::collections::HashMap;

use terrane_plan::{Action, Change, Plan};
use terrane_value::Value;

use crate::json::last_segment;
use crate::scene::Scene;
use crate::{Finding, rules};

/// The types whose deletion loses something that no apply brings back.
const HOLDS: [(&str, &str); 18] = [
    ("artifact_registry_repository", "its images and packages"),
    ("bigquery_dataset", "its tables"),
    ("bigquery_table", "its rows"),
    ("compute_disk", "what is on it"),
    ("compute_instance", "what is on the disks that go with it"),
    ("compute_region_disk", "what is on it"),
    ("container_cluster", "everything that runs in it"),
    ("filestore_instance", "its files"),
    ("kms_crypto_key", "its key material, and so all that it protects"),
    ("project", "everything in it"),
    ("pubsub_subscription", "its backlog"),
    ("redis_instance", "its data"),
    ("secret_manager_secret", "all its versions"),
    (
        "service_account",
        "its keys and every grant to it, which a new account of the same name does not get",
    ),
    ("spanner_database", "its data"),
    ("sql_database", "its tables"),
    ("sql_database_instance", "its databases and backups"),
    ("storage_bucket", "its objects"),
];
/// The arguments that name an object, and those that place it.
const NAMES: [&str; 8] = [
    "account_id",
    "secret_id",
    "repository_id",
    "project_id",
    "dataset_id",
    "table_id",
    "name",
    "member",
];
const PLACES: [&str; 15] = [
    "project",
    "region",
    "zone",
    "location",
    "key_ring",
    "instance",
    "cluster",
    "bucket",
    "router",
    "managed_zone",
    "type",
    "parent",
    "host",
    "dataset_id",
    "secret",
];

fn type_of(change: &Change) -> &str {
    &change.address.instance.resource.type_name
}

fn holds(change: &Change) -> Option<&'static str> {
    let kind = type_of(change).strip_prefix("google_")?;
    let policy = change.before.unmarked_deep().get("deletion_policy").cloned();
    let is_kept = policy.as_ref().and_then(Value::as_str) == Some("ABANDON");
    HOLDS.iter().find(|(name, _)| *name == kind && !is_kept).map(|(_, what)| *what)
}

pub fn find(scene: &Scene, plan: &Plan) -> Vec<Finding> {
    let of = |action| {
        plan.changes.iter().filter(move |it| it.action == action && it.address.deposed.is_none())
    };
    let text = |object: &Value, name: &str| {
        object.unmarked().get(name)?.unmarked().as_str().map(String::from)
    };
    let mut created = HashMap::<_, Vec<_>>::new();
    for change in of(Action::Create) {
        let name = NAMES.iter().find_map(|it| Some((*it, text(&change.after, it)?)));
        created.entry((type_of(change), name)).or_default().push(change);
    }
    let mut found = Vec::new();
    for change in
        of(Action::Delete).chain(of(Action::DeleteThenCreate)).chain(of(Action::CreateThenDelete))
    {
        let address = change.address.instance.to_string();
        let is_same = |new: &&&Change| {
            // Every argument of a grant is part of what it is.
            let is_grant = type_of(change).contains("_iam_") && !type_of(change).ends_with("_role");
            let after = new.after.unmarked();
            let arguments = after.entries().unwrap_or_default().iter();
            let arguments = arguments.map(|(name, _)| &**name).filter(|_| is_grant);
            let is_peering = type_of(change) == "google_compute_network_peering";
            arguments.chain(NAMES).chain(PLACES).chain(is_peering.then_some("network")).all(|it| {
                let [old, new] = [&change.before, &new.after].map(|object| text(object, it));
                // The state may hold a link where the configuration has a name.
                old.zip(new).is_none_or(|(old, new)| {
                    last_segment(&old).eq_ignore_ascii_case(last_segment(&new))
                })
            })
        };
        let mut names = NAMES.iter().filter_map(|it| Some((*it, text(&change.before, it)?)));
        let twin = names
            .find_map(|name| created.get(&(type_of(change), Some(name)))?.iter().find(is_same));
        found.extend(match (twin.filter(|_| change.action == Action::Delete), holds(change)) {
            (Some(twin), held) => {
                let twin = twin.address.instance.to_string();
                let loss = held.map(|what| format!(" That loses {what}.")).unwrap_or_default();
                let rule = if held.is_some() { &rules::RENAME_DESTROYS } else { &rules::RENAME_RECREATES };
                let message = format!("The plan deletes {address} and creates the same object again under this address.{loss}");
                Some(Finding::new(rule, scene.place(&twin), message).fix(format!("Add this block:\nmoved {{\n  from = {address}\n  to   = {twin}\n}}")))
            }
            (None, Some(what)) => {
                let verb = if change.action == Action::Delete { "deletes" } else { "replaces" };
                let fix = "If that is not meant, undo the change that causes it, or keep the object with a removed block.";
                Some(Finding::new(&rules::DESTROYS_DATA, scene.place(&address), format!("The plan {verb} it, which loses {what}.")).fix(fix))
            }
            (None, None) => None,
        });
    }
    found
}
