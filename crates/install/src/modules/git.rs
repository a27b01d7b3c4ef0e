//! Clones with the `git` program, so that the user's keys, helpers and rewrites apply.

use std::fs::OpenOptions;
use std::io::Write;
use std::num::NonZero;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Url;

use super::source::take_parameter;
use crate::Result;
use crate::disk::{Stage, cannot};

/// Other schemes make git run a helper program that the URL chooses.
const SCHEMES: [&str; 5] = ["https", "http", "ssh", "git", "file"];
/// Set inside a git hook, where they would turn these commands on the user's own repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];

pub fn clone(mut url: Url, stage: &Stage) -> Result<()> {
    let [reference, depth, key] =
        ["ref", "depth", "sshkey"].map(|name| take_parameter(&mut url, name));
    if !SCHEMES.contains(&url.scheme()) {
        return Err(format!("A git URL must start with one of {SCHEMES:?}."));
    }
    let words = [reference.as_deref(), url.host_str(), Some(url.username())];
    if words.into_iter().flatten().any(|word| word.starts_with('-')) {
        return Err("A ref, a host or a user cannot start with a dash.".to_owned());
    }
    let depth = depth
        .map(|text| text.parse::<u32>())
        .transpose()
        .map_err(|_| "The depth must be a whole number.")?;
    let depth = depth.and_then(NonZero::new).map(|depth| format!("--depth={depth}"));
    let key_file =
        std::path::absolute(stage.download()).map_err(cannot("find", &stage.download()))?;
    if let Some(key) = &key {
        write_key(key, &key_file)?;
    }
    let git = |dir: &Path, arguments: &[Option<&str>]| {
        let mut command = Command::new("git");
        command.current_dir(dir).args(arguments.iter().flatten()).stdin(Stdio::null());
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        if key.is_some() {
            let ssh = std::env::var("GIT_SSH_COMMAND").unwrap_or_else(|_| "ssh".to_owned());
            command
                .env("GIT_SSH_COMMAND", format!("{ssh} -i \"$TERRANE_SSH_KEY\""))
                .env("TERRANE_SSH_KEY", &key_file);
        }
        run(command, &url)
    };
    let (package, depth) = (stage.package(), depth.as_deref());
    std::fs::create_dir(&package).map_err(cannot("create", &package))?;
    // A shallow clone holds only the branch or tag that it was made for.
    let branch =
        reference.as_ref().filter(|_| depth.is_some()).map(|name| format!("--branch={name}"));
    git(
        &package,
        &[
            Some("clone"),
            Some("--quiet"),
            depth,
            branch.as_deref(),
            Some("--"),
            Some(url.as_str()),
            Some("."),
        ],
    )?;
    if reference.is_some() && branch.is_none() {
        git(&package, &[Some("checkout"), Some("--quiet"), reference.as_deref(), Some("--")])?;
    }
    if package.join(".gitmodules").exists() {
        git(
            &package,
            &[Some("submodule"), Some("update"), Some("--init"), Some("--recursive"), depth],
        )?;
    }
    Ok(())
}

fn write_key(encoded: &str, path: &Path) -> Result<()> {
    // In a query, an unescaped `+` has been read as a space.
    let key = BASE64_STANDARD
        .decode(encoded.replace(' ', "+"))
        .map_err(|_| "The sshkey is not in base64.")?;
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(&key)).map_err(cannot("write", path))
}

fn run(mut command: Command, url: &Url) -> Result<()> {
    let output = command.output().map_err(|error| format!("Cannot run git: {error}."))?;
    if output.status.success() {
        return Ok(());
    }
    let user = Some(url.username()).filter(|user| !user.is_empty() && url.scheme() != "ssh");
    let secrets = [
        url.password().map(|password| format!(":{password}")),
        user.map(|user| format!("{user}@")),
    ];
    let said = String::from_utf8_lossy(&output.stderr).trim().to_owned();
    let said = secrets.iter().flatten().fold(said, |said, secret| said.replace(secret, ""));
    Err(format!("git failed ({}):\n{said}", output.status))
}
