//! Sends JSON requests over the transport, and retries those that may succeed later.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http::{Method, Request, Response};
use serde_json::Value as Json;
use terrane_address::ResourceInstance;

use terrane_value::Value;

use crate::coordination::{Coordination, lock};
use crate::error::{Error, Result};
use crate::names::escape;

/// Carries the percent-encoded address of the resource on whose behalf a request is made.
pub const ORIGIN_HEADER: &str = "x-terrane-origin";

const RETRY_PATIENCE: Duration = Duration::from_secs(5 * 60);
/// How long something that was just made may stay unseen.
pub const CONSISTENCY_PATIENCE: Duration = Duration::from_secs(2 * 60);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// The roots that `google-beta` calls in place of others.
const BETA_ROOTS: [(&str, &str); 3] = [
    ("https://compute.googleapis.com/compute/v1/", "https://compute.googleapis.com/compute/beta/"),
    ("https://container.googleapis.com/v1/", "https://container.googleapis.com/v1beta1/"),
    ("https://dns.googleapis.com/dns/v1/", "https://dns.googleapis.com/dns/v1beta2/"),
];
const V1_LINK: &str = "https://www.googleapis.com/compute/v1/";
const BETA_LINK: &str = "https://www.googleapis.com/compute/beta/";

/// The way to Google, or to something that answers as Google does.
pub trait Transport: Send + Sync {
    /// The request has Google's real absolute URL and no credentials.
    fn send(&self, request: Request<Vec<u8>>) -> io::Result<Response<Vec<u8>>>;

    /// Waits between polls and retries. Timeouts count the time asked for here.
    fn pause(&self, duration: Duration) {
        std::thread::sleep(duration);
    }

    /// The transport for one provider block, if its credentials and endpoints make a difference.
    fn configured(&self, _config: &Value) -> Option<Arc<dyn Transport>> {
        None
    }

    /// Whether requests cross a network, so that it pays to merge them.
    fn is_remote(&self) -> bool {
        false
    }

    /// Who makes the requests, as errors name them.
    fn caller(&self) -> String {
        "the default caller".into()
    }

    /// The token of `google_client_config`. The default opens nothing.
    fn access_token(&self) -> io::Result<String> {
        Ok("terrane-fake-access-token".into())
    }
}

/// For work that must make no request.
pub struct Offline;

impl Transport for Offline {
    fn send(&self, _: Request<Vec<u8>>) -> io::Result<Response<Vec<u8>>> {
        Err(io::Error::other("no request may be made"))
    }
}

pub struct Client<'a> {
    pub transport: &'a dyn Transport,
    pub coordination: &'a Coordination,
    pub beta: bool,
    pub origin: &'a ResourceInstance,
    /// How long to wait for an operation.
    pub timeout: Duration,
    /// Set once a change may have been made unseen. Its repetition then proves nothing: a conflict
    /// may be with the first attempt, and a success may be a second object.
    pub in_doubt: AtomicBool,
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

    pub fn put(&self, url: &str, body: &Json) -> Result<Json> {
        self.send(Method::PUT, url, Some(body))
    }

    /// The items under `key` of every page of a list.
    pub fn list(&self, url: &str, key: &str) -> Result<Vec<Json>> {
        let (mut items, mut page) = (Vec::new(), self.get(url)?);
        loop {
            if let Json::Array(more) = page[key].take() {
                items.extend(more);
            }
            let Some(token) = page["nextPageToken"].as_str().filter(|token| !token.is_empty())
            else {
                return Ok(items);
            };
            let joint = if url.contains('?') { '&' } else { '?' };
            page = self.get(&format!("{url}{joint}pageToken={}", escape(token)))?;
        }
    }

    pub fn delete(&self, url: &str) -> Result<Json> {
        self.send(Method::DELETE, url, None)
    }

    pub fn back_off(&self, first: Duration, patience: Duration) -> BackOff<'a> {
        BackOff { transport: self.transport, next: first, left: patience }
    }

    pub fn send(&self, method: Method, url: &str, body: Option<&Json>) -> Result<Json> {
        let body = body.map(Json::to_string).unwrap_or_default();
        let answer =
            self.exchange(method, url, &[("content-type", "application/json")], body.as_bytes())?;
        match serde_json::from_slice::<Json>(answer.body()) {
            Ok(mut json) if json.is_object() => {
                if self.beta {
                    to_v1_links(&mut json);
                }
                Ok(json)
            }
            _ if answer.body().is_empty() => Ok(Json::Object(Default::default())),
            _ => Err(Error::unheard("Google's answer is not a JSON object.")),
        }
    }

    /// Sends any bytes, and gives the response if it is a success.
    pub fn exchange(
        &self,
        method: Method,
        url: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<Response<Vec<u8>>> {
        let beta = BETA_ROOTS
            .iter()
            .filter(|_| self.beta)
            .find_map(|(stable, beta)| Some(format!("{beta}{}", url.strip_prefix(stable)?)));
        let url = beta.as_deref().unwrap_or(url);
        let first = Duration::from_millis(500);
        let mut back_off = self.back_off(first, self.timeout.min(RETRY_PATIENCE));
        let mut settling = self.back_off(first / 5, self.timeout.min(CONSISTENCY_PATIENCE));
        loop {
            let request = (headers.iter())
                .fold(Request::builder(), |request, (name, value)| request.header(*name, *value))
                .method(&method)
                .uri(url)
                .header(ORIGIN_HEADER, escape(&self.origin.to_string()))
                .body(body.to_vec())
                .map_err(|error| Error::new(format!("The request cannot be sent: {error}.")))?;
            let unanswered = |error| format!("{method} {url} got no answer: {error}");
            let (error, is_dropped) = match self.transport.send(request) {
                Ok(response) if response.status().is_success() => return Ok(response),
                Ok(response) => {
                    let body = serde_json::from_slice::<Json>(response.body()).unwrap_or_default();
                    (Error::from_google(response.status().as_u16(), &body["error"]), false)
                }
                Err(error) if is_dropped_connection(&error) => {
                    (Error::unheard(unanswered(error)), true)
                }
                Err(error) => return Err(Error::new(unanswered(error))),
            };
            self.in_doubt
                .fetch_or(method != Method::GET && error.leaves_doubt(), Ordering::Relaxed);
            let retries = match is_dropped || error.is_transient() {
                true => back_off.pause(),
                false => self.awaits_account(&error) && settling.pause(),
            };
            if !retries {
                return Err(error);
            }
        }
    }

    fn awaits_account(&self, error: &Error) -> bool {
        error.unknown_accounts().any(|email| lock(&self.coordination.new_accounts).contains(email))
    }
}

/// State holds Compute's links in their `v1` form, whichever version of the API answered.
fn to_v1_links(json: &mut Json) {
    match json {
        Json::String(link) if link.starts_with(BETA_LINK) => {
            link.replace_range(..BETA_LINK.len(), V1_LINK)
        }
        Json::Array(items) => items.iter_mut().for_each(to_v1_links),
        Json::Object(fields) => fields.values_mut().for_each(to_v1_links),
        _ => {}
    }
}

fn is_dropped_connection(error: &io::Error) -> bool {
    use ErrorKind::{ConnectionReset, TimedOut, UnexpectedEof};
    matches!(error.kind(), ConnectionReset | TimedOut | UnexpectedEof)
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
