//! Reserved addresses: external ones, those of a subnetwork, and whole ranges of a network.

use std::net::{Ipv4Addr, Ipv6Addr};

use http::Method as Verb;
use ipnet::{Ipv4Net, Ipv6Net};
use serde_json::Value;

use super::ip::{self, Pool};
use super::networks::NETWORK;
use super::subnetworks::{self, SUBNETWORK};
use super::{API, DESCRIPTION, NAME, SET_LABELS, kind, region_of, shared_vpc};
use crate::call::Call;
use crate::fields::{int, or_default, text};
use crate::guards::{callers, org_policy};
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::names::{relative, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, GET};
use crate::schema::Type::{AnyLink, Known};
use crate::schema::{Field, field};
use crate::store::{self, Index, Record, Tx, View};
use crate::{links, services};

pub static ADDRESS: Kind = addresses("projects/*/regions/*/addresses");
pub static GLOBAL_ADDRESS: Kind =
    Kind { permissions: "compute.globalAddresses", ..addresses("projects/*/global/addresses") };

const fn addresses(path: &'static str) -> Kind {
    Kind { fields: &FIELDS, methods: METHODS, rules, render, ..kind("Address", path) }
}

const METHODS: &[Method] = &[
    Method::collection(Verb::POST, create).needs(""),
    GET,
    LIST,
    Method::object(Verb::DELETE, "", delete).needs(""),
    SET_LABELS,
];

static FIELDS: [Field; 6] = [
    NAME,
    DESCRIPTION,
    field("addressType", Known).default("EXTERNAL"),
    field("networkTier", Known).default("PREMIUM"),
    field("network", AnyLink(&[&NETWORK])).needs("use"),
    field("subnetwork", AnyLink(&[&SUBNETWORK])).needs("use"),
];

/// Where Google looks for a range that the client leaves to it.
const PRIVATE_BLOCKS: [Ipv4Net; 3] = [
    Ipv4Net::new_assert(Ipv4Addr::new(10, 0, 0, 0), 8),
    Ipv4Net::new_assert(Ipv4Addr::new(172, 16, 0, 0), 12),
    Ipv4Net::new_assert(Ipv4Addr::new(192, 168, 0, 0), 16),
];

/// Internal addresses have permissions of their own, which more roles hold.
fn authorize(view: &View, call: &Call, verb: &str, address: &Value) -> Result<()> {
    let suffix = if address["addressType"] == "INTERNAL" { "Internal" } else { "" };
    let project = services::project_name(&call.project.id);
    callers::require(view, &call.kind.permission(&format!("{verb}{suffix}")), &project)
}

fn delete(tx: &Tx, call: &Call) -> Result<Value> {
    authorize(tx, call, "delete", &call.target(tx)?.body)?;
    resource::delete(tx, call)
}

/// Reserving the ephemeral address of an instance or forwarding rule promotes it.
fn create(tx: &Tx, call: &Call) -> Result<Value> {
    authorize(tx, call, "create", &call.body)?;
    let Some(user) = ephemeral_user(tx, call)? else { return resource::create(tx, call) };
    // The user gives up its claim, and its rules then find the address reserved.
    let (owner, body) = (user.owner.as_deref(), user.body.clone());
    tx.put(user.kind.clone(), &user.name, owner, body, &Index::default())?;
    let operation = resource::create(tx, call)?;
    if let Some(kind) = services::kind_named(&user.kind) {
        tx.as_google(|| resource::revise(tx, kind, &call.project, &user, |_| Ok(())))?;
    }
    Ok(operation)
}

