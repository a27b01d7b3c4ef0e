//! Requests to registries and mirrors: service discovery, tokens, redirects and retries.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use reqwest::blocking::{Client, Response};
use reqwest::header::{HeaderMap, LOCATION, RETRY_AFTER};
use reqwest::{StatusCode, Url};
use serde::de::DeserializeOwned;
use terrane_config::version::LANGUAGE_VERSION;

use crate::disk::cannot;
use crate::settings::{host_name, host_of};
use crate::{Result, Settings};

const MAX_REDIRECTS: usize = 10;
const MAX_DOCUMENT: u64 = 64 << 20;
const MAX_DOWNLOAD: u64 = 2 << 30;
/// How long a server may stay silent.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Http<'a> {
    settings: &'a Settings,
    /// Built on first use: reading the system's certificates takes a while.
    client: OnceCell<Result<Client>>,
    discovered: RefCell<BTreeMap<String, Document>>,
}

/// Whether a request is for a registry's or mirror's own interface, which may need a token.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    WithToken,
    Anonymous,
}

pub struct Document {
    /// After redirects.
    pub url: Url,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Document {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body)
            .map_err(|error| format!("The answer from {} is malformed: {error}.", shown(&self.url)))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().filter(|value| !value.is_empty())
    }

    /// Resolves a reference that the document makes.
    pub fn link(&self, reference: &str) -> Result<Url> {
        link(&self.url, reference)
    }
}

enum Failure {
    NotFound,
    Passing { problem: String, wait: Option<Duration> },
    Lasting(String),
}

impl<'a> Http<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Http { settings, client: OnceCell::new(), discovered: RefCell::default() }
    }

    /// The base URL of a service, such as `providers.v1`.
    pub fn service(&self, host: &str, id: &str) -> Result<Url> {
        let host = host_name(host);
        let well_known = Url::parse(&format!("https://{host}/.well-known/terraform.json"))
            .map_err(|error| format!("{host:?} is not a host name: {error}."))?;
        let absent = || format!("The host {host} does not offer the registry service {id}.");
        if let Some(services) = self.settings.services.get(&host) {
            return link(&well_known, services.get(id).ok_or_else(absent)?);
        }
        let mut discovered = self.discovered.borrow_mut();
        if !discovered.contains_key(&host) {
            let document = self.find(&well_known, Access::WithToken)?.ok_or_else(absent)?;
            discovered.insert(host.clone(), document);
        }
        let services: serde_json::Value = discovered[&host].json()?;
        discovered[&host].link(services[id].as_str().ok_or_else(absent)?)
    }

    /// Nothing, if the server says that there is no such thing.
    pub fn find(&self, url: &Url, access: Access) -> Result<Option<Document>> {
        self.persist(|| {
            let (mut response, mut body) = (self.follow(url, access)?, Vec::new());
            drain(&mut response, &mut body, MAX_DOCUMENT)?;
            Ok(Document { url: response.url().clone(), headers: response.headers().clone(), body })
        })
    }

    pub fn get(&self, url: &Url, access: Access) -> Result<Document> {
        self.find(url, access)?.ok_or_else(|| not_found(url))
    }

    pub fn download(&self, url: &Url, to: &Path) -> Result<()> {
        let done = self.persist(|| {
            let mut file =
                File::create(to).map_err(cannot("create", to)).map_err(Failure::Lasting)?;
            drain(&mut self.follow(url, Access::Anonymous)?, &mut file, MAX_DOWNLOAD)
        });
        done?.ok_or_else(|| not_found(url))
    }

    fn persist<T>(&self, attempt: impl Fn() -> Attempt<T>) -> Result<Option<T>> {
        let mut retries = 0;
        loop {
            match attempt() {
                Ok(done) => return Ok(Some(done)),
                Err(Failure::NotFound) => return Ok(None),
                Err(Failure::Passing { wait, .. }) if retries < self.settings.retries => {
                    let back_off = Duration::from_millis(250 << retries.min(6));
                    std::thread::sleep(wait.unwrap_or(back_off).min(PATIENCE));
                    retries += 1;
                }
                Err(Failure::Passing { problem, .. } | Failure::Lasting(problem)) => {
                    return Err(problem);
                }
            }
        }
    }

    /// The token is chosen for the first URL, and is not sent where a redirect leaves its server.
    fn follow(&self, first: &Url, access: Access) -> Attempt<Response> {
        let client = self.client.get_or_init(client).clone().map_err(Failure::Lasting)?;
        let token = self.settings.token_for(first).filter(|_| access == Access::WithToken);
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            let token = token.filter(|_| url.origin() == first.origin());
            let mut request =
                client.get(url.clone()).header("X-Terraform-Version", LANGUAGE_VERSION);
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }
            let response = request.send().map_err(|error| broken(&url, &error.without_url()))?;
            let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
            let Some(location) = location.filter(|_| response.status().is_redirection()) else {
                return judge(response, access == Access::WithToken && token.is_none());
            };
            let next = link(&url, location).map_err(Failure::Lasting)?;
            if url.scheme() == "https" && next.scheme() != "https" {
                let problem = format!("{} redirects to a URL without TLS.", shown(&url));
                return Err(Failure::Lasting(problem));
            }
            url = next;
        }
        Err(Failure::Lasting(format!("{} redirects over {MAX_REDIRECTS} times.", shown(first))))
    }
}

