//! The benchmarks of docs/performance.md, on the workloads under bench/. Each prints a table.

mod cloud;
mod engine;
mod rehearsal;
mod sample;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::Result;
use crate::tools::{Tools, build_dir, build_release, repository, run};

type Measure = fn(&Bench) -> Result<()>;

const ALL: [(&str, Measure); 6] = [
    ("peers", engine::against_peers),
    ("growth", engine::growth),
    ("google", rehearsal::google),
    ("check", rehearsal::check),
    ("quickstart", rehearsal::quickstart),
    ("cloud", cloud::measure),
];

const PEERS: [&str; 2] = ["terraform", "tofu"];

pub struct Bench {
    terrane: PathBuf,
    tools: Tools,
}

pub fn measure(names: &[OsString]) -> Result<()> {
    if let Some(name) = names.iter().find(|name| ALL.iter().all(|(known, _)| name != known)) {
        return Err(format!("there is no benchmark {}", name.display()).into());
    }
    let bench = Bench { terrane: build_release()?, tools: Tools::install()? };
    for (name, measure) in ALL {
        if names.is_empty() || names.contains(&name.into()) {
            println!("\n## {name}\n");
            measure(&bench)?;
        }
    }
    Ok(())
}

/// A copy of a configuration, for one tool at one size.
struct Folder<'a> {
    bench: &'a Bench,
    dir: TempDir,
    size: usize,
}

impl<'a> Folder<'a> {
    /// It lies in the build folder, since a sync in `/tmp` may cost nothing.
    fn of(bench: &'a Bench, configuration: &str, size: usize) -> Result<Self> {
        let dir = tempfile::tempdir_in(build_dir()?)?;
        let files = repository().join(configuration).join(".");
        run(Command::new("cp").arg("-R").arg(files).arg(dir.path()))?;
        Ok(Self { bench, dir, size })
    }

    /// `line` is a program and its arguments, between spaces.
    fn command(&self, line: &str) -> Result<Command> {
        let mut words = line.split(' ').map(|word| match word {
            "terrane" => self.bench.terrane.as_os_str(),
            word => word.as_ref(),
        });
        let mut command = self.bench.tools.command(words.next().unwrap_or_default())?;
        command.args(words).current_dir(&self.dir).env("TF_VAR_size", self.size.to_string());
        Ok(command)
    }

    fn output(&self, line: &str) -> Result<Vec<u8>> {
        let output = self.command(line)?.output()?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(format!("{line}: {}", String::from_utf8_lossy(&output.stderr)).into()),
        }
    }
}
