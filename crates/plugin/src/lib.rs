//! Runs Terraform provider plugins: their processes, the gRPC protocols 5 and 6 over mutual TLS,
//! and the cache of their schemas. Calls block; the one async runtime stays inside.
//!
//! It never sees configuration or state, and does not find or verify executables.

mod cache;
mod catalog;
mod codec;
mod connection;
mod document;
#[cfg(any(test, feature = "fake"))]
pub mod fake;
mod grpc;
mod messages;
mod output;
mod plugin;
mod process;
mod session;
mod tls;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use terrane_provider::Provider;
use terrane_value::Value;

pub use plugin::Plugin;

/// Takes a plugin's log, a line at a time.
pub type Confine = Arc<dyn Fn(&mut std::process::Command) + Send + Sync>;

pub type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// Given a type's name and an object of it, the attributes that the plugin is to see otherwise.
pub type Substitutes = Arc<dyn Fn(&str, &Value) -> Vec<(&'static str, Value)> + Send + Sync>;

#[derive(Clone)]
pub struct Settings {
    /// The file that keeps the schemas between runs. Name it after the executable's checksum.
    pub schema_cache: Option<PathBuf>,
    /// Without one, plugins are told not to log.
    pub log: Option<Log>,
    /// How long a plugin may stay silent before it counts as hung. A slow call is no silence,
    /// as long as the plugin answers health checks.
    pub patience: Duration,
    /// Applies whenever the plugin reads or acts. Only a data source's result shows them.
    pub substitutes: Option<Substitutes>,
    /// Changes the environment in which the plugin starts.
    pub confine: Option<Confine>,
    /// A provider of the same types that tells import ids, which the protocol cannot.
    pub twin: Option<Arc<dyn Provider>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            schema_cache: None,
            log: None,
            patience: Duration::from_secs(60),
            substitutes: None,
            confine: None,
            twin: None,
        }
    }
}

/// No invariant spans a lock here, so one that a panicking thread held is still good.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests;
