//! Encrypts with one method, and decrypts with any of several.

use std::sync::Arc;
use std::{fmt, io};

use aws_lc_rs::aead::{self, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use terrane_state::{Cipher, Opened};

use crate::envelope::{Envelope, Label};
use crate::keys::{KeyProvider, random};

#[derive(Clone)]
pub(crate) enum Method {
    Unencrypted,
    AesGcm {
        keys: Arc<KeyProvider>,
        aad: Vec<u8>,
    },
    /// Stands in for one that needs Cloud KMS, and is otherwise like `Unencrypted`.
    Withheld,
}

/// The method that writes, and then its fallbacks.
#[derive(Clone)]
pub struct Methods(pub(crate) Vec<Method>);

impl Method {
    pub(crate) fn is_unencrypted(&self) -> bool {
        !matches!(self, Self::AesGcm { .. })
    }

    fn decrypt(&self, envelope: &Envelope) -> Option<Result<Vec<u8>, String>> {
        let (keys, aad) = match self {
            Self::Unencrypted => return None,
            Self::Withheld => return Some(Err(WITHHELD.into())),
            Self::AesGcm { keys, aad } => (keys, aad),
        };
        let decrypt = |key: &[u8]| {
            let (nonce, data) = envelope.encrypted_data.0.split_first_chunk()?;
            let (nonce, mut data) = (Nonce::assume_unique_for_key(*nonce), data.to_vec());
            let length = aes_gcm(key)?.open_in_place(nonce, Aad::from(aad), &mut data).ok()?.len();
            data.truncate(length);
            Some(data)
        };
        let plain = keys.for_reading(&envelope.meta).and_then(|key| {
            decrypt(&key.bytes).ok_or(io::Error::other("the key is wrong, or the file is damaged"))
        });
        Some(plain.map_err(|error| format!("with {}, {error}", keys.name)))
    }
}

const WITHHELD: &str = "a rehearsal does not ask Cloud KMS for a key, so give it the output of \
                        \"terrane state pull\" instead";

impl Methods {
    pub(crate) fn joined<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        Self(all.flat_map(|methods| methods.0.clone()).collect())
    }

    /// Reads no credentials, and writes in the clear what Cloud KMS would have protected.
    #[must_use]
    pub fn offline(self) -> Self {
        let offline = |method| match method {
            Method::AesGcm { keys, .. } if keys.needs_cloud() => Method::Withheld,
            method => method,
        };
        Self(self.0.into_iter().map(offline).collect())
    }
}

impl Cipher for Methods {
    fn encrypts(&self) -> bool {
        matches!(self.0.first(), Some(Method::AesGcm { .. }))
    }

    fn seal(&self, mut plain: Vec<u8>) -> io::Result<Vec<u8>> {
        let Some(Method::AesGcm { keys, aad }) = self.0.first() else { return Ok(plain) };
        let (key, label, mut data) = (keys.for_writing()?, Label::of(&plain), random(NONCE_LEN)?);
        let sealed = aes_gcm(&key.bytes).and_then(|key| {
            let nonce = Nonce::try_assume_unique_for_key(&data).ok()?;
            key.seal_in_place_append_tag(nonce, Aad::from(aad), &mut plain).ok()
        });
        sealed.ok_or(io::Error::other("AES-GCM refused the key or the data"))?;
        data.extend(plain);
        Envelope::encode(label, key.meta.clone(), data)
    }

    fn open(&self, stored: &[u8]) -> io::Result<Opened> {
        let Some(envelope) = Envelope::decode(stored)? else {
            return match self.0.iter().any(Method::is_unencrypted) {
                true => Ok(Opened { plain: stored.into(), outdated: self.encrypts() }),
                false => Err(io::Error::other(
                    "it is not encrypted, or it is damaged. To accept plain text while you \
                     migrate, add a fallback to the method \"unencrypted\"",
                )),
            };
        };
        let mut failures = Vec::new();
        for (position, method) in self.0.iter().enumerate() {
            match method.decrypt(&envelope) {
                Some(Ok(plain)) => return Ok(Opened { plain, outdated: position > 0 }),
                Some(Err(failure)) if !failures.contains(&failure) => failures.push(failure),
                _ => {}
            }
        }
        Err(io::Error::other(match failures.is_empty() {
            true => {
                "it is encrypted, and no encryption block or TF_ENCRYPTION gives its key".into()
            }
            false => failures.join("; "),
        }))
    }
}

/// Shows no key.
impl fmt::Debug for Methods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Methods").finish_non_exhaustive()
    }
}

fn aes_gcm(key: &[u8]) -> Option<LessSafeKey> {
    let sizes = [&aead::AES_128_GCM, &aead::AES_192_GCM, &aead::AES_256_GCM];
    let algorithm = sizes.into_iter().find(|algorithm| algorithm.key_len() == key.len())?;
    UnboundKey::new(algorithm, key).ok().map(LessSafeKey::new)
}
