//! One seed's folders and cloud, and the commands that run there.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::Rig;
use super::estate::PROJECT;
use super::relay::{Message, Relay};
use crate::Result;

pub const WORK: &str = "work";
/// A colleague's copy of the folder, for a state in a bucket.
pub const OTHER: &str = "other";
const OBJECTS: &str = "/storage.googleapis.com/storage/v1/b/states/o";
/// A command that is silent for this long has hung.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// `-local`.
    Local,
    /// `-builtin` against `cloud serve`, with a state on disk.
    Served,
    /// The same with the `gcs` backend.
    Bucket,
    /// The official plugin under `cloud exec`.
    Official,
}

pub struct Site<'a> {
    pub rig: &'a Rig,
    pub place: Place,
    pub dir: PathBuf,
    served: Option<Served>,
}

struct Served {
    _process: Running,
    address: String,
    relay: Relay,
    /// The shell's lines that lead to the relay, and to nothing real.
    variables: String,
}

impl<'a> Site<'a> {
    pub fn new(rig: &'a Rig, seed: u64, place: Place) -> Result<Self> {
        let mut site = Self { rig, place, dir: rig.dir.join(seed.to_string()), served: None };
        if site.dir.exists() {
            fs::remove_dir_all(&site.dir)?;
        }
        fs::create_dir_all(site.dir.join(WORK))?;
        if matches!(place, Place::Served | Place::Bucket) {
            site.served = Some(site.serve()?);
        }
        if place == Place::Bucket {
            let buckets = format!("POST /storage.googleapis.com/storage/v1/b?project={PROJECT}");
            site.call(&buckets, r#"{"name": "states"}"#)?;
        }
        Ok(site)
    }

    fn serve(&self) -> Result<Served> {
        let flags = format!("-data=cloud -project={PROJECT} -latency=3ms -operation-polls=1");
        // It stays in our process group, so that an interrupt of the harness ends it.
        let serve = format!("exec terrane cloud serve {flags}");
        let mut process = Running::start(&mut self.shell(".", &serve)?)?;
        let line = process.line()?.unwrap_or_default();
        let address = line.trim().split_once("http://").ok_or(line.clone())?.1.to_owned();
        let relay = Relay::start(address.clone())?;
        let relayed = |line: &str| match line.contains("_CUSTOM_ENDPOINT") {
            true => line.replace(&address, &relay.address) + "\n",
            false => format!("{line}\n"),
        };
        let variables = self.succeed(".", "terrane cloud env -data=cloud")?;
        let variables = variables.lines().map(relayed).collect();
        Ok(Served { _process: process, address, relay, variables })
    }

    pub fn remove(self) -> Result<()> {
        drop(self.served);
        Ok(fs::remove_dir_all(self.dir)?)
    }

    pub fn relay(&self) -> Option<&Relay> {
        self.served.as_ref().map(|served| &served.relay)
    }

    pub fn configure(&self, text: &str) -> Result<()> {
        fs::write(self.dir.join(WORK).join("main.tf"), text)?;
        if self.place == Place::Bucket && !self.dir.join(WORK).join(".terraform").exists() {
            self.succeed(WORK, &self.terrane("init"))?;
        }
        Ok(())
    }

    /// A line for the shell. `words` are a command and its flags.
    pub fn terrane(&self, words: &str) -> String {
        self.confined(&match self.place {
            Place::Local => format!("terrane {words} -no-color -local"),
            Place::Served | Place::Bucket => format!("terrane {words} -no-color -builtin"),
            Place::Official => format!("terrane {words} -no-color"),
        })
    }

    pub fn confined(&self, line: &str) -> String {
        match self.place {
            Place::Official => {
                format!(
                    "terrane cloud exec -data=../cloud -project={PROJECT} -latency=20ms -- {line}"
                )
            }
            _ => line.into(),
        }
    }

    /// Inherits nothing of the user's but `PATH`.
    fn shell(&self, folder: &str, script: &str) -> Result<Command> {
        let tools = self.rig.tools.command("sh")?;
        let mut command = Command::new("sh");
        command.env_clear().envs(tools.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let path = command.get_envs().find_map(|(name, value)| value.filter(|_| name == "PATH"));
        let ours = self.rig.terrane.parent().map(PathBuf::from).into_iter();
        let path = env::join_paths(ours.chain(env::split_paths(path.unwrap_or_default())))?;
        let variables = self.served.as_ref().map_or("", |served| &served.variables);
        command
            .envs([
                ("PATH", path),
                ("TF_CLI_CONFIG_FILE", self.rig.tools.config_without_init().into()),
            ])
            .envs([("HOME", &self.rig.dir), ("TMPDIR", &env::temp_dir())])
            .current_dir(self.dir.join(folder))
            .args(["-c", &format!("exec 2>&1\n{variables}{script}")]);
        Ok(command)
    }

    pub fn start(&self, folder: &str, script: &str) -> Result<Running> {
        Running::start(self.shell(folder, script)?.process_group(0))
    }

    /// Waits for the end, and adds what was printed to the seed's log.
    pub fn finish(&self, title: &str, mut running: Running) -> Result<(ExitStatus, String)> {
        let ended = (|| {
            while running.line()?.is_some() {}
            Result::Ok(running.child.wait()?)
        })();
        let mut log = fs::File::options().append(true).create(true).open(self.dir.join("log"))?;
        write!(log, "\n$ {title}\n{}=> {ended:?}\n", running.output)?;
        match running.output.contains("panicked at") {
            true => Err(format!("{title} panicked").into()),
            false => Ok((ended?, std::mem::take(&mut running.output))),
        }
    }

    pub fn run(&self, folder: &str, line: &str) -> Result<(ExitStatus, String)> {
        self.finish(line, self.start(folder, &format!("exec {line}"))?)
    }

    pub fn succeed(&self, folder: &str, line: &str) -> Result<String> {
        match self.run(folder, line)? {
            (status, output) if status.success() => Ok(output),
            (status, _) => Err(format!("{line} failed: {status}").into()),
        }
    }

    /// Where a state on disk is.
    pub fn state_file(&self) -> PathBuf {
        let folder = if self.place == Place::Local { ".terrane" } else { "." };
        self.dir.join(WORK).join(folder).join("terraform.tfstate")
    }

    /// As it is stored, without the journal. Empty if there is none.
    pub fn state(&self) -> Result<Vec<u8>> {
        Ok(match self.place {
            Place::Bucket => {
                self.call(&format!("GET {OBJECTS}/default.tfstate?alt=media"), "")?.body
            }
            _ if self.state_file().exists() => fs::read(self.state_file())?,
            _ => Vec::new(),
        })
    }

    /// Whether there was a lock. `verb` may be `DELETE`.
    pub fn at_lock(&self, verb: &str) -> Result<bool> {
        Ok(match self.place {
            Place::Bucket => {
                self.call(&format!("{verb} {OBJECTS}/default.tflock"), "")?.is_success()
            }
            _ => self.state_file().with_file_name(".terraform.tfstate.lock.info").exists(),
        })
    }

    fn call(&self, line: &str, body: &str) -> Result<Message> {
        let address = &self.served.as_ref().ok_or("no cloud is served")?.address;
        Ok(Message::new(&format!("{line} HTTP/1.1"), body).send(address)?)
    }
}

/// A process of ours, which is killed when this is dropped.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
    pub output: String,
}

impl Running {
    fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
        let (stdout, (sender, lines)) = (child.stdout.take().ok_or("no pipe")?, mpsc::channel());
        let mut read = BufReader::new(stdout).lines().map_while(std::io::Result::ok);
        thread::spawn(move || read.try_for_each(|line| sender.send(line)));
        Ok(Self { child, lines, output: String::new() })
    }

    pub fn line(&mut self) -> Result<Option<String>> {
        match self.lines.recv_timeout(PATIENCE) {
            Ok(line) => {
                self.output += &format!("{line}\n");
                Ok(Some(line))
            }
            Err(RecvTimeoutError::Disconnected) => Ok(None),
            Err(RecvTimeoutError::Timeout) => Err("a command hangs".into()),
        }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// It may have ended, but has not been waited for, so its id is still its own.
    pub fn signal(&self, signal: Signal) {
        let _ =
            kill_process_group(self.pid(), signal).or_else(|_| kill_process(self.pid(), signal));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
