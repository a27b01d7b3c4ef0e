//! From the syntax of a call to a function and its arguments, and the few functions that work on
//! syntax and not on values.

use terrane_hcl::{Call, Expr, ExprKind, Span, TemplatePart, did_you_mean};
use terrane_value::{Type, Value};

use super::{Evaluator, Fault};
use crate::functions::{self, Function, FunctionError};
use crate::{Scope, terraform_provider_function, type_constraint};

/// An argument as written, or one element of an argument followed by `...`.
struct Argument<'a> {
    expr: &'a Expr,
    expanded: Option<Value>,
}

struct Site<'a> {
    function: &'a Function<'a>,
    call: &'a Call,
    expr: &'a Expr,
    arguments: Vec<Argument<'a>>,
}

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &Call, expr: &Expr) -> Value {
        let Some(scope) = self.scope else {
            return self.reject(
                expr,
                "Function calls not allowed",
                "This value must be a constant.",
            );
        };
        if let Some(function) =
            functions::find(call.name.strip_prefix("core::").unwrap_or(&call.name))
        {
            return self.invoke(function, call, expr, scope);
        }
        let names = call.name.strip_prefix("provider::").and_then(|rest| rest.split_once("::"));
        match names.and_then(|(provider, function)| scope.call_provider(provider, function)) {
            Some(found) => {
                found.declared(&call.name, |found| self.invoke(found, call, expr, scope))
            }
            None => self.fail(no_such_function(&call.name, names), call.name_span, expr),
        }
    }

    fn invoke(
        &mut self,
        function: &Function,
        call: &Call,
        expr: &Expr,
        scope: &dyn Scope,
    ) -> Value {
        let Some(arguments) = self.arguments(call) else { return Value::dynamic() };
        let site = Site { function, call, expr, arguments };
        if let Some((fault, subject)) = site.wrong_count() {
            return self.fail(fault, subject, expr);
        }
        match function.name {
            "try" => self.first_success(&site),
            "can" => self.succeeds(&site.arguments[0]),
            "convert" => self.convert_to_constraint(&site),
            "templatefile" | "templatestring" if self.in_template => {
                self.blame(&site, FunctionError::new("a template cannot render another"), false)
            }
            "templatestring" if !is_reference(site.arguments[0].expr) => {
                let message = "it must be a reference to a string that is defined elsewhere; to \
                               render a template in place, write it without templatestring";
                self.blame(&site, FunctionError::argument(0, message), false)
            }
            _ => self.apply(&site, scope),
        }
    }

    /// `None` when an expanded argument is wrong or unknown.
    fn arguments<'c>(&mut self, call: &'c Call) -> Option<Vec<Argument<'c>>> {
        let mut arguments: Vec<_> =
            call.args.iter().map(|expr| Argument { expr, expanded: None }).collect();
        if let Some(Argument { expr, .. }) = arguments.pop_if(|_| call.expand_final) {
            let before = self.failures.len();
            let last = self.value(expr);
            if self.failures.len() > before {
                return None;
            }
            let expands =
                matches!(last.ty(), Type::Dynamic | Type::List(_) | Type::Set(_) | Type::Tuple(_));
            if last.is_null() || !expands {
                let detail = "The argument before ... must be a list, set or tuple, and not null.";
                self.reject(expr, "Invalid expanding argument value", detail);
            }
            let argument =
                |item: &Value| Argument { expr, expanded: Some(item.with_marks(last.marks())) };
            arguments.extend(last.elements()?.iter().map(argument));
        }
        Some(arguments)
    }

    fn argument(&mut self, argument: &Argument) -> Value {
        argument.expanded.clone().unwrap_or_else(|| self.value(argument.expr))
    }

    fn apply(&mut self, site: &Site, scope: &dyn Scope) -> Value {
        let before = self.failures.len();
        let mut values = Vec::with_capacity(site.arguments.len());
        for (index, argument) in site.arguments.iter().enumerate() {
            let value = self.argument(argument);
            let ty = site.function.param(index).map_or(Type::Dynamic, |param| param.shape.ty());
            let converted = self.convert(&value, &ty);
            values.push(converted.unwrap_or_else(|reason| {
                self.blame(site, FunctionError::argument(index, reason), false)
            }));
        }
        if self.failures.len() > before {
            return Value::dynamic();
        }
        let secret = values.iter().any(|value| self.is_secret(value));
        site.function.call(values, scope).unwrap_or_else(|error| self.blame(site, error, secret))
    }

    fn blame(&mut self, site: &Site, error: FunctionError, secret: bool) -> Value {
        let reason = error.discreet.filter(|_| secret).unwrap_or(error.message);
        let name = &site.call.name;
        match error.argument.and_then(|index| Some((index, site.function.param(index)?))) {
            Some((index, param)) => {
                let detail = format!("Invalid value for {:?} of {name}: {reason}.", param.name);
                let (subject, expr) = match site.arguments.get(index) {
                    Some(argument) => (start(argument.expr), argument.expr),
                    None => (site.expr.span, site.expr),
                };
                self.fail(Fault::new("Invalid function argument", detail), subject, expr)
            }
            None => {
                let fault =
                    Fault::new("Error in function call", format!("{name} failed: {reason}."));
                self.fail(fault, start(site.expr), site.expr)
            }
        }
    }

    fn first_success(&mut self, site: &Site) -> Value {
        let mut failed = Vec::new();
        for argument in &site.arguments {
            match self.aside(|this| this.argument(argument)) {
                (_, failures) if !failures.is_empty() => {
                    failed.extend(failures.into_iter().take(1))
                }
                // An unknown may yet turn into an error.
                (value, _) => {
                    return if value.is_wholly_known() { value } else { Value::dynamic() };
                }
            }
        }
        let mut message = String::from("no argument succeeded");
        for (position, failure) in (1..).zip(&failed) {
            let Fault { summary, detail, .. } = &failure.fault;
            message += &format!("\n  {position}. {summary}: {}", detail.trim_end_matches('.'));
        }
        self.blame(site, FunctionError::new(message), false)
    }

    fn succeeds(&mut self, argument: &Argument) -> Value {
        match self.aside(|this| this.argument(argument)) {
            (_, failures) if !failures.is_empty() => false.into(),
            (value, _) if value.is_wholly_known() => true.into(),
            _ => Value::unknown(Type::Bool),
        }
    }

    fn convert_to_constraint(&mut self, site: &Site) -> Value {
        let before = self.failures.len();
        let value = self.argument(&site.arguments[0]);
        let constraint = site.arguments[1].expr;
        let (ty, defaults) = match type_constraint(constraint) {
            Ok(_) if self.failures.len() > before => return Value::dynamic(),
            Ok(parsed) => parsed,
            Err(errors) => {
                for error in errors {
                    let fault = Fault::new(error.summary.clone(), error.detail.clone());
                    self.fail(fault, error.subject.unwrap_or(constraint.span), constraint);
                }
                return Value::dynamic();
            }
        };
        let marks = value.deep_marks();
        if !value.is_known() {
            return Value::unknown(ty.without_optionals()).with_marks(marks);
        }
        let filled = defaults.map_or_else(|| value.clone(), |defaults| defaults.apply(&value));
        match self.convert(&filled, &ty) {
            Ok(converted) => converted.unmarked_deep().with_marks(marks),
            Err(reason) => self.blame(site, FunctionError::argument(0, reason), false),
        }
    }
}

