//! What makes a real cloud hard to use, on request: delay, passing failures, and stale answers.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use http::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::exchange::{Request, Response, refusal};

#[derive(Clone, Copy, Default)]
pub struct Faults {
    /// How long each request to an API takes.
    pub latency: Duration,
    /// The share of requests, from 0 to 1, that get a 429 or a 503 and change nothing.
    pub rate: f64,
    /// With the same seed, the same places in the sequence of requests fail.
    pub seed: u64,
    /// How long a new service account, key or custom role stays unseen.
    pub lag: Duration,
}

/// An object of IAM that the rest of the cloud has yet to hear of.
struct Unseen {
    until: Instant,
    noun: &'static str,
    /// The ends of the URLs under which it is not found.
    ids: Vec<String>,
    /// What a request that refers to it holds.
    reference: String,
}

pub struct Injector {
    faults: Faults,
    random: Mutex<fastrand::Rng>,
    unseen: Mutex<VecDeque<Unseen>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Injector {
    pub fn new(faults: Faults) -> Self {
        let random = Mutex::new(fastrand::Rng::with_seed(faults.seed));
        Self { faults, random, unseen: Mutex::default() }
    }

    pub fn around(&self, request: Request, handle: impl FnOnce(Request) -> Response) -> Response {
        if let Some(response) = self.failure().or_else(|| self.stale_answer(&request)) {
            return response;
        }
        let may_lag = !self.faults.lag.is_zero()
            && request.method() == Method::POST
            && request.uri().host() == Some("iam.googleapis.com");
        let path = may_lag.then(|| request.uri().path().to_owned());
        let response = handle(request);
        let created = path.and_then(|path| self.created(&path, response.body()));
        lock(&self.unseen).extend(created);
        response
    }

    fn failure(&self) -> Option<Response> {
        let mut random = lock(&self.random);
        (random.f64() < self.faults.rate).then(|| match random.bool() {
            true => refusal(StatusCode::TOO_MANY_REQUESTS, "Rate limit exceeded (injected fault)."),
            false => refusal(StatusCode::SERVICE_UNAVAILABLE, "Try again (injected fault)."),
        })
    }

    fn created(&self, path: &str, reply: &[u8]) -> Option<Unseen> {
        let object: Value = serde_json::from_slice(reply).ok()?;
        let field = |name: &str| object[name].as_str().map(String::from);
        let (noun, reference, ids) = match path.rsplit('/').next()? {
            "serviceAccounts" => {
                ("Service account", field("email")?, vec![field("email")?, field("uniqueId")?])
            }
            "keys" => ("Key", field("name")?, vec![field("name")?.rsplit('/').next()?.into()]),
            // A role can be read at once, but not granted.
            "roles" => ("Role", field("name")?, Vec::new()),
            _ => return None,
        };
        Some(Unseen { until: Instant::now().checked_add(self.faults.lag)?, noun, ids, reference })
    }

    fn stale_answer(&self, request: &Request) -> Option<Response> {
        let mut unseen = lock(&self.unseen);
        while unseen.pop_front_if(|oldest| oldest.until <= Instant::now()).is_some() {}
        unseen.front()?;
        let path = percent_decode_str(request.uri().path()).decode_utf8_lossy();
        // An upload is the user's data, which refers to nothing.
        let body = if path.contains("/upload/") { &[][..] } else { request.body() };
        let body = String::from_utf8_lossy(body);
        unseen.iter().find_map(|Unseen { noun, ids, reference, .. }| {
            let is_named = |start| body.contains(&format!("{start}{reference}\""));
            let status = if path.split(['/', ':']).any(|part| ids.iter().any(|id| id == part)) {
                StatusCode::NOT_FOUND
            } else {
                ['"', ':', '/'].into_iter().any(is_named).then_some(StatusCode::BAD_REQUEST)?
            };
            Some(refusal(status, format!("{noun} {reference} does not exist.")))
        })
    }
}
