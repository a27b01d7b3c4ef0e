//! The values of one block's arguments. No error quotes one.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use terrane_config::Statics;
use terrane_config::syntax::schema;
use terrane_hcl::{Block, Diagnostic, Diagnostics, Expr, Span};
use terrane_value::{Type, Value, convert};

use crate::Result;
use crate::blocks::content;

pub struct Arguments<'a> {
    statics: &'a Statics,
    header: Span,
    given: HashMap<Arc<str>, Expr>,
}

impl<'a> Arguments<'a> {
    /// `layers` are a block and then those that override it.
    pub fn of(layers: &[Block], names: &[&str], statics: &'a Statics) -> Result<Self> {
        let mut given = HashMap::new();
        for block in layers {
            let arguments = content(&block.body, &schema(names, &[]))?.attributes;
            given.extend(arguments.into_iter().map(|argument| (argument.name, argument.expr)));
        }
        Ok(Self { statics, header: layers[0].header, given })
    }

    pub fn expr(&self, name: &str) -> Option<&Expr> {
        self.given.get(name)
    }

    /// `what` completes "NAME must be".
    pub fn must_be(&self, name: &str, what: &str) -> Diagnostics {
        let at = self.expr(name).map_or(self.header, |expr| expr.span);
        invalid(at, format!("{name} must be {what}."))
    }

    /// Empty if it is unset.
    pub fn text(&self, name: &str) -> Result<String> {
        Ok(self.value(name, &Type::String)?.as_str().unwrap_or_default().into())
    }

    pub fn number(
        &self,
        name: &str,
        default: Option<usize>,
        range: RangeInclusive<usize>,
    ) -> Result<usize> {
        let value = self.value(name, &Type::Number)?;
        let number = value.as_number().map_or(default, |number| number.to_usize());
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            self.must_be(name, &format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    pub fn list<T>(&self, name: &str, ty: Type, item: fn(&Value) -> Option<T>) -> Result<Vec<T>> {
        let list = self.value(name, &Type::list(ty))?;
        let items: Option<_> = list.elements().unwrap_or_default().iter().map(item).collect();
        items.ok_or_else(|| self.must_be(name, "without nulls, and without numbers but bytes"))
    }

    fn value(&self, name: &str, ty: &Type) -> Result<Value> {
        let unset = || Ok(Value::null(ty.clone()));
        self.expr(name).map_or_else(unset, |expr| evaluate(self.statics, name, expr, ty))
    }
}

pub fn evaluate(statics: &Statics, name: &str, expr: &Expr, ty: &Type) -> Result<Value> {
    let value = statics.evaluate(expr)?.unmarked_deep();
    if !value.is_wholly_known() {
        let mut detail = format!(
            "{name} is needed before the state is read, so it may use only locals and variables \
             that have a value of their type."
        );
        let unset: Vec<_> = statics.unset().map(|name| format!("var.{name}")).collect();
        if !unset.is_empty() {
            detail += &format!(" Set {} with -var, -var-file or TF_VAR_.", unset.join(", "));
        }
        return Err(invalid(expr.span, detail));
    }
    convert(&value, ty)
        .map_err(|_| invalid(expr.span, format!("{name} must be a {}.", ty.friendly_name())))
}

pub fn invalid(at: Span, detail: impl Into<String>) -> Diagnostics {
    Diagnostic::error("Invalid encryption configuration", detail).at(at).into()
}
