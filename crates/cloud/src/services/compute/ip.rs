//! IPv4 addresses for the objects that need one.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::API;
use crate::kind::{Draft, relative, text};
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
        Some(reserved) if is_address(&reserved) && !is_address(draft.name) => draft.hold(&reserved),
        Some(other) => return Err(in_use(wanted, &other)),
        None if draft.claimed(&space).contains(&address.into()) => {
            return Err(in_use(wanted, draft.name));
        }
        None => draft.claim(&space, address.into()),
    }
    Ok(address.to_string())
}

fn is_address(name: &str) -> bool {
    [ADDRESSES, GLOBAL_ADDRESSES].iter().any(|path| router::matches(path, true, relative(name)))
}

pub fn in_use(address: &str, user: &str) -> Refusal {
    let why = format!("IP '{address}' is already being used by '{}'.", relative(user));
    Refusal::precondition(why).reason("ipInUseByAnotherResource")
}
