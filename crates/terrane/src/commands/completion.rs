//! Completion in bash and zsh, which run the binary itself with the line so far in `COMP_LINE`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use terrane_hcl::Diagnostic;

use super::COMMANDS;
use crate::app::{file_error, variable};

/// Bash reads only one of these when it logs in, so the first that exists gets the line.
const BASH_FILES: &[&str] = &[".bashrc", ".bash_profile", ".bash_login", ".profile"];
const ZSH_FILES: &[&str] = &[".zshrc"];
const ZSH_SETUP: &str = "autoload -U +X bashcompinit && bashcompinit";

/// What the word at the cursor may become, one to a line.
pub fn candidates(line: &str) -> String {
    let cursor = variable("COMP_POINT").and_then(|point| point.parse().ok());
    let line: String = line.chars().take(cursor.unwrap_or(usize::MAX)).collect();
    let (before, partial) = line.rsplit_once(' ').unwrap_or_default();
    let before = before.split_whitespace().skip(1).filter(|word| !word.starts_with("-chdir="));
    let before: Vec<&str> = before.collect();
    let mut found = BTreeSet::new();
    for command in COMMANDS {
        let name: Vec<&str> = command.name.split(' ').collect();
        if before.starts_with(&name) && partial.starts_with('-') {
            found.extend(command.all_flags().iter().map(|flag| format!("-{}", flag.name)));
        } else if let Some([next, ..]) = name.strip_prefix(&before[..]) {
            found.insert((*next).to_owned());
        }
    }
    found.iter().filter(|word| word.starts_with(partial)).map(|word| format!("{word}\n")).collect()
}

/// Adds the `complete` line to each shell's start-up file, or removes it.
pub fn set_installed(wanted: bool) -> Result<(), Diagnostic> {
    let failed = |detail: &str| Diagnostic::error("Failed to set up completion", detail);
    let home = PathBuf::from(variable("HOME").ok_or_else(|| failed("HOME is not set."))?);
    let binary = std::env::current_exe().map_err(|error| failed(&format!("{error}.")))?;
    let quote = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    // `complete -C` takes a command, which the shell reads a second time.
    let command = quote(&quote(&binary.to_string_lossy()));
    let name = quote(&binary.file_name().unwrap_or_default().to_string_lossy());
    let shells = [(BASH_FILES, "", None), (ZSH_FILES, "-o nospace ", Some(ZSH_SETUP))];
    let (mut any_file, mut changed) = (false, false);
    for (files, options, setup) in shells {
        let Some(path) = files.iter().map(|file| home.join(file)).find(|path| path.is_file())
        else {
            continue;
        };
        any_file = true;
        let ours = format!("complete {options}-C {command} {name}");
        let text = std::fs::read_to_string(&path).map_err(|e| file_error("read", &path, e))?;
        let has = |wanted: &str| text.lines().any(|line| line == wanted);
        if has(&ours) == wanted {
            continue;
        }
        changed = true;
        let written = if wanted {
            let gap = (!text.is_empty() && !text.ends_with('\n')).then_some("");
            let lines = gap.into_iter().chain(setup.filter(|line| !has(line))).chain([&*ours]);
            let added: String = lines.map(|line| format!("{line}\n")).collect();
            let file = std::fs::File::options().append(true).open(&path);
            file.and_then(|mut file| file.write_all(added.as_bytes()))
        } else {
            let kept = text.split_inclusive('\n').filter(|line| line.trim_end() != ours);
            std::fs::write(&path, kept.collect::<String>())
        };
        written.map_err(|error| file_error("write", &path, error))?;
    }
    match (changed, any_file, wanted) {
        (true, ..) => Ok(()),
        (_, false, _) => Err(failed("The home folder has no start-up file of bash or zsh.")),
        (_, _, true) => Err(failed("It is already installed.")),
        (_, _, false) => Err(failed("It is not installed.")),
    }
}
