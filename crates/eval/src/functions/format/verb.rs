//! One verb of a format string, such as `%-8.2[1]f`.

use terrane_hcl::graphemes;
use terrane_value::{BigInt, Notation, Number, Type, Value, convert, json};

const MAX_WIDTH: usize = 1_000_000;

pub(super) struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// The argument that `[n]` names, counted from 1.
    pub(super) argument: Option<usize>,
    letter: char,
}

impl<'a> Verb<'a> {
    /// Reads the verb that follows a `%`, and gives the text after it.
    pub(super) fn parse(text: &'a str) -> Result<(Verb<'a>, &'a str), String> {
        let mut rest = text.trim_start_matches(['0', '#', '-', '+', ' ']);
        let flags = &text[..text.len() - rest.len()];
        let width = take_number(&mut rest);
        let mut precision = None;
        if let Some(after) = rest.strip_prefix('.') {
            rest = after;
            precision = Some(take_number(&mut rest));
        }
        if width.max(precision.unwrap_or(0)) > MAX_WIDTH {
            return Err(format!("its width or precision is over the limit of {MAX_WIDTH}"));
        }
        let mut argument = None;
        if let Some(after) = rest.strip_prefix('[') {
            rest = after;
            argument = Some(take_number(&mut rest));
            rest = rest
                .strip_prefix(']')
                .filter(|_| !after.starts_with(['0', ']']))
                .ok_or("an argument index is a number from 1 up, in brackets")?;
        }
        let letter = rest.chars().next().filter(|&letter| "vtbdoxXeEfgGsq".contains(letter));
        let letter =
            letter.ok_or("it must end in one of v t b d o x X e E f g G s q, or be \"%%\"")?;
        Ok((Verb { flags, width, precision, argument, letter }, &rest[1..]))
    }

    pub(super) fn render(&self, value: &Value) -> Result<String, String> {
        if self.letter == 'v' {
            return Ok(self.pad(match (value.as_str(), value.as_number()) {
                (Some(text), _) if !self.has('#') => text.to_owned(),
                (_, Some(number)) if !self.has('#') => number.format(Notation::General, None),
                _ => to_json(value)?,
            }));
        }
        let ty = match self.letter {
            't' => Type::Bool,
            's' | 'q' => Type::String,
            _ => Type::Number,
        };
        let unsuitable = || {
            let given = if value.is_null() { "null".into() } else { value.ty().friendly_name() };
            format!("it needs a {}, and cannot make one of the given {given}", ty.friendly_name())
        };
        let converted = convert(value, &ty).map_err(|_| unsuitable())?;
        match (converted.as_str(), converted.as_number(), self.letter) {
            (Some(text), _, _) => self.string(text),
            (_, Some(number), 'b' | 'd' | 'o' | 'x' | 'X') => {
                Ok(self.integer(number.to_big_int().ok_or("it needs a whole number")?))
            }
            (_, Some(number), _) => Ok(self.float(number)),
            _ => converted.as_bool().map(|value| value.to_string()).ok_or_else(unsuitable),
        }
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn string(&self, text: &str) -> Result<String, String> {
        let limit = self.precision.filter(|&limit| limit > 0);
        let end = limit.map(|limit| graphemes(text).take(limit).map(str::len).sum());
        let text = end.map_or(text, |end: usize| &text[..end]);
        Ok(self.pad(if self.letter == 'q' { to_json(&text.into())? } else { text.to_owned() }))
    }

    /// Pads anything but a number under a numeric verb. Zeros can go on either side.
    fn pad(&self, text: String) -> String {
        let missing = self.width - graphemes(&text).take(self.width).count();
        let padding = if self.has('0') { "0" } else { " " }.repeat(missing);
        if self.has('-') { text + &padding } else { padding + &text }
    }

    fn integer(&self, value: BigInt) -> String {
        if self.precision == Some(0) && value.is_zero() {
            return String::new();
        }
        let (prefix, text) = match self.letter {
            'b' => ("0b", format!("{value:b}")),
            'o' => ("0", format!("{value:o}")),
            'x' => ("0x", format!("{value:x}")),
            'X' => ("0X", format!("{value:X}")),
            _ => ("", value.to_string()),
        };
        let (sign, digits) = self.split_sign(&text);
        let prefix = if self.has('#') { prefix } else { "" };
        let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
        let with_zeros = self.has('0') && !self.has('-') && self.precision.is_none();
        self.pad_number(&format!("{sign}{prefix}{zeros}"), digits, with_zeros)
    }

    fn float(&self, value: &Number) -> String {
        let mut text = match self.letter {
            'e' | 'E' => value.format(Notation::Exponent, self.precision.or(Some(6))),
            'f' => value.format(Notation::Fixed, self.precision.or(Some(6))),
            _ => value.format(Notation::General, self.precision),
        };
        if self.letter.is_ascii_uppercase() {
            text = text.replace('e', "E");
        }
        let (sign, digits) = self.split_sign(&text);
        self.pad_number(sign, digits, self.has('0') && !value.is_infinite())
    }

    /// The sign that the flags ask for, and the rest of a number's text.
    fn split_sign<'t>(&self, text: &'t str) -> (&'t str, &'t str) {
        match text.split_at(1) {
            ("+", infinity) if self.has(' ') => (" ", infinity),
            signed @ ("+" | "-", _) => signed,
            _ if self.has('+') => ("+", text),
            _ if self.has(' ') => (" ", text),
            _ => ("", text),
        }
    }

    fn pad_number(&self, lead: &str, digits: &str, with_zeros: bool) -> String {
        let missing = self.width.saturating_sub(lead.len() + digits.len());
        if with_zeros {
            [lead, &"0".repeat(missing), digits].concat()
        } else if self.has('-') {
            [lead, digits, &" ".repeat(missing)].concat()
        } else {
            [&" ".repeat(missing), lead, digits].concat()
        }
    }
}

/// Takes the leading digits. None are zero, and too many are the largest number.
fn take_number(text: &mut &str) -> usize {
    let digits;
    (digits, *text) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    if digits.is_empty() { 0 } else { digits.parse().unwrap_or(usize::MAX) }
}

fn to_json(value: &Value) -> Result<String, String> {
    json::encode_plain(value).map_err(|error| error.to_string())
}
