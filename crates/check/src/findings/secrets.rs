//! Secrets in metadata, which every process on a machine and every viewer of it can read.

use serde_json::Value;
use terrane_access::network::Topology;
use terrane_address::Mode;
use terrane_value::PathStep;

use crate::scene::Scene;
use crate::{Finding, rules};

/// Shorter text could be there by chance.
const SHORTEST_SECRET: usize = 8;
/// The attributes that hold secrets, by the start of their types.
const SECRETS: [(&str, &str); 5] = [
    ("google_secret_manager_", "secret_data"),
    ("google_service_account_key", "private_key"),
    ("google_sql_user", "password"),
    ("random_password", "result"),
    ("tls_private_key", "private_key_pem"),
];

/// Secrets also hold settings, such as a user's name, which a script may have for its own reasons.
fn is_name(secret: &str) -> bool {
    secret.len() < 20 && secret.chars().all(|c| c.is_ascii_lowercase() || "-_.".contains(c))
}

pub fn find(scene: &Scene, _: &Topology) -> Vec<Finding> {
    // A template's result is not marked as sensitive, so the texts are sought too.
    let secrets: Vec<_> = (scene.resources.iter())
        .filter_map(|(address, resource)| {
            let (_, name) = SECRETS
                .iter()
                .find(|(start, _)| resource.address.resource.type_name.starts_with(start))?;
            Some((
                address,
                resource.attributes[name].as_str().filter(|it| it.len() >= SHORTEST_SECRET)?,
            ))
        })
        .collect();
    let mut found = Vec::new();
    for (address, resource) in
        scene.resources.iter().filter(|(_, it)| it.address.resource.mode == Mode::Managed)
    {
        let type_name = &*resource.address.resource.type_name;
        let names: &[&str] = match type_name.strip_prefix("google_") {
            Some("compute_project_metadata_item") => &["value"],
            Some(kind) if kind.starts_with("compute_") || kind.starts_with("container_") => {
                &["metadata", "metadata_startup_script"]
            }
            _ => continue,
        };
        let is_marked = resource.stored.sensitive_paths.iter().any(|path| {
            path.steps()
                .iter()
                .any(|step| matches!(step, PathStep::Attr(name) if names.contains(&&**name)))
        });
        let holders = [&resource.attributes, &resource.attributes["node_config"][0]];
        let values =
            holders.into_iter().flat_map(|holder| names.iter().map(move |name| &holder[name]));
        let texts: Vec<_> = values
            .flat_map(|it| it.as_object().into_iter().flat_map(|map| map.values()).chain([it]))
            .filter_map(Value::as_str)
            .collect();
        let comes_from = |source: &str| {
            let block = scene.resources[source].address.config_resource();
            resource.stored.dependencies.contains(&block)
        };
        let held = secrets.iter().find(|(source, secret)| {
            texts.iter().any(|text| text.contains(secret))
                && (!is_name(secret) || comes_from(source))
        });
        let what = match held {
            Some((source, _)) => format!("the secret of {source}"),
            None if is_marked => "a sensitive value".into(),
            None => continue,
        };
        let message = format!(
            "Its metadata holds {what}. Every process on the machine, and everyone who may view it, can read that."
        );
        let fix = "Put the secret's name there, and have the machine fetch the value from Secret Manager.";
        found
            .push(Finding::new(&rules::SECRET_IN_METADATA, scene.place(address), message).fix(fix));
    }
    found
}
