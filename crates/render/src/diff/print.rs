//! Prints a [`Diff`].

use std::borrow::Cow;

use terrane_hcl::is_identifier;
use terrane_plan::Action;
use terrane_value::quote;

use super::{Body, Diff, Keyed, NestedBlock, Secret};
use crate::style::{Ink, Style, put};

/// These tell people which object they are looking at, so they show even when unchanged.
const IDENTIFYING: [&str; 3] = ["id", "name", "tags"];

/// Three columns wide.
pub fn symbol(action: Action, style: Style) -> &'static str {
    let (plain, colored) = match action {
        Action::NoOp => ("   ", "   "),
        Action::Create => ("  +", "  \x1b[32m+\x1b[0m"),
        Action::Read => (" <=", " \x1b[36m<=\x1b[0m"),
        Action::Update => ("  ~", "  \x1b[33m~\x1b[0m"),
        Action::Delete => ("  -", "  \x1b[31m-\x1b[0m"),
        Action::DeleteThenCreate => ("-/+", "\x1b[31m-\x1b[0m/\x1b[32m+\x1b[0m"),
        Action::CreateThenDelete => ("+/-", "\x1b[32m+\x1b[0m/\x1b[31m-\x1b[0m"),
        Action::Forget => (" .", " \x1b[31m.\x1b[0m"),
    };
    if style.color { colored } else { plain }
}

pub struct Printer<'o> {
    pub(super) out: &'o mut String,
    pub(super) style: Style,
    /// Whether lines have a column for the action's symbol.
    symbols: bool,
}

/// Where a value stands, and what follows from that.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub depth: usize,
    pub show_unchanged: bool,
    /// Whether a value that goes ends in `-> null`.
    pub to_null: bool,
}

impl Place {
    pub fn inside(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    pub fn quiet(self) -> Self {
        Self { to_null: false, ..self }
    }

    pub fn in_full(self) -> Self {
        Self { show_unchanged: true, ..self }
    }

    fn hides(self, diff: &Diff) -> bool {
        diff.action == Action::NoOp && !self.show_unchanged
    }
}

impl<'o> Printer<'o> {
    /// Appends a change as a plan shows it, from the middle of a line to the middle of one.
    pub fn change(out: &'o mut String, diff: &Diff, show_unchanged: bool, style: Style) {
        let place = Place { depth: 0, show_unchanged, to_null: true };
        Self { out, style, symbols: true }.value(diff, place);
    }

    /// Appends a value as a state shows it.
    pub fn stored(out: &'o mut String, diff: &Diff, style: Style) {
        let place = Place { depth: 0, show_unchanged: true, to_null: true };
        Self { out, style, symbols: false }.value(diff, place);
    }

    pub(super) fn value(&mut self, diff: &Diff, place: Place) {
        match &diff.body {
            Body::Scalar(before, after) => return self.scalar(diff, *before, *after, place),
            Body::Sequence { ordered, elements } if !elements.is_empty() => {
                return self.bracketed(diff, ['[', ']'], place, |printer| {
                    printer.elements(elements, *ordered, place.inside().quiet());
                });
            }
            Body::Keyed(kind, entries) if !entries.is_empty() => {
                let to_null = match kind {
                    Keyed::Map => diff.action != Action::Delete,
                    Keyed::NestedObject => true,
                    Keyed::Object | Keyed::NestedMap => false,
                };
                return self.bracketed(diff, ['{', '}'], place, |printer| {
                    printer.entries(entries, *kind, Place { to_null, ..place.inside() });
                });
            }
            Body::Block { attributes, blocks } if attributes.len() + blocks.len() > 0 => {
                return self.bracketed(diff, ['{', '}'], place.quiet(), |printer| {
                    let inside = Place { to_null: true, ..place.inside() };
                    printer.entries(attributes, Keyed::NestedObject, inside);
                    printer.blocks(blocks, !attributes.is_empty(), inside);
                });
            }
            Body::Secret(secret) if secret.is_block => {
                return self.bracketed(diff, ['{', '}'], place.quiet(), |printer| {
                    printer.line(place.depth, Action::NoOp);
                    printer.out.push_str(
                        "  # At least one attribute in this block is (or was) sensitive,",
                    );
                    printer.line(place.depth, Action::NoOp);
                    printer.out.push_str("  # so its contents will not be displayed.");
                });
            }
            Body::Retyped(sides) => {
                self.value(&sides[0], place.quiet());
                self.arrow();
                self.value(&sides[1], place.quiet());
            }
            Body::Unknown(old) => {
                if let Some(old) = old {
                    self.value(old, place.quiet());
                    self.out.push_str(" -> ");
                }
                self.out.push_str("(known after apply)");
            }
            Body::Secret(_) => self.out.push_str("(sensitive value)"),
            Body::WriteOnly { sensitive: true } => {
                self.out.push_str("(sensitive, write-only attribute)")
            }
            Body::WriteOnly { sensitive: false } => self.out.push_str("(write-only attribute)"),
            Body::Sequence { .. } => self.out.push_str("[]"),
            Body::Keyed(..) | Body::Block { .. } => self.out.push_str("{}"),
        }
        let is_block = matches!(diff.body, Body::Block { .. });
        self.null_note(diff, if is_block { place.quiet() } else { place });
        self.replacement_note(diff);
    }

