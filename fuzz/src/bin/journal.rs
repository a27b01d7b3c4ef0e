//! Recovery from a journal, with the checksum of each line put right.
#![no_main]

use std::{env, fs, process};

use terrane_state::{Access, LocalBackend, Options, Store};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let sealed = text.split('\n').map(|line| match line.split_once(" {") {
        Some((_, rest)) => {
            let json = format!("{{{rest}");
            format!("{:08x} {json}", crc32fast::hash(json.as_bytes()))
        }
        None => line.to_owned(),
    });
    let journal = env::temp_dir().join(format!("terrane-fuzz-{}", process::id()));
    fs::write(&journal, sealed.collect::<Vec<_>>().join("\n")).expect("the journal is written");
    let absent = journal.with_extension("tfstate");
    let options = Options {
        access: Access::ReadOnly,
        journal: journal.clone(),
        rescue: absent.clone(),
        cipher: None,
    };
    let opened = Store::open(Box::new(LocalBackend::new(absent)), options);
    fs::remove_file(journal).expect("the journal is removed");
    if let Ok(store) = opened {
        terrane_fuzz::store(&store.state(), &store.revision());
    }
});
