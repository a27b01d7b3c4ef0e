//! Block-style YAML laid out as libyaml does it, since the text ends up in resource arguments.

use terrane_value::{Data, Value};

/// A quoted string is folded at the first space past this column.
const WIDTH: usize = 80;
/// A key of more bytes is introduced by `?`.
const LONGEST_SIMPLE_KEY: usize = 128;

/// The document for a wholly known value.
pub(super) fn document(value: &Value) -> String {
    let mut emitter = Emitter { text: String::new(), column: 0, only_indentation: true };
    emitter.node(value, None);
    emitter.start_line(0);
    if matches!(value.data(), Data::Null(_) | Data::Bool(_) | Data::Number(_)) {
        emitter.text.push_str("...\n");
    }
    emitter.text
}

struct Emitter {
    text: String,
    column: usize,
    /// Whether the line so far holds only spaces and the markers of entries, after which a nested
    /// collection may start.
    only_indentation: bool,
}

impl Emitter {
    /// `parent` is the indentation of the enclosing collection.
    fn node(&mut self, value: &Value, parent: Option<usize>) {
        let nested = parent.map_or(0, |parent| parent + 2);
        match value.data() {
            Data::Null(_) | Data::Unknown(..) => self.word("null"),
            Data::Bool(value) => self.word(&value.to_string()),
            Data::Number(number) => self.word(&number.to_string()),
            Data::String(text) => self.string(text, nested.max(2)),
            Data::Map(_) | Data::Object(_) if value.is_empty() => self.word("{}"),
            _ if value.is_empty() => self.word("[]"),
            Data::Map(entries) | Data::Object(entries) => {
                for (key, value) in entries.iter() {
                    self.key(key, nested);
                    self.node(value, Some(nested));
                }
            }
            Data::List(elements) | Data::Set(elements) | Data::Tuple(elements) => {
                // After `key:`, the dashes line up with the key.
                let indent = parent.filter(|_| !self.only_indentation).unwrap_or(nested);
                for element in elements.iter() {
                    self.marker('-', indent);
                    self.node(element, Some(indent));
                }
            }
        }
    }

    fn key(&mut self, key: &str, indent: usize) {
        if key.len() <= LONGEST_SIMPLE_KEY && !key.contains(is_break) {
            self.start_line(indent);
            self.quoted(key, None);
            self.put(':');
        } else {
            self.marker('?', indent);
            self.string(key, indent + 2);
            self.marker(':', indent);
        }
    }

    fn string(&mut self, text: &str, indent: usize) {
        let fits_a_block = text.contains('\n')
            && text.chars().all(is_printable)
            && !text.split(is_break).any(|line| line.ends_with(' '));
        if fits_a_block { self.block(text, indent) } else { self.quoted(text, Some(indent)) }
    }

    fn block(&mut self, text: &str, indent: usize) {
        let indentation = if text.starts_with(|c| c == ' ' || is_break(c)) { "2" } else { "" };
        let chomping = match text.strip_suffix(is_break) {
            None => "-",
            Some(body) if body.is_empty() || body.ends_with(is_break) => "+",
            Some(_) => "",
        };
        self.word(&format!("|{indentation}{chomping}"));
        self.line_break('\n');
        for c in text.chars() {
            if is_break(c) {
                self.line_break(c);
            } else {
                if self.column == 0 {
                    self.start_line(indent);
                }
                self.put(c);
            }
        }
    }

    /// Continuation lines are indented by `fold`; without it the string stays on one line.
    fn quoted(&mut self, text: &str, fold: Option<usize>) {
        self.word("\"");
        // Terraform's emitter looks for a byte order mark only at the start, whatever it writes.
        let escapes_everything = text.starts_with('\u{feff}');
        for (at, c) in text.char_indices() {
            if escapes_everything || !is_printable(c) || is_break(c) || matches!(c, '"' | '\\') {
                escape(c).chars().for_each(|c| self.put(c));
            } else if let Some(indent) = fold
                && c == ' '
                && self.column > WIDTH
                && (1..text.len() - 1).contains(&at)
                && !text[..at].ends_with(' ')
            {
                self.start_line(indent);
                if text[at + 1..].starts_with(' ') {
                    self.put('\\');
                }
            } else {
                self.put(c);
            }
        }
        self.put('"');
    }

    fn marker(&mut self, marker: char, indent: usize) {
        self.start_line(indent);
        self.put(marker);
        self.only_indentation = true;
    }

    /// Writes `word`, after a space unless it begins the line.
    fn word(&mut self, word: &str) {
        if self.column > 0 && !self.text.ends_with(' ') {
            self.put(' ');
        }
        word.chars().for_each(|c| self.put(c));
    }

    fn start_line(&mut self, indent: usize) {
        if !self.only_indentation || self.column > indent {
            self.line_break('\n');
        }
        self.text.extend(std::iter::repeat_n(' ', indent - self.column));
        self.column = indent;
    }

    fn line_break(&mut self, line_break: char) {
        self.text.push(line_break);
        self.column = 0;
        self.only_indentation = true;
    }

    fn put(&mut self, c: char) {
        self.text.push(c);
        self.column += 1;
        self.only_indentation = false;
    }
}

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Tabs and everything beyond the basic plane, such as emoji, are not.
fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

fn escape(c: char) -> String {
    let letter = match c {
        '\0' => '0',
        '\u{7}' => 'a',
        '\u{8}' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\u{b}' => 'v',
        '\u{c}' => 'f',
        '\r' => 'r',
        '\u{1b}' => 'e',
        '"' | '\\' => c,
        '\u{85}' => 'N',
        '\u{a0}' => '_',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        ..='\u{ff}' => return format!("\\x{:02X}", u32::from(c)),
        '\u{100}'..='\u{ffff}' => return format!("\\u{:04X}", u32::from(c)),
        _ => return format!("\\U{:08X}", u32::from(c)),
    };
    format!("\\{letter}")
}
