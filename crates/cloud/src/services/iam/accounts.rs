//! Service accounts.

use http::Method as Verb;
use serde_json::{Value, json};

use super::API;
use crate::call::{Call, Project};
use crate::fields::{text, unset};
use crate::guards::org_policy;
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::names::{collection_of, is_label, is_number, last_segment, relative};
use crate::policy::{self, POST_GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET, MASKED_PATCH};
use crate::schema::Type::{Checked, Ignored};
use crate::schema::field;
use crate::services::project_name;
use crate::store::{Index, Record, Tx, View};

const DOMAIN: &str = ".iam.gserviceaccount.com";

pub static SERVICE_ACCOUNT: Kind = Kind {
    fields: &[
        field(
            "displayName",
            Checked(|s| (s.len() <= 100).then_some(()).ok_or("At most 100 bytes.")),
        ),
        field(
            "description",
            Checked(|s| (s.len() <= 256).then_some(()).ok_or("At most 256 bytes.")),
        ),
        field("name", Ignored),
        field("projectId", Ignored),
        field("email", Ignored),
        field("etag", Ignored),
        field("disabled", Ignored),
    ],
    methods: &[
        CREATE,
        GET,
        LIST,
        MASKED_PATCH,
        Method::object(Verb::PUT, "", |tx, call| {
            let body = json!({"serviceAccount": call.body, "updateMask": "displayName"});
            (MASKED_PATCH.handler)(tx, &Call { body, ..call.clone() })
        }),
        DELETE,
        Method::object(Verb::POST, ":undelete", undelete),
        Method::object(Verb::POST, ":enable", |tx, call| set_disabled(tx, call, false)),
        Method::object(Verb::POST, ":disable", |tx, call| set_disabled(tx, call, true)),
        POST_GET_POLICY,
        SET_POLICY,
    ],
    any_project: true,
    wrapper: Some("serviceAccount"),
    identify,
    rules,
    index,
    before_delete: |tx, account| {
        let unique_id = text(&account.body["uniqueId"]);
        // It can be restored for as long as the store keeps an operation.
        if tx.poll_operation(&account_alias(unique_id))?.is_none() {
            tx.start_operation(&account_alias(unique_id), &account.body)?;
        }
        policy::mark_deleted(tx, text(&account.body["email"]), unique_id)
    },
    missing,
    duplicate: |name| {
        let id = last_segment(name).split('@').next().unwrap_or_default();
        let project = collection_of(collection_of(name));
        Refusal::already_exists(format!(
            "Service account {id} already exists within project {project}."
        ))
    },
    ..Kind::new(&API, "ServiceAccount", "projects/*/serviceAccounts")
};

fn identify(_: &View, call: &Call) -> Result<String> {
    let id = text(&call.body["accountId"]);
    if !(6..=30).contains(&id.len()) || !is_label(id) {
        return Err(Refusal::invalid(format!(
            "The account ID \"{id}\" must have 6 to 30 characters and match \
             [a-z]([-a-z0-9]*[a-z0-9])."
        )));
    }
    Ok(format!("{id}@{}", domain_of(&call.project.id)))
}

/// The domain of the accounts that users create in a project.
fn domain_of(project: &str) -> String {
    match project.split_once(':') {
        Some((domain, id)) => format!("{id}.{domain}{DOMAIN}"),
        None => format!("{project}{DOMAIN}"),
    }
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    if draft.old.is_none() {
        if org_policy::is_enforced(view, draft.project, "iam.disableServiceAccountCreation")? {
            return Err(Refusal::precondition(
                "Service account creation is not allowed on this project: it violates \
                 constraints/iam.disableServiceAccountCreation.",
            ));
        }
        let fresh = || format!("1{:020}", view.next_id());
        let unique_id = draft.body["uniqueId"].as_str().map_or_else(fresh, str::to_owned);
        draft.body["name"] = relative(draft.name).into();
        draft.body["email"] = last_segment(draft.name).into();
        draft.body["projectId"] = draft.project.id.as_str().into();
        draft.body["oauth2ClientId"] = unique_id.as_str().into();
        draft.body["uniqueId"] = unique_id.into();
        // The etag is deprecated and guards nothing.
        draft.body["etag"] = "MDEwMjE5MjA=".into();
    }
    Ok(())
}

