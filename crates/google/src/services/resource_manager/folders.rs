//! Folders and organisations.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::{V1, V3, id_in_name};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements};
use crate::names::{Pattern, escape, escape_path, last_segment};
use crate::runtime::{Context, Declaration, Field, Rest, Step, field};

const FOLDER: Pattern = Pattern("folders/{folder_id}");

pub fn folder() -> Declaration {
    let rest = Rest::at(&V3, FOLDER)
        .always_found()
        .named_by_google(|folder, made| {
            let id = last_segment(made["name"].as_str().unwrap_or_default());
            folder.with_entry("folder_id", id.into())
        })
        .before_read(|_, _, folder, json| Ok((json["state"] == "ACTIVE").then_some(folder)))
        .update(Step::patch_with_mask().of(&["display_name"]))
        .update(
            Step::custom(|rest, context, _, planned| {
                let body = json!({"destinationParent": planned.text("parent")});
                rest.post(context, planned, ":move", &body)
            })
            .of(&["parent"]),
        );
    Declaration::resource(rest).fields(described()).fields([
        field("deletion_protection").local().default_to(true),
        field("tags").input().replaces(),
    ])
}

fn described() -> [Field; 2] {
    [id_in_name("folder_id"), field("lifecycle_state").wire("state")]
}

pub fn folder_data() -> Declaration {
    Declaration::data(look_up_folder)
        .fields(described())
        .fields([field("id").wire("name"), field("lookup_organization").default_to(false)])
        .each(
            &[
                "folder",
                "lookup_organization",
                "organization",
                "deletion_policy",
                "deletion_protection",
            ],
            Field::local,
        )
}

fn look_up_folder(context: &Context, config: &Value) -> Result<Value> {
    let get = |name: &str| context.client.get(&V3.url(&escape_path(name)?));
    let folder = get(&format!("folders/{}", last_segment(config.text("folder"))))?;
    let mut known =
        config.with_entry("deletion_policy", context.settings.deletion_policy_or("DELETE"));
    if config.flag("lookup_organization") {
        let mut above = folder["parent"].clone();
        while let Some(parent) = above.as_str().filter(|name| name.starts_with("folders/")) {
            above = get(parent)?["parent"].take();
        }
        known = known.with_entry("organization", above.as_str().unwrap_or_default().into());
    }
    context.decode(&folder, &known)
}

pub fn active_folder_data() -> Declaration {
    Declaration::data(|context, config| {
        let (parent, name) = (config.text("parent"), config.text("display_name"));
        let url = V3.url(&format!("folders?parent={}", escape(parent)));
        let folders = context.client.list(&url, "folders")?;
        let absent = || Error::absent(format!("{parent} has no folder named {name:?}."));
        context
            .decode(folders.iter().find(|f| f["displayName"] == name).ok_or_else(absent)?, config)
    })
    .fields([
        field("id").wire("name"),
        field("api_method").local().default_to("LIST").one_of(&["LIST", "SEARCH"]),
    ])
}

pub fn organization_data() -> Declaration {
    Declaration::data(|context, config| {
        context.decode(&find_organization(context, config)?, config)
    })
    .fields([
        field("id").wire("name"),
        id_in_name("org_id"),
        field("domain").wire("displayName").conflicts(&["organization"]),
        field("organization").local(),
        field("create_time").wire("creationTime"),
        field("directory_customer_id").wire("owner.directoryCustomerId"),
    ])
}

fn find_organization(context: &Context, config: &Value) -> Result<Json> {
    match (config.text("domain"), last_segment(config.text("organization"))) {
        ("", "") => Err(Error::new("One of domain and organization must be set.")),
        ("", id) => context.client.get(&V1.url(&escape_path(&format!("organizations/{id}"))?)),
        (domain, _) => {
            let search = json!({"filter": format!("domain={domain}")});
            let page = context.client.post(&V1.url("organizations:search"), &search)?;
            let found = elements(&page["organizations"]);
            let exact = found.iter().find(|it| found.len() == 1 || it["displayName"] == domain);
            exact.cloned().ok_or_else(|| Error::absent(format!("No organization has {domain:?}.")))
        }
    }
}
