//! Target pools and target instances, which take a forwarding rule's packets as they are.

use http::Method as Verb;
use serde_json::{Value, json};

use super::balancing::{check_location, check_scope, setter};
use super::health_checks::HTTP_HEALTH_CHECK;
use super::instances::INSTANCE;
use super::networks::NETWORK;
use super::{API, DESCRIPTION, NAME, kind};
use crate::call::Call;
use crate::fields::{items, text};
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::refusal::Result;
use crate::resource::{self, CREATE, DELETE, GET};
use crate::schema::Type::{AnyLink, Fraction, Known, Link, List};
use crate::schema::{self, Reader, field};
use crate::store::{Tx, View};
use crate::{links, update};

pub static TARGET_POOL: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("healthChecks", List(&Link(&HTTP_HEALTH_CHECK), 1)).needs("useReadOnly"),
        field("backupPool", Link(&TARGET_POOL)),
        field("failoverRatio", Fraction),
        field("sessionAffinity", Known).default("NONE"),
    ],
    methods: &[
        CREATE,
        GET,
        LIST,
        DELETE,
        setter("/setBackup").needs("update"),
        Method::object(Verb::POST, "/addHealthCheck", edit_members),
        Method::object(Verb::POST, "/removeHealthCheck", edit_members),
        Method::object(Verb::POST, "/addInstance", edit_members),
        Method::object(Verb::POST, "/removeInstance", edit_members),
    ],
    rules,
    ..kind("TargetPool", "projects/*/regions/*/targetPools")
};

pub static TARGET_INSTANCE: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("instance", Link(&INSTANCE)).needs("use").loose().required(),
        field("network", AnyLink(&[&NETWORK])),
        field("natPolicy", Known).default("NO_NAT"),
    ],
    methods: &[CREATE, GET, LIST, DELETE],
    rules: |view, draft| check_location(view, draft),
    ..kind("TargetInstance", "projects/*/zones/*/targetInstances")
};

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    check_location(view, draft)?;
    check_scope(draft, "backupPool", &draft.body["backupPool"])?;
    // A pool's instances need not exist.
    for i in 0..items(&draft.body["instances"]).len() {
        let (path, url) = (format!("instances[{i}]"), text(&draft.body["instances"][i]));
        let (_, name) = links::locate(view, draft.project, &[&INSTANCE], url, &path)?;
        draft.body["instances"][i] = API.link(&name).into();
        check_scope(draft, &path, &draft.body["instances"][i])?;
    }
    Ok(())
}

fn edit_members(tx: &Tx, call: &Call) -> Result<Value> {
    let (list, member, request) = match call.suffix.ends_with("Instance") {
        true => ("instances", "instance", "TargetPoolsAddInstanceRequest"),
        false => ("healthChecks", "healthCheck", "TargetPoolsAddHealthCheckRequest"),
    };
    let request = call.read(tx, request, &[])?;
    let link = |named: &Value| {
        API.link_prefix.to_owned() + &links::relative_name(text(&named[member]), &call.project)
    };
    let named: Vec<Value> = items(&request[list]).iter().map(|named| link(named).into()).collect();
    resource::change(tx, call, |pool| {
        let mut members = items(&pool[list]).to_vec();
        members.retain(|member| !named.contains(member));
        if call.suffix.starts_with("/add") {
            members.extend(named);
        }
        let fields = call.kind.all_fields();
        let reader = Reader { view: tx, api: &API, project: &call.project };
        update::merge(pool, reader.object(fields, &json!({list: members}), "")?);
        schema::complete(fields, pool, "")
    })
}
