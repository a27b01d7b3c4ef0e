//! The one owner of a state during a command.

mod compare;
mod recovery;
mod storage;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use terrane_address::{Name, ObjectAddress};
use terrane_hcl::{Diagnostic, Diagnostics};
use terrane_value::{Type, Value, json};

use crate::journal::{Edit, Entry, Journal, write_strays};
use crate::local::remove_if_present;
use crate::{
    Adoption, Backend, CheckResult, Cipher, Object, Operation, Output, Revision, State, Strays,
};
use storage::Storage;

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// The least time between snapshots.
const SNAPSHOT_PAUSE: Duration = Duration::from_secs(1);
/// A pause also lasts this many times as long as the last snapshot took. That keeps snapshots to a
/// fixed share of an apply, however large the state.
const PAUSE_PER_WORK: u32 = 20;
/// About what a snapshot takes for each object. The first one has no last one to go by.
const WORK_PER_OBJECT: Duration = Duration::from_micros(10);

#[derive(Debug, Clone)]
pub struct Options {
    pub access: Access,
    /// Must be the same for every run on this state, and differ from every other state's.
    pub journal: PathBuf,
    /// Where the state goes when the backend will not take it: `errored.tfstate`.
    pub rescue: PathBuf,
    pub cipher: Option<Arc<dyn Cipher>>,
}

#[derive(Debug, Clone)]
pub enum Access {
    /// Takes no lock and writes nothing.
    ReadOnly,
    /// `-lock=false`.
    Unlocked,
    /// `operation` is shown to whoever finds the lock held.
    Locked { operation: String, timeout: Duration },
}

/// Dropping it releases the lock. The journal of an unfinished apply stays for the next run.
pub struct Store {
    shared: Arc<Shared>,
    /// None for a state that lives only in memory.
    options: Option<Options>,
    warnings: Diagnostics,
    /// Dropping the sender stops the thread.
    snapshots: Mutex<Option<(Sender<()>, JoinHandle<()>)>>,
}

/// `storage` is always locked first.
struct Shared {
    storage: Mutex<Storage>,
    live: Mutex<Live>,
}

#[derive(Default)]
struct Live {
    state: Arc<State>,
    /// Written under the same lock as `state`, so that both see edits in one order.
    journal: Option<Arc<Journal>>,
    /// Those of earlier runs.
    inherited: Strays,
    /// This run's creates that have no result.
    creating: BTreeMap<ObjectAddress, Adoption>,
    /// Someone else has the state now, so no operation may start.
    ousted: Option<Diagnostic>,
}

impl Store {
    /// Locks and reads the state, and recovers from an apply that was cut short.
    pub fn open(backend: Box<dyn Backend>, options: Options) -> Result<Self> {
        let mut store =
            Self::new(Storage::new(Some(backend)), State::default(), Some(options.clone()));
        let mut storage = acquire(&store.shared.storage);
        storage.cipher.clone_from(&options.cipher);
        if let Access::Locked { operation, timeout } = &options.access {
            storage.lock(operation, *timeout)?;
        }
        let bytes = storage.load()?;
        let (warnings, strays) =
            recovery::recover(&mut storage, &bytes, &options.journal, store.writable().is_ok())?;
        store.warnings = warnings;
        store.live().inherited = strays;
        store.live().state = storage.stored.clone().unwrap_or_default();
        drop(storage);
        Ok(store)
    }

    /// A store that touches no file.
    pub fn in_memory(state: State) -> Self {
        Self::new(Storage::new(None), state, None)
    }

    fn new(storage: Storage, state: State, options: Option<Options>) -> Self {
        let live = Mutex::new(Live { state: Arc::new(state), ..Live::default() });
        let shared = Arc::new(Shared { storage: Mutex::new(storage), live });
        Self { shared, options, warnings: Diagnostics::new(), snapshots: Mutex::default() }
    }

