//! Compute's side of a project, and the default network that comes with it.

use std::collections::BTreeSet;

use http::Method as Verb;
use serde_json::{Value, json};

use super::firewalls::FIREWALL;
use super::networks::{AUTO_MODE_BLOCK, NETWORK, index_parts};
use super::{API, fingerprint_of, kind, shared_vpc};
use crate::call::{Call, Project};
use crate::fields::{items, text};
use crate::guards::{apis, org_policy};
use crate::kind::{Kind, Method};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, GET};
use crate::schema::Type::Known;
use crate::schema::{Field, field};
use crate::services::{self, iam};
use crate::store::Tx;

pub static PROJECT: Kind = Kind {
    fields: &[
        field("defaultServiceAccount", Known),
        field("defaultNetworkTier", Known).default("PREMIUM"),
        field("xpnProjectStatus", Known).default("UNSPECIFIED_XPN_PROJECT_STATUS"),
        field("commonInstanceMetadata", Known).default("{}"),
    ],
    methods: &[
        GET,
        Method::object(Verb::POST, "/setCommonInstanceMetadata", set_metadata),
        Method::object(Verb::POST, "/setDefaultNetworkTier", set_tier),
        shared_vpc::ENABLE_HOST,
        shared_vpc::DISABLE_HOST,
        shared_vpc::ATTACH,
        shared_vpc::DETACH,
        shared_vpc::GET_HOST,
        shared_vpc::LIST_ATTACHED,
    ],
    rules: |_, draft| {
        let metadata = &mut draft.body["commonInstanceMetadata"];
        metadata["fingerprint"] = fingerprint_of(&metadata["items"]).into();
        metadata["kind"] = "compute#metadata".into();
        draft.body["id"] = draft.project.number.as_str().into();
        Ok(())
    },
    index: |_, project, index| {
        shared_vpc::index_host(project, index);
        index_parts(&project["commonInstanceMetadata"], "items", "key", index);
    },
    ..kind("Project", "projects")
};

/// The full name of Compute's side of a project.
pub fn name(id: &str) -> String {
    API.full_name(&format!("projects/{id}"))
}

fn set_metadata(tx: &Tx, call: &Call) -> Result<Value> {
    let metadata = call.read(tx, "Metadata", &[])?;
    let mut keys = BTreeSet::new();
    for key in items(&metadata["items"]).iter().map(|item| &item["key"]) {
        let is_plain = |b: u8| b.is_ascii_alphanumeric() || b"-_".contains(&b);
        let is_key = (1..=128).contains(&text(key).len()) && text(key).bytes().all(is_plain);
        if !is_key || !keys.insert(text(key)) {
            let why = "Keys must be unique, and match '[a-zA-Z0-9-_]{1,128}'.";
            return Err(Refusal::field("items.key", key, why));
        }
    }
    resource::change(tx, call, |project| {
        let (old, given) = (&mut project["commonInstanceMetadata"], &metadata["fingerprint"]);
        if !given.is_null() && *given != old["fingerprint"] {
            let why = "Supplied fingerprint does not match current metadata fingerprint.";
            return Err(Refusal::condition_not_met(why));
        }
        *old = metadata.clone();
        Ok(())
    })
}

fn set_tier(tx: &Tx, call: &Call) -> Result<Value> {
    static FIELDS: &[Field] = &[field("networkTier", Known).required()];
    let mut request = call.read(tx, "ProjectsSetDefaultNetworkTierRequest", FIELDS)?;
    resource::change(tx, call, |project| {
        project["defaultNetworkTier"] = request["networkTier"].take();
        Ok(())
    })
}

/// Makes the default networks that a request to any API, in any project, refers to.
pub fn prepare_referred(tx: &Tx, body: &Value) -> Result<()> {
    match body {
        Value::Array(items) => items.iter().try_for_each(|item| prepare_referred(tx, item)),
        Value::Object(fields) => fields.values().try_for_each(|field| prepare_referred(tx, field)),
        Value::String(link) if link.ends_with("networks/default") => {
            let name = API.full_name(&crate::links::relative_name(link, &Project::default()));
            match services::project_around(tx, &name)? {
                Some(project) if apis::is_enabled(tx, &project, API.host)? => prepare(tx, &project),
                _ => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

/// The default network waits for the first Compute request, so other APIs never pay for it.
pub fn prepare(tx: &Tx, project: &Project) -> Result<()> {
    let root = name(&project.id);
    if tx.rival(&root)? {
        return Ok(());
    }
    let account = iam::default_compute_account(project);
    let body = json!({"name": project.id, "defaultServiceAccount": account});
    resource::insert(tx, &PROJECT, project, &root, None, &body)?;
    if org_policy::skips_default_network(tx, project)? {
        return Ok(());
    }

    let body = json!({
        "name": "default",
        "description": "Default network for the project",
        "autoCreateSubnetworks": true,
    });
    resource::insert(
        tx,
        &NETWORK,
        project,
        &format!("{root}/global/networks/default"),
        None,
        &body,
    )?;

    let open = |protocol, ports| json!({"IPProtocol": protocol, "ports": [ports]});
    let icmp = || json!({"IPProtocol": "icmp"});
    let everything = vec![open("tcp", "0-65535"), open("udp", "0-65535"), icmp()];
    let internal = AUTO_MODE_BLOCK.to_string();
    for (id, description, source, allowed) in [
        ("icmp", "Allow ICMP from anywhere", "0.0.0.0/0", vec![icmp()]),
        ("internal", "Allow internal traffic on the default network", &internal, everything),
        ("rdp", "Allow RDP from anywhere", "0.0.0.0/0", vec![open("tcp", "3389")]),
        ("ssh", "Allow SSH from anywhere", "0.0.0.0/0", vec![open("tcp", "22")]),
    ] {
        let id = format!("default-allow-{id}");
        let body = json!({
            "name": id,
            "description": description,
            "priority": 65534,
            "sourceRanges": [source],
            "allowed": allowed,
        });
        resource::insert(
            tx,
            &FIREWALL,
            project,
            &format!("{root}/global/firewalls/{id}"),
            None,
            &body,
        )?;
    }
    Ok(())
}
