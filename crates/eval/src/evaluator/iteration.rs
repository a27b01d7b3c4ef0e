//! `for` expressions, and the loop that they share with templates.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_hcl::{Expr, For};
use terrane_value::{Data, Marks, Type, Value, quote};

use super::{Binding, Evaluator};

pub(super) struct Loop<'a> {
    pub key_var: Option<&'a Arc<str>>,
    pub value_var: &'a Arc<str>,
    pub collection: &'a Expr,
    pub condition: Option<&'a Expr>,
    /// Only a loop that builds an object checks the type of an element's unknown condition.
    pub keyed: bool,
}

/// What a loop has learnt about its result as a whole.
pub(super) struct Progress {
    pub marks: Marks,
    pub known: bool,
}

impl Evaluator<'_> {
    pub(super) fn for_expression(&mut self, each: &For) -> Value {
        let head = Loop {
            key_var: each.key_var.as_ref(),
            value_var: &each.value_var,
            collection: &each.collection,
            condition: each.condition.as_ref(),
            keyed: each.key.is_some(),
        };
        let (progress, result) = match &each.key {
            None => {
                let mut items = Vec::new();
                let progress =
                    self.iterate(&head, &mut |this, _| items.push(this.value(&each.value)));
                (progress, Value::tuple(items))
            }
            Some(key) => {
                let mut groups = BTreeMap::new();
                let progress = self.iterate(&head, &mut |this, progress| {
                    this.add_entry(each, key, &mut groups, progress);
                });
                let entry = |(name, mut values): (_, Vec<Value>)| {
                    (name, if each.group { Value::tuple(values) } else { values.swap_remove(0) })
                };
                (progress, Value::object(groups.into_iter().map(entry)))
            }
        };
        if progress.known { result } else { Value::dynamic() }.with_marks(progress.marks)
    }

    fn add_entry(
        &mut self,
        each: &For,
        key_expr: &Expr,
        groups: &mut BTreeMap<Arc<str>, Vec<Value>>,
        progress: &mut Progress,
    ) {
        const INVALID: &str = "Invalid object key";
        let key = self.value(key_expr);
        progress.marks |= key.marks();
        let name = self.unless_undecided(progress, |this| match key.data() {
            Data::Unknown(..) => None,
            Data::Null(_) => {
                this.reject(key_expr, INVALID, "The key is null.");
                None
            }
            _ => this.key_text(&key, key_expr, INVALID),
        });
        let Some(name) = name else { return };
        let value = self.value(&each.value);
        let values = groups.entry(name.clone()).or_insert_with(|| Vec::with_capacity(1));
        if values.is_empty() || each.group {
            return values.push(value);
        }
        let secret = !progress.marks.is_empty() || self.in_secret_loop();
        let detail = format!(
            "Two elements have the {}. To group the values by key, write ... after the value.",
            if secret { "same key".into() } else { format!("key {}", quote(&name)) }
        );
        self.reject(key_expr, "Duplicate object key", detail);
    }

    /// Runs `body` for each element that passes the condition, with the loop's variables bound.
    pub(super) fn iterate(
        &mut self,
        head: &Loop,
        body: &mut dyn FnMut(&mut Self, &mut Progress),
    ) -> Progress {
        let collection = self.value(head.collection);
        let mut progress = Progress { marks: Marks::NONE, known: false };
        if !self.is_iterable(&collection, head.collection) {
            return progress;
        }
        let base = self.bindings.len();
        for name in head.key_var.into_iter().chain([head.value_var]) {
            let (name, inherited) = (name.clone(), collection.marks());
            self.bindings.push(Binding { name, value: Value::dynamic(), inherited });
        }
        match head.condition.map_or(Some(Marks::NONE), |test| self.rehearse_condition(test)) {
            None => {}
            Some(marks) if !collection.is_known() => progress.marks = collection.marks() | marks,
            Some(_) => {
                progress = Progress { marks: collection.marks(), known: true };
                let last = self.bindings.len() - 1;
                for (position, element) in collection.children().enumerate() {
                    if head.key_var.is_some() {
                        self.bindings[base].value = match collection.data() {
                            Data::Set(_) => element.clone(),
                            Data::Map(items) | Data::Object(items) => {
                                items[position].0.clone().into()
                            }
                            _ => Value::number(position),
                        };
                    }
                    self.bindings[last].value = element.clone();
                    if head
                        .condition
                        .is_none_or(|test| self.includes(test, head.keyed, &mut progress))
                    {
                        body(self, &mut progress);
                    }
                }
            }
        }
        self.bindings.truncate(base);
        progress
    }

    fn is_iterable(&mut self, collection: &Value, expr: &Expr) -> bool {
        match collection.data() {
            Data::Unknown(Type::Dynamic, _) => {}
            Data::Null(_) => {
                self.reject(expr, "Iteration over null value", "The collection is null.");
            }
            _ if collection.ty().is_primitive() => {
                let detail = format!("A {} has no elements to loop over.", collection.ty());
                self.reject(expr, "Iteration over non-iterable value", detail);
            }
            _ => return true,
        }
        false
    }

    /// Tries the condition while the variables are unknown, so that it is checked even when there
    /// are no elements. Gives its marks, or `None` on an error.
    fn rehearse_condition(&mut self, condition: &Expr) -> Option<Marks> {
        let before = self.failures.len();
        let test = self.value(condition);
        self.truth(&test, condition, "Condition is null");
        (self.failures.len() == before).then_some(test.marks())
    }

    fn includes(&mut self, condition: &Expr, keyed: bool, progress: &mut Progress) -> bool {
        let test = self.value(condition);
        progress.marks |= test.marks();
        progress.known &= keyed || test.is_known();
        let truth = |this: &mut Self| this.truth(&test, condition, "Invalid 'for' condition");
        self.unless_undecided(progress, truth).unwrap_or(false)
    }

    fn truth(&mut self, test: &Value, condition: &Expr, if_null: &'static str) -> Option<bool> {
        match self.convert(test, &Type::Bool) {
            _ if test.is_null() => self.reject(condition, if_null, "The condition is null."),
            Ok(test) => return test.as_bool(),
            Err(reason) => {
                let detail = format!("This is no condition: {reason}.");
                self.reject(condition, "Invalid 'for' condition", detail)
            }
        };
        None
    }

    /// Runs a check whose `None` makes the loop's result unknown. From then on, HCL reports no
    /// more errors from such checks.
    fn unless_undecided<T>(
        &mut self,
        progress: &mut Progress,
        check: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let (answer, failures) = self.aside(check);
        if progress.known {
            self.failures.extend(failures);
        }
        progress.known &= answer.is_some();
        answer
    }
}
