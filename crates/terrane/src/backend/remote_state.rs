//! The state that a `terraform_remote_state` names.

use terrane_encryption::{Encryption, Methods};
use terrane_provider::{Call, Problem};
use terrane_state::{Backend, Cipher, State};
use terrane_value::{Path, Value};

use super::Workspaces;
use super::settings::Settings;
use crate::app::{Result, check_workspace_name, file_error};

pub fn remote_state(
    encryption: &Encryption,
    call: Call<'_>,
    kind: &str,
    config: &Value,
    workspace: &str,
) -> std::result::Result<State, Problem> {
    let methods = encryption.remote(&call.address.to_string());
    methods.and_then(|methods| read(kind, config, workspace, methods)).map_err(|errors| {
        let causes: Vec<&str> = errors.iter().map(|error| &*error.detail).collect();
        Problem::error("Unable to read remote state", causes.join("\n")).at(Path::root())
    })
}

/// As in Terraform, a missing file is an error, and a missing object an empty state.
fn read(kind: &str, config: &Value, workspace: &str, methods: Option<Methods>) -> Result<State> {
    check_workspace_name(workspace)?;
    let (location, bytes) = match Settings::from_object(kind, config)?.connect()? {
        Workspaces::Local(local) => {
            let file = local.file(workspace);
            (file.display().to_string(), terrane_state::read_file(file))
        }
        Workspaces::Gcs(bucket) => {
            let mut object = bucket.state(workspace);
            (object.to_string(), object.read())
        }
    };
    let bytes = bytes.and_then(|bytes| match methods.filter(|_| !bytes.is_empty()) {
        Some(methods) => Ok(methods.open(&bytes)?.plain),
        None => Ok(bytes),
    });
    let bytes = bytes.map_err(|error| file_error("read the state", &location, error))?;
    Ok(State::decode(&bytes).map_err(|error| error.in_file(location))?.0)
}
