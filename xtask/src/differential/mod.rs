//! Compares Terrane with the real Terraform on generated expressions and sequences of edits.

mod configuration;
mod explained;
mod expressions;
mod facts;
mod grammar;
mod sequences;
mod tally;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use crate::tools::{Tools, build_terrane, results};
use crate::{Result, USAGE};

pub fn test(words: &[OsString]) -> Result<()> {
    let number = |at: usize, default: u64| -> Result<u64> {
        let Some(word) = words.get(at) else { return Ok(default) };
        word.to_string_lossy()
            .parse()
            .map_err(|_| format!("{word:?} is not a count or seed").into())
    };
    let (count, seed) = (|default| number(1, default).map(|count| count as usize), number(2, 1)?);
    match words.first().and_then(|word| word.to_str()) {
        Some("expressions") => expressions::compare(&Pair::new()?, count(100_000)?, seed),
        Some("sequences") => sequences::compare(&Pair::new()?, count(1_000)?, seed),
        _ => Err(USAGE.into()),
    }
}

pub fn quick() -> Result<()> {
    let pair = Pair::new()?;
    expressions::compare(&pair, 2_000, 1)?;
    sequences::compare(&pair, 20, 1)
}

struct Pair {
    tools: Tools,
    terrane: PathBuf,
}

impl Pair {
    fn new() -> Result<Self> {
        Ok(Self { tools: Tools::install()?, terrane: build_terrane()? })
    }

    /// Terraform and then Terrane, each in an empty folder among the results.
    fn folders(&self, name: &str) -> Result<[Folder<'_>; 2]> {
        let root = results().join("differential").join(name);
        if root.exists() {
            fs::remove_dir_all(&root)?;
        }
        let folder = |name, program| Folder { tools: &self.tools, program, dir: root.join(name) };
        Ok([folder("terraform", Path::new("terraform")), folder("terrane", &self.terrane)])
    }
}

struct Folder<'a> {
    tools: &'a Tools,
    program: &'a Path,
    dir: PathBuf,
}

impl Folder<'_> {
    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.dir.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.dir))?;
        Ok(fs::write(path, text)?)
    }

    fn run<'a>(&self, words: impl IntoIterator<Item = &'a str>, input: &str) -> Result<Output> {
        self.write("stdin", input)?;
        let mut command = self.tools.command(self.program)?;
        command.args(words).current_dir(&self.dir).stdin(fs::File::open(self.dir.join("stdin"))?);
        // Terraform would spend much of its time collecting garbage.
        Ok(command.env("TF_CLI_ARGS", "-no-color").env("GOGC", "400").output()?)
    }
}
