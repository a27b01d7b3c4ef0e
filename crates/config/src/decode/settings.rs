//! `terraform` blocks.

use terrane_hcl::{Attribute, Block, Diagnostic, did_you_mean};

use super::Decoder;
use super::reader::schema;
use crate::version::{Constraints, LANGUAGE_VERSION};
use crate::{Backend, Stage};

const BACKENDS: [&str; 13] = [
    "azurerm",
    "consul",
    "cos",
    "gcs",
    "http",
    "inmem",
    "kubernetes",
    "local",
    "oci",
    "oss",
    "pg",
    "remote",
    "s3",
];

impl Decoder<'_> {
    /// Reads all the `terraform` blocks of one file.
    pub(super) fn settings<'b>(&mut self, blocks: impl Iterator<Item = &'b Block>) {
        let schema = schema(
            &["required_version", "experiments", "language"],
            &["required_providers", "cloud", "encryption"],
        )
        .block("backend", &["type"])
        .block("provider_meta", &["provider"]);
        if self.reader.overriding {
            self.seen.settings.clear();
        }
        let mut versions = Vec::new();
        for block in blocks {
            let content = self.reader.content(&block.body, &schema);
            if let Some(required) = content.attribute("required_version") {
                let constraints = self.reader.constraints(&required.expr);
                versions.push(
                    constraints
                        .and_then(|(text, constraints)| refusal(required, &text, &constraints)),
                );
            }
            if let Some(experiments) = content.attribute("experiments") {
                let detail =
                    "Experiments exist only in Terraform's alpha releases. Remove this argument.";
                self.reader.error(
                    experiments.name_span,
                    "Module uses experimental features",
                    detail,
                );
            }
            if let Some(language) = content
                .attribute("language")
                .filter(|it| it.expr.as_keyword().as_deref() != Some("TF2021"))
            {
                self.reader.error(
                    language.expr.span,
                    "Invalid language edition",
                    "The only edition is TF2021, without quotes.",
                );
            }
            for block in &content.blocks {
                match &*block.kind {
                    "required_providers" => {
                        let entries =
                            self.reader.flawless(|reader| Some(reader.attributes(&block.body)));
                        let Some(entries) = entries else { continue };
                        if !self.reader.overriding {
                            self.is_first("required_providers", block);
                        }
                        self.required_providers(entries);
                    }
                    "provider_meta" => self.provider_meta(block),
                    "encryption" => {
                        self.is_first("encryption", block);
                        self.folder.encryption.push(block.body.clone());
                    }
                    _ => self.backend(block),
                }
            }
        }
        if self.reader.overriding && !versions.is_empty() {
            self.seen.versions.clear();
        }
        self.seen.versions.extend(versions);
    }

    fn is_first(&mut self, kind: &'static str, block: &Block) -> bool {
        let first = *self.seen.settings.entry(kind).or_insert(block.header);
        if first != block.header {
            self.reader.duplicate(&format!("{kind} block"), first, block.header);
        }
        first == block.header
    }

    fn backend(&mut self, block: &Block) {
        let label = block.labels.first();
        if !self.is_first(if label.is_some() { "backend" } else { "cloud" }, block) {
            return;
        }
        if let (Some(&backend), Some(_)) =
            (self.seen.settings.get("backend"), self.seen.settings.get("cloud"))
        {
            let summary = "Conflicting cloud and backend blocks";
            self.reader.error(
                backend,
                summary,
                "Each says where the state is kept, so a module may have only one of them.",
            );
        }
        let replaced = self.folder.backend.as_ref().map(|backend| backend.header);
        self.folder.as_root.retain(|(_, error)| replaced.is_none() || error.context != replaced);
        if let Some(label) = label.filter(|label| !BACKENDS.contains(&&*label.text)) {
            let detail = format!(
                "No backend is named {:?}.{}",
                label.text,
                did_you_mean(&label.text, BACKENDS)
            );
            let error = Diagnostic::error("Unsupported backend type", detail)
                .at(label.span)
                .within(block.header);
            self.folder.as_root.push((Stage::Init, error));
        }
        let kind = label.map_or(&block.kind, |label| &label.text).clone();
        self.folder.backend =
            Some(Backend { kind, body: block.body.clone(), header: block.header });
    }

    fn provider_meta(&mut self, block: &Block) {
        let name = block.labels[0].text.clone();
        for attribute in self.reader.attributes(&block.body) {
            self.reader.constant(&attribute.expr);
        }
        // Terraform drops those of override files.
        if self.reader.require_provider_name(&name, block.header) && !self.reader.overriding {
            let what = |name: &_| format!("provider_meta block for {name:?}");
            self.reader.declare(&mut self.folder.provider_metas, name, block.clone(), what);
        }
    }
}

fn refusal(required: &Attribute, text: &str, constraints: &Constraints) -> Option<Diagnostic> {
    let error = if constraints.names_a_prerelease() {
        Diagnostic::error(
            "Invalid required_version constraint",
            format!("{text:?} names a prerelease, which it may not."),
        )
    } else if LANGUAGE_VERSION.parse().is_ok_and(|version| constraints.allows(&version)) {
        return None;
    } else {
        let detail = format!(
            "This module requires version {text:?}, and Terrane counts as Terraform {LANGUAGE_VERSION}."
        );
        Diagnostic::error("Unsupported Terraform Core version", detail)
    };
    Some(error.at(required.span))
}
