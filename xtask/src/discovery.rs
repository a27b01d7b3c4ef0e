//! Google's discovery documents, as its Python client ships them.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::Result;
use crate::tools::{cache, run};

const PACKAGE: &str = "google-api-python-client==2.204.1";

pub struct Documents(PathBuf);

impl Documents {
    pub fn install() -> Result<Self> {
        let dir = cache()?.join(PACKAGE.replace("==", "-"));
        if !dir.exists() {
            run(Command::new("python3")
                .args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", PACKAGE])
                .arg("--target")
                .arg(&dir))?;
        }
        Ok(Self(dir.join("googleapiclient/discovery_cache/documents")))
    }

    /// `name` is an API and its version, such as `compute.v1`.
    pub fn read(&self, name: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(self.0.join(format!("{name}.json")))?)?)
    }
}

/// The methods of a document or of one of its resources, at any depth.
pub fn methods(resource: &Value) -> Vec<&Value> {
    let members = |name| resource[name].as_object().into_iter().flat_map(|map| map.values());
    members("methods").chain(members("resources").flat_map(methods)).collect()
}
