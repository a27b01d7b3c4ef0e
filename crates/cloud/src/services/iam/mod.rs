//! IAM v1: service accounts and their keys, roles, and workload identity pools.

mod accounts;
pub mod credentials;
mod keys;
pub mod pools;
mod roles;

use serde_json::{Value, json};

use crate::call::Call;
use crate::kind::{Api, Change, Kind, Paging, rename_items};
use crate::names::last_segment;
use crate::refusal::{Envelope, Result};
use crate::store::Tx;
use crate::{listing, long_running};

pub use accounts::{
    account_alias, create_default_compute_account, default_compute_account, may_exist,
};

pub static API: Api = Api {
    roots: &["v1", "v1beta"],
    package: "google.iam",
    envelope: Envelope::Both,
    // Google looks for it in the caller's own project, which is not modelled.
    must_be_enabled: false,
    paging: Paging {
        shape: |call, page| match last_segment(call.kind.path) {
            "serviceAccounts" => rename_items(page, "accounts"),
            "providers" => rename_items(page, "workloadIdentityPoolProviders"),
            collection => rename_items(page, collection),
        },
        ..Paging::sized(100, 1000)
    },
    project_of: accounts::project_of,
    answer: |tx, call, change, record| match change {
        _ if call.kind.path.contains("workloadIdentityPools") => {
            long_running::answer(tx, call, change, record)
        }
        Change::Deleted => Ok(json!({})),
        _ => call.show(tx, record),
    },
    ..Api::new("iam.googleapis.com", KINDS)
};

static KINDS: &[&Kind] = &[
    &accounts::SERVICE_ACCOUNT,
    &keys::KEY,
    &long_running::kind(&API, "projects/*/locations/*/workloadIdentityPools/*/operations"),
    &pools::POOL,
    &pools::PROVIDER,
    &roles::CUSTOM_ROLE,
    &roles::PERMISSION,
    &roles::PREDEFINED_ROLE,
];

/// Lists a collection whose deleted objects stay, and are shown only on request.
fn list_undeleted(tx: &Tx, call: &Call) -> Result<Value> {
    call.parent(tx)?;
    let shows_all = call.parameter("showDeleted").is_some_and(|s| s.eq_ignore_ascii_case("true"));
    let mut shown = Vec::new();
    for record in tx.members(&call.collection)? {
        if shows_all || record.body["deleted"] != true && record.body["state"] != "DELETED" {
            shown.push(call.show(tx, record)?);
        }
    }
    listing::computed(call, shown.into_iter())
}
