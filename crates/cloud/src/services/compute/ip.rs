//! IPv4 addresses for the objects that need one.

use std::net::Ipv4Addr;

use ipnet::{Ipv4Net, Ipv4Subnets};

use super::{API, region_of};
use crate::fields::text;
use crate::kind::Draft;
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::router;
use crate::store::{Record, View};

/// External addresses come from a block that Google Cloud really uses, since tools treat the
/// blocks for documentation as private.
const EXTERNAL_BLOCK: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(34, 64, 0, 0), 10);
const ADDRESSES: &str = "projects/*/regions/*/addresses";
const GLOBAL_ADDRESSES: &str = "projects/*/global/addresses";

#[derive(Clone, Copy)]
pub enum Pool<'a> {
    External,
    /// The primary range of a subnetwork.
    Subnetwork(&'a Record),
}

impl Pool<'_> {
    /// The space of claims, and the first and last address that may be given out.
    fn bounds(self) -> Option<(String, u32, u32)> {
        let (space, range) = match self {
            Self::External => ("external addresses".to_owned(), EXTERNAL_BLOCK),
            Self::Subnetwork(subnetwork) => (
                format!("hosts of {}", API.linked(&subnetwork.body["network"])),
                text(&subnetwork.body["ipCidrRange"]).parse().ok()?,
            ),
        };
        // Google keeps the first two and the last two addresses of a range.
        Some((space, range.network().to_bits() + 2, range.broadcast().to_bits() - 2))
    }
}

/// Gives the draft the address `wanted`, or a free one when that is empty, and returns it.
///
/// A rule must call this on every write, with the address that the object has. The draft holds
/// the Address that reserves the address, if one does, and otherwise claims it. `path` is the field
/// to blame.
pub fn assign(
    view: &View,
    draft: &mut Draft,
    pool: Pool,
    wanted: &str,
    path: &str,
) -> Result<String> {
    let refuse = |why: &str| Refusal::field(path, &wanted.into(), why);
    let (space, first, last) =
        pool.bounds().ok_or_else(|| refuse("The subnetwork has no IPv4 range."))?;
    if let Pool::Subnetwork(subnetwork) = pool
        && let purpose = text(&subnetwork.body["purpose"])
        && !["PRIVATE", "PRIVATE_RFC_1918", "PEER_MIGRATION"].contains(&purpose)
    {
        return Err(refuse(&format!(
            "A subnetwork with the purpose {purpose} gives no addresses."
        )));
    }
    if wanted.is_empty() {
        let taken = draft.claimed(&space);
        let address = view.free_address(&space, first, last, &taken)?.ok_or_else(|| {
            Refusal::precondition("The IP space of the subnetwork is exhausted.")
                .reason("ipSpaceExhausted")
        })?;
        draft.claim(&space, address.into());
        return Ok(address.to_string());
    }
    let address: Ipv4Addr = wanted.parse().map_err(|_| refuse("Must be an IPv4 address."))?;
    let is_internal = matches!(pool, Pool::Subnetwork(_));
    if is_internal && !(first..=last).contains(&address.to_bits()) {
        return Err(refuse("Requested internal IP is outside the usable range of the subnetwork."));
    }
    match view.overlap(&space, address.into(), draft.name)? {
        Some(reserved) if is_address(&reserved) && !is_address(draft.name) => {
            if !is_internal && region_of(&reserved) != region_of(draft.name) {
                return Err(refuse(
                    "The specified external IP address was not found in this scope.",
                ));
            }
            require_unused(view, &reserved, draft.name)?;
            draft.hold(&reserved);
        }
        Some(other) => return Err(in_use(wanted, &other)),
        None if draft.claimed(&space).contains(&address.into()) => {
            return Err(in_use(wanted, draft.name));
        }
        None => draft.claim(&space, address.into()),
    }
    Ok(address.to_string())
}

/// Like [`assign`], for a block within one of a subnetwork's ranges. `wanted` is a block, an
/// address, or only a size such as `/24`.
pub fn assign_block(
    view: &View,
    draft: &mut Draft,
    subnetwork: &Record,
    within: &str,
    wanted: &str,
    path: &str,
) -> Result<String> {
    let refuse = |why: &str| Refusal::field(path, &wanted.into(), why);
    let ((space, ..), within) = (Pool::Subnetwork(subnetwork).bounds())
        .zip(within.parse::<Ipv4Net>().ok())
        .ok_or_else(|| refuse("The subnetwork has no IPv4 range."))?;
    let (start, length) = wanted.split_once('/').unwrap_or((wanted, "32"));
    let taken = draft.claimed(&space);
    let is_untaken =
        |block: &Ipv4Net| !taken.iter().any(|t| t.contains(block) || block.contains(t));
    let first = within.network().to_bits();
    let from = match start {
        // Past the highest claim is most often free.
        "" => view.free_address(&space, first, within.broadcast().to_bits(), &taken)?,
        _ => start.parse().ok(),
    };
    let near = (from.zip(length.parse().ok()))
        .and_then(|(from, length)| Ipv4Net::new(from, length).ok())
        .filter(|block| within.contains(block))
        .ok_or_else(|| refuse(&format!("It must be a free block within {within}.")))?
        .trunc();
    if !start.is_empty() {
        let rival = view.overlap(&space, near, draft.name)?;
        match rival.or((!is_untaken(&near)).then(|| draft.name.to_owned())) {
            Some(reserved) if is_address(&reserved) => draft.hold(&reserved),
            Some(other) => return Err(in_use(wanted, &other)),
            None => draft.claim(&space, near),
        }
        return Ok(near.to_string());
    }
    let is_primary = subnetwork.body["ipCidrRange"] == within.to_string();
    let least = first + if is_primary { 2 } else { 0 };
    let blocks = |from| Ipv4Subnets::new(from, within.broadcast(), near.prefix_len());
    for block in blocks(near.network()).chain(blocks(within.network())) {
        if block.network().to_bits() >= least
            && is_untaken(&block)
            && view.unrecorded(|| view.overlap(&space, block, ""))?.is_none()
        {
            draft.claim(&space, block);
            return Ok(block.to_string());
        }
    }
    Err(Refusal::precondition(format!("The IP space of {within} is exhausted."))
        .reason("ipSpaceExhausted"))
}

/// The object that has taken `address`.
pub fn claimant(view: &View, pool: Pool, address: Ipv4Addr) -> Result<Option<String>> {
    let Some((space, ..)) = pool.bounds() else { return Ok(None) };
    Ok(view.overlap(&space, address.into(), "")?)
}

/// Refuses `user` a reserved address that something else uses. Forwarding rules may share one.
pub fn require_unused(view: &View, reserved: &str, user: &str) -> Result<()> {
    let shares = user.contains("/forwardingRules/");
    for kind in ["Instance", "Router"].into_iter().chain((!shares).then_some("ForwardingRule")) {
        let users = view.referring(reserved, &format!("{}/{kind}", API.host))?;
        if let Some(other) = users.iter().find(|other| other.name != user) {
            let address = view.peek(reserved)?.map(|address| address.body).unwrap_or_default();
            return Err(in_use(text(&address["address"]), &other.name));
        }
    }
    Ok(())
}

pub fn is_address(name: &str) -> bool {
    [ADDRESSES, GLOBAL_ADDRESSES].iter().any(|path| router::matches(path, true, relative(name)))
}

pub fn in_use(address: &str, user: &str) -> Refusal {
    let why = format!("IP '{address}' is already being used by '{}'.", relative(user));
    Refusal::precondition(why).reason("ipInUseByAnotherResource")
}
