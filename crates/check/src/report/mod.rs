//! What a check found, and the forms in which it is shown.

mod drawing;
mod html;
mod sarif;
mod text;

use std::collections::BTreeSet;

use serde::Serialize;
use terrane_address::Mode;
use terrane_config::Config;
use terrane_hcl::Diagnostic;

pub use html::html;
pub use sarif::sarif;
pub use text::{reply, text};

pub use crate::change::{Access, Effects};
use crate::converge::{Run, first_paragraph};
pub use crate::itar::{Control, Outcome, Profile};
use crate::scene::{Scene, place_of_error};
use crate::{Finding, Place, Reply, Severity, silence};

const FORMAT_VERSION: u32 = 1;

#[derive(Default, Serialize)]
pub struct Report {
    pub format_version: u32,
    /// How many managed resources were applied.
    pub resources: usize,
    pub findings: Vec<Finding>,
    /// The expectations that hold.
    pub proven: Vec<Reply>,
    #[serde(rename = "not_checked")]
    pub unchecked: Vec<Unchecked>,
    /// What the configuration needs and nothing creates, with a resource that needs it.
    pub assumed: Vec<Unchecked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Effects>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    #[serde(skip)]
    pub(crate) diagram: Vec<crate::diagram::Node>,
    /// Terraform's own warnings, which are no findings.
    #[serde(skip)]
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unchecked {
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
}

impl std::fmt::Display for Unchecked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.place != Place::default() {
            write!(f, "{}: ", self.place)?;
        }
        f.write_str(&self.message)
    }
}

impl Report {
    pub(crate) fn new(config: &Config, run: &Run, notices: Vec<Diagnostic>) -> Self {
        let all = notices.into_iter().chain(run.warnings.iter().cloned());
        let (skipped, warnings): (Vec<_>, Vec<_>) =
            all.partition(|it| it.summary.to_lowercase().contains("not checked"));
        let note =
            |it: &Diagnostic, message| Unchecked { place: place_of_error(config, it), message };
        let mut unchecked: BTreeSet<_> =
            skipped.iter().map(|it| note(it, it.detail.clone())).collect();
        for error in run.failures.iter().filter(|it| it.is_doubtful).map(|it| &it.error) {
            let words = first_paragraph(error);
            let why = "It fails here, but perhaps only because of a placeholder or of what is not served.";
            unchecked.insert(note(error, format!("{why} {}. {words}", error.summary)));
        }
        if !run.is_complete() {
            let message = format!(
                "The apply did not finish, so whether the result works was not analysed. Changes that were not tried: {}.",
                run.unreached
            );
            unchecked.insert(Unchecked { place: Place::default(), message });
        }
        let state = run.store.state();
        let resources =
            state.objects.keys().filter(|it| it.instance.resource.mode == Mode::Managed);
        Self {
            format_version: FORMAT_VERSION,
            resources: resources.count(),
            unchecked: unchecked.into_iter().collect(),
            warnings,
            ..Self::default()
        }
    }

    pub(crate) fn list_assumptions(&mut self, scene: &Scene, run: &Run) {
        let mut seen = BTreeSet::new();
        let standing = run.assumptions.iter().filter(|it| {
            scene.estate.get(&it.object).is_none_or(|object| scene.is_assumed(&object.name))
                && seen.insert(&it.object)
        });
        let note = |it: &crate::converge::Assumption| Unchecked {
            place: scene.place(&it.reader),
            message: it.object.clone(),
        };
        self.assumed = standing.map(note).collect();
    }

    pub(crate) fn conclude(&mut self, config: &Config, mut found: Vec<Finding>) {
        silence::apply(config, &mut found);
        let key = |it: &Finding| {
            (
                it.rule.severity,
                it.place.location.clone(),
                it.place.address.clone(),
                it.rule.id,
                it.message.clone(),
            )
        };
        found.sort_by_cached_key(key);
        found.dedup_by_key(|it| key(it));
        self.findings = found;
    }

    pub fn summary(&self) -> String {
        let counted =
            |count: usize, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let heard = self.findings.iter().filter(|it| it.silenced.is_none());
        let of = |severity| heard.clone().filter(|it| it.rule.severity == severity).count();
        let proven = (!self.proven.is_empty())
            .then(|| format!(" {} held.", counted(self.proven.len(), "expectation")));
        format!(
            "Checked {}: {}, {}, {} silenced, {} assumed, {} not checked.{}",
            counted(self.resources, "resource"),
            counted(of(Severity::Error), "error"),
            counted(of(Severity::Warning), "warning"),
            self.findings.len() - heard.clone().count(),
            self.assumed.len(),
            self.unchecked.len(),
            proven.unwrap_or_default()
        )
    }
}
