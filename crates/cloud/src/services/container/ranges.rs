//! The secondary ranges that a cluster or a pool names, and those that Google makes for it.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::{networks, require};
use crate::assumptions::is_assumed;
use crate::fields::{items, push, text};
use crate::kind::Draft;
use crate::names::{last_segment, relative, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::resource;
use crate::services::compute;
use crate::services::compute::subnetworks::SUBNETWORK;
use crate::store::{Record, Tx, View};

/// The ranges that come and go with the object.
const MADE: &str = "_ranges";
const SECONDARY: &str = "secondaryIpRanges";

/// Where ranges are sought. The first is the one that configurations use least.
const BLOCKS: [Ipv4Net; 3] = [
    Ipv4Net::new_assert(Ipv4Addr::new(10, 64, 0, 0), 10),
    Ipv4Net::new_assert(Ipv4Addr::new(10, 0, 0, 0), 9),
    Ipv4Net::new_assert(Ipv4Addr::new(172, 16, 0, 0), 12),
];

/// The addresses of a range that must exist.
pub fn find(view: &View, subnetwork: &Record, purpose: &str, name: &str) -> Result<String> {
    view.has_element(&subnetwork.name, &format!("{SECONDARY} {name}"))?;
    let range = items(&subnetwork.body[SECONDARY]).iter().find(|range| range["rangeName"] == name);
    let invented =
        || is_assumed(subnetwork).then(|| format!("241.{}.0.0/16", stable_hash(name) as u8));
    range.map(|range| text(&range["ipCidrRange"]).to_owned()).or_else(invented).ok_or_else(|| {
        Refusal::invalid(format!(
            "{purpose} secondary range \"{name}\" not found in network \"{}\", subnetwork \"{}\".",
            text(&subnetwork.body["network"]),
            last_segment(&subnetwork.name)
        ))
    })
}

/// The range that `wanted` gives, or a free one if it gives a size such as `/17`, or nothing.
pub fn choose(
    view: &View,
    draft: &Draft,
    network: &str,
    wanted: &str,
    usual_prefix: u8,
) -> Result<Ipv4Net> {
    let invalid = || Refusal::invalid(format!("\"{wanted}\" is not a valid CIDR block or size."));
    let prefix = match wanted.strip_prefix('/') {
        _ if wanted.is_empty() => usual_prefix,
        Some(size) => {
            size.parse().ok().filter(|size| (9..=28).contains(size)).ok_or_else(invalid)?
        }
        None => {
            return wanted.parse().ok().filter(|r: &Ipv4Net| r.trunc() == *r).ok_or_else(invalid);
        }
    };
    let own: Vec<Ipv4Net> = (items(&draft.body[MADE]).iter())
        .filter_map(|made| text(&made["ipCidrRange"]).parse().ok())
        .collect();
    for block in BLOCKS.iter().filter(|block| block.prefix_len() <= prefix) {
        // The search starts where the name says, so that the order of requests seldom matters.
        let count = 1_u32 << (prefix - block.prefix_len());
        let start = stable_hash(&format!("{} {}", draft.name, own.len())) as u32 % count;
        for place in (start..count).chain(0..start) {
            let first = block.network().to_bits() + (place << (32 - prefix));
            let range = Ipv4Net::new_assert(Ipv4Addr::from_bits(first), prefix);
            let is_own = own.iter().any(|other| other.contains(&range) || range.contains(other));
            if !is_own && view.unrecorded(|| view.overlap(network, range, ""))?.is_none() {
                return Ok(range);
            }
        }
    }
    let network = last_segment(network);
    Err(Refusal::invalid(format!(
        "The network \"{network}\" does not have available private IP space to reserve a /{prefix} \
         block."
    )))
}

/// Chooses a range that [`create`] is to add to the subnetwork.
pub fn plan(
    view: &View,
    draft: &mut Draft,
    subnetwork: &Record,
    name: &str,
    wanted: &str,
    usual_prefix: u8,
) -> Result<String> {
    let host = relative(&subnetwork.name).split('/').nth(1);
    require(
        host == Some(&draft.project.id),
        || "A cluster in a Shared VPC network must name secondary ranges that exist in its subnetwork.",
    )?;
    let network = compute::API.linked(&subnetwork.body["network"]);
    let range = choose(view, draft, &network, wanted, usual_prefix)?.to_string();
    let made = json!({"rangeName": name, "ipCidrRange": range});
    push(&mut draft.body[MADE], made);
    Ok(range)
}

pub fn create(tx: &Tx, user: &Record) -> Result<()> {
    edit(tx, user, |ranges, made| ranges.extend_from_slice(made))
}

/// Takes the ranges of a deleted cluster or pool out of its subnetwork.
pub fn release(tx: &Tx, user: &Record) -> Result<()> {
    edit(tx, user, |ranges, made| {
        ranges.retain(|range| made.iter().all(|made| made["rangeName"] != range["rangeName"]));
    })
}

fn edit(tx: &Tx, user: &Record, change: fn(&mut Vec<Value>, &[Value])) -> Result<()> {
    let (made, name) = (items(&user.body[MADE]), networks::subnetwork_of(&user.body));
    let Some(subnetwork) = tx.peek(&name)?.filter(|_| !made.is_empty()) else { return Ok(()) };
    let host = networks::host_project(tx, &name)?;
    tx.as_google(|| {
        resource::revise(tx, &SUBNETWORK, &host, &subnetwork, |body| {
            let mut ranges = items(&body[SECONDARY]).to_vec();
            change(&mut ranges, made);
            crate::fields::unset(body, SECONDARY);
            if !ranges.is_empty() {
                body[SECONDARY] = ranges.into();
            }
            Ok(())
        })
    })
    .map(drop)
}
