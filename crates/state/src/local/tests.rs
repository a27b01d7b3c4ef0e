use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use crate::{Backend, LocalBackend, LockError, LockInfo};

fn locked(path: &Path) -> LocalBackend {
    let mut backend = LocalBackend::new(path);
    backend.lock(&LockInfo::new("test", String::new())).unwrap();
    backend
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_lock_leaves_nothing_behind_and_stops_whoever_waited_on_its_empty_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut backend = locked(&folder.path().join("s"));
    assert_eq!(names(folder.path()), [".s.lock.info", "s"]);
    assert_eq!(backend.read().unwrap(), b"");
    let waiting = File::open(folder.path().join("s")).unwrap();
    backend.unlock().unwrap();
    assert_eq!(names(folder.path()), [""; 0]);
    assert!(std::io::read_to_string(waiting).unwrap().contains("replaced while you waited"));
}

#[test]
fn the_lock_and_the_inode_outlast_writes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s");
    let mut holder = locked(&path);
    let waiting = File::open(&path).unwrap();
    holder.write(b"the first").unwrap();
    holder.write(b"second").unwrap();
    let mut other = LocalBackend::new(&path);
    match other.lock(&LockInfo::default()) {
        Err(LockError::Held(Some(info))) => assert_eq!(info.operation, "test"),
        outcome => panic!("{outcome:?}"),
    }
    holder.unlock().unwrap();
    assert_eq!(names(folder.path()), ["s"]);
    assert_eq!(std::io::read_to_string(waiting).unwrap(), "second");
    assert_eq!(fs::metadata(&path).unwrap().mode() & 0o777, 0o600);
    other.lock(&LockInfo::default()).unwrap();
}

#[test]
fn a_write_follows_a_link_keeps_the_mode_and_backs_up_once() {
    let folder = tempfile::tempdir().unwrap();
    let (link, target) = (folder.path().join("s"), folder.path().join("target"));
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    symlink("target", &link).unwrap();
    let mut backend = LocalBackend::new(&link);
    backend.write(b"new").unwrap();
    backend.write(b"newer").unwrap();
    assert_eq!(names(folder.path()), ["s", "s.backup", "target"]);
    assert_eq!(fs::read(&target).unwrap(), b"newer");
    assert_eq!(fs::read(folder.path().join("s.backup")).unwrap(), b"old");
    assert_eq!(fs::metadata(&target).unwrap().mode() & 0o777, 0o640);
}

#[test]
fn a_file_removed_under_the_lock_is_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s");
    let mut backend = locked(&path);
    fs::remove_file(&path).unwrap();
    backend.write(b"new").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert!(LocalBackend::new(&path).lock(&LockInfo::default()).is_err());
}

#[test]
fn a_source_is_read_until_the_first_write() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("in");
    fs::write(&source, "old").unwrap();
    let mut backend = LocalBackend::new(folder.path().join("sub/out")).with_source(source.clone());
    assert_eq!(backend.read().unwrap(), b"old");
    backend.write(b"new").unwrap();
    assert_eq!(backend.read().unwrap(), b"new");
    assert_eq!(fs::read(source).unwrap(), b"old");
}

#[test]
fn a_backup_that_cannot_be_written_leaves_the_last_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("s"), "old").unwrap();
    fs::write(path("s.backup"), "older").unwrap();
    fs::create_dir(path(".s.backup.new")).unwrap();
    assert!(LocalBackend::new(path("s")).write(b"new").is_err());
    assert_eq!(["s", "s.backup"].map(|it| fs::read_to_string(path(it)).unwrap()), ["old", "older"]);
}
