//! Chores of the project that need tools which building and testing it do not.

mod discovery;
mod lifecycle;
mod parity;
mod schemas;
mod shapes;
mod tools;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: cargo xtask COMMAND

  lifecycle [NAME...] [official|builtin]
                      take the configurations under parity/ through both Google providers
  parity [FILTER...]  run the tests that need Terraform, OpenTofu and providers; micromamba installs them
  schemas             regenerate crates/cloud/schemas.txt from Google's discovery documents
  shapes              regenerate crates/google/shapes.txt from the official Google provider";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [command, filters @ ..] if command == "parity" => parity::test(filters),
        [command, names @ ..] if command == "lifecycle" => lifecycle::test(names),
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
