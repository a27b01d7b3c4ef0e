//! IAM deny policies.

use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::Pattern;
use crate::operation::{Api, long_running};
use crate::runtime::{Context, Declaration, Rest, Step, field};

static IAM_V2: Api = Api { base: "https://iam.googleapis.com/v2/", wait: long_running };

pub fn policy() -> Declaration {
    let rest = Rest::at(&IAM_V2, Pattern("policies/{%parent}/denypolicies/{name}"))
        .id(Pattern("{parent}/{name}"))
        .id_parameter("policyId")
        .update(Step::custom(replace));
    Declaration::resource_with_late_defaults(rest).fields([
        field("name").local().replaces(),
        field("parent").local().replaces(),
        field("etag").follows(&["display_name", "rules"]),
    ])
}

/// The etag that was last read keeps the write from undoing a change that the plan did not see.
fn replace(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    let mut body = Rest::body(context, planned)?;
    body["etag"] = prior.text("etag").into();
    IAM_V2.finish(&context.client, context.client.put(&rest.url(planned)?, &body)?)
}
