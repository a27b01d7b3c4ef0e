//! Keys and their versions.

use jiff::Timestamp;
use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::{KEY, KMS, RING, full_name, in_name};
use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::{Pattern, escape, escape_path, last_segment};
use crate::runtime::check::{self, Checked};
use crate::runtime::{Context, Declaration, Field, Rest, Step, field, wire};

const ROTATION: &str = "rotationPeriod,nextRotationTime";
const STATES: &[&str] = &[
    "PENDING_GENERATION",
    "ENABLED",
    "DISABLED",
    "DESTROYED",
    "DESTROY_SCHEDULED",
    "PENDING_IMPORT",
    "IMPORT_FAILED",
];

pub fn key() -> Declaration {
    let rest = Rest::at(&KMS, Pattern("{+key_ring}/cryptoKeys/{name}"))
        .create_with(create)
        .update(Step::custom(update))
        .delete_with(destroy_versions)
        .import_with(|id, blank| {
            let parts = KEY.parse_into(id, &Value::object([("project", "".into())]))?;
            let ring = RING.name(&parts.with_entry("name", parts.attr("ring").clone()))?;
            Ok(blank
                .with_entry("key_ring", ring.into())
                .with_entry("name", parts.attr("name").clone()))
        });
    Declaration::resource(rest)
        .fields([
            field("purpose").default_to("ENCRYPT_DECRYPT"),
            field("rotation_period").check(rotation_period),
            field("skip_initial_version_creation").local(),
            field("version_template").server_default(),
            field("version_template.protection_level").default_to("SOFTWARE").replaces(),
            field("primary").encode(|versions, _| versions[0].clone()),
        ])
        .each(&["name", "key_ring"], in_name)
        .each(
            &["purpose", "crypto_key_backend", "destroy_scheduled_duration", "import_only"],
            Field::replaces,
        )
        // Schema version 0 took the short forms of a ring.
        .upgrade(|_, key| {
            let parts =
                RING.parse_into(key.text("key_ring"), &Value::object([("project", "".into())]));
            let ring = parts.and_then(|parts| RING.name(&parts));
            ring.map_or_else(|_| key.clone(), |ring| key.with_entry("key_ring", ring.into()))
        })
}

pub fn key_data() -> Declaration {
    key().into_data(|context, config| {
        Ok(config.with_entry("key_ring", full_name(context, RING, config.text("key_ring"))?.into()))
    })
}

fn rotation_period(value: &Value) -> Checked {
    check::text(value, "at least a day in seconds, such as 7776000s", |period| {
        let seconds = period.strip_suffix('s').and_then(|seconds| seconds.parse::<f64>().ok());
        period.is_empty() || seconds >= Some(86_400.0)
    })
}

/// Google wants the time of the first rotation with its period.
fn scheduled(key: &Value, mut body: Json) -> Json {
    let period = check::parse_duration(key.text("rotation_period"));
    if let Some(next) = period.and_then(|period| Timestamp::now().checked_add(period).ok()) {
        body["nextRotationTime"] = next.to_string().into();
    }
    body
}

fn create(rest: &Rest, context: &Context, key: &Value) -> Result<Value> {
    let url = format!(
        "{}?cryptoKeyId={}&skipInitialVersionCreation={}",
        rest.collection_url(key)?,
        escape(key.text("name")),
        key.flag("skip_initial_version_creation")
    );
    context.client.post(&url, &scheduled(key, Rest::body(context, key)?))?;
    Ok(key.clone())
}

fn update(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    let masks = [
        ("rotation_period", ROTATION),
        ("version_template", "versionTemplate.algorithm"),
        ("effective_labels", "labels"),
    ];
    let (fields, mask): (Vec<_>, Vec<_>) = (masks.into_iter())
        .filter_map(|(name, mask)| Some((context.root.child(name)?, mask)))
        .filter(|(field, _)| field.changes(prior, planned))
        .unzip();
    let url = format!("{}?updateMask={}", rest.url(planned)?, mask.join(","));
    context.client.patch(&url, &scheduled(planned, wire::encode(fields, planned, None)?)).map(drop)
}

/// A key stays, so it is left without material and without rotation.
fn destroy_versions(rest: &Rest, context: &Context, key: &Value) -> Result<()> {
    let (client, url) = (&context.client, rest.url(key)?);
    for version in client.list(&format!("{url}/cryptoKeyVersions"), "cryptoKeyVersions")? {
        if version["state"] != "DESTROYED" && version["state"] != "DESTROY_SCHEDULED" {
            let name = escape_path(version["name"].as_str().unwrap_or_default())?;
            client.post(&format!("{}:destroy", KMS.url(&name)), &json!({}))?;
        }
    }
    if !key.text("rotation_period").is_empty() {
        client.patch(&format!("{url}?updateMask={ROTATION}"), &json!({}))?;
    }
    Ok(())
}

pub fn version() -> Declaration {
    let rest = Rest::at(&KMS, Pattern("{+name}"))
        .collection(Pattern("{+crypto_key}/cryptoKeyVersions"))
        .named_by_google(|version, made| {
            version.with_entry("name", made["name"].as_str().unwrap_or_default().into())
        })
        .update(Step::patch_with_mask())
        .delete_with(|rest, context, version| rest.post(context, version, ":destroy", &json!({})))
        .import_with(|id, blank| match id.rsplit_once("/cryptoKeyVersions/") {
            Some((key, _)) => {
                Ok(blank.with_entry("name", id.into()).with_entry("crypto_key", key.into()))
            }
            None => Err(Error::new(format!("{id:?} is not the full name of a key version."))),
        });
    Declaration::resource_with_late_defaults(rest)
        .fields([in_name(field("crypto_key")), field("state").one_of(STATES)])
}

pub fn version_data() -> Declaration {
    Declaration::data(look_up_version).fields([
        field("id").local(),
        field("crypto_key").local(),
        field("version").wire("name").decode(|name, _| name.as_str().map(last_segment).into()),
    ])
}

fn look_up_version(context: &Context, config: &Value) -> Result<Value> {
    let number = config.attr("version").as_number().map_or("1".into(), ToString::to_string);
    let name = format!(
        "{}/cryptoKeyVersions/{number}",
        full_name(context, KEY, config.text("crypto_key"))?
    );
    let url = KMS.url(&escape_path(&name)?);
    let mut version = context.client.get(&url)?;
    let algorithm = version["algorithm"].as_str().unwrap_or_default();
    if algorithm.contains("_SIGN_") || algorithm.starts_with("RSA_DECRYPT") {
        version["publicKey"] = context.client.get(&format!("{url}/publicKey"))?;
    }
    context.decode(
        &version,
        &config.with_entry("id", format!("//cloudkms.googleapis.com/v1/{name}").into()),
    )
}
