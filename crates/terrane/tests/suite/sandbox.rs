//! A temporary folder in which the binary under test runs.
//!
//! ```text
//! let sandbox = Sandbox::new();
//! sandbox.write("main.tf", "variable \"v\" {}");
//! assert_eq!(sandbox.run("validate").code, 0);
//! let output = sandbox.command(["console"]).env("TF_VAR_v", "1").stdin("var.v").run();
//! ```

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

pub const TERRANE: &str = env!("CARGO_BIN_EXE_terrane");
const TIMEOUT: Duration = Duration::from_secs(60);

/// An empty working folder and an empty home, both removed on drop.
pub struct Sandbox {
    binary: PathBuf,
    root: PathBuf,
    top: TempDir,
}

pub struct Command {
    process: process::Command,
    stdin: String,
    timeout: Duration,
}

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox::with_binary(TERRANE)
    }

    pub fn with_binary(binary: impl Into<PathBuf>) -> Sandbox {
        let top = TempDir::with_prefix("terrane-").unwrap();
        let root = top.path().canonicalize().unwrap().join("work");
        fs::create_dir(&root).unwrap();
        fs::create_dir(top.path().join("home")).unwrap();
        Sandbox { binary: binary.into(), root, top }
    }

    /// The working folder, which all names are relative to.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Creates or replaces a file, with any folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.vacate(name), content).unwrap();
    }

    pub fn link(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.vacate(name)).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<String> {
        let path = self.root.join(name);
        path.is_file().then(|| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned())
    }

    /// The files anywhere in the folder that hold `text`.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let paths = glob::glob(&format!("{}/**/*", self.root.display())).unwrap().flatten();
        let holds = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(text);
        paths.filter(|path| fs::read(path).is_ok_and(holds)).collect()
    }

    /// Removes a file or a link, if it is there.
    pub fn remove(&self, name: &str) {
        let path = self.root.join(name);
        if path.symlink_metadata().is_ok() {
            fs::remove_file(path).unwrap();
        }
    }

    /// Runs the binary with `arguments`, which are split into words as a shell would split them.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Output {
        self.command(shlex::split(arguments).expect("unbalanced quotes")).run()
    }

    pub fn command(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        self.command_of(&self.binary, arguments)
    }

    /// Of the caller's variables for Terraform, Terrane and Google, only `TF_CLI_CONFIG_FILE` is
    /// passed on.
    pub fn command_of(
        &self,
        program: impl AsRef<OsStr>,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Command {
        let mut process = process::Command::new(program);
        process.args(arguments).current_dir(&self.root).process_group(0);
        process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for (name, _) in env::vars_os() {
            if ["TF_", "TERRANE_", "GOOGLE_", "STORAGE_"]
                .iter()
                .any(|ours| name.to_string_lossy().starts_with(ours))
            {
                process.env_remove(name);
            }
        }
        if let Some(file) = env::var_os("TF_CLI_CONFIG_FILE").filter(|file| !file.is_empty()) {
            process.env("TF_CLI_CONFIG_FILE", std::path::absolute(file).unwrap());
        }
        process.env("HOME", self.top.path().join("home")).env("PWD", &self.root).env("TZ", "UTC");
        process.envs([("TF_INPUT", "0"), ("TF_IN_AUTOMATION", "1"), ("CHECKPOINT_DISABLE", "1")]);
        Command { process, stdin: String::new(), timeout: TIMEOUT }
    }

    fn vacate(&self, name: &str) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        self.remove(name);
        path
    }
}

impl Command {
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Command {
        self.process.env(name, value);
        self
    }

    pub fn stdin(self, text: &str) -> Command {
        Command { stdin: text.to_owned(), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Command {
        Command { timeout, ..self }
    }

    /// For a test that talks to the binary while it runs, or redirects its output.
    pub fn into_process(self) -> process::Command {
        self.process
    }

    /// Panics if the binary hangs or crashes.
    #[track_caller]
    pub fn run(self) -> Output {
        match self.try_run() {
            Ok(output) => output,
            Err(problem) => panic!("{problem}"),
        }
    }

    /// An error if the binary does not start, hangs, or ends with anything but a code of 0 to 3.
    pub fn try_run(mut self) -> Result<Output, String> {
        let program = self.process.get_program().display().to_string();
        let verb = self.process.get_args().next().unwrap_or_default().display().to_string();
        let mut child =
            self.process.spawn().map_err(|error| format!("cannot start {program}: {error}"))?;
        let group = Pid::from_child(&child);
        let mut stdin = child.stdin.take().unwrap();
        let (sender, receiver) = mpsc::channel();
        // A command may end without reading its input.
        thread::spawn(move || stdin.write_all(self.stdin.as_bytes()).ok());
        thread::spawn(move || sender.send(child.wait_with_output()).ok());
        let ended = receiver.recv_timeout(self.timeout);
        // Takes along any plugin or provisioner that the command left running.
        kill_process_group(group, Signal::KILL).ok();

        let output = ended.map_err(|_| format!("`{verb}` ran longer than {:?}", self.timeout))?;
        let process::Output { status, stdout, stderr } = output.unwrap();
        let [stdout, stderr] =
            [stdout, stderr].map(|raw| String::from_utf8_lossy(&raw).into_owned());
        match status.code() {
            Some(code @ 0..=3) => Ok(Output { code, stdout, stderr }),
            _ => Err(format!("`{verb}` crashed ({status}): {:.400}", stderr.trim())),
        }
    }
}

#[test]
fn a_hang_or_a_crash_is_no_result() {
    let sandbox = Sandbox::with_binary("sh");
    let script = |text| sandbox.command(["-c", text]);
    let hung = script("sleep 600").timeout(Duration::from_millis(20)).try_run();
    assert_eq!(hung.unwrap_err(), "`-c` ran longer than 20ms");
    let crashed = script("echo oops >&2; exit 101").try_run();
    assert_eq!(crashed.unwrap_err(), "`-c` crashed (exit status: 101): oops");
}

#[test]
fn the_binary_starts_in_an_empty_folder() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("version").code, 0);
    assert_eq!(fs::read_dir(sandbox.root()).unwrap().count(), 0);
}
