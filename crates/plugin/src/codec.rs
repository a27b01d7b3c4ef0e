//! Values, paths and diagnostics to and from their wire forms.

use bytes::Bytes;
use terrane_provider::{Answer, Problem, Schema, Stored};
use terrane_value::{Path, Type, Value, json, msgpack};

use crate::messages::{AttributePath, Diagnostic, DynamicValue, IdentityData, RawState, WARNING};

pub type Outcome<T> = Result<T, Problem>;

pub fn encode(value: &Value, ty: &Type) -> Outcome<Option<DynamicValue>> {
    let msgpack = msgpack::encode(value, ty).map_err(|error| {
        Problem::error(
            "Invalid value for the provider",
            format!("It does not fit the schema: {error}."),
        )
    })?;
    Ok(Some(DynamicValue { msgpack: msgpack.into(), json: Bytes::new() }))
}

/// An absent value is null.
pub fn decode(value: Option<DynamicValue>, ty: &Type) -> Outcome<Value> {
    match value.unwrap_or_default() {
        value if !value.msgpack.is_empty() => msgpack::decode(&value.msgpack, ty),
        value if !value.json.is_empty() => json::decode(&String::from_utf8_lossy(&value.json), ty),
        _ => Ok(Value::null(ty.clone())),
    }
    .map_err(|error| {
        let detail = format!("The provider's answer does not fit its schema: {error}.");
        Problem::error("Provider produced invalid object", detail)
    })
}

pub fn encode_identity(identity: Option<&Value>, schema: &Schema) -> Outcome<Option<IdentityData>> {
    let Some((identity, schema)) = identity.zip(schema.identity.as_ref()) else { return Ok(None) };
    Ok(Some(IdentityData { data: encode(identity, schema.block.ty())? }))
}

pub fn decode_identity(identity: Option<IdentityData>, schema: &Schema) -> Outcome<Option<Value>> {
    let Some((identity, schema)) = identity.zip(schema.identity.as_ref()) else { return Ok(None) };
    Ok(Some(decode(identity.data, schema.block.ty())?).filter(|identity| !identity.is_null()))
}

pub fn raw(stored: Stored<'_>) -> RawState {
    match stored {
        Stored::Json(text) => {
            RawState { json: Bytes::copy_from_slice(text.as_bytes()), ..RawState::default() }
        }
        Stored::Flat(map) => RawState { flatmap: map.clone(), ..RawState::default() },
    }
}

pub fn path(path: AttributePath) -> Path {
    path.steps.into_iter().fold(Path::root(), |path, step| {
        match (step.attribute, step.key, step.index) {
            (Some(name), ..) => path.attr(name),
            (_, Some(key), _) => path.index(key),
            (_, _, Some(index)) => path.index(index),
            _ => path,
        }
    })
}

pub fn problems(diagnostics: Vec<Diagnostic>) -> Vec<Problem> {
    let problem = |Diagnostic { severity, summary, detail, attribute }| {
        let new = if severity == WARNING { Problem::warning } else { Problem::error };
        Problem { path: attribute.map(path).filter(|path| !path.is_root()), ..new(summary, detail) }
    };
    diagnostics.into_iter().map(problem).collect()
}

/// A response's diagnostics together with its value, which may be junk if they hold an error.
pub fn answer<T>(diagnostics: Vec<Diagnostic>, value: Outcome<T>) -> Answer<T> {
    let mut problems = problems(diagnostics);
    let explained = problems.iter().any(Problem::is_error);
    let value = value.map_err(|problem| problems.extend((!explained).then_some(problem))).ok();
    Answer { value, problems }
}

/// Lets a call use `?` for whatever fails before there is a response.
pub fn attempt<T>(call: impl FnOnce() -> Outcome<Answer<T>>) -> Answer<T> {
    call().unwrap_or_else(Answer::failed)
}
