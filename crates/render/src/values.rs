//! Values as `output` and `console` show them: much as they would be written, types included.

use std::collections::BTreeMap;

use terrane_address::Name;
use terrane_state::Output;
use terrane_value::{Data, Marks, Type, Value, quote};

use crate::style::{printable, put};

/// `name = value` for each output.
pub fn outputs(outputs: &BTreeMap<Name, Output>) -> String {
    let mut out = String::new();
    for (name, output) in outputs {
        put!(out, "{} = ", printable(name));
        match output.sensitive {
            true => out.push_str("<sensitive>"),
            false => write_value(&mut out, &output.value, 0),
        }
        out.push('\n');
    }
    out
}

/// Without a final line break. Marked parts are withheld.
pub fn value(value: &Value) -> String {
    let mut out = String::new();
    write_value(&mut out, value, 0);
    out
}

fn write_value(out: &mut String, value: &Value, depth: usize) {
    match value.data() {
        Data::Unknown(..) => out.push_str("(known after apply)"),
        _ if value.marks().contains(Marks::SENSITIVE) => out.push_str("(sensitive value)"),
        _ if value.marks().contains(Marks::EPHEMERAL) => out.push_str("(ephemeral value)"),
        Data::Null(ty) => write_null(out, ty),
        Data::Bool(truth) => put!(out, "{truth}"),
        Data::Number(number) => put!(out, "{number}"),
        Data::String(text) if text.contains('\n') => write_heredoc(out, text, depth),
        Data::String(text) => out.push_str(&quote(text)),
        Data::List(_) => write_children(out, value, ("tolist([", "])"), depth),
        Data::Set(_) => write_children(out, value, ("toset([", "])"), depth),
        Data::Tuple(_) => write_children(out, value, ("[", "]"), depth),
        Data::Map(_) => write_children(out, value, ("tomap({", "})"), depth),
        Data::Object(_) => write_children(out, value, ("{", "}"), depth),
    }
}

fn write_null(out: &mut String, ty: &Type) {
    match ty {
        Type::Dynamic => out.push_str("null"),
        Type::Bool | Type::Number | Type::String => put!(out, "to{}(null)", ty.friendly_name()),
        Type::List(element) => put!(out, "tolist(null) /* of {} */", element.friendly_name()),
        Type::Set(element) => put!(out, "toset(null) /* of {} */", element.friendly_name()),
        Type::Map(element) => put!(out, "tomap(null) /* of {} */", element.friendly_name()),
        Type::Tuple(_) | Type::Object(_) => put!(out, "null /* {} */", ty.friendly_name()),
    }
}

fn write_heredoc(out: &mut String, text: &str, depth: usize) {
    // The marker grows past every line that could be taken for it.
    let markers = text.split('\n').filter_map(|line| line.trim().strip_prefix("EOT"));
    let longest = markers.filter(|rest| rest.bytes().all(|b| b == b'_')).map(str::len).max();
    let marker = format!("EOT{}", "_".repeat(longest.map_or(0, |length| length + 1)));
    put!(out, "<<{}{marker}", if depth > 0 { "-" } else { "" });
    for line in text.split('\n').chain([&*marker]) {
        new_line(out, depth);
        put!(out, "{}", printable(line));
    }
}

fn write_children(out: &mut String, value: &Value, (open, close): (&str, &str), depth: usize) {
    out.push_str(open);
    for element in value.elements().unwrap_or_default() {
        new_line(out, depth + 1);
        write_value(out, element, depth + 1);
        out.push(',');
    }
    for (key, element) in value.entries().unwrap_or_default() {
        new_line(out, depth + 1);
        write_value(out, &Value::from(&**key), depth + 1);
        out.push_str(" = ");
        write_value(out, element, depth + 1);
    }
    if !value.is_empty() {
        new_line(out, depth);
    }
    out.push_str(close);
}

fn new_line(out: &mut String, depth: usize) {
    out.push('\n');
    out.extend(std::iter::repeat_n("  ", depth));
}
