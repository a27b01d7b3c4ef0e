//! Every `_iam_member`, `_iam_binding` and `_iam_policy` type, for any kind of parent.

mod audit;
mod document;
mod forms;
mod parent;
mod policy;
mod writes;

use terrane_address::Mode;
use terrane_value::Value;

pub use document::document;
use forms::{Form, Grant};
pub use parent::{Fetch, Parent};
use policy::Policy;
pub use policy::normalized;
pub use writes::Queue;

use crate::accounts::AccountForm::Member;
use crate::runtime::check::{self, Checked};
use crate::runtime::{Declaration, field};

/// The type that ends in `_iam_` and `form`.
pub fn declaration(parent: &'static Parent, mode: Mode, form: &str) -> Option<Declaration> {
    let resource = |form| Declaration::resource_with_late_defaults(Grant { parent, form });
    let role = || [field("role").replaces(), field("condition").replaces()];
    let declaration = match (mode, form) {
        (Mode::Managed, "member") => {
            resource(Form::Member).fields(role()).fields([field("member")
                .replaces()
                .account(&[Member])
                .check(principal)
                .compare_as(normalized)])
        }
        (Mode::Managed, "binding") => resource(Form::Binding).fields(role()).fields([
            field("members").account(&[Member]).check(principal).compare_as(normalized),
            field("etag").follows(&["members"]),
        ]),
        (Mode::Managed, "policy") => resource(Form::Policy).fields([
            field("policy_data").check(policy_text).compare_as(canonical_policy),
            field("etag").follows(&["policy_data"]),
        ]),
        (Mode::Managed, "audit_config") => {
            Declaration::resource_with_late_defaults(audit::Audit(parent)).fields([
                field("audit_log_config").wire("auditLogConfigs"),
                field("etag").follows(&["audit_log_config"]),
            ])
        }
        (Mode::Data, "policy") => {
            Declaration::data(|context, config| forms::look_up(parent, context, config))
        }
        _ => return None,
    };
    let place = |name| field(name).local().replaces();
    let location =
        parent.name.attributes().find(|name| parent.stores_full_name && *name == "location");
    Some(declaration.fields([(parent.rules)(place(parent.attribute))]).fields(location.map(place)))
}

fn principal(value: &Value) -> Checked {
    const BARE: [&str; 5] =
        ["allUsers", "allAuthenticatedUsers", "projectOwners", "projectReaders", "projectWriters"];
    check::text(value, "a principal that is not deleted", |text| !text.starts_with("deleted"))?;
    check::text(value, "a principal such as user:EMAIL, serviceAccount:EMAIL or allUsers", |text| {
        BARE.contains(&text)
            || text.split_once(':').is_some_and(|(kind, id)| !kind.is_empty() && !id.is_empty())
    })
}

fn policy_text(value: &Value) -> Checked {
    let policy = Policy::parse(value.as_str().unwrap_or_default())
        .map_err(|error| format!("must be an IAM policy in JSON: {error}"))?;
    let mut members = policy.bindings.iter().flat_map(|binding| &binding.members);
    members
        .try_for_each(|member| principal(&member.as_str().into()))
        .map_err(|fault| format!("has a member that {fault}"))
}

fn canonical_policy(text: &str) -> String {
    Policy::parse(text).map_or_else(|_| text.to_owned(), |policy| policy.canonical().to_text())
}
