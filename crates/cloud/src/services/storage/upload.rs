//! Writing an object in one request.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Response;
use serde_json::{Value, json};

use super::objects::{OBJECT, check_generation, full_name};
use super::{ObjectCall, encryption};
use crate::cloud::json_response;
use crate::refusal::{Refusal, Result};
use crate::resource;
use crate::store::{Record, Tx};

const MAX_UPLOAD_BYTES: usize = 64 << 20;
const MAX_NAME_BYTES: usize = 1024;

pub fn insert(tx: &Tx, call: &ObjectCall, bucket: &Record) -> Result<Response<Vec<u8>>> {
    if call.body.len() > MAX_UPLOAD_BYTES {
        let why = format!("The embedded cloud takes uploads of up to {MAX_UPLOAD_BYTES} bytes.");
        return Err(Refusal::too_large(why));
    }
    let (given, content) = match call.parameter("uploadType").unwrap_or("media") {
        "media" => (json!({"contentType": call.header("content-type")}), call.body),
        "multipart" => multipart(call).ok_or_else(|| {
            Refusal::invalid("The body must have two parts: JSON metadata, then the content.")
        })?,
        other => return Err(Refusal::unimplemented(format!("uploads of the type '{other}'"))),
    };
    let name = (call.parameter("name").or(given["name"].as_str()))
        .ok_or_else(|| Refusal::invalid("Required parameter: name").reason("required"))?;
    if name.len() > MAX_NAME_BYTES || matches!(name, "" | "." | "..") || name.contains(['\r', '\n'])
    {
        return Err(Refusal::invalid("The specified object name is not valid.").reason("invalid"));
    }
    let checksum = BASE64_STANDARD.encode(crc32c::crc32c(content).to_be_bytes());
    if given["crc32c"].as_str().is_some_and(|given| given != checksum) {
        let why = "The provided CRC32C does not match the uploaded data.";
        return Err(Refusal::invalid(why).reason("invalid"));
    }
    let full_name = full_name(bucket, name);
    check_generation(call, tx.peek(&full_name)?.as_ref())?;
    let mut object = json!({
        "kind": "storage#object",
        "bucket": bucket.body["name"],
        "name": name,
        // Generations are unique, and positive as signed numbers, but in no order.
        "generation": (tx.next_id() % i64::MAX as u64 + 1).to_string(),
        "metageneration": "1",
        "contentType": given["contentType"].as_str().unwrap_or("application/octet-stream"),
        "storageClass": bucket.body["storageClass"],
        "size": content.len().to_string(),
        "crc32c": checksum,
        "timeCreated": tx.timestamp(),
        "updated": tx.timestamp(),
        "content": BASE64_STANDARD.encode(content),
    });
    encryption::note_key(call, &bucket.body, &mut object)?;
    Ok(json_response(&OBJECT.show(tx, resource::put(tx, &OBJECT, &full_name, None, object)?)?))
}

/// The metadata and the content of a `multipart/related` body.
fn multipart<'a>(call: &ObjectCall<'a>) -> Option<(Value, &'a [u8])> {
    let (_, boundary) = call.header("content-type")?.split_once("boundary=")?;
    let delimiter = format!("\r\n--{}", boundary.split(';').next()?.trim_matches(['"', '\'']));
    let part = |bytes| split(split(bytes, "\r\n\r\n")?.1, &delimiter);
    let (metadata, rest) = part(split(call.body, delimiter.trim_start())?.1)?;
    let (content, end) = part(rest)?;
    Some((serde_json::from_slice(metadata).ok()?, content)).filter(|_| end.starts_with(b"--"))
}

fn split<'a>(bytes: &'a [u8], mark: &str) -> Option<(&'a [u8], &'a [u8])> {
    let at = bytes.windows(mark.len()).position(|window| window == mark.as_bytes())?;
    Some((&bytes[..at], &bytes[at + mark.len()..]))
}
