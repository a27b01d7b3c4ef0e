//! Where texts come from: the disk, or the snapshot in a saved plan.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::{fs, ops};

use terrane_address::ModulePath;
use terrane_hcl::{Body, Diagnostic, Diagnostics, FileId, Sources, Span};

use crate::Config;

/// The largest configuration or variables file, in bytes.
pub const MAX_FILE_SIZE: u64 = 64 << 20;

/// A file with more is hardly Terraform code, and the rest would only bury the first.
const MAX_SYNTAX_ERRORS: usize = 100;

/// Path to text, for every configuration file. One more entry for each module call holds its folder.
pub type Snapshot = BTreeMap<String, String>;

pub struct Files {
    /// Every text read so far, for rendering diagnostics.
    pub sources: Sources,
    base: PathBuf,
    snapshot: Option<Snapshot>,
    real_dirs: HashMap<PathBuf, PathBuf>,
}

impl Files {
    /// `base` is the root module's folder. All names are relative to it.
    pub fn on_disk(base: impl Into<PathBuf>) -> Self {
        Self {
            sources: Sources::default(),
            base: base.into(),
            snapshot: None,
            real_dirs: HashMap::new(),
        }
    }

    /// Reads configuration from what [`Config::snapshot`] gave, and all else from `base`.
    pub fn from_snapshot(base: impl Into<PathBuf>, snapshot: Snapshot) -> Self {
        Self { snapshot: Some(snapshot), ..Self::on_disk(base) }
    }

    pub(crate) fn base(&self) -> &Path {
        &self.base
    }

    /// The folder that the snapshot, if there is one, records for a module.
    pub(crate) fn recorded_dir(&self, module: &ModulePath) -> Option<PathBuf> {
        self.snapshot.as_ref()?.get(&dir_key(module)).map(PathBuf::from)
    }

    /// Where a folder's symbolic links lead, which is what `path.module` gives.
    pub(crate) fn real_dir(&mut self, dir: &Path) -> io::Result<PathBuf> {
        if !self.real_dirs.contains_key(dir) {
            self.real_dirs.insert(dir.to_owned(), follow_links(&self.base, dir)?);
        }
        Ok(self.real_dirs[dir].clone())
    }

    /// The paths of a folder's configuration files, in name order.
    pub(crate) fn configuration_in(&self, dir: &Path) -> io::Result<Vec<String>> {
        let prefix =
            if dir == Path::new(".") { String::new() } else { format!("{}/", dir.display()) };
        let names = match &self.snapshot {
            None => self.names_in(dir)?,
            Some(snapshot) => (snapshot
                .range::<str, _>((ops::Bound::Included(&*prefix), ops::Bound::Unbounded)))
            .map_while(|(path, _)| path.strip_prefix(&prefix))
            .filter(|name| !name.contains('/'))
            .map(String::from)
            .collect(),
        };
        let wanted = |name: &&String| !name.starts_with('.') && stem(name).is_some();
        Ok(names.iter().filter(wanted).map(|name| format!("{prefix}{name}")).collect())
    }

