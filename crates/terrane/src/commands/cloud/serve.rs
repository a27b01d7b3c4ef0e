//! `terrane cloud serve`, and `terrane cloud env`, which leads a shell to it.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use terrane_hcl::Diagnostic;

use super::states::States;
use crate::app::{App, Result, environment, file_error};
use crate::commands::Command;
use crate::flags::option;
use crate::rehearsal::create_private_dir;
use crate::ui::Output;

/// The variables of the running server, as a shell reads them. The server keeps it locked.
const VARIABLES_FILE: &str = "server.env";

pub const SERVE: Command = Command {
    name: "cloud serve",
    operands: "",
    summary: "Serve the embedded cloud on a loopback port until interrupted.",
    flags: &[
        &[super::DATA_FLAG, option("port", "N", "The port. The default is any free one.")],
        super::SERVER_FLAGS,
    ],
    output: Output::Data,
    run: serve,
};

pub const ENV: Command = Command {
    name: "cloud env",
    operands: "",
    summary: "Print the shell variables that send clients to a running cloud serve.",
    flags: &[&[super::DATA_FLAG]],
    output: Output::Data,
    run: env,
};

fn serve(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let dir = super::data_dir(app);
    let path = create_private_dir(&dir)?.join(VARIABLES_FILE);
    let failed = |error| file_error("serve the cloud", &path, error);
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM]).map_err(failed)?;
    let opened = File::options().append(true).create(true).mode(0o600).open(&path);
    let mut file = opened.map_err(failed)?;
    if file.try_lock().is_err() {
        return Err(file_error("serve the cloud", &dir, "it is being served already").into());
    }
    file.set_len(0).map_err(failed)?;
    let server = super::start(app, Some(&dir))?;
    let export = |(name, value): &(String, String)| {
        format!("export {name}={}\n", shlex::try_quote(value).unwrap_or_default())
    };
    let exports: String = server.environment().iter().map(export).collect();
    file.write_all(exports.as_bytes()).map_err(failed)?;
    app.ui.print(&format!("Serving the embedded cloud at http://{}\n", server.address()));
    app.ui.complain("\"terrane cloud env\" prints the variables that send clients here.\n");
    signals.forever().next();
    fs::remove_file(&path).map_err(failed)?;
    Ok(0)
}

fn env(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let dir = super::data_dir(app);
    let exports = running(&dir.join(VARIABLES_FILE)).ok_or_else(|| {
        file_error("find a server", &dir, "nothing serves it; start \"terrane cloud serve\" first")
    })?;
    let is_name = |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let withheld = environment().map(|(name, _)| name).filter(is_name);
    let withheld = withheld.filter(|name| terrane_serve::is_withheld(name));
    let unsets: String = withheld.map(|name| format!("unset {name}\n")).collect();
    app.ui.print(&(unsets + &exports));
    if States::of(app, &[]).require_own(Some(&dir)).is_err() {
        let detail = "If the state or backend in this folder is real, do not run Terraform here with these variables: it would find the resources gone and forget them.";
        app.ui.settle(Diagnostic::warning("This folder holds state", detail))?;
    }
    Ok(0)
}

/// A server that was killed leaves its file behind, but not its lock.
fn running(path: &Path) -> Option<String> {
    let is_held = matches!(File::open(path).ok()?.try_lock_shared(), Err(TryLockError::WouldBlock));
    fs::read_to_string(path).ok().filter(|exports| is_held && !exports.is_empty())
}
