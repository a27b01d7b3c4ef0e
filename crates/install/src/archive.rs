//! Unpacks archives that nobody has vouched for: nothing lands outside the folder, no link
//! leads out of it, and the size is bounded.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tar::EntryType;

use crate::Result;
use crate::disk::{confine, make_parent};

const MAX_ENTRIES: usize = 200_000;
const MAX_BYTES: u64 = 4 << 30;
/// An archive may grow to this many times its size, plus [`ALLOWANCE`].
const MAX_RATIO: u64 = 100;
const ALLOWANCE: u64 = 32 << 20;
const MAX_LINK_LENGTH: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Zip,
    Tar,
    TarGzip,
}

/// Fills the new folder `into`. Returns the names of a zip archive's entries for folders.
pub fn unpack(archive: &Path, format: Format, into: &Path) -> Result<Vec<String>> {
    let attempt = || {
        let file = File::open(archive)?;
        let limit = file.metadata()?.len().saturating_mul(MAX_RATIO).min(MAX_BYTES - ALLOWANCE);
        let limit = limit + ALLOWANCE;
        fs::create_dir(into)?;
        let mut tree = Tree { root: into, limit, written: 0, entries: 0, links: Vec::new() };
        let folders = match format {
            Format::Zip => tree.read_zip(file)?,
            Format::Tar => tree.read_tar(BufReader::new(file)).map(|()| Vec::new())?,
            Format::TarGzip => tree.read_tar(MultiGzDecoder::new(file)).map(|()| Vec::new())?,
        };
        tree.make_links().map(|()| folders)
    };
    attempt().map_err(|error: io::Error| format!("Cannot unpack the archive: {error}."))
}

struct Tree<'a> {
    root: &'a Path,
    limit: u64,
    written: u64,
    entries: usize,
    /// Made last, so that nothing is ever written through one.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Tree<'_> {
    fn read_zip(&mut self, file: File) -> io::Result<Vec<String>> {
        let (mut archive, mut folders) = (zip::ZipArchive::new(BufReader::new(file))?, Vec::new());
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let name = entry.name()?.into_owned();
            let path = self.admit(Path::new(&name))?;
            if entry.is_dir() {
                fs::create_dir_all(self.root.join(path))?;
                folders.push(name);
            } else if entry.is_symlink() {
                let target = io::read_to_string(entry.take(MAX_LINK_LENGTH))?;
                self.link(path, target.into())?;
            } else {
                self.file(&path, entry.unix_mode().unwrap_or(0), &mut entry)?;
            }
        }
        Ok(folders)
    }

    fn read_tar(&mut self, stream: impl Read) -> io::Result<()> {
        // Long names and extended headers are read whole, so the stream needs the limit too.
        let mut archive = tar::Archive::new(stream.take(self.limit));
        let read = archive.entries()?.try_for_each(|entry| self.tar_entry(entry?));
        if archive.into_inner().limit() == 0 { Err(self.too_large()) } else { read }
    }

    fn tar_entry(&mut self, mut entry: tar::Entry<impl Read>) -> io::Result<()> {
        let (kind, mode) = (entry.header().entry_type(), entry.header().mode().unwrap_or(0));
        if kind == EntryType::XGlobalHeader {
            return Ok(());
        }
        let path = self.admit(&entry.path()?)?;
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        match kind {
            EntryType::Directory => fs::create_dir_all(self.root.join(path)),
            EntryType::Regular => self.file(&path, mode, &mut entry),
            EntryType::Symlink => self.link(path, target),
            EntryType::Link => {
                let original = confine(&target).ok_or_else(|| leads_outside(&path))?;
                self.file(&path, mode, &mut File::open(self.root.join(original))?)
            }
            _ => Err(io::Error::other(format!("{path:?} is not a file, a folder or a link"))),
        }
    }

    fn admit(&mut self, name: &Path) -> io::Result<PathBuf> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(io::Error::other(format!("it has over {MAX_ENTRIES} entries")));
        }
        confine(name)
            .ok_or_else(|| io::Error::other(format!("the entry {name:?} lies outside its folder")))
    }

    fn file(&mut self, path: &Path, mode: u32, content: &mut dyn Read) -> io::Result<()> {
        let path = self.root.join(path);
        make_parent(&path)?;
        let mode = if mode & 0o111 == 0 { 0o644 } else { 0o755 };
        let mut file =
            OpenOptions::new().write(true).create(true).truncate(true).mode(mode).open(path)?;
        self.written += io::copy(&mut content.take(self.limit - self.written + 1), &mut file)?;
        if self.written > self.limit { Err(self.too_large()) } else { Ok(()) }
    }

    /// A target may climb only at its start, through the real folders above the link. After a
    /// name, which could be another link, nobody can tell where `..` leads.
    fn link(&mut self, path: PathBuf, target: PathBuf) -> io::Result<()> {
        let parts = || target.components().filter(|part| *part != Component::CurDir);
        let climbs = parts().take_while(|part| *part == Component::ParentDir).count();
        let descends = parts().skip(climbs).all(|part| matches!(part, Component::Normal(_)));
        if !descends || climbs >= path.components().count() {
            return Err(leads_outside(&path));
        }
        make_parent(&self.root.join(&path))?;
        self.links.push((path, target));
        Ok(())
    }

    fn make_links(&self) -> io::Result<()> {
        self.links.iter().try_for_each(|(path, target)| {
            symlink(target, self.root.join(path))
                .map_err(|error| io::Error::other(format!("the link {path:?}: {error}")))
        })
    }

    fn too_large(&self) -> io::Error {
        let limit = self.limit >> 20;
        io::Error::other(format!("it expands to over {limit} MiB, the limit for its size"))
    }
}

fn leads_outside(link: &Path) -> io::Error {
    io::Error::other(format!("the link {link:?} leads outside its folder"))
}
