//! The append-only record of an apply, from which a run that was cut short is recovered.
//!
//! After the first line, each line is a CRC-32 in hexadecimal, a space and one JSON object. In
//! version 2 that object is an encrypted entry of version 1.

mod replay;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use terrane_address::ObjectAddress;

pub(crate) use replay::Replay;

use crate::file::write_resource;
use crate::local::{folder_of, private_file, remove_if_present, replace_file, sync_folder_of};
use crate::store::acquire;
use crate::{Cipher, JsonWriter, Object, Revision};

const MAGIC: &str = "terrane journal ";
const VERSION: &str = "1";
const ENCRYPTED_VERSION: &str = "2";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Operation {
    Create(Adoption),
    Update,
    Delete,
}

/// How to take an object into the state if the result of its creation is lost.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Adoption {
    pub import_id: Option<String>,
    /// The state has another object at its address, which it was to replace.
    pub replaces: bool,
}

/// The objects that may exist although the state does not have them.
pub type Strays = BTreeSet<(ObjectAddress, Adoption)>;

/// An object's new content, or its removal.
pub(crate) type Edit = (ObjectAddress, Option<Arc<Object>>);

/// One line, encoded before any lock is taken.
pub(crate) struct Entry(String);

impl Entry {
    fn new(kind: &str, members: impl FnOnce(&mut JsonWriter)) -> Self {
        let mut json = JsonWriter::default();
        json.object(|json| json.key(kind).object(members));
        Self(json.compact())
    }

    fn line(&self, cipher: Option<&dyn Cipher>) -> io::Result<Vec<u8>> {
        let sealed = cipher.map(|cipher| cipher.seal(self.0.clone().into())).transpose()?;
        let json = sealed.as_deref().unwrap_or(self.0.as_bytes());
        Ok([format!("{:08x} ", crc32fast::hash(json)).as_bytes(), json, b"\n"].concat())
    }

    pub fn intend(address: &ObjectAddress, operation: &Operation) -> Self {
        Self::new("intend", |json| {
            json.key("object").object(|json| write_address(json, address));
            json.key("operation").string(match operation {
                Operation::Create(_) => "create",
                Operation::Update => "update",
                Operation::Delete => "delete",
            });
            if let Operation::Create(Adoption { import_id, replaces }) = operation {
                json.optional("import_id", import_id.as_deref());
                if *replaces {
                    json.key("replaces").raw(true);
                }
            }
        })
    }

    pub fn abandon(address: &ObjectAddress) -> Self {
        Self::new("abandon", |json| json.key("object").object(|json| write_address(json, address)))
    }

    pub fn record(edits: &[Edit]) -> Self {
        Self::new("record", |json| {
            json.key("edits").objects(edits, |json, (address, object)| match object {
                Some(object) => write_resource(json.key("put"), &[(address, object)]),
                None => json.key("remove").object(|json| write_address(json, address)),
            });
        })
    }

    /// Goes before a write of the state. The checksum tells our file from one that someone else
    /// gave the same serial.
    pub fn storing(serial: u64, bytes: &[u8]) -> Self {
        Self::new("storing", |json| {
            json.key("serial").raw(serial);
            json.key("checksum").raw(crc32fast::hash(bytes));
        })
    }

    pub fn stored() -> Self {
        Self::new("stored", |_| {})
    }
}

fn write_address(json: &mut JsonWriter, address: &ObjectAddress) {
    json.key("address").string(&address.instance.to_string());
    json.optional("deposed", address.deposed.as_deref());
}

fn first_line(cipher: Option<&dyn Cipher>) -> Vec<u8> {
    format!("{MAGIC}{}\n", if cipher.is_some() { ENCRYPTED_VERSION } else { VERSION }).into()
}

/// Strays outlast their journal in a file of the same format, which has only intents.
fn strays_path(journal: &Path) -> PathBuf {
    journal.with_added_extension("strays")
}

pub(crate) fn read_strays(journal: &Path, cipher: Option<&dyn Cipher>) -> io::Result<Strays> {
    Ok(Replay::read(&strays_path(journal), cipher)?.unwrap_or_default().creates)
}

pub(crate) fn write_strays(
    journal: &Path,
    strays: &Strays,
    cipher: Option<&dyn Cipher>,
) -> io::Result<()> {
    let path = strays_path(journal);
    if strays.is_empty() {
        return remove_if_present(&path);
    }
    let cipher = cipher.filter(|cipher| cipher.encrypts());
    let mut bytes = first_line(cipher);
    for (address, adoption) in strays {
        bytes.extend(Entry::intend(address, &Operation::Create(adoption.clone())).line(cipher)?);
    }
    replace_file(&path, &bytes)?;
    sync_folder_of(&path)
}

pub(crate) struct Journal {
    /// Locked for as long as the apply lives, so that no one takes it for a crashed one.
    file: File,
    pub path: PathBuf,
    cipher: Option<Arc<dyn Cipher>>,
    appended: AtomicU64,
    /// How many entries are durable. Whoever holds this lock syncs for all who wait for it.
    synced: Mutex<u64>,
    /// After a failure the file's content is uncertain, so nothing more is added.
    failure: OnceLock<String>,
}

impl Journal {
    /// `lineage` is the one that snapshots will bear; the base has none if there is no state yet.
    pub fn create(
        path: &Path,
        base: &Revision,
        lineage: &str,
        cipher: Option<Arc<dyn Cipher>>,
    ) -> io::Result<Self> {
        let cipher = cipher.filter(|cipher| cipher.encrypts());
        let begin = Entry::new("begin", |json| {
            json.key("base_lineage").string(&base.lineage);
            json.key("base_serial").raw(base.serial);
            json.key("lineage").string(lineage);
        });
        // A key that cannot be had stops the apply here, before anything is changed.
        let begin = begin.line(cipher.as_deref())?;
        fs::create_dir_all(folder_of(path))?;
        let file = private_file().append(true).create_new(true).open(path)?;
        // Where files cannot be locked the state cannot either, and the user has said so.
        let _ = file.lock();
        let journal = Self {
            file,
            path: path.into(),
            cipher,
            appended: AtomicU64::new(0),
            synced: Mutex::new(0),
            failure: OnceLock::new(),
        };
        journal.write(&[first_line(journal.cipher.as_deref()), begin].concat())?;
        Ok(journal)
    }

    /// Hands an entry to the system, where it outlives the process but not yet a power cut, and
    /// returns its number. Callers take turns.
    pub fn append(&self, entry: &Entry) -> io::Result<u64> {
        self.write(&entry.line(self.cipher.as_deref())?)
    }

    fn write(&self, line: &[u8]) -> io::Result<u64> {
        self.attempt(|| (&self.file).write_all(line))?;
        Ok(self.appended.fetch_add(1, Ordering::SeqCst) + 1)
    }

    /// Returns once the entry of this number is durable.
    pub fn sync(&self, entry: u64) -> io::Result<()> {
        let mut synced = acquire(&self.synced);
        if *synced < entry {
            let appended = self.appended.load(Ordering::SeqCst);
            self.attempt(|| self.file.sync_data())?;
            if *synced == 0 {
                self.attempt(|| sync_folder_of(&self.path))?;
            }
            *synced = appended;
        }
        Ok(())
    }

    fn attempt(&self, action: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        match self.failure.get() {
            Some(failure) => Err(io::Error::other(failure.clone())),
            None => action().inspect_err(|error| drop(self.failure.set(error.to_string()))),
        }
    }
}

impl Drop for Journal {
    /// Closing would not do while a child process, just forked, shares the descriptor.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