type Attempt<T> = std::result::Result<T, Failure>;

fn client() -> Result<Client> {
    let agent = format!("Terraform/{LANGUAGE_VERSION} Terrane/{}", env!("CARGO_PKG_VERSION"));
    let builder = Client::builder().user_agent(agent).timeout(PATIENCE);
    let built = builder.redirect(reqwest::redirect::Policy::none()).build();
    built.map_err(|error| format!("Cannot set up HTTPS: {}.", cause(&error)))
}

fn judge(response: Response, lacks_token: bool) -> Attempt<Response> {
    let status = response.status();
    let problem = format!("{} answered {status}.", shown(response.url()));
    Err(match status {
        _ if status.is_success() => return Ok(response),
        StatusCode::NOT_FOUND => Failure::NotFound,
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN if lacks_token => {
            Failure::Lasting(format!(
                "{problem} No token was sent: give one for {} in a TF_TOKEN_ variable or a credentials block.",
                host_of(response.url())
            ))
        }
        _ if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
            let seconds =
                response.headers().get(RETRY_AFTER).and_then(|v| v.to_str().ok()?.parse().ok());
            Failure::Passing { problem, wait: seconds.map(Duration::from_secs) }
        }
        _ => Failure::Lasting(problem),
    })
}

fn drain(response: &mut Response, to: &mut dyn Write, limit: u64) -> Attempt<()> {
    let url = response.url().clone();
    if response.content_length().is_some_and(|length| length > limit)
        || io::copy(&mut response.take(limit + 1), to).map_err(|error| broken(&url, &error))?
            > limit
    {
        return Err(Failure::Lasting(format!("{} is over {} MiB.", shown(&url), limit >> 20)));
    }
    Ok(())
}

fn broken(url: &Url, error: &dyn Error) -> Failure {
    let problem = format!("Cannot get {}: {}.", shown(url), cause(error));
    Failure::Passing { problem, wait: None }
}

fn cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}

fn not_found(url: &Url) -> String {
    format!("{} answered {}.", shown(url), StatusCode::NOT_FOUND)
}

fn link(base: &Url, reference: &str) -> Result<Url> {
    let url = base.join(reference).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| format!("{} refers to something that is not an HTTP URL.", shown(base)))
}

/// A URL below `base`. Each part stays one segment of the path, whatever it holds.
pub fn below(base: &Url, parts: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(parts);
    }
    url
}

/// Without the user, the password and the query, any of which may be a secret.
pub fn shown(url: &Url) -> String {
    format!("{}://{}{}", url.scheme(), host_of(url), url.path())
}
