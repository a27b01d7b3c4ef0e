//! Opens the installed plugins, with their schema cache and their log.

use std::collections::BTreeMap;

use std::sync::{Arc, Mutex, PoisonError, Weak};

use terrane_address::ProviderSource;
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_install::providers::{Executable, Installed, Requirements};
use terrane_plugin::{Plugin, Settings};
use terrane_provider::{Problem, Provider};

use crate::app::{App, Result};
use crate::log;
use crate::rehearsal::{self, Rehearsal, venue};

/// For the thread that handles interrupts.
static OPENED: Mutex<Vec<Weak<Plugin>>> = Mutex::new(Vec::new());

/// Asks every plugin to give up what is under way.
pub fn stop_all() {
    let opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    opened.iter().filter_map(Weak::upgrade).for_each(|plugin| plugin.stop());
}

impl App {
    pub fn plugins(
        &self,
        required: &Requirements,
        rehearsal: Option<&Rehearsal>,
    ) -> Result<BTreeMap<ProviderSource, Arc<Plugin>>> {
        if required.is_empty() {
            return Ok(BTreeMap::new());
        }
        let cli = self.cli_settings()?;
        let executables = Installed::open(&self.working_dir(), &cli)?.executables(required)?;
        let cache = &cli.cache;
        let open = |source: &ProviderSource, Executable { path, checksum }: &Executable| {
            let needs_cloud =
                rehearsal::is_google(source) || rehearsal::plugins::is_kubernetes(source);
            let confine = (rehearsal.filter(|_| needs_cloud))
                .map(|it| venue::confinement(&it.venue, it.caller.clone()))
                .transpose()
                .map_err(|error| {
                    Diagnostic::error("Cannot serve the embedded cloud", error.to_string())
                })?;
            let settings = Settings {
                confine,
                schema_cache: cache.as_ref().map(|dir| dir.join("schemas").join(checksum)),
                log: log::of_plugin(source)?,
                substitutes: rehearsal.map(|_| Arc::new(rehearsal::plugins::substitutes) as _),
                twin: rehearsal::is_google(source).then(|| {
                    self.google(rehearsal)[usize::from(&*source.name != "google")].clone() as _
                }),
                ..Settings::default()
            };
            let plugin =
                Arc::new(Plugin::open(path, settings).map_err(|problem| failure(source, problem))?);
            OPENED.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(&plugin));
            Ok((source.clone(), plugin))
        };
        // Plugins whose schemas are not cached start up side by side.
        std::thread::scope(|scope| {
            let opening: Vec<_> = executables
                .iter()
                .map(|(source, found)| scope.spawn(|| open(source, found)))
                .collect();
            opening
                .into_iter()
                .map(|thread| {
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        })
    }
}

pub fn failure(source: &ProviderSource, problem: Problem) -> Diagnostics {
    Diagnostic::error(problem.summary, problem.detail).with_address(source).into()
}