fn index(name: &str, account: &Value, index: &mut Index) {
    let unique_id = text(&account["uniqueId"]);
    index.aliases = vec![
        account_alias(text(&account["email"])),
        account_alias(unique_id),
        format!("{}/{unique_id}", collection_of(name)),
    ];
}

fn missing(name: &str) -> Refusal {
    if name.starts_with("projects/-/") {
        Refusal::forbidden(format!("Permission denied on resource {name} (or it may not exist)."))
    } else {
        Refusal::not_found(format!("Service account {name} does not exist."))
    }
}

pub fn set_disabled(tx: &Tx, call: &Call, disabled: bool) -> Result<Value> {
    resource::change(tx, call, |account| {
        unset(account, "disabled");
        if disabled {
            account["disabled"] = true.into();
        }
        Ok(())
    })?;
    Ok(json!({}))
}

fn undelete(tx: &Tx, call: &Call) -> Result<Value> {
    let deleted = tx.poll_operation(&account_alias(&call.id))?;
    let (account, _) = deleted.ok_or_else(|| missing(relative(&call.name())))?;
    let (name, email) = (API.full_name(text(&account["name"])), text(&account["email"]));
    if tx.rival(&name)? {
        return Err((SERVICE_ACCOUNT.duplicate)(relative(&name)));
    }
    let project = project_name(text(&account["projectId"]));
    if let Some(Record { body: mut policy, .. }) = tx.peek(&format!("{project}/iamPolicy"))? {
        let deleted = format!("deleted:serviceAccount:{email}?uid={}", call.id);
        let bindings = policy["bindings"].as_array_mut().into_iter().flatten();
        let members = bindings.filter_map(|binding| binding["members"].as_array_mut()).flatten();
        for member in members.filter(|member| **member == deleted) {
            *member = format!("serviceAccount:{email}").into();
        }
        policy::write(tx, &project, policy)?;
    }
    let restored = resource::put(tx, &SERVICE_ACCOUNT, &name, None, account)?;
    Ok(json!({"restoredAccount": call.show(tx, restored)?}))
}

/// The project of the account that a URL names under `projects/-`.
pub fn project_of(view: &View, call: &Call) -> Result<Option<String>> {
    let name = call.name();
    let Some(rest) = name.strip_prefix(&account_alias("")) else { return Ok(None) };
    let account = view.peek(&account_alias(rest.split('/').next().unwrap_or_default()))?;
    Ok(account.map(|account| text(&account.body["projectId"]).to_owned()))
}

/// The name under which an account is found by its email or unique id alone.
pub fn account_alias(id: &str) -> String {
    API.full_name(&format!("projects/-/serviceAccounts/{id}"))
}

/// Whether a policy in `project` may name this account.
///
/// Only an absent account of that same project is known not to exist. Any other project stands
/// for a real one whose accounts the cloud has never been told, and Google's service agents
/// appear whenever Google needs them.
pub fn may_exist(view: &View, email: &str, project: Option<&str>) -> Result<bool> {
    let (user, domain) = email.split_once('@').unwrap_or_default();
    let is_own = project.is_some_and(|project| domain == domain_of(project));
    let is_agent = domain.starts_with("gcp-sa-")
        || is_number(user)
        || user.starts_with("service-") && user.rsplit('-').next().is_some_and(is_number);
    if is_agent && !is_own {
        return Ok(true);
    }
    // The look-up is made for other projects too, so that its outcome is recorded.
    Ok(view.find(&account_alias(email))?.is_some() || !is_own)
}

pub fn default_compute_account(project: &Project) -> String {
    format!("{}-compute@developer.gserviceaccount.com", project.number)
}

pub fn create_default_compute_account(tx: &Tx, project: &Project) -> Result<()> {
    let email = default_compute_account(project);
    let name = API.full_name(&format!("projects/{}/serviceAccounts/{email}", project.id));
    if tx.rival(&name)? {
        return Ok(());
    }
    let body = json!({"displayName": "Compute Engine default service account"});
    resource::insert(tx, &SERVICE_ACCOUNT, project, &name, None, &body).map(drop)
}