impl Site<'_> {
    fn wrong_count(&self) -> Option<(Fault, Span)> {
        let (name, params) = (&self.call.name, self.function.params);
        if let Some(missing) = params.get(self.arguments.len()) {
            let detail = format!("{name} needs a value for {:?}.", missing.name);
            return Some((
                Fault::new("Not enough function arguments", detail),
                self.call.close_paren,
            ));
        }
        let extra =
            self.arguments.get(params.len()).filter(|_| self.function.variadic.is_none())?;
        let detail = format!("{name} takes {}, not {}.", params.len(), self.arguments.len());
        Some((Fault::new("Too many function arguments", detail), start(extra.expr)))
    }
}

fn no_such_function(name: &str, in_provider: Option<(&str, &str)>) -> Fault {
    let hint = match in_provider {
        Some((provider, _)) => {
            format!(" Check that {provider:?} is in required_providers and offers it.")
        }
        None if terraform_provider_function(name).is_some() => {
            format!(" Did you mean \"provider::terraform::{name}\"?")
        }
        None => {
            let bare = name.strip_prefix("core::").unwrap_or(name);
            did_you_mean(bare, functions::all().map(|function| function.name))
        }
    };
    let summary =
        if name.contains("::") { "Unknown provider function" } else { "Call to unknown function" };
    Fault::new(summary, format!("No function is named {name:?}.{hint}"))
}

fn is_reference(mut expr: &Expr) -> bool {
    loop {
        expr = match &expr.kind {
            ExprKind::Attr { base, .. } | ExprKind::Index { base, .. } => base,
            ExprKind::Splat(splat) => &splat.source,
            kind => return matches!(kind, ExprKind::Traversal(_)),
        };
    }
}

/// The part of an expression at which HCL points when it blames an argument.
fn start(expr: &Expr) -> Span {
    let first_byte = |span: Span| Span { end: span.start + 1, ..span };
    match &expr.kind {
        ExprKind::Call(call) => call.name_span.to(call.open_paren),
        ExprKind::Parens(first)
        | ExprKind::Binary { left: first, .. }
        | ExprKind::Conditional { condition: first, .. } => start(first),
        ExprKind::Tuple(_) | ExprKind::Object(_) | ExprKind::For(_) | ExprKind::Unary { .. } => {
            first_byte(expr.span)
        }
        ExprKind::Index { key, step_span, .. }
            if !matches!(key.kind, ExprKind::Number(_) | ExprKind::String(_)) =>
        {
            first_byte(*step_span)
        }
        ExprKind::Splat(splat) => splat.marker_span,
        ExprKind::Template(parts) => match parts.first() {
            Some(TemplatePart::Interpolation(first)) => start(first),
            _ => expr.span,
        },
        _ => expr.span,
    }
}
