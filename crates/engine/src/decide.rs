//! What to do with one managed instance. The apply asks again, once everything is known.

use std::collections::HashSet;

use terrane_address::ResourceInstance;
use terrane_hcl::Diagnostic;
use terrane_plan::{Action, Reason};
use terrane_provider::{PlanRequest, Planned, Remote, check_plan, propose};
use terrane_value::{Marks, Path, Value};

use crate::driver::{Driver, Loaded};
use crate::ignore::keep_ignored;
use crate::resource::Prepared;
use crate::run::Outcome;

/// The type of a deeper value could be written to the state, but not read again.
const MAX_NESTING: usize = 60;

pub struct Decision {
    pub action: Action,
    pub reason: Option<Reason>,
    pub after: Loaded,
    pub replace_paths: Vec<Path>,
    /// As the provider saw it.
    pub config: Value,
}

pub struct Question<'a> {
    pub prepared: &'a Prepared<'a>,
    pub driver: &'a Driver<'a>,
    pub address: &'a ResourceInstance,
    /// With its marks.
    pub config: &'a Value,
}

impl Question<'_> {
    /// `forced` is a reason to replace the object whatever its configuration says.
    pub fn decide(&self, prior: Option<&Loaded>, forced: Option<Reason>) -> Outcome<Decision> {
        let Some(prior) = prior else { return self.create(Action::Create, None, Vec::new()) };
        if forced == Some(Reason::ReplaceBecauseTainted) {
            return self.create(self.replacement(), forced, Vec::new());
        }
        let lifecycle = &self.prepared.block.lifecycle;
        let config =
            keep_ignored(lifecycle, Some(&self.driver.schema.block), &prior.value, self.config);
        let before = self.driver.remote(prior);
        let Planned { object, replace, lenient } = self.ask(&before, &config.unmarked_deep())?;
        // The old SDK plans from its own defaults, which would bring ignored changes back.
        let planned = if lenient {
            keep_ignored(lifecycle, None, &before.value, &object.value)
        } else {
            object.value
        };
        // Only the provider can tell that a write-only attribute has changed.
        let block = &self.driver.schema.block;
        let is_write_only =
            |path: &Path| block.attribute_at(path.steps()).is_some_and(|a| a.write_only);
        let changed =
            |path: &Path| differs_at(&before.value, &planned, path) || is_write_only(path);
        let replace_paths: Vec<Path> = replace.into_iter().filter(changed).collect();
        if forced.is_some() || !replace_paths.is_empty() {
            return self.create(
                self.replacement(),
                forced.or(Some(Reason::ReplaceBecauseCannotUpdate)),
                replace_paths,
            );
        }
        let after = self.driver.loaded(Remote { value: planned.clone(), ..object }, &config);
        let unchanged = same(&before.value, &planned)
            && sensitive_paths(&prior.value) == sensitive_paths(&after.value);
        Ok(Decision {
            action: if unchanged { Action::NoOp } else { Action::Update },
            reason: None,
            after,
            replace_paths,
            config: config.unmarked_deep(),
        })
    }

    fn replacement(&self) -> Action {
        if self.driver.run.creates_first(self.prepared) {
            Action::CreateThenDelete
        } else {
            Action::DeleteThenCreate
        }
    }

    fn create(
        &self,
        action: Action,
        reason: Option<Reason>,
        replace_paths: Vec<Path>,
    ) -> Outcome<Decision> {
        let config = self.config.unmarked_deep();
        let planned = self.ask(&Remote::new(self.driver.null()), &config)?;
        let after = self.driver.loaded(planned.object, self.config);
        Ok(Decision { action, reason, after, replace_paths, config })
    }

    fn ask(&self, prior: &Remote, config: &Value) -> Outcome<Planned> {
        let Self { driver, address, .. } = *self;
        let block = &driver.schema.block;
        if config.children().any(|argument| nests_deeper(argument, MAX_NESTING)) {
            let detail = format!("A state cannot hold an argument of over {MAX_NESTING} levels.");
            let error = Diagnostic::error("Value nested too deeply", detail);
            return Err(error.at_opt(driver.header()).with_address(address).into());
        }
        let proposed = &propose(block, &prior.value, config);
        let answer =
            driver.session()?.plan(driver.call(address)?, PlanRequest { prior, proposed, config });
        let planned = driver.accept(driver.redacted(answer, self.config), address)?;
        driver.conforming(&planned.object.value, address)?;
        if !planned.lenient || planned.object.value.is_null() {
            let complaints = check_plan(block, &prior.value, config, &planned.object.value);
            if !complaints.is_empty() {
                return Err(driver.bug("Provider produced invalid plan", address, &complaints));
            }
        }
        Ok(planned)
    }
}

fn nests_deeper(value: &Value, levels: usize) -> bool {
    value.children().any(|child| levels == 0 || nests_deeper(child, levels - 1))
}

/// Whether two values are certainly equal, marks aside.
pub fn same(a: &Value, b: &Value) -> bool {
    (a == b && a.is_wholly_known())
        || a.unmarked_deep().equals(&b.unmarked_deep()).as_bool() == Some(true)
}

fn differs_at(prior: &Value, planned: &Value, path: &Path) -> bool {
    match (prior.at(path), planned.at(path)) {
        (Some(before), Some(after)) => !same(&before, &after),
        (Some(only), None) | (None, Some(only)) => !only.is_null(),
        (None, None) => false,
    }
}

/// As text, since a stored path may name a key where a fresh one names an attribute.
fn sensitive_paths(value: &Value) -> HashSet<String> {
    value.paths_marked(Marks::SENSITIVE).iter().map(Path::to_string).collect()
}
