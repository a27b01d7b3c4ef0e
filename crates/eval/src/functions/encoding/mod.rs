//! Base64, URL escapes, JSON and CSV.

mod charset;
mod csv;

use std::collections::HashSet;
use std::sync::Arc;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::value::RawValue;
use terrane_value::{Type, Value, json};

use super::{ANY, Args, Function, FunctionError, Outcome, STRING, any, gzip, string};
use charset::Charset;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("base64decode", &[string("str")], STRING, |args| {
        let text = String::from_utf8(base64_argument(args)?);
        text.map(Value::from).map_err(|_| FunctionError::new("the decoded bytes are not UTF-8"))
    }),
    Function::new("base64encode", &[string("str")], STRING, |args| {
        Ok(encode_base64(args.string(0)?))
    }),
    Function::new("base64gzip", &[string("str")], STRING, |args| {
        Ok(encode_base64(gzip::compress(args.string(0)?.as_bytes())))
    }),
    Function::new("csvdecode", &[string("str")], ANY, csv_decode),
    Function::new("jsondecode", &[string("str")], ANY, json_decode)
        .typed_by(json_type)
        .may_be_null(),
    Function::new("jsonencode", &[any("val").allow_undecided()], STRING, json_encode),
    Function::new("textdecodebase64", &[string("source"), string("encoding")], STRING, |args| {
        let text = charset(args)?.decode(&base64_argument(args)?);
        let message = "the decoded bytes are not text in the given encoding";
        text.map(Value::from).ok_or(FunctionError::argument(0, message))
    }),
    Function::new("textencodebase64", &[string("string"), string("encoding")], STRING, |args| {
        let bytes = charset(args)?.encode(args.string(0)?);
        let message = "it has a character that the given encoding lacks";
        bytes.map(encode_base64).ok_or(FunctionError::argument(0, message))
    }),
    Function::new("urlencode", &[string("str")], STRING, |args| {
        Ok(utf8_percent_encode(args.string(0)?, URL_ESCAPED).to_string().replace("%20", "+").into())
    }),
];

const URL_ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

pub(super) fn encode_base64(bytes: impl AsRef<[u8]>) -> Value {
    BASE64.encode(bytes).into()
}

/// As in Go, padding is required and line breaks are skipped.
pub(super) fn decode_base64(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text.replace(['\r', '\n'], "")).ok()
}

/// The bytes that the first argument encodes.
pub(super) fn base64_argument(args: &Args) -> Result<Vec<u8>, FunctionError> {
    decode_base64(args.string(0)?).ok_or(FunctionError::argument(0, "it is not valid Base64"))
}

fn charset(args: &Args) -> Result<Charset, FunctionError> {
    let message = "it is not the IANA name of a supported encoding";
    Charset::named(args.string(1)?).ok_or(FunctionError::argument(1, message))
}

fn csv_decode(args: &Args) -> Outcome {
    let records = csv::records(args.string(0)?).map_err(FunctionError::new)?;
    let (header, rows) = records.split_first().ok_or(FunctionError::new("there is no header"))?;
    let mut seen = HashSet::new();
    if let Some(name) = header.iter().find(|&name| !seen.insert(name)) {
        return Err(FunctionError::new(format!("two columns are named {name:?}")));
    }
    let names: Vec<Arc<str>> = header.iter().map(|name| name.as_str().into()).collect();
    let row_type = Type::object(names.iter().map(|name| (Arc::clone(name), Type::String)));
    let object =
        |row: &Vec<String>| Value::object(names.iter().cloned().zip(row.iter().map(Value::string)));
    Ok(Value::list(row_type, rows.iter().map(object)))
}

fn json_decode(args: &Args) -> Outcome {
    let text = args.string(0)?;
    json::decode_implied(text)
        .or_else(|error| before_stray_bracket(text).map_or(Err(error), json::decode_implied))
        .map_err(|error| FunctionError::new(error.to_string()))
}

/// Terraform ignores everything from a `]` or `}` that follows a complete document, so files with
/// one bracket too many are in use.
fn before_stray_bracket(text: &str) -> Option<&str> {
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let document = documents.next()?.ok()?.get();
    text[documents.byte_offset()..].trim_start().starts_with([']', '}']).then_some(document)
}

/// The first character of an unknown document may be known.
fn json_type(args: &Args) -> Result<Type, FunctionError> {
    match args[0].refinement().string_prefix().trim_start().chars().next() {
        None | Some('{' | '[' | 'n') => Ok(Type::Dynamic),
        Some('"') => Ok(Type::String),
        Some('t' | 'f') => Ok(Type::Bool),
        Some('-' | '.' | '0'..='9') => Ok(Type::Number),
        Some(_) => Err(FunctionError::argument(0, "no JSON document begins as it does")),
    }
}

fn json_encode(args: &Args) -> Outcome {
    let value = &args[0];
    if value.is_wholly_known() {
        let text = json::encode_plain(value);
        return text.map(Value::from).map_err(|error| FunctionError::new(error.to_string()));
    }
    let opening = match value.ty() {
        _ if !value.refinement().is_not_null() => "",
        Type::String => "\"",
        Type::Map(_) | Type::Object(_) => "{",
        Type::List(_) | Type::Set(_) | Type::Tuple(_) => "[",
        Type::Bool | Type::Number | Type::Dynamic => "",
    };
    Ok(Value::unknown(Type::String).refine().string_prefix_full(opening).build())
}

#[cfg(test)]
mod tests;
