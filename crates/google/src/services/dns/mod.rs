//! Cloud DNS.

mod policy;
mod record_set;
mod zone;

pub use policy::{policy, response_policy, response_policy_rule};
pub use record_set::{record_set, record_set_data};
pub use zone::{ZONE_POLICY, keys_data, zone, zone_data};

use crate::names::{relative, without_host};
use crate::operation::{Api, immediate};
use crate::runtime::{Field, field, same_link};

static DNS: Api = Api { base: "https://dns.googleapis.com/dns/v1/", wait: immediate };

/// Cloud DNS takes a network only as a whole URL.
fn network_url(path: &str) -> Field {
    field(path).same_if(same_link).compare_as(|url| without_host(url).to_owned()).encode(
        |given, _| match given.as_str().and_then(relative) {
            Some(name) => format!("https://www.googleapis.com/compute/v1/{name}").into(),
            None => given,
        },
    )
}

fn description() -> Field {
    field("description").default_to("Managed by Terraform")
}

fn forwarding_path(block: &str) -> Field {
    field(&format!("{block}.target_name_servers.forwarding_path")).one_of(&["default", "private"])
}
