//! A plugin's process, from its start to its handshake, and its end.

use std::io::{self, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{env, fs, thread};

use base64::Engine;
use tempfile::TempDir;

use crate::messages::Protocol;
use crate::output::{Output, read_line};
use crate::{Settings, lock};

/// Tells a plugin that a host started it. It is no secret.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// A socket's whole path must fit in about 104 bytes.
const MAX_TEMP_DIR: usize = 60;
/// How long a process that is ending may take.
pub const GRACE: Duration = Duration::from_secs(2);

/// The line with which a plugin says where it listens.
pub struct Handshake {
    pub protocol: Protocol,
    pub socket: PathBuf,
    pub certificate: Vec<u8>,
}

impl Handshake {
    pub fn parse(line: &str) -> Result<Self, String> {
        let fields: Vec<&str> = line.split('|').collect();
        let ["1", version, network, socket, rest @ ..] = &fields[..] else {
            return Err(format!("printed {line:?} where a handshake was due"));
        };
        let protocol = version.parse().ok().and_then(Protocol::numbered);
        let protocol = protocol.ok_or(format!("speaks protocol {version}, and not 5 or 6"))?;
        let ("unix", ["grpc", certificate, ..]) = (*network, rest) else {
            return Err("does not offer gRPC with TLS on a Unix socket".into());
        };
        let certificate = base64::prelude::BASE64_STANDARD_NO_PAD.decode(certificate).ok();
        let certificate = certificate.filter(|der| !der.is_empty());
        let certificate = certificate.ok_or("gave no readable certificate")?;
        Ok(Self { protocol, socket: socket.into(), certificate })
    }
}

pub struct Process {
    id: u32,
    pub output: Arc<Output>,
    first_line: Mutex<Receiver<String>>,
    /// Disconnects once all output is read.
    drained: Mutex<Receiver<()>>,
    exit: Arc<Exit>,
    socket_dir: TempDir,
}

#[derive(Default)]
struct Exit {
    status: Mutex<Option<ExitStatus>>,
    happened: Condvar,
}

impl Process {
    /// Returns at once, while the plugin is still starting up.
    pub fn spawn(executable: &Path, certificate: &str, settings: &Settings) -> io::Result<Self> {
        let parent = Some(env::temp_dir()).filter(|dir| dir.as_os_str().len() <= MAX_TEMP_DIR);
        let socket_dir = TempDir::with_prefix_in("terrane-", parent.unwrap_or("/tmp".into()))?;
        let mut command = command(executable, settings);
        command.env("PLUGIN_CLIENT_CERT", certificate);
        command.env("PLUGIN_UNIX_SOCKET_DIR", socket_dir.path());

        let exit = Arc::new(Exit::default());
        let (id, stdout, stderr) = supervise(command, exit.clone())?;
        let output = Arc::new(Output::new(settings.log.clone()));
        let (send_line, first_line) = mpsc::channel();
        let (draining, drained) = mpsc::channel();
        let (first_line, drained) = (Mutex::new(first_line), Mutex::new(drained));
        let process = Self { id, output: output.clone(), first_line, drained, exit, socket_dir };
        let held = (output.clone(), draining.clone());
        thread::Builder::new().spawn(move || {
            let (output, _draining) = held;
            output.drain(stderr);
        })?;
        thread::Builder::new().spawn(move || {
            let (mut stdout, _draining) = (BufReader::new(stdout), draining);
            read_line(&mut stdout).and_then(|line| send_line.send(line).ok());
            output.drain(stdout);
        })?;
        Ok(process)
    }

    /// The error completes a sentence about the plugin.
    pub fn handshake(&self, patience: Duration) -> Result<Handshake, String> {
        match lock(&self.first_line).recv_timeout(patience) {
            Ok(line) => Handshake::parse(&line),
            Err(RecvTimeoutError::Timeout) => Err(format!("gave no handshake within {patience:?}")),
            Err(RecvTimeoutError::Disconnected) => {
                Err(self.ending().unwrap_or("closed its output".into()))
            }
        }
    }

    /// The one connection needs no name, and so a killed host leaves nothing on disk.
    pub fn unlink(&self, socket: &Path) {
        use std::os::unix::fs::FileTypeExt;
        // Old plugins ignore the folder that they were given.
        if fs::symlink_metadata(socket).is_ok_and(|found| found.file_type().is_socket()) {
            fs::remove_file(socket).ok();
        }
        fs::remove_dir_all(self.socket_dir.path()).ok();
    }

    /// Waits a moment for the process to end by itself, and says how it did.
    pub fn ending(&self) -> Option<String> {
        let waited =
            self.exit
                .happened
                .wait_timeout_while(lock(&self.exit.status), GRACE, |status| status.is_none());
        let status = *waited.unwrap_or_else(PoisonError::into_inner).0;
        status.map(|status| format!("ended with {status}"))
    }

    /// Ends the plugin and whatever it started, and waits for the last of its output.
    #[allow(unsafe_code)]
    pub fn kill(&self) {
        // SAFETY: sending a signal touches no memory.
        unsafe { libc::killpg(self.id as libc::pid_t, libc::SIGKILL) };
        self.ending();
        lock(&self.drained).recv_timeout(GRACE).ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if lock(&self.exit.status).is_none() {
            self.kill();
        }
    }
}

fn command(executable: &Path, settings: &Settings) -> Command {
    let mut command = Command::new(executable);
    command.env("TF_PLUGIN_MAGIC_COOKIE", COOKIE).env("PLUGIN_PROTOCOL_VERSIONS", "5,6");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // The terminal's interrupt is for the host, which stops its plugins in order.
    command.process_group(0);
    settings.confine.iter().for_each(|confine| confine(&mut command));
    let quiet = [("TF_LOG_SDK", "off")].into_iter().filter(|_| settings.log.is_none());
    command.envs(quiet.filter(|(name, _)| env::var_os(name).is_none()));
    #[cfg(target_os = "linux")]
    end_with_parent(&mut command);
    command
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn end_with_parent(command: &mut Command) {
    let parent = std::process::id();
    // SAFETY: the closure makes only system calls, which are safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            let orphaned = libc::getppid() as u32 != parent;
            if orphaned { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
        });
    }
}

type Started = (u32, std::process::ChildStdout, std::process::ChildStderr);

/// Linux signals a child when the *thread* that started it ends, so that thread also waits for it.
fn supervise(mut command: Command, exit: Arc<Exit>) -> io::Result<Started> {
    let (report, started) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let pipes =
            |child: &mut Child| Some((child.id(), child.stdout.take()?, child.stderr.take()?));
        match command.spawn() {
            Err(error) => drop(report.send(Err(error))),
            Ok(mut child) => {
                report.send(Ok(pipes(&mut child).expect("both are piped"))).ok();
                *lock(&exit.status) = Some(child.wait().unwrap_or_default());
                exit.happened.notify_all();
            }
        }
    })?;
    started.recv().map_err(io::Error::other)?
}
