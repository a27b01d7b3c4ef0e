//! Network endpoint groups. Their endpoints are not served.

use super::balancing::{PORT, check_location, check_scope, twin};
use super::networks::NETWORK;
use super::subnetworks::SUBNETWORK;
use super::{DESCRIPTION, NAME, kind};
use crate::fields::{or_default, text};
use crate::kind::{Draft, Kind};
use crate::links;
use crate::listing::LIST;
use crate::refusal::Result;
use crate::resource::{CREATE, DELETE, GET};
use crate::schema::Type::{AnyLink, Known};
use crate::schema::field;
use crate::store::View;

pub static ENDPOINT_GROUP: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("networkEndpointType", Known).default("GCE_VM_IP_PORT"),
        field("network", AnyLink(&[&NETWORK])),
        field("subnetwork", AnyLink(&[&SUBNETWORK])),
        field("defaultPort", PORT),
    ],
    methods: &[CREATE, GET, LIST, DELETE],
    rules,
    ..kind("NetworkEndpointGroup", "projects/*/zones/*/networkEndpointGroups")
};

pub static REGION_ENDPOINT_GROUP: Kind = twin(
    &ENDPOINT_GROUP,
    "projects/*/regions/*/networkEndpointGroups",
    "compute.regionNetworkEndpointGroups",
);

pub static GLOBAL_ENDPOINT_GROUP: Kind = twin(
    &ENDPOINT_GROUP,
    "projects/*/global/networkEndpointGroups",
    "compute.globalNetworkEndpointGroups",
);

const PLATFORMS: [&str; 4] = ["cloudRun", "appEngine", "cloudFunction", "serverlessDeployment"];

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    check_location(view, draft)?;
    draft.body["size"] = 0.into();
    let platforms = PLATFORMS.iter().filter(|platform| draft.has(platform)).count();
    match text(&draft.body["networkEndpointType"]) {
        "SERVERLESS" | "PRIVATE_SERVICE_CONNECT" if !draft.has("region") => {
            return draft.refuse("networkEndpointType", "Only a regional group has this type.");
        }
        "GCE_VM_IP" | "SERVERLESS" | "PRIVATE_SERVICE_CONNECT" if draft.has("defaultPort") => {
            return draft.refuse("defaultPort", "A group of this type cannot have a default port.");
        }
        "SERVERLESS" if platforms != 1 => {
            let why = "Exactly one of cloudRun, appEngine and cloudFunction must be set.";
            return draft.refuse("networkEndpointType", why);
        }
        "PRIVATE_SERVICE_CONNECT" if !draft.has("pscTargetService") => {
            return draft.refuse("pscTargetService", "A value is required.");
        }
        _ => {}
    }
    check_scope(draft, "subnetwork", &draft.body["subnetwork"])?;
    if let Some(subnetwork) = links::follow(view, &[&SUBNETWORK], &draft.body["subnetwork"])? {
        or_default(&mut draft.body["network"], subnetwork.body["network"].clone());
        if draft.body["network"] != subnetwork.body["network"] {
            return draft.refuse("subnetwork", "Subnetwork does not belong to the network.");
        }
    }
    Ok(())
}
