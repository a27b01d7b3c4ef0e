//! The functions of the built-in `terraform` provider.

use std::sync::Arc;

use terrane_hcl::{Sources, graphemes, is_identifier, parse_file, quote};
use terrane_value::{Data, Entry, Type, Value};

use super::{FunctionError, Outcome, ProviderFunction, ProviderParameter};
use crate::evaluate_constant;

/// `decode_tfvars`, `encode_expr` or `encode_tfvars`.
pub fn terraform_provider_function(name: &str) -> Option<Arc<ProviderFunction>> {
    let (parameter, ty, return_type, body): (_, _, _, fn(&Value) -> Outcome) = match name {
        "decode_tfvars" => ("src", Type::String, Type::Dynamic, decode_tfvars),
        "encode_expr" => ("value", Type::Dynamic, Type::String, encode_expr),
        "encode_tfvars" => ("value", Type::Dynamic, Type::String, encode_tfvars),
        _ => return None,
    };
    let allow_unknown = ty.is_dynamic();
    let parameter =
        ProviderParameter { name: parameter.into(), ty, allow_null: false, allow_unknown };
    Some(Arc::new(ProviderFunction {
        parameters: vec![parameter],
        variadic: None,
        return_type,
        call: Box::new(move |args| match args {
            [argument] => body(argument),
            _ => Err(FunctionError::new("it takes one argument")),
        }),
    }))
}

fn decode_tfvars(source: &Value) -> Outcome {
    let text = source.as_str().unwrap_or_default();
    let mut sources = Sources::default();
    let (body, mut errors) = parse_file(text, sources.add("src", text));
    let (attributes, misfits) = body.just_attributes();
    errors.append(misfits);
    let mut entries = Vec::new();
    for attribute in attributes {
        match evaluate_constant(&attribute.expr) {
            Ok(value) => entries.push((attribute.name, value)),
            Err(more) => errors.append(more),
        }
    }
    if errors.has_errors() {
        Err(FunctionError::in_text(&errors, &sources))
    } else {
        Ok(Value::object(entries))
    }
}

fn unknown_text() -> Outcome {
    Ok(Value::unknown(Type::String).refined_not_null())
}

fn encode_expr(value: &Value) -> Outcome {
    if !value.is_wholly_known() {
        return unknown_text();
    }
    let mut writer = Writer::default();
    writer.value(value);
    writer.end_line();
    Ok(writer.text.trim_end_matches('\n').into())
}

fn encode_tfvars(value: &Value) -> Outcome {
    if !value.is_wholly_known() {
        return unknown_text();
    }
    let entries =
        value.entries().ok_or_else(|| FunctionError::wrong_type("an object", value.ty()))?;
    if let Some((name, _)) = entries.iter().find(|(name, _)| !is_identifier(name)) {
        return Err(FunctionError::new(format!("{name:?} cannot name a variable")));
    }
    let mut writer = Writer::default();
    writer.entries(entries);
    Ok(writer.text.into())
}

/// Writes values in the layout of `fmt`.
#[derive(Default)]
struct Writer {
    text: String,
    line: String,
    /// The brackets that `line` opens, less those that it closes.
    opened: isize,
    /// For each level of indentation, how many of the brackets that began it are still open.
    levels: Vec<isize>,
}

impl Writer {
    fn value(&mut self, value: &Value) {
        match value.data() {
            Data::Null(_) | Data::Unknown(..) => self.line += "null",
            Data::Bool(truth) => self.line += &truth.to_string(),
            Data::Number(number) => self.line += &number.to_string(),
            Data::String(string) => self.line += &quote(string),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                self.bracket('[', 1);
                for (index, item) in items.iter().enumerate() {
                    self.line += if index == 0 { "" } else { ", " };
                    self.value(item);
                }
                self.bracket(']', -1);
            }
            Data::Map(entries) | Data::Object(entries) => {
                self.bracket('{', 1);
                if !entries.is_empty() {
                    self.end_line();
                }
                self.entries(entries);
                self.bracket('}', -1);
            }
        }
    }

    /// Aligns the `=` of consecutive entries that take one line each.
    fn entries(&mut self, entries: &[Entry]) {
        let label = |name: &str| if is_identifier(name) { name.into() } else { quote(name) };
        let width = |label: &str| graphemes(label).count();
        for run in entries.chunk_by(|a, b| is_one_line(&a.1) && is_one_line(&b.1)) {
            let widest = run.iter().map(|(name, _)| width(&label(name))).max().unwrap_or(0);
            for (name, value) in run {
                let label = label(name);
                self.line.extend([&label, &" ".repeat(widest - width(&label)), " = "]);
                self.value(value);
                self.end_line();
            }
        }
    }

    fn bracket(&mut self, bracket: char, change: isize) {
        self.line.push(bracket);
        self.opened += change;
    }

    fn end_line(&mut self) {
        let mut opened = std::mem::take(&mut self.opened);
        while opened < 0
            && let Some(level) = self.levels.pop()
        {
            opened += level;
            if opened > 0 {
                self.levels.push(std::mem::take(&mut opened));
            }
        }
        let line = std::mem::take(&mut self.line);
        self.text.extend([&"  ".repeat(self.levels.len()), &line, "\n"]);
        if opened > 0 {
            self.levels.push(opened);
        }
    }
}

fn is_one_line(value: &Value) -> bool {
    value.entries().map_or_else(|| value.children().all(is_one_line), <[_]>::is_empty)
}
