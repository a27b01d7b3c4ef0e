//! The functions of the built-in `terraform` provider.

use std::sync::Arc;

use terrane_hcl::{Sources, is_identifier, parse_file, quote};
use terrane_value::{Data, Entry, Type, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::templates::explain;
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
    if errors.has_errors() { Err(explain(&errors, &sources)) } else { Ok(Value::object(entries)) }
}

fn unknown_text() -> Outcome {
    Ok(Value::unknown(Type::String).refined_not_null())
}

fn encode_expr(value: &Value) -> Outcome {
    if !value.is_wholly_known() {
        return unknown_text();
    }
    let mut text = String::new();
    write_value(&mut text, value, 0);
    Ok(text.into())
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
    let mut text = String::new();
    write_entries(&mut text, entries, 0);
    Ok(text.into())
}

fn write_value(text: &mut String, value: &Value, depth: usize) {
    match value.data() {
        Data::Null(_) | Data::Unknown(..) => text.push_str("null"),
        Data::Bool(truth) => text.push_str(&truth.to_string()),
        Data::Number(number) => text.push_str(&number.to_string()),
        Data::String(string) => text.push_str(&quote(string)),
        Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { ", " });
                write_value(text, item, depth);
            }
            text.push(']');
        }
        Data::Map(entries) | Data::Object(entries) if entries.is_empty() => text.push_str("{}"),
        Data::Map(entries) | Data::Object(entries) => {
            text.push_str("{\n");
            write_entries(text, entries, depth + 1);
            text.push_str(&"  ".repeat(depth));
            text.push('}');
        }
    }
}

/// As `fmt` does, this aligns the `=` of consecutive entries that take one line each.
fn write_entries(text: &mut String, entries: &[Entry], depth: usize) {
    let label = |name: &str| if is_identifier(name) { name.into() } else { quote(name) };
    let width = |label: &str| label.graphemes(true).count();
    for run in entries.chunk_by(|a, b| is_one_line(&a.1) && is_one_line(&b.1)) {
        let widest = run.iter().map(|(name, _)| width(&label(name))).max().unwrap_or(0);
        for (name, value) in run {
            let label = label(name);
            let (indent, padding) = ("  ".repeat(depth), " ".repeat(widest - width(&label)));
            text.extend([&indent, &label, &padding, " = "]);
            write_value(text, value, depth);
            text.push('\n');
        }
    }
}

fn is_one_line(value: &Value) -> bool {
    value.entries().map_or_else(|| value.children().all(is_one_line), <[_]>::is_empty)
}
