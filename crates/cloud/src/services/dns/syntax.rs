//! The text of DNS names and of records, as in a zone file (RFC 1035, section 5).

use std::net::{Ipv4Addr, Ipv6Addr};

type Checked<T = ()> = Result<T, &'static str>;

const MOST_TEXT_BYTES: usize = 255;

pub const TYPES: &[&str] = &[
    "A",
    "AAAA",
    "ALIAS",
    "CAA",
    "CNAME",
    "DNSKEY",
    "DS",
    "HTTPS",
    "IPSECKEY",
    "IPSECVPNKEY",
    "MX",
    "NAPTR",
    "NS",
    "PTR",
    "SOA",
    "SPF",
    "SRV",
    "SSHFP",
    "SVCB",
    "TLSA",
    "TXT",
];

pub fn check_name(name: &str) -> Checked {
    let labels = name.strip_suffix('.').ok_or("A DNS name must end with a dot.")?;
    let is_label = |label: &str| {
        (1..=63).contains(&label.len()) && !label.contains([' ', '"', '(', ')', ';', '$'])
    };
    let is_valid = name == "." || name.len() <= 254 && labels.split('.').all(is_label);
    is_valid.then_some(()).ok_or("Not a valid DNS name.")
}

pub fn check_ipv4(address: &str) -> Checked {
    address.parse::<Ipv4Addr>().map(drop).map_err(|_| "Must be an IPv4 address.")
}

/// Checks one record, and gives it as Google stores it.
pub fn read_record(record_type: &str, data: &str) -> Checked<String> {
    // `n` stands for a number, `d` for a DNS name and `*` for all that follows.
    let (form, why) = match record_type {
        "A" => return check_ipv4(data.trim()).map(|()| data.to_owned()),
        "AAAA" if data.trim().parse::<Ipv6Addr>().is_err() => {
            return Err("Must be an IPv6 address.");
        }
        "TXT" | "SPF" => return quote_strings(data),
        "CNAME" | "NS" | "PTR" | "ALIAS" => ("d", "Must be a DNS name."),
        "MX" => ("nd", "Must be a preference and a DNS name."),
        "SRV" => ("nnnd", "Must be a priority, a weight, a port and a DNS name."),
        "SOA" => ("ddn*", "Must be two DNS names and five numbers."),
        "CAA" => ("n*", "Must be flags, a tag and a value."),
        "DS" | "DNSKEY" | "TLSA" | "SSHFP" => ("n*", "Must start with a number."),
        _ => ("*", "Must not be empty."),
    };
    let mut words = data.split_whitespace();
    for part in form.chars() {
        let word = words.next().ok_or(why)?;
        match part {
            'n' => word.parse::<u32>().map(drop).map_err(|_| why)?,
            'd' => check_name(word)?,
            _ => return Ok(data.to_owned()),
        }
    }
    words.next().map_or(Ok(data.to_owned()), |_| Err(why))
}

/// Spaces outside quotes separate strings, and Google puts each string in quotes.
fn quote_strings(data: &str) -> Checked<String> {
    let (mut strings, mut rest) = (Vec::new(), data.trim());
    while !rest.is_empty() {
        let inner = rest.strip_prefix('"');
        let text = inner.unwrap_or(rest);
        let mut is_escaped = false;
        let end = text.find(|c: char| {
            let ends = !is_escaped && (c == '"' || inner.is_none() && c.is_whitespace());
            is_escaped = !is_escaped && c == '\\';
            ends
        });
        let (string, after) = match (end, inner) {
            (Some(end), Some(_)) => (&text[..end], &text[end + 1..]),
            (None, Some(_)) => return Err("A quoted string is not closed."),
            (end, None) => text.split_at(end.unwrap_or(text.len())),
        };
        // An escape is up to four characters for one byte.
        if string.len().saturating_sub(3 * string.matches('\\').count()) > MOST_TEXT_BYTES {
            return Err("A string holds at most 255 characters: split it into quoted strings.");
        }
        strings.push(format!("\"{string}\""));
        rest = after.trim_start();
    }
    if strings.is_empty() { Err("Must not be empty.") } else { Ok(strings.join(" ")) }
}
