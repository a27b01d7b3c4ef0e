//! The IAM policies of Identity-Aware Proxy.

use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::Result;
use crate::iam::{Fetch, Parent};
use crate::names::Pattern;
use crate::operation::{Api, immediate};
use crate::runtime::{Context, same_link};

static IAP: Api = Api { base: "https://iap.googleapis.com/v1/", wait: immediate };

pub static TUNNEL_POLICY: Parent = of_project("projects/{project}/iap_tunnel");
pub static WEB_POLICY: Parent = of_project("projects/{project}/iap_web");
pub static WEB_COMPUTE_POLICY: Parent = of_project("projects/{project}/iap_web/compute");
pub static BACKEND_SERVICE_POLICY: Parent = parent(
    "projects/{project}/iap_web/compute/services/{web_backend_service}",
    "web_backend_service",
);
pub static INSTANCE_POLICY: Parent = Parent {
    // The instance may be given by its name in Compute.
    respell: |_, object| {
        let given = object.text("instance");
        let is_computes = !given.contains("/iap_tunnel/");
        let name = given.replacen("/zones/", "/iap_tunnel/zones/", is_computes.into());
        Ok(object.with_entry("instance", name.into()))
    },
    rules: |instance| {
        instance
            .same_if(same_link)
            .compare_as(|name| crate::names::without_host(name).replace("/iap_tunnel/", "/"))
    },
    ..parent("projects/{project}/iap_tunnel/zones/{zone}/instances/{instance}", "instance")
};

const fn parent(name: &'static str, attribute: &'static str) -> Parent {
    Parent { fetch: Fetch::PostWithBody, ..Parent::new(&IAP, Pattern(name), attribute) }
}

const fn of_project(name: &'static str) -> Parent {
    Parent {
        respell: bare_project,
        stores_full_name: false,
        id_is_full_name: true,
        ..parent(name, "project")
    }
}

/// The project may be left out, or given within the policy's name.
fn bare_project(context: &Context, object: Value) -> Result<Value> {
    let given = object.text("project");
    let bare = given.strip_prefix("projects/").and_then(|rest| rest.split('/').next());
    let object = object.with_entry("project", bare.unwrap_or(given).into());
    context.settings.locate(Pattern("{project}"), &object)
}
