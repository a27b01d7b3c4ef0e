//! Changes to the disk that happen whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use crate::Result;

/// Words an I/O error, as in `.map_err(cannot("read", path))`.
pub fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> String + 'a {
    move |error| format!("Cannot {verb} {}: {error}.", path.display())
}

pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(cannot("read", path)),
    }
}

/// In order. A folder that is not there has none.
pub fn names_in(dir: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(dir) {
        Err(e) if matches!(e.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        entries => entries.map_err(cannot("list", dir))?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>().map_err(cannot("list", dir))?;
    names.sort();
    Ok(names)
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    let attempt = || {
        let dir = make_parent(path)?;
        let mode = Permissions::from_mode(0o644);
        let mut file = tempfile::Builder::new().permissions(mode).tempfile_in(dir)?;
        file.write_all(text.as_bytes())?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(cannot("write", path))
}

pub fn make_parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).map(|()| parent)
}

/// A path with no `.` or `..` in it, or nothing if it is absolute or climbs above its start.
pub fn confine(path: &Path) -> Option<PathBuf> {
    path.components().try_fold(PathBuf::new(), |mut inside, part| match part {
        Component::Normal(name) => Some(inside.join(name)),
        Component::CurDir => Some(inside),
        Component::ParentDir => inside.pop().then_some(inside),
        Component::RootDir | Component::Prefix(_) => None,
    })
}

/// Copies a folder without its `.git`. Links stay links.
pub fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to).map_err(cannot("create", to))?;
    for name in names_in(from)?.iter().filter(|name| *name != ".git") {
        let (from, to) = (from.join(name), to.join(name));
        match fs::read_link(&from) {
            Ok(target) => symlink(target, &to).map_err(cannot("create", &to))?,
            Err(_) if from.is_dir() => copy_tree(&from, &to)?,
            Err(_) => fs::copy(&from, &to).map(drop).map_err(cannot("copy", &from))?,
        }
    }
    Ok(())
}

/// A scratch folder in which a package is put together and checked before it takes its place.
pub struct Stage(TempDir);

impl Stage {
    /// `dir` must be on the file system where the package will stay.
    pub fn inside(dir: &Path) -> Result<Stage> {
        let made = fs::create_dir_all(dir).and_then(|()| TempDir::with_prefix_in(".staging-", dir));
        made.map(Stage).map_err(cannot("write in", dir))
    }

    /// Does not exist at first.
    pub fn package(&self) -> PathBuf {
        self.0.path().join("package")
    }

    /// For the archive that the package comes from.
    pub fn download(&self) -> PathBuf {
        self.0.path().join("download")
    }

    /// Makes the package a link to a folder.
    pub fn link(&self, dir: &Path) -> Result<()> {
        let made = std::path::absolute(dir).and_then(|dir| symlink(dir, self.package()));
        made.map_err(cannot("link to", dir))
    }

    /// Replaces whatever is at `target`.
    pub fn commit(self, target: &Path) -> Result<()> {
        let attempt = || {
            make_parent(target)?;
            match fs::rename(target, self.0.path().join("replaced")) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
                _ => fs::rename(self.package(), target),
            }
        };
        attempt().map_err(cannot("install in", target))
    }
}
