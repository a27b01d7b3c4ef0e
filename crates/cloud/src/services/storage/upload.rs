//! Writing an object, from a request or from another object.

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use serde_json::{Value, json};

use super::buckets::CLASSES;
use super::route::Reply;
use super::{ObjectCall, encryption, invalid, objects, resumable};
use crate::cloud::json_response;
use crate::fields::{or_default, text};
use crate::formats::bytes;
use crate::refusal::{Refusal, Result};
use crate::store::Tx;
use crate::{router, update};

const MAX_OBJECT_BYTES: usize = 64 << 20;
const MAX_NAME_BYTES: usize = 1024;

pub fn insert(tx: &Tx, call: &ObjectCall) -> Reply {
    let (given, content) = match call.parameter("uploadType").unwrap_or("media") {
        "media" => (json!({"contentType": call.header("content-type")}), &call.request.body()[..]),
        "multipart" => multipart(call).ok_or_else(|| {
            Refusal::invalid("The body must have two parts: JSON metadata, then the content.")
        })?,
        "resumable" => return resumable::start(tx, call),
        other => return invalid(format!("'{other}' is not a type of upload.")),
    };
    Ok(json_response(&write(tx, call, &given, content)?))
}

pub fn check_size(size: usize) -> Result<()> {
    if size > MAX_OBJECT_BYTES {
        let why = format!("The embedded cloud takes uploads of up to {MAX_OBJECT_BYTES} bytes.");
        return Err(Refusal::too_large(why));
    }
    Ok(())
}

/// The name of the object to write, if the caller may write it.
pub fn permitted_name<'a>(tx: &Tx, call: &'a ObjectCall, given: &'a Value) -> Result<&'a str> {
    let in_path = Some(call.object.as_str()).filter(|name| !name.is_empty());
    let name = (in_path.or(call.parameter("name")).or(given["name"].as_str()))
        .ok_or_else(|| Refusal::invalid("Required parameter: name").reason("required"))?;
    if name.len() > MAX_NAME_BYTES || matches!(name, "" | "." | "..") || name.contains(['\r', '\n'])
    {
        return invalid("The specified object name is not valid.");
    }
    call.require(tx, "create", name)?;
    Ok(name)
}

/// Makes `content` the live version of an object, and gives its metadata.
pub fn write(tx: &Tx, call: &ObjectCall, given: &Value, content: &[u8]) -> Result<Value> {
    check_size(content.len())?;
    let (name, bucket) = (permitted_name(tx, call, given)?, &call.bucket.body);
    let class = given["storageClass"].as_str().unwrap_or(text(&bucket["storageClass"]));
    if !CLASSES.contains(&class) {
        return invalid(format!("'{class}' is not a storage class."));
    }
    let mut object = json!({
        "kind": "storage#object",
        "bucket": bucket["name"],
        "name": name,
        // Generations are unique, and positive as signed numbers, but in no order.
        "generation": (tx.next_id() % i64::MAX as u64 + 1).to_string(),
        "storageClass": class,
        "size": content.len().to_string(),
        "crc32c": BASE64_STANDARD.encode(crc32c::crc32c(content).to_be_bytes()),
        "md5Hash": BASE64_STANDARD.encode(Md5::digest(content)),
        "timeCreated": tx.timestamp(),
        "timeStorageClassUpdated": tx.timestamp(),
        "content": BASE64_STANDARD.encode(content),
    });
    update::merge(&mut object, objects::read_metadata(tx, call, given)?);
    for field in ["crc32c", "md5Hash", "generation"] {
        match given[field].as_str() {
            // A load may know an object's checksums and not its content.
            Some(known) if tx.is_loading() => object[field] = known.into(),
            Some(claimed) if field != "generation" && object[field] != claimed => {
                return invalid(format!("The provided {field} does not match the uploaded data."));
            }
            _ => {}
        }
    }
    if bucket["defaultEventBasedHold"] == true && !tx.is_loading() {
        or_default(&mut object["eventBasedHold"], true);
    }
    let key = call.parameter("kmsKeyName").or(call.parameter("destinationKmsKeyName"));
    encryption::note_key(tx, call, key.unwrap_or(text(&given["kmsKeyName"])), &mut object)?;

    let live = tx.peek(&call.name_of(name))?;
    objects::check_preconditions(call, live.as_ref())?;
    if let Some(live) = live {
        call.require(tx, "delete", name)?;
        objects::retire(tx, call, live, true)?;
    }
    objects::save(tx, call, &call.name_of(name), object)
}

/// Answers `copyTo`, or with `is_rewrite` answers `rewriteTo`, which always takes one step.
pub fn copy(tx: &Tx, mut source: ObjectCall, target: &ObjectCall, is_rewrite: bool) -> Reply {
    // The parameters that are about the source say so in their names.
    let about_source = |(name, value): (String, String)| match name.as_str() {
        "sourceGeneration" => Some(("generation".to_owned(), value)),
        _ => Some((format!("if{}", name.strip_prefix("ifSource")?), value)),
    };
    source.query = source.query.into_iter().filter_map(about_source).collect();
    let original = objects::target(tx, &source, "get")?.body;
    encryption::check_key(tx, &source, &original)?;
    let mut given = objects::read_metadata(tx, &source, &original)?;
    let unprotected = json!({"retention": null, "temporaryHold": null, "eventBasedHold": null});
    update::merge(&mut given, unprotected);
    update::merge(&mut given, router::parse_body(target.request.body())?);
    let object = write(tx, target, &given, &bytes("content", &original["content"])?)?;
    Ok(json_response(&match is_rewrite {
        false => object,
        true => json!({
            "kind": "storage#rewriteResponse",
            "done": true,
            "objectSize": object["size"],
            "totalBytesRewritten": object["size"],
            "resource": object,
        }),
    }))
}

/// The metadata and the content of a `multipart/related` body.
fn multipart<'a>(call: &ObjectCall<'a>) -> Option<(Value, &'a [u8])> {
    let (_, boundary) = call.header("content-type")?.split_once("boundary=")?;
    let boundary = format!("--{}", boundary.split(';').next()?.trim_matches(['"', '\'']));
    let (_, parts) = split(call.request.body(), &boundary)?;
    // gcloud ends its lines without a carriage return.
    let newline = if parts.starts_with(b"\n") { "\n" } else { "\r\n" };
    let part = |bytes| {
        let (head, rest) = split(bytes, &newline.repeat(2))?;
        Some((head, split(rest, &format!("{newline}{boundary}"))?))
    };
    let (_, (metadata, rest)) = part(parts)?;
    let (head, (content, end)) = part(rest)?;
    let mut metadata = router::parse_body(metadata).ok()?;
    let mut headers = str::from_utf8(head).ok()?.lines().filter_map(|line| line.split_once(':'));
    if let Some((_, sort)) = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
        or_default(&mut metadata["contentType"], sort.trim());
    }
    end.starts_with(b"--").then_some((metadata, content))
}

fn split<'a>(bytes: &'a [u8], mark: &str) -> Option<(&'a [u8], &'a [u8])> {
    let at = bytes.windows(mark.len()).position(|window| window == mark.as_bytes())?;
    Some((&bytes[..at], &bytes[at + mark.len()..]))
}
