//! Validates, plans and applies. One evaluator serves all three, driven over the reference graph.
//! Planning ends in plain data, and apply obeys an order derived from it by one pure function.
//! This crate knows nothing of Google, of flags, or of how anything is printed.

mod apply;
mod body;
mod builtin;
mod checks;
mod console;
mod decide;
mod driver;
mod ephemeral;
mod expansion;
mod frame;
mod functions;
mod generate;
mod identity;
mod ignore;
mod import;
mod plan;
mod provisioner;
mod recall;
mod redact;
mod resource;
mod run;
mod scope;
mod selection;
#[cfg(test)]
mod tests;
mod trial;
mod validate;
mod values;
mod walk;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use terrane_address::ProviderSource;
use terrane_config::Config;
use terrane_config::graph::Graph;
use terrane_hcl::Diagnostics;
use terrane_provider::Provider;

pub use builtin::{Builtin, RemoteStates};
pub use console::Console;
pub use plan::PlanOptions;
pub use trial::{Bindings, Failure, Findings, StandIns, Trial};

/// The most resource and module instances that one run expands.
pub const MAX_INSTANCES: usize = 2_000_000;

pub type Providers = BTreeMap<ProviderSource, Arc<dyn Provider>>;

#[derive(Default, Clone)]
pub struct Settings {
    /// The most provider calls and provisioners under way at once.
    pub parallelism: usize,
    /// An apply does one thing at a time, so that its order is always the same.
    pub applies_in_turn: bool,
    pub workspace: String,
    /// `path.cwd`: where the user was before any `-chdir`.
    pub original_dir: PathBuf,
    /// In a rehearsal provisioners never run.
    pub rehearsal: bool,
    /// Once set, nothing new starts. What is under way finishes and is recorded.
    pub stop: Arc<AtomicBool>,
}

/// A configuration with its providers. What it learns in one phase it keeps for the next.
pub struct Engine<'a> {
    config: &'a Config,
    graph: Graph,
    providers: &'a Providers,
    settings: Settings,
    /// By node.
    resources: Vec<OnceLock<Result<resource::Matched, Diagnostics>>>,
    sessions: driver::Sessions,
    removed: plan::RemovedBlocks<'a>,
    trial: Option<&'a Trial<'a>>,
}

impl<'a> Engine<'a> {
    /// Fails when the configuration's references form a cycle.
    pub fn new(
        config: &'a Config,
        providers: &'a Providers,
        settings: Settings,
    ) -> Result<Self, Diagnostics> {
        for block in config.modules.iter().flat_map(|module| module.resources.values()) {
            providers.get(&block.provider.source).inspect(|provider| provider.warm_up());
        }
        let graph = Graph::new(config)?;
        let resources = graph.nodes.iter().map(|_| OnceLock::new()).collect();
        Ok(Self {
            config,
            graph,
            providers,
            settings,
            resources,
            sessions: driver::Sessions::default(),
            removed: plan::removed_blocks(config),
            trial: None,
        })
    }

    pub fn providers(&self) -> &'a Providers {
        self.providers
    }
}

/// No invariant spans a lock here, so one that a panicking thread held is still good.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
