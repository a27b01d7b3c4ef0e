//! Lists: paging and filters.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as TOKEN, Engine};
use http::Method as Verb;
use serde_json::{Value, json};

use crate::call::Call;
use crate::kind::{Method, text};
use crate::refusal::{Refusal, Result};

pub const LIST: Method = Method::collection(Verb::GET, |tx, call| {
    call.parent(tx)?;
    let mut page = Page::new(call)?;
    let after = page.after.clone();
    tx.scan(&call.collection, call.kind.api.paging.newest_first, &after, |position, record| {
        Ok::<_, Refusal>(page.offer(position, call.show(tx, record)?))
    })?;
    Ok(page.finish())
});

/// Lists objects that are computed instead of stored. They must come in order of `name`.
pub fn computed(call: &Call, objects: impl Iterator<Item = Value>) -> Result<Value> {
    let mut page = Page::new(call)?;
    for object in objects {
        let name = text(&object["name"]).to_owned();
        if name > page.after && !page.offer(name, object) {
            break;
        }
    }
    Ok(page.finish())
}

/// A token holds the position of the last object given, so paging is stable under writes.
struct Page<'a> {
    call: &'a Call,
    size: usize,
    filter: Vec<Term<'a>>,
    after: String,
    items: Vec<Value>,
    has_more: bool,
}

impl<'a> Page<'a> {
    fn new(call: &'a Call) -> Result<Self> {
        let paging = &call.kind.api.paging;
        let size = call.parameter(paging.size_parameter).unwrap_or("0");
        let size = match size.parse::<usize>() {
            Ok(0) => paging.default_size,
            Ok(size) => size.min(paging.max_size),
            Err(_) => {
                return Err(Refusal::parameter(paging.size_parameter, size, "Must be a count."));
            }
        };
        let token = call.parameter("pageToken").unwrap_or_default();
        let after = match TOKEN.decode(token).ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
            Some(_) if token.is_empty() => Some(String::new()),
            Some(text) => text.strip_prefix(&format!("{} ", call.collection)).map(str::to_owned),
            None => None,
        };
        let after = after
            .ok_or_else(|| Refusal::parameter("pageToken", token, "Not a token of this list."))?;
        if let Some(order) = call.parameter("orderBy").filter(|order| *order != "name") {
            return Err(Refusal::unimplemented(format!("lists in the order '{order}'")));
        }
        let filter = call.parameter("filter").unwrap_or_default();
        let filter = parse_filter(filter)
            .ok_or_else(|| Refusal::unimplemented(format!("the list filter '{filter}'")))?;
        Ok(Self { call, size, filter, after, items: Vec::new(), has_more: false })
    }

    /// Returns whether the page wants to see more.
    fn offer(&mut self, position: String, mut object: Value) -> bool {
        (self.call.api.convert)(self.call.root, &mut object);
        if self.filter.iter().all(|term| term.admits(&object)) {
            self.has_more = self.items.len() == self.size;
            if !self.has_more {
                self.items.push(object);
                self.after = position;
            }
        }
        !self.has_more
    }

    fn finish(self) -> Value {
        let mut page = json!({});
        if self.has_more {
            let token = TOKEN.encode(format!("{} {}", self.call.collection, self.after));
            page["nextPageToken"] = token.into();
        }
        if !self.items.is_empty() {
            page["items"] = self.items.into();
        }
        (self.call.kind.api.paging.shape)(self.call, &mut page);
        page
    }
}

/// `path = value` or `path != value`.
struct Term<'a> {
    path: &'a str,
    equal: bool,
    value: &'a str,
}

impl Term<'_> {
    fn admits(&self, object: &Value) -> bool {
        let found = self.path.split('.').fold(object, |value, name| &value[name]);
        let is_value = |value: &Value| match value {
            Value::String(text) => text == self.value,
            other => self.value.parse::<Value>().is_ok_and(|wanted| wanted == *other),
        };
        self.equal == found.as_array().map_or_else(|| is_value(found), |l| l.iter().any(is_value))
    }
}

/// Reads comparisons joined by `AND` or by juxtaposition, each perhaps in parentheses.
fn parse_filter(filter: &str) -> Option<Vec<Term<'_>>> {
    let mut terms = Vec::new();
    let mut rest = filter.trim();
    while !rest.is_empty() {
        let inner = rest.strip_prefix('(');
        let (path, after) = inner.unwrap_or(rest).split_once('=')?;
        let (path, equal) = path.strip_suffix('!').map_or((path, true), |path| (path, false));
        let (path, after) = (path.trim(), after.trim_start());
        let (value, after) = match after.chars().next()? {
            quote @ ('"' | '\'') => after[1..].split_once(quote)?,
            _ => after.split_at(after.find([' ', ')']).unwrap_or(after.len())),
        };
        let is_plain = path.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
        if path.is_empty() || !is_plain || value.contains(['*', '\\']) {
            return None;
        }
        terms.push(Term { path, equal, value });
        rest = after.trim_start();
        if inner.is_some() {
            rest = rest.strip_prefix(')')?.trim_start();
        }
        rest = rest.strip_prefix("AND ").unwrap_or(rest).trim_start();
    }
    Some(terms)
}
