//! Reports and replies for a terminal.

use std::fmt::Write;

use terrane_render::{Ink, Style, printable};

use super::{Effects, Outcome, Profile, Report, Unchecked};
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
    format!("{out}{}\n", style.paint(Ink::Bold, report.summary()))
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
    let lines: String = effects.lines().iter().map(|line| paragraph(2, line, style)).collect();
    format!("{}\n{lines}\n", style.paint(Ink::Bold, "What this change does:"))
}

fn profile(profile: &Profile, style: Style) -> String {
    let mut out =
        format!("{}\n", style.paint(Ink::Bold, format_args!("Profile {}:", profile.name)));
    for control in &profile.controls {
        let ink = match control.outcome {
            Outcome::Passed => Ink::Green,
            Outcome::Failed => Ink::Red,
            Outcome::NotCheckable => Ink::Yellow,
        };
        writeln!(out, "  {}: {}", control.id, style.paint(ink, control.outcome.words())).ok();
        out.extend(control.evidence.iter().map(|it| paragraph(4, it, style)));
    }
    out + &paragraph(2, profile.notice, style) + "\n"
}

fn list(heading: &str, notes: &[Unchecked], style: Style) -> String {
    if notes.is_empty() {
        return String::new();
    }
    let line = |note: &Unchecked| paragraph(2, &note.to_string(), style);
    format!("{}\n{}\n", style.paint(Ink::Bold, heading), notes.iter().map(line).collect::<String>())
}

/// Wrapped, with every line indented.
fn paragraph(indent: usize, text: &str, style: Style) -> String {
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
