use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use terrane_address::ObjectAddress;
use terrane_value::{Number, Value};

use crate::file::tests::{address, object};
use crate::{
    Access, Adoption, LocalBackend, Object, Operation, Options, Output, Revision, State, Store,
};

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn try_open(&self, access: Access) -> super::Result<Store> {
        let options = Options {
            access,
            journal: self.path("journal"),
            rescue: self.path("errored.tfstate"),
            cipher: None,
        };
        Store::open(Box::new(LocalBackend::new(self.path("state"))), options)
    }

    fn open(&self) -> Store {
        self.try_open(locked()).unwrap()
    }

    fn stored(&self, name: &str) -> (State, Revision) {
        State::decode(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    /// An apply that has created `a.done` and is creating `a.pending`.
    fn applying(&self) -> Store {
        let store = self.open();
        store.begin(State::clone(&store.state())).unwrap();
        create(&store, "a.done");
        intend(&store, "a.refused");
        store.abandon(&address("a.refused"));
        intend(&store, "a.pending");
        store
    }
}

fn locked() -> Access {
    Access::Locked { operation: "test".into(), timeout: Duration::ZERO }
}

fn intend(store: &Store, name: &str) {
    let adoption = Adoption { import_id: Some(format!("id of {name}")), replaces: false };
    store.intend(&address(name), Operation::Create(adoption)).unwrap();
}

fn strays(store: &Store) -> Vec<String> {
    let named = |(address, Adoption { import_id, .. })| import_id.unwrap_or(format!("{address}"));
    store.strays().into_iter().map(named).collect()
}

fn create(store: &Store, name: &str) {
    intend(store, name);
    store.record(&[(address(name), Some(object("id")))]).unwrap();
}

fn finish(store: &Store) -> super::Result {
    store.finish(BTreeMap::new(), Vec::new())
}

fn state_of(names: &[&str]) -> State {
    State {
        objects: names.iter().map(|name| (address(name), object("id"))).collect(),
        ..State::default()
    }
}

fn listed(state: &State) -> Vec<String> {
    state.objects.keys().map(ToString::to_string).collect()
}

fn summaries(store: &Store) -> Vec<&str> {
    store.warnings().iter().map(|warning| &*warning.summary).collect()
}

const RECOVERED: &str = "Recovered from an interrupted apply";
const NOT_RECOVERED: &str = "An interrupted apply was not recovered";

#[test]
fn threads_record_and_a_finish_stores_once() {
    let folder = Folder::new();
    let store = folder.open();
    assert!(!store.exists());
    store.begin(State::default()).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let store = &store;
            scope.spawn(move || {
                (0..4).for_each(|index| create(store, &format!("a.t{thread}[{index}]")))
            });
        }
    });
    finish(&store).unwrap();
    let (state, revision) = folder.stored("state");
    assert_eq!((state.objects.len(), revision), (32, store.revision()));
    assert!(!folder.path("journal").exists());
}

#[test]
fn the_serial_rises_only_with_the_content() {
    let folder = Folder::new();
    let depending = |names: [&str; 2]| {
        let dependencies = names.map(|name| address(name).instance.config_resource()).into();
        let object = Arc::new(Object { dependencies, ..Object::clone(&object("id")) });
        State { objects: [(address("a.b"), object)].into(), ..State::default() }
    };
    let steps = [
        (State::default(), 1),
        (State::default(), 1),
        (depending(["a.x", "a.y"]), 2),
        (depending(["a.y", "a.x"]), 2),
    ];
    for (state, serial) in steps {
        let store = folder.open();
        store.begin(state).unwrap();
        finish(&store).unwrap();
        assert_eq!(folder.stored("state").1.serial, serial);
    }
    assert_eq!(folder.stored("state.backup").1, Revision { serial: 1, ..folder.stored("state").1 });
}

