//! The calls of Cloud Storage's JSON API that the backend needs.

use std::io;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::blocking::Client;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;

use crate::settings::Settings;
use terrane_auth::http::{self, Reply, explain, segment};
use terrane_auth::{Identity, file_or_text, variable};

const STORAGE: &str = "https://storage.googleapis.com/storage/v1/";
const KEY_BYTES: usize = 32;

/// Names one write of an object.
pub type Generation = u64;
/// As a precondition, that there is no such object.
pub const ABSENT: Generation = 0;

/// How Google encrypts an object. The default is the bucket's own way.
#[derive(Default)]
pub struct Encryption {
    supplied_key: HeaderMap,
    kms_key: Option<String>,
}

impl Encryption {
    pub fn new(settings: &Settings) -> io::Result<Self> {
        let kms_key = Some(settings.kms_encryption_key.clone()).filter(|name| !name.is_empty());
        let mut supplied_key = HeaderMap::new();
        if settings.encryption_key.is_empty() {
            return Ok(Self { supplied_key, kms_key });
        }
        if kms_key.is_some() {
            return Err(io::Error::other("encryption_key and kms_encryption_key are both set"));
        }
        let text = file_or_text("encryption_key", &settings.encryption_key)?;
        let key = (BASE64_STANDARD.decode(text.trim()).ok().filter(|key| key.len() == KEY_BYTES))
            .ok_or_else(|| io::Error::other("encryption_key is not 32 bytes in base64"))?;
        let header = |bytes: &[u8]| http::secret_header(&BASE64_STANDARD.encode(bytes));
        supplied_key.insert("x-goog-encryption-algorithm", HeaderValue::from_static("AES256"));
        supplied_key.insert("x-goog-encryption-key", header(&key)?);
        supplied_key
            .insert("x-goog-encryption-key-sha256", header(digest(&SHA256, &key).as_ref())?);
        Ok(Self { supplied_key, kms_key })
    }
}

/// The objects of one bucket.
pub struct Objects {
    client: Client,
    identity: Identity,
    pub bucket: String,
    pub collection: Url,
    uploads: Url,
}

impl Objects {
    pub fn new(settings: &Settings) -> io::Result<Self> {
        let bucket = settings.bucket.clone();
        if !bucket.starts_with(|c: char| c.is_ascii_alphanumeric()) || bucket.contains('/') {
            return Err(io::Error::other(format!("{bucket:?} is not the name of a bucket")));
        }
        let emulator = variable("STORAGE_EMULATOR_HOST").map(|host| {
            let scheme = if host.contains("://") { "" } else { "http://" };
            format!("{scheme}{}/storage/v1/", host.trim_end_matches('/'))
        });
        let endpoint = http::endpoint(match &*settings.storage_custom_endpoint {
            "" => emulator.as_deref().unwrap_or(STORAGE),
            custom => custom,
        })?;
        // As in Google's Go client, uploads keep only the host of the endpoint.
        let path = format!("b/{}/o", segment(&bucket));
        let collection = endpoint.join(&path).map_err(explain)?;
        let uploads = endpoint.join(&format!("/upload/storage/v1/{path}")).map_err(explain)?;
        let client = http::client()?;
        let identity = match emulator {
            Some(_) => Identity::Fixed(HeaderMap::new()),
            None => Identity::new(&settings.login(), &client)?,
        };
        Ok(Self { client, identity, bucket, collection, uploads })
    }

    /// The names directly under `prefix`, which is empty or ends in a slash.
    pub fn list(&self, prefix: &str) -> io::Result<Vec<String>> {
        let (mut names, mut token) = (Vec::new(), String::new());
        loop {
            let query = [("prefix", prefix), ("delimiter", "/"), ("pageToken", &token)];
            let page = self.call(Method::GET, &self.collection, &query)?.accepted()?.json()?;
            let items = page["items"].as_array().into_iter().flatten();
            names.extend(items.filter_map(|item| Some(item["name"].as_str()?.to_owned())));
            match page["nextPageToken"].as_str() {
                None | Some("") => return Ok(names),
                Some(next) => next.clone_into(&mut token),
            }
        }
    }

