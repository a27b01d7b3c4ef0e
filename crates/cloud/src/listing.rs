//! Lists: paging, filters and order.

use std::cmp::Ordering;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as TOKEN, Engine};
use http::Method as Verb;
use serde_json::{Value, json};

use crate::call::Call;
use crate::fields::text;
use crate::filter::{self, Filter};
use crate::kind::Method;
use crate::refusal::{Refusal, Result};

pub const LIST: Method = Method::collection(Verb::GET, |tx, call| {
    call.parent(tx)?;
    let mut page = Page::new(call)?;
    let after = page.start().to_owned();
    // Objects made within one tick of the clock still come newest first.
    let newest_first =
        page.order.first().map_or(call.kind.api.paging.newest_first, |key| key.falls);
    tx.scan(&call.collection, newest_first, &after, |position, record| {
        Ok::<_, Refusal>(page.offer(position, call.show(tx, record)?))
    })?;
    Ok(page.finish())
});

/// Lists objects that are computed instead of stored. They must come in order of `name`.
pub fn computed(call: &Call, objects: impl Iterator<Item = Value>) -> Result<Value> {
    let mut page = Page::new(call)?;
    for object in objects {
        let name = text(&object["name"]).to_owned();
        if *name > *page.start() && !page.offer(name, object) {
            break;
        }
    }
    Ok(page.finish())
}

/// How many objects a page may hold.
pub fn size(call: &Call) -> Result<usize> {
    let paging = &call.kind.api.paging;
    let size = call.parameter(paging.size_parameter).unwrap_or("0");
    match size.parse::<usize>() {
        Ok(0) => Ok(paging.default_size),
        Ok(size) => Ok(size.min(paging.max_size)),
        Err(_) => Err(Refusal::parameter(paging.size_parameter, size, "Must be a count.")),
    }
}

pub fn token(list: &str, position: &str) -> String {
    TOKEN.encode(format!("{list} {position}"))
}

/// What the call's [`token`] holds. It is empty for the first page.
pub fn position(call: &Call, list: &str) -> Result<String> {
    let Some(token) = call.parameter("pageToken") else { return Ok(String::new()) };
    let decoded = TOKEN.decode(token).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    (decoded.and_then(|text| Some(text.strip_prefix(list)?.strip_prefix(' ')?.to_owned())))
        .ok_or_else(|| Refusal::parameter("pageToken", token, "Not a token of this list."))
}

/// A token holds the position of the last object given, so paging is stable under writes. In any
/// order but the store's own, each page sorts the whole list, and a position is a count.
struct Page<'a> {
    call: &'a Call,
    size: usize,
    filter: Filter,
    order: Vec<Key<'a>>,
    after: String,
    items: Vec<Value>,
    has_more: bool,
}

impl<'a> Page<'a> {
    fn new(call: &'a Call) -> Result<Self> {
        let filter = call.parameter("filter").unwrap_or_default();
        let filter = Filter::parse(filter).map_err(|why| {
            Refusal::parameter("filter", filter, &format!("Invalid list filter expression. {why}"))
        })?;
        let order = call.parameter("orderBy").filter(|order| *order != "name");
        let order = order.iter().flat_map(|order| order.split(',')).map(Key::parse);
        Ok(Self {
            call,
            size: size(call)?,
            filter,
            order: order.collect::<Result<_>>()?,
            after: position(call, &call.collection)?,
            items: Vec::new(),
            has_more: false,
        })
    }

    /// The position past which the page wants to see objects.
    fn start(&self) -> &str {
        if self.order.is_empty() { &self.after } else { "" }
    }

    /// Returns whether the page wants to see more.
    fn offer(&mut self, position: String, mut object: Value) -> bool {
        (self.call.api.convert)(self.call.root, &mut object);
        match self.filter.admits(&object) {
            false => {}
            true if !self.order.is_empty() => self.items.push(object),
            true if self.items.len() == self.size => self.has_more = true,
            true => {
                self.items.push(object);
                self.after = position;
            }
        }
        !self.has_more
    }

    fn sort(&mut self) {
        self.items.sort_by(|left, right| {
            let orderings = self.order.iter().map(|key| key.compare(left, right));
            orderings.fold(Ordering::Equal, Ordering::then)
        });
        let given = self.after.parse().unwrap_or(0).min(self.items.len());
        self.has_more = self.items.len() - given > self.size;
        self.items = self.items.drain(given..).take(self.size).collect();
        self.after = (given + self.size).to_string();
    }

    fn finish(mut self) -> Value {
        if !self.order.is_empty() {
            self.sort();
        }
        let mut page = json!({});
        if self.has_more {
            page["nextPageToken"] = token(&self.call.collection, &self.after).into();
        }
        if !self.items.is_empty() {
            page["items"] = self.items.into();
        }
        (self.call.kind.api.paging.shape)(self.call, &mut page);
        page
    }
}

/// One part of `orderBy`.
struct Key<'a> {
    path: &'a str,
    falls: bool,
}

impl<'a> Key<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [path] | [path, "asc" | "ASC"] => Ok(Self { path, falls: false }),
            [path, "desc" | "DESC"] => Ok(Self { path, falls: true }),
            _ => Err(Refusal::parameter("orderBy", text, "Must be a field, perhaps with 'desc'.")),
        }
    }

    /// Times have one width within an API, so they sort as text.
    fn compare(&self, left: &Value, right: &Value) -> Ordering {
        let key = |object| {
            let text = filter::plain(self.path.split('.').fold(object, filter::member));
            (text.parse::<i128>().ok(), text)
        };
        if self.falls { key(right).cmp(&key(left)) } else { key(left).cmp(&key(right)) }
    }
}
