//! The `terrane` binary: flags, files and the terminal. It wires the other crates together, and
//! is the only one that knows whether a run is real or a rehearsal.

mod account_references;
mod app;
mod backend;
mod bodies;
mod commands;
mod divided;
mod encryption;
mod flags;
mod installed;
mod interrupts;
mod log;
mod modules;
mod panics;
mod planning;
mod plugins;
mod providers;
mod rehearsal;
mod remote;
mod ui;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    panics::hide_messages();
    let run = || {
        commands::run(
            std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect(),
        )
    };
    match std::thread::Builder::new().stack_size(terrane_hcl::STACK_SIZE).spawn(run) {
        // Terraform also exits with 11 after a crash.
        Ok(thread) => ExitCode::from(thread.join().unwrap_or(11)),
        Err(error) => {
            eprintln!("Error: Terrane cannot start a thread: {error}.");
            ExitCode::FAILURE
        }
    }
}
