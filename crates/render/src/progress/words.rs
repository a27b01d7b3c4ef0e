//! The wording that the text and the JSON stream share.

use std::fmt::{self, Display};
use std::time::Duration;

use terrane_plan::Activity;

use crate::style::printable;

/// How to speak of an activity that takes time.
#[derive(Clone, Copy)]
pub struct Words {
    pub doing: &'static str,
    pub deed: &'static str,
    /// The stream's name for it.
    pub action: &'static str,
}

pub fn of(activity: Activity) -> Option<Words> {
    let (doing, deed, action) = match activity {
        Activity::Create => ("Creating", "Creation", "create"),
        Activity::Update => ("Modifying", "Modifications", "update"),
        Activity::Delete => ("Destroying", "Destruction", "delete"),
        Activity::Read => ("Reading", "Read", "read"),
        Activity::Open => ("Opening", "Opening", "open"),
        Activity::Close => ("Closing", "Closing", "close"),
        Activity::Refresh | Activity::Import | Activity::Adopt | Activity::Forget => return None,
    };
    Some(Words { doing, deed, action })
}

/// ` [id=...]`, if there is one.
pub fn id_suffix(id: Option<(&str, &str)>) -> impl Display {
    fmt::from_fn(move |f| match id {
        Some((name, text)) if !text.is_empty() => write!(f, " [{name}={}]", printable(text)),
        _ => Ok(()),
    })
}

pub fn whole_seconds(elapsed: Duration) -> u64 {
    elapsed.as_secs() + u64::from(elapsed.subsec_millis() >= 500)
}

/// Such as `5s`, `1m0s` or `1h2m3s`.
pub fn duration(seconds: u64) -> impl Display {
    fmt::from_fn(move |f| match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => write!(f, "{seconds}s"),
        (0, minutes, seconds) => write!(f, "{minutes}m{seconds}s"),
        (hours, minutes, seconds) => write!(f, "{hours}h{minutes}m{seconds}s"),
    })
}

/// The lines worth showing in a piece of a provisioner's output. Progress bars end theirs with a
/// carriage return.
pub fn output_lines(output: &str) -> impl Iterator<Item = &str> {
    output.split(['\r', '\n']).map(str::trim_end).filter(|line| !line.is_empty())
}
