//! The bytes of an object: where they come from, and how they are sent.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use md5::{Digest, Md5};
use serde_json::Value as Json;
use sha2::Sha256;
use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::Pattern;
use crate::runtime::Context;

const UPLOAD: Pattern = Pattern("upload/storage/v1/b/{bucket}/o?uploadType=multipart");

/// The starts of files by which Go's client, and so the official provider, names their type.
const SIGNATURES: [(&[u8], &str); 8] = [
    (b"PK\x03\x04", "application/zip"),
    (b"\x1f\x8b\x08", "application/x-gzip"),
    (b"%PDF-", "application/pdf"),
    (b"\x89PNG\r\n\x1a\n", "image/png"),
    (b"\xff\xd8\xff", "image/jpeg"),
    (b"GIF8", "image/gif"),
    (b"\0asm", "application/wasm"),
    (b"<?xml", "text/xml; charset=utf-8"),
];
const HTML_TAGS: [&str; 17] = [
    "!doctype html",
    "html",
    "head",
    "script",
    "iframe",
    "h1",
    "div",
    "font",
    "table",
    "a",
    "style",
    "title",
    "b",
    "body",
    "br",
    "p",
    "!--",
];

pub fn read(object: &Value) -> Result<Vec<u8>> {
    match object.text("source") {
        "" => Ok(object.text("content").into()),
        path => std::fs::read(path)
            .map_err(|error| Error::new(format!("The source {path:?} cannot be read: {error}."))),
    }
}

pub fn md5(content: &[u8]) -> String {
    BASE64_STANDARD.encode(Md5::digest(content))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn usual_type(content: &[u8]) -> &'static str {
    let start = &content[..content.len().min(512)];
    let opens = |tag: &&str| {
        let rest = start.trim_ascii_start().strip_prefix(b"<").unwrap_or_default();
        rest.split_at_checked(tag.len()).is_some_and(|(name, rest)| {
            name.eq_ignore_ascii_case(tag.as_bytes()) && matches!(rest.first(), Some(b' ' | b'>'))
        })
    };
    match SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature)) {
        Some((_, name)) => name,
        None if HTML_TAGS.iter().any(opens) => "text/html; charset=utf-8",
        None if start.iter().any(|byte| matches!(byte, 0..=8 | 11 | 14..=26 | 28..=31)) => {
            "application/octet-stream"
        }
        None => "text/plain; charset=utf-8",
    }
}

/// Sends a request with the object's own encryption key, if it has one, and gives the JSON answer.
pub fn send(
    context: &Context,
    object: &Value,
    (method, url): (Method, &str),
    (content_type, body): (&str, &[u8]),
) -> Result<Json> {
    let (mut headers, hash) = (vec![("content-type", content_type)], &mut String::new());
    if let Some(encryption) = object.items("customer_encryption").first() {
        let key = encryption.text("encryption_key");
        *hash =
            BASE64_STANDARD.encode(Sha256::digest(BASE64_STANDARD.decode(key).unwrap_or_default()));
        headers.extend([
            ("x-goog-encryption-algorithm", encryption.text("encryption_algorithm")),
            ("x-goog-encryption-key", key),
            ("x-goog-encryption-key-sha256", hash.as_str()),
        ]);
    }
    let answer = context.client.exchange(method, url, &headers, body)?;
    serde_json::from_slice(answer.body()).map_err(|_| Error::new("Google's answer is not JSON."))
}

pub fn upload(context: &Context, object: &Value, metadata: &Json, content: &[u8]) -> Result<Json> {
    // No content holds its own hash.
    let boundary = hex(&Sha256::digest(content));
    let sort = metadata["contentType"].as_str().map(|sort| format!("Content-Type: {sort}\r\n"));
    let head = format!(
        "--{boundary}\r\nContent-Type: application/json\r\n\r\n{metadata}\r\n--{boundary}\r\n{}\r\n",
        sort.unwrap_or_default()
    );
    let body = [head.as_bytes(), content, format!("\r\n--{boundary}--\r\n").as_bytes()].concat();
    let url = format!("https://storage.googleapis.com/{}", UPLOAD.path(object)?);
    let content_type = format!("multipart/related; boundary={boundary}");
    send(context, object, (Method::POST, &url), (&content_type, &body))
}
