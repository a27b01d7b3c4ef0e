//! Strings with `${...}` and `%{...}` in them.

use terrane_hcl::{Expr, TemplateFor, TemplateIf, TemplatePart};
use terrane_value::{Marks, Type, Value};

use super::Evaluator;
use super::iteration::Loop;
use crate::functions::strings::MAX_RESULT_BYTES;

/// HCL keeps this many bytes of the text before a template's first unknown.
const MAX_PREFIX: usize = 128;

/// The text up to the first unknown, and the marks of every part.
#[derive(Default)]
struct Text {
    known: String,
    has_unknown: bool,
    marks: Marks,
}

impl Text {
    fn push_str(&mut self, text: &str) {
        if !self.has_unknown {
            self.known.push_str(text);
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn template(&mut self, parts: &[TemplatePart]) -> Value {
        let mut text = Text::default();
        for part in parts {
            let (value, source) = match part {
                TemplatePart::Literal(literal) => {
                    text.push_str(literal);
                    continue;
                }
                TemplatePart::Interpolation(expr) => (self.interpolation(expr), expr),
                TemplatePart::If(directive) => (self.template_if(directive), &directive.condition),
                TemplatePart::For(directive) => {
                    (self.template_for(directive), &directive.collection)
                }
            };
            self.append(&mut text, &value, source);
        }
        let result = if text.has_unknown {
            let prefix = &text.known[..text.known.floor_char_boundary(MAX_PREFIX)];
            Value::unknown(Type::String).refine().not_null().string_prefix(prefix).build()
        } else {
            text.known.into()
        };
        result.with_marks(text.marks)
    }

    fn append(&mut self, text: &mut Text, part: &Value, source: &Expr) {
        let more = part.as_str().unwrap_or_default();
        text.marks |= part.marks();
        text.has_unknown |= !part.is_known();
        if !text.has_unknown && text.known.len() + more.len() > MAX_RESULT_BYTES {
            let detail = format!("It would be over the limit of {} MiB.", MAX_RESULT_BYTES >> 20);
            self.reject(source, "String too long", detail);
            text.has_unknown = true;
        }
        text.push_str(more);
    }

    fn interpolation(&mut self, expr: &Expr) -> Value {
        let value = self.value(expr);
        let reason = match self.convert(&value, &Type::String) {
            _ if !value.is_known() => return value,
            _ if value.is_null() => "it is null".into(),
            Ok(text) => return text,
            Err(reason) => reason,
        };
        let detail = format!("This value cannot go into a string: {reason}.");
        self.reject(expr, "Invalid template interpolation value", detail);
        "".into()
    }

    fn template_if(&mut self, directive: &TemplateIf) -> Value {
        let then = self.branch(directive.span, |this| this.template(&directive.then));
        let otherwise = self.branch(directive.span, |this| this.template(&directive.otherwise));
        self.choose(&directive.condition, then, otherwise)
    }

    fn template_for(&mut self, directive: &TemplateFor) -> Value {
        let head = Loop {
            key_var: directive.key_var.as_ref(),
            value_var: &directive.value_var,
            collection: &directive.collection,
            condition: None,
            keyed: false,
        };
        let mut text = Text::default();
        let progress = self.iterate(&head, &mut |this, _| {
            let part = this.template(&directive.body);
            this.append(&mut text, &part, &directive.collection);
        });
        // Like HCL, an unknown result leaves some marks behind until it is known.
        match (progress.known, text.has_unknown) {
            (false, _) => Value::unknown(Type::String),
            (true, true) => Value::unknown(Type::String).with_marks(progress.marks),
            (true, false) => Value::from(text.known).with_marks(progress.marks | text.marks),
        }
    }
}
