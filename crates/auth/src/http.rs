//! One request to Google, repeated for as long as its failure looks passing.

use std::error::Error;
use std::io;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
pub use reqwest::blocking::Client;
use reqwest::blocking::RequestBuilder;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{StatusCode, Url};
use serde_json::Value;

/// Pauses double, and add up to between 13 and 26 seconds.
const RETRIES: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(300);
const QUOTED_CHARACTERS: usize = 500;

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// Follows no redirect, which would carry an encryption key to another host.
pub fn client() -> io::Result<Client> {
    Client::builder()
        .user_agent(concat!("terrane/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(REQUEST_TIMEOUT)
        .build()
        .map_err(explain)
}

/// An earlier attempt may have taken effect unseen, so the request must be safe to repeat.
pub fn send(request: impl Fn() -> io::Result<RequestBuilder>) -> io::Result<Reply> {
    let mut retries = 0;
    loop {
        let outcome = request()?.send().and_then(|response| {
            let (status, headers) = (response.status(), response.headers().clone());
            Ok(Reply { status, headers, body: response.bytes()?.into() })
        });
        let may_pass = match &outcome {
            Ok(reply) => matches!(reply.status.as_u16(), 408 | 429 | 500 | 502..=504),
            Err(error) => !error.is_builder(),
        };
        if !may_pass || retries == RETRIES {
            return outcome.map_err(|error| explain(error.without_url()));
        }
        std::thread::sleep((FIRST_PAUSE * (1 << retries)).mul_f32(0.5 + fastrand::f32() / 2.0));
        retries += 1;
    }
}

/// Sends a request once. The kind of an error tells whether the connection was lost.
pub fn send_once(
    client: &Client,
    request: http::Request<Vec<u8>>,
) -> io::Result<http::Response<Vec<u8>>> {
    let outcome = client.execute(request.try_into().map_err(explain)?).and_then(|answer| {
        let mut response = http::Response::new(Vec::new());
        (*response.status_mut(), *response.headers_mut()) =
            (answer.status(), answer.headers().clone());
        *response.body_mut() = answer.bytes()?.into();
        Ok(response)
    });
    outcome.map_err(|error| {
        let kind = match error.is_timeout() {
            true => io::ErrorKind::TimedOut,
            false if error.is_connect() || error.is_builder() => io::ErrorKind::Other,
            false => io::ErrorKind::ConnectionReset,
        };
        io::Error::new(kind, explain(error.without_url()))
    })
}

impl Reply {
    /// Turns a refusal into an error in Google's words.
    pub fn accepted(self) -> io::Result<Self> {
        if self.status.is_success() {
            return Ok(self);
        }
        // The refusal of a download is plain text.
        let (json, text) = (self.json().unwrap_or_default(), String::from_utf8_lossy(&self.body));
        let message = json["error"]["message"].as_str().unwrap_or(&text);
        let message = message.trim().trim_end_matches('.');
        Err(io::Error::other(format!("{}: {message:.QUOTED_CHARACTERS$}", self.status)))
    }

    pub fn json(&self) -> io::Result<Value> {
        serde_json::from_slice(&self.body)
            .map_err(|error| io::Error::other(format!("the reply is not JSON: {error}")))
    }
}

/// An error with its causes, which is where HTTP clients say what went wrong.
pub fn explain(error: impl Error) -> io::Error {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |&error| error.source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    io::Error::other(text)
}

/// A text as one segment of a path.
pub fn segment(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED)
}

pub fn endpoint(text: &str) -> io::Result<Url> {
    (Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")))
        .ok_or_else(|| io::Error::other(format!("the endpoint {text:?} is no http or https URL")))
}

pub fn secret_header(text: &str) -> io::Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text)
        .map_err(|_| io::Error::other("the access token has a character that no token has"))?;
    value.set_sensitive(true);
    Ok(value)
}
