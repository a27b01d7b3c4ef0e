//! The way to what `init` installs: the folders, the CLI configuration and the plugins' programs.

use std::path::Path;

use terrane_config::Config;
use terrane_install::providers::{Requirements, are_twins, override_warning};
use terrane_install::{Settings, WorkingDir};
use terrane_state::State;

use crate::app::{App, Result, environment};

impl App {
    pub fn working_dir(&self) -> WorkingDir {
        WorkingDir { root: ".".into(), data: self.data_dir() }
    }

    pub fn cli_settings(&self) -> Result<Settings> {
        let settings = Settings::load(environment(), &self.original_dir, Path::new(""))?;
        self.ui.settle(settings.warnings.clone())?;
        self.ui.settle(Vec::from_iter(override_warning(&settings)))?;
        Ok(settings)
    }
}

/// The providers that a configuration asks for, and those that only the state still needs.
pub fn requirements(config: &Config, state: &State) -> Requirements {
    let mut required = config.providers();
    for object in state.objects.values() {
        if !required.contains_key(&object.provider.source) {
            required.insert(object.provider.source.clone(), Default::default());
        }
    }
    required
}

/// Of the [`requirements`], those that need a package. Where OpenTofu has written its own registry
/// into the state, the configuration's provider of that name serves.
pub fn to_install(config: &Config, state: &State) -> Requirements {
    let (declared, mut required) = (config.providers(), requirements(config, state));
    required.retain(|source, _| {
        !source.is_builtin()
            && (declared.contains_key(source)
                || !declared.keys().any(|other| are_twins(source, other)))
    });
    required
}
