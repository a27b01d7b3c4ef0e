//! One pass over the configuration: the values found so far, and what went wrong.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use terrane_address::ObjectAddress;
use terrane_config::{Config, ModuleId};
use terrane_eval::Clock;
use terrane_hcl::{Diagnostic, Diagnostics, Severity};
use terrane_plan::{Activity, Event, Goal, Observer, id_of};
use terrane_value::Value;

use crate::checks::Checks;

use crate::ephemeral::{Leases, afterwards};
use crate::frame::{Frame, Frames};
use crate::resource::Prepared;
use crate::walk::{Failed, Walk};
use crate::{Engine, lock};

/// An empty error means that the cause is already reported.
pub type Outcome<T = ()> = Result<T, Diagnostics>;

pub struct Run<'a> {
    pub engine: &'a Engine<'a>,
    pub config: &'a Config,
    pub clock: Clock,
    pub goal: Goal,
    pub observer: Observer<'a>,
    pub checks: Checks,
    pub leases: Leases,
    /// By module.
    pub frames: Vec<OnceLock<Frames>>,
    pub instance_count: AtomicUsize,
    /// By node.
    creates_first: OnceLock<Vec<bool>>,
    diagnostics: Mutex<Vec<Diagnostic>>,
}

impl<'a> Run<'a> {
    pub fn new(engine: &'a Engine<'a>, clock: Clock, goal: Goal, observer: Observer<'a>) -> Self {
        Self {
            engine,
            config: engine.config,
            clock,
            goal,
            observer,
            checks: Checks::default(),
            leases: Leases::default(),
            frames: engine.config.modules.iter().map(|_| OnceLock::new()).collect(),
            instance_count: AtomicUsize::new(0),
            creates_first: OnceLock::new(),
            diagnostics: Mutex::default(),
        }
    }

    /// A block that `-target` leaves out makes no replacement create first.
    pub fn limit_to(&self, selected: &[bool]) {
        let graph = &self.engine.graph;
        self.creates_first.get_or_init(|| graph.creating_first(self.config, |id| selected[id]));
    }

    pub fn creates_first(&self, prepared: &Prepared<'_>) -> bool {
        self.creates_first.get().map_or(prepared.creates_first, |nodes| nodes[prepared.node])
    }

    pub fn is_validating(&self) -> bool {
        self.clock == Clock::Validate
    }

    /// A module's instances, once its call is expanded.
    pub fn frames(&self, module: ModuleId) -> &[Frame] {
        self.frames[module.0].get().map_or(&[], Frames::all)
    }

    pub fn report(&self, diagnostics: impl Into<Diagnostics>) {
        let diagnostics = diagnostics.into();
        if !diagnostics.is_empty() {
            lock(&self.diagnostics).extend(diagnostics);
        }
    }

    /// Fails on an error; mere warnings are reported.
    pub fn settle(&self, diagnostics: Diagnostics) -> Outcome {
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        self.report(diagnostics);
        Ok(())
    }

    /// The first steps stand for the graph's nodes. No ephemeral resource is left open.
    pub fn walk<J: Send>(
        &self,
        needs: &[&[usize]],
        start: impl Fn(usize) -> Outcome<Vec<J>> + Sync,
        work: impl Fn(J) -> Outcome + Sync,
    ) {
        let settings = &self.engine.settings;
        let ephemeral = self.engine.graph.ephemeral(self.config);
        let closing = afterwards(needs, &ephemeral);
        let closing_needs = closing.iter().map(|(_, needs)| &needs[..]);
        let start = |step: usize| match step.checked_sub(needs.len()) {
            None => start(step),
            Some(extra) => self.close_ephemeral(closing[extra].0).map(|()| Vec::new()),
        };
        let in_turn = settings.applies_in_turn && matches!(self.clock, Clock::Apply(_));
        Walk {
            needs: &needs.iter().copied().chain(closing_needs).collect::<Vec<_>>(),
            parallelism: if in_turn { 1 } else { settings.parallelism },
            stop: &settings.stop,
            start: &|step| self.guard(|| start(step)),
            work: &|job| self.guard(|| work(job)),
        }
        .run();
        // A failure or an interrupt skips closing steps.
        for node in ephemeral {
            self.guard(|| self.close_ephemeral(node)).ok();
        }
        if settings.stop.load(Ordering::Relaxed) && !self.has_errors() {
            self.report(Diagnostic::error(
                "Operation cancelled",
                "Terrane was interrupted before it finished.",
            ));
        }
    }

    /// A bug of ours stops the run, but must not keep the state from being saved.
    fn guard<T>(&self, task: impl FnOnce() -> Outcome<T>) -> Result<T, Failed> {
        let outcome = catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|_| {
            self.engine.settings.stop.store(true, Ordering::Relaxed);
            Err(Diagnostic::error("Internal error", "Terrane met a bug of its own and stopped.")
                .into())
        });
        outcome.map_err(|diagnostics| {
            self.report(diagnostics);
            Failed
        })
    }

    /// Tells the observer about `task`, which yields the object that it leaves behind.
    pub fn observe<T>(
        &self,
        address: &ObjectAddress,
        activity: Activity,
        id: Option<(&str, &str)>,
        task: impl FnOnce() -> Outcome<T>,
        object: impl FnOnce(&T) -> Option<&Value>,
    ) -> Outcome<T> {
        (self.observer)(Event::Started { address, activity, id });
        let began = Instant::now();
        let outcome = task();
        let elapsed = began.elapsed();
        (self.observer)(match &outcome {
            Ok(result) => {
                Event::Finished { address, activity, id: object(result).and_then(id_of), elapsed }
            }
            Err(_) => Event::Failed { address, activity, elapsed },
        });
        outcome
    }

    pub fn has_errors(&self) -> bool {
        lock(&self.diagnostics).iter().any(Diagnostic::is_error)
    }

    /// In source order, warnings first, so that scheduling never shows.
    pub fn take_diagnostics(&self) -> Diagnostics {
        let mut found = std::mem::take(&mut *lock(&self.diagnostics));
        found.sort_by_cached_key(|d| {
            (d.is_error(), d.subject, d.address.clone(), d.detail.clone(), d.values.clone())
        });
        let mut seen = HashSet::new();
        found.retain(|d| {
            let address = d.address.clone().filter(|_| d.severity == Severity::Error);
            seen.insert((d.subject, d.summary.clone(), d.detail.clone(), address))
        });
        found.into()
    }
}

/// Runs every item, and fails with all their errors.
pub fn for_all<T>(
    items: impl IntoIterator<Item = T>,
    mut task: impl FnMut(T) -> Outcome,
) -> Outcome {
    let failures: Vec<Diagnostics> =
        items.into_iter().filter_map(|item| task(item).err()).collect();
    if failures.is_empty() { Ok(()) } else { Err(failures.into_iter().flatten().collect()) }
}

pub fn as_warnings(diagnostics: Diagnostics) -> Diagnostics {
    let soften = |mut diagnostic: Diagnostic| {
        diagnostic.severity = Severity::Warning;
        diagnostic
    };
    diagnostics.into_iter().map(soften).collect()
}
