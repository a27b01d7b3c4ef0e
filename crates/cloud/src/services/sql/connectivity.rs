//! How an instance is reached: a public address, a private one, or Private Service Connect.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::invalid;
use crate::assumptions::is_assumed;
use crate::fields::{items, or_default, text, unset};
use crate::guards::org_policy;
use crate::kind::Draft;
use crate::links;
use crate::names::{last_segment, stable_hash};
use crate::refusal::Result;
use crate::services::compute::{ip, networks::NETWORK};
use crate::services::service_networking;
use crate::store::View;

pub fn settle(view: &View, instance: &mut Draft) -> Result<()> {
    let given = &mut instance.body["settings"]["ipConfiguration"];
    let mode = match given["requireSsl"] == true {
        true => "TRUSTED_CLIENT_CERTIFICATE_REQUIRED",
        false => "ALLOW_UNENCRYPTED_AND_ENCRYPTED",
    };
    or_default(&mut given["sslMode"], mode);
    or_default(&mut given["serverCaMode"], "GOOGLE_MANAGED_INTERNAL_CA");
    let given = given.clone();
    let (is_public, has_psc) =
        (given["ipv4Enabled"] == true, given["pscConfig"]["pscEnabled"] == true);
    let had = unset(&mut instance.body, "ipAddresses").unwrap_or_default();
    let former = |sort| {
        let found = items(&had).iter().find(|address| address["type"] == sort);
        found.map_or("", |address| text(&address["ipAddress"]))
    };
    let mut addresses = Vec::new();
    if is_public {
        let address =
            ip::assign(view, instance, ip::Pool::External, former("PRIMARY"), "ipAddresses")?;
        addresses.push(json!({"type": "PRIMARY", "ipAddress": address}));
    }
    if !given["privateNetwork"].is_null() {
        let address = private_address(view, instance, &given, former("PRIVATE"))?;
        addresses.push(json!({"type": "PRIVATE", "ipAddress": address}));
    } else if !former("PRIVATE").is_empty() {
        return invalid("Private IP cannot be disabled once it is enabled.");
    }
    if !addresses.is_empty() {
        instance.body["ipAddresses"] = addresses.into();
    } else if !has_psc {
        return invalid(
            "At least one of Public IP or Private IP or PSC connectivity must be enabled.",
        );
    }
    if has_psc {
        publish(instance);
    }
    check_exposure(view, instance, &given)
}

fn private_address(view: &View, instance: &mut Draft, given: &Value, had: &str) -> Result<String> {
    let (url, path) = (text(&given["privateNetwork"]), "settings.ipConfiguration.privateNetwork");
    let (_, network) = links::resolve(view, instance.project, &[&NETWORK], url, path)?;
    let range = text(&given["allocatedIpRange"]);
    match service_networking::allocate(view, instance, &network.name, range, had)? {
        Some(address) => Ok(address),
        // The connection of a loaded instance may be in another state file.
        None if !had.is_empty() => Ok(had.to_owned()),
        None if is_assumed(&network) => {
            let [high, low, ..] = stable_hash(instance.name).to_le_bytes();
            Ok(format!("242.{high}.{low}.3"))
        }
        None => invalid(format!(
            "Incorrect Service Networking config for instance: {}:{}:NETWORK_NOT_PEERED. \
             The network has no private services connection.",
            instance.project.id,
            last_segment(instance.name)
        )),
    }
}

/// The service attachment lies in a project of Google's, so it is only a name here.
fn publish(instance: &mut Draft) {
    let (id, region) = (stable_hash(instance.name) >> 16, text(&instance.body["region"]));
    let link = format!(
        "projects/s{id:012x}p-tp/regions/{region}/serviceAttachments/a-{id:012x}-psc-service-attachment"
    );
    let host = format!("{id:012x}.{region}.sql.goog.");
    or_default(&mut instance.body["pscServiceAttachmentLink"], link);
    let name =
        json!({"name": host, "connectionType": "PRIVATE_SERVICE_CONNECT", "dnsScope": "INSTANCE"});
    or_default(&mut instance.body["dnsNames"], json!([name]));
    or_default(&mut instance.body["dnsName"], host);
}

fn check_exposure(view: &View, instance: &Draft, given: &Value) -> Result<()> {
    for entry in items(&given["authorizedNetworks"]) {
        let value = text(&entry["value"]);
        let range = value.parse::<IpNet>().or_else(|_| value.parse::<IpAddr>().map(IpNet::from));
        match range {
            Ok(IpNet::V4(range))
                if range.network().is_private() && range.broadcast().is_private() =>
            {
                return invalid(format!("Non-routable or private authorized network ({value})."));
            }
            Ok(_) => {}
            Err(_) => return invalid(format!("Invalid authorized network ({value}).")),
        }
    }
    let was = instance.old.map_or(&Value::Null, |old| &old["settings"]["ipConfiguration"]);
    let is_added = |entry| !items(&was["authorizedNetworks"]).contains(entry);
    for (constraint, what, is_new) in [
        (
            "sql.restrictPublicIp",
            "external IP",
            given["ipv4Enabled"] == true && was["ipv4Enabled"] != true,
        ),
        (
            "sql.restrictAuthorizedNetworks",
            "authorized networks",
            items(&given["authorizedNetworks"]).iter().any(is_added),
        ),
    ] {
        if is_new && org_policy::is_enforced(view, instance.project, constraint)? {
            return invalid(format!(
                "Organization Policy check failure: the {what} of this instance violates the \
                 constraints/{constraint} enforced at the {} project.",
                instance.project.number
            ));
        }
    }
    Ok(())
}