    /// Fails if there is no such bucket, which other calls cannot tell from no such object.
    pub fn check_bucket(&self, prefix: &str) -> io::Result<()> {
        let query = [("prefix", prefix), ("maxResults", "1")];
        self.call(Method::GET, &self.collection, &query)?.accepted().map(drop)
    }

    pub fn generation(&self, name: &str) -> io::Result<Generation> {
        match self.call(Method::GET, &self.url(name)?, &[])? {
            reply if reply.status == StatusCode::NOT_FOUND => Ok(ABSENT),
            reply => generation_in(&reply.accepted()?.json()?),
        }
    }

    pub fn download(
        &self,
        name: &str,
        encryption: &Encryption,
    ) -> io::Result<Option<(Generation, Vec<u8>)>> {
        let key = &encryption.supplied_key;
        let reply = self.send(Method::GET, &self.url(name)?, &[("alt", "media")], key, None)?;
        if reply.status == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let Reply { headers, body, .. } = reply.accepted()?;
        let generation = headers.get("x-goog-generation").and_then(|value| value.to_str().ok());
        Ok(Some((parse_generation(generation)?, body)))
    }

    /// Gives the new generation, or none if the object is not at the generation `expected`.
    pub fn upload(
        &self,
        name: &str,
        bytes: &[u8],
        expected: Generation,
        encryption: &Encryption,
    ) -> io::Result<Option<Generation>> {
        let expected = expected.to_string();
        let mut query =
            vec![("uploadType", "media"), ("name", name), ("ifGenerationMatch", &expected)];
        query.extend(encryption.kms_key.as_deref().map(|key| ("kmsKeyName", key)));
        match self.send(
            Method::POST,
            &self.uploads,
            &query,
            &encryption.supplied_key,
            Some(bytes),
        )? {
            reply if reply.status == StatusCode::PRECONDITION_FAILED => Ok(None),
            reply => generation_in(&reply.accepted()?.json()?).map(Some),
        }
    }

    /// Tells whether the object is gone, which it is not if it has another generation.
    pub fn delete(&self, name: &str, expected: Generation) -> io::Result<bool> {
        let expected = expected.to_string();
        let query = [("ifGenerationMatch", &*expected)];
        let reply = self.call(Method::DELETE, &self.url(name)?, &query)?;
        match reply.status {
            StatusCode::PRECONDITION_FAILED => Ok(false),
            StatusCode::NOT_FOUND => Ok(true),
            _ => reply.accepted().map(|_| true),
        }
    }

    fn url(&self, name: &str) -> io::Result<Url> {
        self.collection.join(&format!("o/{}", segment(name))).map_err(explain)
    }

    fn call(&self, method: Method, url: &Url, query: &[(&str, &str)]) -> io::Result<Reply> {
        self.send(method, url, query, &HeaderMap::new(), None)
    }

    fn send(
        &self,
        method: Method,
        url: &Url,
        query: &[(&str, &str)],
        headers: &HeaderMap,
        json: Option<&[u8]>,
    ) -> io::Result<Reply> {
        let mut url = url.clone();
        url.query_pairs_mut().extend_pairs(query.iter().filter(|(_, value)| !value.is_empty()));
        http::send(|| {
            let request = self.client.request(method.clone(), url.clone());
            let request = request.headers(self.identity.headers()?).headers(headers.clone());
            Ok(match json {
                Some(json) => request.header(CONTENT_TYPE, "application/json").body(json.to_vec()),
                None => request,
            })
        })
    }
}

fn generation_in(object: &Value) -> io::Result<Generation> {
    parse_generation(object["generation"].as_str())
}

fn parse_generation(text: Option<&str>) -> io::Result<Generation> {
    (text.and_then(|text| text.parse().ok()))
        .ok_or_else(|| io::Error::other("the reply does not give the object's generation"))
}
