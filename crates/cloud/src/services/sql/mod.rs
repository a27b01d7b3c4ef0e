//! Cloud SQL's control plane. No database runs, and no password is kept.

mod certificates;
mod connectivity;
mod databases;
mod instances;
mod operations;
mod replicas;
mod settings;
mod users;

use serde_json::Value;

use crate::call::Call;
use crate::fields::text;
use crate::kind::{Api, Draft, Paging};
use crate::names::last_segment;
use crate::refusal::{Envelope, Refusal, Result};
use crate::store::{Record, View};

pub static API: Api = Api {
    roots: &["sql/v1beta4", "v1"],
    envelope: Envelope::Errors,
    slashes_in_ids: true,
    link_prefix: "https://sqladmin.googleapis.com/sql/v1beta4/",
    paging: Paging {
        size_parameter: "maxResults",
        shape: |call, page| {
            if call.kind.name != instances::INSTANCE.name {
                page["kind"] = format!("sql#{}List", last_segment(call.kind.path)).into();
            }
        },
        ..Paging::sized(500, 1000)
    },
    answer: operations::start,
    ..Api::new(
        "sqladmin.googleapis.com",
        &[
            &certificates::CERTIFICATE,
            &databases::DATABASE,
            &instances::INSTANCE,
            &operations::OPERATION,
            &users::USER,
        ],
    )
};

#[derive(Clone, Copy, PartialEq)]
enum Engine {
    MySql,
    Postgres,
    SqlServer,
}

impl Engine {
    fn of(instance: &Value) -> Self {
        match text(&instance["databaseVersion"]).split('_').next() {
            Some("POSTGRES") => Self::Postgres,
            Some("SQLSERVER") => Self::SqlServer,
            _ => Self::MySql,
        }
    }
}

/// The official provider retries any other 409 than that of an instance's name, so faults are 400.
fn invalid<T>(why: impl std::fmt::Display) -> Result<T> {
    Err(Refusal::invalid(format!("Invalid request: {why}")).reason("invalid"))
}

/// The instance that holds the collection of a call. It must be running.
fn running(view: &View, call: &Call) -> Result<Record> {
    match call.parent(view)? {
        Some(instance)
            if instance.body["settings"]["activationPolicy"] != "NEVER" || view.is_loading() =>
        {
            Ok(instance)
        }
        _ => invalid("Invalid request since instance is not running."),
    }
}

/// Names the instance and project of a database or user, and gives the instance.
fn stamp_part(view: &View, part: &mut Draft, kind: &str) -> Result<Value> {
    let instance = part.owner.unwrap_or_default();
    (part.body["kind"], part.body["instance"]) = (kind.into(), last_segment(instance).into());
    part.body["project"] = part.project.id.as_str().into();
    part.body["etag"] = (API.etag)(view.next_id()).into();
    Ok(view.find(instance)?.map(|instance| instance.body).unwrap_or_default())
}