fn ephemeral_user(view: &View, call: &Call) -> Result<Option<Record>> {
    let Ok(address) = text(&call.body["address"]).parse() else { return Ok(None) };
    let url = text(&call.body["subnetwork"]);
    let subnetwork = links::resolve(view, &call.project, &[&SUBNETWORK], url, "").ok();
    let pool = subnetwork.as_ref().map_or(Pool::External, |(_, found)| Pool::Subnetwork(found));
    let project = API.full_name(&format!("projects/{}/", call.project.id));
    let user = ip::claimant(view, pool, address)?;
    match user.filter(|user| user.starts_with(&project) && !ip::is_address(user)) {
        Some(user) => Ok(view.peek(&user)?),
        None => Ok(None),
    }
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    let region = region_of(draft.name);
    if let (Some(region), None) = (region, draft.old) {
        org_policy::require_location(view, draft.project, region)?;
    }
    let is_internal = draft.body["addressType"] == "INTERNAL";
    if draft.body["networkTier"] != "PREMIUM" && (is_internal || region.is_none()) {
        return draft.refuse("networkTier", "Only a regional external address can be STANDARD.");
    }
    match (text(&draft.body["purpose"]), is_internal, region) {
        ("VPC_PEERING" | "PRIVATE_SERVICE_CONNECT", true, None)
        | ("IPSEC_INTERCONNECT", true, Some(_)) => reserve_range(view, draft),
        ("VPC_PEERING" | "PRIVATE_SERVICE_CONNECT" | "IPSEC_INTERCONNECT", false, _) => {
            draft.refuse("addressType", "An address with this purpose must be INTERNAL.")
        }
        ("VPC_PEERING", true, Some(_)) => {
            draft.refuse("purpose", "An address for VPC peering must be global.")
        }
        (_, true, None) => draft.refuse(
            "purpose",
            "A global internal address must be for VPC_PEERING or PRIVATE_SERVICE_CONNECT.",
        ),
        (_, true, Some(region)) => reserve_internal(view, draft, region),
        (_, false, _) => reserve_external(view, draft),
    }
}

fn reserve_external(view: &View, draft: &mut Draft) -> Result<()> {
    if draft.body["ipVersion"] == "IPV6" {
        let subnetwork = links::follow(view, &[&SUBNETWORK], &draft.body["subnetwork"])?;
        return reserve_ipv6(draft, subnetwork.as_ref(), "externalIpv6Prefix");
    }
    if draft.has("subnetwork") {
        let why = "Subnetwork should not be specified for address with type EXTERNAL.";
        return draft.refuse("subnetwork", why);
    }
    take(view, draft, Pool::External)
}

fn reserve_internal(view: &View, draft: &mut Draft, region: &str) -> Result<()> {
    let default = format!("regions/{region}/subnetworks/default");
    let url = draft.body["subnetwork"].as_str().unwrap_or(&default);
    let (_, subnetwork) = links::resolve(view, draft.project, &[&SUBNETWORK], url, "subnetwork")?;
    if region_of(&subnetwork.name) != Some(region) {
        return draft.refuse("subnetwork", "The subnetwork must be in the region of the address.");
    }
    shared_vpc::require_usable(view, draft.project, &subnetwork.name)?;
    draft.body["subnetwork"] = API.link(&subnetwork.name).into();
    or_default(&mut draft.body["purpose"], "GCE_ENDPOINT");
    if draft.body["ipVersion"] == "IPV6" {
        return reserve_ipv6(draft, Some(&subnetwork), "internalIpv6Prefix");
    }
    take(view, draft, Pool::Subnetwork(&subnetwork))
}

fn take(view: &View, draft: &mut Draft, pool: Pool) -> Result<()> {
    let wanted = text(&draft.body["address"]).to_owned();
    draft.body["address"] = ip::assign(view, draft, pool, &wanted, "address")?.into();
    Ok(())
}

/// There are so many IPv6 addresses that one made from the name needs no claim.
fn reserve_ipv6(draft: &mut Draft, subnetwork: Option<&Record>, prefix: &str) -> Result<()> {
    let start = match subnetwork.map(|found| text(&found.body[prefix]).parse::<Ipv6Net>()) {
        None => Ipv6Addr::new(0x2600, 0x1901, 0, 0, 0, 0, 0, 0),
        Some(Ok(range)) => {
            or_default(&mut draft.body["prefixLength"], 96);
            range.network()
        }
        Some(Err(_)) => {
            return draft.refuse("subnetwork", "The subnetwork has no IPv6 range of this type.");
        }
    };
    let offset = u128::from(stable_hash(draft.name) >> 32) << 32;
    let address = Ipv6Addr::from_bits(start.to_bits() | offset);
    or_default(&mut draft.body["address"], address.to_string());
    Ok(())
}

