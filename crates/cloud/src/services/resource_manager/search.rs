//! Lists and searches of projects, folders and organisations.

use serde_json::Value;

use super::{ORGANIZATION_ID, is_active, named};
use crate::call::Call;
use crate::fields::{entries, text};
use crate::guards::callers;
use crate::listing;
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::store::Tx;

/// The children of a parent. In v1, projects are listed as v3 searches for them.
pub fn list(tx: &Tx, call: &Call) -> Result<Value> {
    if call.root == "v1" {
        return search(tx, call);
    }
    let parent = call.required("parent")?;
    callers::require(tx, &call.kind.permission("list"), &super::folders::parent(tx, parent)?)?;
    let shows_deleted =
        call.parameter("showDeleted").is_some_and(|s| s.eq_ignore_ascii_case("true"));
    page(tx, call, |child| child["parent"] == parent && (shows_deleted || is_active(child)))
}

pub fn search(tx: &Tx, call: &Call) -> Result<Value> {
    tx.by_itself(|tx| named::spring_organization(tx, ORGANIZATION_ID))?;
    let given = |name: &str| call.parameter(name).or(call.body[name].as_str());
    let query = given("query").or(given("filter")).unwrap_or_default();
    let clauses = parse(query).ok_or_else(|| Refusal::parameter("filter", query, "Malformed."))?;
    page(tx, call, |found| clauses.iter().all(|any| any.iter().any(|term| term.admits(found))))
}

fn page(tx: &Tx, call: &Call, admits: impl Fn(&Value) -> bool) -> Result<Value> {
    let permission = call.kind.permission("get");
    let mut found = Vec::new();
    for record in tx.members(&call.collection)?.into_iter().filter(|record| admits(&record.body)) {
        if tx.caller().map_or(Ok(true), |who| callers::may(tx, who, &permission, &record.name))? {
            found.push(call.show(tx, record)?);
        }
    }
    found.sort_by(|a, b| text(&a["name"]).cmp(text(&b["name"])));
    let mut call = call.clone();
    call.query.remove("filter");
    for name in ["pageSize", "pageToken"] {
        if let Some(value) = call.body.get(name) {
            call.query.insert(name.into(), value.to_string().trim_matches('"').into());
        }
    }
    listing::computed(&call, found.into_iter())
}

/// `FIELD:PATTERN` or `FIELD=PATTERN`, in lower case.
struct Term {
    negated: bool,
    field: String,
    pattern: String,
}

/// Reads terms into clauses that must all hold, each through any of its terms. As in all of
/// Google's filters, `OR` binds more tightly than `AND`.
fn parse(query: &str) -> Option<Vec<Vec<Term>>> {
    let mut is_quoted = false;
    let words = query.split(|c: char| {
        is_quoted ^= c == '"';
        !is_quoted && " ()".contains(c)
    });
    let mut clauses: Vec<Vec<Term>> = Vec::new();
    let (mut joins, mut negated) = (false, false);
    for word in words.filter(|word| !["", "AND"].contains(word)) {
        match word {
            "OR" => joins = true,
            "NOT" => negated = true,
            _ => {
                let word = word.to_lowercase();
                let (field, pattern) = word.split_once([':', '=']).unwrap_or(("name", &word));
                let term = Term {
                    negated: negated != (field.starts_with('-') || field.ends_with('!')),
                    field: field.trim_matches(['-', '!']).to_owned(),
                    pattern: pattern.trim_matches(['"', '\'']).to_owned(),
                };
                if joins {
                    clauses.last_mut()?.push(term)
                } else {
                    clauses.push(vec![term])
                }
                (joins, negated) = (false, false);
            }
        }
    }
    (!joins && !negated).then_some(clauses)
}

impl Term {
    fn admits(&self, object: &Value) -> bool {
        let one = |name: &str| vec![text(&object[name])];
        let parent = text(&object["parent"]);
        let values = match self.field.replace('_', "").as_str() {
            "name" | "displayname" | "domain" => one("displayName"),
            "id" | "projectid" => one("projectId"),
            "projectnumber" => vec![last_segment(text(&object["name"]))],
            "state" | "lifecyclestate" => one("state"),
            "directorycustomerid" | "owner.directorycustomerid" => one("directoryCustomerId"),
            "parent" => vec![parent],
            "parent.id" => vec![last_segment(parent)],
            "parent.type" => parent.split("s/").take(1).collect(),
            "labels" => entries(&object["labels"]).flat_map(|(k, v)| [k, text(v)]).collect(),
            _ => (self.field.strip_prefix("labels."))
                .and_then(|key| object["labels"][key].as_str())
                .into_iter()
                .collect(),
        };
        self.negated != values.iter().any(|value| fits(&self.pattern, &value.to_lowercase()))
    }
}

/// Whether `value` is `pattern`, in which a star at either end stands for any text.
fn fits(pattern: &str, value: &str) -> bool {
    let core = pattern.trim_matches('*');
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => value.contains(core),
        (true, false) => value.ends_with(core),
        (false, true) => value.starts_with(core),
        (false, false) => value == core,
    }
}
