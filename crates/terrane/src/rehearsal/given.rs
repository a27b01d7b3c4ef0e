//! `-given`: what already exists in the user's cloud, as a folder to apply or a state to load.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use terrane_address::{ConfigResource, Mode, ObjectAddress};
use terrane_check::GIVEN;
use terrane_config::inputs::Given;
use terrane_config::{Config, Files, Stage};
use terrane_engine::{Engine, PlanOptions};
use terrane_google::Google;
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_provider::{Problem, Stored};
use terrane_state::{Attributes, LocalBackend, Object, State, Store};
use terrane_value::Value;

use super::venue::Embedded;
use super::{Rehearsal, create_private_dir, is_google};
use crate::app::{App, DEFAULT_WORKSPACE, Result, file_error, variable};
use crate::backend::Settings;

/// The given states, by the place where the real ones are kept.
pub type Stacks = BTreeMap<String, Arc<State>>;

impl App {
    /// Fills the cloud, the first time that it is asked.
    pub fn provide_given(&self, rehearsal: &Rehearsal) -> Result<Stacks> {
        if let Some(stacks) = rehearsal.stacks.get() {
            return Ok(stacks.clone());
        }
        let mut stacks = Stacks::new();
        for given in self.args.all("given") {
            let path = std::fs::canonicalize(given)
                .map_err(|error| file_error("read what is given", given, error))?;
            let (place, state) = match path.is_dir() {
                true => self.apply_given(rehearsal, &path, &stacks),
                false => self.read_named_state(&path).and_then(|(state, _)| {
                    rehearsal.load(&state, GIVEN)?;
                    Ok((path.display().to_string(), Arc::new(state)))
                }),
            }
            .map_err(|mut errors| {
                let detail = format!("The errors above are in {given}, which -given names.");
                errors.push(Diagnostic::error("What is given cannot be set up", detail));
                errors
            })?;
            stacks.insert(place, state);
        }
        Ok(rehearsal.stacks.get_or_init(|| stacks).clone())
    }

    /// Runs in the stack's folder, as the default caller, with a state of its own.
    fn apply_given(
        &self,
        rehearsal: &Rehearsal,
        dir: &Path,
        earlier: &Stacks,
    ) -> Result<(String, Arc<State>)> {
        let mut files = Files::on_disk(".");
        let values = self.given(&mut files)?;
        let store = match rehearsal.venue.dir() {
            Some(own) => self.given_store(own, dir)?,
            None => Store::in_memory(State::default()),
        };
        let inner = Rehearsal {
            caller: None,
            origin_prefix: GIVEN,
            stacks: earlier.clone().into(),
            ..rehearsal.clone()
        };
        let place = within(dir, || {
            let config = self.given_config(&values, &files)?;
            let providers = self.providers_for(&config, &store.state(), Some(&inner))?;
            let settings = self.settings_in(DEFAULT_WORKSPACE.into())?;
            let engine = Engine::new(&config, &providers, settings)?;
            let failures =
                |found: Diagnostics| if found.has_errors() { Err(found) } else { Ok(()) };
            failures(engine.validate())?;
            let (plan, found) = engine.plan(&store.state(), &PlanOptions::default(), &|_| ());
            failures(found)?;
            inner.expect(&plan);
            failures(engine.apply(&plan, &store, &|_| ()))?;
            let backend = config.root().backend.as_ref();
            let backend =
                backend.map_or_else(|| Ok(Settings::new("local")?), Settings::from_block)?;
            Ok(backend.place(DEFAULT_WORKSPACE))
        });
        store.close()?;
        Ok((place?, store.state()))
    }

    /// The stack's own values, under the caller's for the variables that it declares.
    fn given_config(&self, caller: &Given, caller_files: &Files) -> Result<Config> {
        let mut files = Files::on_disk(".");
        let mut values = Given::collect(&mut files, [], &[])?;
        let config = self.load_from(&mut files, &values, Stage::Plan)?;
        if config.files.is_empty() {
            return Err(Diagnostic::error("No configuration files", "It has no .tf file.").into());
        }
        let declared = &config.root().variables;
        for (name, input) in caller.allowing_strays().read(declared, &caller_files.sources).0 {
            values.set(name, input.value);
        }
        self.load_from(&mut files, &values, Stage::Plan)
    }

