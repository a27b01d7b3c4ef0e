//! Customer-managed encryption keys.

use super::{callers, org_policy};
use crate::call::Project;
use crate::fields::text;
use crate::names::{collection_of, relative};
use crate::refusal::{Refusal, Result};
use crate::services::kms::{self, KEY, VERSION};
use crate::services::locations::Region;
use crate::services::{self, agents};
use crate::store::{Record, View};
use crate::{assumptions, links, router};

const ENCRYPT: &str = "cloudkms.cryptoKeyVersions.useToEncrypt";
const DECRYPT: &str = "cloudkms.cryptoKeyVersions.useToDecrypt";

/// Checks the key with which `service` is to protect a new object, or one whose key changes.
///
/// `key` is the name of a key or key version, or empty for none. `location` is the object's zone,
/// region or multi-region. The key must exist there, be usable by the service's identity in
/// `project`, and satisfy the organisation's policies, which may also forbid having none.
pub fn require_usable(
    view: &View,
    project: &Project,
    service: &str,
    key: &str,
    location: &str,
) -> Result<()> {
    require_permitted(view, project, service, key)?;
    require_working(view, project, service, key, location)
}

/// The half of [`require_usable`] that organisation policies decide.
pub fn require_permitted(view: &View, project: &Project, service: &str, key: &str) -> Result<()> {
    let (constraint, value, attempt) = match key_name(view, project, key)?.split('/').nth(4) {
        _ if !view.is_guarded() => return Ok(()),
        Some(owner) if !key.is_empty() => (
            "gcp.restrictCmekCryptoKeyProjects",
            format!("projects/{owner}"),
            format!("use the KMS CryptoKey {key}, whose project is not allowed"),
        ),
        _ if key.is_empty() => (
            "gcp.restrictNonCmekServices",
            service.to_owned(),
            "create a resource without specifying a KMS CryptoKey".to_owned(),
        ),
        _ => return Ok(()),
    };
    if org_policy::allows(view, project, constraint, &value)? {
        return Ok(());
    }
    let why = format!(
        "Constraint constraints/{constraint} violated for projects/{} attempting to {attempt}.",
        project.id
    );
    Err(match service {
        "compute.googleapis.com" | "storage.googleapis.com" => Refusal::condition_not_met(why),
        _ => Refusal::precondition(why),
    })
}

/// The half of [`require_usable`] that the key decides, for an identity that is to use it. An
/// empty `location` admits a key from anywhere.
pub fn require_working(
    view: &View,
    project: &Project,
    service: &str,
    key: &str,
    location: &str,
) -> Result<()> {
    if key.is_empty() || !view.is_guarded() {
        return Ok(());
    }
    let named = key_name(view, project, key)?;
    let is_version = router::matches(VERSION.path, true, relative(&named));
    let name = if is_version { collection_of(collection_of(&named)) } else { &named };
    if !router::matches(KEY.path, true, relative(name)) {
        let why =
            format!("The Cloud KMS key name '{key}' is malformed. Its form is {}/*.", KEY.path);
        return Err(Refusal::invalid(why).reason("invalid"));
    }
    let place = kms::location(name);
    if !serves(service, place, &location.to_lowercase()) {
        let why = format!("Cloud KMS region '{place}' not available for use with '{location}'.");
        return Err(Refusal::invalid(why).reason("invalid"));
    }
    let agent = agents::email(project, service);
    let Some(found) = view.find(name)? else {
        return Err(denied(service, ENCRYPT, relative(name), "The key does not exist."));
    };
    if assumptions::is_assumed(&found) {
        return Ok(());
    }
    for permission in [ENCRYPT, DECRYPT] {
        if !callers::may(view, &format!("serviceAccount:{agent}"), permission, name)? {
            let advice = format!("Grant roles/cloudkms.cryptoKeyEncrypterDecrypter to {agent}.");
            return Err(denied(service, permission, relative(name), &advice));
        }
    }
    let version = if is_version { view.find(&named)? } else { kms::primary(view, &found)? };
    match fault(&found, version.as_ref()) {
        Some(fault) => Err(Refusal::precondition(format!(
            "Cloud KMS error when using key {}: {fault}.",
            relative(&named)
        ))
        .reason("kmsError")),
        None => Ok(()),
    }
}

/// The relative name of the version with which a service encrypts when it is given `key`.
pub fn version_used(view: &View, project: &Project, key: &str) -> Result<String> {
    let name = key_name(view, project, key)?;
    let primary = view.peek(&name)?.map(|key| kms::primary(view, &key)).transpose()?.flatten();
    Ok(match primary {
        Some(version) => relative(&version.name).to_owned(),
        None if name.contains("/cryptoKeyVersions/") => relative(&name).to_owned(),
        None => format!("{}/cryptoKeyVersions/1", relative(&name)),
    })
}

fn key_name(view: &View, project: &Project, key: &str) -> Result<String> {
    services::by_project_id(view, &kms::API.full_name(&links::relative_name(key, project)))
}

fn fault(key: &Record, version: Option<&Record>) -> Option<String> {
    match (text(&key.body["purpose"]), version.map(|version| text(&version.body["state"]))) {
        ("ENCRYPT_DECRYPT", Some("ENABLED")) => None,
        ("ENCRYPT_DECRYPT", Some(state)) => {
            Some(format!("the version is not enabled, current state is: {state}"))
        }
        ("ENCRYPT_DECRYPT", None) => Some("it has no such version, or no primary one".to_owned()),
        (purpose, _) => Some(format!("its purpose is {purpose}, not ENCRYPT_DECRYPT")),
    }
}

/// Whether a key in `place` can protect an object of `service` in `location`.
fn serves(service: &str, place: &str, location: &str) -> bool {
    let region = Region::of_zone(location).map_or(location, |region| region.name);
    match service {
        _ if region.is_empty() || place == region => true,
        "pubsub.googleapis.com" => true,
        // Compute refuses only the key of another region, and its global objects take any.
        "compute.googleapis.com" => Region::named(place).and(Region::named(region)).is_none(),
        _ => (place, region) == ("europe", "eu"),
    }
}

/// Services do not tell a key that is absent from one that they may not use.
fn denied(service: &str, permission: &str, key: &str, advice: &str) -> Refusal {
    let cause = format!(
        "Permission '{permission}' denied on resource '{key}' (or it may not exist). {advice}"
    );
    match service {
        "storage.googleapis.com" => Refusal::forbidden(format!(
            "Permission denied on Cloud KMS key. Please ensure that your Cloud Storage service \
             account has been authorized to use this key. {cause}"
        )),
        "compute.googleapis.com" => {
            Refusal::invalid(format!("Cloud KMS error when using key {key}: {cause}"))
                .reason("kmsPermissionDenied")
        }
        "artifactregistry.googleapis.com" => Refusal::forbidden(cause),
        _ => Refusal::precondition(cause),
    }
}
