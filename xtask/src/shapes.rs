//! Writes the shape table from the official provider's schema. The format is described where it
//! is read, in crates/google/src/shapes.rs.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value as Json, json};

use crate::Result;

const PROVIDER: &str = "registry.terraform.io/hashicorp/google";
const VERSION: &str = "7.33.0";

const SECTIONS: [(&str, &str); 3] = [
    ("data", "data_source_schemas"),
    ("ephemeral", "ephemeral_resource_schemas"),
    ("managed", "resource_schemas"),
];

const FLAGS: [(&str, char); 6] = [
    ("required", 'r'),
    ("optional", 'o'),
    ("computed", 'c'),
    ("sensitive", 's'),
    ("write_only", 'w'),
    ("deprecated", 'd'),
];

pub fn regenerate() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let required = json!({ "google": { "source": PROVIDER, "version": VERSION } });
    let config = json!({ "terraform": { "required_providers": required } });
    fs::write(scratch.path().join("main.tf.json"), config.to_string())?;
    terraform(scratch.path(), &["init", "-input=false"])?;
    let schemas = terraform(scratch.path(), &["providers", "schema", "-json"])?;
    let schemas: Json = serde_json::from_slice(&schemas)?;
    let table = table(&schemas["provider_schemas"][PROVIDER])?;
    fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/google/shapes.txt"), &table)?;
    println!("Wrote {} shapes of {PROVIDER} {VERSION}.", table.lines().count());
    Ok(())
}

fn terraform(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = Command::new("terraform")
        .args(arguments)
        .current_dir(folder)
        .output()
        .map_err(|error| format!("cannot run terraform: {error}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("terraform {} failed:\n{said}", arguments.join(" ")).into());
    }
    Ok(output.stdout)
}

fn table(provider: &Json) -> Result<String> {
    if !provider["provider"].is_object() {
        return Err(format!("terraform printed no schema for {PROVIDER}").into());
    }
    let mut lines = vec![line("provider", "google", &provider["provider"])?];
    for (kind, section) in SECTIONS {
        for (name, schema) in sorted(&provider[section]) {
            lines.push(line(kind, name, schema)?);
        }
    }
    lines.sort();
    Ok(lines.concat())
}

fn line(kind: &str, name: &str, schema: &Json) -> Result<String> {
    let mut words = vec![format!("{kind} {name} {}", schema["version"])];
    block(&schema["block"], &mut words).map_err(|error| format!("{name}: {error}"))?;
    Ok(words.join(" ") + "\n")
}

fn block(shape: &Json, words: &mut Vec<String>) -> Result<()> {
    if shape["deprecated"] == true {
        words.push("deprecated".into());
    }
    for (name, attribute) in sorted(&shape["attributes"]) {
        let flags = FLAGS.iter().filter(|(key, _)| attribute[key] == true);
        let flags: String = flags.map(|(_, letter)| letter).collect();
        words.push(format!("{name}:{}:{flags}", ty(&attribute["type"])?));
    }
    for (name, nested) in sorted(&shape["block_types"]) {
        let nesting = match nested["nesting_mode"].as_str() {
            Some(nesting @ ("single" | "list" | "set")) => nesting,
            _ => return Err(format!("no spelling for nesting {}", nested["nesting_mode"]).into()),
        };
        let [min, max] = ["min_items", "max_items"].map(|key| nested[key].as_u64().unwrap_or(0));
        words.push(format!("{name}:{nesting}:{min}:{max}{{"));
        block(&nested["block"], words)?;
        words.push("}".into());
    }
    Ok(())
}

fn ty(given: &Json) -> Result<String> {
    Ok(match given.as_str().or(given[0].as_str()) {
        Some("string") => "s".into(),
        Some("number") => "n".into(),
        Some("bool") => "b".into(),
        Some("list") => format!("L{}", ty(&given[1])?),
        Some("set") => format!("S{}", ty(&given[1])?),
        Some("map") => format!("M{}", ty(&given[1])?),
        Some("object") => {
            let attributes = sorted(&given[1]).into_iter();
            let attributes = attributes.map(|(name, inner)| Ok(format!("{name}={}", ty(inner)?)));
            format!("({})", attributes.collect::<Result<Vec<_>>>()?.join(","))
        }
        _ => return Err(format!("no spelling for type {given}").into()),
    })
}

fn sorted(object: &Json) -> BTreeMap<&String, &Json> {
    object.as_object().into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_one_sorted_line_per_type() {
        let object = json!(["list", ["object", { "b": "bool", "a": ["map", "number"] }]]);
        let thing = json!({ "version": 2, "block": {
            "deprecated": true,
            "attributes": { "out": { "type": object, "computed": true, "description": "Gone." } },
            "block_types": { "rule": { "nesting_mode": "set", "min_items": 1, "block": {
                "attributes": { "key": { "type": "string", "required": true, "sensitive": true } },
            } } },
        } });
        let provider = json!({
            "provider": { "version": 0, "block": {} },
            "resource_schemas": { "google_thing": thing },
        });
        assert_eq!(
            table(&provider).unwrap(),
            "managed google_thing 2 deprecated out:L(a=Mn,b=b):c rule:set:1:0{ key:s:rs }\n\
             provider google 0\n"
        );
    }

    #[test]
    fn refuses_what_the_table_cannot_spell() {
        let schema = json!({ "block": { "attributes": { "x": { "type": "dynamic" } } } });
        let error = line("data", "google_thing", &schema).unwrap_err().to_string();
        assert_eq!(error, "google_thing: no spelling for type \"dynamic\"");
    }
}
