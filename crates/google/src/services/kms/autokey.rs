//! Autokey's configurations, and the handles that ask it for keys.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::{BASE, KMS, forget, in_name};
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::{Pattern, bare_name, last_segment};
use crate::operation::{Api, long_running};
use crate::runtime::{Context, Declaration, Field, Rest, Step, field};

static AUTOKEY: Api = Api { base: BASE, wait: long_running };

pub fn handle() -> Declaration {
    let rest =
        Rest::at(&AUTOKEY, Pattern("projects/{project}/locations/{location}/keyHandles/{name}"))
            .id_parameter("keyHandleId")
            .delete_with(forget);
    Declaration::resource(rest).each(&["name", "location"], in_name).replaces_except(&[])
}

pub fn handle_data() -> Declaration {
    handle().into_data(|_, config| Ok(config))
}

pub fn folder_autokey() -> Declaration {
    Declaration::resource_with_late_defaults(config(Pattern("folders/{folder}/autokeyConfig")))
        .fields([in_name(field("folder")).compare_as(bare_name)])
        .fields(settings())
}

pub fn project_autokey() -> Declaration {
    Declaration::resource(config(Pattern("projects/{project}/autokeyConfig"))).fields(settings())
}

fn settings() -> [Field; 2] {
    const MODE: &str = "key_project_resolution_mode";
    [
        field(MODE).one_of(&["DEDICATED_KEY_PROJECT", "RESOURCE_PROJECT", "DISABLED"]),
        field("etag").follows(&["key_project", MODE]),
    ]
}

/// Every folder and project has a configuration, which is only ever patched.
fn config(name: Pattern) -> Rest {
    Rest::at(&KMS, name)
        .create_with(|rest, context, config| {
            let config = match config.get("folder") {
                Some(_) => config.with_entry("folder", last_segment(config.text("folder")).into()),
                None => config.clone(),
            };
            set(rest, context, &config, Rest::body(context, &config)?).map(|()| config)
        })
        .before_read(|_, context, config, json| {
            // A load must not take the blank configuration for the one that it describes.
            Ok((!context.loading || json["state"] != "UNINITIALIZED").then_some(config))
        })
        .update(Step::custom(|rest, context, _, config| {
            set(rest, context, config, Rest::body(context, config)?)
        }))
        .delete_with(|rest, context, config| set(rest, context, config, json!({})))
}

fn set(rest: &Rest, context: &Context, config: &Value, mut body: Json) -> Result<()> {
    let own = if config.get("folder").is_some() { "keyProject," } else { "" };
    body["etag"] = Json::Null;
    let url = format!("{}?updateMask={own}keyProjectResolutionMode", rest.url(config)?);
    context.client.patch(&url, &body).map(drop)
}
