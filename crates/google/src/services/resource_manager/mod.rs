//! The resource hierarchy: projects, folders, tags, enabled services and organisation policies.

pub mod environment;
pub mod folders;
pub mod org_policy;
pub mod org_policy_v1;
pub mod projects;
pub mod services;
pub mod tags;

use serde_json::Value as Json;
use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::Result;
use crate::iam::{Fetch, Parent};
use crate::names::{Pattern, bare_name, last_segment};
use crate::operation::{Api, immediate, long_running};
use crate::runtime::{Context, Field, field};

const V1_BASE: &str = "https://cloudresourcemanager.googleapis.com/v1/";

static V1: Api = Api { base: V1_BASE, wait: immediate };
static V3: Api =
    Api { base: "https://cloudresourcemanager.googleapis.com/v3/", wait: long_running };
static BILLING: Api = Api { base: "https://cloudbilling.googleapis.com/v1/", wait: immediate };

const fn container(api: &'static Api, name: &'static str, attribute: &'static str) -> Parent {
    Parent {
        rules: |attribute| attribute,
        stores_full_name: false,
        fetch: Fetch::PostWithBody,
        update_mask: Some("bindings,etag,auditConfigs"),
        ..Parent::new(api, Pattern(name), attribute)
    }
}

pub static PROJECT_POLICY: Parent = Parent {
    rules: |attribute| attribute.compare_as(bare_name),
    ..container(&V1, "projects/{project}", "project")
};
pub static FOLDER_POLICY: Parent = Parent {
    rules: |attribute| attribute.compare_as(bare_name),
    id_is_full_name: true,
    ..container(&V3, "folders/{folder}", "folder")
};
pub static ORGANIZATION_POLICY: Parent = container(&V1, "organizations/{org_id}", "org_id");
pub static BILLING_POLICY: Parent = Parent {
    fetch: Fetch::Get,
    update_mask: None,
    ..container(&BILLING, "billingAccounts/{billing_account_id}", "billing_account_id")
};

/// A field that holds the last part of the object's name.
fn id_in_name(name: &str) -> Field {
    field(name).wire("name").output().decode(|name, _| name.as_str().map(last_segment).into())
}

/// Takes `name` from what Google made.
fn named_as_made(object: &Value, made: &Json) -> Value {
    object.with_entry("name", last_segment(made["name"].as_str().unwrap_or_default()).into())
}

/// A load tells the cloud the name that Google chose.
fn keep_name(context: &Context, object: &Value, mut body: Json) -> Result<Json> {
    if context.loading {
        body["name"] = object.text("name").into();
    }
    Ok(body)
}
