//! The format strings of `formatdate`.

use super::moment::Moment;

/// Runs of one letter are verbs, single quotes enclose literal text, and the rest is copied.
pub(super) fn render(format: &str, moment: Moment) -> Result<String, String> {
    let mut text = String::new();
    let mut quoted = false;
    let mut rest = format;
    while let Some(first) = rest.chars().next() {
        let mut taken = first.len_utf8();
        // Terraform lets a doubled quote at the very end close a literal as well.
        if rest.starts_with("''") {
            quoted &= rest.len() > 2;
            text.push('\'');
            taken = 2;
        } else if first == '\'' {
            quoted = !quoted;
        } else if quoted || !first.is_ascii_alphabetic() {
            text.push(first);
        } else {
            taken = rest.len() - rest.trim_start_matches(first).len();
            text += &verb(&rest[..taken], moment).ok_or_else(|| {
                let offset = format.len() - rest.len();
                format!("the letters at offset {offset} are not a date verb; literal text goes in single quotes")
            })?;
        }
        rest = &rest[taken..];
    }
    if quoted {
        return Err("a single quote is not closed".into());
    }
    Ok(text)
}

fn verb(verb: &str, moment: Moment) -> Option<String> {
    let directive = match verb {
        "YYYY" => return Some(format!("{:04}", moment.local.year())),
        "YY" => return Some(format!("{:02}", moment.local.year() % 100)),
        "MMMM" => "%B",
        "MMM" => "%b",
        "MM" => "%m",
        "M" => "%-m",
        "DD" => "%d",
        "D" => "%-d",
        "EEEE" => "%A",
        "EEE" => "%a",
        "hh" => "%H",
        "h" => "%-H",
        "HH" => "%I",
        "H" => "%-I",
        "AA" => "%p",
        "aa" => "%P",
        "mm" => "%M",
        "m" => "%-M",
        "ss" => "%S",
        "s" => "%-S",
        "Z" if moment.offset_minutes == 0 => "Z",
        "ZZZ" if moment.offset_minutes == 0 => "UTC",
        "Z" | "ZZZZZ" => return Some(moment.offset(":")),
        "ZZZ" | "ZZZZ" => return Some(moment.offset("")),
        _ => return None,
    };
    Some(moment.local.strftime(directive).to_string())
}
