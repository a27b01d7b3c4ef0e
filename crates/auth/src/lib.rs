//! Google's credentials, and HTTP requests to the real cloud, for the `gcs` backend and for the
//! built-in provider under `-builtin`. A rehearsal never comes here.

pub mod http;
mod identity;

use std::io;
use std::path::PathBuf;

pub use identity::{Identity, Login};

/// An environment variable, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The text of the file that `given` names, or else `given` itself. Either may be a secret, so an
/// error names only the argument.
pub fn file_or_text(argument: &str, given: &str) -> io::Result<String> {
    let path = match (given.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(given),
    };
    if !path.exists() {
        return Ok(given.to_owned());
    }
    std::fs::read_to_string(path)
        .map_err(|error| io::Error::other(format!("the file of {argument} is unreadable: {error}")))
}
