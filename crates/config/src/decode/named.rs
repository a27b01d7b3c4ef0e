//! `variable`, `locals` and `output` blocks.

use terrane_address::{Reference, Subject};
use terrane_hcl::{Attribute, Block, Content, Diagnostic, Expr, ExprKind, Span};
use terrane_value::{Defaults, Type, convert};

use super::check::refers_to;
use super::reader::{Reader, schema};
use super::{Declaration, Decoder, call};
use crate::{Output, Stage, Variable};

impl Decoder<'_> {
    pub(super) fn locals(&mut self, block: &Block) {
        for local in self.reader.attributes(&block.body) {
            self.reader.require_identifier(&local.name, Some(local.name_span), "local value name");
            let (name, what) = (local.name.clone(), |name: &_| format!("local value {name:?}"));
            self.reader.declare_or_override(
                &mut self.folder.locals,
                name,
                local.clone(),
                what,
                |_, base| *base = local,
            );
        }
    }

    pub(super) fn variable(&mut self, block: &Block) {
        let name = self.reader.label(block, 0, "variable name");
        if call::ARGUMENTS
            .iter()
            .chain(&call::RESERVED_BLOCKS)
            .chain(&["_"])
            .any(|reserved| **reserved == *name)
        {
            let detail = format!(
                "{name:?} is reserved, because it has a meaning of its own in module blocks."
            );
            self.reader.error(block.labels[0].span, "Invalid variable name", detail);
        }
        let blank = blank_variable(name.clone(), block.header);
        let what = |name: &_| format!("variable {name:?}");
        self.reader.declare_or_override(
            &mut self.folder.variables,
            name,
            blank,
            what,
            |reader, variable| {
                reader.variable(block, variable);
            },
        );
    }

    pub(super) fn output(&mut self, block: &Block) {
        let name = self.reader.label(block, 0, "output name");
        let blank = Output {
            name: name.clone(),
            value: Expr::new(ExprKind::Invalid, block.header),
            ty: Type::Dynamic,
            defaults: None,
            description: None,
            sensitive: false,
            ephemeral: false,
            deprecated: None,
            depends_on: Vec::new(),
            preconditions: Vec::new(),
            header: block.header,
        };
        let arguments =
            ["value", "type", "description", "sensitive", "ephemeral", "deprecated", "depends_on"];
        let schema = schema(&arguments, &["precondition", "postcondition"]);
        let schema = if self.reader.overriding { schema } else { schema.required("value") };
        let content = self.reader.content(&block.body, &schema);
        if let Some(deprecated) =
            content.attribute("deprecated").filter(|_| !self.reader.overriding)
        {
            let detail = "Only the outputs of a module that another one calls can be deprecated.";
            let error =
                Diagnostic::error("Root module output deprecated", detail).at(deprecated.span);
            self.folder.as_root.push((Stage::Validate, error));
        }
        let what = |name: &_| format!("output {name:?}");
        self.reader.declare_or_override(
            &mut self.folder.outputs,
            name,
            blank,
            what,
            |reader, output| {
                reader.output(&content, output);
            },
        );
    }
}

fn blank_variable(name: terrane_address::Name, header: Span) -> Variable {
    Variable {
        name,
        ty: Type::Dynamic,
        defaults: None,
        literal_input: true,
        default: None,
        description: None,
        sensitive: false,
        ephemeral: false,
        nullable: true,
        constant: false,
        deprecated: None,
        validations: Vec::new(),
        header,
    }
}

