//! What needs no server. The whole of `init` is tested through the binary, on a loopback registry.

mod archives;
mod digests;
mod lock_file;
mod settings;
mod signatures;
