use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use http::Method as Verb;
use ipnet::{Ipv4Net, Ipv6Net};
use serde_json::{Value, json};

use super::networks::{AUTO_MODE_BLOCK, NETWORK};
use super::{
    API, DESCRIPTION, FINGERPRINT, LABEL, NAME, addresses, index_id, kind, peerings, region_of,
    routes,
};
use crate::call::{Call, Project};
use crate::fields::{items, text};
use crate::guards::org_policy;
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::names::last_segment;
use crate::policy::{COMPUTE_GET_POLICY, COMPUTE_SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{Checked, Fraction, Ignored, Known, Link, List, Object, Unimplemented};
use crate::schema::{Field, field};
use crate::store::{Claim, Index, Record, Tx, View};
use crate::update;

/// Ranges that no subnetwork may overlap.
const PROHIBITED: [Ipv4Net; 7] = [
    Ipv4Net::new_assert(Ipv4Addr::new(0, 0, 0, 0), 8),
    Ipv4Net::new_assert(Ipv4Addr::new(127, 0, 0, 0), 8),
    Ipv4Net::new_assert(Ipv4Addr::new(169, 254, 0, 0), 16),
    Ipv4Net::new_assert(Ipv4Addr::new(199, 36, 153, 4), 30),
    Ipv4Net::new_assert(Ipv4Addr::new(199, 36, 153, 8), 30),
    Ipv4Net::new_assert(Ipv4Addr::new(224, 0, 0, 0), 4),
    Ipv4Net::new_assert(Ipv4Addr::BROADCAST, 32),
];

pub static SUBNETWORK: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION.fixed(),
        field("network", Link(&NETWORK)).required().fixed(),
        field("ipCidrRange", Checked(|range| parse_range(range).map(drop))).fixed(),
        field("secondaryIpRanges", List(&Object(SECONDARY_RANGE), 170)),
        field("privateIpGoogleAccess", Known).default("false"),
        field("privateIpv6GoogleAccess", Known).default("DISABLE_GOOGLE_ACCESS"),
        field("purpose", Known).default("PRIVATE"),
        field("stackType", Known).default("IPV4_ONLY"),
        field("logConfig.flowSampling", Fraction),
        field("region", Ignored),
        field("params", Ignored),
        field("reservedInternalRange", Unimplemented),
        field("ipCollection", Unimplemented),
    ],
    methods: &[
        CREATE,
        GET,
        LIST,
        MERGE_PATCH,
        DELETE,
        Method::object(Verb::POST, "/expandIpCidrRange", expand),
        Method::object(Verb::POST, "/setPrivateIpGoogleAccess", set_private_access),
        COMPUTE_GET_POLICY,
        COMPUTE_SET_POLICY,
    ],
    lock: FINGERPRINT,
    rules,
    index,
    after_write,
    before_delete: |_, subnetwork| match subnetwork.owner {
        None => Ok(()),
        Some(_) => {
            let why = "Cannot delete auto subnetwork from an auto subnet mode network.";
            Err(Refusal::invalid(format!("Invalid resource usage: '{why}'."))
                .reason("invalidResourceUsage"))
        }
    },
    ..kind("Subnetwork", "projects/*/regions/*/subnetworks")
};

static SECONDARY_RANGE: &[Field] = &[
    field("rangeName", LABEL).required(),
    field("ipCidrRange", Checked(|range| parse_range(range).map(drop))).required(),
    field("reservedInternalRange", Unimplemented),
    field("ipCollection", Unimplemented),
];

fn parse_range(written: &str) -> std::result::Result<Ipv4Net, &'static str> {
    match written.parse::<Ipv4Net>() {
        Ok(range) if range.trunc().to_string() != written => {
            Err("Invalid IPCidrRange: the address must be the first of its range.")
        }
        Ok(range) if (4..=29).contains(&range.prefix_len()) => Ok(range),
        Ok(_) => Err("Invalid IPCidrRange: the prefix length must be from 4 to 29."),
        Err(_) => Err("Must be a valid IPV4 CIDR address range."),
    }
}

