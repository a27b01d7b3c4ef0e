//! The part of the Kubernetes API that each cluster serves: discovery, namespaces, service
//! accounts, config maps and secrets. Objects are stored under their cluster, and go with it.

mod managers;
mod objects;
mod patch;
mod shapes;

use std::net::Ipv4Addr;

use http::header::{CONTENT_TYPE, USER_AGENT};
use http::{Method as Verb, Request, Response, StatusCode};
use serde_json::{Value, json};

use objects::Place;
pub use objects::populate;
use shapes::{RESOURCES, Resource};

use super::container;
use crate::cloud::json_response;
use crate::fields::text;
use crate::guards::callers;
use crate::refusal::{Envelope, Refusal, Result};
use crate::router;
use crate::store::{Record, Tx};

/// Answers a request to a cluster's endpoint, and gives `None` for any other.
pub fn answer(tx: &Tx, request: &Request<Vec<u8>>) -> Option<Result<Response<Vec<u8>>>> {
    let host = request.uri().host().filter(|host| host.parse::<Ipv4Addr>().is_ok())?;
    let (cluster, _) = match container::cluster_at(tx, host) {
        Ok(found) => found?,
        Err(error) => return Some(Err(error.into())),
    };
    let (code, body) = tx.attempt(|| route(tx, &cluster, request)).unwrap_or_else(status);
    let mut response = json_response(&body);
    *response.status_mut() = code;
    Some(Ok(response))
}

/// A refusal in the form in which Kubernetes gives it.
fn status(refusal: Refusal) -> (StatusCode, Value) {
    let code = refusal.code;
    let error = refusal.into_body(Envelope::Both)["error"].take();
    let reason = match code.as_u16() {
        400 => "BadRequest",
        403 => "Forbidden",
        404 => "NotFound",
        409 if error["status"] == "ALREADY_EXISTS" => "AlreadyExists",
        409 => "Conflict",
        413 => "RequestEntityTooLarge",
        422 => "Invalid",
        _ => "NotImplemented",
    };
    let body = json!({
        "kind": "Status",
        "apiVersion": "v1",
        "metadata": {},
        "status": "Failure",
        "message": error["message"],
        "reason": reason,
        "code": code.as_u16(),
    });
    (code, body)
}

fn unprocessable(why: impl std::fmt::Display) -> Refusal {
    let mut refusal = Refusal::invalid(why);
    refusal.code = StatusCode::UNPROCESSABLE_ENTITY;
    refusal
}

fn route(tx: &Tx, cluster: &Record, request: &Request<Vec<u8>>) -> Result<(StatusCode, Value)> {
    let (verb, path) = (request.method(), request.uri().path());
    let absent = || Refusal::unimplemented(format!("{verb} {path} of the Kubernetes API"));
    let segments: Vec<_> = path.trim_matches('/').split('/').collect();
    if let Some(document) = discovery(&cluster.body, &segments).filter(|_| verb == Verb::GET) {
        return Ok((StatusCode::OK, document));
    }
    let (namespace, plural, name) = match segments[..] {
        ["api", "v1", plural] => (None, plural, None),
        ["api", "v1", "namespaces", name] => (None, "namespaces", Some(name)),
        ["api", "v1", "namespaces", namespace, plural] => (Some(namespace), plural, None),
        ["api", "v1", "namespaces", namespace, plural, name] => {
            (Some(namespace), plural, Some(name))
        }
        _ => return Err(absent()),
    };
    let resource =
        RESOURCES.iter().find(|resource| resource.plural == plural).ok_or_else(absent)?;
    let query = router::query(request.uri());
    let is_misplaced = resource.is_namespaced() != namespace.is_some()
        && (namespace.is_some() || verb != Verb::GET);
    if is_misplaced || query.contains_key("dryRun") || query.contains_key("watch") {
        return Err(absent());
    }
    let header =
        |name| request.headers().get(name).and_then(|v| v.to_str().ok()).unwrap_or_default();
    let agent = header(USER_AGENT).split('/').next().unwrap_or_default();
    let manager = query.get("fieldManager").map_or(agent, String::as_str);
    let media = header(CONTENT_TYPE).split(';').next().unwrap_or_default();
    let place = Place { cluster, resource, namespace: namespace.unwrap_or_default() };
    let body = || resource.decode(media, request.body());
    let allowed = |action: &str| {
        tx.find(&cluster.name)?;
        callers::require(tx, &format!("container.{}.{action}", resource.permissions), &cluster.name)
    };
    let reply = match (verb.as_str(), name) {
        ("GET", None) => allowed("list").and_then(|()| place.list(tx, &query)),
        ("GET", Some(name)) => allowed("get").and_then(|()| place.get(tx, name)),
        ("POST", None) => {
            allowed("create")?;
            return Ok((StatusCode::CREATED, place.create(tx, body()?, manager)?));
        }
        ("PUT", Some(name)) => {
            allowed("update").and_then(|()| place.update(tx, name, manager, |_| body()))
        }
        ("PATCH", Some(name)) => {
            allowed("update")?;
            match media {
                "application/apply-patch+yaml" => {
                    let force = query.get("force").is_some_and(|force| force == "true");
                    place.apply(tx, name, body()?, manager, force)
                }
                _ => {
                    place.update(tx, name, manager, |old| patch::apply(media, old, request.body()))
                }
            }
        }
        ("DELETE", Some(name)) => allowed("delete").and_then(|()| place.delete(tx, name)),
        _ => Err(absent()),
    };
    Ok((StatusCode::OK, reply?))
}

fn discovery(cluster: &Value, path: &[&str]) -> Option<Value> {
    let describe = |resource: &Resource| {
        json!({
            "name": resource.plural,
            "singularName": resource.kind.to_ascii_lowercase(),
            "kind": resource.kind,
            "namespaced": resource.is_namespaced(),
            "verbs": ["create", "delete", "get", "list", "patch", "update"],
        })
    };
    Some(match path {
        ["version"] => {
            let version = text(&cluster["currentMasterVersion"]);
            json!({
                "major": "1",
                "minor": version.split('.').nth(1),
                "gitVersion": format!("v{version}"),
                "platform": "linux/amd64",
            })
        }
        ["api"] => json!({"kind": "APIVersions", "versions": ["v1"]}),
        ["apis"] => json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": []}),
        ["api", "v1"] => json!({
            "kind": "APIResourceList",
            "groupVersion": "v1",
            "resources": RESOURCES.iter().map(describe).collect::<Vec<_>>(),
        }),
        _ => return None,
    })
}
