//! Reports and replies for a terminal.

use std::fmt::Write;

use terrane_render::{Ink, Style, printable};

use super::{Access, Effects, Outcome, Profile, Report, Unchecked};
use crate::questions::word;
use crate::{Finding, Reply, Severity, Verdict};

pub fn text(report: &Report, style: Style) -> String {
    let mut out = String::new();
    for finding in report.findings.iter().filter(|it| it.silenced.is_none()) {
        out += &one(finding, style);
    }
    out.extend(report.change.as_ref().map(|it| change(it, style)));
    out.extend(report.profile.as_ref().map(|it| profile(it, style)));
    out += &list("Assumed to exist (describe them with -given):", &report.assumed, style);
    out += &list("Not checked:", &report.unchecked, style);
    let silenced = report.findings.iter().filter(|it| it.silenced.is_some()).count();
    let [errors, warnings] = [Severity::Error, Severity::Warning].map(|it| report.count(it));
    let summary = format!(
        "Checked {}: {}, {}, {silenced} silenced, {} assumed, {} not checked.",
        counted(report.resources, "resource"),
        counted(errors, "error"),
        counted(warnings, "warning"),
        report.assumed.len(),
        report.unchecked.len(),
    );
    format!("{out}{}\n", style.paint(Ink::Bold, summary))
}

pub fn reply(reply: &Reply, style: Style) -> String {
    let verdict = style.paint(ink(reply.verdict), word(reply.verdict));
    let fix = reply.fix.as_ref().map(|fix| paragraph(2, &format!("Fix: {fix}"), style));
    format!(
        "Can {}? {verdict}\n{}{}",
        printable(&reply.question),
        steps(reply, style),
        fix.unwrap_or_default()
    )
}

fn one(finding: &Finding, style: Style) -> String {
    let (ink, label) = match finding.rule.severity {
        Severity::Error => (Ink::Red, "error"),
        Severity::Warning => (Ink::Yellow, "warning"),
    };
    format!(
        "{}: {}\n  {}\n{}{}{}\n",
        style.paint(ink, format_args!("{label}[{}]", finding.rule.id)),
        style.paint(Ink::Bold, finding.rule.title),
        printable(&finding.place.to_string()),
        paragraph(2, &finding.message, style),
        finding.trace.as_ref().map(|trace| steps(trace, style)).unwrap_or_default(),
        paragraph(2, &format!("Fix: {}", finding.fix), style),
    )
}

fn steps(reply: &Reply, style: Style) -> String {
    reply.steps.iter().fold(String::new(), |mut out, step| {
        let verdict =
            style.paint(ink(step.verdict), format_args!("{:7}", word(step.verdict))).to_string();
        write!(out, "    {verdict} {}", paragraph(12, &step.why, style).trim_start()).ok();
        if let Some(place) = &step.place {
            writeln!(out, "{:12}{}", "", printable(&place.to_string())).ok();
        }
        out
    })
}

fn change(effects: &Effects, style: Style) -> String {
    let access = |verb: &str, it: &Access| {
        let condition = it.condition.as_ref().map(|it| format!(" if {it}")).unwrap_or_default();
        format!("{} {verb} {} on {}{condition}", it.member, it.role, it.resource)
    };
    let mut lines: Vec<_> = (effects.gained.iter().map(|it| access("gains", it)))
        .chain(effects.lost.iter().map(|it| access("loses", it)))
        .chain(effects.opened.iter().map(|it| format!("opens: {it}")))
        .chain(effects.closed.iter().map(|it| format!("closes: {it}")))
        .collect();
    lines.extend(
        effects.paths_are_partial.then(|| "There were too many paths to compare them all.".into()),
    );
    lines.extend(
        lines.is_empty().then(|| "It changes no grant, and opens or closes no path.".into()),
    );
    let lines: String = lines.iter().map(|line| paragraph(2, line, style)).collect();
    format!("{}\n{lines}\n", style.paint(Ink::Bold, "What this change does:"))
}

fn profile(profile: &Profile, style: Style) -> String {
    let mut out =
        format!("{}\n", style.paint(Ink::Bold, format_args!("Profile {}:", profile.name)));
    for control in &profile.controls {
        let (ink, word) = match control.outcome {
            Outcome::Passed => (Ink::Green, "passed"),
            Outcome::Failed => (Ink::Red, "failed"),
            Outcome::NotCheckable => (Ink::Yellow, "not checkable"),
        };
        writeln!(out, "  {}: {}", control.id, style.paint(ink, word)).ok();
        out.extend(control.evidence.iter().map(|it| paragraph(4, it, style)));
    }
    out + &paragraph(2, profile.notice, style) + "\n"
}

fn list(heading: &str, notes: &[Unchecked], style: Style) -> String {
    if notes.is_empty() {
        return String::new();
    }
    let line = |note: &Unchecked| match note.place.to_string() {
        place if place.is_empty() => paragraph(2, &note.message, style),
        place => paragraph(2, &format!("{place}: {}", note.message), style),
    };
    format!("{}\n{}\n", style.paint(Ink::Bold, heading), notes.iter().map(line).collect::<String>())
}

/// Wrapped, with every line indented.
pub(super) fn paragraph(indent: usize, text: &str, style: Style) -> String {
    let narrower = Style { width: style.width.saturating_sub(indent), ..style };
    narrower.wrap(text).lines().map(|line| format!("{:indent$}{}\n", "", printable(line))).collect()
}

fn ink(verdict: Verdict) -> Ink {
    match verdict {
        Verdict::Yes => Ink::Green,
        Verdict::No => Ink::Red,
        Verdict::Unknown => Ink::Yellow,
    }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