fn overlaps(a: Ipv4Net, b: Ipv4Net) -> bool {
    a.contains(&b) || b.contains(&a)
}

/// The primary or a secondary range.
struct Range<'a> {
    /// The place in `secondaryIpRanges`, and the name.
    secondary: Option<(usize, &'a str)>,
    written: &'a Value,
    addresses: Ipv4Net,
}

impl Range<'_> {
    fn refuse(&self, why: String) -> Result<()> {
        let list = self.secondary.map(|(i, _)| format!("secondaryIpRanges[{i}]."));
        Err(Refusal::field(format!("{}ipCidrRange", list.unwrap_or_default()), self.written, why))
    }
}

fn ranges(subnetwork: &Value) -> impl Iterator<Item = Range<'_>> {
    let secondary = (items(&subnetwork["secondaryIpRanges"]).iter().enumerate())
        .map(|(i, range)| (Some((i, text(&range["rangeName"]))), range));
    [(None, subnetwork)].into_iter().chain(secondary).filter_map(|(secondary, holder)| {
        let written = &holder["ipCidrRange"];
        Some(Range { secondary, written, addresses: text(written).parse().ok()? })
    })
}

pub fn address_ranges(subnetwork: &Value) -> impl Iterator<Item = Ipv4Net> {
    ranges(subnetwork).map(|range| range.addresses)
}

/// A subnetwork of `network` other than `except` that overlaps `range`, and the range that does.
pub fn overlapping(
    view: &View,
    network: &str,
    range: Ipv4Net,
    except: &str,
) -> Result<Option<(String, Ipv4Net)>> {
    let Some(name) = view.overlap(network, range, except)? else { return Ok(None) };
    let body = view.peek(&name)?.map(|subnetwork| subnetwork.body).unwrap_or_default();
    let found = address_ranges(&body).find(|other| overlaps(range, *other));
    Ok(found.map(|found| (name, found)))
}

/// The range of a subnetwork of `network` that holds all of `range` and admits no route within it.
pub fn containing(view: &View, network: &str, range: Ipv4Net) -> Result<Option<Ipv4Net>> {
    // A range that merely surrounds subnetworks does not rely on them.
    let found = view.unrecorded(|| overlapping(view, network, range, ""))?;
    let Some((name, holder)) = found.filter(|(_, holder)| holder.contains(&range)) else {
        return Ok(None);
    };
    let allows = view.find(&name)?.is_some_and(|s| s.body["allowSubnetCidrRoutesOverlap"] == true);
    Ok((!allows).then_some(holder))
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    if draft.old.is_none() && draft.owner.is_none() {
        org_policy::require_location(
            view,
            draft.project,
            region_of(draft.name).unwrap_or_default(),
        )?;
    }
    let network = view.find(&API.linked(&draft.body["network"]))?;
    let neighbours = network.as_ref().map(|network| peerings::neighbours(view, network));
    let neighbours = neighbours.transpose()?.unwrap_or_default();
    let network = network.map(|network| network.body).unwrap_or_default();
    if draft.has("ipCidrRange") == (draft.body["stackType"] == "IPV6_ONLY") {
        return draft.refuse("ipCidrRange", "Required, except in an IPv6-only subnetwork.");
    }
    check_secondary_changes(draft)?;
    check_ranges(view, draft, network["autoCreateSubnetworks"] == true)?;
    check_new_ranges(view, draft, &neighbours)?;
    let purpose = text(&draft.body["purpose"]);
    if (purpose.ends_with("_PROXY") || purpose.ends_with("_LOAD_BALANCER")) && !draft.has("role") {
        return draft.refuse("role", "A proxy-only subnetwork must have a role.");
    }
    if let Ok(primary) = parse_range(text(&draft.body["ipCidrRange"])) {
        let gateway = Ipv4Addr::from_bits(primary.network().to_bits() + 1);
        draft.body["gatewayAddress"] = gateway.to_string().into();
    }
    settle_flow_logs(draft);
    assign_ipv6(view, draft, &network)
}

