//! What every command works with: the folder, the terminal, and whether this is a rehearsal.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use terrane_config::inputs::{Flag as VariableFlag, Given};
use terrane_config::{Config, Files, Options, Stage};
use terrane_encryption::Encryption;
use terrane_engine::Settings;
use terrane_hcl::{Diagnostic, Diagnostics};

pub use terrane_auth::variable;

use crate::flags::{Args, Flag, option};
use crate::modules;
use crate::rehearsal::{Rehearsal, versions};
use crate::ui::Ui;

pub type Result<T = ()> = std::result::Result<T, Diagnostics>;

pub const DEFAULT_WORKSPACE: &str = "default";
const DEFAULT_PARALLELISM: usize = 10;

pub const VARIABLE_FLAGS: &[Flag] = &[
    option("var", "NAME=VALUE", "Set an input variable. Repeatable."),
    option("var-file", "FILE", "Set input variables from a file. Repeatable."),
];

/// The process's current directory is the root module.
pub struct App {
    pub ui: Ui,
    pub args: Args,
    /// Runs on the embedded cloud, and touches nothing real.
    pub rehearsal: Option<Rehearsal>,
    /// Where the user was before `-chdir`.
    pub original_dir: PathBuf,
    /// Set by the first interrupt.
    pub stop: Arc<AtomicBool>,
    /// Read when a state is first opened.
    pub encryption: OnceLock<Encryption>,
}

pub fn environment() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
}

pub fn file_error(
    action: &str,
    path: impl AsRef<std::path::Path>,
    error: impl std::fmt::Display,
) -> Diagnostic {
    Diagnostic::error(
        format!("Failed to {action}"),
        format!("{}: {error}.", path.as_ref().display()),
    )
}

impl App {
    pub fn is_rehearsal(&self) -> bool {
        self.rehearsal.is_some()
    }

    /// Where `init` keeps what it installs.
    pub fn data_dir(&self) -> PathBuf {
        variable("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()).into()
    }

    pub fn settings(&self) -> Result<Settings> {
        self.settings_in(self.workspace()?)
    }

    pub fn settings_in(&self, workspace: String) -> Result<Settings> {
        let parallelism = self
            .args
            .parsed::<std::num::NonZero<usize>>("parallelism", "a positive whole number")?;
        Ok(Settings {
            parallelism: parallelism.map_or(DEFAULT_PARALLELISM, usize::from),
            applies_in_turn: false,
            workspace,
            original_dir: self.original_dir.clone(),
            rehearsal: self.is_rehearsal(),
            stop: self.stop.clone(),
        })
    }

    /// The variable values from the environment, the automatic files and the flags.
    pub fn given(&self, files: &mut Files) -> Result<Given> {
        let flags: Vec<VariableFlag> = (self.args.in_order())
            .filter_map(|(name, value)| match name {
                "var" => Some(VariableFlag::Var(value.into())),
                "var-file" => Some(VariableFlag::VarFile(value.into())),
                _ => None,
            })
            .collect();
        Given::collect(files, environment(), &flags)
            .inspect_err(|_| self.ui.know_sources(&files.sources))
    }

    /// The configuration in the current directory.
    pub fn load(&self, stage: Stage) -> Result<Config> {
        let mut files = Files::on_disk(".");
        let given = self.given(&mut files)?;
        self.load_from(&mut files, &given, stage)
    }

    pub fn load_from(&self, files: &mut Files, given: &Given, stage: Stage) -> Result<Config> {
        self.load_with(files, Options { stage, given, locator: &mut modules::installed(self) })
    }

    pub fn load_with(&self, files: &mut Files, options: Options<'_>) -> Result<Config> {
        let loaded = terrane_config::load(files, options);
        self.ui.know_sources(&files.sources);
        let (mut config, mut warnings) = loaded?;
        if self.is_rehearsal() && self.is_builtin() {
            let [stable, beta] = self.google(self.rehearsal.as_ref());
            warnings.append(versions::fit(&mut config, &stable, &beta));
        }
        crate::log::info(format_args!("loaded {} module(s)", config.modules.len()));
        self.ui.settle(warnings)?;
        Ok(config)
    }
}

/// A workspace's name becomes part of a path.
pub fn check_workspace_name(name: &str) -> Result {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(c);
    if name.chars().all(is_safe) && !name.trim_matches('.').is_empty() {
        return Ok(());
    }
    let detail =
        format!("{name:?} cannot name a workspace. Use letters, digits, dashes and underscores.");
    Err(Diagnostic::error("Invalid workspace name", detail).into())
}
