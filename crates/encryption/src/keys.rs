//! Key providers. Each derives or fetches a key once, however often it is used.

use std::io;
use std::num::NonZero;
use std::sync::{Arc, Mutex, PoisonError};

use aws_lc_rs::pbkdf2::{self, PBKDF2_HMAC_SHA256, PBKDF2_HMAC_SHA512};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arguments::Arguments;
use crate::envelope::{Base64, Metadata};
use crate::kms::{Kms, Wrapped};

pub const PBKDF2_ARGUMENTS: &[&str] =
    &["passphrase", "chain", "key_length", "iterations", "hash_function", "salt_length"];
/// Of a key or a salt, in bytes.
pub const MAX_LENGTH: usize = 1024;
/// A damaged file must not keep a command busy for hours.
const MAX_ITERATIONS: usize = 100_000_000;

pub struct KeyProvider {
    /// Under which files keep its metadata.
    pub name: String,
    pub key_length: usize,
    source: Source,
    keys: Mutex<Keys>,
}

pub enum Source {
    Pbkdf2 { secret: Secret, iterations: usize, hash_function: Hash, salt_length: usize },
    Kms(Box<Kms>),
}

pub enum Secret {
    Passphrase(String),
    Chain(Arc<KeyProvider>),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hash {
    Sha256,
    Sha512,
}

pub struct Key {
    pub bytes: Vec<u8>,
    pub meta: Metadata,
}

#[derive(Default)]
struct Keys {
    known: Vec<Arc<Key>>,
    for_writing: Option<Arc<Key>>,
}

/// The metadata of `pbkdf2`.
#[derive(PartialEq, Serialize, Deserialize)]
struct Derivation {
    salt: Base64,
    iterations: usize,
    hash_function: Hash,
    key_length: usize,
}

impl Source {
    pub fn pbkdf2(secret: Secret, arguments: &Arguments) -> Result<Self> {
        Ok(Self::Pbkdf2 {
            secret,
            iterations: arguments.number("iterations", Some(600_000), 200_000..=MAX_ITERATIONS)?,
            salt_length: arguments.number("salt_length", Some(32), 1..=MAX_LENGTH)?,
            hash_function: match &*arguments.text("hash_function")? {
                "sha256" => Hash::Sha256,
                "sha512" | "" => Hash::Sha512,
                _ => return Err(arguments.must_be("hash_function", "sha256 or sha512")),
            },
        })
    }
}

impl KeyProvider {
    pub fn new(name: String, key_length: usize, source: Source) -> Self {
        Self { name, key_length, source, keys: Mutex::default() }
    }

    /// This one, and those that it takes its secret from.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |provider| match &provider.source {
            Source::Pbkdf2 { secret: Secret::Chain(next), .. } => Some(&**next),
            _ => None,
        })
    }

    pub fn needs_cloud(&self) -> bool {
        self.chain().any(|provider| matches!(provider.source, Source::Kms(_)))
    }

    pub fn for_reading(&self, meta: &Metadata) -> io::Result<Arc<Key>> {
        let mut keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(key) = keys.known.iter().find(|key| key.meta == *meta) {
            return Ok(key.clone());
        }
        let Base64(own) = meta.get(&self.name).ok_or_else(|| {
            let names: Vec<_> = meta.keys().map(String::as_str).collect();
            io::Error::other(format!("it was encrypted by {} instead", names.join(" and ")))
        })?;
        let unfit = |_| io::Error::other("its metadata is damaged, or of another kind of provider");
        let bytes = match &self.source {
            Source::Kms(kms) => kms.unwrap(&serde_json::from_slice(own).map_err(unfit)?)?,
            Source::Pbkdf2 { secret, .. } => {
                let derivation: Derivation = serde_json::from_slice(own).map_err(unfit)?;
                match secret {
                    Secret::Passphrase(text) => derivation.derive(text.as_bytes())?,
                    Secret::Chain(next) => derivation.derive(&next.for_reading(meta)?.bytes)?,
                }
            }
        };
        let key = Arc::new(Key { bytes, meta: meta.clone() });
        keys.known.push(key.clone());
        Ok(key)
    }

    pub fn for_writing(&self) -> io::Result<Arc<Key>> {
        let mut keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(key) = &keys.for_writing {
            return Ok(key.clone());
        }
        let key = match keys.known.iter().find(|key| self.would_make(key)) {
            Some(key) => key.clone(),
            None => Arc::new(self.make()?),
        };
        keys.known.push(key.clone());
        Ok(keys.for_writing.insert(key).clone())
    }

    /// Deriving is slow on purpose, so a passphrase keeps its salt while its settings hold. Cloud
    /// KMS always wraps a new key, which lets a rotation take effect.
    fn would_make(&self, key: &Key) -> bool {
        let Source::Pbkdf2 {
            secret: Secret::Passphrase(_),
            iterations,
            hash_function,
            salt_length,
        } = self.source
        else {
            return false;
        };
        let own = key.meta.get(&self.name).filter(|_| key.meta.len() == 1);
        own.and_then(|own| serde_json::from_slice(&own.0).ok()).is_some_and(|it: Derivation| {
            (it.iterations, it.hash_function, it.salt.0.len(), it.key_length)
                == (iterations, hash_function, salt_length, self.key_length)
        })
    }

    fn make(&self) -> io::Result<Key> {
        let mut meta = Metadata::new();
        let (bytes, own) = match self.source {
            Source::Kms(ref kms) => {
                let bytes = random(self.key_length)?;
                let wrapped: Wrapped = kms.wrap(&bytes)?;
                (bytes, serde_json::to_vec(&wrapped)?)
            }
            Source::Pbkdf2 { ref secret, iterations, hash_function, salt_length } => {
                let (salt, key_length) = (Base64(random(salt_length)?), self.key_length);
                let derivation = Derivation { salt, iterations, hash_function, key_length };
                let bytes = match secret {
                    Secret::Passphrase(text) => derivation.derive(text.as_bytes())?,
                    Secret::Chain(next) => {
                        let key = next.for_writing()?;
                        meta.clone_from(&key.meta);
                        derivation.derive(&key.bytes)?
                    }
                };
                (bytes, serde_json::to_vec(&derivation)?)
            }
        };
        meta.insert(self.name.clone(), Base64(own));
        Ok(Key { bytes, meta })
    }
}

impl Derivation {
    fn derive(&self, secret: &[u8]) -> io::Result<Vec<u8>> {
        let is_sane =
            self.iterations <= MAX_ITERATIONS && (1..=MAX_LENGTH).contains(&self.key_length);
        let iterations = NonZero::new(self.iterations as u32).filter(|_| is_sane).ok_or(
            io::Error::other("its metadata asks for iterations or a key length past the limits"),
        )?;
        let algorithm = match self.hash_function {
            Hash::Sha256 => PBKDF2_HMAC_SHA256,
            Hash::Sha512 => PBKDF2_HMAC_SHA512,
        };
        let mut key = vec![0; self.key_length];
        pbkdf2::derive(algorithm, iterations, &self.salt.0, secret, &mut key);
        Ok(key)
    }
}

pub fn random(length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    aws_lc_rs::rand::fill(&mut bytes)
        .map_err(|_| io::Error::other("the system gave no random numbers"))?;
    Ok(bytes)
}
