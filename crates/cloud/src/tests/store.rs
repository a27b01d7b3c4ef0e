use std::fs;
use std::path::Path;

use super::*;
use crate::StoreError;

fn open(path: &Path) -> Client {
    Client::of(Cloud::open(path, Options::default()).unwrap())
}

/// Files copied under a live cloud are what a killed process leaves behind.
#[test]
fn an_acknowledged_write_needs_no_shutdown_to_survive() {
    let (live, crashed) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::write(live.path().join("cloud.db"), "").unwrap();
    let client = open(&live.path().join("cloud.db"));
    client.create_network("main");
    client.create_subnetwork("apps", "10.0.0.0/24");
    for file in fs::read_dir(&live).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), crashed.path().join(file.file_name())).unwrap();
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    }
    let revived = open(&crashed.path().join("cloud.db")).cloud;
    assert_eq!(revived.objects().unwrap(), client.cloud.objects().unwrap());
}

#[test]
fn threads_and_separate_handles_share_a_store_without_losing_writes() {
    let folder = tempfile::tempdir().unwrap();
    let handles = [(); 2].map(|()| open(&folder.path().join("cloud.db")));
    std::thread::scope(|scope| {
        for client in handles.iter().chain(&handles) {
            scope.spawn(|| {
                client.send(
                    &format!("POST {SECRETS}?secretId=key"),
                    json!({"replication": {"automatic": {}}}),
                );
                for _ in 0..5 {
                    client.ok(
                        &format!("POST {SECRETS}/key:addVersion"),
                        json!({"payload": {"data": "eA=="}}),
                    );
                }
            });
        }
    });
    assert_eq!(items(&handles[0].get(&format!("{SECRETS}/key/versions"))["versions"]).len(), 20);
}

#[test]
fn newer_damaged_and_foreign_stores_are_refused_and_left_alone() {
    fn run(path: &Path, sql: &str) {
        rusqlite::Connection::open(path).unwrap().execute_batch(sql).unwrap();
    }
    fn edit(path: &Path, edit: fn(&mut Vec<u8>)) {
        let mut bytes = fs::read(path).unwrap();
        edit(&mut bytes);
        fs::write(path, bytes).unwrap();
    }
    let cases: [(fn(&Path), _); 6] = [
        (|path| run(path, "PRAGMA user_version = 2"), "format version 2"),
        (|path| run(path, "PRAGMA application_id = 7"), "another program"),
        (|path| run(path, "DROP TABLE links"), "is damaged"),
        (|path| fs::write(path, "not a database, only some text").unwrap(), "is damaged"),
        (|path| edit(path, |bytes| bytes.truncate(bytes.len() / 2)), "is damaged"),
        (|path| edit(path, |bytes| bytes[4096..8192].fill(0xff)), "is damaged"),
    ];
    for (spoil, words) in cases {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cloud.db");
        open(&path).create_secret("key");
        spoil(&path);
        let before = fs::read(&path).unwrap();
        let error = Cloud::open(&path, options()).err().unwrap().to_string();
        assert!(error.contains(words) && error.contains("cloud.db"), "{error}");
        assert!(before == fs::read(&path).unwrap(), "{words}: the file changed");
    }
    let folder = tempfile::tempdir().unwrap();
    let opened = Cloud::open(&folder.path().join("absent/cloud.db"), options());
    assert!(matches!(opened, Err(StoreError::Inaccessible { .. })));
}

#[test]
fn a_store_that_fails_later_answers_with_a_status_that_clients_do_not_retry() {
    let client = Client::new();
    client.create_secret("key");
    client.cloud.lock().connection.execute_batch("UPDATE objects SET body = '[]'").unwrap();
    let (code, reply) = client.send(&format!("GET {SECRETS}/key"), Value::Null);
    assert_eq!(code, 400);
    assert!(text(&reply["error"]["message"]).contains("store failed"), "{reply}");
}

#[test]
fn what_a_handle_has_seen_gives_way_to_the_writes_of_another() {
    let folder = tempfile::tempdir().unwrap();
    let [reader, writer] = [(); 2].map(|()| open(&folder.path().join("cloud.db")));
    let read = format!("GET {SECRETS}/key");
    reader.refuses(&read, Value::Null, "404 NOT_FOUND: key");
    writer.ok(&format!("POST {SECRETS}?secretId=key"), json!({"replication": {"automatic": {}}}));
    reader.ok(&read, Value::Null);
    writer.cloud.clear().unwrap();
    for client in [reader, writer] {
        client.refuses(&read, Value::Null, "404 NOT_FOUND: key");
    }
}
