use std::fs::{self, File};
use std::thread::sleep;
use std::time::Duration;

use tempfile::TempDir;

use crate::digest::{Digests, of_bytes};
use crate::disk::names_in;

#[test]
fn a_digest_is_remembered_until_the_file_changes() {
    let top = TempDir::new().unwrap();
    let (path, memory) = (top.path().join("program"), top.path().join("memory"));
    let digests = Digests { memory: Some(memory.clone()) };
    let (old, new) = (vec![1; 1 << 16], vec![2; 1 << 16]);
    fs::write(&path, &old).unwrap();
    // Nothing is remembered of a file that has only just been written.
    for _ in 0..100 {
        assert_eq!(digests.of_file(&path).unwrap(), of_bytes(&old));
        if memory.exists() {
            break;
        }
        sleep(Duration::from_millis(30));
    }
    let note = memory.join(&names_in(&memory).unwrap()[0]);
    let planted = "f".repeat(64);
    fs::write(&note, fs::read_to_string(&note).unwrap().replace(&of_bytes(&old), &planted))
        .unwrap();
    assert_eq!(digests.of_file(&path).unwrap(), planted);

    let modified = path.metadata().unwrap().modified().unwrap();
    fs::write(&path, &new).unwrap();
    File::open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(digests.of_file(&path).unwrap(), of_bytes(&new));
}
