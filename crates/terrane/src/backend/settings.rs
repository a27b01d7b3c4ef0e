//! A backend's type and arguments.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use terrane_config::Backend;
use terrane_gcs::Bucket;
use terrane_hcl::{Body, BodySchema, Diagnostic, did_you_mean};
use terrane_value::{Type, Value, convert};

use super::workspaces::{Local, Workspaces};
use crate::app::Result;

const LOCAL: &str = "local";
const GCS: &str = "gcs";
/// The only argument that is a list. All others are strings.
pub const DELEGATES: &str = "impersonate_service_account_delegates";

/// These are exactly Terraform's, since its hash covers the unset ones too.
const ARGUMENTS: [(&str, &[&str]); 2] = [
    (LOCAL, &["path", "workspace_dir"]),
    (
        GCS,
        &[
            "access_token",
            "bucket",
            "credentials",
            "encryption_key",
            "impersonate_service_account",
            DELEGATES,
            "kms_encryption_key",
            "prefix",
            "storage_custom_endpoint",
        ],
    ),
];

#[derive(Clone, PartialEq)]
pub struct Settings {
    kind: &'static str,
    /// Every argument of the type, null when unset.
    arguments: BTreeMap<&'static str, Json>,
}

impl Settings {
    pub fn new(kind: &str) -> std::result::Result<Self, Diagnostic> {
        let (kind, names) = ARGUMENTS.into_iter().find(|(name, _)| *name == kind).ok_or_else(|| {
            let detail = format!(
                "Terrane cannot keep state in the {kind:?} backend, only in {LOCAL:?} and {GCS:?}."
            );
            Diagnostic::error("Unsupported backend", detail)
        })?;
        Ok(Self { kind, arguments: names.iter().map(|name| (*name, Json::Null)).collect() })
    }

    pub fn from_block(block: &Backend) -> Result<Self> {
        let mut settings = Self::new(&block.kind).map_err(|error| error.at(block.header))?;
        settings.set_from_body(&block.body)?;
        Ok(settings)
    }

    /// An argument that is null may be one that only OpenTofu or another release has.
    pub fn from_object(kind: &str, object: &Value) -> std::result::Result<Self, Diagnostic> {
        let mut settings = Self::new(kind)?;
        if object.entries().is_none() && !object.is_null() {
            return Err(invalid("A backend's configuration must be an object.".into()));
        }
        for (name, value) in object.entries().unwrap_or_default() {
            if !value.is_null() {
                settings.set(name, value)?;
            }
        }
        Ok(settings)
    }

    pub fn set_from_body(&mut self, body: &Body) -> Result {
        let schema = self.arguments.keys().fold(BodySchema::new(), |all, name| all.attribute(name));
        let (content, problems) = body.content(&schema);
        if problems.has_errors() {
            return Err(problems);
        }
        for given in &content.attributes {
            let value = terrane_eval::evaluate_constant(&given.expr)?;
            self.set(&given.name, &value).map_err(|error| error.at(given.expr.span))?;
        }
        Ok(())
    }

    pub fn set(&mut self, name: &str, value: &Value) -> std::result::Result<(), Diagnostic> {
        let Some(argument) = self.arguments.get_mut(name) else {
            let (kind, hint) = (self.kind, did_you_mean(name, self.arguments.keys()));
            return Err(invalid(format!("The {kind:?} backend has no argument {name:?}.{hint}")));
        };
        let ty = if name == DELEGATES { Type::list(Type::String) } else { Type::String };
        let value = convert(value, &ty)
            .map_err(|_| invalid(format!("{name} must be a {}.", ty.friendly_name())))?;
        *argument = match value.elements() {
            Some(items) => items.iter().map(Value::as_str).collect(),
            None => value.as_str().into(),
        };
        Ok(())
    }

    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// A required argument that is not set.
    pub fn missing(&self) -> Option<&'static str> {
        Some("bucket").filter(|name| self.kind == GCS && self.text(name).is_none())
    }

    pub fn to_json(&self) -> Json {
        self.arguments.clone().into_iter().collect()
    }

    /// By which Terraform knows that a block has not changed: go-cty's hash of a tuple of the type
    /// and the arguments.
    pub fn hash(&self) -> u32 {
        let arguments = hashed(self.arguments.values());
        crc32fast::hash(format!("<{};<{arguments}>;>", terrane_value::quote(self.kind)).as_bytes())
    }

    /// Where a workspace's state is kept, spelt the same however the arguments spell it.
    pub fn place(&self, workspace: &str) -> String {
        if self.kind == LOCAL {
            let file = Local::new(self.text("path"), self.text("workspace_dir")).file(workspace);
            let file = std::path::absolute(&file).unwrap_or(file);
            return terrane_config::clean(&file).display().to_string();
        }
        let (bucket, prefix) =
            (self.text("bucket").unwrap_or_default(), self.text("prefix").unwrap_or_default());
        let parts =
            [bucket, prefix.trim_matches('/'), workspace].into_iter().filter(|it| !it.is_empty());
        format!("gs://{}.tfstate", parts.collect::<Vec<_>>().join("/"))
    }

    /// Finds credentials, but sends no request yet.
    pub fn connect(&self) -> Result<Workspaces> {
        if let Some(name) = self.missing() {
            let kind = self.kind;
            return Err(
                invalid(format!("The {kind:?} backend needs the argument {name:?}.")).into()
            );
        }
        if self.kind == LOCAL {
            return Ok(Workspaces::Local(Local::new(
                self.text("path"),
                self.text("workspace_dir"),
            )));
        }
        let text = |name| self.text(name).unwrap_or_default().to_owned();
        let delegates = self.arguments[DELEGATES].as_array().into_iter().flatten();
        let bucket = Bucket::new(terrane_gcs::Settings {
            bucket: text("bucket"),
            prefix: text("prefix"),
            credentials: text("credentials"),
            access_token: text("access_token"),
            impersonate_service_account: text("impersonate_service_account"),
            impersonate_service_account_delegates: (delegates.filter_map(Json::as_str))
                .map(String::from)
                .collect(),
            encryption_key: text("encryption_key"),
            kms_encryption_key: text("kms_encryption_key"),
            storage_custom_endpoint: text("storage_custom_endpoint"),
        });
        let unusable = |error| invalid(format!("The {GCS:?} backend cannot be used: {error}."));
        Ok(Workspaces::Gcs(bucket.map_err(unusable)?))
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.arguments[name].as_str().filter(|text| !text.is_empty())
    }
}

fn invalid(detail: String) -> Diagnostic {
    Diagnostic::error("Invalid backend configuration", detail)
}

fn hashed<'a>(values: impl Iterator<Item = &'a Json>) -> String {
    let form = |value: &Json| match value {
        Json::String(text) => terrane_value::quote(text),
        Json::Array(items) => format!("[{}]", hashed(items.iter())),
        _ => "~".into(),
    };
    values.map(|value| form(value) + ";").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_are_those_that_terraform_1_15_5_recorded() {
        let gcs = r#"{"prefix": "a/é\"b", "impersonate_service_account_delegates": ["x", "y"],
            "kms_encryption_key": "projects/p/locations/l/keyRings/r/cryptoKeys/k"}"#;
        for (kind, arguments, hash) in [
            (LOCAL, "{}", 666_019_178),
            (LOCAL, r#"{"path": "y.tfstate"}"#, 616_693_309),
            (GCS, gcs, 1_698_037_320),
        ] {
            let arguments = terrane_value::json::decode_implied(arguments).unwrap();
            assert_eq!(Settings::from_object(kind, &arguments).unwrap().hash(), hash);
        }
    }
}
