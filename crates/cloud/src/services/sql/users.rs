//! Users. They are changed and deleted at their collection, by a name and host in the query.

use http::Method as Verb;
use serde_json::{Value, json};

use super::instances::INSTANCE;
use super::{API, Engine, invalid, running, stamp_part};
use crate::call::{Call, Project};
use crate::fields::{or_default, text, unset};
use crate::kind::{Change, Draft, Kind, Method};
use crate::listing::LIST;
use crate::refusal::{Refusal, Result};
use crate::store::{Record, Tx, View};
use crate::{resource, update};

pub static USER: Kind = Kind {
    parent: Some(&INSTANCE),
    permissions: "cloudsql.users",
    methods: &[
        Method::collection(Verb::POST, |tx, call| {
            let input = call.read(tx, USER.name, &[])?;
            let user = put(tx, &call.project, &running(tx, call)?, input)?;
            (API.answer)(tx, call, Change::Created, user)
        }),
        Method::object(Verb::GET, "", |tx, call| {
            call.show(tx, find(tx, call, &call.id)?.ok_or_else(|| (USER.missing)(&call.id))?)
        }),
        LIST,
        Method::collection(Verb::PUT, change),
        Method::collection(Verb::DELETE, delete),
    ],
    rules,
    missing: |name| Refusal::not_found(format!("The user {name} does not exist.")),
    ..Kind::new(&API, "User", "projects/*/instances/*/users")
};

fn full_name(instance: &Record, name: &str, host: &str) -> String {
    format!("{}/users/{}", instance.name, format!("{name}@{host}").replace('/', "%2F"))
}

fn before_at(email: &str) -> &str {
    email.split('@').next().unwrap_or_default()
}

/// Creates a user. One that exists, such as the engine's administrator, is set anew.
pub fn put(tx: &Tx, project: &Project, instance: &Record, mut body: Value) -> Result<Record> {
    let (given, sort) = (text(&body["name"]).to_owned(), text(&body["type"]));
    if given.is_empty() {
        return invalid("A user needs a name.");
    }
    if Engine::of(&instance.body) == Engine::MySql && sort.starts_with("CLOUD_IAM") {
        // MySQL knows a person or an account by the first part of its email.
        if sort != "CLOUD_IAM_GROUP" {
            body["name"] = before_at(&given).into();
        }
        or_default(&mut body["host"], "%");
        or_default(&mut body["iamEmail"], given);
    }
    let name = full_name(instance, text(&body["name"]), text(&body["host"]));
    let owner = Some(instance.name.as_str());
    resource::save(tx, Draft { kind: &USER, project, name: &name, owner, body, old: None })
}

fn find(view: &View, call: &Call, name: &str) -> Result<Option<Record>> {
    let (instance, host) = (running(view, call)?, call.parameter("host"));
    let mut found = view.find(&full_name(&instance, name, host.unwrap_or_default()))?;
    for name in [name, before_at(name)] {
        if found.is_none() && host.is_none() {
            found = view.find(&full_name(&instance, name, "%"))?;
        }
    }
    Ok(found)
}

fn change(tx: &Tx, call: &Call) -> Result<Value> {
    let (name, mut input) = (call.required("name")?, call.read(tx, USER.name, &[])?);
    let user = match find(tx, call, name)? {
        Some(user) => resource::revise(tx, &USER, &call.project, &user, |user| {
            ["name", "host", "type"].iter().for_each(|field| drop(unset(&mut input, field)));
            update::merge(user, input);
            Ok(())
        })?,
        // The official provider deletes MySQL's root, and sets its password all the same.
        None if name == "root" => {
            update::merge(
                &mut input,
                json!({"name": name, "host": call.parameter("host").unwrap_or("%")}),
            );
            put(tx, &call.project, &running(tx, call)?, input)?
        }
        None => return Err((USER.missing)(name)),
    };
    (API.answer)(tx, call, Change::Updated, user)
}

fn delete(tx: &Tx, call: &Call) -> Result<Value> {
    let name = call.required("name")?;
    let user = find(tx, call, name)?.ok_or_else(|| (USER.missing)(name))?;
    resource::remove(tx, &user.name, &user.kind)?;
    (API.answer)(tx, call, Change::Deleted, user)
}

fn rules(view: &View, user: &mut Draft) -> Result<()> {
    let has_password = unset(&mut user.body, "password").is_some_and(|given| !given.is_null());
    unset(&mut user.body, "databaseRoles");
    if user.body["type"] == "BUILT_IN" {
        unset(&mut user.body, "type");
    }
    let engine = Engine::of(&stamp_part(view, user, "sql#user")?);
    if engine == Engine::SqlServer {
        let details = json!({"serverRoles": ["CustomerDbRootRole"]});
        or_default(&mut user.body["sqlserverUserDetails"], details);
    }
    let name = text(&user.body["name"]);
    match (engine, user.body["type"].as_str()) {
        (_, Some(_)) if has_password => {
            invalid("Cloud IAM password cannot be set in the database.")
        }
        (Engine::Postgres, Some("CLOUD_IAM_SERVICE_ACCOUNT"))
            if name.ends_with(".gserviceaccount.com") =>
        {
            invalid(
                "Database username for Cloud IAM service account should be created without \
                 \".gserviceaccount.com\" suffix.",
            )
        }
        (Engine::Postgres | Engine::SqlServer, None) if !has_password && user.old.is_none() => {
            invalid("Missing user password for PostgreSQL or SQL Server instance.")
        }
        _ => Ok(()),
    }
}
