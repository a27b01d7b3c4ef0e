//! The dependency lock file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use terrane_address::ProviderSource;
use terrane_config::version::{Constraints, Version};
use terrane_hcl::{Block, BodySchema, Diagnostic, Diagnostics, Expr, ExprKind, Sources, quote};

use super::are_twins;
use crate::disk;

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

#[derive(Debug, Clone)]
pub struct Lock {
    pub version: Version,
    /// What the configuration asked for when the version was chosen. It decides nothing.
    pub constraints: Constraints,
    /// With none, any package passes.
    pub hashes: BTreeSet<String>,
}

/// As in Terraform, a change of constraints alone is no reason to write the file.
impl PartialEq for Lock {
    fn eq(&self, other: &Lock) -> bool {
        self.version == other.version && self.hashes == other.hashes
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Locks(pub BTreeMap<ProviderSource, Lock>);

impl Locks {
    /// A folder without the file has no locks.
    pub fn read(root: &Path) -> Result<Locks, Diagnostic> {
        let unreadable = |detail| Diagnostic::error("Failed to read dependency lock file", detail);
        let text = disk::read_if_present(&root.join(LOCK_FILE)).map_err(unreadable)?;
        let mut sources = Sources::default();
        let file = sources.add(LOCK_FILE, text.unwrap_or_default());
        // The caller knows nothing of these sources, so the place goes into the text.
        Locks::decode(terrane_hcl::parse_file(sources.text(file), file)).map_err(|problem| {
            let place = problem.subject.map_or(LOCK_FILE.to_owned(), |at| sources.describe(at));
            unreadable(format!("{place}: {problem}"))
        })
    }

    pub fn write(&self, root: &Path) -> Result<(), Diagnostic> {
        disk::write(&root.join(LOCK_FILE), &self.to_string())
            .map_err(|detail| Diagnostic::error("Failed to update dependency lock file", detail))
    }

    /// The entry that OpenTofu would have made for Terraform's name of a provider, or the reverse.
    pub(super) fn twin_of(&self, provider: &ProviderSource) -> Option<(&ProviderSource, &Lock)> {
        self.0.iter().find(|(locked, _)| are_twins(locked, provider))
    }

    fn decode(parsed: (terrane_hcl::Body, Diagnostics)) -> Result<Locks, Diagnostic> {
        let schema = BodySchema::new().block("provider", &["source"]).block("module", &["path"]);
        let mut locks = Locks::default();
        for block in sound(sound(parsed)?.content(&schema))?.blocks_of("provider") {
            let invalid =
                |detail| Diagnostic::error("Invalid provider lock", detail).at(block.header);
            let label = &*block.labels[0].text;
            let provider: ProviderSource = label.parse().map_err(invalid)?;
            if provider.to_string() != label {
                return Err(invalid(format!(
                    "The address must be written in full, as \"{provider}\"."
                )));
            }
            if locks.0.insert(provider, decode_lock(block)?).is_some() {
                return Err(invalid(format!("{label} is locked twice.")));
            }
        }
        Ok(locks)
    }
}

fn decode_lock(block: &Block) -> Result<Lock, Diagnostic> {
    let schema = BodySchema::new().required("version").attribute("constraints").attribute("hashes");
    let mut lock = (None, Constraints::default(), BTreeSet::new());
    for attribute in sound(block.body.content(&schema))?.attributes {
        let (name, expr) = (&*attribute.name, &attribute.expr);
        let invalid = |detail| Diagnostic::error(format!("Invalid {name}"), detail).at(expr.span);
        let text = |expr: &Expr| match &expr.kind {
            ExprKind::String(text) => Ok(text.to_string()),
            _ => Err(invalid("A literal string is required.".to_owned())),
        };
        match name {
            "version" => lock.0 = Some(text(expr)?.parse().map_err(invalid)?),
            "constraints" => {
                lock.1 = Constraints::parse_for_provider(&text(expr)?).map_err(invalid)?
            }
            _ => {
                let list =
                    expr.as_list().ok_or_else(|| invalid("A list is required.".to_owned()))?;
                lock.2 = list.iter().map(text).collect::<Result<_, _>>()?;
                if lock.2.is_empty() || !lock.2.iter().all(|hash| hash.contains(':')) {
                    return Err(invalid(
                        "Give one or more checksums such as \"h1:...\".".to_owned(),
                    ));
                }
            }
        }
    }
    let (version, constraints, hashes) = lock;
    let missing = || Diagnostic::error("Missing version", "").at(block.header);
    Ok(Lock { version: version.ok_or_else(missing)?, constraints, hashes })
}

fn sound<T>((read, problems): (T, Diagnostics)) -> Result<T, Diagnostic> {
    problems.into_iter().find(Diagnostic::is_error).map_or(Ok(read), Err)
}

/// The bytes that Terraform writes, its heading included, so that taking turns makes no diff.
impl fmt::Display for Locks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# This file is maintained automatically by \"terraform init\".")?;
        writeln!(f, "# Manual edits may be lost in future updates.")?;
        for (provider, Lock { version, constraints, hashes }) in &self.0 {
            writeln!(f, "\nprovider \"{provider}\" {{")?;
            if constraints.is_empty() {
                writeln!(f, "  version = \"{version}\"")?;
            } else {
                writeln!(f, "  version     = \"{version}\"\n  constraints = \"{constraints}\"")?;
            }
            if !hashes.is_empty() {
                writeln!(f, "  hashes = [")?;
                hashes.iter().try_for_each(|hash| writeln!(f, "    {},", quote(hash)))?;
                writeln!(f, "  ]")?;
            }
            writeln!(f, "}}")?;
        }
        Ok(())
    }
}
