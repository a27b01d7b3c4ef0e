//! Reading, listing and deleting objects. Only the live generation of each is kept.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD as TOKEN, Engine};
use http::{Response, StatusCode};
use serde_json::{Value, json};

use super::{API, ObjectCall, encryption};
use crate::cloud::json_response;
use crate::kind::{Kind, last_segment, text, unset};
use crate::refusal::{Refusal, Result};
use crate::store::{Record, Tx};

const MAX_PAGE: u64 = 1000;

pub static OBJECT: Kind = Kind {
    index: |_, object, index| {
        index.holds.push(API.full_name(&format!("b/{}", text(&object["bucket"]))));
    },
    // The content is stored with the object, and only a download shows it.
    render: |_, object| {
        unset(&mut object.body, "content");
        Ok(())
    },
    ..Kind::new(&API, "Object", "b/*/o")
};

pub fn full_name(bucket: &Record, object: &str) -> String {
    format!("{}/o/{object}", bucket.name)
}

/// Holds the live object, if there is one, to the request's precondition. 0 stands for none.
pub fn check_generation(call: &ObjectCall, live: Option<&Record>) -> Result<()> {
    let actual = live.map_or("0", |object| text(&object.body["generation"]));
    match call.number("ifGenerationMatch")? {
        Some(expected) if expected.to_string() != actual => Err(Refusal::condition_not_met(
            "At least one of the pre-conditions you specified did not hold.",
        )),
        _ => Ok(()),
    }
}

fn target(tx: &Tx, call: &ObjectCall, bucket: &Record) -> Result<Record> {
    let is_wanted = |object: &Record| {
        call.parameter("generation").is_none_or(|wanted| object.body["generation"] == wanted)
    };
    let object = tx.find(&full_name(bucket, &call.object))?.filter(is_wanted).ok_or_else(|| {
        Refusal::not_found(format!(
            "No such object: {}/{}",
            last_segment(&bucket.name),
            call.object
        ))
    })?;
    check_generation(call, Some(&object))?;
    Ok(object)
}

pub fn get(tx: &Tx, call: &ObjectCall, bucket: &Record) -> Result<Response<Vec<u8>>> {
    Ok(json_response(&OBJECT.show(tx, target(tx, call, bucket)?)?))
}

pub fn download(tx: &Tx, call: &ObjectCall, bucket: &Record) -> Result<Response<Vec<u8>>> {
    let object = target(tx, call, bucket)?.body;
    encryption::check_key(call, &object)?;
    let content = BASE64_STANDARD.decode(text(&object["content"])).map_err(Refusal::invalid)?;
    Response::builder()
        .header("content-type", text(&object["contentType"]))
        .header("x-goog-generation", text(&object["generation"]))
        .header("x-goog-metageneration", text(&object["metageneration"]))
        .header("x-goog-hash", format!("crc32c={}", text(&object["crc32c"])))
        .body(content)
        .map_err(Refusal::invalid)
}

pub fn delete(tx: &Tx, call: &ObjectCall, bucket: &Record) -> Result<Response<Vec<u8>>> {
    tx.delete(&target(tx, call, bucket)?.name)?;
    let mut response = Response::default();
    *response.status_mut() = StatusCode::NO_CONTENT;
    Ok(response)
}

/// A token holds the least name that the next page can start with.
pub fn list(tx: &Tx, call: &ObjectCall, bucket: &Record) -> Result<Response<Vec<u8>>> {
    let prefix = call.parameter("prefix").unwrap_or_default();
    let size =
        call.number("maxResults")?.filter(|size| *size > 0).unwrap_or(MAX_PAGE).min(MAX_PAGE);
    let mut from = match call.parameter("pageToken") {
        None => prefix.to_owned(),
        Some(token) => (TOKEN.decode(token).ok().and_then(|bytes| String::from_utf8(bytes).ok()))
            .filter(|from| from.starts_with(prefix))
            .ok_or_else(|| Refusal::parameter("pageToken", token, "Not a token of this list."))?,
    };
    let (start, mut page) = (full_name(bucket, prefix), json!({"kind": "storage#objects"}));
    let (mut items, mut folders) = (Vec::new(), Vec::<Value>::new());
    while let Some(object) = tx.first_from(&full_name(bucket, &from))?
        && let Some(rest) = object.name.strip_prefix(&start)
    {
        if (items.len() + folders.len()) as u64 == size {
            page["nextPageToken"] = TOKEN.encode(from).into();
            break;
        }
        match call.parameter("delimiter").and_then(|mark| Some(rest.find(mark)? + mark.len())) {
            Some(end) => {
                let folder = format!("{prefix}{}", &rest[..end]);
                from = format!("{folder}{}", char::MAX).max(format!("{prefix}{rest}\0"));
                folders.push(folder.into());
            }
            None => {
                from = format!("{prefix}{rest}\0");
                items.push(OBJECT.show(tx, object)?);
            }
        }
    }
    for (member, list) in [("items", items), ("prefixes", folders)] {
        if !list.is_empty() {
            page[member] = list.into();
        }
    }
    Ok(json_response(&page))
}
