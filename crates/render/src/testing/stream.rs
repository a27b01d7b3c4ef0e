//! `test -json`.

use std::time::SystemTime;

use terrane_hcl::Sources;
use terrane_plan::testing::{Event, Product, Status};
use terrane_state::JsonWriter;

use super::{PLAIN, count, summary, verdict};
use crate::Schemas;
use crate::json::{write_plan_changes, write_state_values};
use crate::stream::{diagnostic, message};

/// The file and the run that a message is about.
#[derive(Clone, Copy)]
struct About<'a> {
    path: &'a str,
    run: Option<&'a str>,
    now: SystemTime,
}

impl About<'_> {
    fn write(self, json: &mut JsonWriter) {
        json.key("@testfile").string(self.path);
        json.optional("@testrun", self.run);
    }

    fn message(
        self,
        level: &str,
        kind: &str,
        text: &str,
        members: impl FnOnce(&mut JsonWriter),
    ) -> String {
        message(level, kind, text, self.now, |json| {
            self.write(json);
            json.key(kind).object(members);
        })
    }

    fn progress(self, progress: &str, words: &str, status: Option<Status>) -> String {
        let (kind, text) = match self.run {
            Some(run) => ("test_run", format!("  \"{run}\"... {words}")),
            None => ("test_file", format!("{}... {words}", self.path)),
        };
        self.message("info", kind, &text, |json| {
            json.key("path").string(self.path);
            json.optional("run", self.run);
            json.key("progress").string(progress);
            json.optional("status", status.map(name));
            if self.run.is_some() && status.is_none() {
                json.key("elapsed").raw(0);
            }
        })
    }

    fn complete(self, status: Status) -> String {
        self.progress("complete", verdict(status).1, Some(status))
    }

    fn product(self, product: Product<'_>, schemas: Schemas) -> String {
        let noun = if matches!(product, Product::Plan(_)) { "plan" } else { "state" };
        let text = format!("-verbose flag enabled, printing {noun}");
        self.message("info", &format!("test_{noun}"), &text, |json| match product {
            Product::Plan(plan) => {
                json.key("plan_format_version").string("1.2");
                write_plan_changes(json, plan);
            }
            Product::State(state) => {
                json.key("state_format_version").string("1.0");
                write_state_values(json, state, schemas);
            }
        })
    }
}

fn name(status: Status) -> &'static str {
    if status == Status::Error { "error" } else { verdict(status).1 }
}

pub fn stream(
    event: Event<'_>,
    verbose: Option<Schemas>,
    sources: &Sources,
    now: SystemTime,
) -> String {
    let about = |path, run| About { path, run, now };
    let with_diagnostics = |about: About<'_>, mut out: String| {
        let found = event.diagnostics().into_iter().flatten();
        out.extend(found.map(|it| diagnostic(it, sources, now, |json| about.write(json))));
        out
    };
    match event {
        Event::Found(files) => {
            let counted = |n: usize, noun| format!("{n} {noun}{}", if n == 1 { "" } else { "s" });
            let runs = counted(files.iter().map(|(_, runs)| runs.len()).sum(), "run block");
            let text = format!("Found {} and {runs}", counted(files.len(), "file"));
            message("info", "test_abstract", &text, now, |json| {
                json.key("test_abstract").object(|json| {
                    for (path, runs) in files {
                        json.key(path).array(runs, |json, run| json.string(run));
                    }
                });
            })
        }
        Event::FileStarted { path } => about(path, None).progress("starting", "in progress", None),
        Event::RunStarted { path, run } => {
            about(path, Some(run)).progress("starting", "in progress", None)
        }
        Event::TearingDown { path } => about(path, None).progress("teardown", "tearing down", None),
        Event::Destroying { path, run } => {
            about(path, Some(run)).progress("teardown", "tearing down", None)
        }
        Event::RunFinished { path, result, product } => {
            let about = about(path, Some(&result.name));
            let shown =
                product.zip(verbose).map(|(product, schemas)| about.product(product, schemas));
            with_diagnostics(about, about.complete(result.status) + &shown.unwrap_or_default())
        }
        Event::LeftBehind { path, run, left, .. } => {
            let about = about(path, Some(run));
            let text =
                format!("Resources are left after {path}/{run}, and must be removed by hand.");
            let listed = about.message("error", "test_cleanup", &text, |json| {
                json.key("failed_resources").objects(left, |json, address| {
                    json.key("instance").string(&address.instance.to_string());
                    json.optional("deposed_key", address.deposed.as_deref());
                });
            });
            with_diagnostics(about, if left.is_empty() { String::new() } else { listed })
        }
        Event::FileFinished(file) => {
            let about = about(&file.path, None);
            with_diagnostics(about, about.complete(file.status))
        }
        Event::Finished(files) => {
            message("info", "test_summary", &summary(files, PLAIN), now, |json| {
                json.key("test_summary").object(|json| {
                    json.key("status").string(name(Status::of_all(files)));
                    json.key("passed").raw(count(files, Status::Pass));
                    json.key("failed").raw(count(files, Status::Fail));
                    json.key("errored").raw(count(files, Status::Error));
                    json.key("skipped").raw(count(files, Status::Skip));
                });
            })
        }
    }
}
