//! Rewrites the habits of Terraform 0.11: bare labels, quoted types and `"${lone}"` interpolations.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::{ends_line, nesting};
use crate::native::lexer::{Start, lex};
use crate::native::token::{Bracket, Kind, Token};
use crate::{Body, ExprKind, quote};

/// A range of the text and what replaces it.
type Edit = (Range<usize>, String);

#[derive(Clone, Copy, PartialEq)]
enum Place {
    File,
    Variable,
    Elsewhere,
}

/// `body` is `text` parsed. The result's spacing is arbitrary.
pub(super) fn upgrade(text: &str, body: &Body) -> String {
    let mut edits = Vec::new();
    collect_edits(text, body, Place::File, &mut edits);
    edits.sort_by_key(|(range, _)| range.start);
    let mut upgraded = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in edits {
        upgraded.extend([&text[copied..range.start], &replacement]);
        copied = range.end;
    }
    upgraded + &text[copied..]
}

fn collect_edits(text: &str, body: &Body, place: Place, edits: &mut Vec<Edit>) {
    let items = body.items();
    for attribute in &items.attributes {
        let range = attribute.expr.span.range();
        let (value, rest) = (&text[range.clone()], &text[range.end..]);
        let replacement = if place == Place::Variable && &*attribute.name == "type" {
            modern_type(value).map(str::to_owned)
        } else if matches!(attribute.expr.kind, ExprKind::TemplateWrap(_)) {
            unwrap(value, rest.trim_start_matches([' ', '\t']))
        } else {
            None
        };
        edits.extend(replacement.map(|replacement| (range, replacement)));
    }
    for block in &items.blocks {
        if let Some(last) = block.labels.last() {
            let labels = block.labels.iter().map(|label| quote(&label.text.nfc().to_string()));
            edits.push((block.kind_span.range().end..last.span.range().end, labels.collect()));
        }
        let is_variable = place == Place::File && &*block.kind == "variable";
        let inside = if is_variable { Place::Variable } else { Place::Elsewhere };
        collect_edits(text, &block.body, inside, edits);
    }
}

/// The quoted collection types held strings, while the bare ones hold anything.
fn modern_type(written: &str) -> Option<&'static str> {
    Some(match written {
        "\"string\"" => "string",
        "\"list\"" => "list(string)",
        "\"map\"" => "map(string)",
        "list" => "list(any)",
        "map" => "map(any)",
        "set" => "set(any)",
        _ => return None,
    })
}

/// What is inside a template of one interpolation, in parentheses if it spans lines.
///
/// `rest` is the text after the template. Where Terraform's result would not parse, there is none.
fn unwrap(template: &str, rest: &str) -> Option<String> {
    let tokens = lex(template, Start::Code);
    let [Token { kind: Kind::Open(Bracket::Quote), .. }, _, inside @ .., _, _, _] = &tokens[..]
    else {
        return None;
    };
    let is_code = |token: &Token| token.kind != Kind::Newline;
    let inside = &inside[inside.iter().position(is_code)?..=inside.iter().rposition(is_code)?];
    if has_heredoc_with_sequence(inside) {
        return None;
    }
    let (first, last) = (inside[0], inside[inside.len() - 1]);
    let code = &template[first.start as usize..last.end as usize];
    let ends_in_heredoc = last.kind == Kind::Close(Bracket::Heredoc);
    let in_parentheses =
        (first.kind, last.kind) == (Kind::Open(Bracket::Paren), Kind::Close(Bracket::Paren));
    if !in_parentheses && !inside.iter().all(is_code) {
        return (!ends_in_heredoc).then(|| format!("({code})"));
    }
    let rest_fits = if ends_in_heredoc {
        rest.starts_with(['\r', '\n'])
    } else {
        // A comment would push the brace of a one-line block to the next line.
        !ends_line(last, template) || !(rest.starts_with('}') || rest.starts_with("/*"))
    };
    let fits = rest_fits && !breaks_outside_brackets(&inside[..inside.len() - 1], template);
    fits.then(|| code.to_owned())
}

/// Whether a `${` or `%{` stands outside every quoted string.
fn has_heredoc_with_sequence(tokens: &[Token]) -> bool {
    let mut quotes = 0;
    tokens.iter().any(|token| {
        match token.kind {
            Kind::Open(Bracket::Quote) => quotes += 1,
            Kind::Close(Bracket::Quote) => quotes -= 1,
            _ => {}
        }
        quotes == 0 && token.kind == Kind::Open(Bracket::Sequence)
    })
}

fn breaks_outside_brackets(tokens: &[Token], text: &str) -> bool {
    let mut depth = 0;
    tokens.iter().any(|&token| {
        depth += nesting(token.kind);
        depth == 0 && ends_line(token, text)
    })
}
