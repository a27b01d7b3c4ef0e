//! Timestamps as Go reads and writes them.

use std::cmp::Ordering;
use std::sync::LazyLock;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use regex::Regex;

/// A spelling of timestamps. Its groups are the year, month, day, hour, minute, second, the
/// fraction of a second, and the sign, hours and minutes of the offset.
pub(in crate::functions) struct Layout(LazyLock<Regex>);

macro_rules! layout {
    ($($part:literal),+) => {
        Layout(LazyLock::new(|| {
            Regex::new(concat!("(?-u)^", $($part),+, "$")).expect("the layout is a valid pattern")
        }))
    };
}

pub(super) static RFC_3339: Layout = layout!(
    r"(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?",
    r"(?:Z|([+-])([01]\d|2[0-3]):([0-5]\d))"
);

/// What `timecmp` accepts: also a one-digit hour, a decimal comma and offsets up to 24:60.
pub(super) static LOOSE_RFC_3339: Layout = layout!(
    r"(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?",
    r"(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))"
);

pub(in crate::functions) static YAML_WITH_OFFSET: Layout = layout!(
    r"(\d{4})-(\d\d?)-(\d\d?)[Tt](\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?",
    r"(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))"
);

pub(in crate::functions) static YAML_IN_UTC: Layout =
    layout!(r"(\d{4})-(\d\d?)-(\d\d?)(?: +(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?)?");

/// The calendar repeats after this many years. Keeping whole cycles apart lets a sum leave the
/// range of years that `jiff` supports, as it may in Go.
const CYCLE_YEARS: i16 = 400;

/// A local date and time, and its offset from UTC.
#[derive(Clone, Copy)]
pub(in crate::functions) struct Moment {
    pub(super) local: DateTime,
    pub(super) offset_minutes: i32,
}

impl Moment {
    pub(in crate::functions) fn parse(text: &str, layout: &Layout) -> Option<Moment> {
        let groups = layout.0.captures(text)?;
        let group = |index| groups.get(index).map_or("0", |found| found.as_str());
        let small = |index| group(index).parse::<i8>().ok();
        let local = DateTime::new(
            group(1).parse().ok()?,
            small(2)?,
            small(3)?,
            small(4)?,
            small(5)?,
            small(6)?,
            format!("{:0<9.9}", group(7)).parse().ok()?,
        );
        let sign = if group(8) == "-" { -1 } else { 1 };
        let offset_minutes = sign * (i32::from(small(9)?) * 60 + i32::from(small(10)?));
        Some(Moment { local: local.ok()?, offset_minutes })
    }

    pub(super) fn compare(self, other: Moment) -> Ordering {
        let offsets =
            SignedDuration::from_mins((self.offset_minutes - other.offset_minutes).into());
        self.local.duration_since(other.local).cmp(&offsets)
    }

    /// The time `nanoseconds` later, in RFC 3339 with whole seconds and the same offset.
    pub(in crate::functions) fn text_after(self, nanoseconds: i64) -> String {
        let cycles = self.local.year() - self.local.year() % CYCLE_YEARS;
        let date =
            jiff::civil::date(self.local.year() - cycles, self.local.month(), self.local.day());
        let later = date.to_datetime(self.local.time()) + SignedDuration::from_nanos(nanoseconds);
        let year = later.year() + cycles;
        let sign = if year < 0 { "-" } else { "" };
        let zone = if self.offset_minutes == 0 { "Z".to_owned() } else { self.offset(":") };
        format!("{sign}{:04}-{}{zone}", year.abs(), later.strftime("%m-%dT%H:%M:%S"))
    }

    /// The offset as a sign, hours, `separator` and minutes.
    pub(super) fn offset(self, separator: &str) -> String {
        let sign = if self.offset_minutes < 0 { '-' } else { '+' };
        let minutes = self.offset_minutes.abs();
        format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60)
    }
}

/// The nanoseconds of a duration such as `-1h30m` or `1.5s`, if they fit 64 bits.
pub(super) fn parse_duration(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0i128;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let unit;
        (unit, rest) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit: i64 = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.is_empty() && fraction.is_empty() || fraction.contains('.') {
            return None;
        }
        let whole: u64 = if whole.is_empty() { 0 } else { whole.parse().ok()? };
        total += i128::from(whole) * i128::from(unit) + i128::from(fraction_of(unit, fraction));
        if rest.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
    }
}

/// Go scales the digits that fit 63 bits in floating point, which can decide the last nanosecond.
fn fraction_of(unit: i64, digits: &str) -> i64 {
    let (mut numerator, mut denominator) = (0i64, 1.0);
    for digit in digits.bytes().map(|digit| i64::from(digit - b'0')) {
        let Some(longer) = numerator.checked_mul(10).and_then(|n| n.checked_add(digit)) else {
            break;
        };
        (numerator, denominator) = (longer, denominator * 10.0);
    }
    (numerator as f64 * (unit as f64 / denominator)) as i64
}
