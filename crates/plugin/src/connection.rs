//! Calls to one plugin process, and what becomes of them when it crashes or hangs.

use std::error::Error;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use prost::Message;
use terrane_provider::Problem;
use tokio::net::UnixStream;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsConnector;

use crate::Settings;
use crate::grpc::{Channel, Failure, MAX_MESSAGE};
use crate::messages::{Protocol, StdioData};
use crate::output::Output;
use crate::process::{GRACE, Handshake, Process};
use crate::tls::{self, Credentials};

const HEALTH: &str = "/grpc.health.v1.Health/Check";
pub const STDIO: &str = "/plugin.GRPCStdio/StreamStdio";
pub const SHUTDOWN: &str = "/plugin.GRPCController/Shutdown";
/// Patience is spent in parts, so that a host that was suspended loses only one of them.
const PARTS: u32 = 10;

/// Its one thread moves bytes. Callers encode and decode on their own threads.
static RUNTIME: LazyLock<io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());

pub struct Connection {
    /// The executable's file name.
    name: String,
    patience: Duration,
    credentials: Credentials,
    process: Process,
    /// Made on first use, so that the plugin starts up while the host does other things.
    link: OnceLock<Result<Link, Problem>>,
    death: OnceLock<Problem>,
}

struct Link {
    protocol: Protocol,
    channel: Channel,
    runtime: &'static Handle,
    task: AbortHandle,
    hung: Arc<AtomicBool>,
}

impl Connection {
    pub fn start(executable: &Path, settings: &Settings) -> Result<Self, Problem> {
        let failed = |error: &dyn Error| {
            let detail = format!("{} cannot be run: {error}.", executable.display());
            Problem::error("Failed to start the plugin", detail)
        };
        let credentials = Credentials::generate().map_err(|error| failed(&error))?;
        let process = Process::spawn(executable, &credentials.certificate.pem(), settings);
        Ok(Self {
            name: executable.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            patience: settings.patience,
            credentials,
            process: process.map_err(|error| failed(&error))?,
            link: OnceLock::new(),
            death: OnceLock::new(),
        })
    }

    pub fn protocol(&self) -> Result<Protocol, Problem> {
        Ok(self.link()?.protocol)
    }

    pub fn is_lost(&self) -> bool {
        self.death.get().is_some()
    }

    /// `method` is a name in protocol 6.
    pub fn call<R: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
    ) -> Result<R, Problem> {
        let answer = self.call_if_offered(method, request)?;
        let answer = answer.ok_or_else(|| self.bad_answer(method, "it has no such method"))?;
        R::decode(answer).map_err(|error| self.bad_answer(method, &error.to_string()))
    }

    pub fn call_if_offered(
        &self,
        method: &str,
        request: &impl Message,
    ) -> Result<Option<Bytes>, Problem> {
        let link = self.link()?;
        match link.runtime.block_on(link.channel.call(&link.protocol.path(method), request)) {
            Ok(answer) => Ok(Some(answer)),
            Err(Failure::Unimplemented) => Ok(None),
            Err(Failure::Answer(cause)) => Err(self.bad_answer(method, &cause)),
            Err(Failure::Connection(cause)) => {
                Err(self.death.get_or_init(|| self.lost(link, &cause)).clone())
            }
        }
    }

    /// Asks the plugin to give up what is under way, without waiting for it.
    pub fn stop(&self) {
        if let Some(Ok(link)) = self.link.get() {
            let (channel, path) = (link.channel.clone(), link.protocol.path("StopProvider"));
            link.runtime.spawn(async move { channel.call(&path, &()).await });
        }
    }

    pub fn bad_answer(&self, method: &str, cause: &str) -> Problem {
        Problem::error(
            "Plugin error",
            format!("The plugin {} failed in {method}: {cause}.", self.name),
        )
    }

    fn link(&self) -> Result<&Link, Problem> {
        let connect = || {
            let handshake = self.process.handshake(self.patience)?;
            let socket = handshake.socket.clone();
            let link = self.connect(handshake);
            self.process.unlink(&socket);
            link.map_err(|error| format!("refused the connection: {error}"))
        };
        let link = || connect().map_err(|what| self.give_up("Failed to start the plugin", &what));
        self.link.get_or_init(link).as_ref().map_err(Problem::clone)
    }

    fn connect(&self, handshake: Handshake) -> Result<Link, Box<dyn Error>> {
        let runtime = RUNTIME.as_ref()?.handle();
        let connector =
            TlsConnector::from(Arc::new(self.credentials.client_config(handshake.certificate)?));
        let open = async {
            let socket = UnixStream::connect(&handshake.socket).await?;
            let stream = connector.connect(tls::HOST.try_into()?, socket).await?;
            let mut http = h2::client::Builder::new();
            http.initial_window_size(MAX_MESSAGE).initial_connection_window_size(MAX_MESSAGE);
            Ok::<_, Box<dyn Error>>(http.handshake(stream).await?)
        };
        let (sender, transport) =
            runtime.block_on(async { timeout(self.patience, open).await })??;
        let (channel, hung) = (Channel(sender), Arc::new(AtomicBool::new(false)));
        runtime.spawn(drain_stdio(channel.clone(), self.process.output.clone()));
        let watch = until_silent(channel.clone(), self.patience, hung.clone());
        // Dropping the transport fails every call that is waiting.
        let task = runtime.spawn(async {
            tokio::select! { _ = transport => {}, () = watch => {} }
        });
        Ok(Link { protocol: handshake.protocol, channel, runtime, task: task.abort_handle(), hung })
    }

    fn lost(&self, link: &Link, cause: &str) -> Problem {
        let what = if link.hung.load(Ordering::Acquire) {
            format!("answered nothing for {:?}, and was stopped", self.patience)
        } else {
            self.process.ending().unwrap_or_else(|| format!("broke off the connection ({cause})"))
        };
        self.give_up("Plugin did not respond", &what)
    }

    fn give_up(&self, summary: &str, what: &str) -> Problem {
        self.process.kill();
        let detail = match self.process.output.last() {
            output if output.is_empty() => format!("The plugin {} {what}.", self.name),
            output => {
                let output = output.replace('\n', "\n  ");
                format!("The plugin {} {what}. Its last output was:\n\n  {output}", self.name)
            }
        };
        Problem::error(summary, detail)
    }
}

impl Drop for Connection {
    /// Lets the plugin clean up. If it does not end in time, dropping the process kills it.
    fn drop(&mut self) {
        let Some(Ok(link)) = self.link.get() else { return };
        if !link.task.is_finished() {
            link.runtime
                .block_on(async { timeout(GRACE, link.channel.call(SHUTDOWN, &())).await.ok() });
            link.task.abort();
            self.process.ending();
        }
    }
}

/// Sends health checks and not HTTP/2 pings, for which Go's server hangs up during a long call.
async fn until_silent(channel: Channel, patience: Duration, hung: Arc<AtomicBool>) {
    loop {
        sleep(patience / PARTS).await;
        let mut check = std::pin::pin!(channel.call(HEALTH, &()));
        let mut parts_left = PARTS;
        while timeout(patience / PARTS, &mut check).await.is_err() {
            parts_left -= 1;
            if parts_left == 0 {
                return hung.store(true, Ordering::Release);
            }
        }
    }
}

/// After its handshake a plugin prints to this stream, and blocks when nobody reads it.
async fn drain_stdio(channel: Channel, output: Arc<Output>) {
    let Ok(mut stream) = channel.stream(STDIO, &()).await else { return };
    while let Ok(Some(message)) = stream.next().await {
        output.drain(&StdioData::decode(message).unwrap_or_default().data[..]);
    }
}
