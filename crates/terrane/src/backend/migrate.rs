//! Copies states from one backend to another.

use terrane_hcl::Diagnostic;
use terrane_state::{Access, Backend, LocalBackend, State, Store};

use super::Workspaces;
use super::workspaces::Local;
use crate::app::{App, Result, check_workspace_name, file_error};

const OPERATION: &str = "migration";

impl App {
    /// Copies every workspace that holds something. The old backend keeps its states.
    pub(super) fn migrate(&self, from: &Workspaces, to: &Workspaces) -> Result {
        self.copy_states(from, to, |_| Ok(()))
    }

    /// Takes along the states of a folder that had no backend block. Each that is copied is
    /// emptied, with a backup, so that it is not taken for the current one.
    pub(super) fn move_local_states(&self, to: &Workspaces) -> Result {
        self.copy_states(&Workspaces::default(), to, |name| {
            let path = Local::new(None, None).file(name);
            let emptied = LocalBackend::new(&path).with_cipher(self.state_cipher()?).write(&[]);
            Ok(emptied.map_err(|error| file_error("empty the old state", &path, error))?)
        })
    }

    /// `after` runs for each workspace that was copied, while it is still locked.
    fn copy_states(
        &self,
        from: &Workspaces,
        to: &Workspaces,
        after: impl Fn(&str) -> Result,
    ) -> Result {
        let names = from.list()?;
        let (mut pending, mut listing) = (Vec::new(), String::new());
        for name in &names {
            check_workspace_name(name)?;
            let source = self.open_workspace(from, name, Access::ReadOnly)?;
            if is_empty(&source) {
                continue;
            }
            // This also spares a state that both backends share from waiting for its own lock.
            let target = self.open_workspace(to, name, Access::ReadOnly)?;
            if source.revision().lineage == target.revision().lineage
                && source.state() == target.state()
            {
                continue;
            }
            let fate = if is_empty(&target) { "" } else { ", OVERWRITING the state that is there" };
            listing += &format!("- {name}{fate}\n");
            pending.push((name, target.revision()));
        }
        if pending.is_empty() {
            return Ok(());
        }
        if !self.may_copy(&format!("From {from} to {to}:\n{listing}"))? {
            // As in Terraform, only a lone state can be left behind.
            let cancelled = Diagnostic::error("Migration aborted", "Nothing was changed.");
            return if names.len() == 1 { Ok(()) } else { Err(cancelled.into()) };
        }
        for (name, agreed) in pending {
            let source = self.open_workspace(from, name, self.access(OPERATION)?)?;
            let target = self.open_workspace(to, name, self.access(OPERATION)?)?;
            if target.revision() != agreed {
                let detail = format!("Someone has just written {name:?} in {to}. Run init again.");
                return Err(Diagnostic::error("Migration aborted", detail).into());
            }
            target.adopt(State::clone(&source.state()), source.revision())?;
            after(name)?;
            target.close()?;
            source.close()?;
            self.ui.say(&format!("Copied the state of the workspace {name:?}."));
        }
        Ok(())
    }

    fn may_copy(&self, what: &str) -> Result<bool> {
        if self.args.is_on("force-copy") {
            return Ok(true);
        }
        if !self.ui.may_ask {
            let detail = format!(
                "There is state to copy, and input is turned off. To agree, add -force-copy.\n\n{what}"
            );
            return Err(Diagnostic::error("Approval required", detail.trim_end()).into());
        }
        let question = "Do you want to copy existing state to the new backend?";
        let explanation = format!("{what}Enter \"yes\" or \"no\".");
        loop {
            match self.ui.ask(question, &explanation, false, &self.stop)?.trim() {
                "yes" => return Ok(true),
                "no" => return Ok(false),
                _ => {}
            }
        }
    }
}

fn is_empty(store: &Store) -> bool {
    let state = store.state();
    state.objects.is_empty() && state.outputs.is_empty()
}
