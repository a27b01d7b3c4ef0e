//! Small rules about names and strings.

use unicode_segmentation::UnicodeSegmentation;

pub(crate) fn starts_identifier(c: char) -> bool {
    c == '_' || unicode_ident::is_xid_start(c)
}

pub(crate) fn continues_identifier(c: char) -> bool {
    c == '-' || unicode_ident::is_xid_continue(c)
}

/// Whether `text` can be written as a bare name.
pub fn is_identifier(text: &str) -> bool {
    let mut chars = text.chars();
    chars.next().is_some_and(starts_identifier) && chars.all(continues_identifier)
}

/// The characters that a reader sees, by the rules of Unicode 15.0, which Terraform follows.
pub fn graphemes(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.graphemes(true).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let first;
            (first, rest) = rest.split_at(joined_consonant(rest).unwrap_or(rest.len()));
            (!first.is_empty()).then_some(first)
        })
    })
}

/// Later versions join the consonants of an Indic conjunct into one cluster. Such a consonant is
/// known by joining after a virama, and not after a plain letter.
fn joined_consonant(cluster: &str) -> Option<usize> {
    let is_one = |text: String| text.graphemes(true).nth(1).is_none();
    cluster.char_indices().skip(1).zip(cluster.chars()).find_map(|((at, c), previous)| {
        let is_consonant = !is_one(format!("a{c}")) && is_one(format!("\u{915}\u{94d}{c}"));
        (is_consonant && !is_one(format!("{previous}a"))).then_some(at)
    })
}

/// The quoted string that parses back to `text`.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            '"' | '\\' => quoted.extend(['\\', c]),
            '$' | '%' if chars.peek() == Some(&'{') => quoted.extend([c, c]),
            _ if is_printable(c) => quoted.push(c),
            '\0'..='\u{ffff}' => quoted.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => quoted.push_str(&format!("\\U{:08x}", u32::from(c))),
        }
    }
    quoted.push('"');
    quoted
}

/// Letters, marks, numbers, punctuation, symbols and the plain space.
fn is_printable(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    // The standard library's table is reached through `escape_debug`, which would also escape a
    // combining mark that had nothing before it.
    format!("a{c}").escape_debug().nth(1) == Some(c)
}

/// Why a character that belongs to no token cannot be here, and what was probably meant.
pub(crate) fn explain_stray(c: char) -> String {
    let code = u32::from(c);
    match c {
        '\0' => "The file holds NUL bytes, so it is probably UTF-16 or not text. Save it as UTF-8.".into(),
        '\'' => "Single quotes do not make a string. Use double quotes (\").".into(),
        '“' | '”' | '„' | '‘' | '’' => format!(
            "{c} is a curly quote, which word processors put in. Use straight double quotes (\")."
        ),
        '–' | '—' | '−' => format!("{c} is a typographic dash. Use a plain hyphen (-)."),
        '\r' => "A carriage return is valid only before a line feed. Save the file with LF or CRLF line ends.".into(),
        '\u{a0}' => "This is a non-breaking space (U+00A0). Replace it with a plain space.".into(),
        '\u{feff}' => "This is a byte order mark (U+FEFF), which may only start a file in the native syntax. Remove it.".into(),
        _ if is_printable(c) => format!("The character {c} has no meaning outside a string."),
        _ => format!("There is an invisible character (U+{code:04X}) here. Remove it or replace it with a plain space."),
    }
}

/// Whether `text` is digits with an optional fraction and an optional exponent of a usable size.
pub(crate) fn is_number(text: &str) -> bool {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    !whole.is_empty()
        && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
        && exponent.parse::<i32>().is_ok()
}

/// The candidate nearest to `given`, if one is within two edits. The first wins a tie.
pub fn suggest<'a, S: AsRef<str> + ?Sized + 'a>(
    given: &str,
    candidates: impl IntoIterator<Item = &'a S>,
) -> Option<&'a str> {
    const MAX_EDITS: usize = 2;
    let length = given.chars().count();
    candidates
        .into_iter()
        .map(AsRef::as_ref)
        .filter(|candidate| candidate.chars().count().abs_diff(length) <= MAX_EDITS)
        .map(|candidate| (strsim::levenshtein(given, candidate), candidate))
        .filter(|&(edits, _)| edits <= MAX_EDITS)
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

/// ` Did you mean "x"?` to end a detail with, or nothing.
pub fn did_you_mean<S: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = S>) -> String {
    let candidates: Vec<S> = candidates.into_iter().collect();
    suggest(given, &candidates).map_or_else(String::new, |name| format!(" Did you mean {name:?}?"))
}
