//! The network interfaces of instances, and their addresses.

use std::net::Ipv6Addr;

use ipnet::Ipv6Net;
use serde_json::{Value, json};

use super::properties::each;
use crate::call::Project;
use crate::fields::{items, or_default, text, unset};
use crate::kind::Draft;
use crate::links;
use crate::names::{last_segment, relative, stable_hash};
use crate::refusal::{Refusal, Result};
use crate::schema::Type::{AnyLink, Known, List};
use crate::schema::{Field, field};
use crate::services::compute::addresses::ADDRESS;
use crate::services::compute::ip::{self, Pool};
use crate::services::compute::networks::NETWORK;
use crate::services::compute::subnetworks::SUBNETWORK;
use crate::services::compute::{API, fingerprint_of, region_of, shared_vpc};
use crate::store::{Record, View};

pub static FIELDS: &[Field] = &[
    field("network", AnyLink(&[&NETWORK])),
    field("subnetwork", AnyLink(&[&SUBNETWORK])).needs("use"),
    field("accessConfigs", List(&Known, 1)),
];

pub fn has_external_address(vm: &Value) -> bool {
    items(&vm["networkInterfaces"]).iter().any(|nic| !items(&nic["accessConfigs"]).is_empty())
}

/// Adds what Google gives the `i`th interface of an instance or a template.
pub fn fill_in(i: usize, nic: &mut Value) {
    nic["kind"] = "compute#networkInterface".into();
    nic["name"] = format!("nic{i}").into();
    for (list, name, of_type) in [
        ("accessConfigs", "external-nat", "ONE_TO_ONE_NAT"),
        ("ipv6AccessConfigs", "external-ipv6", "DIRECT_IPV6"),
    ] {
        for config in each(nic, list) {
            config["kind"] = "compute#accessConfig".into();
            for (field, value) in [("name", name), ("type", of_type), ("networkTier", "PREMIUM")] {
                or_default(&mut config[field], value);
            }
        }
    }
}

/// The subnetwork that an interface uses in `region`. One on a network attachment has none here.
pub fn subnetwork(
    view: &View,
    project: &Project,
    region: &str,
    nic: &Value,
    path: &str,
) -> Result<Option<Record>> {
    let refuse =
        |field: &str, why| Err(Refusal::field(format!("{path}.{field}"), &nic[field], why));
    let name = match (&nic["subnetwork"], &nic["network"]) {
        (Value::Null, _) if nic["networkAttachment"].is_string() => return Ok(None),
        (Value::Null, network) => {
            let name = match network {
                Value::Null => {
                    API.full_name(&format!("projects/{}/global/networks/default", project.id))
                }
                link => API.linked(link),
            };
            let network = view.find(&name)?.ok_or_else(|| (NETWORK.missing)(relative(&name)))?;
            if network.body["autoCreateSubnetworks"] != true {
                let why = "Subnetwork should be specified for custom subnetmode network";
                return refuse("subnetwork", why);
            }
            name.replace("/global/networks/", &format!("/regions/{region}/subnetworks/"))
        }
        (link, _) => API.linked(link),
    };
    let found = view.find(&name)?.ok_or_else(|| (SUBNETWORK.missing)(relative(&name)))?;
    if region_of(&name) != Some(region) {
        let why = "Scope of the specified subnetwork doesn't match the scope of the instance.";
        refuse("subnetwork", why)
    } else if nic["network"].is_string() && nic["network"] != found.body["network"] {
        refuse("subnetwork", "The subnetwork does not belong to the specified network.")
    } else {
        Ok(Some(found))
    }
}

pub fn settle(view: &View, draft: &mut Draft) -> Result<()> {
    let mut outcome = Ok(());
    for i in 0..items(&draft.body["networkInterfaces"]).len() {
        let mut nic = draft.body["networkInterfaces"][i].take();
        fill_in(i, &mut nic);
        // A loaded interface may have an address that the cloud gave to a group's instance too.
        let is_unchanged = draft.old.is_some_and(|old| old["networkInterfaces"][i] == nic);
        match connect(view, draft, i, &mut nic) {
            Err(refusal) if is_unchanged && !refusal.is_store_failure() => {}
            connected => outcome = outcome.and(connected),
        }
        unset(&mut nic, "fingerprint");
        nic["fingerprint"] = fingerprint_of(&nic).into();
        draft.body["networkInterfaces"][i] = nic;
    }
    outcome
}

