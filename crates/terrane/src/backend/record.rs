//! `.terraform/terraform.tfstate`, in which `init` notes the backend, in Terraform's form.

use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use serde_json::{Value as Json, json};
use terrane_state::TERRAFORM_VERSION;

use super::settings::Settings;
use crate::app::{App, Result, file_error};

const FORMAT: u64 = 3;

pub struct Record {
    pub kind: String,
    /// With what `-backend-config` added.
    arguments: Json,
    /// Of the block alone.
    hash: Json,
}

fn path(app: &App) -> PathBuf {
    app.data_dir().join("terraform.tfstate")
}

impl Record {
    pub fn read(app: &App) -> Result<Option<Self>> {
        let path = path(app);
        let failed = |cause: String| {
            let cause = format!("{cause}. \"terrane init -reconfigure\" writes it anew");
            file_error("read the backend's record", &path, cause)
        };
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            bytes => bytes.map_err(|error| failed(error.to_string()))?,
        };
        if bytes.is_empty() {
            return Ok(None);
        }
        let file: Json =
            serde_json::from_slice(&bytes).map_err(|error| failed(error.to_string()))?;
        if file["version"] != FORMAT {
            return Err(failed(format!("its version is not {FORMAT}")).into());
        }
        let backend = &file["backend"];
        Ok(backend["type"].as_str().filter(|kind| !kind.is_empty()).map(|kind| Self {
            kind: kind.into(),
            arguments: backend["config"].clone(),
            hash: backend["hash"].clone(),
        }))
    }

    /// Records the settings of a block as written and as completed, or that there is no block.
    pub fn write(app: &App, backend: Option<(&Settings, &Settings)>) -> Result {
        let path = path(app);
        let mut file = json!({"version": FORMAT, "terraform_version": TERRAFORM_VERSION});
        match backend {
            None if !path.exists() => return Ok(()),
            None => {}
            Some((written, complete)) => {
                file["backend"] = json!({
                    "type": complete.kind(),
                    "config": complete.to_json(),
                    "hash": written.hash(),
                });
            }
        }
        // It may hold credentials, and half of it must not pass for none.
        let (new, mut options) = (path.with_added_extension("new"), std::fs::File::options());
        options.write(true).create(true).truncate(true).mode(0o600);
        Ok(std::fs::create_dir_all(app.data_dir())
            .and_then(|()| options.open(&new)?.write_all(format!("{file:#}\n").as_bytes()))
            .and_then(|()| std::fs::rename(&new, &path))
            .map_err(|error| file_error("record the backend", &path, error))?)
    }

    /// Whether it was made from a block with these settings.
    pub fn is_of(&self, written: &Settings) -> bool {
        self.kind == written.kind() && self.hash == written.hash()
    }

    /// Whether it ends up with these settings, from whatever block.
    pub fn holds(&self, settings: &Settings) -> bool {
        self.settings().is_ok_and(|recorded| recorded == *settings)
    }

    pub fn settings(&self) -> Result<Settings> {
        let arguments = terrane_value::json::decode_implied(&self.arguments.to_string())
            .map_err(|error| file_error("read the backend's record", "config", error))?;
        Ok(Settings::from_object(&self.kind, &arguments)?)
    }
}
