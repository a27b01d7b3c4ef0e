//! Data sources that describe the caller and Google's own addresses.

use serde_json::json;
use terrane_value::{Type, Value};

use crate::attributes::{Attributes, zero};
use crate::error::Error;
use crate::runtime::{Declaration, field};

/// Each range type with its IPv4 and IPv6 ranges.
const NETBLOCKS: &[(&str, &[&str], &[&str])] = &[
    ("dns-forwarders", &["35.199.192.0/19"], &[]),
    ("health-checkers", &["35.191.0.0/16", "130.211.0.0/22"], &[]),
    ("iap-forwarders", &["35.235.240.0/20"], &[]),
    ("legacy-health-checkers", &["35.191.0.0/16", "209.85.152.0/22", "209.85.204.0/22"], &[]),
    ("private-googleapis", &["199.36.153.8/30"], &["2600:2d00:0002:2000::/64"]),
    (
        "private-googleapis-with-directconnectivity",
        &["199.36.153.8/30", "34.126.0.0/18"],
        &["2600:2d00:0002:2000::/64", "2001:4860:8040::/42"],
    ),
    ("restricted-googleapis", &["199.36.153.4/30"], &["2600:2d00:0002:1000::/64"]),
    (
        "restricted-googleapis-with-directconnectivity",
        &["199.36.153.4/30", "34.126.0.0/18"],
        &["2600:2d00:0002:1000::/64", "2001:4860:8040::/42"],
    ),
];

pub fn netblocks() -> Declaration {
    Declaration::data(|context, config| {
        let wanted = config.attr("range_type").as_str().unwrap_or("cloud-netblocks");
        let (_, v4, v6) = NETBLOCKS.iter().find(|(name, ..)| *name == wanted).ok_or_else(|| {
            let known: Vec<_> = NETBLOCKS.iter().map(|(name, ..)| *name).collect();
            Error::new(format!(
                "The ranges of {wanted:?} are not built in. Those that Google keeps fixed are: {}.",
                known.join(", ")
            ))
        })?;
        let json = json!({
            "id": format!("netblock-ip-ranges-{wanted}"),
            "rangeType": wanted,
            "cidrBlocks": ([*v4, *v6].concat()),
            "cidrBlocksIpv4": v4,
            "cidrBlocksIpv6": v6,
        });
        context.decode(&json, config)
    })
}

pub fn userinfo() -> Declaration {
    Declaration::data(|context, config| {
        let user = context.client.get("https://openidconnect.googleapis.com/v1/userinfo")?;
        context.decode(&user, config)
    })
    .fields([field("id").wire("email")])
}

pub fn client_config() -> Declaration {
    Declaration::data(|context, _| {
        let settings = context.settings;
        let token = context
            .client
            .transport
            .access_token()
            .map_err(|error| Error::new(format!("There is no access token: {error}")))?;
        let labels = &settings.default_labels;
        let labels = if labels.is_null() { zero(&Type::map(Type::String)) } else { labels.clone() };
        let config = Value::object([
            ("project", settings.project.clone()),
            ("region", settings.region.clone()),
            ("zone", settings.zone.clone()),
            ("default_labels", labels),
            ("access_token", token.into()),
        ]);
        if !config.is_wholly_known() {
            return Err(Error::new("The provider's configuration is not known until apply."));
        }
        let [project, region, zone] = ["project", "region", "zone"].map(|name| config.text(name));
        Ok(config
            .with_entry("id", format!("projects/{project}/regions/{region}/zones/{zone}").into()))
    })
}
