//! Why a request fails, and the envelopes in which Google's APIs say so.

use std::fmt::Display;

use http::StatusCode;
use serde_json::{Value, json};

use crate::store::StoreError;

const STORE_FAILURE: &str = "storeFailure";

pub type Result<T> = std::result::Result<T, Refusal>;

/// The members that an API's errors have besides `code` and `message`.
#[derive(Clone, Copy, PartialEq)]
pub enum Envelope {
    Errors,
    Status,
    Both,
}

#[derive(Debug)]
pub struct Refusal {
    pub code: StatusCode,
    status: &'static str,
    reason: &'static str,
    message: String,
    /// The path and value of the field at fault. Each envelope words these in its own way.
    field: Option<Box<(String, String)>>,
    domain: &'static str,
    details: Vec<Value>,
}

impl Refusal {
    fn new(
        code: StatusCode,
        status: &'static str,
        reason: &'static str,
        why: impl Display,
    ) -> Self {
        Self {
            code,
            status,
            reason,
            message: why.to_string(),
            field: None,
            domain: "global",
            details: Vec::new(),
        }
    }

    pub fn invalid(why: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "INVALID_ARGUMENT", "badRequest", why)
    }

    /// A fault in the body's field at `path`.
    pub fn field(path: impl Display, value: &Value, why: impl Display) -> Self {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Self { field: Some(Box::new((path.to_string(), value))), ..Self::invalid(why) }
    }

    /// A fault in a part of the URL.
    pub fn parameter(name: &str, value: &str, why: &str) -> Self {
        Self::invalid(format!("Invalid value for field '{name}': '{value}'. {why}"))
            .reason("invalid")
    }

    pub fn precondition(why: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "FAILED_PRECONDITION", "failedPrecondition", why)
    }

    pub fn unauthenticated(why: impl Display) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "UNAUTHENTICATED", "authError", why)
    }

    pub fn forbidden(why: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, "PERMISSION_DENIED", "forbidden", why)
    }

    pub fn not_found(why: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, "NOT_FOUND", "notFound", why)
    }

    pub fn already_exists(why: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, "ALREADY_EXISTS", "alreadyExists", why)
    }

    pub fn aborted(why: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, "ABORTED", "aborted", why)
    }

    pub fn condition_not_met(why: impl Display) -> Self {
        Self::new(StatusCode::PRECONDITION_FAILED, "FAILED_PRECONDITION", "conditionNotMet", why)
    }

    pub fn too_large(why: impl Display) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "INVALID_ARGUMENT", "requestTooLarge", why)
    }

    pub fn unimplemented(what: impl Display) -> Self {
        let why = format!("The embedded cloud does not implement {what}.");
        Self::new(StatusCode::NOT_IMPLEMENTED, "UNIMPLEMENTED", "notImplemented", why)
    }

    pub fn is_store_failure(&self) -> bool {
        self.reason == STORE_FAILURE
    }

    pub fn reason(self, reason: &'static str) -> Self {
        Self { reason, ..self }
    }

    pub fn domain(self, domain: &'static str) -> Self {
        Self { domain, ..self }
    }

    /// Adds one of the messages of `google.rpc`, such as `ErrorInfo`.
    pub fn detail(mut self, message: &str, mut fields: Value) -> Self {
        fields["@type"] = format!("type.googleapis.com/google.rpc.{message}").into();
        self.details.push(fields);
        self
    }

    pub fn into_body(self, envelope: Envelope) -> Value {
        let Self { code, status, reason, message, field, domain, details } = self;
        let (reason, message) = match field.map(|field| *field) {
            None => (reason, message),
            Some((path, value)) if envelope == Envelope::Errors => (
                "invalid",
                format!("Invalid value for field 'resource.{path}': '{value}'. {message}"),
            ),
            // These APIs carry secrets, so the value stays out.
            Some((path, _)) => (reason, format!("Invalid value at '{path}'. {message}")),
        };
        let mut error = json!({"code": code.as_u16(), "message": message});
        if envelope != Envelope::Status {
            error["errors"] = json!([{"domain": domain, "reason": reason, "message": message}]);
        }
        if envelope != Envelope::Errors || !details.is_empty() {
            error["status"] = status.into();
        }
        if !details.is_empty() {
            error["details"] = details.into();
        }
        json!({"error": error})
    }
}

/// Clients retry a 500 for minutes, so a failing store answers 400.
impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Self::precondition(error).reason(STORE_FAILURE)
    }
}

impl From<rusqlite::Error> for Refusal {
    fn from(error: rusqlite::Error) -> Self {
        StoreError::from(error).into()
    }
}
