//! The vocabulary in which functions are declared. All of it is `const`.

use terrane_value::Type;

use super::{Args, FunctionError, Outcome, ProviderFunction};

/// A type that can be written in a constant.
#[derive(Clone, Copy)]
pub(crate) enum Shape<'a> {
    Exact(&'a Type),
    List(&'a Shape<'a>),
    Set(&'a Shape<'a>),
    Map(&'a Shape<'a>),
}

pub(super) const ANY: Shape = Shape::Exact(&Type::Dynamic);
pub(super) const BOOL: Shape = Shape::Exact(&Type::Bool);
pub(super) const NUMBER: Shape = Shape::Exact(&Type::Number);
pub(super) const STRING: Shape = Shape::Exact(&Type::String);
pub(super) const STRINGS: Shape = Shape::List(&STRING);

impl Shape<'_> {
    pub fn ty(self) -> Type {
        match self {
            Shape::Exact(ty) => ty.clone(),
            Shape::List(element) => Type::list(element.ty()),
            Shape::Set(element) => Type::set(element.ty()),
            Shape::Map(element) => Type::map(element.ty()),
        }
    }
}

/// Unless a parameter says otherwise, its argument reaches the function converted to the shape,
/// not null, known and free of marks. There may be nulls and unknowns inside it.
#[derive(Clone, Copy)]
pub(crate) struct Param<'a> {
    pub name: &'a str,
    pub shape: Shape<'a>,
    pub(super) null: bool,
    pub(super) unknown: bool,
    pub(super) dynamic: bool,
    pub(super) marked: bool,
}

pub(super) const fn param<'a>(name: &'a str, shape: Shape<'a>) -> Param<'a> {
    Param { name, shape, null: false, unknown: false, dynamic: false, marked: false }
}

pub(super) const fn any(name: &str) -> Param<'_> {
    param(name, ANY)
}

pub(super) const fn number(name: &str) -> Param<'_> {
    param(name, NUMBER)
}

pub(super) const fn string(name: &str) -> Param<'_> {
    param(name, STRING)
}

impl Param<'_> {
    /// Otherwise a null is an error.
    pub(super) const fn allow_null(self) -> Self {
        Param { null: true, ..self }
    }

    /// Otherwise an unknown makes the result unknown, and the body does not run.
    pub(super) const fn allow_unknown(self) -> Self {
        Param { unknown: true, ..self }
    }

    /// Otherwise a null or unknown of no type makes the result an unknown of no type.
    pub(super) const fn allow_dynamic(self) -> Self {
        Param { dynamic: true, ..self }
    }

    /// The body carries the marks over itself. Otherwise they all go on the result.
    pub(super) const fn allow_marked(self) -> Self {
        Param { marked: true, ..self }
    }

    /// Nulls, unknowns and values of no type all reach the body.
    pub(super) const fn allow_undecided(self) -> Self {
        self.allow_null().allow_unknown().allow_dynamic()
    }
}

type TypeRule = fn(&Args) -> Result<Type, FunctionError>;

#[derive(Clone, Copy)]
pub(super) enum Body<'a> {
    BuiltIn(fn(&Args) -> Outcome),
    Provider(&'a ProviderFunction),
}

#[derive(Clone, Copy)]
pub(crate) struct Function<'a> {
    pub name: &'a str,
    pub params: &'a [Param<'a>],
    pub variadic: Option<Param<'a>>,
    pub(super) returns: Shape<'a>,
    pub(super) type_rule: Option<TypeRule>,
    pub(super) may_be_null: bool,
    pub(super) impure: bool,
    pub(super) body: Body<'a>,
}

impl<'a> Function<'a> {
    /// `returns` is the type of the result when an unknown argument keeps the body from running.
    pub(super) const fn new(
        name: &'a str,
        params: &'a [Param<'a>],
        returns: Shape<'a>,
        body: fn(&Args) -> Outcome,
    ) -> Self {
        Function::with_body(name, params, returns, Body::BuiltIn(body))
    }

    pub(super) const fn with_body(
        name: &'a str,
        params: &'a [Param<'a>],
        returns: Shape<'a>,
        body: Body<'a>,
    ) -> Self {
        let (variadic, type_rule) = (None, None);
        let (may_be_null, impure) = (false, false);
        Function { name, params, variadic, returns, type_rule, may_be_null, impure, body }
    }

    /// Takes any number of further arguments.
    pub(super) const fn variadic(self, rest: Param<'a>) -> Self {
        Function { variadic: Some(rest), ..self }
    }

    /// Works out the result's type, or finds an error, when an unknown argument keeps the body
    /// from running. It is not consulted when the body runs.
    pub(super) const fn typed_by(self, rule: TypeRule) -> Self {
        Function { type_rule: Some(rule), ..self }
    }

    /// Otherwise an unknown result is refined as not null.
    pub(super) const fn may_be_null(self) -> Self {
        Function { may_be_null: true, ..self }
    }

    /// The result differs from call to call, so it is unknown until apply.
    pub(super) const fn impure(self) -> Self {
        Function { impure: true, ..self }
    }

    /// The parameter that takes the argument at `index`.
    pub fn param(&self, index: usize) -> Option<&Param<'a>> {
        self.params.get(index).or(self.variadic.as_ref())
    }
}
