//! Every built-in type must be compared with the official provider, by a configuration in `parity/`.

use std::fs;
use std::path::PathBuf;

use terrane_address::Mode;

use super::*;

/// The types that cannot be compared, and why.
const EXEMPT: &[(&str, &str)] =
    &[("google_project_service_identity", "it is beta only, which has no reference binary")];

#[test]
fn every_built_in_type_is_in_a_lifecycle_configuration() {
    let entries = |dir: PathBuf| fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let folders = entries(concat!(env!("CARGO_MANIFEST_DIR"), "/../../parity").into());
    let files = folders.filter(|folder| folder.is_dir()).flat_map(entries);
    let code: String = (files.filter(|file| file.extension().is_some_and(|it| it == "tf")))
        .map(|file| fs::read_to_string(file).unwrap())
        .collect();
    let google = World::new().google.with(crate::Options { beta: true, ..Default::default() });
    let mut missing = Vec::new();
    for (mode, word) in [(Mode::Managed, "resource"), (Mode::Data, "data")] {
        let mut names = google.type_names(mode);
        names.retain(|name| Google::is_built_in(mode, name));
        let headers = names.iter().map(|name| format!("{word} \"{name}\""));
        missing.extend(headers.filter(|header| !code.contains(header)));
    }
    let exempt: Vec<_> = EXEMPT.iter().map(|(name, _)| format!("resource \"{name}\"")).collect();
    assert_eq!(missing, exempt, "parity/ must have every built-in type but these: {EXEMPT:?}");
}
