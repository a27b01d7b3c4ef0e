//! Rewrites a pattern in Go's syntax as one that means the same to the `regex` crate.
//!
//! The two look alike and differ in many places: Go's `\d`, `\s`, `\w` and `\b` are ASCII only, it
//! has `\Q…\E` and octal escapes, a stray `{` is a literal, and classes have no set operators. So
//! nothing is passed through: the pattern is parsed, and each piece is written out with its flags.

const MAX_REPEAT: u32 = 1000;
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];
/// A class with no members, which also stands for surrogate code points: no string holds one.
const NOTHING: &str = r"[^\x00-\x{10FFFF}]";

type Parsed<T> = Result<T, &'static str>;

pub(super) struct Translation {
    pub(super) pattern: String,
    /// The name of each capture group, in order. Go lets names repeat, so the pattern has none.
    pub(super) groups: Vec<Option<String>>,
}

pub(super) fn translate(pattern: &str) -> Parsed<Translation> {
    let mut translator = Translator { rest: pattern, ..Translator::default() };
    while !translator.rest.is_empty() {
        translator.piece()?;
    }
    if !translator.open.is_empty() {
        return Err("a group is not closed");
    }
    Ok(Translation { pattern: translator.output, groups: translator.groups })
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multi_line: bool,
    dot_matches_newline: bool,
    lazy: bool,
}

/// The largest product of nested counted repetitions within a piece of the pattern.
type Copies = u32;

#[derive(Default)]
struct Translator<'a> {
    rest: &'a str,
    output: String,
    groups: Vec<Option<String>>,
    flags: Flags,
    /// Unclosed groups, each with the flags to restore after it.
    open: Vec<(Copies, Flags)>,
    /// The piece that a repetition here would apply to.
    last: Option<Copies>,
    after_repetition: bool,
}