#[test]
fn a_crash_is_seen_by_readers_and_repaired_by_the_next_writer() {
    for snapshots in [false, true] {
        let folder = Folder::new();
        let store = folder.applying();
        if snapshots {
            store.shared.snapshot().unwrap();
            assert_eq!(listed(&folder.stored("state").0), ["a.done"]);
        }
        create(&store, "module.m[\"k\"].a.late");
        drop(store);

        let reader = folder.try_open(Access::ReadOnly).unwrap();
        assert_eq!(listed(&reader.state()), ["a.done", "module.m[\"k\"].a.late"]);
        assert_eq!(folder.path("state").exists(), snapshots);
        assert!(reader.replace(State::default()).is_err());

        let writer = folder.open();
        assert_eq!(summaries(&writer), [RECOVERED]);
        assert_eq!([strays(&reader), strays(&writer)], [["id of a.pending"]; 2]);
        assert!(folder.stored("state") == (State::clone(&reader.state()), reader.revision()));
        drop(writer);
        assert!(folder.open().warnings().is_empty());
    }
}

#[test]
fn every_cut_of_a_journal_recovers_a_state_that_existed() {
    let folder = Folder::new();
    let store = folder.open();
    store.replace(state_of(&["a.old"])).unwrap();
    store.begin(state_of(&["a.moved"])).unwrap();
    let deposed = ObjectAddress { deposed: Some("0000abcd".into()), ..address("a.moved") };
    store.record(&[(address("a.moved"), None), (deposed, Some(object("id")))]).unwrap();
    drop(store);
    let journal = fs::read(folder.path("journal")).unwrap();
    let mut seen = Vec::new();
    for length in 0..=journal.len() {
        fs::write(folder.path("journal"), &journal[..length]).unwrap();
        seen.push(listed(&folder.try_open(Access::ReadOnly).unwrap().state()));
    }
    seen.dedup();
    assert_eq!(seen, [["a.old"], ["a.moved"], ["a.moved (deposed object 0000abcd)"]]);
}

#[test]
fn a_journal_is_kept_aside_when_someone_else_has_written_the_state() {
    let folder = Folder::new();
    for (serial, kept) in [(1, "journal.kept"), (2, "journal.2.kept")] {
        let store = folder.applying();
        let revision = Revision { serial, ..super::acquire(&store.shared.storage).next_revision() };
        // The run had announced this very serial, but its write never happened.
        store.shared.append_durably(&crate::journal::Entry::storing(serial, b"ours")).unwrap();
        drop(store);
        fs::write(folder.path("state"), state_of(&["a.theirs"]).encode(&revision)).unwrap();
        let store = folder.open();
        assert_eq!(summaries(&store), [NOT_RECOVERED]);
        assert_eq!(strays(&store), ["id of a.done", "id of a.pending"]);
        assert!(
            store.warnings()[0].detail.contains(kept)
                && store.warnings()[0].detail.contains("a.done")
        );
        assert_eq!(listed(&store.state()), ["a.theirs"]);
        assert!(folder.path(kept).exists() && !folder.path("journal").exists());
    }
}

#[test]
fn a_damaged_journal_is_used_up_to_the_damage_and_a_newer_one_is_refused() {
    let folder = Folder::new();
    drop(folder.applying());
    let journal = fs::read_to_string(folder.path("journal")).unwrap();
    fs::write(folder.path("journal"), journal.replace("journal 1", "journal 3")).unwrap();
    assert!(folder.try_open(locked()).err().unwrap().detail.contains("version 3"));
    fs::write(folder.path("journal"), journal.replace("a.refused", "a.flipped")).unwrap();
    let store = folder.open();
    assert_eq!(summaries(&store), [RECOVERED, "Damaged journal"]);
    assert!(folder.path("journal.kept").exists());
}

#[test]
fn a_running_apply_is_not_taken_for_a_crash() {
    let folder = Folder::new();
    let running = folder.applying();
    let refusal = folder.try_open(locked()).err().unwrap();
    assert!(refusal.detail.contains("\n  Operation: test\n"), "{refusal}");
    let unlocked = folder.try_open(Access::Unlocked).unwrap();
    assert!(unlocked.warnings().is_empty());
    assert!(
        unlocked.begin(State::default()).unwrap_err().detail.contains("Another apply is running")
    );
    std::thread::scope(|scope| {
        let patient = Access::Locked { operation: "test".into(), timeout: Duration::MAX };
        let waiter = scope.spawn(|| folder.try_open(patient).unwrap());
        finish(&running).unwrap();
        running.close().unwrap();
        assert_eq!(listed(&waiter.join().unwrap().state()), ["a.done"]);
    });
}