fn check_ranges(view: &View, draft: &Draft, in_auto_mode: bool) -> Result<()> {
    let network = API.linked(&draft.body["network"]);
    let mut own = Vec::new();
    for range in ranges(&draft.body) {
        let addresses = range.addresses;
        let is_automatic = draft.owner.is_some() && range.secondary.is_none();
        if let Some(reserved) = PROHIBITED.iter().find(|other| overlaps(addresses, **other)) {
            return range.refuse(format!("It overlaps the reserved range {reserved}."));
        }
        if is_automatic && addresses.prefix_len() < 16 {
            return range.refuse("An auto subnetwork cannot be larger than /16.".to_owned());
        }
        if in_auto_mode && !is_automatic && overlaps(addresses, AUTO_MODE_BLOCK) {
            return range.refuse(format!(
                "Extended subnetworks in auto subnet mode networks cannot overlap with \
                 {AUTO_MODE_BLOCK}."
            ));
        }
        let rival = match own.iter().any(|other| overlaps(addresses, *other)) {
            true => Some(draft.name.to_owned()),
            false => view.overlap(&network, addresses, draft.name)?,
        };
        if let Some(rival) = rival {
            let region = region_of(&rival).unwrap_or_default();
            return range.refuse(format!(
                "Invalid IPCidrRange: {addresses} conflicts with existing subnetwork '{}' in \
                 region '{region}'.",
                last_segment(&rival)
            ));
        }
        own.push(addresses);
    }
    Ok(())
}

/// A range must also keep clear of reserved ranges, static routes and the peers' ranges.
fn check_new_ranges(view: &View, draft: &Draft, neighbours: &[String]) -> Result<()> {
    let network = API.linked(&draft.body["network"]);
    let old: BTreeSet<_> = draft.old.into_iter().flat_map(address_ranges).collect();
    for range in ranges(&draft.body).filter(|range| !old.contains(&range.addresses)) {
        let new = range.addresses;
        if let Some(rival) = view.overlap(&addresses::reserved_space(&network), new, "")? {
            let rival = last_segment(&rival);
            return range.refuse(format!("{new} conflicts with the reserved IP range '{rival}'."));
        }
        if draft.body["allowSubnetCidrRoutesOverlap"] != true
            && let Some(route) = routes::within(view, &network, new)?
        {
            let route = last_segment(&route);
            return range.refuse(format!("{new} conflicts with the static route '{route}'."));
        }
        peerings::check_range(view, new, neighbours)?;
    }
    Ok(())
}

/// One request may add secondary ranges or remove them, but neither both nor alter one.
fn check_secondary_changes(draft: &Draft) -> Result<()> {
    fn by_name(subnetwork: &Value) -> BTreeMap<&str, Ipv4Net> {
        ranges(subnetwork).filter_map(|range| Some((range.secondary?.1, range.addresses))).collect()
    }
    let (old, new) = (draft.old.map(by_name).unwrap_or_default(), by_name(&draft.body));
    let altered = new.iter().find(|(name, range)| old.get(*name).is_some_and(|was| was != *range));
    let why = if new.len() < items(&draft.body["secondaryIpRanges"]).len() {
        "The names of secondary ranges must be unique within the subnetwork.".to_owned()
    } else if let Some((name, _)) = altered {
        format!("Existing secondary range cannot be modified: {name}.")
    } else if old.keys().any(|n| !new.contains_key(n)) && new.keys().any(|n| !old.contains_key(n)) {
        "Cannot add and remove secondary IP ranges in the same request.".to_owned()
    } else {
        return Ok(());
    };
    draft.refuse("secondaryIpRanges", why)
}

