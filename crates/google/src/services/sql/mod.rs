//! Cloud SQL.

mod changes;
mod instance;
mod settings;
mod user;

pub use instance::{instance, instance_data};
use serde_json::Value as Json;
use terrane_value::Value;
pub use user::user;

use crate::attributes::Attributes;
use crate::error::{Error, Result, found};
use crate::names::Pattern;
use crate::operation::{Api, compute_operation};
use crate::runtime::{Context, Declaration, Field, Incomplete, Lifecycle, Rest, Step, field};

static SQL: Api =
    Api { base: "https://sqladmin.googleapis.com/sql/v1beta4/", wait: compute_operation };

/// The instance of a database, user or certificate.
const HOLDER: Pattern = Pattern("projects/{project}/instances/{instance}");

fn holder_url(context: &Context, part: &Value) -> Result<String> {
    Ok(SQL.url(&HOLDER.path(&context.settings.locate(HOLDER, part)?)?))
}

/// A stopped instance tells nothing of its parts, which are then taken to be as they were.
fn is_stopped(context: &Context, instance: &Json) -> bool {
    instance["settings"]["activationPolicy"] == "NEVER" && !context.loading
}

struct Database(Rest);

pub fn database() -> Declaration {
    let rest = Rest::at(&SQL, Pattern("projects/{project}/instances/{instance}/databases/{name}"))
        .import_forms(&[Pattern("instances/{instance}/databases/{name}")])
        .update(Step::patch());
    Declaration::resource(Database(rest))
        .fields([field("charset").compare_as(str::to_lowercase)])
        .each(&["instance", "name"], Field::replaces)
}

impl Lifecycle for Database {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        self.0.create(context, planned)
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        match found(context.client.get(&holder_url(context, current)?))? {
            Some(instance) if is_stopped(context, &instance) => Ok(Some(current.clone())),
            Some(_) => self.0.read(context, current),
            None => Ok(None),
        }
    }

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value> {
        Lifecycle::update(&self.0, context, prior, planned)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        self.0.delete(context, prior)
    }

    fn import_id(&self, context: &Context, planned: &Value) -> Result<String> {
        self.0.import_id(context, planned)
    }

    fn import(&self, context: &Context, id: &str, blank: Value) -> Result<Value> {
        self.0.import(context, id, blank)
    }
}

pub fn certificate() -> Declaration {
    const NAME: Pattern =
        Pattern("projects/{project}/instances/{instance}/sslCerts/{sha1_fingerprint}");
    let rest = Rest::at(&SQL, NAME)
        .create_with(|rest, context, certificate| {
            let mut made = rest.start_creating(context, certificate)?;
            SQL.finish(&context.client, made["operation"].take())?;
            let given = [
                ("sha1_fingerprint", &made["clientCert"]["certInfo"]["sha1Fingerprint"]),
                ("private_key", &made["clientCert"]["certPrivateKey"]),
                ("server_ca_cert", &made["serverCaCert"]["cert"]),
            ];
            Ok(given.into_iter().fold(certificate.clone(), |certificate, (name, json)| {
                certificate.with_entry(name, json.as_str().unwrap_or_default().into())
            }))
        })
        .import_with(|_, _| Err(Error::new("A certificate cannot be imported.")));
    Declaration::resource(rest)
        .each(&["instance", "private_key", "server_ca_cert"], Field::local)
        .replaces_except(&[])
}

fn block<'a>(object: &'a Value, name: &str) -> &'a Value {
    object.items(name).first().unwrap_or(object.attr(name))
}
