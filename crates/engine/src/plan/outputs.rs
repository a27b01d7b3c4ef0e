//! Plans the root module's outputs.

use std::collections::BTreeMap;

use terrane_address::Name;
use terrane_config::ModuleId;

use terrane_plan::{Action, Goal, OutputChange};
use terrane_state::Output;
use terrane_value::{Type, Value};

use super::Planner;
use crate::decide::same;
use crate::run::Run;

impl Run<'_> {
    /// The root outputs that this run has evaluated.
    pub fn root_outputs(&self) -> impl Iterator<Item = (&Name, Output)> {
        let slots = self.frames(ModuleId::ROOT).iter().flat_map(|frame| &frame.outputs);
        self.config.root().outputs.values().zip(slots).filter_map(|(output, slot)| {
            Some((
                &output.name,
                Output {
                    value: slot.get()?.unmarked_deep(),
                    sensitive: output.sensitive || output.ephemeral,
                },
            ))
        })
    }
}

/// The state holds no null output.
pub fn store_output(stored: &mut BTreeMap<Name, Output>, name: &Name, output: Output) {
    match output.value.is_null() {
        true => stored.remove(name),
        false => stored.insert(name.clone(), output),
    };
}

impl Planner<'_> {
    /// Also brings `stored` up to date with the values that are already known.
    pub(super) fn output_changes(&self, stored: &mut BTreeMap<Name, Output>) -> Vec<OutputChange> {
        let null = || Value::null(Type::Dynamic);
        let is_kept = |name: &Name| {
            self.options.goal != Goal::Destroy && self.run.config.root().outputs.contains_key(name)
        };
        let mut changes: Vec<OutputChange> = (stored.iter())
            .filter(|(name, _)| self.selection.is_everything() && !is_kept(name))
            .map(|(name, output)| OutputChange {
                name: name.clone(),
                action: Action::Delete,
                before: output.value.clone(),
                after: null(),
                sensitive: output.sensitive,
            })
            .collect();
        for (name, after) in self.run.root_outputs().filter(|_| self.options.goal != Goal::Destroy)
        {
            let before = stored.get(name);
            let action = match before {
                None if after.value.is_null() => Action::NoOp,
                None => Action::Create,
                Some(before)
                    if same(&before.value, &after.value) && before.sensitive == after.sensitive =>
                {
                    Action::NoOp
                }
                Some(_) => Action::Update,
            };
            changes.push(OutputChange {
                name: name.clone(),
                action,
                before: before.map_or_else(null, |before| before.value.clone()),
                after: after.value.clone(),
                sensitive: after.sensitive || before.is_some_and(|before| before.sensitive),
            });
            if after.value.is_wholly_known() {
                store_output(stored, name, after);
            }
        }
        changes.sort_by(|a, b| a.name.cmp(&b.name));
        changes
    }
}
