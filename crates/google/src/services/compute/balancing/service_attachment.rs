//! `google_compute_service_attachment`.

use serde_json::Value as Json;
use terrane_value::Value;

use super::super::COMPUTE;
use super::Scope::Regional;
use super::{SUBNETWORK, relative_link, scoped};
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::bare_name;
use crate::runtime::{
    Context, Declaration, Field, Rest, Step, field, link, provider_location, same_link,
};

const SENDS_ZERO: &str = "send_propagated_connection_limit_if_zero";

pub fn service_attachment() -> Declaration {
    let rest = Rest::at(&COMPUTE, scoped!(Regional, "serviceAttachments"))
        .before_send(complete)
        .update(Step::patch());
    Declaration::resource(rest)
        .fields([
            link("nat_subnets", SUBNETWORK).compare_as(bare_name),
            field("target_service").same_if(same_link),
            field("consumer_accept_lists")
                .each(&["endpoint_url", "network_url"], |url| url.compare_as(relative_link)),
            field("reconcile_connections").send_empty(),
            field("psc_service_attachment_id").encode(|ids, _| ids[0].clone()),
            field(SENDS_ZERO).local().default_to(false),
            field("show_nat_ips").local(),
        ])
        .each(&["name", "domain_names"], Field::replaces)
        .adjust(provider_location)
}

fn complete(_: &Context, attachment: &Value, mut body: Json) -> Result<Json> {
    // Google wants the name in a PATCH too.
    body["name"] = attachment.text("name").into();
    if attachment.flag(SENDS_ZERO) && body["propagatedConnectionLimit"].is_null() {
        body["propagatedConnectionLimit"] = 0.into();
    }
    Ok(body)
}