    /// The names of all but the subfolders of a folder on disk, sorted.
    pub fn names_in(&self, dir: &Path) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(self.base.join(dir))? {
            let entry = entry?;
            if !entry.file_type()?.is_dir() {
                names.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        names.sort();
        Ok(names)
    }

    pub(crate) fn read_configuration(&mut self, path: &str) -> Result<FileId, Diagnostic> {
        let file = match self.snapshot.as_ref().and_then(|snapshot| snapshot.get(path)) {
            Some(text) => self.sources.add(path, text),
            None => self.read(path)?,
        };
        self.unless_link(file)
    }

    fn unless_link(&self, file: FileId) -> Result<FileId, Diagnostic> {
        let (path, text) = (self.sources.name(file), self.sources.text(file).trim_end());
        if !is_relative_path(text) {
            return Ok(file);
        }
        let detail = format!(
            "{path} holds only the path {text}, which is how git checks out a symbolic link when core.symlinks is \
             off. Run \"git config core.symlinks true\", delete the file and check it out again. On Windows, turn on \
             Developer Mode first."
        );
        Err(Diagnostic::error("Symbolic link checked out as text", detail).at(Span::new(
            file,
            0,
            text.len() as u32,
        )))
    }

    /// Reads a file on disk into `sources`.
    pub fn read(&mut self, path: &str) -> Result<FileId, Diagnostic> {
        let mut bytes = Vec::new();
        (fs::File::open(self.base.join(path))
            .and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)))
        .map_err(|error| {
            Diagnostic::error("Failed to read file", format!("Cannot read {path}: {error}."))
        })?;
        if bytes.len() as u64 > MAX_FILE_SIZE {
            let detail =
                format!("{path} is over the limit of {} MiB for one file.", MAX_FILE_SIZE >> 20);
            return Err(Diagnostic::error("File too large", detail));
        }
        String::from_utf8(bytes).map(|text| self.sources.add(path, text)).map_err(|error| {
            let at = error.utf8_error().valid_up_to() as u32;
            let file = self.sources.add(path, String::from_utf8_lossy(error.as_bytes()));
            let detail = format!(
                "{path} is not valid UTF-8 at byte {at}. Save the file in the UTF-8 encoding; the > of \
                 Windows PowerShell writes UTF-16."
            );
            Diagnostic::error("Invalid character encoding", detail).at(Span::new(file, at, at + 1))
        })
    }

    /// Reads and parses a file on disk that is no part of a module.
    pub fn read_body(&mut self, path: &str) -> Result<(FileId, Body), Diagnostics> {
        let file = self.read(path).and_then(|file| self.unless_link(file))?;
        let (body, diagnostics) = self.parse(file);
        if diagnostics.has_errors() { Err(diagnostics) } else { Ok((file, body)) }
    }

    /// Points errors about one file, whose values may be secret, at a copy that has only its shape.
    pub fn masked(&mut self, mut errors: Diagnostics) -> Diagnostics {
        let Some(span) = errors.iter().find_map(|error| error.subject) else { return errors };
        let hides = |c: char| c.is_ascii_graphic() && !"\"'=:,{}[]".contains(c);
        let shape = self.sources.text(span.file).replace(hides, "*");
        let file = self.sources.add(self.sources.name(span.file).to_owned(), shape);
        for error in errors.iter_mut() {
            let error = &mut **error;
            error.subject.iter_mut().chain(&mut error.context).for_each(|at| at.file = file);
        }
        errors
    }

    /// Parses in the syntax that the file's name says.
    pub(crate) fn parse(&self, file: FileId) -> (Body, Diagnostics) {
        let text = self.sources.text(file);
        let (body, errors) = match self.sources.name(file).ends_with(".json") {
            true => terrane_hcl::parse_json_file(text, file),
            false => terrane_hcl::parse_file(text, file),
        };
        (body, errors.into_iter().take(MAX_SYNTAX_ERRORS).collect())
    }
}

impl Config {
    /// All that [`Files::from_snapshot`] needs to load this tree again. It holds no variable values.
    pub fn snapshot(&self) -> Snapshot {
        let files = self
            .files
            .iter()
            .map(|&file| (self.sources.name(file).into(), self.sources.text(file).into()));
        let dirs = self.modules[1..]
            .iter()
            .map(|module| (dir_key(&module.path), module.dir.display().to_string()));
        files.chain(dirs).collect()
    }
}

fn dir_key(module: &ModulePath) -> String {
    format!("<folder of {module}>")
}

fn stem(name: &str) -> Option<&str> {
    name.strip_suffix(".tf").or_else(|| name.strip_suffix(".tf.json"))
}

pub(crate) fn is_override(path: &str) -> bool {
    let name = path.rsplit('/').next().and_then(stem);
    name.is_some_and(|stem| stem == "override" || stem.ends_with("_override"))
}

/// No valid file in either syntax looks like this.
fn is_relative_path(text: &str) -> bool {
    text.contains(['.', '/'])
        && !text.starts_with('/')
        && text.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c))
}

/// Removes `.` and `name/..` without looking at the disk.
pub fn clean(path: &Path) -> PathBuf {
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    if parts.is_empty() { PathBuf::from(".") } else { parts.into_iter().collect() }
}

/// Follows the symbolic links in a path. It stays relative to `base` unless a link is absolute.
fn follow_links(base: &Path, path: &Path) -> io::Result<PathBuf> {
    // The system refuses a missing folder and a loop of links, so the walk ends.
    fs::metadata(base.join(path))?;
    let mut real = PathBuf::from(".");
    for part in path.components() {
        let next = clean(&real.join(part));
        real = match fs::read_link(base.join(&next)) {
            Ok(target) => follow_links(base, &real.join(target))?,
            Err(_) => next,
        };
    }
    Ok(real)
}
