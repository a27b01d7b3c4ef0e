//! The user's own expectations: questions of `can`, each with the answer that it must have.

use terrane_access::network::Topology;
use terrane_hcl::Diagnostic;

use crate::scene::Scene;
use crate::{Finding, Location, Place, Question, Reply, Result, Verdict, rules};

pub const EXPECTATIONS_FILE: &str = "terrane.expect";

pub struct Expectation {
    line: u32,
    verdict: Verdict,
    question: Question,
}

/// A line is `yes` or `no` and a question, or a comment that starts with `#`.
pub fn parse(text: &str) -> Result<Vec<Expectation>> {
    // A carriage return alone ends a line too, or one comment would swallow every expectation.
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let lines = (1..).zip(lines.map(str::trim));
    let read = |(line, text): (u32, &str)| {
        let words: Vec<_> = text.split_whitespace().take_while(|it| !it.starts_with('#')).collect();
        let verdict = match words[0] {
            "yes" => Ok(Verdict::Yes),
            "no" => Ok(Verdict::No),
            _ => Err("It must start with yes or no.".to_owned()),
        };
        let read = verdict.and_then(|verdict| Ok((verdict, Question::parse(&words[1..])?)));
        let (verdict, question) = read.map_err(|why| {
            Diagnostic::error(
                "Invalid expectation",
                format!("{EXPECTATIONS_FILE} line {line}: {why}"),
            )
        })?;
        Ok(Expectation { line, verdict, question })
    };
    lines.filter(|(_, text)| !text.is_empty() && !text.starts_with('#')).map(read).collect()
}

fn place(line: u32) -> Place {
    Place {
        address: String::new(),
        location: Some(Location { file: EXPECTATIONS_FILE.into(), line }),
    }
}

/// After an apply that did not finish, none of them is known to hold.
pub fn undecided(expectations: &[Expectation]) -> impl Iterator<Item = Finding> {
    expectations.iter().map(|Expectation { line, question, .. }| {
        let message = format!("Can {question}? That is unknown, since the apply did not finish.");
        Finding::new(&rules::EXPECTATION, place(*line), message)
            .fix("Supply what the failure under \"Not checked\" lacks, with -var or -given.")
    })
}

/// Gives the replies of those that hold. One that cannot be decided does not.
pub fn enforce(
    scene: &Scene,
    topology: &Topology,
    expectations: &[Expectation],
    found: &mut Vec<Finding>,
) -> Vec<Reply> {
    let mut proven = Vec::new();
    let unmet = |Expectation { line, verdict, question }: &Expectation| {
        let finding = |message| Finding::new(&rules::EXPECTATION, place(*line), message);
        let otherwise = "Change the resources that the steps name, or the expectation.";
        match question.answer(scene, topology) {
            Ok(reply) if reply.verdict == *verdict => {
                proven.push(reply);
                None
            }
            Ok(reply) => {
                let [wanted, found] = [*verdict, reply.verdict].map(crate::questions::word);
                let fix = reply.fix.clone().unwrap_or(otherwise.into());
                Some(
                    finding(format!("Can {question}? Expected {wanted}, found {found}."))
                        .fix(fix)
                        .traced(question.to_string(), reply),
                )
            }
            Err(why) => Some(finding(why).fix(otherwise)),
        }
    };
    found.extend(expectations.iter().filter_map(unmet));
    proven
}
