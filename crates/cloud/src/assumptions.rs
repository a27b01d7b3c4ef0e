//! Objects that are taken to exist in the user's real cloud, though nothing describes them.

use serde_json::{Value, json};

use crate::kind::Kind;
use crate::names::{collection_of, last_segment, relative, stable_hash};
use crate::refusal::Result;
use crate::services::compute::subnetworks::SUBNETWORK;
use crate::services::{self, APIS};
use crate::store::{Record, Tx};
use crate::{resource, router};

/// The origin of an assumed object. It gives way to a request that creates the same name.
pub const ASSUMED: &str = "assumed";
/// Holds assumed subnetworks and routers while no other network of their project is assumed.
const SPARE_NETWORK: &str = "assumed-for-subnetworks";

/// Makes the least object that can have this full name, with what must hold it. `tx` must be a
/// load with the origin [`ASSUMED`]. Tells whether anything was made.
pub fn assume(tx: &Tx, name: &str) -> Result<bool> {
    let name = services::by_project_id(tx, &in_own_project(name))?;
    let Some(kind) = kind_of(&name) else { return Ok(false) };
    let project = match relative(&name).split('/').collect::<Vec<_>>()[..] {
        ["projects", id, ..] => tx.by_itself(|tx| services::spring(tx, "projects", id))?,
        // A bucket's name does not tell its project.
        ["b", ..] => tx.by_itself(|tx| services::spring(tx, "projects", "assumed-for-buckets"))?,
        _ => None,
    };
    let project = project.unwrap_or_default();
    if !project.id.is_empty() {
        tx.by_itself(|tx| (kind.api.prepare)(tx, &project))?;
    }
    if tx.peek(&name)?.is_some() {
        return Ok(true);
    }
    let parent = kind.parent.map(|_| collection_of(collection_of(&name)));
    parent.map(|parent| assume(tx, parent)).transpose()?;
    let body = least_body(tx, kind, &name, &project.id)?;
    if tx.attempt(|| resource::insert(tx, kind, &project, &name, None, &body)).is_err() {
        resource::put(tx, kind, &name, None, body)?;
    }
    // Whoever looks a secret up wants its value.
    if kind.name == "Secret" {
        services::add_placeholder_version(tx, &project, &name)?;
    }
    if kind.name == "Network" && last_segment(&name) != SPARE_NETWORK {
        adopt_subnetworks(tx, kind, &name)?;
    }
    Ok(true)
}

/// An account that is sought by its email alone lies in the project that the email names.
fn in_own_project(name: &str) -> String {
    let project = name.strip_suffix(".iam.gserviceaccount.com").and_then(|it| it.rsplit_once('@'));
    project.map_or(name.into(), |(_, id)| name.replace("/projects/-/", &format!("/projects/{id}/")))
}

fn kind_of(name: &str) -> Option<&'static Kind> {
    let apis = APIS.iter().filter(|api| name.starts_with(&api.full_name("")));
    let mut kinds = apis.flat_map(|api| api.kinds).copied();
    kinds.find(|kind| router::matches(kind.path, true, relative(name)))
}

fn least_body(tx: &Tx, kind: &Kind, name: &str, project: &str) -> Result<Value> {
    let id = last_segment(name);
    Ok(match kind.name {
        "Network" => json!({"name": id, "autoCreateSubnetworks": false}),
        "Subnetwork" => {
            let network = network_for(tx, kind, project, id)?;
            // A block that configurations seldom use, so that nothing overlaps it by chance.
            let [high, low, ..] = stable_hash(name).to_le_bytes();
            let range = format!("240.{high}.{}.0/20", low & 0xf0);
            json!({"name": id, "network": network, "ipCidrRange": range})
        }
        "Router" => json!({"name": id, "network": network_for(tx, kind, project, id)?}),
        "Bucket" => {
            json!({"name": id, "iamConfiguration": {"uniformBucketLevelAccess": {"enabled": true}}})
        }
        "CryptoKey" => json!({"purpose": "ENCRYPT_DECRYPT"}),
        "Secret" => json!({"replication": {"automatic": {}}}),
        _ => json!({"name": id}),
    })
}

/// The network of an assumed subnetwork or router: an assumed one of its project, since the two are
/// mostly named together.
fn network_for(tx: &Tx, kind: &Kind, project: &str, id: &str) -> Result<String> {
    let networks = kind.api.full_name(&format!("projects/{project}/global/networks"));
    let assumed = tx.unrecorded(|| tx.members(&networks))?.into_iter().filter(is_assumed);
    let likeliest = assumed.map(|it| it.name).min_by_key(|name| {
        (last_segment(name) == SPARE_NETWORK, !id.starts_with(last_segment(name)))
    });
    let name = likeliest.unwrap_or(format!("{networks}/{SPARE_NETWORK}"));
    assume(tx, &name)?;
    Ok(relative(&name).to_owned())
}

/// Moves the subnetworks that were assumed before their network into it.
fn adopt_subnetworks(tx: &Tx, kind: &Kind, network: &str) -> Result<()> {
    let spare = format!("{}/{SPARE_NETWORK}", collection_of(network));
    for mut it in tx.referring(&spare, &SUBNETWORK.full_name())?.into_iter().filter(is_assumed) {
        it.body["network"] = kind.api.link(network).into();
        resource::put(tx, &SUBNETWORK, &it.name, None, it.body)?;
    }
    Ok(())
}

/// Such an object is taken to hold whatever is asked of it: a range, a connection or a grant.
pub fn is_assumed(record: &Record) -> bool {
    record.origin.as_deref() == Some(ASSUMED)
}

/// Removes an assumed object that is in the way of a real one.
pub fn give_way(tx: &Tx, name: &str) -> Result<()> {
    if tx.peek(name)?.is_some_and(|record| is_assumed(&record)) {
        tx.owned(name)?.iter().try_for_each(|(owned, _)| tx.delete(owned))?;
        tx.delete(name)?;
    }
    Ok(())
}

/// Turns off the protection from deletion of every object that has one.
pub fn lift_protections(tx: &Tx) -> Result<()> {
    for mut record in tx.all()? {
        let mut lifted = false;
        for flag in ["/deletionProtection", "/settings/deletionProtectionEnabled"] {
            if let Some(flag) = record.body.pointer_mut(flag).filter(|flag| **flag == true) {
                (*flag, lifted) = (false.into(), true);
            }
        }
        if let Some(kind) = kind_of(&record.name).filter(|_| lifted) {
            resource::put(tx, kind, &record.name, record.owner.as_deref(), record.body)?;
        }
    }
    Ok(())
}
