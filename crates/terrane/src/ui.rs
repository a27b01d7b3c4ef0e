//! The terminal: output, diagnostics, progress and questions.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use rustix::termios::{self, LocalModes, OptionalActions};
use terrane_hcl::{Diagnostic, Diagnostics, Sources};
use terrane_plan::Observer;
use terrane_render::{self as render, Progress, Style};

use crate::app::{Result, file_error, variable};
use crate::flags::{Args, parse_bool};

const DEFAULT_WIDTH: usize = 78;

/// What a command's standard output is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// A report for people; with `-json`, a stream of messages.
    Report,
    /// A report for people; with `-json`, one document.
    Document,
    /// Data for programs, which warnings must stay out of.
    Data,
}

pub struct Ui {
    pub style: Style,
    /// Everything goes to standard output as lines of JSON.
    pub streams_json: bool,
    pub may_ask: bool,
    output: Output,
    compact_warnings: bool,
    sources: Mutex<Sources>,
    /// Warnings wait for the end, so that alike ones are shown together.
    held: Mutex<Vec<Diagnostic>>,
    print_failure: OnceLock<io::Error>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Ui {
    pub fn new(args: &Args, output: Output) -> Self {
        let columns = termios::tcgetwinsize(io::stdout()).ok().map(|size| usize::from(size.ws_col));
        let streams_json = output == Output::Report && args.is_on("json");
        let input_is_off = args.is_off("input")
            || variable("TF_INPUT").and_then(|text| parse_bool(&text)) == Some(false);
        Self {
            style: Style {
                color: !args.is_on("no-color"),
                width: columns.filter(|&width| width > 0).unwrap_or(DEFAULT_WIDTH),
            },
            streams_json,
            may_ask: !input_is_off && !streams_json,
            output,
            compact_warnings: args.is_on("compact-warnings"),
            sources: Mutex::default(),
            held: Mutex::default(),
            print_failure: OnceLock::new(),
        }
    }

    /// A reader that has gone away must not stop an apply, so a failure waits for [`Ui::delivered`].
    pub fn print(&self, text: &str) {
        let mut stdout = io::stdout().lock();
        if let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            self.print_failure.get_or_init(|| error);
        }
    }

    /// Fails if output that is the command's whole result was cut short.
    pub fn delivered(&self) -> Result {
        match self.print_failure.get().filter(|_| self.output != Output::Report) {
            None => Ok(()),
            // A reader such as `head` has what it wanted, and needs no message.
            Some(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Diagnostics::new()),
            Some(error) => Err(file_error("write the result", "standard output", error).into()),
        }
    }

    /// A line for people, or a log message in a stream.
    pub fn say(&self, text: &str) {
        match self.streams_json {
            true => self.print(&render::stream::log(text.trim(), SystemTime::now())),
            false => self.print(&format!("{text}\n")),
        }
    }

    /// The files that later diagnostics point into.
    pub fn know_sources(&self, sources: &Sources) {
        *lock(&self.sources) = sources.clone();
    }

    pub fn sources(&self) -> Sources {
        lock(&self.sources).clone()
    }

    /// Fails on an error; mere warnings are held.
    pub fn settle(&self, diagnostics: impl Into<Diagnostics>) -> Result {
        let diagnostics = diagnostics.into();
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        lock(&self.held).extend(diagnostics);
        Ok(())
    }

    /// Drops the held warnings with this summary, which events have overtaken.
    pub fn withdraw(&self, summary: &str) {
        lock(&self.held).retain(|warning| warning.summary != summary);
    }

    /// The held warnings and then `more`, without the repeats that several phases make.
    pub fn take_diagnostics(&self, more: Diagnostics) -> Vec<Diagnostic> {
        let mut all = std::mem::take(&mut *lock(&self.held));
        all.extend(more);
        let mut seen = HashSet::new();
        all.retain(|d| {
            d.is_error() || seen.insert((d.subject, d.summary.clone(), d.detail.clone()))
        });
        all
    }

    /// Shows the held warnings and `more`.
    pub fn flush(&self, more: Diagnostics) {
        let (all, sources) = (self.take_diagnostics(more), self.sources());
        if self.streams_json {
            return self.print(&render::stream::diagnostics(&all, &sources, SystemTime::now()));
        }
        let (errors, warnings): (Vec<_>, Vec<_>) = all.into_iter().partition(Diagnostic::is_error);
        let show = if self.compact_warnings && errors.is_empty() {
            render::compact_warnings
        } else {
            render::diagnostics
        };
        let mut complaints = render::diagnostics(&errors, &sources, self.style);
        match self.output {
            Output::Report | Output::Document => self.print(&show(&warnings, &sources, self.style)),
            Output::Data => complaints.insert_str(0, &show(&warnings, &sources, self.style)),
        }
        self.complain(&complaints);
    }

    pub fn complain(&self, text: &str) {
        let _ = io::stderr().write_all(text.as_bytes());
    }

    /// Prints the progress of `task`, with reminders of what is slow.
    pub fn watch<T>(&self, task: impl FnOnce(Observer<'_>) -> T) -> (T, Progress) {
        let progress = Mutex::new(if self.streams_json {
            Progress::json()
        } else {
            Progress::new(self.style)
        });
        let (running, ended) = mpsc::channel::<()>();
        let result = std::thread::scope(|scope| {
            let progress = &progress;
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                    self.print(&lock(progress).tick(SystemTime::now()));
                }
            });
            let _running = running;
            task(&|event| {
                crate::log::event(event);
                self.print(&lock(progress).event(event, SystemTime::now()));
            })
        });
        (result, progress.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Reads one line. An interrupt ends the wait.
    pub fn ask(
        &self,
        question: &str,
        explanation: &str,
        secret: bool,
        stop: &AtomicBool,
    ) -> Result<String> {
        let failed = |cause: &str| {
            Diagnostic::error(
                "No answer",
                format!("{cause} while waiting for an answer to {question:?}."),
            )
        };
        let explanation: String = explanation.lines().map(|line| format!("  {line}\n")).collect();
        let gap = if explanation.is_empty() { "" } else { "\n" };
        let echoing = termios::tcgetattr(io::stdin()).ok().filter(|_| secret);
        if let Some(mut silent) = echoing.clone() {
            silent.local_modes.remove(LocalModes::ECHO);
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &silent);
        }
        self.print(&format!("{question}\n{explanation}{gap}  Enter a value: "));
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || {
            sender.send(io::stdin().lines().next().and_then(io::Result::ok))
        });
        let answer = loop {
            match answers.recv_timeout(Duration::from_millis(50)) {
                Ok(Some(line)) => break Ok(line),
                Err(RecvTimeoutError::Timeout) if stop.load(Ordering::Relaxed) => {
                    break Err(failed("Terrane was interrupted"));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Ok(None) | Err(RecvTimeoutError::Disconnected) => {
                    break Err(failed("The input ended"));
                }
            }
        };
        if let Some(echoing) = echoing {
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &echoing);
        }
        self.print("\n");
        Ok(answer?)
    }
}
