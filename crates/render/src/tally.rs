//! How many objects a plan or an apply touches, and the sentence that says so.

use terrane_address::Mode;
use terrane_plan::{Action, Goal, Plan};

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub add: usize,
    pub change: usize,
    pub remove: usize,
    pub import: usize,
}

impl Tally {
    pub fn of(plan: &Plan) -> Self {
        let mut tally = Self::default();
        for change in plan.changes.iter().filter(|c| c.instance().resource.mode == Mode::Managed) {
            let action = change.action;
            tally.add += usize::from(action == Action::Create || action.is_replace());
            tally.change += usize::from(action == Action::Update);
            tally.remove += usize::from(action == Action::Delete || action.is_replace());
            tally.import += usize::from(change.import_id.is_some());
        }
        tally
    }

    /// What follows "Plan:".
    pub fn planned(self) -> String {
        let Self { add, change, remove, .. } = self;
        format!(
            "{}{add} to add, {change} to change, {remove} to destroy.",
            self.imports("to import")
        )
    }

    pub fn applied(self, goal: Goal) -> String {
        let Self { add, change, remove, .. } = self;
        if goal == Goal::Destroy {
            return format!("Destroy complete! Resources: {remove} destroyed.");
        }
        let imports = self.imports("imported");
        format!(
            "Apply complete! Resources: {imports}{add} added, {change} changed, {remove} destroyed."
        )
    }

    fn imports(self, words: &str) -> String {
        if self.import == 0 { String::new() } else { format!("{} {words}, ", self.import) }
    }
}
