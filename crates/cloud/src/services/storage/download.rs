//! The content of objects, whole or in a range.

use std::ops::Range;

use http::{Response, StatusCode};

use super::route::Reply;
use super::{ObjectCall, encryption, objects};
use crate::fields::text;
use crate::formats::bytes;
use crate::refusal::Refusal;
use crate::store::Tx;

pub fn content(tx: &Tx, call: &ObjectCall) -> Reply {
    let object = objects::target(tx, call, "get")?.body;
    encryption::check_key(tx, call, &object)?;
    let mut content = bytes("content", &object["content"])?;
    let hashes = [("crc32c", "crc32c"), ("md5", "md5Hash")]
        .into_iter()
        .filter_map(|(name, field)| Some(format!("{name}={}", object[field].as_str()?)));
    let mut response = Response::builder()
        .header(
            "content-type",
            object["contentType"].as_str().unwrap_or("application/octet-stream"),
        )
        .header("x-goog-generation", text(&object["generation"]))
        .header("x-goog-metageneration", text(&object["metageneration"]))
        .header("x-goog-hash", hashes.collect::<Vec<_>>().join(","));
    if let Some(encoding) = object["contentEncoding"].as_str() {
        response = response.header("content-encoding", encoding);
    }
    let size = content.len();
    if let Some(range) = call.header("range").and_then(|header| range(header, size))
        && size > 0
    {
        if range.is_empty() {
            let mut refusal = Refusal::invalid("The requested range cannot be satisfied.");
            refusal.code = StatusCode::RANGE_NOT_SATISFIABLE;
            return Err(refusal.reason("requestedRangeNotSatisfiable"));
        }
        let extent = format!("bytes {}-{}/{size}", range.start, range.end - 1);
        response = response.status(StatusCode::PARTIAL_CONTENT).header("content-range", extent);
        content = content[range].to_vec();
    }
    response.body(content).map_err(Refusal::invalid)
}

/// HTTP has a server ignore a range that it cannot read.
fn range(header: &str, size: usize) -> Option<Range<usize>> {
    Some(match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", count) => size.saturating_sub(count.parse().ok()?)..size,
        (first, "") => first.parse().ok()?..size,
        (first, last) => {
            first.parse().ok()?..size.min(last.parse::<usize>().ok()?.saturating_add(1))
        }
    })
}
