//! Regional and global addresses.

use terrane_value::Value;

use super::subnetwork::SUBNETWORK;
use super::{COMPUTE, NETWORK, name};
use crate::attributes::Attributes;
use crate::names::Pattern;
use crate::runtime::{Declaration, Rest, Step, field, link};

pub const ADDRESS: Pattern = Pattern("projects/{project}/regions/{region}/addresses/{name}");
const GLOBAL_ADDRESS: Pattern = Pattern("projects/{project}/global/addresses/{name}");

fn any_address(at: Pattern) -> Declaration {
    Declaration::resource(Rest::at(&COMPUTE, at).update(Step::set_labels()))
        .fields([
            field("address_type").one_of(&["INTERNAL", "EXTERNAL"]).default_to("EXTERNAL"),
            field("ip_version").one_of(&["IPV4", "IPV6"]).same_if(both_mean_ipv4),
            link("network", NETWORK),
        ])
        .replaces_except(&[])
}

pub fn address() -> Declaration {
    any_address(ADDRESS).fields([
        name(),
        link("subnetwork", SUBNETWORK),
        field("ip_collection").compare_as(from_region),
        field("ipv6_endpoint_type").one_of(&["VM", "NETLB"]),
        field("network_tier").one_of(&["PREMIUM", "STANDARD"]),
        field("address_id").wire("id"),
    ])
}

pub fn global_address() -> Declaration {
    any_address(GLOBAL_ADDRESS)
}

pub fn address_data() -> Declaration {
    as_data(address())
}

pub fn global_address_data() -> Declaration {
    as_data(global_address())
}

/// Here `users` is text, which the official provider never sets.
fn as_data(address: Declaration) -> Declaration {
    address.fields([field("users").local()]).into_data(|_, config| Ok(config))
}

fn both_mean_ipv4(prior: &Value, new: &Value) -> bool {
    [prior, new].iter().all(|version| version.is_blank() || version.as_str() == Some("IPV4"))
}

fn from_region(link: &str) -> String {
    link.split_once("regions/").map_or(link, |(_, rest)| rest).to_owned()
}
