//! Resource names: patterns that give ids, URLs and import forms, and the spellings of a link.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::{Error, Result};

const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'@');

/// What may precede an attribute's name in a pattern.
const MARKS: [char; 2] = ['+', '%'];

/// Makes text safe as a path segment, a query value or a header value.
pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Escapes a name whose slashes separate segments.
pub fn escape_path(path: &str) -> Result<String> {
    Ok(path.split('/').map(segment).collect::<Result<Vec<_>>>()?.join("/"))
}

/// No escaping keeps these three from changing the meaning of a path.
fn segment(text: &str) -> Result<String> {
    match text {
        "" | "." | ".." => Err(Error::new(format!("{text:?} cannot be part of a resource name."))),
        _ => Ok(escape(text)),
    }
}

/// A link without its host and API version: `projects/...`.
pub fn relative(link: &str) -> Option<&str> {
    if link.starts_with("projects/") {
        return Some(link);
    }
    link.find("/projects/").map(|slash| &link[slash + 1..])
}

/// As [`relative`], but what names no project stays as it is.
pub fn without_host(link: &str) -> &str {
    relative(link).unwrap_or(link)
}

pub fn last_segment(link: &str) -> &str {
    link.rsplit_once('/').map_or(link, |(_, name)| name)
}

/// The canonical form of a project, region or zone, which may be given as a link.
pub fn bare_name(link: &str) -> String {
    last_segment(link).to_owned()
}

/// A resource name with attributes in braces: `projects/{project}/global/networks/{name}`.
/// An attribute written `{+name}` holds several segments, and one written `{%name}` has its slashes
/// escaped already.
#[derive(Debug, Clone, Copy)]
pub struct Pattern(pub &'static str);

impl Pattern {
    pub fn attributes(self) -> impl Iterator<Item = &'static str> {
        self.0.split('/').filter_map(attribute).map(|name| name.trim_start_matches(MARKS))
    }

    /// The pattern of the collection that holds these resources.
    pub fn collection(self) -> Pattern {
        Pattern(self.0.rsplit_once('/').map_or(self.0, |(collection, _)| collection))
    }

    /// The name as ids and request bodies spell it.
    pub fn name(self, object: &Value) -> Result<String> {
        self.fill(object, |text, _| Ok(text.to_owned()))
    }

    /// The name as URLs spell it.
    pub fn path(self, object: &Value) -> Result<String> {
        self.fill(object, |text, mark| match mark {
            "+" => escape_path(text),
            "%" => segment(&text.replace("%2F", "/")),
            _ => segment(text),
        })
    }

    fn fill(self, object: &Value, spell: fn(&str, &str) -> Result<String>) -> Result<String> {
        let parts = self.0.split('/').map(|part| {
            let Some(written) = attribute(part) else { return Ok(part.to_owned()) };
            let name = written.trim_start_matches(MARKS);
            match object.text(name) {
                "" => Err(Error::new(format!("The attribute {name:?} has no value."))),
                text => spell(text, &written[..written.len() - name.len()]),
            }
        });
        Ok(parts.collect::<Result<Vec<_>>>()?.join("/"))
    }

    /// The attributes in a full name or a link.
    pub fn parse_full(self, text: &str) -> Option<Vec<(&'static str, &str)>> {
        let is_in_project = self.0.starts_with("projects/");
        let mut rest = Some(relative(text).filter(|_| is_in_project).unwrap_or(text));
        let (mut found, mut parts) = (Vec::new(), self.0.split('/'));
        while let Some(part) = parts.next() {
            let text = rest?;
            let segments = text.split('/').count();
            // An attribute of several segments takes all that the parts after it leave.
            let taken = if part.starts_with("{+") {
                segments.checked_sub(parts.clone().count())?
            } else {
                1
            };
            let end = text.match_indices('/').nth(taken.checked_sub(1)?).map(|(slash, _)| slash);
            let given = &text[..end.unwrap_or(text.len())];
            rest = end.map(|slash| &text[slash + 1..]);
            match attribute(part) {
                Some(name) if !given.is_empty() => {
                    found.push((name.trim_start_matches(MARKS), given))
                }
                None if part == given => {}
                _ => return None,
            }
        }
        rest.is_none().then_some(found)
    }

    /// Gives an object the attributes that its id has. The official provider's state may lack some.
    pub fn complete(self, object: &Value) -> Value {
        let parts = self.parse_full(object.text("id")).unwrap_or_default();
        let lacking =
            parts.into_iter().filter(|(name, _)| object.get(name).is_some_and(Value::is_null));
        lacking.fold(object.clone(), |all, (name, part)| all.with_entry(name, part.into()))
    }

    /// Sets the attributes of `object` that `text` gives. It may be a full name, a link, or the
    /// last few attributes alone, such as `REGION/NAME`.
    pub fn parse_into(self, text: &str, object: &Value) -> Result<Value> {
        let names: Vec<_> = self.attributes().collect();
        let short = || {
            let given: Vec<_> = text.split('/').collect();
            let skipped = names.len().checked_sub(given.len()).filter(|_| !given.contains(&""))?;
            Some(names[skipped..].iter().copied().zip(given).collect())
        };
        let found = self.parse_full(text).or_else(short).ok_or_else(|| {
            let short = (0..names.len()).map(|first| format!("{{{}}}", names[first..].join("}/{")));
            let forms = short.collect::<Vec<_>>().join(", ");
            Error::new(format!("{text:?} has none of these forms: {}, {forms}.", self.0))
        })?;
        let set = |object: Value, (name, text): (&str, &str)| object.with_entry(name, text.into());
        Ok(found.into_iter().fold(object.clone(), set))
    }
}

fn attribute(part: &str) -> Option<&str> {
    part.strip_prefix('{')?.strip_suffix('}')
}
