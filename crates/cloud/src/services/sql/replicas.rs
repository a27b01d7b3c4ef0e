//! Read replicas, each of which holds its primary instance.

use serde_json::{Value, json};

use super::instances::INSTANCE;
use super::{Engine, invalid};
use crate::call::Call;
use crate::fields::{or_default, text, unset};
use crate::kind::Draft;
use crate::names::{collection_of, last_segment};
use crate::refusal::Result;
use crate::resource;
use crate::store::{self, Record, Tx, View};

pub fn settle(view: &View, instance: &mut Draft) -> Result<()> {
    let given = text(&instance.body["masterInstanceName"]);
    let Some(id) = given.rsplit(':').next().filter(|id| !id.is_empty()).map(str::to_owned) else {
        instance.body["instanceType"] = "CLOUD_SQL_INSTANCE".into();
        unset(&mut instance.body, "replicaConfiguration");
        return Ok(());
    };
    let name = format!("{}/{id}", collection_of(instance.name));
    instance.hold(&name);
    let body = &mut instance.body;
    body["masterInstanceName"] = format!("{}:{id}", instance.project.id).into();
    if body["instanceType"] != "READ_POOL_INSTANCE" {
        body["instanceType"] = "READ_REPLICA_INSTANCE".into();
    }
    or_default(&mut body["replicaConfiguration"], json!({"failoverTarget": false}));
    if instance.old.is_some() {
        return Ok(());
    }
    let primary = view.find(&name)?.ok_or_else(|| (INSTANCE.missing)(&name))?.body;
    let (engine, key) = (Engine::of(&primary), &primary["diskEncryptionConfiguration"]);
    if !key.is_null() && primary["region"] == body["region"] {
        or_default(&mut body["diskEncryptionConfiguration"], key.clone());
    }
    if engine != Engine::of(body) {
        invalid("A replica must have the database engine of its primary instance.")
    } else if engine == Engine::MySql
        && primary["settings"]["backupConfiguration"]["binaryLogEnabled"] != true
    {
        invalid("The primary instance must have binary logging enabled to have a replica.")
    } else {
        Ok(())
    }
}

pub fn name_them(tx: &Tx, instance: &mut Record) -> store::Result<()> {
    let replicas = tx.referring(&instance.name, &INSTANCE.full_name())?;
    if !replicas.is_empty() {
        instance.body["replicaNames"] = replicas.iter().map(|r| last_segment(&r.name)).collect();
    }
    Ok(())
}

pub fn promote(tx: &Tx, call: &Call) -> Result<Value> {
    resource::change(tx, call, |instance| match unset(instance, "masterInstanceName") {
        Some(_) => Ok(()),
        None => invalid("Only a replica can be promoted."),
    })
}
