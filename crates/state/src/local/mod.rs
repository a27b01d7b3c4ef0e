//! A state in a local file, shared safely with Terraform and OpenTofu.
//!
//! Those two open the file once, wait for its lock, and then read and write through that
//! descriptor. If the file were replaced meanwhile, they would apply on a stale state and store
//! the result in a file without a name. So a write keeps the inode: a complete stand-in takes the
//! file's name while the file is rewritten, and then hands it back.

mod lock;
#[cfg(test)]
mod tests;

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Seek, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, mem};

use crate::limit::{read_file, read_open};
use crate::{Backend, Cipher, LockError, LockInfo, Opened};

pub struct LocalBackend {
    path: PathBuf,
    /// Read in place of `path` until the first write.
    source: Option<PathBuf>,
    /// Cleared by the first write.
    backup: Option<PathBuf>,
    cipher: Option<Arc<dyn Cipher>>,
    held: Option<StateFile>,
    /// The checksum of what `path` held when it was last read or written.
    seen: Option<u32>,
}

struct StateFile {
    file: File,
    /// With symbolic links resolved.
    path: PathBuf,
    created: bool,
    locked: bool,
    /// The last write's, which stays locked in case someone opened it while it had the name.
    stand_in: Option<File>,
}

impl LocalBackend {
    /// The first write copies the old state to `PATH.backup`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self {
            backup: Some(path.with_added_extension("backup")),
            path,
            source: None,
            cipher: None,
            held: None,
            seen: None,
        }
    }

    /// Puts the backup elsewhere, or makes none.
    #[must_use]
    pub fn with_backup(self, backup: Option<PathBuf>) -> Self {
        Self { backup, ..self }
    }

    /// For the backup, so that the write which encrypts a state leaves no plain copy of it.
    #[must_use]
    pub fn with_cipher(self, cipher: Option<Arc<dyn Cipher>>) -> Self {
        Self { cipher: cipher.filter(|cipher| cipher.encrypts()), ..self }
    }

    /// Starts from another file, which is never written: `-state` beside `-state-out`.
    #[must_use]
    pub fn with_source(self, source: PathBuf) -> Self {
        Self { source: Some(source).filter(|source| *source != self.path), ..self }
    }

    /// A place for the journal, beside the state.
    pub fn journal_path(&self) -> PathBuf {
        hidden_sibling(&self.path, "journal")
    }

    fn info_path(&self) -> PathBuf {
        hidden_sibling(&self.path, "lock.info")
    }

    /// Something that ignores locks, such as `git` or a run with `-lock=false`, may have replaced
    /// or rewritten the file. One that is merely gone holds nothing to lose.
    fn content_if_undisturbed(&mut self) -> io::Result<Vec<u8>> {
        let bytes = match &mut self.held {
            Some(held) => held.reclaim().and_then(|()| held.read())?,
            None => read_unlocked(&self.path)?,
        };
        match self.seen.is_none_or(|seen| bytes.is_empty() || seen == crc32fast::hash(&bytes)) {
            true => Ok(bytes),
            false => Err(busy("someone else has changed it since it was read")),
        }
    }
}

impl fmt::Display for LocalBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.as_ref().unwrap_or(&self.path).display().fmt(f)
    }
}

impl Backend for LocalBackend {
    fn read(&mut self) -> io::Result<Vec<u8>> {
        let bytes = match (&self.source, &mut self.held) {
            (Some(source), _) => return read_unlocked(source),
            (None, Some(held)) => held.read()?,
            (None, None) => read_unlocked(&self.path)?,
        };
        self.seen = Some(crc32fast::hash(&bytes));
        Ok(bytes)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let old = self.content_if_undisturbed()?;
        let mut unlocked = None;
        let state = match &mut self.held {
            Some(held) => held,
            None => unlocked.insert(StateFile::open(&self.path)?),
        };
        if let Some(backup) = self.backup.as_ref().filter(|_| !old.is_empty()) {
            back_up(backup, old, self.cipher.as_deref()).map_err(|error| about(backup, &error))?;
        }
        self.backup = None;
        // A write that fails may have changed the file all the same.
        let written = state.replace(bytes);
        self.seen = match written {
            Ok(()) => Some(crc32fast::hash(bytes)),
            Err(_) => state.read().ok().as_deref().map(crc32fast::hash),
        };
        written?;
        self.source = None;
        Ok(())
    }

