//! `google_container_engine_versions`.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::{API, locate};
use crate::attributes::Attributes;
use crate::error::{Result, elements};
use crate::names::Pattern;
use crate::runtime::{Context, Declaration, Field};

const SERVER_CONFIG: Pattern = Pattern("projects/{project}/locations/{location}/serverConfig");

pub fn versions_data() -> Declaration {
    Declaration::data(look_up).each(&["project", "location", "version_prefix"], Field::local)
}

fn look_up(context: &Context, config: &Value) -> Result<Value> {
    let path = SERVER_CONFIG.path(&locate(context, config)?)?;
    let offer = context.client.get(&API.url(&path))?;
    let matching = |versions: &Json| -> Json {
        let fits = |version: &&str| version.starts_with(config.text("version_prefix"));
        elements(versions).iter().filter_map(Json::as_str).filter(fits).collect()
    };
    let by_channel = |version: &dyn Fn(&Json) -> Json| -> Json {
        let channels = elements(&offer["channels"]).iter();
        let versions = channels.filter_map(|c| Some((c["channel"].as_str()?, version(c))));
        versions.filter(|(_, version)| version.is_string()).collect()
    };
    let (masters, nodes) =
        (matching(&offer["validMasterVersions"]), matching(&offer["validNodeVersions"]));
    let found = json!({
        "id": path,
        "defaultClusterVersion": offer["defaultClusterVersion"],
        "latestMasterVersion": masters[0],
        "latestNodeVersion": nodes[0],
        "validMasterVersions": masters,
        "validNodeVersions": nodes,
        "releaseChannelDefaultVersion": by_channel(&|c| c["defaultVersion"].clone()),
        "releaseChannelLatestVersion": by_channel(&|c| matching(&c["validVersions"])[0].clone()),
        "releaseChannelUpgradeTargetVersion": by_channel(&|c| c["upgradeTargetVersion"].clone()),
    });
    context.decode(&found, config)
}
