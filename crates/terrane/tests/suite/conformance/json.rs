//! JSON whose numbers are never rounded, and the layout of recorded files.

use std::collections::BTreeSet;
use std::fmt;

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::Result;

const WIDTH: usize = 120;

/// Keeps its order for printing and ignores it in comparisons.
pub type Map = IndexMap<String, Json>;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    /// In plain decimal notation, with no needless zero or sign.
    Number(String),
    String(String),
    List(Vec<Json>),
    Map(Map),
}

impl Json {
    pub fn parse(text: &str) -> Result<Json> {
        let parsed = serde_json::from_str(text).and_then(Json::from_raw);
        parsed.map_err(|error| format!("not JSON ({error}): {text:.WIDTH$}"))
    }

    fn from_raw(raw: &RawValue) -> serde_json::Result<Json> {
        let text = raw.get();
        Ok(match text.as_bytes()[0] {
            b'n' => Json::Null,
            b't' | b'f' => Json::Bool(text == "true"),
            b'"' => Json::String(serde_json::from_str(text)?),
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text)?;
                items.into_iter().map(Json::from_raw).collect::<serde_json::Result<_>>()?
            }
            b'{' => {
                let entries: IndexMap<String, &RawValue> = serde_json::from_str(text)?;
                let entries = entries.into_iter().map(|(key, raw)| Ok((key, Json::from_raw(raw)?)));
                Json::Map(entries.collect::<serde_json::Result<_>>()?)
            }
            _ => Json::Number(plain_decimal(text)),
        })
    }

    /// A member that has to be there.
    pub fn at(&self, key: &str) -> Result<&Json> {
        let Json::Map(map) = self else { return Err(self.lacks("members")) };
        map.get(key).ok_or_else(|| self.lacks(key))
    }

    /// A member, or null.
    pub fn get(&self, key: &str) -> &Json {
        if let Json::Map(map) = self { map.get(key).unwrap_or(&Json::Null) } else { &Json::Null }
    }

    pub fn item(&self, index: usize) -> Result<&Json> {
        self.items()?.get(index).ok_or_else(|| self.lacks(&format!("item {index}")))
    }

    /// Null counts as an empty list.
    pub fn items(&self) -> Result<&[Json]> {
        match self {
            Json::List(items) => Ok(items),
            Json::Null => Ok(&[]),
            _ => Err(self.lacks("items")),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&String, &Json)> {
        let map = if let Json::Map(map) = self { Some(map) } else { None };
        map.into_iter().flatten()
    }

    /// A string without its quotes; anything else as JSON.
    pub fn text(&self) -> String {
        if let Json::String(text) = self { text.clone() } else { self.to_string() }
    }

    fn lacks(&self, what: &str) -> String {
        format!("no {what} in {:.WIDTH$}", self.to_string())
    }

    /// Broken into lines at the top, and below that only where it is too wide.
    pub fn pretty(&self, indent: &str) -> String {
        let (line, inner) = (self.to_string(), format!("{indent}  "));
        let fits = !indent.is_empty() && indent.len() + line.chars().count() <= WIDTH;
        let items: Vec<String> = match self {
            Json::List(items) if !fits => items.iter().map(|item| item.pretty(&inner)).collect(),
            Json::Map(map) if !fits => map
                .iter()
                .map(|(key, item)| format!("{}: {}", quoted(key), item.pretty(&inner)))
                .collect(),
            _ => return line,
        };
        let (open, close) = (&line[..1], &line[line.len() - 1..]);
        format!("{open}\n{inner}{}\n{indent}{close}", items.join(&format!(",\n{inner}")))
    }
}

/// One line for each place where the two differ, the exit code first.
pub fn differences(want: Option<&Json>, got: Option<&Json>, path: &str) -> Vec<String> {
    let shown = |value: Option<&Json>| value.map_or("nothing".to_owned(), Json::to_string);
    match (want, got) {
        _ if want == got => Vec::new(),
        (Some(Json::Map(want)), Some(Json::Map(got))) => {
            let keys = want.keys().chain(got.keys()).map(|key| (key != "exit", key));
            let below =
                |(_, key)| differences(want.get(key), got.get(key), &format!("{path}/{key}"));
            keys.collect::<BTreeSet<_>>().into_iter().flat_map(below).collect()
        }
        _ => vec![format!("{path}: want {:.WIDTH$}, got {:.WIDTH$}", shown(want), shown(got))],
    }
}

/// `1.50e2` as `150`.
fn plain_decimal(literal: &str) -> String {
    let unsigned = literal.trim_start_matches('-');
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent: isize = exponent.parse().unwrap();
    let zeros = "0".repeat(exponent.unsigned_abs());
    let digits = format!("{zeros}{whole}{fraction}{zeros}");
    let (whole, fraction) =
        digits.split_at((zeros.len() + whole.len()).strict_add_signed(exponent));
    let sign = if literal.starts_with('-') { "-" } else { "" };
    match (whole.trim_start_matches('0'), fraction.trim_end_matches('0')) {
        ("", "") => "0".to_owned(),
        (whole, "") => format!("{sign}{whole}"),
        (whole, fraction) => format!("{sign}{whole:0>1}.{fraction}"),
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// On one line, with sorted keys.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Json::Null => write!(f, "null"),
            Json::Bool(value) => write!(f, "{value}"),
            Json::Number(digits) => write!(f, "{digits}"),
            Json::String(text) => write!(f, "{}", quoted(text)),
            Json::List(items) => {
                write!(f, "[{}]", Vec::from_iter(items.iter().map(Json::to_string)).join(", "))
            }
            Json::Map(map) => {
                let keys = BTreeSet::from_iter(map.keys()).into_iter();
                let entries = keys.map(|key| format!("{}: {}", quoted(key), map[key]));
                write!(f, "{{{}}}", Vec::from_iter(entries).join(", "))
            }
        }
    }
}

impl From<String> for Json {
    fn from(text: String) -> Json {
        Json::String(text)
    }
}

impl From<Map> for Json {
    fn from(map: Map) -> Json {
        Json::Map(map)
    }
}

impl<T: Into<Json>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Json {
        Json::List(items.into_iter().map(Into::into).collect())
    }
}

#[test]
fn numbers_differ_in_value_and_not_in_spelling() {
    let numbers = "[1.50e2, 1E-3, -0.0, -0.50, 100, 123456789012345678901234567890.10]";
    let plain = "[150, 0.001, 0, -0.5, 100, 123456789012345678901234567890.1]";
    assert_eq!(Json::parse(numbers).unwrap().to_string(), plain);
}

#[test]
fn differences_name_their_place() {
    let want = Json::parse(r#"{"a": {"b": 0.1, "c": null, "d": 1}, "exit": 0}"#).unwrap();
    let got = Json::parse(r#"{"exit": 1, "a": {"d": 1, "b": 0.10000000000000000001}}"#).unwrap();
    let expected = [
        "/exit: want 0, got 1",
        "/a/b: want 0.1, got 0.10000000000000000001",
        "/a/c: want null, got nothing",
    ];
    assert_eq!(differences(Some(&want), Some(&got), ""), expected);
}
