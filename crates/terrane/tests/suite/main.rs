//! Tests that run the whole binary. They share one test binary, so that it is linked once.

mod backends;
mod bad_input;
mod blueprints;
mod cloud_commands;
mod commands;
mod conformance;
mod install;
mod interrupts;
mod plugins;
mod rehearsal;
mod sandbox;
mod saved_files;
mod secrets;
mod testing;