impl<'a> Translator<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    /// Takes the text before `end`, and `end` itself.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    fn piece(&mut self) -> Parsed<()> {
        if let Some((least, most)) = self.repetition() {
            return self.repeat(least, most);
        }
        self.after_repetition = false;
        if let Some(class) = self.class_escape()? {
            self.text(&class);
            return Ok(());
        }
        match self.next() {
            Some('(') => self.open_group()?,
            Some(')') => {
                let (group, flags) = self.open.pop().ok_or("a \")\" closes no group")?;
                self.flags = flags;
                self.output.push(')');
                self.finish(group);
            }
            Some('|') => {
                self.output.push('|');
                self.last = None;
            }
            Some('^') => self.atom(if self.flags.multi_line { "(?m:^)" } else { "^" }),
            Some('$') => self.atom(if self.flags.multi_line { "(?m:$)" } else { "$" }),
            Some('.') => self.atom(if self.flags.dot_matches_newline { "(?s:.)" } else { "." }),
            Some('[') => {
                let class = self.class()?;
                self.text(&class);
            }
            Some('\\') => self.escape()?,
            other => other.into_iter().for_each(|c| self.text(&literal(c.into()))),
        }
        Ok(())
    }

    fn finish(&mut self, copies: Copies) {
        if let Some((group, _)) = self.open.last_mut() {
            *group = copies.max(*group);
        }
        self.last = Some(copies);
    }

    fn atom(&mut self, atom: &str) {
        self.finish(1);
        self.output.push_str(atom);
    }

    /// An atom that the flag `i` bears on.
    fn text(&mut self, atom: &str) {
        if self.flags.ignore_case { self.atom(&format!("(?i:{atom})")) } else { self.atom(atom) }
    }

    /// Takes a repetition operator and gives its bounds. A brace that starts none is left.
    fn repetition(&mut self) -> Option<(u32, Option<u32>)> {
        for (operator, bounds) in [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))] {
            if self.eat(operator) {
                return Some(bounds);
            }
        }
        let (least, rest) = count(self.rest.strip_prefix('{')?)?;
        let (most, rest) = match rest.strip_prefix(',') {
            Some(rest) => count(rest).map_or((None, rest), |(most, rest)| (Some(most), rest)),
            None => (Some(least), rest),
        };
        self.rest = rest.strip_prefix('}')?;
        Some((least, most))
    }

    fn repeat(&mut self, least: u32, most: Option<u32>) -> Parsed<()> {
        if std::mem::replace(&mut self.after_repetition, true) {
            return Err("one repetition operator follows another");
        }
        let copies = self.last.ok_or("there is nothing to repeat")?;
        if most.is_some_and(|most| most < least) {
            return Err("a repetition's maximum is below its minimum");
        }
        let copies = copies.saturating_mul(most.unwrap_or(least).max(1));
        if copies > MAX_REPEAT {
            return Err("nothing can be repeated more than 1000 times by count");
        }
        let lazy = if self.eat("?") != self.flags.lazy { "?" } else { "" };
        let most = most.map(|most| most.to_string()).unwrap_or_default();
        self.output.push_str(&format!("{{{least},{most}}}{lazy}"));
        self.finish(copies);
        Ok(())
    }

    fn open_group(&mut self) -> Parsed<()> {
        let outer_flags = self.flags;
        let opening = if self.eat("?P<") || self.eat("?<") {
            let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
            let name = self.until(">").filter(|name| !name.is_empty() && name.chars().all(is_word));
            let name = name.ok_or("a group's name must be letters, digits and underscores")?;
            self.groups.push(Some(name.to_owned()));
            "("
        } else if self.eat("?") {
            self.set_flags()?;
            if self.eat(")") {
                return Ok(());
            }
            self.eat(":");
            "(?:"
        } else {
            self.groups.push(None);
            "("
        };
        self.open.push((1, outer_flags));
        self.output.push_str(opening);
        self.last = None;
        Ok(())
    }

    fn set_flags(&mut self) -> Parsed<()> {
        let mut on = true;
        while !self.rest.starts_with([':', ')']) {
            match self.next() {
                Some('i') => self.flags.ignore_case = on,
                Some('m') => self.flags.multi_line = on,
                Some('s') => self.flags.dot_matches_newline = on,
                Some('U') => self.flags.lazy = on,
                Some('-') if on && !self.rest.starts_with([':', ')']) => on = false,
                _ => {
                    return Err(
                        "\"(?\" takes a name or the flags i, m, s and U, and no look-around",
                    );
                }
            }
        }
        Ok(())
    }

    /// What follows a backslash outside a class.
    fn escape(&mut self) -> Parsed<()> {
        let assertions = [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
        if let Some((_, assertion)) = assertions.iter().find(|(letter, _)| self.eat(letter)) {
            self.atom(assertion);
        } else if self.eat("Q") {
            let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            quoted.chars().for_each(|c| self.text(&literal(c.into())));
        } else {
            let code = self.escaped_code()?;
            self.text(&literal(code));
        }
        Ok(())
    }

    /// The code point that the text after a backslash stands for.
    fn escaped_code(&mut self) -> Parsed<u32> {
        let octal_digits =
            self.rest.bytes().take(3).take_while(|b| matches!(b, b'0'..=b'7')).count();
        let (digits, radix) = if octal_digits > 1 || self.rest.starts_with('0') {
            (self.take(octal_digits), 8)
        } else if self.eat("x{") {
            (self.until("}"), 16)
        } else if self.eat("x") {
            (self.take(2), 16)
        } else {
            return match self.next().ok_or("the pattern ends with a backslash")? {
                'a' => Ok(0x07),
                't' => Ok(0x09),
                'n' => Ok(0x0a),
                'v' => Ok(0x0b),
                'f' => Ok(0x0c),
                'r' => Ok(0x0d),
                '1'..='9' => Err("back-references are not supported"),
                c if c.is_ascii() && !c.is_ascii_alphanumeric() => Ok(c.into()),
                _ => Err("it has an unknown escape sequence"),
            };
        };
        digits
            .filter(|digits| !digits.starts_with('+'))
            .and_then(|digits| u32::from_str_radix(digits, radix).ok())
            .filter(|&code| code <= char::MAX.into())
            .ok_or("\"\\x\" needs two hexadecimal digits, or a code point in braces")
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(bytes)?;
        self.rest = rest;
        Some(taken)
    }

    /// Takes an escape that stands for a class, such as `\d` or `\p{Greek}`.
    fn class_escape(&mut self) -> Parsed<Option<String>> {
        let [b'\\', letter, ..] = *self.rest.as_bytes() else { return Ok(None) };
        let mut negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            b'd' => Some("0-9"),
            b's' => Some(r"\t\n\f\r "),
            b'w' => Some("0-9A-Za-z_"),
            b'p' => None,
            _ => return Ok(None),
        };
        self.take(2);
        let members = match members {
            Some(members) => members.to_owned(),
            None => {
                let name = if self.eat("{") { self.until("}") } else { self.take(1) }.unwrap_or("");
                negated ^= name.starts_with('^');
                unicode_class(name.strip_prefix('^').unwrap_or(name))?
            }
        };
        Ok(Some(format!("[{}{members}]", if negated { "^" } else { "" })))
    }

    /// A bracketed class, after its opening bracket.
    fn class(&mut self) -> Parsed<String> {
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        loop {
            class += &self.class_member()?;
            if self.eat("]") {
                return Ok(class + "]");
            }
        }
    }

    fn class_member(&mut self) -> Parsed<String> {
        if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|r| r.split_once(":]")) {
            if !POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name)) {
                return Err("it names an unknown character class");
            }
            self.rest = rest;
            return Ok(format!("[:{name}:]"));
        }
        if let Some(class) = self.class_escape()? {
            return Ok(class);
        }
        let low = self.class_code()?;
        let is_range = !self.rest.starts_with("-]") && self.eat("-");
        let high = if is_range { self.class_code()? } else { low };
        if high < low {
            return Err("a character range runs backwards");
        }
        let low = char::from_u32(low).unwrap_or('\u{e000}');
        let high = char::from_u32(high).unwrap_or('\u{d7ff}');
        Ok(if low <= high {
            format!("{}-{}", literal(low.into()), literal(high.into()))
        } else {
            NOTHING.to_owned()
        })
    }

    fn class_code(&mut self) -> Parsed<u32> {
        match self.next().ok_or("a character class is not closed")? {
            '\\' => self.escaped_code(),
            c => Ok(c.into()),
        }
    }
}

fn literal(code: u32) -> String {
    if char::from_u32(code).is_some() { format!(r"\x{{{code:x}}}") } else { NOTHING.to_owned() }
}

/// A leading decimal number without superfluous zeros, and the text after it.
fn count(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let is_number = digits == "0" || digits.starts_with(|first| first != '0');
    is_number.then(|| (digits.parse().unwrap_or(u32::MAX), rest))
}

/// Go knows general categories and scripts, and none of Unicode's other properties.
fn unicode_class(name: &str) -> Parsed<String> {
    ["gc", "sc"]
        .map(|property| format!(r"\p{{{property}={name}}}"))
        .into_iter()
        .find(|class| regex::Regex::new(class).is_ok())
        .ok_or("it names an unknown Unicode category or script")
}
