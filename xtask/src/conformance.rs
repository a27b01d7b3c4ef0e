//! Checks the embedded cloud's answers, as traces hold them, against Google's discovery documents.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::Result;
use crate::discovery::{Documents, methods};
use crate::tools::results;

static FORMATS: LazyLock<HashMap<&str, Regex>> = LazyLock::new(|| {
    let time = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?";
    let formats = [
        ("int64", "-?[0-9]{1,19}"),
        ("uint64", "[0-9]{1,20}"),
        ("byte", "([A-Za-z0-9+/_-]{4})*([A-Za-z0-9+/_-]{2}(==)?|[A-Za-z0-9+/_-]{3}=?)?"),
        ("date-time", &format!(r"{time}(Z|[+-]\d\d:\d\d)")),
        ("google-datetime", &format!("{time}Z")),
        ("google-duration", r"-?[0-9]+(\.[0-9]{1,9})?s"),
    ];
    let compile = |pattern| Regex::new(&format!("^{pattern}$")).expect("the pattern is valid");
    formats.map(|(format, pattern)| (format, compile(pattern))).into()
});

/// `folders` hold traces at any depth. Without any, those of the other checks are read.
pub fn test(folders: &[OsString]) -> Result<()> {
    let mut files = Vec::new();
    let own = folders.is_empty().then(results);
    for folder in folders.iter().map(PathBuf::from).chain(own) {
        find_traces(&folder, &mut files)?;
    }
    let mut catalogue = Catalogue { documents: Documents::install()?, read: HashMap::new() };
    let (mut faults, mut methods, mut answers) = (BTreeSet::new(), BTreeSet::new(), 0);
    for file in files {
        for line in fs::read_to_string(file)?.lines() {
            let exchange: Value = serde_json::from_str(line)?;
            let (verb, url) = (text(&exchange["method"]), text(&exchange["url"]));
            // The last part of a resumable upload is answered as the insert that began it.
            let verb = if url.contains("upload_id=") { "POST" } else { verb };
            let Some((service, path)) = api_call(url).filter(|_| is_json_answer(&exchange)) else {
                continue;
            };
            let Some((document, method)) = catalogue.method(service, verb, path)? else {
                faults.insert(format!("{verb} {service}/{path}: Google has no such method"));
                continue;
            };
            let mut check = Check { document, faults: &mut faults };
            let at = format!("{} {}", text(&document["id"]), text(&method["id"]));
            if method.get("response").is_some() {
                check.value(&at, &method["response"], &exchange["response"]);
            }
            methods.insert(at);
            answers += 1;
        }
    }
    faults.iter().for_each(|fault| println!("  {fault}"));
    println!("conformance: {answers} answers of {} methods", methods.len());
    match (answers, faults.len()) {
        (0, _) => Err("conformance: no trace was found; run the other checks first".into()),
        (_, 0) => Ok(()),
        (_, count) => Err(format!("conformance: {count} faults").into()),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn find_traces(path: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| find_traces(&entry?.path(), found))?;
    } else if path.ends_with("trace.jsonl") {
        found.push(path.into());
    }
    Ok(())
}

fn is_json_answer(exchange: &Value) -> bool {
    exchange["status"].as_u64().is_some_and(|status| status / 100 == 2)
        && !exchange["response"].is_null()
        && !text(&exchange["url"]).contains("alt=media")
}

/// The service and the path, unless no document covers the URL: a cluster's, an object's content,
/// or OpenID's.
fn api_call(url: &str) -> Option<(&str, &str)> {
    let (host, path) = url.strip_prefix("https://")?.split('?').next()?.split_once('/')?;
    let path = path.strip_prefix("resumable/").unwrap_or(path);
    let path = path.strip_prefix("upload/").unwrap_or(path).trim_end_matches('/');
    match host.strip_suffix(".googleapis.com")?.split('.').next()?.rsplit('-').next()? {
        "www" => Some((path.split('/').next()?, path)),
        "openidconnect" => None,
        "storage" if !path.starts_with("storage/") => None,
        service => Some((service, path)),
    }
}

struct Catalogue {
    documents: Documents,
    /// By name: a document, and its methods.
    read: HashMap<String, (Value, Vec<Method>)>,
}

struct Method {
    declaration: Value,
    pattern: String,
    regex: std::cell::OnceCell<Option<Regex>>,
}

impl Catalogue {
    fn method(
        &mut self,
        service: &str,
        verb: &str,
        path: &str,
    ) -> Result<Option<(&Value, &Value)>> {
        let is_version = |part: &&str| *part == "beta" || part.starts_with('v');
        let name = format!("{service}.{}", path.split('/').find(is_version).unwrap_or_default());
        if !self.read.contains_key(&name) {
            let document =
                self.documents.read(&name).map_err(|error| format!("{name}: {error}"))?;
            let all = methods(&document).into_iter().map(|it| Method::new(&document, it)).collect();
            self.read.insert(name.clone(), (document, all));
        }
        let (document, all) = &self.read[&name];
        let fitting = all.iter().filter(|method| method.fits(verb, path));
        // `.../x:access` also fits the method that gets `x`.
        let best = fitting.max_by_key(|method| {
            (method.literals().map(str::len).sum::<usize>(), method.pattern.len())
        });
        Ok(best.map(|method| (document, &method.declaration)))
    }
}

