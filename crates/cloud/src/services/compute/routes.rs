//! The routes that Google generates: one to the internet, and one to each subnetwork range.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{API, DESCRIPTION, NAME, V1, kind};
use crate::call::Project;
use crate::kind::{Kind, last_segment, stable_hash, text};
use crate::listing::LIST;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, DELETE, GET};
use crate::schema::Type::{Int, Text};
use crate::schema::field;
use crate::store::{Record, Tx};

pub static ROUTE: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        // Not a link: a generated route goes with its owner, and is never what holds a network.
        field("network", Text).required(),
        field("destRange", Text).required(),
        field("priority", Int(0, 65535)).default("1000"),
        field("nextHopGateway", Text),
        field("nextHopNetwork", Text),
    ],
    methods: &[GET, LIST, DELETE],
    before_delete: |_, route| match route.body["nextHopNetwork"] {
        Value::Null => Ok(()),
        _ => Err(Refusal::invalid("The local route cannot be deleted.")),
    },
    ..kind("Route", "projects/*/global/routes")
};

pub fn create_default(tx: &Tx, project: &Project, network: &Record) -> Result<()> {
    let gateway = format!("{V1}projects/{}/global/gateways/default-internet-gateway", project.id);
    let body = json!({
        "description": "Default route to the Internet.",
        "network": network.body["selfLink"],
        "nextHopGateway": gateway,
    });
    create(tx, project, network, "0.0.0.0/0", body)
}

/// Gives a subnetwork a route for each range that it has gained, and none for those it has lost.
pub fn follow_ranges(
    tx: &Tx,
    project: &Project,
    subnetwork: &Record,
    old: &BTreeSet<&str>,
    new: &BTreeSet<&str>,
) -> Result<()> {
    for range in old.difference(new) {
        tx.delete(&name(project, subnetwork, range))?;
    }
    for range in new.difference(old) {
        let network = &subnetwork.body["network"];
        let body = json!({
            "description": format!("Default local route to the subnetwork {range}."),
            "network": network,
            "nextHopNetwork": network,
            "priority": 0,
        });
        create(tx, project, subnetwork, range, body)?;
    }
    Ok(())
}

fn create(tx: &Tx, project: &Project, owner: &Record, range: &str, mut body: Value) -> Result<()> {
    let name = name(project, owner, range);
    body["name"] = last_segment(&name).into();
    body["destRange"] = range.into();
    resource::insert(tx, &ROUTE, project, &name, Some(&owner.name), &body).map(drop)
}

fn name(project: &Project, owner: &Record, range: &str) -> String {
    let hash = stable_hash(&format!("{} {range}", text(&owner.body["id"])));
    API.full_name(&format!("projects/{}/global/routes/default-route-{hash:016x}", project.id))
}
