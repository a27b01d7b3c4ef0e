//! Cloud Billing: accounts, and the link from a project to one.

use http::Method as Verb;
use serde_json::json;

use super::resource_manager::ORGANIZATION_ID;
use crate::kind::{Api, Kind, Method};
use crate::refusal::{Refusal, Result};
use crate::store::Tx;
use crate::{policy, resource};

/// The account that pays for every project that springs into being.
const ACCOUNT_ID: &str = "012345-6789AB-CDEF01";

pub static API: Api = Api {
    prepare: |tx, _| spring_account(tx, ACCOUNT_ID),
    ..Api::new("cloudbilling.googleapis.com", &[&ACCOUNT, &PROJECT_BILLING_INFO])
};

static ACCOUNT: Kind = Kind {
    methods: &[resource::GET, policy::GET_POLICY, policy::SET_POLICY],
    ..Kind::new(&API, "BillingAccount", "billingAccounts")
};

static PROJECT_BILLING_INFO: Kind = Kind {
    methods: &[Method::object(Verb::GET, "/billingInfo", |_, call| {
        Ok(json!({
            "name": format!("projects/{}/billingInfo", call.project.id),
            "projectId": call.project.id,
            "billingAccountName": format!("billingAccounts/{ACCOUNT_ID}"),
            "billingEnabled": true,
        }))
    })],
    ..Kind::new(&API, "ProjectBillingInfo", "projects")
};

pub fn spring_account(tx: &Tx, id: &str) -> Result<()> {
    let is_group =
        |group: &str| group.len() == 6 && group.bytes().all(|b| b.is_ascii_alphanumeric());
    if id.len() != ACCOUNT_ID.len() || !id.split('-').all(is_group) {
        let why = format!("'{id}' is not a billing account id, such as {ACCOUNT_ID}.");
        return Err(Refusal::invalid(why));
    }
    let name = format!("billingAccounts/{id}");
    let body = json!({
        "name": name,
        "open": true,
        "displayName": "My Billing Account",
        "currencyCode": "USD",
        "parent": format!("organizations/{ORGANIZATION_ID}"),
    });
    if tx.peek(&API.full_name(&name))?.is_none() {
        resource::put(tx, &ACCOUNT, &API.full_name(&name), None, body)?;
    }
    Ok(())
}
