//! The workspaces under one prefix of a bucket.

use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, io};

use crate::objects::{ABSENT, Encryption, Objects};
use crate::{Settings, StateObject};

const STATE_SUFFIX: &str = ".tfstate";
const LOCK_SUFFIX: &str = ".tflock";

/// It displays as its `gs://` URL.
#[derive(Clone)]
pub struct Bucket {
    pub(crate) objects: Arc<Objects>,
    /// Of the states. Locks have the bucket's own, so that anyone can read them.
    pub(crate) encryption: Arc<Encryption>,
    /// Empty, or ends in a slash.
    prefix: String,
}

impl Bucket {
    /// Checks the settings and finds the credentials, but sends nothing. The same settings give the
    /// same bucket again, so that one command asks for one token.
    pub fn new(mut settings: Settings) -> io::Result<Self> {
        static OPENED: Mutex<Vec<(Settings, Bucket)>> = Mutex::new(Vec::new());
        settings.fill_from_environment();
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, bucket)) = opened.iter().find(|(same, _)| *same == settings) {
            return Ok(bucket.clone());
        }
        let bucket = Self {
            encryption: Arc::new(Encryption::new(&settings)?),
            objects: Arc::new(Objects::new(&settings)?),
            prefix: clean(&settings.prefix),
        };
        opened.push((settings, bucket.clone()));
        Ok(bucket)
    }

    /// The workspaces that have a state.
    pub fn workspaces(&self) -> io::Result<Vec<String>> {
        let workspace = |name: &String| {
            Some(name.strip_prefix(&self.prefix)?.strip_suffix(STATE_SUFFIX)?.to_owned())
        };
        Ok(self.objects.list(&self.prefix)?.iter().filter_map(workspace).collect())
    }

    pub fn state(&self, workspace: &str) -> StateObject {
        let name = |suffix| self.name(workspace, suffix);
        StateObject::new(self.clone(), name(STATE_SUFFIX), name(LOCK_SUFFIX))
    }

    /// Deletes a workspace's state. The caller holds its lock.
    pub fn delete(&self, workspace: &str) -> io::Result<()> {
        let name = self.name(workspace, STATE_SUFFIX);
        match self.objects.generation(&name)? {
            ABSENT => Ok(()),
            generation if self.objects.delete(&name, generation)? => Ok(()),
            _ => Err(io::Error::other("someone else is writing its state")),
        }
    }

    fn name(&self, workspace: &str, suffix: &str) -> String {
        format!("{}{workspace}{suffix}", self.prefix)
    }
}

impl fmt::Display for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gs://{}/{}", self.objects.bucket, self.prefix)
    }
}

/// Terraform treats the prefix as a path, so `/a//b/../c` names the same objects as `a/c`.
fn clean(prefix: &str) -> String {
    let mut parts = Vec::new();
    for part in prefix.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.into_iter().flat_map(|part| [part, "/"]).collect()
}
