use http::Method as Verb;
use serde_json::{Value, json};

use super::{
    API, Engine, certificates, connectivity, databases, invalid, replicas, settings, users,
};
use crate::call::{Call, Project};
use crate::fields::or_default;
use crate::fields::{text, unset};
use crate::guards::{keys, org_policy};
use crate::kind::{Change, Draft, Kind, Method};
use crate::listing::LIST;
use crate::names::stable_hash;
use crate::names::{is_label, last_segment};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET};
use crate::schema::Type::{Checked, Ignored, Int, Known};
use crate::schema::field;
use crate::services::locations::Region;
use crate::store::{Record, Tx, View};
use crate::update;

/// Of the project's id and the instance's name together.
const LONGEST_NAME: usize = 97;

pub static INSTANCE: Kind = Kind {
    permissions: "cloudsql.instances",
    fields: &[
        field("name", Known).fixed(),
        field("region", Known).default("us-central1").fixed(),
        field("databaseVersion", Known).default("MYSQL_8_0"),
        field("diskEncryptionConfiguration", Known).fixed(),
        field("settings", Known).required(),
        field("settings.tier", Known).required(),
        field("settings.activationPolicy", Known).default("ALWAYS"),
        field("settings.availabilityType", Known).default("ZONAL"),
        field("settings.connectorEnforcement", Known).default("NOT_REQUIRED"),
        field("settings.dataDiskSizeGb", Int(10, 65_536)).default("\"10\""),
        field("settings.pricingPlan", Known).default("PER_USE"),
        field("settings.storageAutoResize", Known).default("true"),
        field("settings.backupConfiguration", Known).default(r#"{"enabled": false}"#),
        field("settings.backupConfiguration.startTime", Checked(clock)).default("03:00"),
        field("settings.ipConfiguration", Known).default("{}"),
        field("settings.ipConfiguration.ipv4Enabled", Known).default("true"),
        field("settings.maintenanceWindow.day", Int(0, 7)),
        field("settings.maintenanceWindow.hour", Int(0, 23)),
        field("replicaConfiguration.mysqlReplicaConfiguration", Ignored),
        field("ipAddresses", Known).output(),
        field("serverCaCert", Known).output(),
        field("serviceAccountEmailAddress", Known).output(),
        field("replicaNames", Ignored),
        field("state", Ignored),
    ],
    methods: &[
        CREATE,
        GET,
        LIST,
        Method::object(Verb::PATCH, "", |tx, call| change(tx, call, |_| {})),
        Method::object(Verb::PUT, "", |tx, call| change(tx, call, settings::reset)),
        DELETE,
        Method::object(Verb::POST, "/clone", clone),
        Method::object(Verb::POST, "/promoteReplica", replicas::promote),
        Method::object(Verb::POST, "/restart", |tx, call| {
            (API.answer)(tx, call, Change::Updated, call.target(tx)?)
        }),
    ],
    identify: |_, call| checked_name(&call.project, text(&call.body["name"])),
    rules,
    after_write: |tx, project, instance, old| match old {
        None if instance.body["masterInstanceName"].is_null() => furnish(tx, project, instance),
        _ => Ok(()),
    },
    before_delete: |_, instance| {
        if instance.body["settings"]["deletionProtectionEnabled"] == true {
            let why = "The instance is protected. Please disable the deletion protection and try \
                       again. To disable deletion protection, update the instance settings with \
                       deletionProtectionEnabled set to false.";
            return Err(Refusal::invalid(why).reason("protectedInstance"));
        }
        Ok(())
    },
    render: replicas::name_them,
    missing: |_| {
        Refusal::not_found("The Cloud SQL instance does not exist.").reason("instanceDoesNotExist")
    },
    duplicate: |_| {
        Refusal::already_exists("The Cloud SQL instance already exists.")
            .reason("instanceAlreadyExists")
    },
    in_use: |_, _, replica| {
        Refusal::invalid(format!(
            "The requested operation is not valid for a replication master instance. \
             Delete or promote its replica {} first.",
            last_segment(replica)
        ))
        .reason("errorMasterInstanceInvalidOperation")
    },
    ..Kind::new(&API, "DatabaseInstance", "projects/*/instances")
};

fn clock(time: &str) -> std::result::Result<(), &'static str> {
    jiff::civil::Time::strptime("%H:%M", time).map(drop).or(Err("Must be a time, as in 23:30."))
}

fn checked_name(project: &Project, name: &str) -> Result<String> {
    // Unlike a label, a name may be longer than 63 characters.
    let mut parts = name.split('-');
    let is_plain = |part: &str| part.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    if !name.get(..1).is_some_and(is_label)
        || name.ends_with('-')
        || !parts.all(is_plain)
        || project.id.len() + name.len() > LONGEST_NAME
    {
        return invalid(format!(
            "instance name ({name}) must have lowercase letters, digits and hyphens, and start \
             with a letter."
        ));
    }
    Ok(name.to_owned())
}

