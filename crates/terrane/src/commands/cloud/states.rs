//! Keeps a client from real state. Against an empty cloud Terraform would find every resource
//! gone, and forget it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use terrane_hcl::Diagnostic;

use crate::app::{App, Result, file_error};
use crate::rehearsal;

/// In a cloud's folder: the fingerprint of each state and backend record that its clients wrote.
const OWN_STATES: &str = "own-states";
const STATE: &str = "terraform.tfstate";

/// The files that a command line may lead a client to.
pub struct States {
    folders: BTreeSet<PathBuf>,
    named: Vec<String>,
    backend_record: PathBuf,
}

impl States {
    /// Looks into the words of a shell's script too.
    pub fn of(app: &App, command: &[String]) -> Self {
        let split = |word: &String| shlex::split(&word.replace([';', '&', '|', '(', ')'], " "));
        let scripts = command.iter().filter_map(split).flatten();
        let words: Vec<String> = command.iter().cloned().chain(scripts).collect();
        let values = |flag: &str| {
            let next = words.iter().skip(1).map(Some).chain([None]);
            let value = |(word, next): (&String, Option<&String>)| {
                let rest = word.trim_start_matches('-').strip_prefix(flag)?;
                if rest.is_empty() { next.cloned() } else { rest.strip_prefix('=').map(Into::into) }
            };
            words.iter().zip(next).filter_map(value).collect::<Vec<String>>()
        };
        let folders = [vec![String::new()], values("chdir"), values("cd")].concat();
        Self {
            folders: folders.into_iter().map(PathBuf::from).collect(),
            named: [values("state"), values("state-out")].concat(),
            backend_record: app.data_dir().join(STATE),
        }
    }

    /// Fails on a file that is not as a client of the cloud in `dir` left it.
    pub fn require_own(&self, dir: Option<&Path>) -> Result {
        let own = dir.and_then(|dir| fs::read_to_string(dir.join(OWN_STATES)).ok());
        let is_own = |print: &str| own.iter().any(|own| own.lines().any(|line| line == print));
        // What lies in a rehearsal's folder was made on the cloud beside it.
        let rehearsal = dir.filter(|dir| dir.ends_with(rehearsal::DIR));
        let rehearsal = rehearsal.and_then(|dir| dir.canonicalize().ok());
        let is_rehearsed = |path: &PathBuf| {
            rehearsal.iter().any(|dir| path.canonicalize().is_ok_and(|path| path.starts_with(dir)))
        };
        let mut files = self.files().filter(|path| !is_rehearsed(path));
        let Some(path) = files.find(|path| fingerprint(path).is_some_and(|it| !is_own(&it))) else {
            return Ok(());
        };
        let detail = format!(
            "{} holds state or an initialised backend that this cloud did not make. Here a client would find those resources gone and forget them.\n\nRun in a copy of the configuration without it. To go on from one run to the next, give each the same -data=DIR.",
            path.display()
        );
        Err(Diagnostic::error("Refusing to run beside real state", detail).into())
    }

    /// Notes the files that were written since `start` as those of the cloud in `dir`.
    pub fn adopt(&self, start: SystemTime, dir: &Path) -> Result {
        let is_new = |path: &PathBuf| {
            path.metadata().and_then(|file| file.modified()).is_ok_and(|time| time >= start)
        };
        let prints = self.files().filter(is_new).filter_map(|path| fingerprint(&path));
        let lines: String = prints.map(|print| print + "\n").collect();
        let path = dir.join(OWN_STATES);
        let file = File::options().append(true).create(true).open(&path);
        let written = file.and_then(|mut file| file.write_all(lines.as_bytes()));
        Ok(written.map_err(|error| file_error("note the client's state", &path, error))?)
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.folders.iter().flat_map(|folder| self.files_in(folder))
    }

    fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        let record = folder.join(&self.backend_record);
        let backend = fs::read(&record).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let backend: Value = backend.unwrap_or_default();
        let setting = |name: &str| backend["backend"]["config"][name].as_str();
        let workspaces = folder.join(setting("workspace_dir").unwrap_or("terraform.tfstate.d"));
        let workspaces = fs::read_dir(workspaces).into_iter().flatten().flatten();
        let names = self.named.iter().map(String::as_str).chain([STATE]).chain(setting("path"));
        (names.map(|name| folder.join(name)))
            .chain(workspaces.map(|workspace| workspace.path().join(STATE)))
            .chain([record])
            .collect()
    }
}

/// None for a file that holds no resource, output or backend.
fn fingerprint(path: &Path) -> Option<String> {
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    let is_blank = |file: Value| {
        let parts =
            ["resources", "outputs", "encrypted_data", "backend", "cloud"].map(|name| &file[name]);
        let modules = file["modules"].as_array().into_iter().flatten();
        parts.into_iter().chain(modules.map(|module| &module["resources"])).all(|part| match part {
            Value::Array(items) => items.is_empty(),
            Value::Object(entries) => entries.is_empty(),
            other => other.is_null(),
        })
    };
    let is_blank = bytes.is_empty() || serde_json::from_slice(&bytes).is_ok_and(is_blank);
    (!is_blank).then(|| format!("{:08x} {}", crc32fast::hash(&bytes), bytes.len()))
}
