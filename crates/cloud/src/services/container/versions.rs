//! The versions on offer. Google's change every week, so only the minor version is checked.

use http::Method as Verb;
use serde_json::{Value, json};

use super::{kind, region, require};
use crate::fields::text;
use crate::kind::{Grade, Kind, Method};
use crate::names::is_number;
use crate::refusal::{Refusal, Result};

/// Newest first.
const VERSIONS: &[&str] = &[
    "1.36.4-gke.1082000",
    "1.35.8-gke.1036000",
    "1.34.9-gke.1065000",
    "1.33.13-gke.1011000",
    "1.32.13-gke.1729000",
    "1.31.14-gke.2116000",
    "1.30.14-gke.2710000",
];
const DEFAULT: &str = VERSIONS[1];

/// Each channel with its default, and the versions that it offers. The most mature comes first.
const CHANNELS: [(&str, &str, std::ops::Range<usize>); 4] = [
    ("STABLE", VERSIONS[2], 2..4),
    ("REGULAR", DEFAULT, 1..4),
    ("RAPID", VERSIONS[0], 0..4),
    ("EXTENDED", DEFAULT, 1..VERSIONS.len()),
];

pub const IMAGE_TYPES: [&str; 4] =
    ["COS_CONTAINERD", "UBUNTU_CONTAINERD", "WINDOWS_LTSC_CONTAINERD", "WINDOWS_SAC_CONTAINERD"];

pub static SERVER_CONFIG: Kind = Kind {
    methods: &[Method::object(Verb::GET, "/serverConfig", |_, call| {
        region(&call.id)?;
        Ok(server_config())
    })
    .needs("")],
    grade: Grade::Stored,
    ..kind("ServerConfig", "projects/*/locations")
};

fn server_config() -> Value {
    let channels = CHANNELS.map(|(channel, default, offered)| {
        json!({
            "channel": channel,
            "defaultVersion": default,
            "upgradeTargetVersion": default,
            "validVersions": VERSIONS[offered],
        })
    });
    json!({
        "channels": channels,
        "defaultClusterVersion": DEFAULT,
        "defaultImageType": IMAGE_TYPES[0],
        "validImageTypes": IMAGE_TYPES,
        "validMasterVersions": VERSIONS,
        "validNodeVersions": VERSIONS,
    })
}

pub fn minor(version: &str) -> Option<u32> {
    version.strip_prefix("1.")?.split('.').next()?.parse().ok()
}

/// The version that an alias such as `1.34` or `latest` stands for. `whose` is `Master` or `Node`.
pub fn resolve(whose: &str, wanted: &str, channel: &str) -> Result<String> {
    let channel = CHANNELS.into_iter().find(|(name, ..)| *name == channel);
    let (default, newest) = channel.map_or((DEFAULT, 0), |(_, d, offered)| (d, offered.start));
    let unsupported = || Refusal::invalid(format!("{whose} version \"{wanted}\" is unsupported."));
    match wanted {
        "" | "-" => return Ok(default.to_owned()),
        "latest" => return Ok(VERSIONS[newest].to_owned()),
        _ => {}
    }
    let known = VERSIONS.iter().find(|version| minor(version) == minor(wanted));
    let known = known.ok_or_else(unsupported)?;
    let (release, build) = wanted.split_once("-gke.").map_or((wanted, None), |(r, b)| (r, Some(b)));
    match (release.splitn(3, '.').nth(2), build) {
        (None | Some(""), None) => Ok((*known).to_owned()),
        (Some(patch), Some(build)) if is_number(patch) && is_number(build) => Ok(wanted.to_owned()),
        (Some(_), None) if known.starts_with(&format!("{release}-")) => Ok((*known).to_owned()),
        (Some(patch), None) if is_number(patch) => Ok(format!("{release}-gke.1000000")),
        _ => Err(unsupported()),
    }
}

/// The channel of a new cluster that names none: the most mature that offers its version.
pub fn channel_for(wanted: &str) -> Option<&'static str> {
    if ["", "-", "latest"].contains(&wanted) {
        return Some("REGULAR");
    }
    let offers = |range: std::ops::Range<usize>| {
        VERSIONS[range].iter().any(|version| minor(version) == minor(wanted))
    };
    let mut channels = CHANNELS.into_iter().filter(|(name, ..)| *name != "EXTENDED");
    channels.find_map(|(name, _, offered)| offers(offered).then_some(name))
}

pub fn upgrade_master(cluster: &mut Value, wanted: &str) -> Result<()> {
    let version = resolve("Master", wanted, text(&cluster["releaseChannel"]["channel"]))?;
    let current = text(&cluster["currentMasterVersion"]);
    let is_next = minor(&version).zip(minor(current)).is_none_or(|(new, old)| new <= old + 1);
    require(is_next, || {
        format!(
            "Master cannot be upgraded to \"{version}\": cannot upgrade the master more than a \
             minor version at a time."
        )
    })?;
    cluster["currentMasterVersion"] = version.into();
    Ok(())
}

/// The version that nodes get when they ask for `wanted`.
pub fn for_nodes(cluster: &Value, wanted: &str) -> Result<String> {
    let master = text(&cluster["currentMasterVersion"]);
    let is_alias = master.strip_prefix(wanted).is_some_and(|rest| rest.starts_with(['.', '-']));
    if is_alias || ["", "-", "latest", master].contains(&wanted) {
        return Ok(master.to_owned());
    }
    let version = resolve("Node", wanted, "")?;
    require(minor(&version) <= minor(master), || {
        format!(
            "Node version \"{version}\" must not have a greater minor version than master version \
             \"{master}\"."
        )
    })?;
    Ok(version)
}
