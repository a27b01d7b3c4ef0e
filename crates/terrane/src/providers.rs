//! Which provider serves each source.

use std::sync::Arc;

use terrane_address::{Mode, ProviderSource};
use terrane_config::Config;
use terrane_engine::{Builtin, Providers, RemoteStates};
use terrane_install::providers::are_twins;
use terrane_provider::{Provider, Schema};
use terrane_state::State;

use crate::app::{App, Result};
use crate::{backend, installed, rehearsal};

impl App {
    /// The providers that the configuration or the state needs.
    pub fn providers(&self, config: &Config, state: &State) -> Result<Providers> {
        let is_embedded = |source: &_| self.rehearsal && rehearsal::is_google(source);
        let mut packages = installed::to_install(config, state);
        packages.retain(|source, _| !is_embedded(source));
        let plugins = self.plugins(&packages)?;
        let google = std::cell::LazyCell::new(rehearsal::google);
        let provider = |source: &ProviderSource| -> Option<Arc<dyn Provider>> {
            if *source == ProviderSource::builtin() {
                let remote_states: RemoteStates = if self.rehearsal {
                    Arc::new(rehearsal::remote_state)
                } else {
                    Arc::new(backend::remote_state)
                };
                return Some(Arc::new(Builtin::new(remote_states)));
            }
            if is_embedded(source) {
                return Some((*google).clone());
            }
            let twin = || {
                plugins
                    .iter()
                    .find_map(|(other, plugin)| are_twins(source, other).then_some(plugin))
            };
            Some(plugins.get(source).or_else(twin)?.clone())
        };
        let required = installed::requirements(config, state);
        Ok(required.keys().filter_map(|source| Some((source.clone(), provider(source)?))).collect())
    }
}

pub fn schemas(
    providers: &Providers,
) -> impl Fn(&ProviderSource, Mode, &str) -> Option<Arc<Schema>> {
    |source, mode, type_name| providers.get(source)?.schema(mode, type_name)
}
