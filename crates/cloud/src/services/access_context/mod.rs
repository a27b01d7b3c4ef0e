//! Access Context Manager: access policies, with their levels and perimeters.

mod levels;
mod perimeters;

use http::Method as Verb;
use serde_json::Value;

use super::resource_manager::named;
use crate::call::Call;
use crate::fields::{items, text};
use crate::formats::is_word;
use crate::guards::callers;
use crate::kind::{Api, Change, Kind, Method};
use crate::listing::{self, LIST};
use crate::long_running;
use crate::names::{is_number, last_segment, relative, stable_hash};
use crate::policy::{POST_GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET, MASKED_PATCH};
use crate::schema::Type::{Checked, Known, List};
use crate::schema::field;
use crate::store::{Tx, View};

pub static API: Api = Api {
    package: "google.identity.accesscontextmanager",
    stamp: |_, draft| draft.body["name"] = relative(draft.name).into(),
    answer: long_running::answer,
    ..Api::new(
        "accesscontextmanager.googleapis.com",
        &[&POLICY, &levels::LEVEL, &perimeters::PERIMETER, &OPERATION],
    )
};

static OPERATION: Kind = long_running::kind(&API, "operations");

static POLICY: Kind = Kind {
    permissions: "accesscontextmanager.policies",
    fields: &[
        field("parent", Known).required().fixed(),
        field("title", Known).required(),
        field("scopes", List(&Checked(check_scope), 1)).fixed(),
    ],
    methods: &[
        Method::collection(Verb::POST, create).needs(""),
        Method::collection(Verb::GET, list).needs(""),
        GET,
        MASKED_PATCH,
        DELETE,
        POST_GET_POLICY,
        SET_POLICY,
    ],
    rules: |view, policy| {
        policy.body["etag"] = (API.etag)(view.next_id()).into();
        Ok(())
    },
    index: |_, policy, index| index.mentions.push(seat(policy)),
    ..Kind::new(&API, "AccessPolicy", "accessPolicies")
};

/// What a policy holds, and is deleted with it.
const fn part(name: &'static str, path: &'static str) -> Kind {
    const METHODS: &[Method] = &[CREATE, GET, LIST, MASKED_PATCH, DELETE];
    Kind { parent: Some(&POLICY), methods: METHODS, identify, ..Kind::new(&API, name, path) }
}

/// Whether `name` is a numbered member of one of these collections.
fn is_numbered(name: &str, collections: &[&str]) -> bool {
    name.split_once('/').is_some_and(|(within, id)| collections.contains(&within) && is_number(id))
}

fn check_scope(scope: &str) -> std::result::Result<(), &'static str> {
    let is_valid = is_numbered(scope, &["folders", "projects"]);
    is_valid.then_some(()).ok_or("Must be folders/NUMBER or projects/NUMBER.")
}

/// What only one policy can be for: its scope, or else its whole organisation.
fn seat(policy: &Value) -> String {
    let scope = items(&policy["scopes"]).first().unwrap_or(&policy["parent"]);
    format!("access policy of {}", text(scope))
}

fn organization(tx: &Tx, name: &str, verb: &str) -> Result<()> {
    let organization = named::container(tx, "parent", name, &["organizations"])?;
    callers::require(tx, &POLICY.permission(verb), &organization.name)
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let (parent, seat) = (text(&call.body["parent"]), seat(&call.body));
    organization(tx, parent, "create")?;
    let given = last_segment(text(&call.body["name"]));
    let id = if tx.is_loading() && is_number(given) {
        given.to_owned()
    } else if let Some(rival) = tx.referring(&seat, &POLICY.full_name())?.first() {
        tx.rival(&rival.name)?;
        return Err(Refusal::already_exists(match items(&call.body["scopes"]).first() {
            Some(scope) => format!("Policy already exists with scope {}", text(scope)),
            None => format!("Policy already exists with parent {parent}"),
        }));
    } else {
        // Like a project's number, it is the same in every cloud, so that runs can be compared.
        (100_000_000_000 + stable_hash(&seat) % 900_000_000_000).to_string()
    };
    let name = format!("{}/{id}", call.collection);
    let record = resource::insert(tx, &POLICY, &call.project, &name, None, &call.body)?;
    long_running::answer(tx, call, Change::Created, record)
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let parent = call.required("parent")?;
    organization(tx, parent, "list")?;
    let all = tx.members(&call.collection)?.into_iter().map(|policy| policy.body);
    listing::computed(call, all.filter(|policy| policy["parent"] == parent))
}

fn identify(_: &View, call: &Call) -> Result<String> {
    let (name, collection) = (&call.body["name"], relative(&call.collection));
    let longest = if call.kind.name == "AccessLevel" { 50 } else { usize::MAX };
    let id = text(name).strip_prefix(collection).and_then(|rest| rest.strip_prefix('/'));
    let is_valid = |id: &&str| is_word(id, longest, "_") && id.starts_with(char::is_alphabetic);
    id.filter(is_valid).map(str::to_owned).ok_or_else(|| {
        let why = format!(
            "It must be {collection}/ID, where the ID begins with a letter and has only letters, \
             digits and underscores, at most 50 for a level."
        );
        Refusal::field("name", name, why)
    })
}
