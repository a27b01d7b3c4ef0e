use std::net::Ipv4Addr;

use ipnet::{Ipv4Net, Ipv6Net};
use serde_json::{Value, json};

use super::subnetworks::SUBNETWORK;
use super::{API, DESCRIPTION, NAME, firewall_policies, index_id, kind, peerings, routes};
use crate::call::Project;
use crate::fields::{items, text, unset};
use crate::kind::{Draft, Kind};
use crate::listing::LIST;
use crate::names::{collection_of, last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET, MERGE_PATCH};
use crate::router;
use crate::schema::Type::{Checked, Ignored, Int, Known};
use crate::schema::field;
use crate::services::locations::REGIONS;
use crate::store::{self, Index, Record, Tx, View};

/// The addresses that an auto mode network keeps for its own subnetworks.
pub const AUTO_MODE_BLOCK: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 128, 0, 0), 9);

pub static NETWORK: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("autoCreateSubnetworks", Known).fixed(),
        field("mtu", Int(0, 8896)),
        field("routingConfig", Known).default("{}"),
        field("routingConfig.routingMode", Known).default("REGIONAL"),
        field("routingConfig.bgpBestPathSelectionMode", Known).default("LEGACY"),
        field("internalIpv6Range", Checked(internal_ipv6_range)),
        field("networkFirewallPolicyEnforcementOrder", Known).default("AFTER_CLASSIC_FIREWALL"),
        field("networkProfile", Known).fixed(),
        field("params", Ignored),
    ],
    methods: &[
        CREATE,
        GET,
        LIST,
        MERGE_PATCH,
        DELETE,
        peerings::ADD,
        peerings::UPDATE,
        peerings::REMOVE,
    ],
    index: |name, network, index| {
        index_id(name, network, index);
        index_parts(network, "peerings", "name", index);
    },
    rules,
    after_write,
    render,
    ..kind("Network", "projects/*/global/networks")
};

/// Makes each item of a list an element, named by the list and the item's `key`: `nats main`.
pub fn index_parts(body: &Value, list: &str, key: &str, index: &mut Index) {
    index.elements.extend(items(&body[list]).iter().map(|part| match &part[key] {
        Value::String(name) => format!("{list} {name}"),
        number => format!("{list} {number}"),
    }));
}

fn internal_ipv6_range(range: &str) -> std::result::Result<(), &'static str> {
    let fits = range
        .parse::<Ipv6Net>()
        .is_ok_and(|range| range.prefix_len() == 48 && range.addr().to_bits() >> 108 == 0xfd200);
    fits.then_some(()).ok_or("Must be a /48 within fd20::/20.")
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    if !draft.has("autoCreateSubnetworks") {
        return Err(Refusal::invalid(
            "Creation of legacy mode networks is deprecated. \
             Set autoCreateSubnetworks to create a subnet mode network.",
        ));
    }
    match draft.body["mtu"].as_i64() {
        Some(0) => drop(unset(&mut draft.body, "mtu")),
        Some(..1300) => return draft.refuse("mtu", "Must be an integer from 1300 to 8896."),
        _ => {}
    }
    if draft.body["enableUlaInternalIpv6"] == true && !draft.has("internalIpv6Range") {
        let id = view.next_id();
        let range = format!("fd20:{:x}:{:x}:0:0:0:0:0/48", id >> 16 & 0xfff, id & 0xffff);
        draft.body["internalIpv6Range"] = range.into();
    }
    let by_id = format!("{}/{}", collection_of(draft.name), text(&draft.body["id"]));
    draft.body["selfLinkWithId"] = API.link(&by_id).into();
    Ok(())
}

fn after_write(tx: &Tx, project: &Project, network: &Record, old: Option<&Value>) -> Result<()> {
    if old.is_some() {
        return Ok(());
    }
    routes::create_default(tx, project, network)?;
    if network.body["autoCreateSubnetworks"] == true {
        let id = last_segment(&network.name);
        for region in REGIONS {
            let name = format!("projects/{}/regions/{}/subnetworks/{id}", project.id, region.name);
            let body = json!({
                "name": id,
                "network": network.body["selfLink"],
                "ipCidrRange": format!("10.{}.0.0/20", region.auto_mode_octet),
            });
            let owner = Some(network.name.as_str());
            resource::insert(tx, &SUBNETWORK, project, &API.full_name(&name), owner, &body)?;
        }
    }
    Ok(())
}

/// Subnetworks are listed on reading, so that adding one does not rewrite its network.
fn render(tx: &Tx, network: &mut Record) -> store::Result<()> {
    peerings::render(tx, network)?;
    firewall_policies::render_network(tx, network)?;
    let mut names = tx.referrers(&network.name)?;
    names.retain(|name| router::matches(SUBNETWORK.path, true, relative(name)));
    if !names.is_empty() {
        network.body["subnetworks"] = names.iter().map(|name| API.link(name)).collect();
    }
    Ok(())
}
