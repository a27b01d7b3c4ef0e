//! `terrane fmt`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use similar::TextDiff;
use terrane_config::{Files, clean};
use terrane_hcl::{Diagnostic, FileId, Sources};

use super::Command;
use crate::app::{App, Result, file_error};
use crate::flags::switch;
use crate::ui::{Output, Ui};

pub const FMT: Command = Command {
    name: "fmt",
    operands: "[FILE | FOLDER]... | -",
    summary: "Rewrite files in the canonical style, or print standard input in it.",
    flags: &[&[
        switch("check", "Write nothing, and exit with 3 if anything is not in the style."),
        switch("diff", "Show the changes."),
        switch("list", "With -list=false, do not name the files that differ."),
        switch("recursive", "Go into subfolders too."),
        switch("write", "With -write=false, leave the files as they are."),
    ]],
    output: Output::Data,
    run,
};

const SUFFIXES: [&str; 5] = [".tf", ".tfvars", ".tftest.hcl", ".tfmock.hcl", ".tfquery.hcl"];
const STDIN: &str = "<stdin>";

/// The shortest diff takes quadratic time to find. After this long, a longer one will do.
const DIFF_SEARCH: Duration = Duration::from_millis(500);

struct Run<'a> {
    ui: &'a Ui,
    list: bool,
    write: bool,
    diff: bool,
    check: bool,
    recursive: bool,
    /// What `-check` prints at the end, unless something failed.
    held: String,
    differs: bool,
    failed: bool,
}

fn run(app: &mut App) -> Result<u8> {
    let args = &app.args;
    let from_stdin = args.operands.first().is_some_and(|operand| operand == "-");
    let check = args.is_on("check");
    let mut run = Run {
        ui: &app.ui,
        list: !args.is_off("list") && !from_stdin,
        write: !args.is_off("write") && !from_stdin && !check,
        diff: args.is_on("diff"),
        check,
        recursive: args.is_on("recursive"),
        held: String::new(),
        differs: false,
        failed: false,
    };
    run.attempt(|run| match &args.operands[..] {
        _ if from_stdin => run.stdin(),
        [] => run.folder(Path::new(".")),
        operands => operands.iter().try_for_each(|operand| run.operand(operand)),
    });
    if run.failed {
        return Ok(2);
    }
    if run.list {
        app.ui.print(&run.held);
    }
    Ok(if check && run.differs { 3 } else { 0 })
}

impl Run<'_> {
    /// Reports a failure, after which the other files are still formatted.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result) {
        if let Err(errors) = step(self) {
            self.failed = true;
            self.ui.flush(errors);
        }
    }

    /// A name that leads nowhere ends the run.
    fn operand(&mut self, operand: &str) -> Result {
        let missing = |error| file_error("find a file or folder", operand, error);
        let path = from_current_folder(operand).map_err(missing)?;
        let is_folder = fs::metadata(&path).map_err(missing)?.is_dir();
        self.attempt(|run| match is_folder {
            true => run.folder(&path),
            false if has_known_suffix(&path) => run.file(&path),
            false => {
                let detail = format!("The name {operand} ends in none of {}.", SUFFIXES.join(", "));
                Err(Diagnostic::error("Not a file that fmt formats", detail).into())
            }
        });
        Ok(())
    }

    /// Passes over hidden names, editors' copies and links to folders.
    fn folder(&mut self, folder: &Path) -> Result {
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(|error| file_error("read a folder", folder, error))?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            if let [b'.', ..] | [.., b'~'] | [b'#', .., b'#'] = entry.file_name().as_encoded_bytes()
            {
                continue;
            }
            let path = clean(&entry.path());
            match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                true if self.recursive => self.attempt(|run| run.folder(&path)),
                false if has_known_suffix(&path) => self.attempt(|run| run.file(&path)),
                _ => {}
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result {
        let mut files = Files::on_disk(".");
        let file = files.read(&path.to_string_lossy());
        self.ui.know_sources(&files.sources);
        self.format(&files.sources, file?)
    }

    fn stdin(&mut self) -> Result {
        let text = io::read_to_string(io::stdin())
            .map_err(|error| file_error("read the input", STDIN, error))?;
        let mut sources = Sources::default();
        let file = sources.add(STDIN, text);
        self.ui.know_sources(&sources);
        self.format(&sources, file)
    }

    fn format(&mut self, sources: &Sources, file: FileId) -> Result {
        let (name, old) = (sources.name(file), sources.text(file));
        self.ui.settle(terrane_hcl::parse_file(old, file).1)?;
        let new = terrane_hcl::format(old);
        if !(self.list || self.write || self.diff || self.check) {
            self.print(&new);
        }
        if new == old {
            return Ok(());
        }
        self.differs = true;
        if self.list {
            self.print(name);
        }
        if self.write {
            rewrite(name, old, &new).map_err(|error| file_error("write a file", name, error))?;
        }
        if self.diff {
            let diff = TextDiff::configure().timeout(DIFF_SEARCH).diff_lines(old, new.as_str());
            self.print(
                &diff
                    .unified_diff()
                    .header(&format!("old/{name}"), &format!("new/{name}"))
                    .to_string(),
            );
        }
        Ok(())
    }

    /// Ends the last line if `text` does not.
    fn print(&mut self, text: &str) {
        let lines = format!("{}\n", text.strip_suffix('\n').unwrap_or(text));
        if self.check { self.held += &lines } else { self.ui.print(&lines) }
    }
}

fn has_known_suffix(path: &Path) -> bool {
    SUFFIXES.iter().any(|suffix| path.to_string_lossy().ends_with(suffix))
}

/// The shortest relative spelling, which is how files are listed.
fn from_current_folder(operand: &str) -> io::Result<PathBuf> {
    let here = env::current_dir()?;
    let target = clean(&here.join(operand));
    let shared = here.iter().zip(&target).take_while(|(a, b)| a == b).count();
    let up = here.iter().skip(shared).map(|_| "..".as_ref());
    Ok(clean(&up.chain(target.iter().skip(shared)).collect::<PathBuf>()))
}

/// Writes in place, which keeps links, owner and mode. The file is not emptied first, so the old
/// text still has room to go back if the disk is full.
fn rewrite(name: &str, old: &str, new: &str) -> io::Result<()> {
    let overwrite = |text: &str| {
        let mut file = fs::File::options().write(true).open(name)?;
        file.write_all(text.as_bytes())?;
        file.set_len(text.len() as u64)
    };
    overwrite(new).or_else(|error| overwrite(old).and(Err(error)))
}
