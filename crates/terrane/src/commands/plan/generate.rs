//! `plan -generate-config-out`.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use terrane_config::{Config, Files, Stage};
use terrane_engine::{Engine, Providers};
use terrane_hcl::Diagnostic;
use terrane_plan::Goal;
use terrane_state::State;

use crate::app::{App, Result, file_error};

/// What the plan calls the generated file, if that is not among the root module's own.
const STAND_IN_NAME: &str = "<generated>.tf";

/// Writes the missing blocks, and gives the configuration with them in it. The file stays even if
/// the plan then fails, since the way on is to correct it.
pub fn complete(
    app: &App,
    config: Config,
    providers: &Providers,
    state: &State,
    goal: Goal,
    path: &str,
) -> Result<Config> {
    if Path::new(path).exists() {
        let detail = format!("{path} is never overwritten. Name a new file.");
        return Err(Diagnostic::error("Target generated file already exists", detail).into());
    }
    // No other plan imports.
    if goal != Goal::Converge {
        return Ok(config);
    }
    let generated =
        Engine::new(&config, providers, app.settings()?)?.generate_configuration(state)?;
    let Some(text) = generated else { return Ok(config) };
    // It copies whatever the objects hold that their schemas do not call sensitive.
    let file = std::fs::File::options().write(true).create_new(true).mode(0o600).open(path);
    (file.and_then(|mut file| file.write_all(text.as_bytes())))
        .map_err(|error| file_error("write the generated configuration", path, error))?;
    app.ui
        .say(&format!("Terrane has generated configuration and written it to {path}. Review it."));

    let name = path.trim_start_matches("./");
    let is_own = name.ends_with(".tf") && !name.contains('/') && !name.starts_with('.');
    let mut snapshot = config.snapshot();
    snapshot.insert(if is_own { name } else { STAND_IN_NAME }.into(), text);
    let mut files = Files::from_snapshot(".", snapshot);
    let mut given = app.given(&mut files)?;
    // Some may have been typed in.
    config.inputs.into_iter().for_each(|(name, input)| given.set(name, input.value));
    app.load_from(&mut files, &given, Stage::Plan)
}
