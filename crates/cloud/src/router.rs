//! From a URL to a method of a declared kind.

use std::borrow::Cow;
use std::collections::HashMap;

use http::{Request, Uri};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::call::{Call, Project};
use crate::kind::{Api, Handler, Kind, Method};
use crate::refusal::{Refusal, Result};
use crate::services::{self, APIS};
use crate::store::Tx;

const MAX_BODY_BYTES: usize = 1 << 20;
/// The host that serves several APIs, each under a root that starts with its name.
const SHARED_HOST: &str = "www.googleapis.com";

/// All that can be known of a request without the store.
pub struct Route {
    kind: &'static Kind,
    method: &'static Method,
    root: &'static str,
    segments: Vec<String>,
    query: HashMap<String, String>,
    body: Value,
}

pub fn api(uri: &Uri) -> Option<&'static Api> {
    let host = uri.host()?;
    let first_segment = uri.path().split('/').nth(1);
    APIS.iter().copied().find(|api| {
        host.eq_ignore_ascii_case(api.host)
            || host == SHARED_HOST && api.host.split('.').next() == first_segment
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
        let (root, path) = (api.roots.iter())
            .find_map(|root| {
                let path = uri.path().strip_prefix('/')?.strip_prefix(root)?.strip_prefix('/')?;
                Some((*root, path))
            })
            .ok_or_else(absent)?;
        let (kind, method, name) = (api.kinds.iter())
            .flat_map(|kind| kind.methods.iter().map(move |method| (*kind, method)))
            .filter(|(_, method)| method.verb == request.method())
            .find_map(|(kind, method)| {
                let name = path.strip_suffix(method.suffix)?;
                matches(kind.path, method.on_object, name).then_some((kind, method, name))
            })
            .ok_or_else(absent)?;
        Ok(Self {
            kind,
            method,
            root,
            segments: name.split('/').map(decode).collect::<Result<_>>()?,
            query: query(uri),
            body: parse_body(request.body())?,
        })
    }

    /// Brings into being the project, organisation or billing account that the URL names.
    pub fn resolve(self, tx: &Tx) -> Result<(Call, Handler)> {
        let Self { kind, method, root, mut segments, query, body } = self;
        let mut project = Project::default();
        if let [collection, id, ..] = segments.as_mut_slice()
            && !(id == "-" && kind.any_project && method.on_object)
            && let Some(named) = services::spring(tx, collection, id)?
        {
            (kind.api.prepare)(tx, &named)?;
            id.clone_from(&named.id);
            project = named;
        }
        let id = segments.pop_if(|_| method.on_object).unwrap_or_default();
        services::check_locations(&segments)?;
        let collection = kind.api.full_name(&segments.join("/"));
        let (verb, suffix) = (&method.verb, method.suffix);
        Ok((
            Call { kind, root, project, collection, id, verb, suffix, query, body },
            method.handler,
        ))
    }
}

/// Whether `name` is the collection `pattern` or, with `object`, one of its members.
pub fn matches(pattern: &str, object: bool, name: &str) -> bool {
    let mut segments = name.split('/');
    let fits = pattern.split('/').chain(object.then_some("*")).all(|expected| {
        segments.next().is_some_and(|s| if expected == "*" { is_id(s) } else { s == expected })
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

fn decode(segment: &str) -> Result<String> {
    (percent_decode_str(segment).decode_utf8().ok())
        .filter(|decoded| !decoded.contains('/'))
        .map(Cow::into_owned)
        .ok_or_else(|| Refusal::invalid(format!("'{segment}' is not a valid part of a name.")))
}

fn parse_body(bytes: &[u8]) -> Result<Value> {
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