    fn live(&self) -> MutexGuard<'_, Live> {
        acquire(&self.shared.live)
    }

    /// What recovery found. A store that can write is the last to know, so always show these.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// What this run and earlier ones may have created without the state knowing.
    pub fn strays(&self) -> Strays {
        let live = self.live();
        live.inherited.iter().cloned().chain(live.creating.clone()).collect()
    }

    /// Forgets the chosen strays of earlier runs, and gives them.
    pub fn dismiss(&self, is_chosen: impl Fn(&ObjectAddress, &Adoption) -> bool) -> Result<Strays> {
        self.writable()?;
        let chosen: Strays = self
            .live()
            .inherited
            .extract_if(.., |(address, how)| is_chosen(address, how))
            .collect();
        if !chosen.is_empty() {
            self.save_strays()?;
        }
        Ok(chosen)
    }

    /// The state as it is now. Later edits do not show in it.
    pub fn state(&self) -> Arc<State> {
        self.live().state.clone()
    }

    pub fn object(&self, address: &ObjectAddress) -> Option<Arc<Object>> {
        self.live().state.objects.get(address).cloned()
    }

    /// Of the state as last read or stored.
    pub fn revision(&self) -> Revision {
        acquire(&self.shared.storage).revision.clone()
    }

    /// Where the state is kept: for a local one, its path.
    pub fn location(&self) -> String {
        acquire(&self.shared.storage).location()
    }

    /// Whether there is a stored state, even an empty one.
    pub fn exists(&self) -> bool {
        acquire(&self.shared.storage).stored.is_some()
    }

    /// Starts an apply from a plan's prior state.
    pub fn begin(&self, prior: State) -> Result {
        self.writable()?;
        let mut storage = acquire(&self.shared.storage);
        // A plan can wait long for its approval.
        storage.check_undisturbed()?;
        let mut live = self.live();
        if let Some(Options { journal: path, .. }) = &self.options {
            let failed = |error| journal_error(path, &error);
            let journal =
                Journal::create(path, &storage.revision, &storage.lineage, storage.cipher.clone())
                    .map_err(failed)?;
            let stored = storage.stored.clone().unwrap_or_default();
            journal.append(&Entry::record(&compare::edits(&stored, &prior))).map_err(failed)?;
            let (shared, (stop, stopped)) = (self.shared.clone(), mpsc::channel());
            let thread = thread::Builder::new().stack_size(terrane_hcl::STACK_SIZE);
            let thread = thread.spawn(move || shared.take_snapshots(&stopped)).map_err(failed)?;
            *acquire(&self.snapshots) = Some((stop, thread));
            live.journal = Some(Arc::new(journal));
        }
        live.state = Arc::new(prior);
        Ok(())
    }

    /// Notes that an operation is about to start, and blocks until that is durable. After an error
    /// it must not start. A [`Store::record`] of the same address ends the intent. A create
    /// whose intent is never ended leaves a stray.
    pub fn intend(&self, address: &ObjectAddress, operation: Operation) -> Result {
        self.live().ousted.clone().map_or(Ok(()), Err)?;
        self.shared.append_durably(&Entry::intend(address, &operation))?;
        if let Operation::Create(adoption) = operation {
            self.live().creating.insert(address.clone(), adoption);
        }
        Ok(())
    }

    /// Ends an intent whose operation left nothing to record.
    pub fn abandon(&self, address: &ObjectAddress) {
        let mut live = self.live();
        live.creating.remove(address);
        // If this is lost, recovery merely names one stray too many.
        let _ = live.append(&Entry::abandon(address));
    }

    /// Puts or removes objects, all or none of which survive a crash. The edits take effect even
    /// when the journal fails, so that [`Store::finish`] can still save them.
    pub fn record(&self, edits: &[(ObjectAddress, Option<Arc<Object>>)]) -> Result {
        let entry = self.options.as_ref().map(|_| Entry::record(edits));
        let mut live = self.live();
        apply_edits(Arc::make_mut(&mut live.state), edits.iter().cloned());
        for (address, _) in edits {
            // The name was free, so an earlier attempt did not take it.
            let named = live.creating.remove_entry(address).filter(|it| it.1.import_id.is_some());
            if let Some(created) = named {
                live.inherited.remove(&created);
            }
        }
        entry.map_or(Ok(()), |entry| live.append(&entry).map(drop))
    }

    /// Ends an apply, whether or not it succeeded: stores the state and removes the journal.
    pub fn finish(&self, mut outputs: BTreeMap<Name, Output>, checks: Vec<CheckResult>) -> Result {
        self.writable()?;
        self.stop_snapshots();
        let unfit: Vec<_> =
            outputs.extract_if(.., |_, output| !is_storable(&output.value)).collect();
        {
            let mut live = self.live();
            let state = Arc::make_mut(&mut live.state);
            (state.outputs, state.checks) = (outputs, compare::sorted(checks));
        }
        let saved = self.save();
        let journal = self.live().journal.take();
        saved?;
        if let Some(journal) = journal {
            self.save_strays()?;
            remove_if_present(&journal.path)
                .map_err(|error| journal_error(&journal.path, &error))?;
        }
        let names: Vec<_> = unfit.iter().map(|(name, _)| format!("{name:?}")).collect();
        let detail = "A state cannot hold a value that is infinite, unknown or nested over 60 levels \
                      deep. It was saved without";
        match &*names.join(", ") {
            "" => Ok(()),
            names => Err(Diagnostic::error(
                "Failed to store an output value",
                format!("{detail} {names}."),
            )),
        }
    }

    /// Stores the result of a command that edits the state.
    pub fn replace(&self, state: State) -> Result {
        self.writable()?;
        self.live().state = Arc::new(state);
        self.save()
    }

    /// Stores a state from elsewhere as the successor of `revision`, whatever the store's own was.
    pub fn adopt(&self, state: State, revision: Revision) -> Result {
        self.writable()?;
        let mut storage = acquire(&self.shared.storage);
        if storage.revision != revision {
            storage.stored = None;
            storage.continue_from(revision);
        }
        drop(storage);
        self.replace(state)
    }

    /// Releases the lock, as dropping does, but reports a failure.
    pub fn close(&self) -> Result {
        self.stop_snapshots();
        self.live().journal = None;
        acquire(&self.shared.storage).unlock()
    }

    fn writable(&self) -> Result {
        match &self.options {
            Some(Options { access: Access::ReadOnly, .. }) => Err(Diagnostic::error(
                "Failed to save the state",
                "It was opened only for reading.",
            )),
            _ => Ok(()),
        }
    }

    fn save(&self) -> Result {
        match (self.shared.snapshot(), &self.options) {
            (Err(error), Some(options)) => {
                let state = self.state();
                Err(acquire(&self.shared.storage).rescue(&state, &options.rescue, &error))
            }
            _ => Ok(()),
        }
    }

    fn save_strays(&self) -> Result {
        let Some(Options { journal, cipher, .. }) = &self.options else { return Ok(()) };
        write_strays(journal, &self.strays(), cipher.as_deref())
            .map_err(|error| journal_error(journal, &error))
    }

    fn stop_snapshots(&self) {
        let running = acquire(&self.snapshots).take();
        if let Some((stop, thread)) = running {
            drop(stop);
            let _ = thread.join();
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

impl Shared {
    fn append_durably(&self, entry: &Entry) -> Result {
        let appended = acquire(&self.live).append(entry)?;
        appended.map_or(Ok(()), |(journal, number)| {
            journal.sync(number).map_err(|error| journal_error(&journal.path, &error))
        })
    }

    fn take_snapshots(&self, stopped: &Receiver<()>) {
        let (mut ended, mut took) = (Instant::now(), Duration::ZERO);
        while stopped.recv_timeout(SNAPSHOT_PAUSE) == Err(RecvTimeoutError::Timeout) {
            let objects = acquire(&self.live).state.objects.len();
            let work = took.max(WORK_PER_OBJECT.mul_f64(objects as f64));
            if ended.elapsed() >= work * PAUSE_PER_WORK {
                let start = Instant::now();
                // The journal has everything, so only a failure of the final write is an error.
                let _ = self.snapshot();
                (ended, took) = (Instant::now(), start.elapsed());
            }
        }
    }

    /// Stores the state if it has changed. A broken journal is all the more reason to.
    fn snapshot(&self) -> io::Result<()> {
        let mut storage = acquire(&self.storage);
        let state = acquire(&self.live).state.clone();
        if !storage.holds(&state) {
            storage
                .write(&state, |serial, bytes| {
                    drop(self.append_durably(&Entry::storing(serial, bytes)))
                })
                .inspect_err(|error| {
                    if error.kind() == ErrorKind::ResourceBusy {
                        acquire(&self.live).ousted = Some(storage.disturbed(error));
                    }
                })?;
            let _ = acquire(&self.live).append(&Entry::stored());
        }
        Ok(())
    }
}

impl Live {
    /// Gives the journal, if there is one, and the entry's number in it.
    fn append(&self, entry: &Entry) -> Result<Option<(Arc<Journal>, u64)>> {
        let Some(journal) = &self.journal else { return Ok(None) };
        let number = journal.append(entry).map_err(|error| journal_error(&journal.path, &error))?;
        Ok(Some((journal.clone(), number)))
    }
}

fn journal_error(path: &Path, error: &io::Error) -> Diagnostic {
    let detail = match error.kind() {
        ErrorKind::AlreadyExists => {
            format!("Another apply is running, and writing {}.", path.display())
        }
        _ => format!("Cannot write {}: {error}.", path.display()),
    };
    Diagnostic::error("Failed to write the state's journal", detail)
}

fn apply_edits(state: &mut State, edits: impl IntoIterator<Item = Edit>) {
    for (address, object) in edits {
        match object {
            Some(object) => state.objects.insert(address, object),
            None => state.objects.remove(&address),
        };
    }
}

/// Whether the value can be written, and read again.
fn is_storable(value: &Value) -> bool {
    let text = json::encode(value, value.ty());
    text.is_ok_and(|text| json::decode(&text, value.ty()).is_ok())
        && Type::from_json(&value.ty().to_json()).is_ok()
}

/// A panic elsewhere must not keep the state from being saved.
pub(crate) fn acquire<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
