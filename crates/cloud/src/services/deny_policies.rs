//! IAM v2: deny policies, stored under the number of what they are attached to.

use http::Method as Verb;
use serde_json::{Value, json};
use terrane_access::deny_policies_of;

use super::resource_manager::named;
use crate::call::Call;
use crate::fields::{items, text, unset};
use crate::formats::is_word;
use crate::kind::{Api, Change, Draft, Kind, Lock, Method, Paging, rename_items};
use crate::listing::LIST;
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, DELETE, GET, PUT};
use crate::schema::Type::{Checked, Known, List};
use crate::schema::{Type, UNLIMITED, field};
use crate::store::{Record, Tx, View};
use crate::{long_running, policy};

pub static API: Api = Api {
    schemas: "iam.v2",
    package: "google.iam",
    roots: &["v2", "v2beta"],
    must_be_enabled: false,
    slashes_in_ids: true,
    paging: Paging { shape: without_rules, ..Paging::sized(1000, 1000) },
    stamp: |view, draft| {
        draft.body["name"] = relative(draft.name).into();
        draft.body["kind"] = "DenyPolicy".into();
        draft.body["uid"] = format!("00000000-0000-4000-8000-{:012x}", view.next_id() >> 16).into();
        draft.body["createTime"] = view.timestamp().into();
    },
    answer,
    ..Api::new("iam.googleapis.com", &[&DENY_POLICY, &OPERATION])
};

static OPERATION: Kind = long_running::kind(&API, "policies/*/denypolicies/*/operations");

const PRINCIPALS: Type = List(&Checked(check_principal), UNLIMITED);
const PERMISSIONS: Type = List(&Checked(check_permission), UNLIMITED);

static DENY_POLICY: Kind = Kind {
    fields: &[
        field("name", Known).output(),
        field("uid", Known).output(),
        field("rules.denyRule.deniedPrincipals", PRINCIPALS),
        field("rules.denyRule.exceptionPrincipals", PRINCIPALS),
        field("rules.denyRule.deniedPermissions", PERMISSIONS),
        field("rules.denyRule.exceptionPermissions", PERMISSIONS),
    ],
    methods: &[
        Method::collection(Verb::POST, create),
        Method::collection(Verb::GET, |tx, call| {
            (LIST.handler)(tx, &Call { collection: collection(tx, call)?, ..call.clone() })
        }),
        GET,
        PUT,
        DELETE,
    ],
    lock: Some(Lock {
        field: "etag",
        required: false,
        stale: || Refusal::aborted("The etag does not match that of the current policy."),
    }),
    locate: |view, call| Ok(format!("{}/{}", collection(view, call)?, call.id)),
    rules,
    ..Kind::new(&API, "GoogleIamV2Policy", "policies/*/denypolicies")
};

fn check_principal(principal: &str) -> std::result::Result<(), &'static str> {
    let id = principal.trim_start_matches("deleted:");
    let is_valid = id.starts_with("principal://") || id.starts_with("principalSet://");
    is_valid.then_some(()).ok_or("Must start with principal:// or principalSet://.")
}

fn check_permission(permission: &str) -> std::result::Result<(), &'static str> {
    let is_valid = permission.split_once('/').is_some_and(|(service, _)| service.contains('.'));
    is_valid.then_some(()).ok_or("Must have the form SERVICE.googleapis.com/RESOURCE.VERB.")
}

/// The relative name of the project, folder or organisation in the URL.
fn attachment(call: &Call) -> Result<String> {
    let point =
        relative(&call.collection).split('/').nth(1).unwrap_or_default().replace("%2F", "/");
    let why = "Must be cloudresourcemanager.googleapis.com/ and a project, folder or organization.";
    let container = point.strip_prefix("cloudresourcemanager.googleapis.com/");
    container.map(str::to_owned).ok_or_else(|| Refusal::parameter("parent", &point, why))
}

fn collection(view: &View, call: &Call) -> Result<String> {
    let attachment = attachment(call)?;
    let container = view.peek(&super::resource_manager::API.full_name(&attachment))?;
    Ok(deny_policies_of(container.as_ref().map_or(&attachment, |found| text(&found.body["name"]))))
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let id = call.required("policyId")?;
    let is_valid = is_word(id, 63, "-.")
        && id.len() >= 3
        && id.starts_with(|first: char| first.is_ascii_lowercase())
        && id == id.to_lowercase();
    if !is_valid {
        let why = "Must be 3 to 63 lowercase letters, digits, dashes and periods, from a letter.";
        return Err(Refusal::parameter("policyId", id, why));
    }
    let containers = ["projects", "folders", "organizations"];
    let owner = named::container(tx, "parent", &attachment(call)?, &containers)?.name;
    let name = format!("{}/{id}", collection(tx, call)?);
    let record = resource::insert(tx, call.kind, &call.project, &name, Some(&owner), &call.body)?;
    answer(tx, call, Change::Created, record)
}

fn rules(view: &View, policy: &mut Draft) -> Result<()> {
    policy.body["updateTime"] = view.timestamp().into();
    for rule in items(&policy.body["rules"]).iter().map(|rule| &rule["denyRule"]) {
        let everyone = "principalSet://goog/public:all";
        if items(&rule["exceptionPrincipals"]).contains(&everyone.into()) {
            return policy.refuse("rules", format!("{everyone} cannot be an exception."));
        }
        if let Some(expression) = rule["denialCondition"]["expression"].as_str() {
            policy::check_expression(expression)?;
        }
    }
    Ok(())
}

/// Each change ends in the policy, a deletion too.
fn answer(tx: &Tx, call: &Call, _: Change, record: Record) -> Result<Value> {
    let (name, mut response) = (record.name.clone(), call.show(tx, record)?);
    response["@type"] = long_running::type_url(call, "Policy").into();
    let mut operation = long_running::start(tx, call, &name, response)?;
    operation["metadata"] = json!({
        "@type": long_running::type_url(call, "PolicyOperationMetadata"),
        "createTime": tx.timestamp(),
    });
    Ok(operation)
}

fn without_rules(_: &Call, page: &mut Value) {
    rename_items(page, "policies");
    for policy in page.get_mut("policies").and_then(Value::as_array_mut).into_iter().flatten() {
        unset(policy, "rules");
    }
}
