//! Uploads in several requests. A session owns its chunks until the last one makes the object.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{Method as Verb, Response, StatusCode};
use serde_json::json;

use super::route::Reply;
use super::{API, ObjectCall, invalid, upload};
use crate::cloud::json_response;
use crate::fields::{entries, or_default, text};
use crate::formats::bytes;
use crate::kind::Kind;
use crate::refusal::Refusal;
use crate::store::Tx;
use crate::{resource, router};

pub static UPLOAD: Kind = Kind::new(&API, "Upload", "b/*/uploads");

pub fn start(tx: &Tx, call: &ObjectCall) -> Reply {
    let mut given = router::parse_body(call.request.body())?;
    or_default(&mut given["contentType"], call.header("x-upload-content-type"));
    upload::permitted_name(tx, call, &given)?;
    let (id, bucket) = (tx.next_id(), &call.bucket);
    let session = json!({"_given": given, "_query": call.query, "_size": 0});
    let name = format!("{}/uploads/{id}", bucket.name);
    resource::put(tx, &UPLOAD, &name, Some(&bucket.name), session)?;
    let url = format!(
        "https://{}/upload/storage/v1/b/{}/o?uploadType=resumable&upload_id={id}",
        call.request.uri().host().unwrap_or(API.host),
        text(&bucket.body["name"])
    );
    Response::builder().header("location", url).body(Vec::new()).map_err(Refusal::invalid)
}

pub fn proceed(tx: &Tx, call: &ObjectCall) -> Reply {
    let id = call.number("upload_id")?.unwrap_or_default();
    let name = format!("{}/uploads/{id}", call.bucket.name);
    let mut session = tx.peek(&name)?.ok_or_else(|| Refusal::not_found("No such upload."))?;
    if call.request.method() == Verb::DELETE {
        resource::remove(tx, &name, &session.kind)?;
        return Response::builder().status(499).body(Vec::new()).map_err(Refusal::invalid);
    }
    let (chunk, chunks) = (call.request.body(), format!("{name}/chunks"));
    let mut size = session.body["_size"].as_u64().unwrap_or_default() as usize;
    let extent = call.header("content-range").map_or(Some((0, Some(chunk.len()))), extent);
    let Some((first, total)) = extent.filter(|(first, _)| *first <= size) else {
        return invalid(format!("The Content-Range must continue from byte {size}."));
    };
    // A client that repeats a chunk sends bytes that are here already.
    if let Some(new) = chunk.get(size - first..).filter(|new| !new.is_empty()) {
        let body = json!({"_content": BASE64_STANDARD.encode(new)});
        resource::put(tx, &UPLOAD, &format!("{chunks}/{size:020}"), Some(&name), body)?;
        size += new.len();
        upload::check_size(size)?;
        session.body["_size"] = size.into();
        session = resource::put(tx, &UPLOAD, &name, session.owner.as_deref(), session.body)?;
    }
    match total {
        Some(total) if total < size => {
            return invalid("The upload is larger than its stated size.");
        }
        Some(total) if total == size => {}
        _ => return incomplete(call, size),
    }
    let mut content = Vec::with_capacity(size);
    for chunk in tx.members(&chunks)? {
        content.extend(bytes("content", &chunk.body["_content"])?);
    }
    resource::remove(tx, &name, &session.kind)?;
    let query = entries(&session.body["_query"]).map(|(k, v)| (k.to_owned(), text(v).to_owned()));
    let begun = ObjectCall {
        bucket: call.bucket.clone(),
        project: call.project.clone(),
        object: String::new(),
        query: query.collect(),
        request: call.request,
    };
    Ok(json_response(&upload::write(tx, &begun, &session.body["_given"], &content)?))
}

/// The first byte of a chunk, and the size of the object if the client knows it by now.
fn extent(header: &str) -> Option<(usize, Option<usize>)> {
    let (range, total) = header.strip_prefix("bytes ")?.split_once('/')?;
    let first = if range == "*" { 0 } else { range.split_once('-')?.0.parse().ok()? };
    Some((first, if total == "*" { None } else { Some(total.parse().ok()?) }))
}

fn incomplete(call: &ObjectCall, size: usize) -> Reply {
    // Go's client would follow a 308 as a redirect, so it asks for the status in a header.
    let mut response = match call.header("x-guploader-no-308") {
        Some("yes") => Response::builder().header("x-http-status-code-override", "308"),
        _ => Response::builder().status(StatusCode::PERMANENT_REDIRECT),
    };
    if size > 0 {
        response = response.header("range", format!("bytes=0-{}", size - 1));
    }
    response.body(Vec::new()).map_err(Refusal::invalid)
}
