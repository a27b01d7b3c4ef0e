//! The report as one page, with no script and nothing to fetch.

use std::fmt::{self, Display, Write};

use super::drawing::{Drawing, Mark};
use super::{Outcome, Report, Unchecked};
use crate::questions::word;
use crate::{Finding, Reply, Severity};

/// Text that stays text.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}

fn class(finding: &Finding) -> &'static str {
    if finding.rule.severity == Severity::Error { "error" } else { "warning" }
}

pub fn html(report: &Report) -> String {
    let (silenced, findings): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|it| it.silenced.is_some());
    let marks = findings.iter().map(|it| Mark {
        address: &it.place.address,
        trace: it.trace.as_ref(),
        class: class(it),
    });
    let proofs =
        report.proven.iter().map(|it| Mark { address: "", trace: Some(it), class: "proven" });
    let drawing = Drawing::of(&report.diagram, &marks.chain(proofs).collect::<Vec<_>>());
    let link = |index: usize| match drawing.placed[index] {
        true => format!(r##"<a href="#t{index}">Show on the diagram</a>"##),
        false => String::new(),
    };
    let cards = findings.iter().enumerate().map(|(index, it)| {
        format!(
            r#"<article id="f{index}" class="{0}"><h3><b>{0}</b> {1} <code>{2}</code></h3><span class="place">{3}</span><p>{4}</p>{5}<p><b>Fix</b> {6}</p>{7}</article>"#,
            class(it), it.rule.title, it.rule.id, Escaped(&it.place.to_string()), Escaped(&it.message),
            it.trace.as_ref().map(steps).unwrap_or_default(), Escaped(&it.fix), link(index),
        )
    });
    let proofs = report.proven.iter().zip(findings.len()..).map(|(it, index)| {
        let (question, answer) = (Escaped(&it.question), word(it.verdict));
        format!(r#"<article class="proven"><details><summary>Can {question}? <b>{answer}</b></summary>{}</details>{}</article>"#, steps(it), link(index))
    });
    let controls = report.profile.iter().flat_map(|profile| {
        let controls = profile.controls.iter().map(|it| {
            let class = match it.outcome {
                Outcome::Passed => "passed",
                Outcome::Failed => "failed",
                Outcome::NotCheckable => "not_checkable",
            };
            format!(
                r#"<p class="{class}">{}: <b>{}</b></p>{}"#,
                it.id,
                it.outcome.words(),
                list(it.evidence.iter().cloned())
            )
        });
        controls.chain([format!("<p>{}</p>", profile.notice)])
    });
    let notes = |notes: &[Unchecked]| list(notes.iter().map(Unchecked::to_string));
    let reasons = silenced.iter().map(|it| {
        format!("{}: {}: {}", it.place, it.rule.id, it.silenced.as_deref().unwrap_or_default())
    });
    let sections = [
        ("Findings", if findings.is_empty() { "<p>None.</p>".into() } else { cards.collect() }),
        ("What this change does", list(report.change.iter().flat_map(|it| it.lines()))),
        ("Expectations that hold", proofs.collect()),
        ("Controls", controls.collect()),
        ("Assumed to exist", notes(&report.assumed)),
        ("Not checked", notes(&report.unchecked)),
        ("Silenced", list(reasons)),
    ];
    let sections = sections.iter().filter(|(_, body)| !body.is_empty());
    format!(
        r#"<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Terrane check</title><style>{}</style>
<header><h1>Terrane check</h1>{}</header>
<main>{}</main>
<figure>{}</figure></html>
"#,
        include_str!("page.css"),
        report.summary(),
        sections.map(|(heading, body)| format!("<h2>{heading}</h2>{body}\n")).collect::<String>(),
        drawing.svg(),
    )
}

fn steps(reply: &Reply) -> String {
    let items = reply.steps.iter().map(|step| {
        let place = step.place.as_ref().map(ToString::to_string).unwrap_or_default();
        format!(
            r#"<li class="{0}"><b>{0}</b> {1}<span class="place">{2}</span></li>"#,
            word(step.verdict),
            Escaped(&step.why),
            Escaped(&place)
        )
    });
    format!("<ol>{}</ol>", items.collect::<String>())
}

fn list(lines: impl Iterator<Item = String>) -> String {
    let items: String = lines.map(|line| format!("<li>{}</li>", Escaped(&line))).collect();
    if items.is_empty() { items } else { format!("<ul>{items}</ul>") }
}
