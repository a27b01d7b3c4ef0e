//! Takes each file through its runs, and then destroys what they made.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Instant, SystemTime};

use terrane_address::{Mode, ObjectAddress};
use terrane_config::inputs::Given;
use terrane_config::{Config, Root, Stage};
use terrane_engine::{Providers, Settings};
use terrane_hcl::{Diagnostic, Diagnostics, Sources};
use terrane_plan::testing::{Event, FileResult, Product, RunResult, Status};
use terrane_state::{State, Store};

use crate::execute::{Executed, Setup};
use crate::mock::Mocks;
use crate::model::{FileVariable, Run, TestFile};
use crate::names::{Names, subject};
use crate::order::{self, Step};
use crate::{Loader, Suite, lint};

pub struct Runner<'a> {
    pub loader: Loader<'a>,
    pub root: &'a Config,
    /// Those of the root module and of the suite's modules.
    pub providers: &'a Providers,
    /// Called for each run and each clean-up, neither of which an interrupt cuts short.
    pub settings: &'a dyn Fn() -> Settings,
    /// Once set, the runs that have not started are skipped.
    pub stop: &'a AtomicBool,
    pub live: LiveStates,
    pub report: &'a mut dyn FnMut(Event<'_>, &Sources),
}

/// The states of the file under way, by key, for another thread to read if the program must exit.
#[derive(Clone, Default)]
pub struct LiveStates(Arc<Mutex<BTreeMap<String, Arc<Store>>>>);

impl LiveStates {
    fn stores(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Store>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn store(&self, key: &str) -> Arc<Store> {
        let empty = || Arc::new(Store::in_memory(State::default()));
        self.stores().entry(key.to_owned()).or_insert_with(empty).clone()
    }

    /// What has been created and not yet destroyed.
    pub fn objects(&self) -> Vec<ObjectAddress> {
        self.stores().values().flat_map(|store| managed(&store.state())).collect()
    }
}

fn managed(state: &State) -> Vec<ObjectAddress> {
    let addresses = state.objects.keys();
    addresses.filter(|it| it.instance.resource.mode == Mode::Managed).cloned().collect()
}

/// One file on its way.
struct Progress<'a> {
    file: &'a TestFile,
    names: Names<'a>,
    result: FileResult,
    /// The last run to apply to each state, in the order in which the states were last used.
    applied: Vec<Setup<'a>>,
}

impl Progress<'_> {
    fn note(&mut self, diagnostics: Diagnostics) {
        if diagnostics.has_errors() {
            self.result.status = Status::Error;
        }
        self.result.diagnostics.append(diagnostics);
    }
}

