//! From a URL to a method of a declared kind.

use std::collections::HashMap;
use std::iter::chain;

use http::{Method as Verb, Request, StatusCode, Uri};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::call::{Call, Project};
use crate::guards::{apis, callers};
use crate::kind::{Api, Kind, Method};
use crate::names::collection_of;
use crate::policy;
use crate::refusal::{Envelope, Refusal, Result};
use crate::services::{self, APIS};
use crate::store::Tx;

const MAX_BODY_BYTES: usize = 1 << 20;
/// The host that serves several APIs, each under a root that starts with its name.
const SHARED_HOST: &str = "www.googleapis.com";

/// All that can be known of a request without the store.
pub struct Route {
    api: &'static Api,
    kind: &'static Kind,
    method: &'static Method,
    root: &'static str,
    segments: Vec<String>,
    query: HashMap<String, String>,
    body: Value,
}

/// The API that a URL belongs to. Several may share a host, each under its own roots.
pub fn api(uri: &Uri) -> Option<&'static Api> {
    let host = uri.host()?.to_ascii_lowercase();
    let service = match host.split_once('.') {
        _ if host == SHARED_HOST => {
            uri.path().split('/').find(|s| !["", "upload", "download"].contains(s))?
        }
        Some((service, rest)) if rest == "googleapis.com" || endpoint_region(uri).is_some() => {
            // Some APIs have a host for each location: `LOCATION-SERVICE.googleapis.com`.
            service.rsplit('-').next()?
        }
        _ => return None,
    };
    let mut apis = APIS.iter().copied().filter(|api| api.short_name() == service);
    apis.clone().find(|api| under_root(api, uri).is_some()).or_else(|| apis.next())
}

/// The region of a regional endpoint, `SERVICE.REGION.rep.googleapis.com`.
pub fn endpoint_region(uri: &Uri) -> Option<&str> {
    Some(uri.host()?.strip_suffix(".rep.googleapis.com")?.split_once('.')?.1)
}

/// The root that a URL starts with, and what follows it.
fn under_root<'a>(api: &Api, uri: &'a Uri) -> Option<(&'static str, &'a str)> {
    api.roots.iter().find_map(|root| {
        Some((*root, uri.path().strip_prefix('/')?.strip_prefix(root)?.strip_prefix('/')?))
    })
}

pub fn query(uri: &Uri) -> HashMap<String, String> {
    form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned().collect()
}

impl Route {
    pub fn of(request: &Request<Vec<u8>>) -> Result<Self> {
        let uri = request.uri();
        let host = uri.host().ok_or_else(|| Refusal::invalid("The URL must be absolute."))?;
        let absent =
            || Refusal::unimplemented(format!("{} {host}{}", request.method(), uri.path()));
        let api = api(uri).ok_or_else(absent)?;
        let (root, path) = under_root(api, uri).ok_or_else(absent)?;
        let parts: Vec<_> = path.split('/').collect();
        let (kind, method, name) = (api.kinds.iter())
            .filter(|kind| may_lead_to(kind.path, &parts))
            .flat_map(|kind| kind.methods.iter().map(move |method| (*kind, method)))
            .flat_map(|(kind, own)| chain([own], policy::companion(own)).map(move |m| (kind, m)))
            .filter(|(_, method)| method.verb == request.method())
            .filter_map(|(kind, method)| {
                let name = path.strip_suffix(method.suffix)?;
                matches(kind.path, method.on_object, name).then_some((kind, method, name))
            })
            // A custom method's name wins over an id that is spelled the same.
            .min_by_key(|(.., name)| name.len())
            .ok_or_else(absent)?;
        Ok(Self {
            api,
            kind,
            method,
            root,
            segments: name.split('/').map(|segment| decode(api, segment)).collect::<Result<_>>()?,
            query: query(uri),
            body: parse_body(request.body())?,
        })
    }