#[test]
fn a_failed_write_is_rescued() {
    let folder = Folder::new();
    fs::write(folder.path("errored.tfstate"), "earlier").unwrap();
    fs::create_dir(folder.path(".state.new")).unwrap();
    let error = finish(&folder.applying()).unwrap_err();
    assert!(error.detail.contains("errored.2.tfstate"), "{error}");
    let (rescued, revision) = folder.stored("errored.2.tfstate");
    assert_eq!(listed(&rescued), ["a.done"]);

    fs::remove_dir(folder.path(".state.new")).unwrap();
    let store = folder.open();
    assert_eq!(listed(&store.state()), ["a.done"]);
    assert!(store.revision().serial < revision.serial);
    store.adopt(rescued, revision.clone()).unwrap();
    assert_eq!(folder.stored("state").1, Revision { serial: revision.serial + 1, ..revision });
}

#[test]
fn a_damaged_state_is_left_untouched_and_unlocked() {
    let folder = Folder::new();
    fs::write(folder.path("state"), "{").unwrap();
    assert!(folder.try_open(locked()).err().unwrap().detail.contains("state, line 1, column 1"));
    assert_eq!(fs::read(folder.path("state")).unwrap(), b"{");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn an_output_that_cannot_be_stored_does_not_cost_the_objects() {
    let store = Store::in_memory(State::default());
    store.begin(State::default()).unwrap();
    create(&store, "a.b");
    let output = Output { value: Value::tuple([Number::INFINITY.into()]), sensitive: false };
    assert!(
        store
            .finish([("o".into(), output)].into(), Vec::new())
            .unwrap_err()
            .detail
            .contains("\"o\"")
    );
    assert!(store.exists() && *store.state() == state_of(&["a.b"]));
}

#[test]
fn a_stray_outlasts_runs_until_it_is_created_or_dismissed() {
    let ends: [fn(&Store); 3] = [
        |store| store.replace(state_of(&["a.pending"])).unwrap(),
        |store| assert_eq!(store.dismiss(|_, _| true).unwrap().len(), 1),
        |store| {
            store.begin(State::default()).unwrap();
            create(store, "a.pending");
            assert!(store.strays().is_empty());
            finish(store).unwrap();
        },
    ];
    for end in ends {
        let folder = Folder::new();
        finish(&folder.applying()).unwrap();
        finish(&folder.open()).unwrap();
        assert_eq!(strays(&folder.open()), ["id of a.pending"]);
        end(&folder.open());
        assert!(folder.open().strays().is_empty() && !folder.path("journal.strays").exists());
    }
}

#[test]
fn an_intent_without_an_id_is_still_read() {
    let folder = Folder::new();
    let intent = r#"{"intend":{"object":{"address":"a.old"},"operation":"create"}}"#;
    let checksum = crc32fast::hash(intent.as_bytes());
    fs::write(folder.path("journal"), format!("terrane journal 1\n{checksum:08x} {intent}\n"))
        .unwrap();
    assert_eq!(strays(&folder.open()), ["a.old"]);
}

#[test]
fn a_run_that_has_lost_its_lock_starts_nothing_and_overwrites_nothing() {
    for (has_begun, rival) in [(false, locked()), (true, locked()), (false, Access::Unlocked)] {
        let folder = Folder::new();
        folder.open().replace(state_of(&["a.old"])).unwrap();
        let ours = if has_begun { folder.applying() } else { folder.open() };
        if matches!(rival, Access::Locked { .. }) {
            fs::copy(folder.path("state"), folder.path("copy")).unwrap();
            fs::rename(folder.path("copy"), folder.path("state")).unwrap();
        }
        folder.try_open(rival).unwrap().replace(state_of(&["a.theirs"])).unwrap();
        let refusal = match has_begun {
            false => ours.begin(State::default()),
            true => {
                ours.record(&[(address("a.late"), Some(object("id")))]).unwrap();
                assert!(ours.shared.snapshot().is_err());
                ours.intend(&address("a.done"), Operation::Update)
            }
        };
        assert!(refusal.unwrap_err().detail.contains("someone else has changed it"));
        assert!(finish(&ours).is_err() || !has_begun);
        assert_eq!(listed(&folder.stored("state").0), ["a.theirs"]);
    }
}
