//! Prints scalars. A string that holds JSON, or several lines, is compared piece by piece.

use terrane_plan::Action;
use terrane_value::{Data, Type, Value, json, quote};

use super::align::Sequences;
use super::print::Place;
use super::{Body, Diff, Pair, Printer, compare};
use crate::style::{Ink, printable, put};

impl Printer<'_> {
    pub(super) fn scalar(
        &mut self,
        diff: &Diff,
        before: Option<&Value>,
        after: Option<&Value>,
        place: Place,
    ) {
        let (old, new) = (before.and_then(Value::as_str), after.and_then(Value::as_str));
        let (old_json, new_json) = (old.and_then(document), new.and_then(document));
        let is_update = diff.action == Action::Update;
        let comparable = old.is_some() && new.is_some() && old_json.is_some() == new_json.is_some();
        if is_update && !comparable {
            let alone =
                |action| Diff { action, forces_replacement: false, body: Body::Unknown(None) };
            self.scalar(&alone(Action::Delete), before, None, place.quiet());
            self.arrow();
            self.scalar(&alone(Action::Create), None, after, place);
            self.replacement_note(diff);
        } else if old_json.is_some() || new_json.is_some() {
            self.document(diff, Pair::of(old_json.as_ref(), new_json.as_ref()).exact(), place);
        } else if old.into_iter().chain(new).any(|text| text.contains('\n')) {
            self.heredoc(diff, old.filter(|_| is_update), new.or(old).unwrap_or_default(), place);
        } else {
            if is_update {
                self.literal(before);
                self.arrow();
            }
            self.literal(after.or(before));
            if before.is_some() {
                self.null_note(diff, place);
            }
            self.replacement_note(diff);
        }
    }

    fn literal(&mut self, value: Option<&Value>) {
        match value.map(Value::data) {
            Some(Data::String(text)) => self.out.push_str(&quote(text)),
            Some(Data::Number(number)) => put!(self.out, "{number}"),
            Some(Data::Bool(truth)) => put!(self.out, "{truth}"),
            _ => put!(self.out, "{}", self.style.paint(Ink::Grey, "null")),
        }
    }

    fn heredoc(&mut self, diff: &Diff, old: Option<&str>, text: &str, place: Place) {
        self.out.push_str("<<-EOT");
        self.replacement_note(diff);
        let new = lines(text);
        let mut print = |action, line: &str| {
            self.line(place.depth + 1, action);
            put!(self.out, "{}", printable(line));
        };
        match old.map(lines) {
            None => new.iter().for_each(|line| print(Action::NoOp, line)),
            Some(old) => {
                for (from, to) in Sequences::of_lines(&old, &new).as_lists(|_, _| false) {
                    match (from.map(|index| old[index]), to.map(|index| new[index])) {
                        (Some(from), Some(to)) if from == to => print(Action::NoOp, to),
                        (from, to) => {
                            from.into_iter().for_each(|line| print(Action::Delete, line));
                            to.into_iter().for_each(|line| print(Action::Create, line));
                        }
                    }
                }
            }
        }
        self.line(place.depth, Action::NoOp);
        self.out.push_str("EOT");
        self.null_note(diff, place);
    }

    fn document(&mut self, diff: &Diff, pair: Pair, place: Place) {
        let inner = compare(pair, &Type::Dynamic);
        let respaced = diff.action == Action::Update && inner.action == Action::NoOp;
        let note = match (respaced, diff.forces_replacement) {
            (false, _) => "",
            (true, false) => " # whitespace changes",
            (true, true) => " # whitespace changes force replacement",
        };
        let inside = if respaced { place.inside().in_full() } else { place.inside() }.quiet();
        let is_empty = pair.before.value.into_iter().chain(pair.after.value).all(Value::is_empty);
        self.out.push_str("jsonencode(");
        if is_empty {
            self.value(&inner, inside);
            put!(self.out, "){note}");
        } else {
            self.out.push_str(note);
            self.line(
                inside.depth,
                if inner.action == Action::Update { inner.action } else { Action::NoOp },
            );
            self.value(&inner, inside);
        }
        if !respaced {
            self.replacement_note(diff);
        }
        if !is_empty {
            self.line(place.depth, Action::NoOp);
            self.out.push(')');
            self.null_note(diff, place);
        }
    }
}

fn document(text: &str) -> Option<Value> {
    text.starts_with(['{', '[']).then(|| json::decode_implied(text).ok())?
}

fn lines(text: &str) -> Vec<&str> {
    if text.contains('\n') { text.trim().split('\n').collect() } else { vec![text] }
}
