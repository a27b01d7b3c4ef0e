//! Writes the embedded cloud's table of field names and types. `crates/cloud/src/table.rs`
//! describes the format. Also lists the APIs' collections, for the page of kinds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::Result;
use crate::discovery::Documents;

/// The name of each part of the table, its document, and the document of its beta.
const APIS: &[(&str, &str, Option<&str>)] = &[
    ("accesscontextmanager", "accesscontextmanager.v1", None),
    ("artifactregistry", "artifactregistry.v1", None),
    ("cloudbilling", "cloudbilling.v1", None),
    ("cloudkms", "cloudkms.v1", None),
    ("cloudresourcemanager", "cloudresourcemanager.v3", None),
    ("cloudresourcemanager.v1", "cloudresourcemanager.v1", None),
    ("compute", "compute.v1", Some("compute.beta")),
    ("container", "container.v1", Some("container.v1beta1")),
    ("dns", "dns.v1", Some("dns.v1beta2")),
    ("gkehub", "gkehub.v1", Some("gkehub.v1beta")),
    ("iam", "iam.v1", None),
    ("iam.v2", "iam.v2", None),
    ("iamcredentials", "iamcredentials.v1", None),
    ("iap", "iap.v1", None),
    ("orgpolicy", "orgpolicy.v2", None),
    ("pubsub", "pubsub.v1", None),
    ("secretmanager", "secretmanager.v1", None),
    ("servicenetworking", "servicenetworking.v1", None),
    ("serviceusage", "serviceusage.v1", None),
    ("sqladmin", "sqladmin.v1beta4", None),
    ("storage", "storage.v1", None),
];

/// The type of each field of each schema.
type Schemas = BTreeMap<String, BTreeMap<String, String>>;

pub fn regenerate() -> Result<()> {
    let documents = Documents::install()?;
    let (mut lines, mut calls) = (Vec::new(), BTreeSet::new());
    for (api, stable, beta) in APIS {
        let document = documents.read(stable)?;
        add_calls(&mut calls, &document, &document);
        let mut schemas = schemas_of(&document);
        if let Some(beta) = beta {
            add_beta(&mut schemas, schemas_of(&documents.read(beta)?));
        }
        for (name, fields) in schemas {
            let fields: Vec<_> = fields.iter().map(|(name, of)| format!("{name}:{of}")).collect();
            lines.push(format!("{api}/{name} {}\n", fields.join(" ")));
        }
    }
    lines.sort();
    let cloud = crate::tools::repository().join("crates/cloud");
    fs::write(cloud.join("src/tests/collections.txt"), String::from_iter(calls))?;
    Ok(fs::write(cloud.join("schemas.txt"), lines.concat())?)
}

/// Adds a line for each collection below `parent`, with the call likeliest to be served.
fn add_calls(calls: &mut BTreeSet<String>, document: &Value, parent: &Value) {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    for (name, resource) in parent["resources"].as_object().into_iter().flatten() {
        add_calls(calls, document, resource);
        let Some(methods) = resource["methods"].as_object() else { continue };
        let Some(method) = methods.get("get").or(methods.get("list")).or(methods.values().next())
        else {
            continue;
        };
        let template = text(method.get("flatPath").unwrap_or(&method["path"]));
        let path = template.split(['{', '}']).step_by(2).collect::<Vec<_>>().join("x");
        let (host, root) = (text(&document["name"]), text(&document["servicePath"]));
        let verb = text(&method["httpMethod"]);
        // IAP files its methods for any resource under the name of the version.
        if document["version"] != **name {
            calls.insert(format!("{host}.googleapis.com {name} {verb} {root}{path}\n"));
        }
    }
}

fn add_beta(schemas: &mut Schemas, beta: Schemas) {
    for (name, fields) in beta {
        let mark = if schemas.contains_key(&name) { "^" } else { "" };
        let stable = schemas.entry(name).or_default();
        for (name, of) in fields {
            stable.entry(name).or_insert(format!("{mark}{of}"));
        }
    }
}

fn schemas_of(document: &Value) -> Schemas {
    let mut schemas = Schemas::new();
    for (name, schema) in document["schemas"].as_object().into_iter().flatten() {
        if !is_page(schema) {
            add(&mut schemas, name, schema);
        }
    }
    schemas
}

/// Clients never send a page of a list.
fn is_page(schema: &Value) -> bool {
    ["nextPageToken", "warning"].iter().any(|name| schema["properties"].get(name).is_some())
}

fn add(schemas: &mut Schemas, name: &str, schema: &Value) {
    let fields = schema["properties"].as_object().into_iter().flatten().map(|(field, property)| {
        let about = property["description"].as_str().unwrap_or_default().to_lowercase();
        let is_output = property["readOnly"] == true
            || about.starts_with("[output only]")
            || about.starts_with("output only");
        let of = type_of(schemas, &format!("{name}.{field}"), property);
        (field.clone(), format!("{}{of}", if is_output { "!" } else { "" }))
    });
    let fields = fields.collect();
    schemas.insert(name.to_owned(), fields);
}

/// An object without a name of its own is given `place` as one.
fn type_of(schemas: &mut Schemas, place: &str, property: &Value) -> String {
    if let Some(name) = property["$ref"].as_str() {
        return name.to_owned();
    }
    if let Some(choices) = property["enum"].as_array() {
        let choices: Vec<_> = choices.iter().filter_map(Value::as_str).collect();
        return format!("({}", choices.join("|"));
    }
    match (property["type"].as_str(), property["format"].as_str()) {
        (Some("string"), Some("int64" | "uint64")) => "l".into(),
        (Some("string"), _) => "s".into(),
        (Some("boolean"), _) => "b".into(),
        (Some("integer"), _) => "i".into(),
        (Some("number"), _) => "n".into(),
        (Some("array"), _) => format!("[{}", type_of(schemas, place, &property["items"])),
        (Some("object"), _) if property.get("properties").is_some() => {
            add(schemas, place, property);
            place.to_owned()
        }
        (Some("object"), _) => {
            format!("{{{}", type_of(schemas, place, &property["additionalProperties"]))
        }
        _ => "a".into(),
    }
}