impl Runner<'_> {
    /// Fails only before anything has run.
    pub fn run(&mut self, suite: &Suite) -> Result<Vec<FileResult>, Diagnostics> {
        let outside = self.loader.given;
        let mut inside = outside.clone();
        if !suite.dir.as_os_str().is_empty() {
            let errors = inside.read_automatic(self.loader.files, &suite.dir);
            if errors.has_errors() {
                return Err(errors);
            }
        }
        let names = |file: &TestFile| file.runs.iter().map(|run| run.name.clone()).collect();
        let found: Vec<_> = suite.files.iter().map(|file| (&*file.path, names(file))).collect();
        self.tell(Event::Found(&found));
        let mut results = Vec::new();
        for file in &suite.files {
            let is_inside = Path::new(&file.path).parent() == Some(&suite.dir);
            results.push(self.file(file, if is_inside { &inside } else { outside }));
        }
        self.tell(Event::Finished(&results));
        Ok(results)
    }

    fn tell(&mut self, event: Event<'_>) {
        (self.report)(event, &self.loader.files.sources);
    }

    fn file(&mut self, file: &TestFile, given: &Given) -> FileResult {
        let path = &*file.path;
        self.tell(Event::FileStarted { path });
        let status = if file.runs.is_empty() { Status::Pass } else { Status::Skip };
        let mut progress = Progress {
            file,
            names: Names::new(file, given, self.loader.files.sources.clone()),
            result: FileResult { path: path.to_owned(), status, ..FileResult::default() },
            applied: Vec::new(),
        };
        progress.note(lint::file(file, self.root));
        // Nothing is created for a file that could not get through its runs.
        let is_faulty = |run: &&Run| lint::run(file, run, run.config(self.root)).has_errors();
        let steps = match file.runs.iter().find(is_faulty) {
            Some(run) => Ok(vec![Step::Run(run)]),
            None => order::of(file, self.root).map_err(|cycle| progress.note(cycle.into())),
        };
        for step in steps.unwrap_or_default() {
            let halted =
                progress.result.status == Status::Error || self.stop.load(Ordering::Relaxed);
            match step {
                Step::Run(run) => self.take_turn(&mut progress, run, halted),
                Step::Variable(..) if halted => {}
                Step::Variable(name, variable) => {
                    if let FileVariable::Set(entry) = variable {
                        progress.note(progress.names.undefined(entry));
                    }
                    let defined = progress.names.define(name, variable);
                    progress.note(defined.err().unwrap_or_default());
                }
            }
        }
        if !progress.result.runs.is_empty() {
            self.tear_down(&mut progress);
        }
        self.tell(Event::FileFinished(&progress.result));
        progress.result
    }

    fn take_turn<'f>(&mut self, progress: &mut Progress<'f>, run: &'f Run, skip: bool) {
        let path = &*progress.file.path;
        let (started, clock) = (SystemTime::now(), Instant::now());
        let store = self.live.store(&run.state_key);
        let mut executed = Executed::default();
        if !skip {
            self.tell(Event::RunStarted { path, run: &run.name });
            executed = self.execute(progress, run, &store);
        }
        let Executed { status, mut diagnostics, file_errors, outputs, plan, applied } = executed;
        progress.note(file_errors);
        progress.result.status = progress.result.status.max(status);
        progress.names.runs.extend(outputs.map(|outputs| (run.name.clone(), outputs)));
        // Validation, the plan and the apply repeat one another's warnings.
        let mut seen = HashSet::new();
        diagnostics.retain(|it| it.is_error() || seen.insert((it.subject, it.to_string())));
        let result = RunResult {
            name: run.name.clone(),
            status,
            diagnostics,
            time: (status != Status::Skip).then(|| (started, clock.elapsed())),
        };
        let state = applied.then(|| store.state());
        let product = plan.as_ref().map(Product::Plan).or(state.as_deref().map(Product::State));
        self.tell(Event::RunFinished { path, result: &result, product });
        progress.result.runs.push(result);
    }

    fn execute<'f>(
        &mut self,
        progress: &mut Progress<'f>,
        run: &'f Run,
        store: &Store,
    ) -> Executed {
        let (file, config) = (progress.file, run.config(self.root));
        let mut diagnostics = lint::run(file, run, config);
        if diagnostics.has_errors() {
            return Executed::failed(diagnostics);
        }
        diagnostics.extend(run.variables.values().flat_map(|it| progress.names.undefined(it)));
        diagnostics.extend(unused_variables(run, config));
        let mut executed = match self.set_up(progress, run) {
            Err(refusal) => *refusal,
            Ok(setup) => {
                let executed = setup.execute(store, self.providers, (self.settings)());
                let states = &mut progress.applied;
                let earlier = states.iter().position(|it| it.run.state_key == run.state_key);
                let earlier = earlier.map(|position| states.remove(position));
                states.extend(executed.applied.then_some(setup).or(earlier));
                executed
            }
        };
        diagnostics.append(&mut executed.diagnostics);
        Executed { diagnostics, ..executed }
    }

    fn set_up<'f>(
        &mut self,
        progress: &Progress<'f>,
        run: &'f Run,
    ) -> Result<Setup<'f>, Box<Executed>> {
        let Progress { file, names, .. } = progress;
        let outline = run.config(self.root);
        let providers = file.providers_for(run, outline);
        let references: Vec<_> = providers.iter().flat_map(|(_, it)| it.references()).collect();
        let provider_names = names
            .for_providers(&references)
            .map_err(|file_errors| Executed { file_errors, ..Executed::default() })?;
        let inputs = names.inputs(run, outline).map_err(Executed::failed)?;
        let mocks = Mocks::new(file, run, outline, names, &self.loader.files.sources)
            .map_err(Executed::failed)?;
        let providers =
            providers.iter().map(|&(local, it)| (local.clone(), it.body.clone(), it.header));
        let root = Root { dir: None, providers: providers.collect() };
        let config =
            self.loader.load(&file.path, run, Stage::Plan, root).map_err(Executed::failed)?;
        Ok(Setup {
            file: file.id,
            run,
            assertion_names: names.bind(run.asserted(), &inputs),
            config: Config { inputs, ..config },
            mocks,
            provider_names,
        })
    }

    fn tear_down(&mut self, progress: &mut Progress<'_>) {
        let path = &*progress.file.path;
        self.tell(Event::TearingDown { path });
        while let Some(mut setup) = progress.applied.pop() {
            let (run, store) = (&setup.run.name, self.live.store(&setup.run.state_key));
            if managed(&store.state()).is_empty() {
                continue;
            }
            self.tell(Event::Destroying { path, run });
            let errors = &setup.destroy(&store, self.providers, (self.settings)());
            let left = &managed(&store.state());
            if errors.has_errors() || !left.is_empty() {
                progress.result.status = Status::Error;
                self.tell(Event::LeftBehind { path, run, errors, left });
            }
        }
        self.live.stores().clear();
    }
}

fn unused_variables(run: &Run, config: &Config) -> Vec<Diagnostic> {
    let asserted: HashSet<_> = run.asserted().filter_map(subject).collect();
    let is_used =
        |name| config.root().variables.contains_key(name) || asserted.contains(&("var", name));
    let unused = run.variables.values().filter(|entry| !is_used(&entry.name));
    let warning = |entry: &terrane_hcl::Attribute| {
        let detail = format!("The module under test declares no variable {:?}.", entry.name);
        Diagnostic::warning("Value for undeclared variable", detail).at(entry.expr.span)
    };
    unused.map(warning).collect()
}
