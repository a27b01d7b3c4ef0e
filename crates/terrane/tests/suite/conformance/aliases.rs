//! Numbers random values in order of appearance, so that their identity is still compared.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::json::Json;

static UUID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap());

pub struct Aliases<'a> {
    root: String,
    /// The attributes whose values are random without looking like a UUID.
    volatile: &'a [String],
    /// Each value with its alias, longest first, since one may contain another.
    known: Vec<(String, String)>,
}

impl<'a> Aliases<'a> {
    pub fn new(root: &Path, volatile: &'a [String]) -> Aliases<'a> {
        Aliases { root: root.display().to_string(), volatile, known: Vec::new() }
    }

    /// `key` names the nearest member that holds `value`.
    pub fn scrub(&mut self, value: Json, key: &str) -> Json {
        match value {
            Json::Map(map) => {
                let entries = map.sorted_by(|a, _, b, _| a.cmp(b));
                Json::Map(
                    entries
                        .map(|(key, value)| (self.scrub_text(&key), self.scrub(value, &key)))
                        .collect(),
                )
            }
            Json::List(items) => items.into_iter().map(|item| self.scrub(item, key)).collect(),
            Json::String(text)
                if !text.is_empty() && self.volatile.iter().any(|name| name == key) =>
            {
                self.alias(&text).into()
            }
            Json::String(text) => self.scrub_text(&text).into(),
            other => other,
        }
    }

    fn scrub_text(&mut self, text: &str) -> String {
        let text = self
            .known
            .iter()
            .fold(text.to_owned(), |text, (value, alias)| text.replace(value, alias));
        let text = text.replace(&self.root, "<dir>");
        UUID.replace_all(&text, |found: &Captures| self.alias(&found[0])).into_owned()
    }

    fn alias(&mut self, value: &str) -> String {
        if let Some((_, alias)) = self.known.iter().find(|(known, _)| known == value) {
            return alias.clone();
        }
        let alias = format!("<random-{}>", self.known.len() + 1);
        self.known.push((value.to_owned(), alias.clone()));
        self.known.sort_by_key(|(value, _)| Reverse(value.len()));
        alias
    }
}