    fn given_store(&self, own: &Path, stack: &Path) -> Result<Store> {
        create_private_dir(own)?;
        // The name holds for as long as the two folders keep their places beside each other.
        let shared = own.components().zip(stack.components()).take_while(|(a, b)| a == b).count();
        let rest: PathBuf = stack.components().skip(shared).collect();
        let id = format!("{}/{}", own.components().count() - shared, rest.display());
        let file = own.join(format!("given-{:08x}.tfstate", crc32fast::hash(id.as_bytes())));
        self.open_file(LocalBackend::new(file), self.access("OperationTypeApply")?)
    }
}

impl Rehearsal {
    /// Puts a state's Google objects into the cloud.
    pub fn load(&self, state: &State, origin_prefix: &'static str) -> Result {
        let loading = Embedded {
            rehearsal: Self { caller: None, origin_prefix, ..self.clone() },
            loading: true,
        };
        let stable = Google::new(Arc::new(loading), variable);
        let beta = stable.with(terrane_google::Options { beta: true, ..Default::default() });
        let mut pending = in_order(state);
        // An old or hand-written state may lack dependencies, so what fails is tried again last.
        loop {
            let (count, mut errors) = (pending.len(), Diagnostics::new());
            pending.retain(|(address, object)| {
                let stored = match &object.attributes {
                    Attributes::Json(text) => Stored::Json(text),
                    Attributes::Flat(flat) => Stored::Flat(flat),
                };
                let google =
                    if &*object.provider.source.name == "google" { &stable } else { &beta };
                let loaded = google.load(&address.instance, object.schema_version, stored);
                let problems = loaded.problems.into_iter().filter(Problem::is_error);
                errors.extend(problems.map(|it| Diagnostic::error(it.summary, it.detail)));
                loaded.value.is_none()
            });
            match pending.len() {
                0 => return Ok(()),
                left if left == count => return Err(errors),
                _ => {}
            }
        }
    }
}

/// Functions and plugins read files relative to the process's folder.
fn within<T>(dir: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let enter = |dir: &Path| {
        std::env::set_current_dir(dir).map_err(|error| file_error("change directory", dir, error))
    };
    let home =
        std::env::current_dir().map_err(|error| file_error("find the folder", ".", error))?;
    enter(dir)?;
    let outcome = work();
    enter(&home)?;
    outcome
}

/// The Google objects that are built in, each after those that it depends on.
fn in_order(state: &State) -> Vec<(&ObjectAddress, &Arc<Object>)> {
    let mut objects: Vec<_> = state.objects.iter().collect();
    objects.retain(|(address, object)| {
        let resource = &address.instance.resource;
        resource.mode == Mode::Managed
            && is_google(&object.provider.source)
            && Google::is_built_in(resource.mode, &resource.type_name)
    });
    // A state lists indirect dependencies too, so whatever is depended on has fewer.
    let mut counts = HashMap::<ConfigResource, usize>::new();
    for (address, object) in &objects {
        let count = counts.entry(address.instance.config_resource()).or_default();
        *count = object.dependencies.len().max(*count);
    }
    objects.sort_by_cached_key(|(address, _)| counts[&address.instance.config_resource()]);
    objects
}

/// What `terraform_remote_state` finds in a rehearsal.
pub fn remote_state(
    stacks: &Stacks,
    kind: &str,
    config: &Value,
    workspace: &str,
) -> std::result::Result<State, Problem> {
    let unable = |detail| {
        Problem::error("Unable to read remote state", detail).at(terrane_value::Path::root())
    };
    let place = Settings::from_object(kind, config).map_err(|it| unable(it.detail.to_string()))?;
    let place = place.place(workspace);
    stacks.get(&place).map(|state| State::clone(state)).ok_or_else(|| {
        unable(format!(
            "A rehearsal reads no real state. Name the stack that keeps its state in {place} with \
             -given."
        ))
    })
}
