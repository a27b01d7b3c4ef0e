//! Compute's settings of a project: Shared VPC, common metadata and the default tier.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::COMPUTE;
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::Pattern;
use crate::runtime::{Context, Declaration, Edit, Field, Part, Rest, field};

pub const PROJECT: Pattern = Pattern("projects/{project}");
const ATTACHMENT: Pattern = Pattern("{host_project}/{service_project}");

pub fn host_project() -> Declaration {
    let rest = Rest::at(&COMPUTE, PROJECT)
        .id(Pattern("{project}"))
        .create_with(|rest, context, host| {
            rest.post(context, host, "/enableXpnHost", &json!({})).map(|()| host.clone())
        })
        .before_read(|_, _, host, json| Ok((json["xpnProjectStatus"] == "HOST").then_some(host)))
        .delete_with(|rest, context, host| rest.post(context, host, "/disableXpnHost", &json!({})));
    Declaration::resource(rest)
}

pub fn service_project() -> Declaration {
    let rest = Rest::at(&COMPUTE, Pattern("projects/{service_project}/getXpnHost"))
        .id(ATTACHMENT)
        .import_with(|id, blank| ATTACHMENT.parse_into(id, &blank))
        .create_with(|_, context, object| {
            ask_host(context, object, "enableXpnResource").map(|()| object.clone())
        })
        .before_read(|_, _, object, host| {
            Ok((host["name"] == object.text("host_project")).then_some(object))
        })
        .delete_with(|_, context, object| match ask_host(context, object, "disableXpnResource") {
            // It is detached already.
            Err(error) if error.has_reason("invalidResourceUsage") => Ok(()),
            outcome => outcome,
        });
    Declaration::resource_with_late_defaults(rest)
        .fields([field("deletion_policy").local().one_of(&["ABANDON"])])
        .each(&["host_project", "service_project"], |project| project.local().replaces())
}

fn ask_host(context: &Context, object: &Value, method: &str) -> Result<()> {
    let url = COMPUTE.url(&Pattern("projects/{host_project}").path(object)?);
    let body =
        json!({ "xpnResource": { "id": object.text("service_project"), "type": "PROJECT" } });
    COMPUTE.finish(&context.client, context.client.post(&format!("{url}/{method}"), &body)?)
}

pub fn metadata_item() -> Declaration {
    let list = "/commonInstanceMetadata/items";
    Declaration::resource(Part {
        key: "key",
        import: Pattern("projects/{project}/meta-data/{key}"),
        ..Part::new(&COMPUTE, PROJECT, list, Pattern("{key}"), set_metadata)
    })
    .each(&["key"], Field::replaces)
}

fn set_metadata(edit: &Edit) -> Result<Json> {
    let fingerprint = &edit.holder["commonInstanceMetadata"]["fingerprint"];
    let body = json!({ "fingerprint": fingerprint, "items": edit.list()? });
    edit.context.client.post(&format!("{}/setCommonInstanceMetadata", edit.url), &body)
}

pub fn default_network_tier() -> Declaration {
    let part = Part::new(&COMPUTE, PROJECT, "", Pattern("{project}"), |edit| {
        let body = json!({ "networkTier": edit.body()?["defaultNetworkTier"] });
        edit.context.client.post(&format!("{}/setDefaultNetworkTier", edit.url), &body)
    });
    Declaration::resource(Part { adopts: true, ..part })
        .fields([field("network_tier").wire("defaultNetworkTier").one_of(&["PREMIUM", "STANDARD"])])
}
