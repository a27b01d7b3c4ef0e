//! IAM conditions, in three-valued logic: what needs an attribute that the question does not give
//! is unknown.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;

use cel::common::ast::{CallExpr, Expr, operators};
use cel::extractors::This;
use cel::parser::Parser;
use cel::{Context, IdedExpr, Value};

use crate::target::{Attributes, Tag, Target};
use crate::{Verdict, service_of};

const MAX_NESTING: u16 = 32;
/// The parser takes over 100 KiB of stack for each level, so it runs on a thread of its own.
const PARSER_STACK: usize = 16 << 20;
const CHANGED_ROLES: &str = "iam.googleapis.com/modifiedGrantsByRole";

/// Tells why an expression is not CEL, if it is not.
pub fn check_syntax(expression: &str) -> Result<(), String> {
    parse(expression).map(drop)
}

fn parse(expression: &str) -> Result<IdedExpr, String> {
    let work = || {
        let parsed = Parser::new().max_recursion_depth(MAX_NESTING).parse(expression);
        parsed.map_err(|faults| faults.errors.first().map(ToString::to_string).unwrap_or_default())
    };
    thread::scope(|scope| {
        let parser = thread::Builder::new().stack_size(PARSER_STACK).spawn_scoped(scope, work);
        parser.map_err(|error| error.to_string())?.join().map_err(|_| "The parser failed.")?
    })
}

/// Whether a condition holds. An absent one does.
pub(crate) fn holds(target: &Target, condition: &serde_json::Value) -> Verdict {
    let Some(expression) = condition["expression"].as_str() else { return Verdict::Yes };
    let Ok(expression) = parse(expression) else { return Verdict::Unknown };
    let attributes = target.attributes();
    let evaluate = |name| Some(Scope::new(target, attributes.as_ref(), name)?.truth(&expression));
    let mut spellings = attributes.iter().flat_map(|known| &known.names).map(String::as_str);
    let first = evaluate(spellings.next());
    let agreed = first.filter(|_| spellings.all(|name| evaluate(Some(name)) == first));
    agreed.unwrap_or(Verdict::Unknown)
}

struct Scope<'a> {
    target: &'a Target<'a>,
    context: Context<'static, 'static>,
    /// The start of the resource's name, when the rest is open.
    name_start: Option<&'a str>,
}

impl<'a> Scope<'a> {
    fn new(
        target: &'a Target<'a>,
        attributes: Option<&Attributes>,
        name: Option<&'a str>,
    ) -> Option<Self> {
        let mut context = Context::default();
        let mut resource = HashMap::<&str, Value>::new();
        if let (Some(attributes), Some(name)) = (attributes, name) {
            resource.insert("type", attributes.kind.as_str().into());
            resource.insert("service", service_of(target.request.permission).into());
            if !attributes.is_open {
                resource.insert("name", name.into());
            }
        }
        let mut request = HashMap::<&str, Value>::new();
        if let Some(time) = target.request.time {
            let time = parse(&format!("timestamp('{time}')")).ok()?;
            request.insert("time", Value::resolve(&time, &context).ok()?);
        }
        context.add_variable_from_value("resource", resource);
        context.add_variable_from_value("request", request);
        context.add_function("extract", extract).ok()?;
        let name_start = name.filter(|_| attributes.is_some_and(|known| known.is_open));
        Some(Self { target, context, name_start })
    }

    fn truth(&self, expression: &IdedExpr) -> Verdict {
        if let Expr::Call(call) = &expression.expr {
            let operands = call.args.iter().map(|operand| self.truth(operand));
            match call.func_name.as_str() {
                operators::LOGICAL_AND => return Verdict::all(operands),
                operators::LOGICAL_OR => return Verdict::any(operands),
                operators::LOGICAL_NOT => return !Verdict::all(operands),
                _ => {}
            }
            if let Some(holds) = self.method(call) {
                return holds.into();
            }
        }
        match self.value(expression) {
            Some(Value::Bool(holds)) => holds.into(),
            _ => Verdict::Unknown,
        }
    }

    /// IAM's own predicates, and what the start of a name settles.
    fn method(&self, call: &CallExpr) -> Option<bool> {
        let receiver = &call.target.as_ref()?.expr;
        if call.func_name == "hasOnly" {
            let allowed = self.strings(call.args.first()?)?;
            return Some(self.attribute(receiver)?.iter().all(|item| allowed.contains(item)));
        }
        let arguments: Vec<_> = call.args.iter().map(|a| self.string(a)).collect::<Option<_>>()?;
        let tagged = |fits: &dyn Fn(&Tag) -> bool| Some(self.target.tags()?.iter().any(fits));
        match (path(receiver)?.as_str(), call.func_name.as_str(), &arguments[..]) {
            ("resource", "matchTag", [key, value]) => {
                tagged(&|tag| tag.namespaced == format!("{key}/{value}"))
            }
            ("resource", "matchTagId", [key, value]) => {
                tagged(&|tag| tag.key_id == *key && tag.value_id == *value)
            }
            ("resource", "hasTagKey", [key]) => {
                tagged(&|tag| tag.namespaced.rsplit_once('/').is_some_and(|(own, _)| own == key))
            }
            ("resource", "hasTagKeyId", [key]) => tagged(&|tag| tag.key_id == *key),
            ("resource.name", "startsWith", [wanted]) => {
                let start = self.name_start?;
                let holds = start.starts_with(wanted.as_str());
                (holds || !wanted.starts_with(start)).then_some(holds)
            }
            _ => None,
        }
    }

    /// The list that `api.getAttribute(NAME, DEFAULT)` gives.
    fn attribute(&self, call: &Expr) -> Option<Vec<String>> {
        let Expr::Call(CallExpr { func_name, args, .. }) = call else { return None };
        let [name, default] = &args[..] else { return None };
        if func_name != "getAttribute" || self.string(name)? != CHANGED_ROLES {
            return None;
        }
        let request = self.target.request;
        if !request.permission.ends_with(".setIamPolicy") {
            return self.strings(default);
        }
        Some(request.changed_roles?.iter().map(|role| (*role).to_owned()).collect())
    }

    fn value(&self, expression: &IdedExpr) -> Option<Value> {
        Value::resolve(expression, &self.context).ok()
    }

    fn string(&self, expression: &IdedExpr) -> Option<String> {
        let Value::String(text) = self.value(expression)? else { return None };
        Some(text.to_string())
    }

    fn strings(&self, expression: &IdedExpr) -> Option<Vec<String>> {
        let Expr::List(list) = &expression.expr else { return None };
        list.elements.iter().map(|item| self.string(item)).collect()
    }
}

/// `resource.name` for that expression.
fn path(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Ident(name) => Some(name.clone()),
        Expr::Select(select) => Some(format!("{}.{}", path(&select.operand.expr)?, select.field)),
        _ => None,
    }
}

/// What stands for the one `{name}` of a template, or nothing.
fn extract(This(text): This<Arc<String>>, template: Arc<String>) -> Arc<String> {
    let part = || {
        let (before, after) = (template.split_once('{')?.0, template.split_once('}')?.1);
        let rest = text.split_once(before)?.1;
        if after.is_empty() { Some(rest) } else { Some(rest.split_once(after)?.0) }
    };
    Arc::new(part().unwrap_or_default().to_owned())
}
