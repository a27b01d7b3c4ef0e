//! Type expressions, such as `map(object({ a = optional(string, "x") }))`.

use std::collections::HashSet;

use terrane_hcl::{Call, Diagnostic, Diagnostics, Expr, ObjectItem, Span, did_you_mean};
use terrane_value::{Defaults, Type, Value, convert};

use crate::evaluate_constant;

type Constraint = (Type, Option<Defaults>);

const PRIMITIVES: [(&str, Type); 4] = [
    ("any", Type::Dynamic),
    ("bool", Type::Bool),
    ("number", Type::Number),
    ("string", Type::String),
];

/// Each with an example of its use.
const CONSTRUCTORS: [(&str, &str); 5] = [
    ("list", "list(string)"),
    ("map", "map(string)"),
    ("object", "object({ name = string })"),
    ("set", "set(string)"),
    ("tuple", "tuple([string, number])"),
];

/// The constraint, and the defaults of its optional attributes if there are any.
pub fn type_constraint(expr: &Expr) -> Result<(Type, Option<Defaults>), Diagnostics> {
    let mut reader = Reader(Diagnostics::new());
    let constraint = reader.constraint(expr);
    if reader.0.is_empty() { Ok(constraint) } else { Err(reader.0) }
}

struct Reader(Diagnostics);

impl Reader {
    fn invalid(&mut self, span: Span, detail: impl Into<String>) -> Constraint {
        self.0.push(Diagnostic::error("Invalid type specification", detail).at(span));
        (Type::Dynamic, None)
    }

    fn constraint(&mut self, expr: &Expr) -> Constraint {
        if let Some(keyword) = expr.as_keyword() {
            return match primitive(&keyword) {
                Some(ty) => (ty, None),
                None => self.invalid(expr.span, misuse(&keyword)),
            };
        }
        let Some(call) = expr.as_call() else {
            let detail =
                "A type is a keyword such as string, or a constructor such as list(string).";
            return self.invalid(expr.span, detail);
        };
        let name = &*call.name;
        let subject = match (name, &call.args[..]) {
            ("list", [element]) => return self.collection(Type::list, element),
            ("set", [element]) => return self.collection(Type::set, element),
            ("map", [element]) => return self.collection(Type::map, element),
            ("object", [shape]) => match shape.as_map() {
                Some(items) => return self.object(items),
                None => shape.span,
            },
            ("tuple", [shape]) => match shape.as_list() {
                Some(items) => return self.tuple(items),
                None => shape.span,
            },
            ("optional", _) => call.name_span,
            _ if primitive(name).is_some() => parentheses(&call),
            _ if example(name).is_none() => expr.span,
            (_, [_, second, rest @ ..]) => second.span.to(rest.last().unwrap_or(second).span),
            _ => parentheses(&call),
        };
        self.invalid(subject, misuse(name))
    }

    fn collection(&mut self, kind: fn(Type) -> Type, element: &Expr) -> Constraint {
        let (ty, defaults) = self.constraint(element);
        (kind(ty), Defaults::collection(defaults))
    }

    fn tuple(&mut self, items: &[Expr]) -> Constraint {
        let (types, defaults): (Vec<_>, Vec<_>) = items.iter().map(|i| self.constraint(i)).unzip();
        (Type::tuple(types), Defaults::tuple(defaults))
    }

    fn object(&mut self, items: &[ObjectItem]) -> Constraint {
        let (mut attributes, mut defaults, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for ObjectItem { key, value } in items {
            let Some(name) = key.as_keyword() else {
                self.invalid(key.span(), "An attribute's name must be a bare identifier.");
                continue;
            };
            if !seen.insert(name.clone()) {
                self.invalid(key.span(), format!("The attribute {name:?} is declared twice."));
                continue;
            }
            let optional = value.as_call().filter(|call| &*call.name == "optional");
            let ((ty, inner), default) = match &optional {
                Some(call) => self.optional(call),
                None => (self.constraint(value), None),
            };
            attributes.push((name.clone(), ty, optional.is_some()));
            defaults.push((name, default, inner));
        }
        (Type::object_with_optionals(attributes), Defaults::object(defaults))
    }

    fn optional(&mut self, call: &Call) -> (Constraint, Option<Value>) {
        match &call.args[..] {
            [ty] => (self.constraint(ty), None),
            [ty, default] => {
                let constraint = self.constraint(ty);
                let default = default_value(default, &constraint.0);
                (constraint, default.map_err(|errors| self.0.append(errors)).ok())
            }
            _ => {
                let detail = "optional takes the attribute's type, and may take a default value.";
                (self.invalid(parentheses(call), detail), None)
            }
        }
    }
}

fn default_value(expr: &Expr, ty: &Type) -> Result<Value, Diagnostics> {
    convert(&evaluate_constant(expr)?, ty).map_err(|error| {
        let detail = format!("This default does not fit the attribute's type: {error}.");
        Diagnostic::error("Invalid default value for optional attribute", detail)
            .at(expr.span)
            .into()
    })
}

fn primitive(name: &str) -> Option<Type> {
    PRIMITIVES.into_iter().find(|(keyword, _)| *keyword == name).map(|(_, ty)| ty)
}

fn example(name: &str) -> Option<&'static str> {
    CONSTRUCTORS.into_iter().find(|(keyword, _)| *keyword == name).map(|(_, example)| example)
}

fn parentheses(call: &Call) -> Span {
    call.open_paren.to(call.close_paren)
}

/// What to say when `name` is not used as a type's name should be.
fn misuse(name: &str) -> String {
    match example(name) {
        Some(example) => format!("{name} takes one argument, as in {example}."),
        None if name == "optional" => "optional is only for an attribute of an object type.".into(),
        None if primitive(name).is_some() => format!("{name} takes no arguments."),
        None => {
            let names = PRIMITIVES.map(|(name, _)| name).into_iter();
            let hint = did_you_mean(name, names.chain(CONSTRUCTORS.map(|(name, _)| name)));
            format!("No type is named {name:?}.{hint}")
        }
    }
}
