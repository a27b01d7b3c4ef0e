//! Autokey: a handle asks for a key, which Google makes and grants to the service.

use http::Method as Verb;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{API, KEY, RING, identify, location, versions};
use crate::call::{Call, Project};
use crate::fields::{text, unset};
use crate::kind::{Change, Kind, Method};
use crate::listing::LIST;
use crate::names::{collection_of, relative, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, GET};
use crate::schema::{self, Type::Known, field};
use crate::services::{self, agents, resource_manager};
use crate::store::{Tx, View};
use crate::{long_running, policy, router, update};

const YEAR: SignedDuration = SignedDuration::from_hours(365 * 24);
/// What the configurations that name a key project mention, so that they can be found.
const WITH_KEY_PROJECT: &str = "configurations with a key project";

pub static CONFIG: Kind = Kind {
    permissions: "cloudkms.autokeyConfigs",
    methods: &[
        Method::object(Verb::GET, "/autokeyConfig", |tx, call| {
            config(tx, relative(&call.target(tx)?.name))
        })
        .needs("get"),
        Method::object(Verb::PATCH, "/autokeyConfig", configure).needs("update"),
    ],
    locate: |_, call| Ok(resource_manager::API.full_name(relative(&call.name()))),
    index: |_, config, index| {
        index.mentions.extend(config.get("keyProject").map(|_| WITH_KEY_PROJECT.to_owned()));
    },
    ..Kind::new(&API, "AutokeyConfig", "folders|projects")
};

pub static HANDLE: Kind = Kind {
    fields: &[field("resourceTypeSelector", Known).required()],
    methods: &[Method::collection(Verb::POST, create), GET, LIST],
    missing: |name| Refusal::not_found(format!("KeyHandle {name} not found.")),
    duplicate: |name| Refusal::already_exists(format!("KeyHandle {name} already exists.")),
    ..Kind::new(&API, "KeyHandle", "projects/*/locations/*/keyHandles")
};

fn config(view: &View, container: &str) -> Result<Value> {
    let name = format!("{container}/autokeyConfig");
    let stored = view.find(&API.full_name(&name))?.map(|config| config.body);
    Ok(stored.unwrap_or_else(|| json!({"name": name, "state": "UNINITIALIZED"})))
}

fn configure(tx: &Tx, call: &Call) -> Result<Value> {
    let container = call.target(tx)?.name;
    let mut body = config(tx, relative(&container))?;
    let (name, input) = (API.full_name(text(&body["name"])), call.read(tx, CONFIG.name, &[])?);
    if !input["etag"].is_null() && input["etag"] != body["etag"] {
        return Err(Refusal::aborted("The etag does not match that of the AutokeyConfig."));
    }
    update::mask(CONFIG.all_fields(), &mut body, &input, call.required("updateMask")?)?;
    schema::complete(CONFIG.all_fields(), &mut body, "")?;
    let project = &body["keyProject"];
    if !project.is_null() && !router::matches("projects", true, text(project)) {
        return Err(Refusal::field("keyProject", project, "Must have the form projects/*."));
    }
    let is_set = !project.is_null() || !body["keyProjectResolutionMode"].is_null();
    body["state"] = if is_set { "ACTIVE" } else { "UNINITIALIZED" }.into();
    (body["name"], body["etag"]) = (relative(&name).into(), (API.etag)(tx.next_id()).into());
    Ok(resource::put(tx, &CONFIG, &name, Some(&container), body)?.body)
}

/// The project that holds the keys of `project`, by the nearest configuration above it.
fn key_project(view: &View, project: &Project) -> Result<String> {
    let mut container = format!("projects/{}", project.id);
    while let Some(record) = view.peek(&resource_manager::API.full_name(&container))? {
        let config = config(view, &container)?;
        match (text(&config["keyProjectResolutionMode"]), config["keyProject"].as_str()) {
            ("DISABLED", _) => return Err(unconfigured(project)),
            ("RESOURCE_PROJECT", _) => return Ok(format!("projects/{}", project.id)),
            (_, Some(named)) => return Ok(named.to_owned()),
            _ => text(&record.body["parent"]).clone_into(&mut container),
        }
    }
    // Nothing says in which folder a project lies that is only named, so it may be any.
    let own = view.peek(&services::project_name(&project.id))?;
    if own.is_some_and(|own| !resource_manager::named::is_created(&own))
        && let Some(any) = view.referring(WITH_KEY_PROJECT, &CONFIG.full_name())?.first()
    {
        view.find(&any.name)?;
        return Ok(text(&any.body["keyProject"]).to_owned());
    }
    Err(unconfigured(project))
}

fn unconfigured(project: &Project) -> Refusal {
    let id = &project.id;
    Refusal::precondition(format!("Autokey is not configured for projects/{id} or a folder above."))
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let id = match call.parameter("keyHandleId") {
        Some(_) => identify(call, "keyHandleId")?,
        None => format!("{:016x}", tx.next_id()),
    };
    let name = format!("{}/{id}", call.collection);
    let mut body = resource::insert(tx, &HANDLE, &call.project, &name, None, &call.body)?.body;
    let selector = &body["resourceTypeSelector"];
    let Some((service, noun)) = text(selector).split_once(".googleapis.com/") else {
        let why = "Must name a type of resource, as in storage.googleapis.com/Bucket.";
        return Err(Refusal::field("resourceTypeSelector", selector, why));
    };
    let key = match body["kmsKey"].as_str() {
        Some(loaded) if router::matches(KEY.path, true, loaded) => loaded.to_owned(),
        _ => format!(
            "{}/locations/{}/keyRings/autokey/cryptoKeys/{}-{service}-{}-{:016x}",
            key_project(tx, &call.project)?,
            location(&name),
            call.project.number,
            noun.to_lowercase().replace('/', "-"),
            stable_hash(&name),
        ),
    };
    let agent = agents::email(&call.project, &format!("{service}.googleapis.com"));
    body["kmsKey"] = tx.as_google(|| provide(tx, &key, &agent))?.into();
    unset(&mut body, "createTime");
    let handle = resource::put(tx, &HANDLE, &name, None, body)?;
    long_running::answer(tx, call, Change::Created, handle)
}

/// Makes a key, and its ring if need be, for the use of `agent`. Gives its name.
fn provide(tx: &Tx, key: &str, agent: &str) -> Result<String> {
    let named = key.split('/').nth(1).unwrap_or_default();
    let project = services::spring(tx, "projects", named)?.unwrap_or_default();
    let name = services::by_project_id(tx, &API.full_name(key))?;
    let ring = collection_of(collection_of(&name));
    if tx.peek(ring)?.is_none() {
        resource::insert(tx, &RING, &project, ring, None, &Value::Null)?;
    }
    let body = json!({
        "purpose": "ENCRYPT_DECRYPT",
        "versionTemplate": {"protectionLevel": "HSM"},
        "rotationPeriod": format!("{}s", YEAR.as_secs()),
        "nextRotationTime": tx.now().checked_add(YEAR).unwrap_or(Timestamp::MAX).to_string(),
    });
    versions::add_first(tx, &mut resource::insert(tx, &KEY, &project, &name, Some(ring), &body)?)?;
    let (role, member) =
        ("roles/cloudkms.cryptoKeyEncrypterDecrypter", format!("serviceAccount:{agent}"));
    policy::write(tx, &name, json!({"bindings": [{"role": role, "members": [member]}]}))?;
    Ok(relative(&name).to_owned())
}
