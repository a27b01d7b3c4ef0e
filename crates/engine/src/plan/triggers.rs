//! `replace_triggered_by`.

use std::sync::atomic::Ordering::Relaxed;

use terrane_address::{Key, Reference, Subject};
use terrane_hcl::{Diagnostic, Expr, ExprKind, Step, StepKind, Traversal};
use terrane_value::Path;

use crate::run::Outcome;
use crate::scope::{Scope, path_step};

impl Scope<'_> {
    pub(super) fn is_triggered(&self, triggers: &[Expr]) -> Outcome<bool> {
        triggers.iter().try_fold(false, |fired, trigger| Ok(fired || self.fires(trigger)?))
    }

    fn fires(&self, trigger: &Expr) -> Outcome<bool> {
        let traversal = self.address_of(trigger)?;
        let reference = Reference::parse(&traversal)?;
        let Subject::Resource(resource) = &reference.subject else { return Ok(false) };
        let index = self.module.resources.get_index_of(resource);
        if index.is_none() {
            self.check_reference(&traversal)?;
        }
        let Some(instances) = index.and_then(|index| self.frame?.resources[index].get()) else {
            return Ok(false);
        };
        let (key, attribute) = reference.split_key();
        if key == Key::None && attribute.is_empty() {
            return Ok(instances.any_edited.load(Relaxed));
        }
        let Some(position) = instances.expansion.position(&key) else {
            let detail = format!("{resource} has no instance {key}.");
            return Err(Diagnostic::error("Invalid replace_triggered_by reference", detail)
                .at(trigger.span)
                .into());
        };
        let (Some(before), Some(after)) =
            (instances.edited_from[position].get(), instances.values[position].get())
        else {
            return Ok(false);
        };
        let path: Path = attribute.iter().map(path_step).collect();
        Ok(path.is_root() || before.unmarked_deep().at(&path) != after.unmarked_deep().at(&path))
    }

    /// An address whose keys may be expressions, with those keys worked out.
    pub fn address_of(&self, expr: &Expr) -> Outcome<Traversal> {
        let invalid = |detail: &str, span| Diagnostic::error("Invalid address", detail).at(span);
        let (base, kind, span) = match &expr.kind {
            ExprKind::Traversal(traversal) => return Ok(traversal.clone()),
            ExprKind::Attr { base, name, step_span } => {
                (base, StepKind::Attr(name.clone()), *step_span)
            }
            ExprKind::Index { base, key, step_span } => {
                let value = Some(self.evaluate(key)?).filter(|value| value.marks().is_empty());
                let text = value
                    .as_ref()
                    .and_then(|value| value.as_str())
                    .map(|text| StepKind::String(text.into()));
                let number = value
                    .as_ref()
                    .and_then(|value| value.as_number())
                    .map(|n| StepKind::Number(n.to_string().into()));
                let detail = "A key in an address is a string or a number that is known in the plan and not sensitive.";
                (base, text.or(number).ok_or_else(|| invalid(detail, key.span))?, *step_span)
            }
            _ => {
                return Err(
                    invalid("This must be an address, such as TYPE.NAME[KEY].", expr.span).into()
                );
            }
        };
        let mut traversal = self.address_of(base)?;
        traversal.steps.push(Step { kind, span });
        traversal.span = expr.span;
        Ok(traversal)
    }
}
