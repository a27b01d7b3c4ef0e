//! Secrets, their versions and their IAM policies.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value as Json, json};
use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::iam::{Fetch, Parent};
use crate::names::{Pattern, escape, last_segment, relative};
use crate::operation::{Api, immediate};
use crate::runtime::{Context, Declaration, Field, Rest, Step, field, same_link};

static SECRET_MANAGER: Api =
    Api { base: "https://secretmanager.googleapis.com/v1/", wait: immediate };

const SECRET: Pattern = Pattern("projects/{project}/secrets/{secret_id}");
const VERSION: Pattern = Pattern("projects/{project}/secrets/{secret_id}/versions/{version}");

pub static SECRET_POLICY: Parent = Parent {
    api: &SECRET_MANAGER,
    name: SECRET,
    attribute: "secret_id",
    rules: |attribute| attribute.same_if(same_link),
    id_is_full_name: false,
    respell: |_, object| Ok(object),
    stores_full_name: true,
    fetch: Fetch::Get,
    update_mask: None,
};

pub fn secret() -> Declaration {
    let rest =
        Rest::at(&SECRET_MANAGER, SECRET).id_parameter("secretId").update(Step::patch_with_mask());
    // Encryption keys change in place; where the replicas are does not.
    let placement =
        |name| field(name).replaces_if(|prior, new| !new.is_known() || prior.len() != new.len());
    Declaration::resource(rest).fields([
        field("secret_id").local().replaces(),
        placement("replication").exactly_one_of(&["auto", "user_managed"]).fields([
            placement("auto").wire("automatic").send_empty(),
            placement("user_managed")
                .fields([placement("replicas").fields([field("location").replaces()])]),
        ]),
        field("rotation")
            .needs(&["topics"])
            .fields([field("next_rotation_time").needs(&["rotation_period"])]),
        field("ttl").input(),
        field("expire_time").follows(&["ttl"]),
        field("tags").input().replaces(),
        field("deletion_protection").default_to(false).local(),
    ])
}

pub fn secret_data() -> Declaration {
    secret().into_data(|_, config| Ok(config))
}

pub fn version() -> Declaration {
    let rest = Rest::at(&SECRET_MANAGER, Pattern("{+name}"))
        .create_with(add_version)
        .after_create(disable_if_asked)
        .before_read(with_payload)
        .update(Step::custom(set_enabled).of(&["enabled"]))
        .delete_with(destroy_or_disable)
        .import_with(import_version);
    Declaration::resource_with_late_defaults(rest).fields([
        field("secret").local().replaces().same_if(same_link),
        field("secret_data").local().replaces(),
        field("secret_data_wo").local().conflicts(&["secret_data"]),
        field("secret_data_wo_version").default_to(0).local().replaces(),
        field("is_secret_data_base64").local().replaces(),
        enabled().default_to(true),
        version_number(),
    ])
}

pub fn version_data() -> Declaration {
    Declaration::data(look_up_version).fields([
        field("id").wire("name"),
        field("project").local(),
        field("secret").local(),
        field("secret_data").local(),
        field("destroy_time").local(),
        field("fetch_secret_data").default_to(true).local(),
        field("is_secret_data_base64").default_to(false).local(),
        enabled(),
        version_number(),
    ])
}

pub fn access_data() -> Declaration {
    Declaration::data(|context, config| {
        let secret = secret_of(context, config)?;
        let answer =
            context.client.get(&(version_url(&secret, config.text("version"))? + ":access"))?;
        Ok(context
            .decode(&answer, &in_secret(config, &secret))?
            .with_entry("secret_data", payload_in(&answer, config)?.into()))
    })
    .fields([
        field("id").wire("name"),
        field("is_secret_data_base64").default_to(false).local(),
        version_number(),
    ])
    .each(&["project", "secret"], Field::local)
}

pub fn secrets_data() -> Declaration {
    const SECRETS: Pattern = Pattern("projects/{project}/secrets");
    fn part(name: &Json, index: usize) -> Json {
        name.as_str().and_then(|name| name.split('/').nth(index)).into()
    }
    Declaration::data(|context, config| {
        let config = context.settings.locate(SECRETS, config)?;
        let (mut id, mut url) =
            (SECRETS.name(&config)?, SECRET_MANAGER.url(&SECRETS.path(&config)?));
        let filter = config.text("filter");
        if !filter.is_empty() {
            id += &format!("/filter={filter}");
            url += &format!("?filter={}", escape(filter));
        }
        let secrets = context.client.list(&url, "secrets")?;
        context.decode(&json!({ "id": id, "secrets": secrets }), &config)
    })
    .fields([
        field("secrets.project").wire("name").decode(|name, _| part(name, 1)),
        field("secrets.secret_id").wire("name").decode(|name, _| part(name, 3)),
        field("secrets.effective_annotations").wire("annotations"),
        field("secrets.replication.auto").wire("automatic").send_empty(),
    ])
    .each(&["secrets.effective_labels", "secrets.terraform_labels"], |all| all.wire("labels"))
    .each(&["project", "filter"], Field::local)
}

