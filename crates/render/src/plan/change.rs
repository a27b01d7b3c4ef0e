//! One object's change: the comment that says what happens and why, and the difference.

use std::sync::Arc;

use terrane_address::{Key, ProviderSource, Resource};
use terrane_plan::{Action, Change, Reason};
use terrane_provider::Schema;
use terrane_value::quote;

use crate::Schemas;
use crate::diff::{self, Diff, Pair, Paths, Printer, symbol};
use crate::state::write_block_header;
use crate::style::{Ink, Style, put};

pub struct ChangeWriter<'a> {
    schemas: Schemas<'a>,
    style: Style,
    /// The last look-up, since the instances of a block come together.
    recent: Option<(ProviderSource, Resource, Option<Arc<Schema>>)>,
}

impl<'a> ChangeWriter<'a> {
    pub fn new(schemas: Schemas<'a>, style: Style) -> Self {
        Self { schemas, style, recent: None }
    }

    pub fn planned(&mut self, out: &mut String, change: &Change) {
        let mut replace = Paths::default();
        change.replace_paths.iter().for_each(|path| replace.insert(path));
        let after = if change.action == Action::Forget { &change.before } else { &change.after };
        let pair = Pair::new(&change.before, after).replacing(Some(&replace));
        let schema = self.schema(change);
        write_comment(out, change, self.style);
        self.write_block(out, change, &diff::object(pair, schema.as_ref().map(|s| &s.block)));
    }

    /// With `relevant` paths, writes nothing unless the object changed in one of them.
    pub fn drifted(&mut self, out: &mut String, change: &Change, relevant: Option<&Paths>) {
        let pair = Pair::new(&change.before, &change.after);
        let pair = relevant.map_or(pair, |paths| pair.limited_to(paths));
        let schema = self.schema(change);
        let diff = diff::object(pair, schema.as_ref().map(|schema| &schema.block));
        if relevant.is_some() && diff.action == Action::NoOp {
            return;
        }
        if change.action == Action::NoOp {
            write_comment(out, change, self.style);
        } else {
            let what =
                if change.action == Action::Delete { "has been deleted" } else { "has changed" };
            put!(
                out,
                "\n{} {what}\n",
                self.style.paint(Ink::Bold, format_args!("  # {}", change.address))
            );
            write_origin(out, change, self.style);
        }
        self.write_block(out, change, &diff);
    }

    fn schema(&mut self, change: &Change) -> Option<Arc<Schema>> {
        let (provider, resource) = (&change.provider.source, &change.instance().resource);
        self.recent.take_if(|recent| (&recent.0, &recent.1) != (provider, resource));
        let (.., schema) = self.recent.get_or_insert_with(|| {
            let schema = (self.schemas)(provider, resource.mode, &resource.type_name);
            (provider.clone(), resource.clone(), schema)
        });
        schema.clone()
    }

    fn write_block(&self, out: &mut String, change: &Change, diff: &Diff) {
        out.extend([symbol(change.action, self.style), " "]);
        write_block_header(out, &change.instance().resource);
        Printer::change(out, diff, change.import_id.is_some(), self.style);
        out.push('\n');
    }
}

fn write_comment(out: &mut String, change: &Change, style: Style) {
    let address = &change.address;
    let margin = if change.action == Action::Forget { " " } else { "  " };
    if let (Action::NoOp, Some(from)) = (change.action, &change.moved_from) {
        let from = style.paint(Ink::Bold, format!("  # {from}"));
        put!(out, "\n{from} has moved to {}\n", style.paint(Ink::Bold, address));
        return;
    }
    put!(out, "\n{} ", style.paint(Ink::Bold, format_args!("{margin}# {address}")));
    let (lead, loss, rest) = match (change.action, change.reason) {
        (Action::NoOp, _) => ("will be imported", "", ""),
        (Action::Create, _) => ("will be created", "", ""),
        (Action::Read, _) => ("will be read during apply", "", ""),
        (Action::Update, _) => ("will be updated in-place", "", ""),
        (Action::Delete, _) => ("will be ", "destroyed", ""),
        (Action::Forget, _) => {
            ("will no longer be managed by Terrane, but will not be destroyed", "", "")
        }
        (_, Some(Reason::ReplaceBecauseTainted)) => ("is tainted, so must be ", "replaced", ""),
        (_, Some(Reason::ReplaceByRequest)) => ("will be ", "replaced", ", as requested"),
        (_, Some(Reason::ReplaceByTriggers)) => {
            ("will be ", "replaced", " due to changes in replace_triggered_by")
        }
        _ => ("must be ", "replaced", ""),
    };
    out.push_str(lead);
    if !loss.is_empty() {
        put!(out, "{}{rest}", style.paint(Ink::BoldRed, loss));
    }
    out.push('\n');
    if let Some(reason) = explain(change) {
        put!(out, "{margin}# ({reason})\n");
    }
    if address.deposed.is_some() {
        put!(out, "{margin}# (left over from a partially-failed replacement of this instance)\n");
    }
    write_origin(out, change, style);
}

/// Where the object came from, if not from this address.
fn write_origin(out: &mut String, change: &Change, style: Style) {
    if let Some(from) = &change.moved_from {
        put!(out, "  # (moved from {from})\n");
    }
    match change.import_id.as_deref().filter(|_| change.action != Action::NoOp) {
        None => return,
        Some("") => out.push_str("  # (will be imported first)\n"),
        Some(id) => put!(out, "  # (imported from {})\n", quote(id)),
    }
    if change.action.is_replace() {
        let warning = style.paint(Ink::Yellow, "Warning: this will destroy the imported resource");
        put!(out, "  # {warning}\n");
    }
}

fn explain(change: &Change) -> Option<String> {
    if change.action == Action::Forget {
        return Some("destroy = false is set in the configuration".into());
    }
    let instance = change.instance();
    let key = &instance.key;
    Some(match change.reason? {
        Reason::ReadBecauseConfigUnknown => "config refers to values not yet known".into(),
        Reason::ReadBecauseDependencyPending => {
            "depends on a resource or a module with changes pending".into()
        }
        Reason::ReadBecauseCheckNested => "config will be reloaded to verify a check block".into(),
        Reason::DeleteBecauseNoResourceConfig => {
            format!("because {} is not in configuration", instance.resource)
        }
        Reason::DeleteBecauseNoModule => {
            format!("because {} is not in configuration", instance.module)
        }
        Reason::DeleteBecauseNoMoveTarget => format!(
            "because {} was moved to {instance}, which is not in configuration",
            change.moved_from.as_ref()?
        ),
        Reason::DeleteBecauseWrongRepetition => match key {
            Key::None => "because resource uses count or for_each".into(),
            Key::Int(_) => "because resource does not use count".into(),
            Key::String(_) => "because resource does not use for_each".into(),
        },
        Reason::DeleteBecauseCountIndex => format!("because index {key} is out of range for count"),
        Reason::DeleteBecauseEachKey => format!("because key {key} is not in for_each map"),
        Reason::ReplaceBecauseTainted
        | Reason::ReplaceBecauseCannotUpdate
        | Reason::ReplaceByRequest
        | Reason::ReplaceByTriggers => return None,
    })
}