/// Lays a request over the instance, once `prepare` has cleared what the request replaces.
fn change(tx: &Tx, call: &Call, prepare: fn(&mut Value)) -> Result<Value> {
    resource::overlay(tx, call, |instance, mut input| {
        let version = &input["settings"]["settingsVersion"];
        if !version.is_null() && *version != instance["settings"]["settingsVersion"] {
            return Err(Refusal::condition_not_met("Condition does not match.").reason("staleData"));
        }
        unset(&mut input, "masterInstanceName");
        prepare(instance);
        update::merge(instance, input);
        Ok(())
    })
}

fn clone(tx: &Tx, call: &Call) -> Result<Value> {
    let (source, request) = (call.target(tx)?, call.read(tx, "InstancesCloneRequest", &[])?);
    let id =
        checked_name(&call.project, text(&request["cloneContext"]["destinationInstanceName"]))?;
    let copied = ["region", "databaseVersion", "settings", "diskEncryptionConfiguration"];
    let mut body: Value = copied.into_iter().map(|f| (f, source.body[f].clone())).collect();
    // A clone has the users of its source, so it needs no password of its own.
    update::merge(&mut body, json!({"name": id, "rootPassword": "inherited"}));
    let name = format!("{}/{id}", call.collection);
    let clone = resource::insert(tx, &INSTANCE, &call.project, &name, None, &body)?;
    for (kind, collection) in [(&databases::DATABASE, "databases"), (&users::USER, "users")] {
        for mut part in tx.members(&format!("{}/{collection}", source.name))? {
            let copy = part.name.replacen(&source.name, &name, 1);
            part.body["instance"] = id.as_str().into();
            if let Some(link) = part.body.get_mut("selfLink") {
                *link = API.link(&copy).into();
            }
            resource::put(tx, kind, &copy, Some(&name), part.body)?;
        }
    }
    (API.answer)(tx, call, Change::Created, clone)
}

fn rules(view: &View, instance: &mut Draft) -> Result<()> {
    let password = unset(&mut instance.body, "rootPassword");
    if instance.old.is_none() {
        describe(view, instance)?;
    }
    settings::fill_in(instance);
    replicas::settle(view, instance)?;
    connectivity::settle(view, instance)?;
    settings::check(instance)?;
    let (engine, region) = (Engine::of(&instance.body), text(&instance.body["region"]));
    if let Some(old) = instance.old {
        return match Engine::of(old) == engine {
            true => Ok(()),
            false => invalid("The database engine of an instance cannot be changed."),
        };
    }
    if Region::named(region).is_none() {
        return invalid(format!("Region ({region}) is not valid."));
    }
    if engine == Engine::SqlServer && password.is_none() && !instance.has("masterInstanceName") {
        return invalid("A root password is required for a SQL Server instance.");
    }
    org_policy::require_location(view, instance.project, region)?;
    let key = text(&instance.body["diskEncryptionConfiguration"]["kmsKeyName"]);
    keys::require_usable(view, instance.project, API.host, key, region)?;
    if !key.is_empty() {
        let version = keys::version_used(view, instance.project, key)?;
        instance.body["diskEncryptionStatus"] = json!({"kmsKeyVersionName": version});
    }
    Ok(())
}

/// What Google gives a new instance.
fn describe(view: &View, instance: &mut Draft) -> Result<()> {
    let (project, body) = (instance.project, &mut instance.body);
    let (id, region) = (last_segment(instance.name), text(&body["region"]));
    let account = format!(
        "p{}-{:06x}@gcp-sa-cloud-sql.iam.gserviceaccount.com",
        project.number,
        stable_hash(instance.name) >> 40
    );
    let computed = json!({
        "kind": "sql#instance",
        "state": "RUNNABLE",
        "backendType": "SECOND_GEN",
        "project": project.id,
        "connectionName": format!("{}:{region}:{id}", project.id),
        "selfLink": API.link(instance.name),
        "serviceAccountEmailAddress": account,
        "createTime": view.timestamp(),
    });
    update::merge(body, computed);
    let maintenance = format!("{}.R20260101.00_00", text(&body["databaseVersion"]));
    or_default(&mut body["maintenanceVersion"], maintenance);
    certificates::found_authority(view, id, body)
}

/// Adds the databases and the administrator with which each engine starts.
fn furnish(tx: &Tx, project: &Project, instance: &Record) -> Result<()> {
    let (databases, administrator): (&[_], _) = match Engine::of(&instance.body) {
        Engine::MySql => (
            &["information_schema", "mysql", "performance_schema", "sys"],
            json!({"name": "root", "host": "%"}),
        ),
        Engine::Postgres => (&["postgres"], json!({"name": "postgres", "password": "unset"})),
        Engine::SqlServer => (
            &["master", "model", "msdb", "tempdb"],
            json!({"name": "sqlserver", "password": "unset"}),
        ),
    };
    for database in databases {
        let (name, body) =
            (format!("{}/databases/{database}", instance.name), json!({"name": database}));
        resource::insert(tx, &databases::DATABASE, project, &name, Some(&instance.name), &body)?;
    }
    users::put(tx, project, instance, administrator).map(drop)
}
