//! Functions that render a template.

use std::sync::Arc;

use terrane_hcl::{Diagnostic, Expr, Sources, Traversal, is_identifier, parse_template};
use terrane_value::{Type, Value, convert};

use super::files::read_text;
use super::{ANY, Args, Function, FunctionError, Outcome, STRING, any, string};
use crate::evaluator::evaluate_template;
use crate::{Clock, ProviderFunction, Scope};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("templatefile", &[string("path"), any("vars")], ANY, template_file).may_be_null(),
    Function::new(
        "templatestring",
        &[any("template").allow_dynamic(), any("vars")],
        STRING,
        template_string,
    ),
];

fn template_file(args: &Args) -> Outcome {
    let path = args.string(0)?;
    Template::parse(path, &read_text(path)?)?.render(args)
}

fn template_string(args: &Args) -> Outcome {
    let template = Template::parse("template", args.string(0)?).map_err(|error| error.blame(0))?;
    let result = template.render(args)?;
    convert(&result, &Type::String)
        .map_err(|_| FunctionError::wrong_type("a string result", result.ty()))
}

struct Template {
    sources: Sources,
    expr: Expr,
}

impl Template {
    fn parse(name: &str, text: &str) -> Result<Template, FunctionError> {
        let mut sources = Sources::default();
        let (expr, errors) = parse_template(text, sources.add(name, text));
        if errors.has_errors() {
            return Err(FunctionError::in_text(&errors, &sources));
        }
        Ok(Template { sources, expr })
    }

    /// The variables are the second argument.
    fn render(&self, args: &Args) -> Outcome {
        let entries = args[1].entries().ok_or_else(|| args.wrong_type(1, "a map or object"))?;
        if let Some((name, _)) = entries.iter().find(|(name, _)| !is_identifier(name)) {
            return Err(FunctionError::argument(1, format!("{name:?} cannot name a variable")));
        }
        let scope = TemplateScope { variables: &args[1], outer: args.scope };
        let mut missing = None;
        self.expr.visit_traversals(&mut |traversal| {
            missing = missing.take().or_else(|| scope.resolve(traversal).err());
        });
        if let Some(error) = missing {
            return Err(FunctionError::in_text(&error.into(), &self.sources).blame(1));
        }
        match evaluate_template(&self.expr, &scope) {
            Ok(result) if result.is_null() => Err(FunctionError::new("the template gives null")),
            result => result.map_err(|errors| FunctionError::in_text(&errors, &self.sources)),
        }
    }
}

struct TemplateScope<'a> {
    variables: &'a Value,
    outer: &'a dyn Scope,
}

impl Scope for TemplateScope<'_> {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let name = &traversal.root;
        let value = self.variables.get(name).ok_or_else(|| {
            let detail = format!("The template uses {name:?}, which is not given.");
            Diagnostic::error("Unknown variable", detail).at(traversal.root_span)
        })?;
        Ok((value.clone(), 0))
    }

    fn clock(&self) -> Clock {
        self.outer.clock()
    }

    fn call_provider(&self, provider: &str, function: &str) -> Option<Arc<ProviderFunction>> {
        self.outer.call_provider(provider, function)
    }
}
