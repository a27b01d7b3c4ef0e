//! The embedded cloud on one loopback port, as plain HTTP endpoints and as an HTTPS proxy.
//!
//! The crate owns the socket, the certificates, and the variables that send Google's clients here.
//! It knows nothing of what the cloud holds: it turns each request into one for Google's own URL.
//!
//! `connection` accepts clients and decides what becomes of a tunnel, `address` finds the URL that
//! a request means, and `exchange` answers it, from `identity` or from the cloud.

mod address;
mod authority;
mod batch;
mod connection;
mod environment;
mod exchange;
mod faults;
mod identity;
mod outside;
#[cfg(test)]
mod tests;
mod trace;

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;
use terrane_cloud::Cloud;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

pub use address::is_google;
pub use environment::is_withheld;
pub use faults::Faults;

use crate::authority::Authority;
use crate::faults::Injector;
use crate::outside::Outside;
use crate::trace::Trace;

#[derive(Default)]
pub struct Options {
    /// With 0, any free port.
    pub port: u16,
    /// The IAM member that clients act as. Without one they hold every permission.
    pub caller: Option<String>,
    /// The hosts, each perhaps with a port, that the proxy connects clients to. It never does so
    /// for one of Google's.
    pub allowed_hosts: Vec<String>,
    /// The file to which each exchange is appended.
    pub trace: Option<PathBuf>,
    pub faults: Faults,
}

/// Serves until it is dropped.
pub struct Server {
    _runtime: Runtime,
    address: SocketAddr,
    token: String,
    /// Holds the authority's certificate and gcloud's configuration.
    scratch: TempDir,
}

/// What every connection works with.
struct Shared {
    cloud: Arc<Cloud>,
    port: u16,
    options: Options,
    authority: Authority,
    outside: Outside,
    injector: Injector,
    trace: Option<Trace>,
}

impl Server {
    pub fn start(cloud: Arc<Cloud>, options: Options) -> io::Result<Self> {
        // The cloud answers one request at a time, so more threads would only wait for it.
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)))?;
        let address = listener.local_addr()?;
        let authority = Authority::new()?;
        let scratch = tempfile::Builder::new().prefix("terrane-cloud-").tempdir()?;
        let mut trusted = authority.pem();
        if !options.allowed_hosts.is_empty() {
            trusted += &environment::usual_authorities();
        }
        std::fs::write(scratch.path().join(environment::CERTIFICATE), trusted)?;
        let trace = options.trace.as_deref().map(Trace::open).transpose()?;
        let token = identity::token(&options);
        let (outside, injector) =
            (Outside::new(&options.allowed_hosts), Injector::new(options.faults));
        let shared = Arc::new(Shared {
            cloud,
            port: address.port(),
            options,
            authority,
            outside,
            injector,
            trace,
        });
        runtime.spawn(connection::accept(listener, shared));
        Ok(Self { _runtime: runtime, address, token, scratch })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The variables that send Google's clients here. Those that [`is_withheld`] names must be
    /// removed first.
    pub fn environment(&self) -> Vec<(String, String)> {
        environment::variables(self.address, &self.token, self.scratch.path())
    }

    /// Gives a client this server's variables in place of those that lead to the real cloud.
    pub fn confine(&self, client: &mut Command) {
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(is_withheld) {
                client.env_remove(name);
            }
        }
        client.envs(self.environment());
    }
}

fn warn(text: std::fmt::Arguments) {
    writeln!(io::stderr(), "terrane: {text}").ok();
}
