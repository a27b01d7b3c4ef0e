//! What a bug of Terrane's own prints.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, Write};
use std::panic;

/// Says where a panic happened, and leaves out its message, which may quote a secret.
pub fn hide_messages() {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let trace = Backtrace::capture();
        let trace = match trace.status() {
            BacktraceStatus::Captured => format!("\n{trace}"),
            _ => " RUST_BACKTRACE=1 tells more.".into(),
        };
        let version = env!("CARGO_PKG_VERSION");
        let _ = writeln!(io::stderr(), "Terrane {version} met a bug of its own at {place}.{trace}");
    }));
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    /// The hook belongs to the whole process, so the test runs itself again to panic.
    #[test]
    fn a_panic_gives_its_place_and_no_value() {
        if let Ok(secret) = std::env::var("PANIC_WITH") {
            super::hide_messages();
            panic!("{secret}");
        }
        let mut again = Command::new(std::env::current_exe().unwrap());
        let output = again.args(["panics::", "--nocapture"]).env("PANIC_WITH", "hush").output();
        let output = output.unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains("src/panics.rs:") && !said.contains("hush"), "{said}");
    }
}
