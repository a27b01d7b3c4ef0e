//! Calls on objects. Their names hold slashes and their bodies are not JSON, so they do not fit
//! the router of declared methods.

use std::collections::HashMap;

use http::{Method as Verb, Request, Response};
use percent_encoding::percent_decode_str;

use super::{API, BUCKET, download, object_list, objects, peek_bucket, resumable, upload};
use crate::call::Project;
use crate::fields::text;
use crate::guards::{apis, callers};
use crate::refusal::{Refusal, Result};
use crate::store::{Record, Tx, View};
use crate::{router, services};

/// Parameters that would change the answer, and that nothing here reads.
const NOT_SERVED: [&str; 4] = ["filter", "includeTrailingDelimiter", "matchGlob", "softDeleted"];

pub type Reply = Result<Response<Vec<u8>>>;
type Handler = fn(&Tx, &ObjectCall) -> Reply;

pub struct ObjectCall<'a> {
    pub bucket: Record,
    /// Empty for a bucket that belongs to no project.
    pub project: Project,
    /// Empty in a call on the collection.
    pub object: String,
    pub query: HashMap<String, String>,
    pub request: &'a Request<Vec<u8>>,
}

pub fn answer(tx: &Tx, request: &Request<Vec<u8>>) -> Option<Reply> {
    let (path, query) = (request.uri().path(), router::query(request.uri()));
    let wants_media = query.get("alt").is_some_and(|alt| alt == "media");
    let segments: Vec<&str> = path.split('/').skip(1).collect();
    let (handler, bucket, object): (Handler, _, _) = match (request.method(), &*segments) {
        (_, ["upload", "storage", "v1", "b", bucket, "o"]) if query.contains_key("upload_id") => {
            (resumable::proceed, bucket, "")
        }
        (&Verb::POST, ["upload", "storage", "v1", "b", bucket, "o"])
        | (&Verb::POST, ["resumable", "upload", "storage", "v1", "b", bucket, "o"]) => {
            (upload::insert, bucket, "")
        }
        (&Verb::GET, ["storage", "v1", "b", bucket, "o"]) => (object_list::list, bucket, ""),
        (&Verb::GET, ["download", "storage", "v1", "b", bucket, "o", object]) => {
            (download::content, bucket, *object)
        }
        (verb, ["storage", "v1", "b", bucket, "o", object]) => match *verb {
            Verb::GET if wants_media => (download::content, bucket, *object),
            Verb::GET => (objects::get, bucket, *object),
            Verb::PATCH | Verb::PUT => (objects::change, bucket, *object),
            Verb::DELETE => (objects::delete, bucket, *object),
            _ => return None,
        },
        (&Verb::POST, ["storage", "v1", "b", from, "o", source, how, "b", to, "o", object])
            if matches!(*how, "copyTo" | "rewriteTo") =>
        {
            let copy = || {
                let target = ObjectCall::open(tx, request, to, object)?;
                let source = ObjectCall::open(tx, request, from, source)?;
                upload::copy(tx, source, &target, *how == "rewriteTo")
            };
            return Some(copy());
        }
        (_, ["storage" | "upload" | "download" | "batch", ..]) => return None,
        // The XML API's form, in which Google's Go client downloads.
        (&Verb::GET, [bucket, _, ..]) => (download::content, bucket, &path[bucket.len() + 2..]),
        _ => return None,
    };
    Some(ObjectCall::open(tx, request, bucket, object).and_then(|call| handler(tx, &call)))
}

impl<'a> ObjectCall<'a> {
    fn open(
        view: &View,
        request: &'a Request<Vec<u8>>,
        bucket: &str,
        object: &str,
    ) -> Result<Self> {
        view.find(&API.full_name(&format!("b/{bucket}")))?;
        let bucket = peek_bucket(view, bucket)?.ok_or_else(|| (BUCKET.missing)(bucket))?;
        let project = services::project(view, text(&bucket.body["projectNumber"]))?;
        if let Some(project) = &project {
            apis::require_enabled(view, project, API.host)?;
        }
        let object = percent_decode_str(object).decode_utf8().map_err(Refusal::invalid)?.into();
        let (project, query) = (project.unwrap_or_default(), router::query(request.uri()));
        let call = Self { bucket, project, object, query, request };
        let is_set = |name: &&str| {
            call.parameter(name).is_some_and(|value| !value.eq_ignore_ascii_case("false"))
        };
        match NOT_SERVED.into_iter().find(is_set) {
            Some(name) => Err(Refusal::unimplemented(format!("the parameter {name}"))),
            None => Ok(call),
        }
    }

    /// The full name of one of the bucket's objects.
    pub fn name_of(&self, object: &str) -> String {
        format!("{}/o/{object}", self.bucket.name)
    }

    /// Refuses a named caller who may not do `verb` to the object, or to the bucket's objects.
    pub fn require(&self, view: &View, verb: &str, object: &str) -> Result<()> {
        let name = if object.is_empty() { self.bucket.name.clone() } else { self.name_of(object) };
        callers::require(view, &format!("storage.objects.{verb}"), &name)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.parameter(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn number(&self, name: &str) -> Result<Option<u64>> {
        let parse =
            |text: &str| text.parse().map_err(|_| Refusal::parameter(name, text, "Not a number."));
        self.parameter(name).map(parse).transpose()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.request.headers().get(name)?.to_str().ok()
    }
}
