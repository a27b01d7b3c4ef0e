//! The state that a `terraform_remote_state` names.

use terrane_provider::Problem;
use terrane_state::{Backend, State};
use terrane_value::{Path, Value};

use super::Workspaces;
use super::settings::Settings;
use crate::app::{Result, check_workspace_name, file_error};

pub fn remote_state(
    kind: &str,
    config: &Value,
    workspace: &str,
) -> std::result::Result<State, Problem> {
    read(kind, config, workspace).map_err(|errors| {
        let causes: Vec<&str> = errors.iter().map(|error| &*error.detail).collect();
        Problem::error("Unable to read remote state", causes.join("\n")).at(Path::root())
    })
}

/// As in Terraform, a missing file is an error, and a missing object an empty state.
fn read(kind: &str, config: &Value, workspace: &str) -> Result<State> {
    check_workspace_name(workspace)?;
    let (location, bytes) = match Settings::from_object(kind, config)?.connect()? {
        Workspaces::Local(local) => {
            let file = local.file(workspace);
            (file.display().to_string(), std::fs::read(file))
        }
        Workspaces::Gcs(bucket) => {
            let mut object = bucket.state(workspace);
            (object.to_string(), object.read())
        }
    };
    let bytes = bytes.map_err(|error| file_error("read the state", &location, error))?;
    Ok(State::decode(&bytes).map_err(|error| error.in_file(location))?.0)
}
