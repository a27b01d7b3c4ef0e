//! Chores of the project that need tools which building and testing it do not.

mod bench;
mod blueprints;
mod client;
mod conformance;
mod differential;
mod discovery;
mod faults;
mod fuzz;
mod gcloud;
mod install_check;
mod lifecycle;
mod parity;
mod quickstart;
mod schemas;
mod shapes;
mod tools;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: cargo xtask COMMAND

  bench [NAME...]     measure a release build: peers, growth, google, check, quickstart, cloud
  blueprints [NAME...]
                      apply, re-plan and destroy the blueprints' examples with the official provider
  conformance [DIR...]
                      check the answers in the other checks' traces against Google's discovery documents
  faults [RUNS] [FIRST_SEED]
                      apply and destroy under seeded faults, and check that nothing is lost
  differential expressions|sequences [COUNT] [SEED]
                      compare Terrane with the real Terraform on generated input
  fuzz [SECONDS] [TARGET...]
                      fuzz the parsers; needs cargo-fuzz and a C++ compiler
  gcloud [SECTION...] run parity/gcloud.txt with the real gcloud
  install-check       install from a git URL and from the packages, and rehearse with each binary
  lifecycle [NAME...] [official|builtin]
                      take the configurations under parity/ through both Google providers
  parity [FILTER...]  run the tests that need Terraform, OpenTofu and providers; micromamba installs them
  quickstart [RELEASE...]
                      take the quickstart through older releases of the official provider
  schemas             regenerate crates/cloud/schemas.txt from Google's discovery documents
  shapes              regenerate crates/google/shapes.txt from the official Google provider";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [command, filters @ ..] if command == "parity" => parity::test(filters),
        [command, names @ ..] if command == "lifecycle" => lifecycle::test(names),
        [command, names @ ..] if command == "blueprints" => blueprints::test(names),
        [command, numbers @ ..] if command == "faults" => faults::test(numbers),
        [command, words @ ..] if command == "differential" => differential::test(words),
        [command, words @ ..] if command == "fuzz" => fuzz::test(words),
        [command, names @ ..] if command == "gcloud" => gcloud::test(names),
        [command, names @ ..] if command == "quickstart" => quickstart::test(names),
        [command, folders @ ..] if command == "conformance" => conformance::test(folders),
        [command, names @ ..] if command == "bench" => bench::measure(names),
        [command] if command == "install-check" => install_check::test(),
        [command] if command == "schemas" => schemas::regenerate(),
        [command] if command == "shapes" => shapes::regenerate(),
        _ => Err(USAGE.into()),
    };
    if let Err(error) = outcome {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
