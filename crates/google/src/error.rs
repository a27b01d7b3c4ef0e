//! Why a call failed.

use std::fmt;

use serde_json::Value as Json;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone)]
pub struct Error {
    /// The HTTP status, when it is Google that refused.
    pub status: Option<u16>,
    /// Google's words for the cause, such as `NOT_FOUND` and `resourceNotReady`.
    reasons: Box<[String]>,
    message: String,
    /// Google's verdict was not heard.
    is_unheard: bool,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { status: None, reasons: Box::default(), message: message.into(), is_unheard: false }
    }

    /// For a change that may have been made, or may yet be.
    pub fn unheard(message: impl Into<String>) -> Self {
        Self { is_unheard: true, ..Self::new(message) }
    }

    /// For an object that is not there, as a 404 would say.
    pub fn absent(message: impl Into<String>) -> Self {
        Self { status: Some(404), ..Self::new(message) }
    }

    /// From the `error` object of a response or of a Compute operation.
    pub fn from_google(status: u16, error: &Json) -> Self {
        let listed = || ["errors", "details"].into_iter().flat_map(|key| elements(&error[key]));
        let reasons = listed().flat_map(|item| [&item["reason"], &item["code"]]);
        let reasons = [&error["status"]].into_iter().chain(reasons).filter_map(Json::as_str);
        let message = match error["message"].as_str() {
            Some(message) => message.to_owned(),
            None => listed().filter_map(|e| e["message"].as_str()).collect::<Vec<_>>().join(" "),
        };
        Self {
            status: Some(status),
            reasons: reasons.map(String::from).collect(),
            ..Self::new(message)
        }
    }

    pub fn has_reason(&self, reason: &str) -> bool {
        self.reasons.iter().any(|given| given == reason)
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.message.contains(words)
    }

    /// Whether an etag or fingerprint was out of date. Organisation policies answer 412 too.
    pub fn is_stale(&self) -> bool {
        matches!(self.status, Some(409 | 412)) && !self.mentions("constraints/")
    }

    /// The service accounts that Google says it does not know.
    pub fn unknown_accounts(&self) -> impl Iterator<Item = &str> {
        let is_lack =
            ["not exist", "not found", "Unknown service account"].iter().any(|s| self.mentions(s));
        let words = self.message.split(|c: char| !c.is_alphanumeric() && !"@.-_".contains(c));
        words
            .map(|word| word.trim_end_matches('.'))
            .filter(move |word| is_lack && word.contains('@'))
    }

    /// Whether the request may have taken effect all the same.
    pub fn leaves_doubt(&self) -> bool {
        self.is_unheard || self.status.is_some_and(|status| status >= 500)
    }

    pub fn is_transient(&self) -> bool {
        match self.status {
            Some(429 | 500 | 502 | 503) => true,
            Some(409) => self.has_reason("operationInProgress"),
            Some(400) => self.has_reason("resourceNotReady"),
            Some(403) => self.message.contains("Quota exceeded") && self.message.contains("minute"),
            _ => false,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(status) = self.status else { return f.write_str(&self.message) };
        write!(f, "Google answered {status}")?;
        if !self.reasons.is_empty() {
            write!(f, " ({})", self.reasons.join(", "))?;
        }
        if !self.message.is_empty() {
            write!(f, ": {}", self.message)?;
        }
        Ok(())
    }
}

/// Turns a 404 into `None`.
pub fn found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.status == Some(404) => Ok(None),
        other => other.map(Some),
    }
}

/// The elements of a JSON array, which Google leaves out when it is empty.
pub fn elements(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}
