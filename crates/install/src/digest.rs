//! SHA-256 of files and packages. A provider can be hundreds of megabytes, so the digest of a
//! large file is remembered for as long as the file's identity and times stay the same.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use aws_lc_rs::digest::{Context, SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::Result;
use crate::disk::{self, cannot};

/// Below this size, reading the file costs no more than remembering it.
const WORTH_REMEMBERING: u64 = 64 << 10;

/// The default remembers nothing.
#[derive(Debug, Clone, Default)]
pub struct Digests {
    pub memory: Option<PathBuf>,
}

impl Digests {
    /// In hexadecimal.
    pub fn of_file(&self, path: &Path) -> Result<String> {
        self.recall_or_compute(path).map_err(cannot("read", path))
    }

    fn recall_or_compute(&self, path: &Path) -> io::Result<String> {
        let file = File::open(path)?;
        let facts = file.metadata()?;
        let Some(memory) = self.memory.as_ref().filter(|_| facts.len() >= WORTH_REMEMBERING) else {
            return compute(&file);
        };
        let note = memory.join(of_bytes(fs::canonicalize(path)?.as_os_str().as_encoded_bytes()));
        let (before, settled) = (stamp(&facts), is_settled(&facts));
        let noted = fs::read_to_string(&note).unwrap_or_default();
        if let Some(known) = noted.strip_prefix(&before).filter(|known| known.len() == 64) {
            return Ok(known.to_owned());
        }
        let computed = compute(&file)?;
        if settled && stamp(&file.metadata()?) == before {
            // A cache that cannot be written costs only time.
            disk::write(&note, &(before + &computed)).ok();
        }
        Ok(computed)
    }

    /// The digest of each file below a folder, by its path from there.
    pub fn of_files(&self, dir: &Path) -> Result<BTreeMap<String, String>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            for name in disk::names_in(&dir.join(&folder))? {
                let name = format!("{folder}{name}");
                let path = dir.join(&name);
                if path.is_dir() && !path.is_symlink() {
                    folders.push(name + "/");
                } else {
                    files.insert(name, self.of_file(&path)?);
                }
            }
        }
        Ok(files)
    }
}

/// The lock file's `h1:` checksum, which is that of Go's modules.
pub fn h1(files: &BTreeMap<String, String>) -> String {
    let listing: String = files.iter().map(|(name, sum)| format!("{sum}  {name}\n")).collect();
    format!("h1:{}", BASE64_STANDARD.encode(digest(&SHA256, listing.as_bytes())))
}

pub fn of_bytes(bytes: &[u8]) -> String {
    hex(digest(&SHA256, bytes).as_ref())
}

fn compute(file: &File) -> io::Result<String> {
    let (mut reader, mut context) =
        (BufReader::with_capacity(1 << 18, file), Context::new(&SHA256));
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hex(context.finish().as_ref()));
        }
        context.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn stamp(facts: &Metadata) -> String {
    let times = [facts.mtime(), facts.mtime_nsec(), facts.ctime(), facts.ctime_nsec()];
    format!("{} {} {} {times:?} ", facts.dev(), facts.ino(), facts.len())
}

/// A second write within one tick of the file system's clock would leave the times as they are.
fn is_settled(facts: &Metadata) -> bool {
    let tick = Duration::from_millis(if facts.ctime_nsec() == 0 { 2000 } else { 20 });
    let changed = Duration::new(facts.ctime().max(0) as u64, facts.ctime_nsec() as u32);
    SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed + tick)
}
