//! What a plugin prints: all of it goes to the log, and the end is kept for error messages.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::sync::Mutex;

use crate::{Log, lock};

const KEPT_LINES: usize = 60;
/// Longer lines are split.
const MAX_LINE: u64 = 64 << 10;
const CHATTER: [&str; 6] = [
    "[TRACE]",
    "[DEBUG]",
    "[INFO]",
    r#""@level":"trace""#,
    r#""@level":"debug""#,
    r#""@level":"info""#,
];

pub struct Output {
    log: Option<Log>,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    lines: VecDeque<String>,
    /// Within a log entry, which may span lines and quote secrets.
    in_chatter: bool,
    /// A Go panic names its cause first, so from then on the start is kept instead of the end.
    panicked: bool,
}

impl Output {
    pub fn new(log: Option<Log>) -> Self {
        Self { log, kept: Mutex::default() }
    }

    /// Reads to the end, since a plugin blocks on a full pipe.
    pub fn drain(&self, source: impl Read) {
        let mut source = BufReader::new(source);
        while let Some(line) = read_line(&mut source) {
            self.add(&line);
        }
    }

    pub fn add(&self, line: &str) {
        if let Some(log) = &self.log {
            log(line);
        }
        let mut kept = lock(&self.kept);
        if !kept.panicked && (line.starts_with("panic: ") || line.starts_with("fatal error: ")) {
            *kept = Kept { panicked: true, ..Kept::default() };
        }
        if CHATTER.iter().any(|level| line.contains(level)) {
            // An entry in JSON takes one line.
            kept.in_chatter = !kept.panicked && !line.starts_with('{');
            return;
        }
        kept.in_chatter &= !line.contains("[WARN]") && !line.contains("[ERROR]");
        let is_full = kept.lines.len() == KEPT_LINES;
        if kept.in_chatter || (is_full && kept.panicked) {
            return;
        }
        if is_full {
            kept.lines.pop_front();
        }
        kept.lines.push_back(line.to_owned());
    }

    pub fn last(&self) -> String {
        lock(&self.kept).lines.make_contiguous().join("\n").trim().to_owned()
    }
}

pub fn read_line(source: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    source.take(MAX_LINE).read_until(b'\n', &mut line).ok().filter(|&length| length > 0)?;
    Some(String::from_utf8_lossy(line.trim_ascii_end()).into_owned())
}