/// The space of the ranges that addresses set aside in a network, outside its subnetworks.
pub fn reserved_space(network: &str) -> String {
    format!("reserved in {network}")
}

/// The range that an address stands for.
pub fn range(address: &Value) -> Option<Ipv4Net> {
    let length = int(&address["prefixLength"]).unwrap_or(32).try_into().ok()?;
    Ipv4Net::new(text(&address["address"]).parse().ok()?, length).ok()
}

fn reserve_range(view: &View, draft: &mut Draft) -> Result<()> {
    if !draft.has("network") {
        return draft.refuse("network", "An address with this purpose must name a network.");
    }
    let network = API.linked(&draft.body["network"]);
    let is_endpoint = draft.body["purpose"] == "PRIVATE_SERVICE_CONNECT";
    let length = match int(&draft.body["prefixLength"]) {
        None if is_endpoint => 32,
        Some(length @ 8..=32) => length as u8,
        _ => return draft.refuse("prefixLength", "A range needs a prefix length from 8 to 32."),
    };
    if !draft.has("address") {
        let free = free_range(view, draft.name, &network, length)?;
        let free =
            free.ok_or_else(|| Refusal::invalid("The network has no free range so large."))?;
        draft.body["address"] = free.addr().to_string().into();
    }
    let Some(range) = range(&draft.body).filter(|range| range.trunc() == *range) else {
        return draft.refuse("address", "Must be the first IPv4 address of its range.");
    };
    let space = reserved_space(&network);
    if let Some(rival) = view.overlap(&space, range, draft.name)? {
        return draft.refuse("address", conflict("a reserved IP range", &rival));
    }
    if draft.old.is_none()
        && let Some((rival, _)) = subnetworks::overlapping(view, &network, range, "")?
    {
        return draft.refuse("address", conflict("an existing subnetwork IP range", &rival));
    }
    draft.claim(&space, range);
    Ok(())
}

fn conflict(what: &str, rival: &str) -> String {
    format!(
        "Requested range conflicts with other resources: The provided IP range overlaps with \
         {what}, that of '{}'.",
        relative(rival)
    )
}

/// Google's choice cannot be foreseen. Ours follows from the name, and starts where subnetworks
/// that are yet to be made seldom lie.
fn free_range(view: &View, name: &str, network: &str, length: u8) -> Result<Option<Ipv4Net>> {
    let start = Ipv4Addr::new(10, 65 + (stable_hash(name) % 30) as u8, 0, 0);
    let blocks = PRIVATE_BLOCKS.iter().flat_map(|block| block.subnets(length.min(16))).flatten();
    let (later, earlier): (Vec<_>, Vec<_>) = blocks.partition(|block| block.addr() >= start);
    for block in later.into_iter().chain(earlier) {
        let range = Ipv4Net::new_assert(block.addr(), length);
        let rival = |space: &str| view.unrecorded(|| view.overlap(space, range, ""));
        if rival(network)?.is_none() && rival(&reserved_space(network))?.is_none() {
            return Ok(Some(range));
        }
    }
    Ok(None)
}

fn render(tx: &Tx, address: &mut Record) -> store::Result<()> {
    let mut users = tx.referrers(&address.name)?;
    users.retain(|user| user.starts_with(&API.full_name("")));
    address.body["status"] = if users.is_empty() { "RESERVED" } else { "IN_USE" }.into();
    if !users.is_empty() {
        address.body["users"] = users.iter().map(|user| API.link(user)).collect();
    }
    Ok(())
}
