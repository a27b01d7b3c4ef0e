//! The JSON around encrypted data.

use std::collections::BTreeMap;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const VERSION: &str = "v0";

/// What each key provider needs to find its key again, as JSON, under the provider's name.
pub type Metadata = BTreeMap<String, Base64>;

#[derive(Clone, PartialEq, Eq)]
pub struct Base64(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
pub struct Envelope {
    pub meta: Metadata,
    /// The nonce, the ciphertext and the tag.
    pub encrypted_data: Base64,
    encryption_version: String,
}

/// What an envelope repeats of a state, for backends that cannot decrypt.
#[derive(Default, Serialize, Deserialize)]
pub struct Label {
    #[serde(skip_serializing_if = "Option::is_none")]
    serial: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lineage: Option<String>,
}

impl Label {
    /// Empty for all but a state.
    pub fn of(plain: &[u8]) -> Self {
        serde_json::from_slice(plain).unwrap_or_default()
    }
}

impl Envelope {
    pub fn encode(label: Label, meta: Metadata, data: Vec<u8>) -> io::Result<Vec<u8>> {
        #[derive(Serialize)]
        struct Labelled {
            #[serde(flatten)]
            label: Label,
            #[serde(flatten)]
            envelope: Envelope,
        }
        let envelope =
            Self { meta, encrypted_data: Base64(data), encryption_version: VERSION.into() };
        Ok(serde_json::to_vec(&Labelled { label, envelope })?)
    }

    /// Nothing for a file that is not encrypted.
    pub fn decode(stored: &[u8]) -> io::Result<Option<Self>> {
        match version(stored).as_deref() {
            None => Ok(None),
            Some(VERSION) => serde_json::from_slice(without_mark(stored))
                .map_err(|_| io::Error::other("it is encrypted, but damaged")),
            Some(other) => Err(io::Error::other(format!(
                "its encryption is of version {other:?}, and Terrane reads only {VERSION:?}"
            ))),
        }
    }
}

pub fn is_encrypted(stored: &[u8]) -> bool {
    version(stored).is_some()
}

fn version(stored: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Header {
        encryption_version: String,
    }
    let header: Header = serde_json::from_slice(without_mark(stored)).ok()?;
    Some(header.encryption_version)
}

/// A plain state may start with a byte order mark too.
fn without_mark(stored: &[u8]) -> &[u8] {
    stored.strip_prefix("\u{feff}".as_bytes()).unwrap_or(stored)
}

impl Serialize for Base64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        BASE64_STANDARD.decode(text).map(Self).map_err(D::Error::custom)
    }
}
