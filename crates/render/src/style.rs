//! Colour, wrapping, and keeping users' text from steering the terminal.

use std::fmt::{self, Display, Write};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Style {
    pub color: bool,
    /// The terminal's columns. Prose stays out of the last one.
    pub width: usize,
}

/// For output that goes to no terminal.
impl Default for Style {
    fn default() -> Self {
        Self { color: false, width: 78 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ink {
    Bold,
    Underline,
    Red,
    Green,
    Yellow,
    Cyan,
    Grey,
    BoldRed,
    BoldGreen,
    BoldYellow,
    BoldCyan,
}

impl Ink {
    fn escape(self) -> &'static str {
        match self {
            Self::Bold => "\x1b[1m",
            Self::Underline => "\x1b[4m",
            Self::Red => "\x1b[31m",
            Self::Green => "\x1b[32m",
            Self::Yellow => "\x1b[33m",
            Self::Cyan => "\x1b[36m",
            Self::Grey => "\x1b[90m",
            Self::BoldRed => "\x1b[1m\x1b[31m",
            Self::BoldGreen => "\x1b[1m\x1b[32m",
            Self::BoldYellow => "\x1b[1m\x1b[33m",
            Self::BoldCyan => "\x1b[1m\x1b[36m",
        }
    }
}

impl Style {
    pub fn paint(self, ink: Ink, text: impl Display) -> impl Display {
        fmt::from_fn(move |f| match self.color {
            true => write!(f, "{}{text}\x1b[0m", ink.escape()),
            false => text.fmt(f),
        })
    }

    /// Breaks lines between words, and ends the last one. An indented line stays as it is.
    pub fn wrap(self, text: &str) -> String {
        let limit = self.width.saturating_sub(1);
        let mut out = String::with_capacity(text.len() + 1);
        for line in text.split('\n') {
            if line.starts_with([' ', '\t']) || limit == 0 {
                out.push_str(line);
            } else {
                wrap_line(&mut out, line, limit);
            }
            out.push('\n');
        }
        out
    }

    /// A line across the terminal, after an empty one.
    pub fn rule(self) -> String {
        format!("\n{}\n", self.paint(Ink::Grey, "─".repeat(self.width.saturating_sub(1))))
    }
}

fn wrap_line(out: &mut String, line: &str, limit: usize) {
    let (mut column, mut gap) = (0, 0);
    for word in line.split(' ') {
        let length = word.chars().count();
        // A word that fits on no line gains nothing from a line of its own.
        if length > 0 && column > 0 && column + gap + length > limit && length < limit {
            out.push('\n');
            (column, gap) = (0, 0);
        }
        if length > 0 {
            out.extend(std::iter::repeat_n(' ', gap));
            out.push_str(word);
            (column, gap) = (column + gap + length, 0);
        }
        gap += 1;
    }
}

/// The text with a visible stand-in for each control character but line feed and tab.
pub fn printable(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        let mut written = 0;
        let is_unsafe = |c: char| c.is_control() && c != '\n' && c != '\t';
        for (at, c) in text.char_indices().filter(|(_, c)| is_unsafe(*c)) {
            f.write_str(&text[written..at])?;
            written = at + c.len_utf8();
            let picture = char::from_u32(0x2400 + u32::from(c)).filter(|_| c < ' ');
            f.write_char(picture.unwrap_or(char::REPLACEMENT_CHARACTER))?;
        }
        f.write_str(&text[written..])
    })
}

/// `write!` to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        let _ = write!($out, $($format)*);
    }};
}
pub(crate) use put;
