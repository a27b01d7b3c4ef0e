//! JSON strings, decoded so that places in the text can be traced back to the file.

use std::sync::Arc;

use crate::native::Origin;
use crate::{Diagnostic, Expr, ExprKind, JsonString, Span};

/// `raw` is the token at `span`, from its opening quote on.
pub(super) fn parse(raw: &str, span: Span, depth: usize) -> Result<ExprKind, Diagnostic> {
    let (text, origin) = decode(raw, span, depth)
        .map_err(|detail| Diagnostic::error("Invalid JSON string", detail).at(span))?;
    let template = if text.contains("${") || text.contains("%{") {
        let (template, diagnostics) = origin.parse_template(&text);
        if diagnostics.has_errors() { Err(diagnostics) } else { Ok(template) }
    } else {
        Ok(Expr::new(ExprKind::String(text.clone()), span))
    };
    Ok(ExprKind::JsonString(Box::new(JsonString { text, template, origin })))
}

fn decode(raw: &str, span: Span, depth: usize) -> Result<(Arc<str>, Origin), &'static str> {
    const UNCLOSED: &str = r"The string meets a line break, a tab or the end of the file before its closing quote. Write \n for a line break and \t for a tab.";
    const BAD_ESCAPE: &str = r#"JSON's escapes are \", \\, \/, \b, \f, \n, \r, \t and \uNNNN. For a backslash, write two."#;
    let mut origin = Origin { file: span.file, start: span.start + 1, anchors: Vec::new(), depth };
    let mut text = String::new();
    let mut rest = &raw[1..];
    loop {
        let plain = rest.find(['"', '\\']).ok_or(UNCLOSED)?;
        text += &rest[..plain];
        let Some(escape) = rest[plain..].strip_prefix('\\') else {
            return Ok((text.into(), origin));
        };
        let (c, length) = unescape(escape).ok_or(BAD_ESCAPE)?;
        text.push(c);
        rest = &escape[length..];
        origin.anchors.push((text.len() as u32, span.end - rest.len() as u32));
    }
}

/// The character that the text after a backslash stands for, and how much of the text that takes.
fn unescape(escape: &str) -> Option<(char, usize)> {
    let c = match escape.chars().next()? {
        c @ ('"' | '\\' | '/') => c,
        'b' => '\u{8}',
        'f' => '\u{c}',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        _ => {
            let first = code_unit(escape)?;
            let second = escape[5..].strip_prefix('\\').and_then(code_unit);
            let decoded = char::decode_utf16([first].into_iter().chain(second)).next()?;
            let c = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((c, if c.len_utf16() == 2 { 11 } else { 5 }));
        }
    };
    Some((c, 1))
}

fn code_unit(escape: &str) -> Option<u16> {
    let digits = escape.strip_prefix('u')?.get(..4)?;
    u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}
