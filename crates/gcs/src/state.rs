//! One workspace's state and lock.
//!
//! The lock is an object that is created only if it is absent, and its id is its generation.
//! Terraform writes the state unconditionally. Here each write also names the generation that it
//! replaces, so that nothing is overwritten unseen even without the lock.

use std::io::ErrorKind::ResourceBusy;
use std::{fmt, io};

use aws_lc_rs::digest::{Digest, SHA256, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use terrane_state::{Backend, LockError, LockInfo};

use crate::Bucket;
use crate::objects::{ABSENT, Encryption, Generation};

/// How often a lock is tried anew because its holder let go before we could ask who it was.
const LOCK_ATTEMPTS: usize = 3;

pub struct StateObject {
    bucket: Bucket,
    name: String,
    lock_name: String,
    /// Of the state as last read or written.
    generation: Generation,
    lock: Option<Generation>,
    /// The uploads since then, each of which may have arrived although its reply did not.
    unconfirmed: Vec<Digest>,
}

impl StateObject {
    pub(crate) fn new(bucket: Bucket, name: String, lock_name: String) -> Self {
        Self { bucket, name, lock_name, generation: ABSENT, lock: None, unconfirmed: Vec::new() }
    }

    /// Differs from that of every other state, and is fit for the name of a file.
    pub fn fingerprint(&self) -> String {
        let location = format!("{} {}", self.bucket.objects.collection, self.name);
        BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, location.as_bytes()))
    }

    /// Removes someone else's lock, if it is the one with this id.
    pub fn force_unlock(&self, id: &str) -> io::Result<()> {
        let (generation, json) =
            self.read_lock()?.ok_or_else(|| io::Error::other("it is not locked"))?;
        if id == generation.to_string()
            && self.bucket.objects.delete(&self.lock_name, generation)?
        {
            return Ok(());
        }
        let LockInfo { who, created, .. } = holder(generation, &json);
        let why = format!("its lock, taken by {who} at {created}, has the id {generation}");
        Err(io::Error::other(why))
    }

    fn read_lock(&self) -> io::Result<Option<(Generation, Vec<u8>)>> {
        self.bucket.objects.download(&self.lock_name, &Encryption::default())
    }

    /// A new holder may have read the state already, and would write over ours.
    fn check_lock(&self) -> io::Result<()> {
        match self.lock {
            Some(lock) if self.bucket.objects.generation(&self.lock_name)? != lock => {
                Err(io::Error::new(ResourceBusy, "someone has removed this run's lock"))
            }
            _ => Ok(()),
        }
    }

    fn url(&self, name: &str) -> String {
        format!("gs://{}/{name}", self.bucket.objects.bucket)
    }
}

fn changed() -> io::Error {
    io::Error::new(ResourceBusy, "someone else has changed it since it was read")
}

fn holder(generation: Generation, json: &[u8]) -> LockInfo {
    LockInfo { id: generation.to_string(), ..serde_json::from_slice(json).unwrap_or_default() }
}

impl fmt::Display for StateObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url(&self.name))
    }
}

impl Backend for StateObject {
    fn read(&mut self) -> io::Result<Vec<u8>> {
        let Bucket { objects, encryption, .. } = &self.bucket;
        let found = objects.download(&self.name, encryption)?;
        if found.is_none() {
            objects.check_bucket(&self.name)?;
        }
        let (generation, bytes) = found.unwrap_or((ABSENT, Vec::new()));
        self.generation = generation;
        Ok(bytes)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Bucket { objects, encryption, .. } = &self.bucket;
        self.check_lock()?;
        self.unconfirmed.push(digest(&SHA256, bytes));
        loop {
            if let Some(written) = objects.upload(&self.name, bytes, self.generation, encryption)? {
                self.generation = written;
                break;
            }
            let is_ours = |(generation, stored): &(Generation, Vec<u8>)| {
                let stored = digest(&SHA256, stored);
                *generation != self.generation
                    && self.unconfirmed.iter().any(|sent| sent.as_ref() == stored.as_ref())
            };
            let (generation, stored) =
                (objects.download(&self.name, encryption)?.filter(is_ours)).ok_or_else(changed)?;
            self.generation = generation;
            if stored == bytes {
                break;
            }
        }
        self.unconfirmed.clear();
        Ok(())
    }

    fn check_undisturbed(&mut self) -> io::Result<()> {
        self.check_lock()?;
        let is_same = self.bucket.objects.generation(&self.name)? == self.generation;
        is_same.then_some(()).ok_or_else(changed)
    }

    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError> {
        let info = LockInfo { path: self.url(&self.lock_name), ..info.clone() };
        let json = serde_json::to_vec(&info).map_err(io::Error::from)?;
        for _ in 0..LOCK_ATTEMPTS {
            let objects = &self.bucket.objects;
            self.lock =
                match objects.upload(&self.lock_name, &json, ABSENT, &Encryption::default())? {
                    Some(generation) => Some(generation),
                    None => match self.read_lock()? {
                        // An attempt whose reply was lost took it.
                        Some((generation, held)) if held == json => Some(generation),
                        Some((generation, held)) => {
                            return Err(LockError::Held(Some(Box::new(holder(generation, &held)))));
                        }
                        None => continue,
                    },
                };
            return Ok(());
        }
        Err(LockError::Held(None))
    }

    fn unlock(&mut self) -> io::Result<()> {
        match self.lock.take() {
            Some(lock) if !self.bucket.objects.delete(&self.lock_name, lock)? => {
                Err(io::Error::other("someone else holds the lock now"))
            }
            _ => Ok(()),
        }
    }
}
