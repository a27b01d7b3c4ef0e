//! Sends JSON requests over the transport, and retries those that may succeed later.

use std::io::{self, ErrorKind};
use std::time::Duration;

use http::{Method, Request, Response, header};
use serde_json::Value as Json;
use terrane_address::ResourceInstance;

use crate::error::{Error, Result};
use crate::names::escape;

/// Carries the percent-encoded address of the resource on whose behalf a request is made.
pub const ORIGIN_HEADER: &str = "x-terrane-origin";

const RETRY_PATIENCE: Duration = Duration::from_secs(5 * 60);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// The way to Google, or to something that answers as Google does.
pub trait Transport: Send + Sync {
    /// The request has Google's real absolute URL and no credentials.
    fn send(&self, request: Request<Vec<u8>>) -> io::Result<Response<Vec<u8>>>;

    /// Waits between polls and retries. Timeouts count the time asked for here.
    fn pause(&self, duration: Duration) {
        std::thread::sleep(duration);
    }
}

pub struct Client<'a> {
    pub transport: &'a dyn Transport,
    pub origin: &'a ResourceInstance,
    /// How long to wait for an operation.
    pub timeout: Duration,
}

impl<'a> Client<'a> {
    pub fn get(&self, url: &str) -> Result<Json> {
        self.send(Method::GET, url, None)
    }

    pub fn post(&self, url: &str, body: &Json) -> Result<Json> {
        self.send(Method::POST, url, Some(body))
    }

    pub fn patch(&self, url: &str, body: &Json) -> Result<Json> {
        self.send(Method::PATCH, url, Some(body))
    }

    pub fn delete(&self, url: &str) -> Result<Json> {
        self.send(Method::DELETE, url, None)
    }

    pub fn back_off(&self, first: Duration, patience: Duration) -> BackOff<'a> {
        BackOff { transport: self.transport, next: first, left: patience }
    }

    fn send(&self, method: Method, url: &str, body: Option<&Json>) -> Result<Json> {
        let mut back_off =
            self.back_off(Duration::from_millis(500), self.timeout.min(RETRY_PATIENCE));
        loop {
            let outcome = match self.transport.send(self.request(&method, url, body)?) {
                Ok(response) => interpret(&response),
                Err(error) if is_dropped_connection(&error) && back_off.pause() => continue,
                Err(error) => Err(Error::new(format!("{method} {url} got no answer: {error}"))),
            };
            if !(outcome.as_ref().is_err_and(Error::is_transient) && back_off.pause()) {
                return outcome;
            }
        }
    }

    fn request(&self, method: &Method, url: &str, body: Option<&Json>) -> Result<Request<Vec<u8>>> {
        Request::builder()
            .method(method)
            .uri(url)
            .header(header::CONTENT_TYPE, "application/json")
            .header(ORIGIN_HEADER, escape(&self.origin.to_string()))
            .body(body.map(Json::to_string).unwrap_or_default().into_bytes())
            .map_err(|error| Error::new(format!("The request cannot be sent: {error}.")))
    }
}

fn is_dropped_connection(error: &io::Error) -> bool {
    use ErrorKind::{ConnectionReset, TimedOut, UnexpectedEof};
    matches!(error.kind(), ConnectionReset | TimedOut | UnexpectedEof)
}

fn interpret(response: &Response<Vec<u8>>) -> Result<Json> {
    let body = serde_json::from_slice::<Json>(response.body());
    if !response.status().is_success() {
        let status = response.status().as_u16();
        return Err(Error::from_google(status, &body.unwrap_or_default()["error"]));
    }
    match body {
        Ok(body) if body.is_object() => Ok(body),
        _ if response.body().is_empty() => Ok(Json::Object(Default::default())),
        _ => Err(Error::new("Google's answer is not a JSON object.")),
    }
}

/// Pauses that double in length, until patience runs out.
pub struct BackOff<'a> {
    transport: &'a dyn Transport,
    next: Duration,
    left: Duration,
}

impl BackOff<'_> {
    /// Pauses, or returns false when it is time to give up.
    pub fn pause(&mut self) -> bool {
        let pause = self.next.min(self.left);
        if pause.is_zero() {
            return false;
        }
        self.transport.pause(pause);
        self.left -= pause;
        self.next = (self.next * 2).min(LONGEST_PAUSE);
        true
    }
}
