//! `TF_LOG`: what Terrane does and when. It names commands and addresses, and never a value.
//! What plugins print is passed on as it is.

use std::fmt::Display;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use terrane_address::ProviderSource;
use terrane_hcl::Diagnostic;
use terrane_plan::Event;

use crate::app::{file_error, variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
    Off,
}

struct Log {
    level: Level,
    json: bool,
    out: Mutex<Box<dyn Write + Send>>,
}

static LOG: OnceLock<Log> = OnceLock::new();

/// As in Terraform, a word that is no level asks for everything.
fn level(specific: &str) -> Level {
    let name = variable(specific).or_else(|| variable("TF_LOG"));
    match name.map(|name| name.to_uppercase()).as_deref() {
        None | Some("OFF") => Level::Off,
        Some("ERROR") => Level::Error,
        Some("WARN") => Level::Warn,
        Some("INFO") => Level::Info,
        Some("DEBUG") => Level::Debug,
        Some(_) => Level::Trace,
    }
}

/// Until this is called nothing is logged.
pub fn start() -> Result<(), Diagnostic> {
    if let Some(log) = open("TF_LOG_CORE")? {
        LOG.get_or_init(|| log);
    }
    Ok(())
}

/// Takes what a plugin prints, at the level that each line names.
pub fn of_plugin(source: &ProviderSource) -> Result<Option<terrane_plugin::Log>, Diagnostic> {
    let Some(log) = open("TF_LOG_PROVIDER")? else { return Ok(None) };
    let name = source.name.clone();
    let tags = [Level::Trace, Level::Info, Level::Warn, Level::Error].map(|level| {
        let word = format!("{level:?}");
        (
            level,
            format!("[{}]", word.to_uppercase()),
            format!(r#""@level":"{}""#, word.to_lowercase()),
        )
    });
    Ok(Some(Arc::new(move |line| {
        let tagged = tags.iter().find(|(_, text, json)| line.contains(text) || line.contains(json));
        let level = tagged.map_or(Level::Debug, |(level, ..)| *level);
        if level >= log.level {
            log.write(level, format_args!("provider.{name}: {line}"));
        }
    })))
}

fn open(specific: &str) -> Result<Option<Log>, Diagnostic> {
    let level = level(specific);
    if level == Level::Off {
        return Ok(None);
    }
    let out: Box<dyn Write + Send> = match variable("TF_LOG_PATH") {
        None => Box::new(io::stderr()),
        Some(path) => Box::new(
            (std::fs::File::options().append(true).create(true).mode(0o600).open(&path))
                .map_err(|error| file_error("open the log", &path, error))?,
        ),
    };
    let json = variable("TF_LOG").is_some_and(|name| name.eq_ignore_ascii_case("json"));
    Ok(Some(Log { level, json, out: Mutex::new(out) }))
}

impl Log {
    fn write(&self, level: Level, message: impl Display) {
        let (now, level) = (jiff::Timestamp::now(), format!("{level:?}").to_lowercase());
        let line = match self.json {
            true => {
                let (now, message) = (now.to_string(), message.to_string());
                let entry =
                    serde_json::json!({ "@level": level, "@message": message, "@timestamp": now });
                format!("{entry}\n")
            }
            false => format!("{now:.3} [{}] {message}\n", level.to_uppercase()),
        };
        // A full disk under the log must not stop an apply.
        let _ = self.out.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes());
    }
}

fn write(level: Level, message: impl Display) {
    if let Some(log) = LOG.get().filter(|log| level >= log.level) {
        log.write(level, message);
    }
}

pub fn info(message: impl Display) {
    write(Level::Info, message);
}

/// Without the object's id or a provisioner's output, which are values.
pub fn event(event: Event<'_>) {
    match event {
        Event::Started { address, activity, .. } => {
            write(Level::Debug, format_args!("{address}: {activity:?} started"));
        }
        Event::Finished { address, activity, elapsed, .. } => {
            write(Level::Debug, format_args!("{address}: {activity:?} took {elapsed:.1?}"));
        }
        Event::Failed { address, activity, elapsed } => {
            write(Level::Error, format_args!("{address}: {activity:?} failed in {elapsed:.1?}"));
        }
        Event::ProvisionerStarted { address, kind } => {
            write(Level::Debug, format_args!("{address}: {kind} started"));
        }
        Event::ProvisionerEnded { address, kind, failed } => {
            let (level, end) =
                if failed { (Level::Warn, "failed") } else { (Level::Debug, "ended") };
            write(level, format_args!("{address}: {kind} {end}"));
        }
        Event::ProvisionerOutput { .. } => {}
    }
}
