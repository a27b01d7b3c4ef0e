//! The backend's step of `init`.

use terrane_config::{Config, Files};
use terrane_hcl::{Diagnostic, Sources};
use terrane_value::Value;

use super::Workspaces;
use super::record::Record;
use super::settings::{DELEGATES, Settings};
use crate::app::{App, Result, check_workspace_name, variable};
use crate::flags::{Flag, invalid, option, switch};

pub const INIT_FLAGS: &[Flag] = &[
    option("backend-config", "FILE|NAME=VALUE", "Add to the backend block. Repeatable."),
    switch("force-copy", "Like -migrate-state, but without asking."),
    switch("migrate-state", "Copy the states from the backend that was in use."),
    switch("reconfigure", "Forget the backend that was in use, and copy nothing from it."),
];

impl App {
    /// Records the configuration's backend, after moving the states there if the user agrees.
    /// A rehearsal leaves all that alone.
    pub fn init_backend(&self, config: &Config) -> Result {
        if self.is_rehearsal() {
            return Ok(());
        }
        let reconfigures = self.args.is_on("reconfigure");
        if reconfigures && self.args.is_on("migrate-state") {
            return Err(invalid("The flag -reconfigure conflicts with -migrate-state.").into());
        }
        let record = if reconfigures { None } else { Record::read(self)? };
        let has_additions = self.args.value("backend-config").is_some();
        let Some(block) = &config.root().backend else {
            if has_additions {
                let detail = "There is no backend block, so -backend-config has no effect.";
                self.ui.settle(Diagnostic::warning("Missing backend configuration", detail))?;
            }
            if let Some(record) = record {
                self.check_may_migrate()?;
                self.migrate(&record.settings()?.connect()?, &Workspaces::default())?;
                self.settle_workspace(&Workspaces::default())?;
                self.ui.say(&format!("Successfully unset the backend {:?}.", record.kind));
            }
            return Record::write(self, None);
        };
        let written = Settings::from_block(block)?;
        let mut settings = match &record {
            Some(record) if record.is_of(&written) && !has_additions => record.settings()?,
            _ => self.with_additions(written.clone(), config.sources.clone())?,
        };
        let is_new = !record.as_ref().is_some_and(|record| record.holds(&settings));
        if is_new && record.is_some() {
            self.check_may_migrate()?;
        }
        if let Some(name) = settings.missing().filter(|_| self.ui.may_ask) {
            let answer =
                self.ui.ask(name, "The backend needs this argument.", false, &self.stop)?;
            settings.set(name, &Value::string(answer.trim()))?;
        }
        let workspaces = settings.connect()?;
        // A backend that cannot be reached is not recorded.
        workspaces.list()?;
        match record {
            None => self.move_local_states(&workspaces)?,
            Some(old) if is_new => self.migrate(&old.settings()?.connect()?, &workspaces)?,
            Some(_) => {}
        }
        Record::write(self, Some((&written, &settings)))?;
        if is_new {
            self.ui.say(&format!("Successfully configured the backend {:?}!", settings.kind()));
        }
        self.settle_workspace(&workspaces)
    }

    fn check_may_migrate(&self) -> Result {
        if self.args.is_on("migrate-state") || self.args.is_on("force-copy") {
            return Ok(());
        }
        let detail = "To copy the state to the new backend, run \"terrane init -migrate-state\". To \
                      use the new backend as it is, run \"terrane init -reconfigure\".";
        Err(Diagnostic::error("Backend configuration changed", detail).into())
    }

    /// Lays each `-backend-config` over the settings.
    fn with_additions(&self, mut settings: Settings, sources: Sources) -> Result<Settings> {
        let mut files = Files::on_disk(".");
        files.sources = sources;
        for addition in self.args.all("backend-config").filter(|addition| !addition.is_empty()) {
            match addition.split_once('=') {
                Some((DELEGATES, text)) => {
                    let file = files.sources.add("-backend-config", text);
                    self.ui.know_sources(&files.sources);
                    let (list, problems) = terrane_hcl::parse_expression(text, file);
                    self.ui.settle(problems)?;
                    settings.set(DELEGATES, &terrane_eval::evaluate_constant(&list)?)?;
                }
                Some((name, text)) => settings.set(name.trim(), &Value::string(text))?,
                None => {
                    // Any line of it may hold a token or a key.
                    let set =
                        files.read_body(addition).and_then(|(_, it)| settings.set_from_body(&it));
                    let set = set.map_err(|errors| files.masked(errors));
                    self.ui.know_sources(&files.sources);
                    set?;
                }
            }
        }
        Ok(settings)
    }

    /// Makes sure that the selected workspace is one that the backend has.
    fn settle_workspace(&self, all: &Workspaces) -> Result {
        let (names, mut selected) = (all.list()?, self.workspace()?);
        if !names.contains(&selected) {
            let missing = format!("The selected workspace {selected:?} does not exist in {all}.");
            let unselected = || {
                let detail =
                    format!("{missing} Create it, or select one of: {}.", names.join(", "));
                Diagnostic::error("Failed to select a workspace", detail)
            };
            if !self.ui.may_ask || variable("TF_WORKSPACE").is_some() {
                return Err(unselected().into());
            }
            let choices: String =
                (1..).zip(&names).map(|(n, name)| format!("{n}. {name}\n")).collect();
            let question = format!("{missing} Which number do you want instead?");
            let number =
                self.ui.ask(&question, &choices, false, &self.stop)?.trim().parse::<usize>();
            let chosen = number.ok().and_then(|number| names.get(number.checked_sub(1)?));
            selected.clone_from(chosen.ok_or_else(unselected)?);
            check_workspace_name(&selected)?;
            self.select_workspace(&selected)?;
        }
        self.create_workspace(all, &selected)
    }
}