    fn check_undisturbed(&mut self) -> io::Result<()> {
        self.content_if_undisturbed().map(drop)
    }

    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError> {
        let state = loop {
            let mut state = StateFile::open(&self.path)?;
            if !lock::try_lock(&state.file)? {
                state.created = false;
                let holder = fs::read(self.info_path()).ok();
                return Err(LockError::Held(
                    holder.and_then(|json| serde_json::from_slice(&json).ok()),
                ));
            }
            // The last holder may have removed the file between our opening and locking it.
            if state.has_its_name()? {
                state.locked = true;
                break state;
            }
        };
        let (path, json) = (self.info_path(), serde_json::to_vec(info).map_err(io::Error::from)?);
        let written =
            private_file().truncate(true).open(&path).and_then(|mut file| file.write_all(&json));
        written.map_err(|error| about(&path, &error))?;
        self.held = Some(state);
        Ok(())
    }

    fn unlock(&mut self) -> io::Result<()> {
        let removed = remove_if_present(&self.info_path());
        self.held = None;
        removed
    }
}

impl StateFile {
    fn open(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder_of(path))?;
        loop {
            let created = !path.try_exists()?;
            let file = private_file().read(true).open(path)?;
            match path.canonicalize() {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                path => {
                    return Ok(Self { file, path: path?, created, locked: false, stand_in: None });
                }
            }
        }
    }

    fn has_its_name(&self) -> io::Result<bool> {
        let ours = self.file.metadata()?;
        Ok(if_present(fs::metadata(&self.path))?.is_some_and(|named| named.ino() == ours.ino()))
    }

    fn read(&mut self) -> io::Result<Vec<u8>> {
        self.file.rewind()?;
        read_open(&self.file)
    }

    /// Moves the lock to the file that has the name now.
    fn reclaim(&mut self) -> io::Result<()> {
        if !self.has_its_name()? {
            let mut current = Self::open(&self.path)?;
            current.locked = self.locked && lock::try_lock(&current.file)?;
            if self.locked && !current.locked {
                current.created = false;
                return Err(busy("another process has replaced and locked the file"));
            }
            *self = current;
        }
        Ok(())
    }

    fn replace(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (new, old) = (hidden_sibling(&self.path, "new"), hidden_sibling(&self.path, "old"));
        remove_if_present(&new)?;
        remove_if_present(&old)?;
        let stand_in =
            self.make_stand_in(&new, bytes).inspect_err(|_| drop(fs::remove_file(&new)))?;
        if fs::hard_link(&self.path, &old).is_err() {
            // Without hard links the name cannot be lent. If this write fails, `new` has the state.
            return overwrite(&self.file, bytes).and_then(|()| fs::remove_file(&new));
        }
        fs::rename(&new, &self.path)?;
        let synced = sync_folder_of(&self.path);
        let handed_back = synced.is_ok()
            && overwrite(&self.file, bytes).and_then(|()| fs::rename(&old, &self.path)).is_ok();
        let nameless = if handed_back {
            stand_in
        } else {
            let _ = fs::remove_file(&old);
            mem::replace(&mut self.file, stand_in)
        };
        self.stand_in.replace(nameless).iter().for_each(spoil);
        synced
    }

    fn make_stand_in(&self, path: &Path, bytes: &[u8]) -> io::Result<File> {
        let file = private_file().read(true).create_new(true).open(path)?;
        // Some file systems have no modes, and there the private one of a new file will do.
        let _ = file.set_permissions(self.file.metadata()?.permissions());
        if self.locked {
            lock::try_lock(&file)?;
        }
        overwrite(&file, bytes)?;
        Ok(file)
    }
}