impl Reader<'_> {
    /// A `variable` block that belongs to no module.
    pub fn variable_block(&mut self, block: &Block) -> Variable {
        let mut variable = blank_variable(self.label(block, 0, "variable name"), block.header);
        self.variable(block, &mut variable);
        variable
    }

    fn variable(&mut self, block: &Block, variable: &mut Variable) {
        let arguments = [
            "type",
            "default",
            "description",
            "sensitive",
            "ephemeral",
            "nullable",
            "const",
            "deprecated",
        ];
        let content = self.content(&block.body, &schema(&arguments, &["validation"]));
        self.text(&content, "description", &mut variable.description);
        self.deprecated(&content, &mut variable.deprecated);
        self.flag(&content, "sensitive", &mut variable.sensitive);
        self.flag(&content, "ephemeral", &mut variable.ephemeral);
        self.flag(&content, "nullable", &mut variable.nullable);
        self.flag(&content, "const", &mut variable.constant);
        for (quality, has) in [("sensitive", variable.sensitive), ("ephemeral", variable.ephemeral)]
        {
            if variable.constant && has && !self.overriding {
                let detail = format!(
                    "A const variable can end up in a module's source, so it cannot be {quality}."
                );
                self.error(block.header, format!("Const variable cannot be {quality}"), detail);
            }
        }
        let mut defaults = None;
        if let Some(ty) = content.attribute("type") {
            (variable.ty, defaults) = self.variable_type(&ty.expr).unwrap_or((Type::Dynamic, None));
            variable.literal_input = variable.ty.is_primitive();
        }
        self.default(block, &content, variable, defaults.as_ref());
        // An override's type leaves the base's defaults of optional attributes in force.
        if !self.overriding {
            variable.defaults = defaults;
        }
        for validation in self.conditions(&content, "validation") {
            let itself = Subject::Variable(variable.name.clone());
            if !refers_to(&validation.condition, |reference: Reference| reference.subject == itself)
            {
                let detail = format!("The condition must test var.{} itself.", variable.name);
                self.error(
                    validation.condition.span,
                    "Invalid variable validation condition",
                    detail,
                );
            }
            variable.validations.push(validation);
        }
    }

    fn default(
        &mut self,
        block: &Block,
        content: &Content,
        variable: &mut Variable,
        defaults: Option<&Defaults>,
    ) {
        let given = content.attribute("default").map(|default| &default.expr);
        if let Some(value) = given.and_then(|expr| self.constant(expr)) {
            variable.default =
                Some(defaults.map_or(value.clone(), |defaults| defaults.apply(&value)));
        }
        let Some(default) = &variable.default else { return };
        let detail = match convert(default, &variable.ty) {
            Ok(value) if value.is_null() && !variable.nullable => {
                "It is null, although nullable is false.".to_owned()
            }
            Ok(value) => return variable.default = Some(value),
            Err(error) => format!("It does not fit the variable's type: {error}."),
        };
        let span = given.filter(|_| !self.overriding).map_or(block.header, |expr| expr.span);
        self.error(span, "Invalid default value for variable", detail);
    }

    /// Terraform checks an override's message, and then drops it.
    fn deprecated(&mut self, content: &Content, deprecated: &mut Option<String>) {
        let mut dropped = None;
        self.text(content, "deprecated", if self.overriding { &mut dropped } else { deprecated });
    }

    fn variable_type(&mut self, expr: &Expr) -> Option<(Type, Option<Defaults>)> {
        if let ExprKind::String(_) | ExprKind::Template(_) = expr.kind {
            let detail = "Write the type without the quotes that Terraform 0.11 needed: string, list(string), map(string).";
            self.error(expr.span, "Invalid quoted type constraints", detail);
            return None;
        }
        match expr.as_keyword().as_deref() {
            Some("list") => Some((Type::list(Type::Dynamic), None)),
            Some("map") => Some((Type::map(Type::Dynamic), None)),
            _ => self.take(terrane_eval::type_constraint(expr)),
        }
    }

    fn output(&mut self, content: &Content, output: &mut Output) {
        if let Some(value) = content.attribute("value") {
            output.value = value.expr.clone();
        }
        if let Some(ty) = content
            .attribute("type")
            .and_then(|ty| self.take(terrane_eval::type_constraint(&ty.expr)))
        {
            (output.ty, output.defaults) = ty;
        }
        self.text(content, "description", &mut output.description);
        self.deprecated(content, &mut output.deprecated);
        self.flag(content, "sensitive", &mut output.sensitive);
        self.flag(content, "ephemeral", &mut output.ephemeral);
        self.depends_on(content, &mut output.depends_on);
        output.preconditions.extend(self.conditions(content, "precondition"));
        for block in content.blocks_of("postcondition") {
            self.error(
                block.kind_span,
                "Postconditions are not allowed",
                "An output can have only preconditions.",
            );
        }
    }
}

impl Declaration for Attribute {
    fn header(&self) -> Span {
        self.span
    }
}

impl Declaration for Variable {
    fn header(&self) -> Span {
        self.header
    }
}

impl Declaration for Output {
    fn header(&self) -> Span {
        self.header
    }
}
