//! Which provider serves each source.

use std::cell::LazyCell;
use std::sync::Arc;

use terrane_address::{Mode, ProviderSource};
use terrane_config::Config;
use terrane_engine::{Builtin, Providers, RemoteStates};
use terrane_google::{Google, Transport};

use terrane_install::providers::are_twins;
use terrane_provider::{Provider, Schema};
use terrane_state::State;
use terrane_value::{Type, Value};

use crate::app::{App, Result, variable};
use crate::divided::Completed;
use crate::rehearsal::partial::{Confine, Partial, Shapes};
use crate::rehearsal::usage::Usage;
use crate::rehearsal::venue::Embedded;
use crate::rehearsal::versions::Pin;
use crate::rehearsal::{Rehearsal, given, is_google, plugins};
use crate::remote::Remote;
use crate::{account_references, backend, installed};

impl App {
    /// Whether the built-in provider stands in for Google's plugins.
    pub fn is_builtin(&self) -> bool {
        if self.is_rehearsal() { !self.args.is_off("builtin") } else { self.args.is_on("builtin") }
    }

    pub fn needs_plugin(&self, source: &ProviderSource, config: &Config, state: &State) -> bool {
        let completes = is_google(source) && !self.is_rehearsal();
        self.runs_plugin(source) || completes && has_type_not_built_in(source, config, state)
    }

    /// Whether the provider's plugin serves all its types.
    pub fn runs_plugin(&self, source: &ProviderSource) -> bool {
        match is_google(source) {
            true => !self.is_builtin(),
            false => !self.is_rehearsal() || plugins::runs(source),
        }
    }

    /// The built-in `google` and `google-beta`.
    pub fn google(&self, rehearsal: Option<&Rehearsal>) -> [Arc<Google>; 2] {
        let transport: Arc<dyn Transport> = match rehearsal.cloned() {
            Some(rehearsal) => Arc::new(Embedded { rehearsal, loading: false }),
            None => Arc::new(Remote::new(&Value::null(Type::Dynamic))),
        };
        let google = Google::new(transport, variable);
        let follows_official = !self.args.is_on("builtin");
        [false, true]
            .map(|beta| Arc::new(google.with(terrane_google::Options { beta, follows_official })))
    }

    /// The providers that the configuration or the state needs.
    pub fn providers(&self, config: &Config, state: &State) -> Result<Providers> {
        self.providers_for(config, state, self.rehearsal.as_ref())
    }

    pub fn providers_for(
        &self,
        config: &Config,
        state: &State,
        rehearsal: Option<&Rehearsal>,
    ) -> Result<Providers> {
        let remote_states: RemoteStates = match rehearsal {
            Some(rehearsal) => {
                let stacks = self.provide_given(rehearsal)?;
                self.ui.know_sources(&config.sources);
                Arc::new(move |_, kind, config, name| {
                    given::remote_state(&stacks, kind, config, name)
                })
            }
            None => {
                let encryption = self.encryption_of(config)?.clone();
                Arc::new(move |call, kind, config, name| {
                    backend::remote_state(&encryption, call, kind, config, name)
                })
            }
        };
        let required = installed::requirements(config, state);
        let google = LazyCell::new(|| self.google(rehearsal));
        if self.is_builtin() && required.keys().any(is_google) {
            self.ui.settle(account_references::check(config, &google[1]))?;
        }
        let mut packages = installed::to_install(config, state);
        packages.retain(|source, _| self.needs_plugin(source, config, state));
        let plugins = self.plugins(&packages, rehearsal)?;
        let real = |source: &ProviderSource| -> Option<Arc<dyn Provider>> {
            if source.is_builtin() {
                return (*source == ProviderSource::builtin())
                    .then(|| Arc::new(Builtin::new(remote_states.clone())) as _);
            }
            let twin =
                || plugins.iter().find_map(|(other, it)| are_twins(source, other).then_some(it));
            let plugin = plugins.get(source).or_else(twin).map(|it| it.clone() as _);
            if !is_google(source) || !self.is_builtin() {
                return plugin;
            }
            let built_in = google[usize::from(&*source.name != "google")].clone();
            Some(match plugin {
                Some(official) => Arc::new(Completed { built_in, official }),
                None => built_in,
            })
        };
        let providers = required.iter().filter_map(|(source, constraints)| {
            let real = real(source);
            let Some(rehearsal) = rehearsal.filter(|_| !source.is_builtin()) else {
                return real.map(|real| (source.clone(), real));
            };
            let is_embedded = is_google(source) && self.is_builtin();
            let knows_more = is_embedded && Pin::of(source, constraints).knows_more;
            let usage = Usage::of(config, state, source, |mode, name| {
                real.as_ref().is_none_or(|real| knows_more && real.schema(mode, name).is_none())
            });
            let venue = rehearsal.venue.clone();
            let confine: Confine = match &real {
                _ if plugins::is_kubernetes(source) => {
                    Box::new(move |config| plugins::confine_kubernetes(&venue, config))
                }
                _ if is_google(source) && !is_embedded => {
                    Box::new(|config| Some(plugins::confine_google(config)))
                }
                Some(real) if usage.is_empty() => return Some((source.clone(), real.clone())),
                _ => Box::new(|config| Some(config.clone())),
            };
            let shapes = Arc::new(Shapes { real, runs: plugins::acts_on, usage });
            Some((source.clone(), Arc::new(Partial { shapes, confine }) as _))
        });
        Ok(providers.collect())
    }
}

fn has_type_not_built_in(source: &ProviderSource, config: &Config, state: &State) -> bool {
    let blocks = config.modules.iter().flat_map(|module| module.resources.values());
    let written = blocks.map(|it| (&it.provider.source, &it.address));
    let kept = state.objects.iter().map(|(at, it)| (&it.provider.source, &at.instance.resource));
    written.chain(kept).any(|(of, it)| of == source && !Google::is_built_in(it.mode, &it.type_name))
}

pub fn schemas(
    providers: &Providers,
) -> impl Fn(&ProviderSource, Mode, &str) -> Option<Arc<Schema>> {
    |source, mode, type_name| providers.get(source)?.schema(mode, type_name)
}
