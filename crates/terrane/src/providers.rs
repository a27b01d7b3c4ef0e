//! Which provider serves each source.

use std::sync::Arc;

use terrane_address::{Mode, ProviderSource};
use terrane_config::Config;
use terrane_engine::{Builtin, Providers, RemoteStates};
use terrane_hcl::Diagnostic;
use terrane_provider::{Provider, Schema};
use terrane_state::State;

use crate::app::{App, Result};
use crate::{backend, installed, rehearsal};

impl App {
    /// The providers that the configuration or the state needs.
    pub fn providers(&self, config: &Config, state: &State) -> Result<Providers> {
        let required = installed::requirements(config, state);
        let google = std::cell::LazyCell::new(rehearsal::google);
        let provider = |source: &ProviderSource| -> Result<Arc<dyn Provider>> {
            if *source == ProviderSource::builtin() {
                let remote_states: RemoteStates = if self.rehearsal {
                    Arc::new(rehearsal::remote_state)
                } else {
                    Arc::new(backend::remote_state)
                };
                return Ok(Arc::new(Builtin::new(remote_states)));
            }
            if self.rehearsal && rehearsal::is_google(source) {
                return Ok((*google).clone());
            }
            self.executables(&[(source.clone(), required[source].clone())].into())?;
            let hint = if rehearsal::is_google(source) {
                " To rehearse on the embedded cloud, add -local."
            } else {
                ""
            };
            let detail = format!(
                "The provider {} is a plugin, and Terrane runs none.{hint}",
                source.short()
            );
            Err(Diagnostic::error("Unsupported provider", detail).into())
        };
        required.keys().map(|source| Ok((source.clone(), provider(source)?))).collect()
    }
}

pub fn schemas(
    providers: &Providers,
) -> impl Fn(&ProviderSource, Mode, &str) -> Option<Arc<Schema>> {
    |source, mode, type_name| providers.get(source)?.schema(mode, type_name)
}
