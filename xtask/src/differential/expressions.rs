//! Evaluates generated expressions in the console of each tool, thousands at a time.

use std::collections::{HashMap, HashSet};

use super::grammar::{Expression, Grammar};
use super::tally::{self, Count};
use super::{Folder, Pair, explained};
use crate::Result;

const BATCH: usize = 2_500;
/// Starts the name of each case, and appears in no value.
const LABEL: &str = "case_number_";
pub const UNKNOWN: &str = "(known after apply)";
const HIDDEN: &str = "(sensitive value)";
/// The console hides what is sensitive, and does not say whether an unknown is so, or may be null.
const PROBES: &str = "[v, issensitive(v), nonsensitive(convert(v, any)), v == null]";

#[derive(Clone, PartialEq)]
pub enum Outcome {
    Value {
        shown: String,
        ty: String,
    },
    Error,
    /// The whole console stops, for a syntax error or a crash.
    Stop,
}

impl Outcome {
    /// The value and its type as shown, or nothing.
    pub fn texts(&self) -> [&str; 2] {
        match self {
            Outcome::Value { shown, ty } => [shown, ty],
            Outcome::Error | Outcome::Stop => ["", ""],
        }
    }

    fn describe(&self) -> String {
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        match self {
            Outcome::Value { shown, ty } => format!("{} of {}", one_line(shown), one_line(ty)),
            Outcome::Error => "an error".into(),
            Outcome::Stop => "the console stops".into(),
        }
    }
}

pub fn compare(pair: &Pair, count: usize, seed: u64) -> Result<()> {
    let (mut grammar, mut seen) = (Grammar::new(seed), HashSet::new());
    let all: Vec<_> = std::iter::repeat_with(|| grammar.expression())
        .filter(|expression| seen.insert(expression.text.clone()))
        .take(count)
        .collect();
    tally::run("expressions", &all, BATCH, |name, batch| judge(&pair.folders(name)?, batch))
}

fn judge(folders: &[Folder; 2], batch: &[Expression]) -> Result<Vec<Count>> {
    let outcomes = in_both(folders, batch.iter().map(|each| &*each.text).collect())?;
    let mut counts = Vec::new();
    for [theirs, _] in outcomes.values() {
        if *theirs == Outcome::Stop {
            counts.push(Count::Of("stop Terraform's console".into()));
        }
        let Outcome::Value { shown, .. } = theirs else { continue };
        let kinds =
            [("", "without error"), (UNKNOWN, "with an unknown"), (HIDDEN, "with a secret")];
        let kinds = kinds.into_iter().filter(|(sign, _)| shown.contains(sign));
        counts.extend(kinds.map(|(_, kind)| Count::Of(kind.into())));
    }
    let differs = |[theirs, ours]: &[Outcome; 2]| theirs != ours;
    let differing: Vec<_> = batch.iter().filter(|it| differs(&outcomes[&*it.text])).collect();
    let parts = differing.iter().flat_map(|each| &each.parts).map(String::as_str);
    let parts = in_both(folders, parts.collect())?;
    for expression in differing {
        let innermost = expression.parts.iter().find(|part| differs(&parts[part.as_str()]));
        let (text, [theirs, ours]) = match innermost {
            Some(part) => (part, &parts[part.as_str()]),
            None => (&expression.text, &outcomes[&*expression.text]),
        };
        counts.push(explained::expression(text, theirs, ours).map_or_else(
            || {
                let (theirs, ours) = (theirs.describe(), ours.describe());
                println!("{text}\n  terraform: {theirs}\n  terrane:   {ours}");
                Count::Unexplained
            },
            Count::Explained,
        ));
    }
    Ok(counts)
}

fn in_both<'a>(
    [terraform, terrane]: &[Folder; 2],
    texts: Vec<&'a str>,
) -> Result<HashMap<&'a str, [Outcome; 2]>> {
    let outcomes = evaluate(terraform, &texts)?.into_iter().zip(evaluate(terrane, &texts)?);
    Ok(texts.into_iter().zip(outcomes.map(Into::into)).collect())
}

fn evaluate(folder: &Folder, texts: &[&str]) -> Result<Vec<Outcome>> {
    let mut outcomes = vec![Outcome::Error; texts.len()];
    let attempts = texts.iter().map(|text| format!("can({text})")).enumerate().collect::<Vec<_>>();
    let mut probes = Vec::new();
    for ((at, _), answer) in attempts.iter().zip(ask(folder, &attempts, &["local.all"])?) {
        match answer.as_deref() {
            None => outcomes[*at] = Outcome::Stop,
            Some([succeeds]) if succeeds == "false" => {}
            Some(_) => probes.push((*at, format!("[for v in [{}] : {PROBES}][0]", texts[*at]))),
        }
    }
    let answers = ask(folder, &probes, &["local.all", "type(local.all)"])?;
    for ((at, _), answer) in probes.iter().zip(answers) {
        outcomes[*at] = match answer.as_deref() {
            Some([shown, ty]) => Outcome::Value { shown: shown.clone(), ty: ty.clone() },
            _ => Outcome::Stop,
        };
    }
    Ok(outcomes)
}

/// For each numbered expression, its part of the answer to each question. Those that stop the
/// console are found by halving, and have none.
fn ask(
    folder: &Folder,
    cases: &[(usize, String)],
    questions: &[&str],
) -> Result<Vec<Option<Vec<String>>>> {
    if cases.is_empty() {
        return Ok(Vec::new());
    }
    let lines: String =
        cases.iter().map(|(at, text)| format!("{LABEL}{at:06} = {text}\n")).collect();
    // In the console, a variable without a value is unknown.
    let text = format!("variable \"unknown\" {{}}\nlocals {{\nall = {{\n{lines}}}\n}}\n");
    folder.write("main.tf", &text)?;
    let mut answers = vec![Vec::new(); cases.len()];
    for question in questions {
        let output = folder.run(["console"], question)?;
        let text = String::from_utf8_lossy(&output.stdout);
        let pieces: Vec<_> = text
            .trim_end()
            .trim_end_matches(')')
            .trim_end_matches('}')
            .split(LABEL)
            .skip(1)
            .collect();
        if !output.status.success() || pieces.len() != cases.len() {
            if cases.len() == 1 {
                return Ok(vec![None]);
            }
            let (left, right) = cases.split_at(cases.len() / 2);
            return Ok([ask(folder, left, questions)?, ask(folder, right, questions)?].concat());
        }
        for (all, piece) in answers.iter_mut().zip(pieces) {
            let piece = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == '"');
            let piece =
                piece.trim_start_matches([' ', '=', ':']).trim_end_matches(['"', ' ', '\n']);
            all.push(piece.chars().map(visible).collect());
        }
    }
    Ok(answers.into_iter().map(Some).collect())
}

/// Terrane shows a control character by a stand-in, and Terraform as it is.
fn visible(c: char) -> char {
    match c {
        _ if !c.is_control() || c == '\n' || c == '\t' => c,
        ..' ' => char::from_u32(u32::from('␀') + u32::from(c)).unwrap_or(c),
        _ => char::REPLACEMENT_CHARACTER,
    }
}
