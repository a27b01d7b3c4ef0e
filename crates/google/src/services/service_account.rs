//! Service accounts and their IAM policies.

use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::Value;

use crate::accounts::AccountForm::{Id, Name};
use crate::attributes::Attributes;
use crate::coordination::lock;
use crate::error::{Error, Result};
use crate::iam::{Fetch, Parent};
use crate::names::{Pattern, escape_path};
use crate::operation::{Api, immediate};
use crate::runtime::check::{self, Checked};
use crate::runtime::{Context, Declaration, Draft, Field, Rest, Step, field};

pub static IAM: Api = Api { base: "https://iam.googleapis.com/v1/", wait: immediate };

const ACCOUNT: Pattern = Pattern("projects/{project}/serviceAccounts/{email}");

pub static ACCOUNT_POLICY: Parent = Parent {
    api: &IAM,
    name: ACCOUNT,
    attribute: "service_account_id",
    rules: |attribute| attribute.account(&[Name]).check(full_name),
    id_is_full_name: false,
    respell: |_, object| Ok(object),
    stores_full_name: false,
    fetch: Fetch::PostWithQuery,
    update_mask: None,
};

pub fn account() -> Declaration {
    let rest = Rest::at(&IAM, ACCOUNT)
        .create_with(create)
        .after_create(disable_if_asked)
        .update(Step::custom(update_texts))
        .update(Step::custom(set_disabled).of(&["disabled"]));
    Declaration::resource(rest)
        .fields([
            account_id().replaces().account(&[Id]).check(check::name(6..=30)),
            project().replaces(),
            member(),
            field("description")
                .check(|value| check::text(value, "at most 256 bytes", |text| text.len() <= 256)),
            field("disabled").default_to(false).output(),
            field("create_ignore_already_exists").local(),
        ])
        .adjust(email_is_known_in_advance)
}

pub fn account_data() -> Declaration {
    Declaration::data(look_up).fields([field("id").wire("name"), account_id(), project(), member()])
}

fn account_id() -> Field {
    let before_at =
        |email: &Json, _: &Value| email.as_str().and_then(|email| email.split('@').next()).into();
    field("account_id").wire("email").output().decode(before_at)
}

fn project() -> Field {
    field("project").wire("projectId").output()
}

fn member() -> Field {
    field("member").wire("email").decode(|email, _| email.as_str().map(as_member).into())
}

fn as_member(email: &str) -> String {
    format!("serviceAccount:{email}")
}

/// A project `example.com:app` has its accounts at `app.example.com`.
fn email(account_id: &str, project: &str) -> String {
    let host: Vec<_> = project.rsplit(':').collect();
    format!("{account_id}@{}.iam.gserviceaccount.com", host.join("."))
}

/// This lets a new account's email be a `for_each` key.
fn email_is_known_in_advance(draft: &mut Draft) -> Result<(), Problem> {
    let (account_id, project) = (draft.planned.text("account_id"), draft.planned.text("project"));
    let is_project_id = project.contains(|letter: char| !letter.is_ascii_digit());
    if draft.is_create() && !account_id.is_empty() && is_project_id {
        let email = email(account_id, project);
        draft.set("member", as_member(&email).into());
        draft.set("email", email.into());
    }
    Ok(())
}

fn create(rest: &Rest, context: &Context, planned: &Value) -> Result<Value> {
    let account_id = planned.text("account_id");
    let body = json!({ "accountId": account_id, "serviceAccount": Rest::body(context, planned)? });
    let email = match context.client.post(&rest.collection_url(planned)?, &body) {
        Err(error) if error.status == Some(409) && planned.flag("create_ignore_already_exists") => {
            email(account_id, planned.text("project"))
        }
        answer => answer?["email"].as_str().unwrap_or_default().to_owned(),
    };
    lock(&context.client.coordination.new_accounts).insert(email.clone());
    Ok(planned.with_entry("email", email.into()))
}

fn disable_if_asked(rest: &Rest, context: &Context, account: &Value) -> Result<()> {
    if account.flag("disabled") { set_disabled(rest, context, account, account) } else { Ok(()) }
}

fn set_disabled(rest: &Rest, context: &Context, _: &Value, planned: &Value) -> Result<()> {
    let verb = if planned.flag("disabled") { ":disable" } else { ":enable" };
    rest.post(context, planned, verb, &json!({}))
}

fn update_texts(rest: &Rest, context: &Context, _: &Value, planned: &Value) -> Result<()> {
    let account = Rest::body(context, planned)?;
    let body = json!({ "serviceAccount": account, "updateMask": "description,displayName" });
    context.client.patch(&rest.url(planned)?, &body).map(drop)
}

fn look_up(context: &Context, config: &Value) -> Result<Value> {
    let path = path_of(context, config.text("account_id"), config)?;
    context.decode(&context.client.get(&IAM.url(&path))?, config)
}

/// The path of an account that is named by its id, its email or its full name.
pub fn path_of(context: &Context, account: &str, config: &Value) -> Result<String> {
    let anywhere = |email: &str| {
        ACCOUNT.path(&Value::object([("project", "-".into()), ("email", email.into())]))
    };
    Ok(match account {
        "" => return Err(Error::new("The name of the service account is empty.")),
        name if name.starts_with("projects/") => escape_path(name)?,
        email if email.contains('@') => anywhere(email)?,
        id => anywhere(&email(id, context.settings.locate(ACCOUNT, config)?.text("project")))?,
    })
}

fn full_name(value: &Value) -> Checked {
    check::text(value, "a full name, projects/PROJECT/serviceAccounts/EMAIL", |given| {
        let parts = ACCOUNT.parse_full(given).unwrap_or_default();
        parts.last().is_some_and(|(_, email)| {
            email.contains('@') && email.ends_with(".gserviceaccount.com")
        })
    })
}
