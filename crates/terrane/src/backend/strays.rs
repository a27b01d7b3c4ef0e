//! Tells the user of objects that may exist outside the state, and how to adopt them.

use terrane_address::ObjectAddress;
use terrane_hcl::Diagnostic;
use terrane_state::{Adoption, Store};

use crate::app::{App, Result};

const SUMMARY: &str = "Objects may exist outside the state";

impl App {
    /// Takes the place of any such warning that is yet to be shown.
    pub fn warn_of_strays(&self, store: &Store) -> Result {
        self.ui.withdraw(SUMMARY);
        let strays = store.strays();
        if strays.is_empty() {
            return Ok(());
        }
        let mut detail = "An apply began to create these objects, and the state has no result for them. \
            Before you apply again, adopt those that exist. A command for one that does not exist fails \
            and changes nothing.\n"
            .to_owned();
        for (address, Adoption { import_id, .. }) in &strays {
            detail += &format!("\n  {}", self.import_command(address, import_id.as_deref()));
        }
        if strays.iter().any(|(_, adoption)| adoption.import_id.is_none()) {
            detail += "\n\nWhere it says ID, the plan did not tell the id. Look for objects of that type \
                that the state lacks.";
        }
        if self.args.value("var").is_some() {
            detail += "\n\nAdd your -var flags, which are left out since they may hold secrets.";
        }
        self.ui.settle(Diagnostic::warning(SUMMARY, detail))
    }

    /// After a whole apply has succeeded, nothing that the configuration declares is missing.
    pub fn dismiss_strays(&self, store: &Store) -> Result {
        let line = |(address, Adoption { import_id, .. })| match import_id {
            Some(id) => format!("\n  - {address} ({id})"),
            None => format!("\n  - {address}"),
        };
        let list: String = store.dismiss(|_, _| true)?.into_iter().map(line).collect();
        let detail = format!(
            "An earlier apply may have left these objects outside the state. Delete any that exist \
             and that the state lacks. This warning will not be repeated.{list}"
        );
        let summary = "Objects may be left over";
        self.ui.settle(Vec::from_iter(
            (!list.is_empty()).then(|| Diagnostic::warning(summary, detail)),
        ))
    }

    /// With those of this command's flags that choose the state, the provider and the variables.
    fn import_command(&self, address: &ObjectAddress, id: Option<&str>) -> String {
        let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let mut words = vec!["terrane".to_owned()];
        let moved = terrane_eval::working_directory().ok().filter(|dir| *dir != self.original_dir);
        words.extend(moved.map(|dir| format!("-chdir={}", quoted(&dir.to_string_lossy()))));
        words.push("import".into());
        words.extend(self.is_rehearsal().then(|| "-local".into()));
        words.extend(self.args.in_order().filter_map(|(name, value)| match (name, value) {
            ("builtin", "true") => Some("-builtin".into()),
            ("builtin" | "state" | "var-file", _) => Some(format!("-{name}={}", quoted(value))),
            _ => None,
        }));
        words.extend([quoted(&address.to_string()), id.map_or("ID".into(), quoted)]);
        words.join(" ")
    }
}
