//! A folder in which Google's clients run under `terrane cloud exec`, on one cloud.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::tools::{Tools, results};

pub struct Client<'a> {
    tools: &'a Tools,
    terrane: &'a Path,
    pub dir: PathBuf,
}

impl<'a> Client<'a> {
    /// Starts from an empty folder of this name among the results.
    pub fn new(tools: &'a Tools, terrane: &'a Path, name: &str) -> Result<Self> {
        let dir = results().join(name);
        if dir.exists() {
            fs::remove_dir_all(&dir)?;
        }
        fs::create_dir_all(&dir)?;
        Ok(Self { tools, terrane, dir })
    }

    pub fn terrane(&self) -> Result<Command> {
        let mut command = self.tools.command(self.terrane)?;
        command.current_dir(&self.dir).env("TF_CLI_CONFIG_FILE", self.tools.config_without_init());
        Ok(command)
    }

    /// The client's command line is still to be added.
    pub fn exec(&self) -> Result<Command> {
        self.exec_with(&[])
    }

    pub fn exec_with(&self, flags: &[&str]) -> Result<Command> {
        let mut command = self.terrane()?;
        command.args(["cloud", "exec", "-data=cloud", "-project=acme-app"]).args(flags);
        command.args(["-trace=trace.jsonl", "--"]);
        Ok(command)
    }
}

/// What a command prints. If it fails, the error has all of that.
pub fn stdout(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let arguments: Vec<_> = command.get_args().collect();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Err(format!("{arguments:?} failed:\n{said}").into())
}

/// Runs `check` on each case side by side, and prints the faults that it finds.
pub fn check_each<Case: Sync>(
    step: &str,
    cases: &[(&str, Case)],
    check: impl Fn(&str, &Case) -> Result<Vec<String>> + Sync,
) -> Result<()> {
    let report = |(name, case): &(&str, Case)| {
        let faults = check(name, case).unwrap_or_else(|error| vec![error.to_string()]);
        let lines: String = faults.iter().map(|fault| format!("\n  {fault}")).collect();
        println!("{step} {name} ... {}{lines}", if faults.is_empty() { "ok" } else { "FAILED" });
        faults.is_empty()
    };
    let passed = std::thread::scope(|scope| {
        let threads: Vec<_> = cases.iter().map(|case| scope.spawn(|| report(case))).collect();
        threads.into_iter().filter_map(|thread| thread.join().ok()).filter(|ok| *ok).count()
    });
    match (cases.len(), cases.len() - passed) {
        (0, _) => Err(format!("{step}: nothing to run").into()),
        (_, 0) => Ok(()),
        (all, failed) => Err(format!("{step}: {failed} of {all} failed").into()),
    }
}