fn connect(view: &View, draft: &mut Draft, i: usize, nic: &mut Value) -> Result<()> {
    let path = format!("networkInterfaces[{i}]");
    let region = region_of(draft.name).unwrap_or_default();
    or_default(&mut nic["stackType"], "IPV4_ONLY");
    let Some(subnetwork) = subnetwork(view, draft.project, region, nic, &path)? else {
        return Ok(());
    };
    nic["network"] = subnetwork.body["network"].clone();
    nic["subnetwork"] = API.link(&subnetwork.name).into();
    if draft.old.is_none_or(|old| old["networkInterfaces"][i]["subnetwork"] != nic["subnetwork"]) {
        shared_vpc::require_usable(view, draft.project, &subnetwork.name)?;
    }
    if nic["stackType"] != "IPV6_ONLY" {
        let pool = Pool::Subnetwork(&subnetwork);
        assign(view, draft, pool, &mut nic["networkIP"], &format!("{path}.networkIP"))?;
    }
    for config in each(nic, "accessConfigs") {
        let path = format!("{path}.accessConfigs[0].natIP");
        assign(view, draft, Pool::External, &mut config["natIP"], &path)?;
    }
    for (n, alias) in each(nic, "aliasIpRanges").enumerate() {
        let path = format!("{path}.aliasIpRanges[{n}]");
        let range = match &alias["subnetworkRangeName"] {
            Value::Null => &subnetwork.body,
            name => {
                view.has_element(&subnetwork.name, &format!("secondaryIpRanges {}", text(name)))?;
                let mut ranges = items(&subnetwork.body["secondaryIpRanges"]).iter();
                ranges.find(|range| range["rangeName"] == *name).ok_or_else(|| {
                    let why = "The subnetwork has no secondary range of that name.";
                    Refusal::field(format!("{path}.subnetworkRangeName"), name, why)
                })?
            }
        };
        let (within, wanted) = (text(&range["ipCidrRange"]), text(&alias["ipCidrRange"]));
        let path = format!("{path}.ipCidrRange");
        alias["ipCidrRange"] =
            ip::assign_block(view, draft, &subnetwork, within, wanted, &path)?.into();
    }
    assign_ipv6(draft.name, &subnetwork.body, nic, &path)
}

/// A client may give the link to a reserved address in place of the address.
fn assign(view: &View, draft: &mut Draft, pool: Pool, field: &mut Value, path: &str) -> Result<()> {
    if text(field).contains('/') {
        let (_, reserved) = links::resolve(view, draft.project, &[&ADDRESS], text(field), path)?;
        *field = reserved.body["address"].clone();
    }
    *field = ip::assign(view, draft, pool, text(field), path)?.into();
    Ok(())
}

fn assign_ipv6(instance: &str, subnetwork: &Value, nic: &mut Value, path: &str) -> Result<()> {
    if nic["stackType"] == "IPV4_ONLY" {
        for field in
            ["ipv6AccessType", "ipv6Address", "internalIpv6PrefixLength", "ipv6AccessConfigs"]
        {
            unset(nic, field);
        }
        return Ok(());
    }
    let is_external = subnetwork["ipv6AccessType"] == "EXTERNAL";
    let prefix = &subnetwork[if is_external { "externalIpv6Prefix" } else { "internalIpv6Prefix" }];
    let Ok(prefix) = text(prefix).parse::<Ipv6Net>() else {
        let why = format!(
            "The subnetwork '{}' has no IPv6 range.",
            last_segment(text(&nic["subnetwork"]))
        );
        return Err(Refusal::field(format!("{path}.stackType"), &nic["stackType"], why));
    };
    // Each interface has a /96 of the subnetwork's /64.
    let block = u128::from(stable_hash(instance) >> 32) << 32;
    let address = Ipv6Addr::from_bits(prefix.network().to_bits() | block).to_string();
    nic["ipv6AccessType"] = subnetwork["ipv6AccessType"].clone();
    if !is_external {
        or_default(&mut nic["ipv6Address"], address);
        or_default(&mut nic["internalIpv6PrefixLength"], 96);
        return Ok(());
    }
    for config in each(nic, "ipv6AccessConfigs") {
        or_default(&mut config["externalIpv6"], json!(address));
        or_default(&mut config["externalIpv6PrefixLength"], 96);
    }
    Ok(())
}