fn enabled() -> Field {
    field("enabled").wire("state").output().decode(|state, _| (state == "ENABLED").into())
}

fn version_number() -> Field {
    field("version").wire("name").decode(|name, _| name.as_str().map(last_segment).into())
}

/// The `project` and `secret_id` of the secret that `secret` names, in full or by its id alone.
fn secret_of(context: &Context, version: &Value) -> Result<Value> {
    let (given, project) = (version.text("secret"), version.text("project"));
    let secret = SECRET.parse_into(given, &Value::object([("project", project.into())]))?;
    if !project.is_empty() && project != secret.text("project") {
        return Err(Error::new(format!("The secret {given:?} is not in the project {project:?}.")));
    }
    context.settings.locate(SECRET, &secret)
}

fn add_version(_: &Rest, context: &Context, planned: &Value) -> Result<Value> {
    let secret = secret_of(context, planned)?;
    let data = planned.attr("secret_data_wo").as_str().unwrap_or(planned.text("secret_data"));
    let data = if planned.flag("is_secret_data_base64") {
        data.to_owned()
    } else {
        BASE64_STANDARD.encode(data)
    };
    let url = SECRET_MANAGER.url(&SECRET.path(&secret)?) + ":addVersion";
    let mut request = json!({ "payload": { "data": data } });
    if context.loading {
        request["version"] = Rest::body(context, planned)?;
    }
    let added = context.client.post(&url, &request)?;
    let version = planned
        .with_entry("name", added["name"].as_str().unwrap_or_default().into())
        .with_entry("is_secret_data_base64", planned.flag("is_secret_data_base64").into());
    if relative(planned.text("secret")).is_some() {
        return Ok(version);
    }
    Ok(version
        .with_entry("project", secret.attr("project").clone())
        .with_entry("secret", SECRET.name(&secret)?.into()))
}

fn disable_if_asked(rest: &Rest, context: &Context, version: &Value) -> Result<()> {
    if version.flag("enabled") { Ok(()) } else { set_enabled(rest, context, version, version) }
}

fn set_enabled(rest: &Rest, context: &Context, _: &Value, planned: &Value) -> Result<()> {
    let verb = if planned.flag("enabled") { ":enable" } else { ":disable" };
    rest.post(context, planned, verb, &json!({}))
}

fn destroy_or_disable(rest: &Rest, context: &Context, version: &Value) -> Result<()> {
    let verb = if version.text("deletion_policy") == "DISABLE" { ":disable" } else { ":destroy" };
    rest.post(context, version, verb, &json!({}))
}

fn import_version(id: &str, blank: Value) -> Result<Value> {
    let Some((secret, _)) =
        id.rsplit_once("/versions/").filter(|_| VERSION.parse_full(id).is_some())
    else {
        return Err(Error::new(format!("{id:?} does not have the form {}.", VERSION.0)));
    };
    Ok(blank
        .with_entry("name", id.into())
        .with_entry("secret", secret.into())
        .with_entry("is_secret_data_base64", false.into()))
}

/// A payload never changes, so it is fetched only for an import. A write-only one is never fetched.
fn with_payload(
    rest: &Rest,
    context: &Context,
    version: Value,
    json: &Json,
) -> Result<Option<Value>> {
    if json["state"] == "DESTROYED" {
        return Ok(None);
    }
    let imported =
        version.attr("secret_data_wo_version").is_null() && version.attr("secret_data").is_null();
    if !imported || json["state"] != "ENABLED" {
        return Ok(Some(version));
    }
    let data = payload(context, &rest.url(&version)?, &version)?;
    Ok(Some(version.with_entry("secret_data", data.into())))
}

fn payload(context: &Context, url: &str, version: &Value) -> Result<String> {
    payload_in(&context.client.get(&format!("{url}:access"))?, version)
}

fn payload_in(answer: &Json, version: &Value) -> Result<String> {
    let encoded = answer["payload"]["data"].as_str().unwrap_or_default();
    if version.flag("is_secret_data_base64") {
        return Ok(encoded.to_owned());
    }
    let bytes =
        BASE64_STANDARD.decode(encoded).map_err(|_| Error::new("The payload is not base64."))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// An empty `version` is the latest.
fn version_url(secret: &Value, version: &str) -> Result<String> {
    let version = if version.is_empty() { "latest" } else { version };
    Ok(SECRET_MANAGER.url(&VERSION.path(&secret.with_entry("version", version.into()))?))
}

fn in_secret(config: &Value, secret: &Value) -> Value {
    config
        .with_entry("project", secret.attr("project").clone())
        .with_entry("secret", secret.attr("secret_id").clone())
}

fn look_up_version(context: &Context, config: &Value) -> Result<Value> {
    let secret = secret_of(context, config)?;
    let json = context.client.get(&version_url(&secret, config.text("version"))?)?;
    let found = context.decode(&json, &in_secret(config, &secret))?;
    if !found.flag("fetch_secret_data") {
        return Ok(found);
    }
    // By number, since `latest` may have moved on.
    let data = payload(context, &version_url(&secret, found.text("version"))?, &found)?;
    Ok(found.with_entry("secret_data", data.into()))
}
