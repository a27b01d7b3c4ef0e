//! Calls on objects. Their names hold slashes and their bodies are not JSON, so they do not fit
//! the router of declared methods.

use std::collections::HashMap;

use http::{HeaderMap, Method as Verb, Request, Response};
use percent_encoding::percent_decode_str;

use super::buckets::BUCKET;
use super::{API, objects, upload};
use crate::refusal::{Refusal, Result};
use crate::router;
use crate::store::{Record, Tx};

/// Parameters that would change the answer, and that nothing here reads.
const NOT_SERVED: [&str; 8] = [
    "endOffset",
    "ifGenerationNotMatch",
    "ifMetagenerationMatch",
    "ifMetagenerationNotMatch",
    "includeTrailingDelimiter",
    "matchGlob",
    "startOffset",
    "versions",
];

type Handler = fn(&Tx, &ObjectCall, &Record) -> Result<Response<Vec<u8>>>;

pub struct ObjectCall<'a> {
    handler: Handler,
    bucket: &'a str,
    /// Empty in a call on the collection.
    pub(super) object: String,
    query: HashMap<String, String>,
    pub(super) headers: &'a HeaderMap,
    pub(super) body: &'a [u8],
}

impl<'a> ObjectCall<'a> {
    pub fn of(request: &'a Request<Vec<u8>>) -> Option<Self> {
        let (path, query) = (request.uri().path(), router::query(request.uri()));
        let wants_media = query.get("alt").is_some_and(|alt| alt == "media");
        let segments: Vec<&str> = path.split('/').skip(1).collect();
        let (handler, bucket, object): (Handler, _, _) = match (request.method(), &*segments) {
            (&Verb::POST, ["upload", "storage", "v1", "b", bucket, "o"]) => {
                (upload::insert, bucket, "")
            }
            (&Verb::GET, ["storage", "v1", "b", bucket, "o"]) => (objects::list, bucket, ""),
            (&Verb::GET, ["storage", "v1", "b", bucket, "o", object])
            | (&Verb::GET, ["download", "storage", "v1", "b", bucket, "o", object]) => {
                (if wants_media { objects::download } else { objects::get }, bucket, *object)
            }
            (&Verb::DELETE, ["storage", "v1", "b", bucket, "o", object]) => {
                (objects::delete, bucket, *object)
            }
            (_, ["storage" | "upload" | "download" | "batch", ..]) => return None,
            // The XML API's form, in which Google's Go client downloads.
            (&Verb::GET, [bucket, _, ..]) => (objects::download, bucket, &path[bucket.len() + 2..]),
            _ => return None,
        };
        let object = percent_decode_str(object).decode_utf8().ok()?.into_owned();
        Some(Self {
            handler,
            bucket,
            object,
            query,
            headers: request.headers(),
            body: request.body(),
        })
    }

    pub fn answer(&self, tx: &Tx) -> Result<Response<Vec<u8>>> {
        let is_set = |name: &&str| self.parameter(name).is_some_and(|value| value != "false");
        if let Some(name) = NOT_SERVED.into_iter().find(is_set) {
            return Err(Refusal::unimplemented(format!("the parameter {name}")));
        }
        let name = API.full_name(&format!("b/{}", self.bucket));
        let bucket = tx.find(&name)?.filter(|found| found.kind == BUCKET.full_name());
        (self.handler)(tx, self, &bucket.ok_or_else(|| (BUCKET.missing)(&name))?)
    }

    pub(super) fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(super) fn number(&self, name: &str) -> Result<Option<u64>> {
        let parse =
            |text: &str| text.parse().map_err(|_| Refusal::parameter(name, text, "Not a number."));
        self.parameter(name).map(parse).transpose()
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
