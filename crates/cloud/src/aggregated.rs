//! Compute's aggregated lists: one collection across every region and zone of a project.

use std::collections::HashMap;

use http::Method as Verb;
use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::fields::{items, text};
use crate::guards::callers;
use crate::kind::{Grade, Kind, Method};
use crate::listing;
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::router;
use crate::services::compute::API;
use crate::services::locations::REGIONS;
use crate::services::project_name;
use crate::store::Tx;

/// The id in the URL is the name of the collection.
pub static AGGREGATED: Kind = Kind {
    methods: &[Method::object(Verb::GET, "", list).needs("")],
    grade: Grade::Stored,
    ..Kind::new(&API, "AggregatedList", "projects/*/aggregated")
};

/// One region or zone, or `global`, with the kind and the method that list the collection there.
struct Scope {
    name: String,
    kind: &'static Kind,
    list: &'static Method,
}

fn scopes(collection: &str) -> Vec<Scope> {
    let regions = REGIONS.iter().map(|region| format!("regions/{}", region.name));
    let zones = REGIONS.iter().flat_map(|region| region.zones()).map(|z| format!("zones/{z}"));
    let suffix = format!("/{collection}");
    let kinds: Vec<_> = API.kinds.iter().filter(|kind| kind.path.ends_with(&suffix)).collect();
    let scope = |name: String| {
        let path = format!("projects/p/{name}{suffix}");
        let kind = **kinds.iter().find(|kind| router::matches(kind.path, false, &path))?;
        Some(Scope { name, kind, list: kind.methods.iter().find(|it| it.name() == "list")? })
    };
    ["global".to_owned()].into_iter().chain(regions).chain(zones).filter_map(scope).collect()
}

/// A token holds a scope, and that scope's own token.
fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let scopes = scopes(&call.id);
    let Some(kind) = scopes.last().filter(|last| last.name != "global").map(|last| last.kind)
    else {
        return Err(Refusal::unimplemented(format!("compute.{}.aggregatedList", call.id)));
    };
    if tx.caller().is_some() {
        callers::require(tx, &kind.permission("list"), &project_name(&call.project.id))?;
    }
    let after = listing::position(call, &call.name())?;
    let (first, mut token) = after.split_once(' ').unwrap_or_default();
    let mut room = listing::size(call)?;
    let mut reply = json!({
        "kind": format!("compute#{}{}AggregatedList", kind.name[..1].to_lowercase(), &kind.name[1..]),
        "id": relative(&call.name()),
        "selfLink": API.link(&call.name()),
    });
    let mut lists = Map::new();
    for scope in scopes.iter().skip_while(|scope| !first.is_empty() && scope.name != first) {
        // With no room left, one more object shows whether there is another page.
        let page = page_of(tx, call, scope, room.max(1), std::mem::take(&mut token))?;
        let (found, next) = (items(&page["items"]), text(&page["nextPageToken"]));
        let is_past_the_end = room == 0 && !found.is_empty();
        if !is_past_the_end {
            room -= found.len();
            let list = if found.is_empty() { empty(&scope.name) } else { json!({&call.id: found}) };
            lists.insert(scope.name.clone(), list);
        }
        if is_past_the_end || !next.is_empty() {
            let position = format!("{} {}", scope.name, if is_past_the_end { "" } else { next });
            reply["nextPageToken"] = listing::token(&call.name(), &position).into();
            break;
        }
    }
    reply["items"] = lists.into();
    Ok(reply)
}

fn page_of(tx: &Tx, call: &Call, scope: &Scope, size: usize, token: &str) -> Result<Value> {
    let mut query: HashMap<String, String> = call.query.clone();
    query.insert(API.paging.size_parameter.into(), size.to_string());
    query.insert("pageToken".into(), token.into());
    let collection = format!("projects/{}/{}/{}", call.project.id, scope.name, call.id);
    let inner = Call {
        kind: scope.kind,
        collection: API.full_name(&collection),
        id: String::new(),
        query,
        ..call.clone()
    };
    (scope.list.handler)(tx, &inner)
}

fn empty(scope: &str) -> Value {
    json!({"warning": {
        "code": "NO_RESULTS_ON_PAGE",
        "message": format!("There are no results for scope '{scope}' on this page."),
        "data": [{"key": "scope", "value": scope}],
    }})
}
