//! What a state holds. Attributes stay as stored, since only a provider can read them.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_address::{Checkable, ConfigResource, Name, ObjectAddress, ProviderConfig};
use terrane_value::{Path, PathStep, Value};

#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub objects: BTreeMap<ObjectAddress, Arc<Object>>,
    /// The root module's outputs.
    pub outputs: BTreeMap<Name, Output>,
    pub checks: Vec<CheckResult>,
}

impl State {
    pub fn free_deposed_address(&self, current: &ObjectAddress) -> ObjectAddress {
        loop {
            let key = format!("{:08x}", uuid::Uuid::new_v4().as_fields().0);
            let address = ObjectAddress { deposed: Some(key.into()), ..current.clone() };
            if !self.objects.contains_key(&address) {
                return address;
            }
        }
    }
}

/// Which history a stored state belongs to, and how far along it is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Revision {
    /// Empty until the state is first stored.
    pub lineage: String,
    pub serial: u64,
}

#[derive(Clone, PartialEq)]
pub struct Object {
    pub provider: ProviderConfig,
    pub schema_version: u64,
    pub attributes: Attributes,
    pub sensitive_paths: Vec<Path>,
    pub identity: Option<Identity>,
    pub private: Arc<[u8]>,
    /// Shared by all instances of a block.
    pub dependencies: Arc<[ConfigResource]>,
    pub create_before_destroy: bool,
    pub tainted: bool,
}

impl Object {
    /// Its attribute `id`, unless that is a secret.
    pub fn id(&self) -> Option<String> {
        let Attributes::Json(json) = &self.attributes else { return None };
        let is_id = |path: &Path| matches!(path.steps(), [PathStep::Attr(name)] if &**name == "id");
        let attributes: serde_json::Value = serde_json::from_str(json).ok()?;
        attributes["id"]
            .as_str()
            .filter(|_| !self.sensitive_paths.iter().any(is_id))
            .map(String::from)
    }
}

#[derive(Clone, PartialEq)]
pub enum Attributes {
    /// Compact JSON.
    Json(Arc<str>),
    /// The flat map of Terraform 0.11 and older.
    Flat(BTreeMap<String, String>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Identity {
    pub schema_version: u64,
    /// Compact JSON.
    pub json: Arc<str>,
}

#[derive(Clone, PartialEq)]
pub struct Output {
    /// Without marks.
    pub value: Value,
    pub sensitive: bool,
}

/// The conditions of one block.
#[derive(Debug, Clone, PartialEq)]
pub struct CheckResult {
    pub kind: Checkable,
    /// The block's address, such as `module.m.var.size`.
    pub address: String,
    pub status: CheckStatus,
    pub instances: Vec<CheckedInstance>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CheckedInstance {
    /// Such as `module.m[0].var.size`.
    pub address: String,
    pub status: CheckStatus,
    pub failures: Vec<String>,
}

/// Ordered so that the greatest of several is their summary.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckStatus {
    Pass,
    Unknown,
    Fail,
    Error,
}