    /// Brings into being the project, folder, organisation or billing account that the URL names.
    pub fn resolve(self, tx: &Tx) -> Result<(Call, &'static Method)> {
        let Self { api, kind, method, root, mut segments, query, body } = self;
        let mut project = Project::default();
        if method.verb == Verb::GET {
            services::check_look_up(tx, api, &segments)?;
        }
        if let [collection, id, ..] = segments.as_mut_slice()
            && !(id == "-" && kind.any_project && (method.on_object || kind.parent.is_some()))
            && !(method.verb == Verb::GET && (kind.is_public)(id))
            && let Some(named) = services::spring(tx, collection, id)?
        {
            id.clone_from(&named.id);
            project = named;
        }
        let id = segments.pop_if(|_| method.on_object).unwrap_or_default();
        services::check_locations(&segments)?;
        let collection = kind.api.full_name(&segments.join("/"));
        let (verb, suffix) = (&method.verb, method.suffix);
        let mut call = Call { api, kind, root, project, collection, id, verb, suffix, query, body };
        if call.project.id.is_empty()
            && let Some(named) = (api.project_of)(tx, &call)?
        {
            call.project = services::spring(tx, "projects", &named)?.unwrap_or_default();
        }
        if !call.project.id.is_empty()
            && (!api.must_be_enabled || apis::is_enabled(tx, &call.project, api.host)?)
        {
            (api.prepare)(tx, &call.project)?;
        }
        services::compute::projects::prepare_referred(tx, &call.body)?;
        Ok((call, method))
    }
}

/// Runs a method, if the project may use the API and the caller the method.
pub fn dispatch(tx: &Tx, call: &Call, method: &Method) -> Result<Value> {
    if call.api.must_be_enabled && !call.project.id.is_empty() {
        apis::require_enabled(tx, &call.project, call.api.host)?;
    }
    if tx.caller().is_some() && !method.permission().is_empty() {
        let resource = match collection_of(&call.collection) {
            _ if method.on_object => (call.kind.locate)(tx, call)?,
            parent if parent.matches('/').count() > 2 || call.project.id.is_empty() => {
                parent.to_owned()
            }
            _ => services::project_name(&call.project.id),
        };
        callers::require(tx, &call.kind.permission(method.permission()), &resource)?;
    }
    let mut reply = (method.handler)(tx, call).map_err(|mut refusal| {
        // APIs that speak only of statuses have no 412: for them a failed precondition is a 400.
        if call.api.envelope == Envelope::Status && refusal.code == StatusCode::PRECONDITION_FAILED
        {
            refusal.code = StatusCode::BAD_REQUEST;
        }
        refusal
    })?;
    let reads = method.verb == Verb::GET
        || ["get", "list", "test"].iter().any(|verb| method.name().starts_with(verb));
    if !reads && !call.project.id.is_empty() {
        services::resource_manager::named::note_change(tx, &call.project, call.api.host)?;
    }
    (call.api.convert)(call.root, &mut reply);
    Ok(reply)
}

/// A quick test that spares most kinds the full one: the name of the collection is in its place.
fn may_lead_to(pattern: &str, parts: &[&str]) -> bool {
    let depth = pattern.bytes().filter(|byte| *byte == b'/').count();
    let last = pattern.as_bytes().rsplit(|byte| *byte == b'/').next().unwrap_or_default();
    parts.get(depth).is_some_and(|part| {
        last.split(|byte| *byte == b'|').any(|it| it == b"*" || part.as_bytes().starts_with(it))
    })
}

/// Whether `name` is the collection `pattern` or, with `object`, one of its members.
pub fn matches(pattern: &str, object: bool, name: &str) -> bool {
    let mut segments = name.split('/');
    let fits = pattern.split('/').chain(object.then_some("*")).all(|expected| {
        segments.next().is_some_and(|s| {
            if expected == "*" { is_id(s) } else { expected.split('|').any(|e| e == s) }
        })
    });
    fits && segments.next().is_none()
}

/// A colon starts a custom method, except after the domain in a project id (`example.com:app`).
fn is_id(segment: &str) -> bool {
    match segment.split_once(':') {
        Some((domain, rest)) => {
            domain.contains('.') && !domain.contains('@') && !rest.contains(':')
        }
        None => !segment.is_empty(),
    }
}

fn decode(api: &Api, segment: &str) -> Result<String> {
    (percent_decode_str(segment).decode_utf8().ok())
        .filter(|decoded| api.slashes_in_ids || !decoded.contains('/'))
        .map(|decoded| decoded.replace('/', "%2F"))
        .ok_or_else(|| Refusal::invalid(format!("'{segment}' is not a valid part of a name.")))
}

pub fn parse_body(bytes: &[u8]) -> Result<Value> {
    if bytes.len() > MAX_BODY_BYTES {
        return Err(Refusal::too_large(format!(
            "Request payload size exceeds the limit: {MAX_BODY_BYTES} bytes."
        )));
    }
    let why = match serde_json::from_slice(bytes) {
        Ok(Value::Object(body)) => return Ok(body.into()),
        Ok(Value::Null) => return Ok(Map::new().into()),
        Err(_) if bytes.trim_ascii().is_empty() => return Ok(Map::new().into()),
        Ok(_) => "The body must be an object.".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Refusal::invalid(format!("Invalid JSON payload received. {why}")).reason("parseError"))
}
