//! The key provider `gcp_kms`: a random key, which a key in Cloud KMS wraps.

use std::io;
use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::json;
use terrane_auth::http::{self, Client};
use terrane_auth::{Identity, Login, variable};
use terrane_value::Type;

use crate::Result;
use crate::arguments::Arguments;
use crate::envelope::Base64;

const CLOUD_KMS: &str = "https://cloudkms.googleapis.com/v1/";
const KEY: &str = "kms_encryption_key";
const AAD: &str = "additional_authenticated_data";
const ACCOUNT: &str = "impersonate_service_account";
const DELEGATES: &str = "impersonate_service_account_delegates";
pub const ARGUMENTS: &[&str] =
    &[KEY, "key_length", AAD, "credentials", "access_token", ACCOUNT, DELEGATES];

pub struct Kms {
    key: String,
    aad: Base64,
    login: Login,
    /// Credentials are read only for the first request.
    session: OnceLock<(Client, Identity)>,
}

/// The metadata of `gcp_kms`.
#[derive(Serialize, Deserialize)]
pub struct Wrapped {
    ciphertext: Base64,
}

impl Kms {
    pub fn new(arguments: &Arguments) -> Result<Self> {
        let text = |name: &str, variables: &[&str]| -> Result<String> {
            let given = Some(arguments.text(name)?).filter(|text| !text.is_empty());
            Ok(given.or_else(|| variables.iter().copied().find_map(variable)).unwrap_or_default())
        };
        let key = arguments.text(KEY)?;
        if !key.starts_with("projects/") || !key.contains("/cryptoKeys/") {
            return Err(arguments.must_be(KEY, "projects/P/locations/L/keyRings/R/cryptoKeys/K"));
        }
        let aad = BASE64_STANDARD.decode(arguments.text(AAD)?);
        let accounts =
            ["GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"];
        Ok(Self {
            key,
            aad: Base64(aad.map_err(|_| arguments.must_be(AAD, "in base64"))?),
            login: Login {
                access_token: text("access_token", &["GOOGLE_OAUTH_ACCESS_TOKEN"])?,
                credentials: text("credentials", &["GOOGLE_CREDENTIALS"])?,
                impersonate: text(ACCOUNT, &accounts)?,
                delegates: arguments
                    .list(DELEGATES, Type::String, |it| it.as_str().map(Into::into))?,
                scopes: vec!["https://www.googleapis.com/auth/cloudkms".into()],
                endpoint: variable("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT"),
            },
            session: OnceLock::new(),
        })
    }

    pub fn wrap(&self, key: &[u8]) -> io::Result<Wrapped> {
        let ciphertext = self.call("encrypt", ("plaintext", &Base64(key.into())), "ciphertext")?;
        Ok(Wrapped { ciphertext })
    }

    pub fn unwrap(&self, wrapped: &Wrapped) -> io::Result<Vec<u8>> {
        Ok(self.call("decrypt", ("ciphertext", &wrapped.ciphertext), "plaintext")?.0)
    }

    fn call(&self, verb: &str, (name, data): (&str, &Base64), wanted: &str) -> io::Result<Base64> {
        let call = || {
            let (client, identity) = self.session()?;
            let root = variable("GOOGLE_KMS_CUSTOM_ENDPOINT").unwrap_or(CLOUD_KMS.into());
            let path: Vec<_> =
                self.key.split('/').map(|it| http::segment(it).to_string()).collect();
            let url = format!("{}/{}:{verb}", root.trim_end_matches('/'), path.join("/"));
            let url = http::endpoint(&url)?;
            let body = json!({name: data, "additionalAuthenticatedData": self.aad}).to_string();
            let reply = http::send(|| {
                let request = client.post(url.clone()).headers(identity.headers()?);
                Ok(request.header("content-type", "application/json").body(body.clone()))
            })?;
            Base64::deserialize(&reply.accepted()?.json()?[wanted])
                .map_err(|_| io::Error::other(format!("the reply has no {wanted}")))
        };
        call().map_err(|error| {
            io::Error::other(format!("Cloud KMS did not {verb} with {}: {error}", self.key))
        })
    }

    fn session(&self) -> io::Result<&(Client, Identity)> {
        if let Some(session) = self.session.get() {
            return Ok(session);
        }
        let client = http::client()?;
        let identity = Identity::new(&self.login, &client)?;
        Ok(self.session.get_or_init(|| (client, identity)))
    }
}
