//! `terrane cloud exec`.

use std::fs::File;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{self, ExitStatus};
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, Signal, getpgrp, kill_process, kill_process_group};
use rustix::termios::tcgetpgrp;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use terrane_hcl::Diagnostic;

use super::states::States;
use crate::app::{App, Result, file_error};
use crate::commands::Command;
use crate::flags::option;
use crate::ui::Output;

pub const EXEC: Command = Command {
    name: "cloud exec",
    operands: "-- COMMAND...",
    summary: "Run a client, such as terraform or gcloud, against the embedded cloud.",
    flags: &[
        &[option("data", "DIR", "Keep the cloud in this folder. Otherwise it is thrown away.")],
        super::SERVER_FLAGS,
    ],
    output: Output::Data,
    run,
};

fn run(app: &mut App) -> Result<u8> {
    let Some((program, arguments)) = app.args.operands.split_first() else {
        let detail = "After its flags this command takes -- and the command to run.";
        return Err(Diagnostic::error("Required argument missing", detail).into());
    };
    let dir = app.args.value("data").map(Path::new);
    let states = States::of(app, &app.args.operands);
    states.require_own(dir)?;
    let server = super::start(app, dir)?;
    app.ui.complain(
        "terrane: Google Cloud is the embedded one. The client's other providers and provisioners still run.\n",
    );
    let mut client = process::Command::new(program);
    server.confine(client.args(arguments));
    // The clock of files is coarse.
    let start = SystemTime::now() - Duration::from_secs(1);
    let status = supervise(client).map_err(|error| file_error("run the client", program, error))?;
    dir.map(|dir| states.adopt(start, dir)).transpose()?;
    // A shell reports a signal in the same way.
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

/// The client needs the cloud to stop gracefully, so signals are for it alone. Each must reach it
/// once only, because a second interrupt makes Terraform drop its state.
fn supervise(mut client: process::Command) -> io::Result<ExitStatus> {
    let mut signals = Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    // To read from a terminal the client must stay in this process's group.
    let terminal = File::open("/dev/tty").ok();
    if terminal.is_none() {
        client.process_group(0);
    }
    let mut child = client.spawn()?;
    let pid = Pid::from_child(&child);
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        let caught = signals.wait().filter(|signal| *signal != SIGCHLD);
        for signal in caught.filter_map(Signal::from_named_raw) {
            let is_typed = matches!(signal, Signal::INT | Signal::QUIT);
            match &terminal {
                Some(terminal) if is_typed && tcgetpgrp(terminal) == Ok(getpgrp()) => None,
                Some(_) => kill_process(pid, signal).ok(),
                None => kill_process_group(pid, signal).ok(),
            };
        }
    }
}
