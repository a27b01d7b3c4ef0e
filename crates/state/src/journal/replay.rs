//! Reads the journal that a run left behind.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use terrane_address::{Name, ObjectAddress, Target};

use super::{Adoption, ENCRYPTED_VERSION, MAGIC, Strays, VERSION};
use crate::file::{Reader, ResourceEntry};
use crate::local::if_present;
use crate::{Cipher, Object, Revision};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line<'a> {
    Begin {
        base_lineage: String,
        base_serial: u64,
        lineage: String,
    },
    Intend {
        object: Address,
        operation: Verb,
        import_id: Option<String>,
        #[serde(default)]
        replaces: bool,
    },
    Abandon {
        object: Address,
    },
    Record {
        #[serde(borrow)]
        edits: Vec<EditEntry<'a>>,
    },
    Storing {
        serial: u64,
        checksum: u32,
    },
    Stored {},
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    Create,
    Update,
    Delete,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum EditEntry<'a> {
    #[serde(borrow)]
    Put(ResourceEntry<'a>),
    Remove(Address),
}

#[derive(Deserialize)]
struct Address {
    address: String,
    deposed: Option<Name>,
}

impl Address {
    fn parse(self) -> Option<ObjectAddress> {
        Some(ObjectAddress {
            instance: self.address.parse::<Target>().ok()?.instance()?,
            deposed: self.deposed,
        })
    }
}

/// What follows a line's checksum, if that is right.
fn checked(line: &[u8]) -> Option<&[u8]> {
    let (checksum, json) = std::str::from_utf8(line).ok()?.split_once(' ')?;
    let json = json.as_bytes();
    (u32::from_str_radix(checksum, 16).ok()? == crc32fast::hash(json)).then_some(json)
}

/// The sum of a journal's entries.
#[derive(Default)]
pub(crate) struct Replay {
    /// The lineage of the run's snapshots.
    pub lineage: String,
    /// Whole objects, so that they can be laid over any of the run's snapshots.
    pub edits: BTreeMap<ObjectAddress, Option<Arc<Object>>>,
    /// Every create that was begun.
    pub creates: Strays,
    /// The creates with no result. A refresh finds out what became of an update or a delete.
    pub in_flight: BTreeMap<ObjectAddress, Adoption>,
    /// The first line that is unreadable and not just a torn end. Nothing after it was used.
    pub damaged_line: Option<usize>,
    /// What the stored state can be if no one else has written it, with the checksum if ours.
    expected: Vec<(Revision, Option<u32>)>,
}

impl Replay {
    /// Nothing when there is no journal, or when its apply is still running.
    pub fn read(path: &Path, cipher: Option<&dyn Cipher>) -> io::Result<Option<Self>> {
        let Some(mut file) = if_present(File::open(path))? else { return Ok(None) };
        if let Err(TryLockError::WouldBlock) = file.try_lock_shared() {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let mut replay = Self::default();
        let whole_lines =
            bytes.split_inclusive(|&byte| byte == b'\n').map_while(|line| line.strip_suffix(b"\n"));
        for (number, line) in (1..).zip(whole_lines) {
            let understood = match (number, line.strip_prefix(MAGIC.as_bytes())) {
                (1, Some(version)) if version == ENCRYPTED_VERSION.as_bytes() => {
                    cipher.ok_or(io::Error::other("it is encrypted, and no key is configured"))?;
                    true
                }
                (1, Some(version)) if version != VERSION.as_bytes() => {
                    return Err(io::Error::other(format!(
                        "its format is version {}, and this Terrane reads only {VERSION} and \
                         {ENCRYPTED_VERSION}. Recover with the release that wrote it",
                        version.escape_ascii()
                    )));
                }
                (1, version) => version.is_some(),
                // A sound line that does not decrypt means a wrong key, which is no damage.
                _ => match (checked(line), cipher) {
                    (Some(json), Some(cipher)) => replay.add(&cipher.open(json)?.plain).is_some(),
                    (json, _) => json.and_then(|json| replay.add(json)).is_some(),
                },
            };
            if !understood {
                replay.damaged_line = Some(number);
                break;
            }
        }
        Ok(Some(replay))
    }

    /// Whether the stored state is one that the journal's run started from or wrote.
    pub fn continues(&self, revision: &Revision, bytes: &[u8]) -> bool {
        self.expected.iter().any(|(expected, checksum)| {
            expected == revision
                && checksum.is_none_or(|checksum| checksum == crc32fast::hash(bytes))
        })
    }

    fn add(&mut self, json: &[u8]) -> Option<()> {
        let json = std::str::from_utf8(json).ok()?;
        match serde_json::from_str(json).ok()? {
            Line::Begin { base_lineage, base_serial, lineage } => {
                self.expected.push((Revision { lineage: base_lineage, serial: base_serial }, None));
                self.lineage = lineage;
            }
            Line::Intend { object, operation: Verb::Create, import_id, replaces } => {
                let (address, adoption) = (object.parse()?, Adoption { import_id, replaces });
                self.creates.insert((address.clone(), adoption.clone()));
                self.in_flight.insert(address, adoption);
            }
            Line::Intend { .. } => {}
            Line::Abandon { object } => {
                self.in_flight.remove(&object.parse()?);
            }
            Line::Record { edits } => self.record(Reader::new(json), edits)?,
            Line::Storing { serial, checksum } => {
                self.expected
                    .push((Revision { lineage: self.lineage.clone(), serial }, Some(checksum)));
            }
            // From here on the serial is ours, and an older state is one that someone put back.
            Line::Stored {} => self.expected = vec![(self.expected.pop()?.0, None)],
        }
        Some(())
    }

    fn record<'a>(&mut self, mut reader: Reader<'a>, entries: Vec<EditEntry<'a>>) -> Option<()> {
        let mut edits = Vec::new();
        for entry in entries {
            match entry {
                EditEntry::Put(resource) => {
                    reader
                        .resource(resource, |address, object, _| {
                            edits.push((address, Some(object)))
                        })
                        .ok()?;
                }
                EditEntry::Remove(address) => edits.push((address.parse()?, None)),
            }
        }
        for (address, object) in edits {
            self.in_flight.remove(&address);
            self.edits.insert(address, object);
        }
        Some(())
    }
}