    fn bracketed(
        &mut self,
        diff: &Diff,
        ends: [char; 2],
        place: Place,
        inside: impl FnOnce(&mut Self),
    ) {
        self.out.push(ends[0]);
        self.replacement_note(diff);
        inside(self);
        self.line(place.depth, Action::NoOp);
        self.out.push(ends[1]);
        self.null_note(diff, place);
    }

    fn elements(&mut self, elements: &[Diff], ordered: bool, place: Place) {
        let changes = |index: usize| elements.get(index).is_some_and(|e| e.action != Action::NoOp);
        let mut hidden = 0;
        for (index, element) in elements.iter().enumerate() {
            let is_neighbour = ordered && (changes(index + 1) || index > 0 && changes(index - 1));
            if place.hides(element) && !is_neighbour {
                hidden += 1;
                continue;
            }
            if ordered {
                self.hidden(std::mem::take(&mut hidden), "element", place);
            }
            self.start(element, place);
            self.value(element, if changes(index) { place } else { place.in_full() });
            self.out.push(',');
        }
        self.hidden(hidden, "element", place);
    }

    fn entries(&mut self, entries: &[(&str, Diff)], kind: Keyed, place: Place) {
        let is_map = matches!(kind, Keyed::Map | Keyed::NestedMap);
        let spelled = |key| match !is_map && is_identifier(key) {
            true => Cow::Borrowed(key),
            false => Cow::Owned(quote(key)),
        };
        let width = entries.iter().map(|(key, _)| spelled(key).len()).max().unwrap_or(0);
        let mut hidden = 0;
        for (key, diff) in entries {
            let place = if !is_map && IDENTIFYING.contains(key) { place.in_full() } else { place };
            if place.hides(diff) {
                hidden += 1;
                continue;
            }
            self.start(diff, place);
            let key = spelled(key);
            self.out.push_str(&key);
            if kind != Keyed::NestedMap {
                self.out.extend(std::iter::repeat_n(' ', width - key.chars().count()));
            }
            self.out.push_str(" = ");
            self.value(diff, place);
            if is_map && matches!(diff.body, Body::Keyed(Keyed::Object | Keyed::NestedObject, _)) {
                self.out.push(',');
            }
        }
        self.hidden(hidden, if is_map { "element" } else { "attribute" }, place);
    }

    fn blocks(&mut self, blocks: &[NestedBlock], after_attributes: bool, place: Place) {
        let (mut previous, mut hidden) = ("", 0);
        for NestedBlock { name, label, diff } in blocks {
            if place.hides(diff) {
                hidden += 1;
                continue;
            }
            if std::mem::replace(&mut previous, name) != *name && after_attributes {
                self.out.push('\n');
            }
            self.start(diff, place);
            put!(self.out, "{name} ");
            if let Some(label) = label {
                put!(self.out, "{} ", quote(label));
            }
            self.value(diff, place);
        }
        if hidden > 0 {
            self.out.push('\n');
        }
        self.hidden(hidden, "block", place);
    }

    /// Starts the line of a part, after any warning about it.
    fn start(&mut self, diff: &Diff, place: Place) {
        if let Body::Secret(Secret { is_block, becomes_sensitive: Some(becomes), same_value }) =
            diff.body
        {
            let indent = "    ".repeat(place.depth);
            let warning = self.style.paint(Ink::Yellow, "Warning");
            let what = if is_block { "block" } else { "attribute value" };
            let (first, second) = match becomes {
                true => ("will be marked as sensitive and will not", "display in UI output after"),
                false => ("will no longer be marked as sensitive", "after"),
            };
            put!(self.out, "\n{indent}  # {warning}: this {what} {first}");
            put!(self.out, "\n{indent}  # {second} applying this change.");
            if same_value && !is_block {
                self.out.push_str(" The value is unchanged.");
            }
        }
        self.line(place.depth, diff.action);
    }

    pub(super) fn line(&mut self, depth: usize, action: Action) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("    ", depth));
        if self.symbols {
            self.out.extend([symbol(action, self.style), " "]);
        }
    }

    fn hidden(&mut self, count: usize, noun: &str, place: Place) {
        if count > 0 {
            self.line(place.depth, Action::NoOp);
            let plural = if count == 1 { "" } else { "s" };
            let note = format_args!("# ({count} unchanged {noun}{plural} hidden)");
            put!(self.out, "{}", self.style.paint(Ink::Grey, note));
        }
    }

    pub(super) fn arrow(&mut self) {
        put!(self.out, " {} ", self.style.paint(Ink::Yellow, "->"));
    }

    pub(super) fn null_note(&mut self, diff: &Diff, place: Place) {
        if place.to_null && diff.action == Action::Delete {
            put!(self.out, " {}", self.style.paint(Ink::Grey, "-> null"));
        }
    }

    pub(super) fn replacement_note(&mut self, diff: &Diff) {
        if diff.forces_replacement {
            put!(self.out, " {}", self.style.paint(Ink::Red, "# forces replacement"));
        }
    }
}