impl Method {
    fn new(document: &Value, declaration: &Value) -> Self {
        let parts = text(&declaration["path"]).split(['{', '}']).enumerate();
        let parts = parts.map(|(index, part)| match part.strip_prefix('+') {
            _ if index % 2 == 0 => regex::escape(part),
            None => "[^/]+".into(),
            Some(name) => {
                let pattern = declaration["parameters"][name]["pattern"].as_str().unwrap_or(".+");
                format!("(?:{})", pattern.trim_matches(['^', '$']))
            }
        });
        let pattern = format!("^{}{}$", text(&document["servicePath"]), parts.collect::<String>());
        Self { declaration: declaration.clone(), pattern, regex: Default::default() }
    }

    fn literals(&self) -> impl Iterator<Item = &str> {
        text(&self.declaration["path"]).split(['{', '}']).step_by(2)
    }

    fn fits(&self, verb: &str, path: &str) -> bool {
        let regex = || self.regex.get_or_init(|| Regex::new(&self.pattern).ok());
        self.declaration["httpMethod"] == verb
            && self.literals().all(|literal| path.contains(literal))
            && regex().as_ref().is_some_and(|regex| regex.is_match(path))
    }
}

struct Check<'a> {
    document: &'a Value,
    faults: &'a mut BTreeSet<String>,
}

impl Check<'_> {
    /// A fault is named by the schema that it is in, so that it shows once.
    fn value(&mut self, at: &str, schema: &Value, value: &Value) {
        if let Some(name) = schema["$ref"].as_str() {
            let at = format!("{} {name}", text(&self.document["id"]));
            return self.value(&at, &self.document["schemas"][name], value);
        }
        let format = text(&schema["format"]);
        let fault = match (text(&schema["type"]), value) {
            ("any", _) | ("boolean", Value::Bool(_)) | ("number", Value::Number(_)) => return,
            ("object", Value::Object(_)) => return self.object(at, schema, value),
            ("array", Value::Array(items)) => {
                return items.iter().for_each(|item| self.value(at, &schema["items"], item));
            }
            ("integer", Value::Number(number)) => match (format, number.as_i64()) {
                ("uint32", Some(number)) if u32::try_from(number).is_ok() => return,
                ("int32", Some(number)) if i32::try_from(number).is_ok() => return,
                _ => format!("is no {format}"),
            },
            ("string", Value::String(given)) => match schema["enum"].as_array() {
                Some(choices) if !choices.contains(value) => format!("cannot be {value}"),
                _ if FORMATS.get(format).is_some_and(|form| !form.is_match(given)) => {
                    format!("is no {format}")
                }
                _ if at.ends_with(".kind")
                    && schema.get("default").is_some_and(|it| it != value) =>
                {
                    format!("is {value} and not {}", schema["default"])
                }
                _ => return,
            },
            (wanted, Value::Null) => format!("is null and no {wanted}"),
            (wanted, _) => format!("is no {wanted}"),
        };
        self.faults.insert(format!("{at} {fault}"));
    }

    fn object(&mut self, at: &str, schema: &Value, object: &Value) {
        if let Some(url) = object["@type"].as_str().filter(|_| schema.get("properties").is_none()) {
            return self.packed(at, url, object);
        }
        for (name, value) in object.as_object().into_iter().flatten() {
            match (schema["properties"].get(name), schema.get("additionalProperties")) {
                (Some(field), _) => self.value(&format!("{at}.{name}"), field, value),
                (None, Some(entry)) => self.value(at, entry, value),
                (None, None) if name == "@type" => {}
                (None, None) => _ = self.faults.insert(format!("{at} has no field {name}")),
            }
        }
    }

    /// A message that names its own type, as an operation's response does.
    fn packed(&mut self, at: &str, url: &str, object: &Value) {
        let full = url.rsplit('/').next().unwrap_or_default();
        let (joined, short) = (full.replace('.', ""), full.rsplit('.').next().unwrap_or_default());
        let names = || self.document["schemas"].as_object().into_iter().flat_map(|all| all.keys());
        let name = names().find(|name| name.eq_ignore_ascii_case(&joined));
        match name.or_else(|| names().find(|name| *name == short)) {
            Some(name) => self.value(at, &json!({"$ref": name}), object),
            // The documents leave out `Empty`, and many an operation's metadata.
            None if short == "Empty" || !at.ends_with(".response") => {}
            // One version's operation may be polled under another.
            None if !full.split('.').any(|part| self.document["version"] == part) => {}
            None => _ = self.faults.insert(format!("{at} has the unknown type {url}")),
        }
    }
}

#[test]
fn each_kind_of_fault_is_found() {
    let document = json!({"id": "api", "schemas": {"Disk": {"type": "object", "properties": {
        "id": {"type": "string", "format": "int64"},
        "state": {"type": "string", "enum": ["UP"]},
        "times": {"type": "array", "items": {"type": "string", "format": "google-datetime"}},
        "response": {"type": "object", "additionalProperties": {"type": "any"}},
    }}}});
    for (answer, expected) in [
        (json!({"id": "1", "state": "UP", "times": ["2030-01-01T00:00:00Z"]}), ""),
        (json!({"id": 1}), "api Disk.id is no string"),
        (json!({"state": "DOWN"}), "api Disk.state cannot be \"DOWN\""),
        (json!({"times": ["2030"]}), "api Disk.times is no google-datetime"),
        (json!({"response": {"@type": "x/a.Disk", "size": 1}}), "api Disk has no field size"),
    ] {
        let mut faults = BTreeSet::new();
        Check { document: &document, faults: &mut faults }.value(
            "",
            &json!({"$ref": "Disk"}),
            &answer,
        );
        assert_eq!(String::from_iter(faults), expected);
    }
}