impl Drop for StateFile {
    fn drop(&mut self) {
        let unused = self.created && self.file.metadata().is_ok_and(|metadata| metadata.len() == 0);
        if unused && self.has_its_name().unwrap_or(false) {
            let _ = fs::remove_file(&self.path);
        }
        if self.locked {
            for file in self.stand_in.iter().chain([&self.file]) {
                spoil(file);
                let _ = lock::unlock(file);
            }
        }
    }
}

/// If a file has lost its name, makes a Terraform that is waiting for its lock stop with an error.
fn spoil(file: &File) {
    if file.metadata().is_ok_and(|metadata| metadata.nlink() == 0) {
        let notice =
            b"This file was replaced while you waited for its lock. Run the command again.\n";
        let _ = file.set_len(0).and_then(|()| file.write_all_at(notice, 0));
    }
}

/// Reads again when a writer got in the way.
fn read_unlocked(path: &Path) -> io::Result<Vec<u8>> {
    const RETRIES: usize = 5;
    let stamp =
        || fs::metadata(path).map(|file| (file.ino(), file.len(), file.modified().ok())).ok();
    let read = || if_present(read_file(path)).map(Option::unwrap_or_default);
    for _ in 0..RETRIES {
        let (before, bytes) = (stamp(), read()?);
        // A pipe, as in `-state=<(...)`, can be read only once.
        if before == stamp() || !path.is_file() {
            return Ok(bytes);
        }
    }
    read()
}

fn overwrite(file: &File, bytes: &[u8]) -> io::Result<()> {
    file.write_all_at(bytes, 0)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_data()
}

fn back_up(path: &Path, mut old: Vec<u8>, cipher: Option<&dyn Cipher>) -> io::Result<()> {
    if let Some(cipher) = cipher
        && let Ok(Opened { plain, outdated: true }) = cipher.open(&old)
    {
        old = cipher.seal(plain)?;
    }
    // A link or a device that the user has named is written through.
    match if_present(fs::symlink_metadata(path))?.is_none_or(|found| found.is_file()) {
        true => replace_file(path, &old),
        false => write_private(path, &old),
    }
}

/// Leaves the old content if the new cannot be written in full.
pub(crate) fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let new = hidden_sibling(path, "new");
    let written = private_file().open(&new).and_then(|file| overwrite(&file, bytes));
    written.and_then(|()| fs::rename(&new, path)).inspect_err(|_| drop(fs::remove_file(&new)))
}

fn busy(why: &str) -> io::Error {
    io::Error::new(ErrorKind::ResourceBusy, why)
}

/// Opens a file for writing. If it has to be made, only its owner can read it.
pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}

/// Leaves the file readable only by its owner, even if it was there with a wider mode.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = private_file().truncate(true).open(path)?;
    if file.metadata()?.is_file() {
        // Some file systems have no modes.
        let _ = file.set_permissions(fs::Permissions::from_mode(0o600));
    }
    file.write_all(bytes)
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(".".as_ref())
}

pub(crate) fn sync_folder_of(path: &Path) -> io::Result<()> {
    match File::open(folder_of(path))?.sync_all() {
        // Some network and container file systems cannot sync a folder.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}

pub(crate) fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

pub(crate) fn remove_if_present(path: &Path) -> io::Result<()> {
    if_present(fs::remove_file(path)).map(drop).map_err(|error| about(path, &error))
}

fn about(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// `.NAME.EXTENSION` beside the file `NAME` or `.NAME`.
fn hidden_sibling(path: &Path, extension: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(".{}.{extension}", name.strip_prefix('.').unwrap_or(&name)))
}
