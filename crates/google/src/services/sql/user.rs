//! Users, who are named in the query of their collection.

use serde_json::Value as Json;
use terrane_provider::Problem;
use terrane_value::Value;

use super::{HOLDER, SQL, holder_url, is_stopped};
use crate::attributes::Attributes;
use crate::error::{Error, Result, found};
use crate::names::{Pattern, escape};
use crate::runtime::{Context, Declaration, Draft, Field, Incomplete, Lifecycle, Rest};
use crate::runtime::{field, may_delete, with_deletion_policy};

struct User;

pub fn user() -> Declaration {
    Declaration::resource(User)
        .fields([
            field("type").same_if(|was, is| {
                [was, is].iter().all(|sort| matches!(sort.as_str(), None | Some("" | "BUILT_IN")))
            }),
            field("password").input().conflicts(&["password_wo"]),
            field("password_wo").wire("password").input().needs(&["password_wo_version"]),
            field("password_wo_version").local().needs(&["password_wo"]),
            field("database_roles").input(),
            field("sql_server_user_details")
                .wire("sqlserverUserDetails")
                .encode(super::settings::first),
            field("password_policy.status").local(),
        ])
        .each(&["host", "instance", "name", "type"], Field::replaces)
        .adjust(email_names_the_same_user)
}

fn before_at(email: &str) -> &str {
    email.split('@').next().unwrap_or_default()
}

/// MySQL keeps only the first part of an IAM user's email.
fn email_names_the_same_user(draft: &mut Draft) -> Result<(), Problem> {
    let (was, is) = (draft.prior.attr("name"), &draft.planned);
    if is.text("type").contains("IAM") && was.as_str() == Some(before_at(is.text("name"))) {
        draft.set("name", was.clone());
    }
    Ok(())
}

fn url(context: &Context, user: &Value, name: &str, host: &str) -> Result<String> {
    Ok(format!("{}/users?name={}&host={}", holder_url(context, user)?, escape(name), escape(host)))
}

fn is_mysql(instance: &Json) -> bool {
    instance["databaseVersion"].as_str().is_some_and(|version| version.starts_with("MYSQL"))
}

fn with_id(user: &Value) -> Value {
    user.with_entry("id", ["name", "host", "instance"].map(|part| user.text(part)).join("/").into())
}

impl User {
    fn read_back(&self, context: &Context, user: &Value) -> Result<Value> {
        let gone = || Error::new("Google accepted the user, but does not list it.");
        self.read(context, user)?.ok_or_else(gone)
    }
}

impl Lifecycle for User {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        let (client, holder) = (&context.client, holder_url(context, planned)?);
        if !planned.text("host").is_empty() && !is_mysql(&client.get(&holder)?) {
            return Err(Error::new("Only the user of a MySQL instance has a host.").into());
        }
        let user = with_id(&context.settings.locate(HOLDER, planned)?);
        let operation = client.post(&(holder + "/users"), &Rest::body(context, &user)?)?;
        let made = SQL.finish(client, operation).and_then(|()| self.read_back(context, &user));
        made.map_err(|error| Incomplete { object: Some(user), error })
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        let holder = holder_url(context, current)?;
        let Some(instance) = found(context.client.get(&holder))? else { return Ok(None) };
        if is_stopped(context, &instance) {
            return Ok(Some(current.clone()));
        }
        let (name, host) = (current.text("name"), current.text("host"));
        let is_shortened = |user: &Json| {
            is_mysql(&instance) && user["type"].is_string() && user["name"] == before_at(name)
        };
        let users = context.client.list(&(holder + "/users"), "items")?;
        let user = users.iter().find(|user| {
            (user["name"] == name || is_shortened(user))
                && (host.is_empty() || user["host"] == host)
        });
        let known = with_deletion_policy(context, current.clone());
        user.map(|user| Ok(with_id(&context.decode(user, &known)?))).transpose()
    }

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value> {
        let changes = |name| context.root.child(name).is_some_and(|f| f.changes(prior, planned));
        let sets_password =
            ["password", "password_policy", "password_wo_version"].into_iter().any(changes);
        if sets_password || changes("database_roles") {
            let mut url = match planned.text("iam_email") {
                "" => url(context, planned, planned.text("name"), planned.text("host"))?,
                email => url(context, planned, email, "")?,
            };
            for role in planned.items("database_roles").iter().filter_map(Value::as_str) {
                url += &format!("&databaseRoles={}", escape(role));
            }
            url += &format!("&revokeExistingRoles={}", changes("database_roles"));
            let mut user = Rest::body(context, planned)?;
            if !sets_password {
                user["password"].take();
            }
            if changes("password_policy") && planned.attr("password_policy").is_blank() {
                user["passwordPolicy"] = Json::Null;
            }
            SQL.finish(&context.client, context.client.put(&url, &user)?)?;
        }
        self.read_back(context, planned)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        if may_delete(prior)? {
            let answer = context.client.delete(&url(
                context,
                prior,
                prior.text("name"),
                prior.text("host"),
            )?);
            found(answer.and_then(|operation| SQL.finish(&context.client, operation)))?;
        }
        Ok(())
    }

    /// A host may be a range, with a slash of its own.
    fn import_id(&self, context: &Context, planned: &Value) -> Result<String> {
        let form = match planned.text("host") {
            "" => Pattern("{project}/{instance}/{name}"),
            _ => Pattern("{project}/{instance}/{host}/{name}"),
        };
        form.name(&context.settings.locate(HOLDER, planned)?)
    }

    fn import(&self, _: &Context, id: &str, blank: Value) -> Result<Value> {
        let parts: Vec<_> = id.split('/').collect();
        let [project, instance, ref host @ .., name] = parts[..] else {
            let forms = "PROJECT/INSTANCE/NAME or PROJECT/INSTANCE/HOST/NAME";
            return Err(Error::new(format!("{id:?} does not have the form {forms}.")));
        };
        let parts = [
            ("project", project),
            ("instance", instance),
            ("host", &host.join("/")),
            ("name", name),
        ];
        Ok(parts.into_iter().fold(blank, |user, (part, text)| user.with_entry(part, text.into())))
    }
}
