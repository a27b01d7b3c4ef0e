//! The syntax tree of expressions, shared by the native and the JSON syntax.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::native::Origin;
use crate::{Diagnostics, Span, quote};

/// A shared expression. It dereferences to its `span` and `kind`.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr(Arc<ExprNode>);

#[derive(Debug, PartialEq)]
pub struct ExprNode {
    pub span: Span,
    pub kind: ExprKind,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Expr {
        Expr(Arc::new(ExprNode { span, kind }))
    }
}

impl Deref for Expr {
    type Target = ExprNode;

    fn deref(&self) -> &ExprNode {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Null,
    Bool(bool),
    /// The digits as written, such as `1.5e3`. Only JSON puts a sign in them.
    Number(Arc<str>),
    /// A string or heredoc with no `${` or `%{` sequence. Escapes are decoded; it is not normalised.
    String(Arc<str>),
    /// Always yields a string. Strip markers and heredoc indentation are already applied.
    Template(Vec<TemplatePart>),
    /// `"${x}"`, which yields the value of `x` unconverted.
    TemplateWrap(Expr),
    Tuple(Vec<Expr>),
    Object(Vec<ObjectItem>),
    /// A variable with the attributes and literal indexes that follow it.
    Traversal(Traversal),
    /// `base.name`, where `base` is no [`ExprKind::Traversal`]. `step_span` covers `.name`.
    Attr {
        base: Expr,
        name: Arc<str>,
        step_span: Span,
    },
    /// `base[key]` or `base.0`. `step_span` covers the brackets.
    Index {
        base: Expr,
        key: Expr,
        step_span: Span,
    },
    Splat(Box<Splat>),
    Call(Box<Call>),
    Unary {
        op: UnaryOp,
        operand: Expr,
    },
    Binary {
        op: BinaryOp,
        left: Expr,
        right: Expr,
    },
    Conditional {
        condition: Expr,
        then: Expr,
        otherwise: Expr,
    },
    For(Box<For>),
    Parens(Expr),
    JsonString(Box<JsonString>),
    /// Stands for text that did not parse. Its error has been reported.
    Invalid,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TemplatePart {
    Literal(Arc<str>),
    Interpolation(Expr),
    If(Box<TemplateIf>),
    For(Box<TemplateFor>),
}

/// `%{ if condition }then%{ else }otherwise%{ endif }`.
#[derive(Clone, Debug, PartialEq)]
pub struct TemplateIf {
    pub condition: Expr,
    pub then: Vec<TemplatePart>,
    pub otherwise: Vec<TemplatePart>,
    pub span: Span,
}

/// `%{ for key_var, value_var in collection }body%{ endfor }`.
#[derive(Clone, Debug, PartialEq)]
pub struct TemplateFor {
    pub key_var: Option<Arc<str>>,
    pub value_var: Arc<str>,
    pub collection: Expr,
    pub body: Vec<TemplatePart>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectItem {
    pub key: ObjectKey,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ObjectKey {
    /// A bare identifier, which is the key itself. `null`, `true` and `false` count.
    Name { name: Arc<str>, span: Span },
    /// Any other key. An [`ExprKind::Traversal`] here, as in `{ a.b = 1 }`, is an ambiguous key,
    /// which evaluation must refuse. A JSON key is an [`ExprKind::JsonString`], and unlike a native
    /// key it may not repeat an earlier one.
    Expr(Expr),
}

impl ObjectKey {
    pub fn span(&self) -> Span {
        match self {
            ObjectKey::Name { span, .. } => *span,
            ObjectKey::Expr(expr) => expr.span,
        }
    }
}

/// A name and the steps after it that need no evaluation: `a.b[0]["c"]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Traversal {
    pub root: Arc<str>,
    pub root_span: Span,
    pub steps: Vec<Step>,
    pub span: Span,
}

impl Traversal {
    /// A name with no steps.
    pub fn bare(root: Arc<str>, span: Span) -> Traversal {
        Traversal { root, root_span: span, steps: Vec::new(), span }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub kind: StepKind,
    /// Covers the dot or the brackets too.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StepKind {
    /// `.name`
    Attr(Arc<str>),
    /// `["key"]`
    String(Arc<str>),
    /// `[0]` or `.0`, with the digits as written.
    Number(Arc<str>),
}

impl Step {
    /// The name, if this step is an attribute.
    pub fn attr(&self) -> Option<&Arc<str>> {
        match &self.kind {
            StepKind::Attr(name) => Some(name),
            StepKind::String(_) | StepKind::Number(_) => None,
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            StepKind::Attr(name) => write!(f, ".{name}"),
            StepKind::String(key) => write!(f, "[{}]", quote(key)),
            StepKind::Number(digits) => write!(f, "[{digits}]"),
        }
    }
}

impl fmt::Display for Traversal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.root)?;
        self.steps.iter().try_for_each(|step| step.fmt(f))
    }
}

/// `source[*].a[k]` or `source.*.a.0`. The kinds differ only in which steps the parser gives to
/// each element, so they evaluate alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Splat {
    pub kind: SplatKind,
    pub source: Expr,
    /// Applied in order to each element.
    pub each: Vec<SplatStep>,
    pub marker_span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplatKind {
    /// `.*`
    Attribute,
    /// `[*]`
    Full,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SplatStep {
    Attr {
        name: Arc<str>,
        span: Span,
    },
    Index {
        key: Expr,
        span: Span,
    },
    /// A further splat of the value so far. Steps may follow a `.*`, and apply to its result.
    Splat {
        each: Vec<SplatStep>,
        marker_span: Span,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// With its namespaces, as in `provider::terraform::encode_expr`.
    pub name: Arc<str>,
    pub name_span: Span,
    pub args: Vec<Expr>,
    /// Whether `...` follows the last argument.
    pub expand_final: bool,
    pub open_paren: Span,
    pub close_paren: Span,
}

/// `[for key_var, value_var in collection : value if condition]`, or with `key` the object form
/// `{for ... : key => value... if condition}`.
#[derive(Clone, Debug, PartialEq)]
pub struct For {
    pub key_var: Option<Arc<str>>,
    pub value_var: Arc<str>,
    pub collection: Expr,
    pub key: Option<Expr>,
    pub value: Expr,
    /// Whether `...` groups the values by key.
    pub group: bool,
    pub condition: Option<Expr>,
}

/// A JSON string: plain text where there is no scope, and a template where there is one.
#[derive(Clone, Debug, PartialEq)]
pub struct JsonString {
    /// With JSON's escapes decoded.
    pub text: Arc<str>,
    /// `text` as a template. Its errors count only when it is evaluated as one.
    pub template: Result<Expr, Diagnostics>,
    pub(crate) origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}
