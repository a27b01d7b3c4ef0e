use http::Method as Verb;
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::versions::{self, PRIMARY, VERSION};
use super::{API, RING, ciphers, identify};
use crate::call::Call;
use crate::fields::{duration, or_default, text, unset};
use crate::formats::{DURATION, TIME};
use crate::guards::org_policy;
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::names::last_segment;
use crate::policy::{GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, GET, MASKED_PATCH};
use crate::schema::Type::Known;
use crate::schema::field;
use crate::store::{Tx, View};

const DAY: SignedDuration = SignedDuration::from_hours(24);
const LONGEST_ROTATION: SignedDuration = SignedDuration::from_hours(876_000);

pub static KEY: Kind = Kind {
    parent: Some(&RING),
    fields: &[
        field("purpose", Known).required().fixed(),
        field("rotationPeriod", DURATION),
        field("nextRotationTime", TIME),
        field("destroyScheduledDuration", DURATION).default("2592000s").fixed(),
        field("importOnly", Known).fixed(),
        field("cryptoKeyBackend", Known).fixed(),
        field("versionTemplate", Known).default("{}"),
        field("versionTemplate.protectionLevel", Known).default("SOFTWARE"),
    ],
    methods: &[
        Method::collection(Verb::POST, create),
        GET,
        LIST,
        MASKED_PATCH,
        Method::object(Verb::POST, ":updatePrimaryVersion", set_primary).needs("update"),
        Method::object(Verb::POST, ":encrypt", ciphers::encrypt)
            .needs("cloudkms.cryptoKeyVersions.useToEncrypt"),
        Method::object(Verb::POST, ":decrypt", ciphers::decrypt)
            .needs("cloudkms.cryptoKeyVersions.useToDecrypt"),
        GET_POLICY,
        SET_POLICY,
    ],
    identify: |_, call| identify(call, "cryptoKeyId"),
    rules,
    render: |tx, key| {
        unset(&mut key.body, "primary");
        if let Some(version) = versions::primary(tx, key)? {
            key.body["primary"] = VERSION.show(tx, version)?;
        }
        Ok(())
    },
    missing: |name| Refusal::not_found(format!("CryptoKey {name} not found.")),
    duplicate: |name| Refusal::already_exists(format!("CryptoKey {name} already exists.")),
    ..Kind::new(&API, "CryptoKey", "projects/*/locations/*/keyRings/*/cryptoKeys")
};

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let ring = call.parent(tx)?.map(|ring| ring.name);
    let name = format!("{}/{}", call.collection, (KEY.identify)(tx, call)?);
    let mut key = resource::insert(tx, &KEY, &call.project, &name, ring.as_deref(), &call.body)?;
    if call.parameter("skipInitialVersionCreation") != Some("true") {
        if key.body["importOnly"] == true && !tx.is_loading() {
            let why = "An import-only key must be created with skip_initial_version_creation.";
            return Err(Refusal::invalid(why));
        }
        versions::add_first(tx, &mut key)?;
    }
    // A key that is loaded may have been rotated.
    if let Some(given) = unset(&mut key.body, "primary")
        && let Ok(number) = last_segment(text(&given["name"])).parse()
    {
        key.body[PRIMARY] = json!(number);
        versions::add(tx, &mut key, Some(number), given)?;
    }
    call.show(tx, key)
}

fn set_primary(tx: &Tx, call: &Call) -> Result<Value> {
    let key = call.target(tx)?;
    require_symmetric(&key.body)?;
    let version = versions::numbered(tx, &key, text(&call.body["cryptoKeyVersionId"]))?;
    versions::require_enabled(&version)?;
    resource::change(tx, call, |key| {
        key[PRIMARY] = json!(last_segment(&version.name).parse::<u32>().ok());
        Ok(())
    })
}

pub fn require_symmetric(key: &Value) -> Result<()> {
    match text(&key["purpose"]) {
        "ENCRYPT_DECRYPT" => Ok(()),
        purpose => Err(Refusal::precondition(format!(
            "{} has the purpose {purpose}, and this operation needs ENCRYPT_DECRYPT.",
            text(&key["name"])
        ))),
    }
}

/// What the names of the algorithms of a purpose start with.
fn families(purpose: &str) -> &'static [&'static str] {
    match purpose {
        "ENCRYPT_DECRYPT" => &["GOOGLE_SYMMETRIC", "EXTERNAL_SYMMETRIC"],
        "ASYMMETRIC_SIGN" => &["RSA_SIGN", "EC_SIGN", "PQ_SIGN"],
        "ASYMMETRIC_DECRYPT" => &["RSA_DECRYPT"],
        "RAW_ENCRYPT_DECRYPT" | "AES_WRAPPING" => &["AES_"],
        "MAC" => &["HMAC_"],
        "KEY_ENCAPSULATION" => &["ML_KEM", "KEM_"],
        _ => &[],
    }
}

fn rules(view: &View, key: &mut Draft) -> Result<()> {
    let is_symmetric = key.body["purpose"] == "ENCRYPT_DECRYPT";
    if is_symmetric {
        let template = &mut key.body["versionTemplate"];
        let is_external = text(&template["protectionLevel"]).starts_with("EXTERNAL");
        let maker = if is_external { "EXTERNAL" } else { "GOOGLE" };
        or_default(&mut template["algorithm"], format!("{maker}_SYMMETRIC_ENCRYPTION"));
    }
    let (purpose, template) = (text(&key.body["purpose"]), &key.body["versionTemplate"]);
    if !families(purpose).iter().any(|start| text(&template["algorithm"]).starts_with(start)) {
        let why = format!("An algorithm for the purpose {purpose} is required.");
        return key.refuse("versionTemplate", why);
    }
    let level = text(&template["protectionLevel"]);
    if key.old.is_some_and(|old| old["versionTemplate"]["protectionLevel"] != level) {
        return key.refuse("versionTemplate", "The protection level cannot be changed.");
    }
    let constraint = "cloudkms.allowedProtectionLevels";
    if key.old.is_none() && !org_policy::allows(view, key.project, constraint, level)? {
        return Err(Refusal::precondition(format!(
            "Constraint `constraints/{constraint}` violated for `projects/{}` attempting to \
             create a key with the protection level {level}.",
            key.project.id
        )));
    }
    let shortest = if key.body["importOnly"] == true { SignedDuration::ZERO } else { DAY };
    let is_outside = |field: &str, least, most| {
        duration(text(&key.body[field])).is_some_and(|span| !(least..=most).contains(&span))
    };
    if is_outside("destroyScheduledDuration", shortest, DAY * 120) {
        key.refuse("destroyScheduledDuration", "Must be from 24 hours to 120 days.")
    } else if is_outside("rotationPeriod", DAY, LONGEST_ROTATION) {
        key.refuse("rotationPeriod", "Must be from 24 to 876,000 hours.")
    } else if key.has("rotationPeriod") && !key.has("nextRotationTime") {
        key.refuse("rotationPeriod", "A rotation period needs a next rotation time.")
    } else if key.has("nextRotationTime") && !is_symmetric {
        key.refuse("rotationPeriod", "Only keys with the purpose ENCRYPT_DECRYPT can rotate.")
    } else {
        Ok(())
    }
}
