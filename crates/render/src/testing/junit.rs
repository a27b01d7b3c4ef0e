//! `test -junit-xml`.

use terrane_hcl::{Diagnostic, Sources};
use terrane_plan::testing::{FileResult, RunResult, Status};

use super::{PLAIN, count};
use crate::printable;

pub fn junit(files: &[FileResult], sources: &Sources) -> String {
    let mut out = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for file in files {
        let count = |status| count(std::slice::from_ref(file), status);
        out += &format!(
            "  <testsuite name=\"{}\" tests=\"{}\" skipped=\"{}\" failures=\"{}\" errors=\"{}\">\n",
            escape(&file.path),
            file.runs.len(),
            count(Status::Skip),
            count(Status::Fail),
            count(Status::Error)
        );
        out.extend(file.runs.iter().map(|run| case(&file.path, run, sources)));
        out += &remarks("    ", &file.diagnostics, sources);
        out += "  </testsuite>\n";
    }
    out + "</testsuites>\n"
}

fn case(path: &str, run: &RunResult, sources: &Sources) -> String {
    let mut out =
        format!("    <testcase name=\"{}\" classname=\"{}\"", escape(&run.name), escape(path));
    if let Some((started, elapsed)) = run.time {
        let started = jiff::Timestamp::try_from(started).unwrap_or_default();
        out += &format!(" time=\"{}\" timestamp=\"{started:.0}\"", elapsed.as_secs_f64());
    }
    out += ">\n";
    let (errors, warnings): (Vec<_>, Vec<_>) =
        run.diagnostics.iter().cloned().partition(Diagnostic::is_error);
    let outcome = match run.status {
        Status::Pass => None,
        Status::Skip => Some(("skipped", "Skipped after an error or an interrupt")),
        Status::Fail => errors.first().map(|first| ("failure", &*first.detail)),
        Status::Error => Some(("error", "Encountered an error")),
    };
    if let Some((tag, message)) = outcome {
        let (message, text) = (escape(message), shown(&errors, sources));
        out += &format!("      <{tag} message=\"{message}\">{text}</{tag}>\n");
    }
    out + &remarks("      ", &warnings, sources) + "    </testcase>\n"
}

fn remarks(indent: &str, diagnostics: &[Diagnostic], sources: &Sources) -> String {
    match diagnostics {
        [] => String::new(),
        _ => format!("{indent}<system-err>{}</system-err>\n", shown(diagnostics, sources)),
    }
}

fn shown(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    escape(&crate::diagnostics(diagnostics, sources, PLAIN))
}

fn escape(text: &str) -> String {
    let text = printable(text).to_string().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_stays_text() {
        let failure = Diagnostic::error("Test assertion failed", "\"</failure>&\u{1}");
        let run = RunResult {
            name: "r".into(),
            status: Status::Fail,
            diagnostics: failure.into(),
            time: None,
        };
        let file = FileResult { path: "a<b".into(), runs: vec![run], ..FileResult::default() };
        let xml = junit(&[file], &Sources::default());
        assert!(xml.contains(
            r#"<testsuite name="a&lt;b" tests="1" skipped="0" failures="1" errors="0">"#
        ));
        assert!(xml.contains("<failure message=\"&quot;&lt;/failure&gt;&amp;␁\">"), "{xml}");
        assert_eq!(xml.matches("</failure>").count(), 1);
    }
}
