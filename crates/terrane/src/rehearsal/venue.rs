//! The embedded cloud of one rehearsal, and the ways to it.

use std::io;
use std::path::{Path, PathBuf};

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::header::{AUTHORIZATION, HeaderValue};
use terrane_cloud::{Cloud, ORIGIN_HEADER};
use terrane_google::Transport;
use terrane_serve::Server;

use super::{CLOUD_FILE, Rehearsal, create_private_dir};

/// The cloud is opened by the first request, which a validation never makes.
pub struct Venue {
    /// Absolute, since a given stack is applied from its own folder. `None` for a cloud in memory.
    dir: Option<PathBuf>,
    cloud: OnceLock<Result<Arc<Cloud>, String>>,
}

impl Venue {
    pub fn new(dir: Option<PathBuf>) -> Self {
        Self { dir, cloud: OnceLock::new() }
    }

    pub fn dir(&self) -> Option<&Path> {
        self.dir.as_deref()
    }

    pub fn cloud(&self) -> io::Result<&Arc<Cloud>> {
        let open = || {
            let options = terrane_cloud::Options::default();
            let cloud = match &self.dir {
                Some(dir) => {
                    create_private_dir(dir).map_err(|error| error.to_string())?;
                    Cloud::open(&dir.join(CLOUD_FILE), options)
                }
                None => Cloud::in_memory(options),
            };
            cloud.map(Arc::new).map_err(|error| error.to_string())
        };
        self.cloud.get_or_init(open).as_ref().map_err(|error| io::Error::other(error.clone()))
    }
}

/// The built-in provider's way to the cloud.
pub struct Embedded {
    pub rehearsal: Rehearsal,
    /// Requests describe what exists in the real cloud.
    pub loading: bool,
}

impl Transport for Embedded {
    fn send(&self, mut request: http::Request<Vec<u8>>) -> io::Result<http::Response<Vec<u8>>> {
        let Rehearsal { venue, caller, origin_prefix, .. } = &self.rehearsal;
        if let Some(origin) = request.headers_mut().get_mut(ORIGIN_HEADER) {
            *origin =
                HeaderValue::from_bytes(&[origin_prefix.as_bytes(), origin.as_bytes()].concat())
                    .map_err(io::Error::other)?;
        }
        if let Some(caller) = caller {
            let bearer = format!("Bearer {}", terrane_cloud::token_for(caller));
            let bearer = HeaderValue::from_str(&bearer).map_err(io::Error::other)?;
            request.headers_mut().insert(AUTHORIZATION, bearer);
        }
        let cloud = venue.cloud()?;
        Ok(if self.loading { cloud.load(request) } else { cloud.handle(request) })
    }

    /// Nothing here changes with time.
    fn pause(&self, _: Duration) {}

    fn caller(&self) -> String {
        self.rehearsal
            .caller
            .clone()
            .unwrap_or("the default caller, who holds every permission".into())
    }
}

/// What confines a plugin to the cloud: a server of its own on loopback, for as long as it runs.
pub fn confinement(venue: &Venue, caller: Option<String>) -> io::Result<terrane_plugin::Confine> {
    let options = terrane_serve::Options { caller, ..Default::default() };
    let server = Server::start(venue.cloud()?.clone(), options)?;
    Ok(Arc::new(move |plugin| {
        server.confine(plugin);
        // These lead the kubernetes plugin to a real cluster.
        for (name, _) in crate::app::environment().filter(|(name, _)| name.starts_with("KUBE")) {
            plugin.env_remove(name);
        }
    }))
}