/// `enableFlowLogs` and `logConfig.enable` are one switch: the one that changed decides.
fn settle_flow_logs(draft: &mut Draft) {
    let Draft { body, old, .. } = draft;
    let was = old.map_or(&Value::Null, |old| &old["enableFlowLogs"]);
    let switches = [&body["logConfig"]["enable"], &body["enableFlowLogs"]];
    let changed = switches.into_iter().find(|switch| !switch.is_null() && *switch != was);
    let Some(enable) = changed.unwrap_or(was).as_bool() else { return };
    if enable {
        let mut config = json!({
            "aggregationInterval": "INTERVAL_5_SEC",
            "flowSampling": 0.5,
            "metadata": "EXCLUDE_ALL_METADATA",
        });
        if !body["logConfig"].is_null() {
            update::merge(&mut config, body["logConfig"].take());
        }
        body["logConfig"] = config;
    }
    body["logConfig"]["enable"] = enable.into();
    body["enableFlowLogs"] = enable.into();
}

fn assign_ipv6(view: &View, draft: &mut Draft, network: &Value) -> Result<()> {
    if draft.body["stackType"] == "IPV4_ONLY" {
        return Ok(());
    }
    let (field, [a, b, c, ..]) = match text(&draft.body["ipv6AccessType"]) {
        "EXTERNAL" => ("externalIpv6Prefix", [0x2600, 0x1900, 0x4000, 0, 0, 0, 0, 0]),
        "INTERNAL" => match text(&network["internalIpv6Range"]).parse::<Ipv6Net>() {
            Ok(range) => ("internalIpv6Prefix", range.addr().segments()),
            Err(_) => {
                return draft.refuse("ipv6AccessType", "The network has no internal IPv6 range.");
            }
        },
        _ => return draft.refuse("ipv6AccessType", "Required in a subnetwork with IPv6."),
    };
    if !draft.has(field) {
        let subnet = view.next_id() & 0xffff;
        draft.body[field] = format!("{a:x}:{b:x}:{c:x}:{subnet:x}:0:0:0:0/64").into();
    }
    Ok(())
}

fn index(name: &str, subnetwork: &Value, index: &mut Index) {
    index_id(name, subnetwork, index);
    for range in ranges(subnetwork) {
        let element = range.secondary.map(|(_, name)| format!("secondaryIpRanges {name}"));
        index.elements.extend(element.clone());
        let space = API.linked(&subnetwork["network"]);
        index.claims.push(Claim { space, range: range.addresses, element });
    }
}

fn after_write(tx: &Tx, project: &Project, new: &Record, old: Option<&Value>) -> Result<()> {
    fn written(subnetwork: &Value) -> BTreeSet<&str> {
        ranges(subnetwork).map(|range| text(range.written)).collect()
    }
    let old = old.map(written).unwrap_or_default();
    routes::follow_ranges(tx, project, new, &old, &written(&new.body))
}

fn expand(tx: &Tx, call: &Call) -> Result<Value> {
    resource::change(tx, call, |subnetwork| {
        let wanted = &call.body["ipCidrRange"];
        let refuse = |why| Refusal::field("ipCidrRange", wanted, why);
        let new = parse_range(text(wanted)).map_err(refuse)?;
        match parse_range(text(&subnetwork["ipCidrRange"])) {
            Ok(old) if new != old && new.contains(&old) => {
                subnetwork["ipCidrRange"] = wanted.clone();
                Ok(())
            }
            _ => Err(refuse("The new range must be a superset of the original range.")),
        }
    })
}

fn set_private_access(tx: &Tx, call: &Call) -> Result<Value> {
    const FIELD: &str = "privateIpGoogleAccess";
    resource::change(tx, call, |subnetwork| {
        subnetwork[FIELD] = match &call.body[FIELD] {
            Value::Null => false.into(),
            given @ Value::Bool(_) => given.clone(),
            other => return Err(Refusal::field(FIELD, other, "Must be true or false.")),
        };
        Ok(())
    })
}
