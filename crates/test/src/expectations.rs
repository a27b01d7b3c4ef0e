//! `expect_failures`: which failed conditions a run forgives, and which it misses.

use std::collections::HashSet;

use terrane_address::{Key, Reference, Subject};
use terrane_engine::Failure;
use terrane_hcl::{Diagnostic, Diagnostics, Severity, Span, Step, Traversal};

pub struct Expected {
    object: String,
    /// Without one, any instance will do.
    key: Key,
    span: Span,
}

impl Expected {
    pub fn parse(traversal: &Traversal) -> Result<Self, Diagnostic> {
        let (root, span) = (&*traversal.root, traversal.span);
        if let ("var" | "output" | "check", Some(name)) =
            (root, traversal.steps.first().and_then(Step::attr))
        {
            return Ok(Self { object: format!("{root}.{name}"), key: Key::None, span });
        }
        let reference = Reference::parse(traversal)?;
        let Subject::Resource(resource) = &reference.subject else {
            let detail = "Only a variable, an output, a check block, a resource or a data source has conditions that can fail.";
            return Err(Diagnostic::error("Invalid `expect_failures` reference", detail).at(span));
        };
        Ok(Self { object: resource.to_string(), key: reference.split_key().0, span })
    }

    pub fn covers(&self, failure: &Failure) -> bool {
        self.object == failure.object && (self.key == Key::None || self.key == failure.key)
    }
}

/// The same for a complaint and for the warning that the engine may have made of it.
fn identity(diagnostic: &Diagnostic) -> (Option<Span>, String) {
    (diagnostic.subject, diagnostic.to_string())
}

fn identities<'a>(failures: impl Iterator<Item = &'a Failure>) -> HashSet<(Option<Span>, String)> {
    failures.map(|failure| identity(&failure.diagnostic)).collect()
}

/// Before an apply, what `check` blocks say is not final.
pub fn drop_checks(diagnostics: &mut Diagnostics, failures: &[Failure]) {
    let checks = identities(failures.iter().filter(|failure| failure.in_check));
    diagnostics.retain(|diagnostic| !checks.contains(&identity(diagnostic)));
}

/// Drops the complaints that were expected. In a test, those of `check` blocks are errors.
pub fn forgive(diagnostics: &mut Diagnostics, failures: &[Failure], expected: &[Expected]) {
    let is_expected = |failure: &&Failure| expected.iter().any(|it| it.covers(failure));
    let all = identities(failures.iter());
    let unexpected = || failures.iter().filter(|failure| !is_expected(failure));
    let (kept, checks) =
        (identities(unexpected()), identities(unexpected().filter(|it| it.in_check)));
    diagnostics.retain(|it| !all.contains(&identity(it)) || kept.contains(&identity(it)));
    for diagnostic in diagnostics.iter_mut().filter(|it| checks.contains(&identity(it))) {
        diagnostic.severity = Severity::Error;
    }
}

pub fn missing(failures: &[Failure], expected: &[Expected]) -> Diagnostics {
    let complaint = |Expected { object, key, span }: &Expected| {
        let detail = format!("A condition of {object}{key} was expected to fail, but none did.");
        Diagnostic::error("Missing expected failure", detail).at(*span)
    };
    expected.iter().filter(|it| !failures.iter().any(|f| it.covers(f))).map(complaint).collect()
}
