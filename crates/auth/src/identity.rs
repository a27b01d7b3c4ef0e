//! Who the requests come from.

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use google_cloud_auth::credentials::{
    self, CacheableResource, Credentials, external_account, external_account_authorized_user,
    impersonated, service_account, user_account,
};
use reqwest::Url;
use reqwest::blocking::Client;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::file_or_text;
use crate::http::{self, explain};

const IAM_CREDENTIALS: &str = "https://iamcredentials.googleapis.com/v1/";

const TOKEN_TIMEOUT: Duration = Duration::from_secs(60);
/// An impersonated token lasts an hour.
const RENEW_AFTER: Duration = Duration::from_secs(50 * 60);

/// How to sign in. An empty text is unset.
pub struct Login {
    pub access_token: String,
    /// A key in JSON, or the path of one.
    pub credentials: String,
    /// The service account to act as, through `delegates`, with `scopes`.
    pub impersonate: String,
    pub delegates: Vec<String>,
    pub scopes: Vec<String>,
    /// In place of the IAM Credentials API.
    pub endpoint: Option<String>,
}

impl Login {
    /// Who makes the requests, as far as can be told without asking Google.
    pub fn caller(&self) -> String {
        let email = || {
            let key: Value =
                serde_json::from_str(&file_or_text("credentials", &self.credentials).ok()?).ok()?;
            Some(format!("serviceAccount:{}", key["client_email"].as_str()?))
        };
        match [&self.impersonate, &self.access_token, &self.credentials].map(String::is_empty) {
            [false, ..] => format!("serviceAccount:{}, by impersonation", self.impersonate),
            [_, false, _] => "the holder of the access token".into(),
            [.., false] => email().unwrap_or("the holder of the given credentials".into()),
            _ => "the holder of the application default credentials".into(),
        }
    }
}

pub enum Identity {
    Fixed(HeaderMap),
    /// The runtime renews tokens in the background.
    Google(Credentials, Runtime),
    Impersonated(Box<Impersonation>),
}

pub struct Impersonation {
    source: Identity,
    client: Client,
    account: String,
    url: Url,
    request: Value,
    /// By the wall clock, which also runs while the machine sleeps.
    issued: Mutex<Option<(SystemTime, HeaderMap)>>,
}

impl Identity {
    /// A token wins over credentials, and only without either are the default ones sought.
    pub fn new(login: &Login, client: &Client) -> io::Result<Self> {
        let source = match &*login.access_token {
            "" => Self::google(&login.credentials)?,
            token => Self::Fixed(bearer(token)?),
        };
        let account = login.impersonate.clone();
        if account.is_empty() {
            return Ok(source);
        }

        let method =
            format!("projects/-/serviceAccounts/{}:generateAccessToken", http::segment(&account));
        let url = http::endpoint(login.endpoint.as_deref().unwrap_or(IAM_CREDENTIALS))?;
        let delegates: Vec<_> = (login.delegates.iter())
            .map(|delegate| {
                format!(
                    "projects/-/serviceAccounts/{}",
                    delegate.rsplit('/').next().unwrap_or_default()
                )
            })
            .collect();
        Ok(Self::Impersonated(Box::new(Impersonation {
            source,
            client: client.clone(),
            account,
            url: url.join(&method).map_err(explain)?,
            request: json!({"delegates": delegates, "scope": login.scopes, "lifetime": "3600s"}),
            issued: Mutex::default(),
        })))
    }

    fn google(given: &str) -> io::Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let credentials = {
            let _within = runtime.enter();
            match given {
                "" => credentials::Builder::default().build().map_err(explain)?,
                _ => parse(&file_or_text("credentials", given)?)?,
            }
        };
        Ok(Self::Google(credentials, runtime))
    }

    pub fn headers(&self) -> io::Result<HeaderMap> {
        match self {
            Self::Fixed(headers) => Ok(headers.clone()),
            Self::Impersonated(impersonation) => impersonation.headers(),
            Self::Google(credentials, runtime) => {
                let headers = credentials.headers(Default::default());
                let found =
                    runtime.block_on(async { tokio::time::timeout(TOKEN_TIMEOUT, headers).await });
                let cause = match found {
                    Ok(Ok(CacheableResource::New { data, .. })) => return Ok(data),
                    Ok(Err(error)) => explain(error).to_string(),
                    _ => "there was no answer".into(),
                };
                Err(io::Error::other(format!("Google's credentials gave no token: {cause}")))
            }
        }
    }
}

impl Impersonation {
    fn headers(&self) -> io::Result<HeaderMap> {
        let mut issued = self.issued.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((time, headers)) = &*issued
            && time.elapsed().is_ok_and(|age| age < RENEW_AFTER)
        {
            return Ok(headers.clone());
        }
        let headers = self.issue().map_err(|error| {
            io::Error::other(format!("impersonating {} failed: {error}", self.account))
        })?;
        *issued = Some((SystemTime::now(), headers.clone()));
        Ok(headers)
    }

    fn issue(&self) -> io::Result<HeaderMap> {
        let reply = http::send(|| {
            let request = self.client.post(self.url.clone()).headers(self.source.headers()?);
            Ok(request.header(CONTENT_TYPE, "application/json").body(self.request.to_string()))
        })?;
        let reply = reply.accepted()?.json()?;
        bearer(reply["accessToken"].as_str().ok_or(io::Error::other("the reply has no token"))?)
    }
}

fn bearer(token: &str) -> io::Result<HeaderMap> {
    let value = http::secret_header(&format!("Bearer {}", token.trim()))?;
    Ok(HeaderMap::from_iter([(AUTHORIZATION, value)]))
}

fn parse(text: &str) -> io::Result<Credentials> {
    let json: Value = serde_json::from_str(text)
        .map_err(|_| io::Error::other("credentials is neither JSON nor the path of a JSON file"))?;
    let built = match json["type"].as_str().unwrap_or_default() {
        "service_account" => service_account::Builder::new(json).build(),
        "authorized_user" => user_account::Builder::new(json).build(),
        "impersonated_service_account" => impersonated::Builder::new(json).build(),
        "external_account" => external_account::Builder::new(json).build(),
        "external_account_authorized_user" => {
            external_account_authorized_user::Builder::new(json).build()
        }
        other => {
            return Err(io::Error::other(format!("credentials has the unknown type {other:?}")));
        }
    };
    built.map_err(explain)
}
