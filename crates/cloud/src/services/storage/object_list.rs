//! Lists of objects, folded at a delimiter.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as TOKEN, Engine};
use serde_json::{Value, json};

use super::ObjectCall;
use super::objects::{OBJECT, VERSION_MARK};
use super::route::Reply;
use crate::cloud::json_response;
use crate::refusal::Refusal;
use crate::store::Tx;

const MAX_PAGE: u64 = 1000;

/// A token holds the least name that the next page can start with.
pub fn list(tx: &Tx, call: &ObjectCall) -> Reply {
    call.require(tx, "list", "")?;
    let prefix = call.parameter("prefix").unwrap_or_default();
    let size =
        call.number("maxResults")?.filter(|size| *size > 0).unwrap_or(MAX_PAGE).min(MAX_PAGE);
    let mut from = match call.parameter("pageToken") {
        None => prefix.max(call.parameter("startOffset").unwrap_or_default()).to_owned(),
        Some(token) => (TOKEN.decode(token).ok().and_then(|bytes| String::from_utf8(bytes).ok()))
            .filter(|from| from.starts_with(prefix))
            .ok_or_else(|| Refusal::parameter("pageToken", token, "Not a token of this list."))?,
    };
    let (start, mut page) = (call.name_of(prefix), json!({"kind": "storage#objects"}));
    let end = call.parameter("endOffset").map(|end| call.name_of(end));
    let (mut items, mut folders) = (Vec::new(), Vec::<Value>::new());
    while let Some(object) = tx.first_from(&call.name_of(&from))?
        && let Some(rest) = object.name.strip_prefix(&start)
        && end.as_ref().is_none_or(|end| object.name < *end)
    {
        let own = rest.split(VERSION_MARK).next().unwrap_or_default();
        if own != rest && !call.is_on("versions") {
            from = format!("{prefix}{own}{VERSION_MARK}{}", char::MAX);
            continue;
        }
        if (items.len() + folders.len()) as u64 == size {
            page["nextPageToken"] = TOKEN.encode(from).into();
            break;
        }
        from = format!("{prefix}{rest}\0");
        match call.parameter("delimiter").and_then(|mark| Some(own.find(mark)? + mark.len())) {
            Some(end) => {
                let folder = format!("{prefix}{}", &own[..end]);
                from = from.max(format!("{folder}{}", char::MAX));
                folders.push(folder.into());
            }
            None => items.push(OBJECT.show(tx, object)?),
        }
    }
    for (member, list) in [("items", items), ("prefixes", folders)] {
        if !list.is_empty() {
            page[member] = list.into();
        }
    }
    Ok(json_response(&page))
}
