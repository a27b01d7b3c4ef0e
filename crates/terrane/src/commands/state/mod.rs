//! `terrane state ...`.

mod list;
mod mv;
mod pull;
mod push;
mod replace_provider;
mod rm;
mod show;

use terrane_config::Stage;
use terrane_hcl::Diagnostic;
use terrane_state::Store;

use crate::app::{App, Result};
use crate::backend::STATE_FLAG;
use crate::flags::{Flag, option, switch};

pub use list::LIST;
pub use mv::MV;
pub use pull::PULL;
pub use push::PUSH;
pub use replace_provider::REPLACE_PROVIDER;
pub use rm::RM;
pub use show::SHOW;

const EDIT_FLAGS: &[Flag] = &[
    STATE_FLAG,
    option("backup", "FILE", "Keep the previous local state here, and not under a dated name."),
];

const DRY_RUN_FLAG: Flag = switch("dry-run", "Only say what would be done.");

/// Scripts written for Terraform pass it.
pub const REMOTE_VERSION_FLAG: Flag = switch("ignore-remote-version", "Has no effect.");

fn existing(store: Store) -> Result<Store> {
    if store.exists() || !store.state().objects.is_empty() {
        return Ok(store);
    }
    Err(Diagnostic::error("No state file was found", "Nothing has been applied here yet.").into())
}

/// No plan shows what these edits do, so each leaves a backup that the next does not replace.
fn open_to_edit(app: &App, operation: &str) -> Result<Store> {
    // Loading checks `required_version`.
    app.load(Stage::Init)?;
    existing(app.lock_state_to_edit(operation)?)
}
