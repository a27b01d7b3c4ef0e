//! `provider` blocks, `required_providers`, and references to provider configurations.

use std::fmt;

use terrane_address::{Name, ProviderSource, Resource};
use terrane_hcl::{
    Attribute, Block, Body, Diagnostic, Expr, ObjectItem, ObjectKey, Span, Traversal,
};
use terrane_value::{Type, convert};

use super::reader::{Reader, schema};
use super::{Declaration, Decoder};
use crate::version::Constraints;

/// A provider configuration as one module names it: `google` or `google.west`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LocalProvider {
    pub name: Name,
    pub alias: Option<Name>,
}

impl LocalProvider {
    pub fn serving(resource: &Resource, chosen: Option<&ProviderRef>) -> Self {
        match chosen {
            Some(chosen) => chosen.local.clone(),
            None => Self { name: resource.implied_provider().into(), alias: None },
        }
    }

    fn from_traversal(traversal: &Traversal) -> Option<Self> {
        let alias = match &traversal.steps[..] {
            [] => None,
            [alias] => Some(alias.attr()?.clone()),
            _ => return None,
        };
        Some(Self { name: traversal.root.clone(), alias })
    }
}

impl fmt::Display for LocalProvider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.alias.iter().try_for_each(|alias| write!(f, ".{alias}"))
    }
}

pub struct ProviderRef {
    pub local: LocalProvider,
    pub span: Span,
}

pub(crate) struct ProviderDeclaration {
    pub version: Option<(String, Span)>,
    pub body: Body,
    pub header: Span,
}

impl ProviderDeclaration {
    /// Whether it sets nothing, and so may stand in for a configuration that the caller passes.
    pub fn is_empty(&self) -> bool {
        let items = self.body.items();
        self.version.is_none() && items.attributes.is_empty() && items.blocks.is_empty()
    }
}

/// An entry of `required_providers`.
pub(crate) struct Requirement {
    pub source: ProviderSource,
    pub version: Option<(String, Span)>,
    /// `configuration_aliases`: what the caller must pass.
    pub expected: Vec<LocalProvider>,
    pub span: Span,
}

pub(super) fn is_provider_name(name: &str) -> bool {
    name.parse::<ProviderSource>().is_ok_and(|source| *source.name == *name)
}

impl Decoder<'_> {
    pub(super) fn provider(&mut self, block: &Block) {
        let (reader, name) = (&mut self.reader, block.labels[0].text.clone());
        let reserved = ["count", "depends_on", "for_each", "source"];
        let schema =
            schema(&reserved, &["lifecycle", "locals"]).attribute("alias").attribute("version");
        let (content, body) = reader.split(block, schema);
        if !reader.require_provider_name(&name, block.header) {
            return;
        }
        reader.refuse_reserved(block, &content, &["lifecycle", "locals"]);
        for argument in reserved.iter().filter_map(|name| content.attribute(name)) {
            let detail = format!(
                "The argument {:?} is reserved here for later versions of the language.",
                argument.name
            );
            reader.error(argument.name_span, "Reserved argument name in provider block", detail);
        }
        let mut alias = None;
        reader.text(&content, "alias", &mut alias);
        alias.iter().for_each(|alias| {
            reader.require_identifier(alias, None, "provider configuration alias")
        });
        let version = content.attribute("version").and_then(|version| {
            let summary = "Version constraints inside provider configuration blocks are deprecated";
            reader.diagnostics.push(
                Diagnostic::warning(summary, "Move it to required_providers.")
                    .at(version.expr.span),
            );
            Some((reader.constraints(&version.expr)?.0, version.span))
        });
        let local = LocalProvider { name, alias: alias.map(Name::from) };
        let blank = ProviderDeclaration {
            version: None,
            body: Body::empty(block.header),
            header: block.header,
        };
        // The default configuration exists without a block, so an override needs no base.
        if reader.overriding && local.alias.is_none() && !self.folder.providers.contains_key(&local)
        {
            self.folder.providers.insert(local, ProviderDeclaration { version, body, ..blank });
            return;
        }
        let what = |local: &_| format!("provider configuration {local}");
        reader.declare_or_override(
            &mut self.folder.providers,
            local,
            blank,
            what,
            |reader, provider| {
                provider.version = version.or(provider.version.take());
                reader.set_body(&mut provider.body, body);
            },
        );
    }

    pub(super) fn required_providers(&mut self, entries: Vec<Attribute>) {
        for entry in entries {
            if let Some(requirement) = self.reader.requirement(&entry) {
                self.folder.requirements.insert(entry.name, requirement);
            }
        }
    }
}

impl Reader<'_> {
    pub fn require_provider_name(&mut self, name: &str, span: Span) -> bool {
        let valid = is_provider_name(name);
        if !valid {
            let detail = format!(
                "{name:?} may hold only lower-case letters, digits and single dashes between them."
            );
            self.error(span, "Invalid provider local name", detail);
        }
        valid
    }

    pub(super) fn provider_ref(&mut self, expr: &Expr) -> Option<ProviderRef> {
        let traversal = self.unquote(expr, "references")?.as_traversal();
        let Some(local) = traversal.as_ref().and_then(LocalProvider::from_traversal) else {
            let detail = "Write a provider's local name, then a dot and an alias if it has one, as in google.west.";
            self.error(expr.span, "Invalid provider configuration reference", detail);
            return None;
        };
        self.require_provider_name(&local.name, expr.span)
            .then_some(ProviderRef { local, span: expr.span })
    }

    /// A constant version constraint. Null is none.
    pub fn constraints(&mut self, expr: &Expr) -> Option<(String, Constraints)> {
        let value = self.constant(expr).filter(|value| !value.is_null())?;
        let text =
            convert(&value, &Type::String).ok().and_then(|text| text.as_str().map(String::from));
        let parsed = text.ok_or_else(|| "A string is required.".to_owned()).and_then(|text| {
            let constraints = Constraints::parse(&text)?;
            Ok((text, constraints))
        });
        parsed.map_err(|detail| self.error(expr.span, "Invalid version constraint", detail)).ok()
    }

    fn requirement(&mut self, entry: &Attribute) -> Option<Requirement> {
        let (name, span) = (entry.name.to_lowercase(), entry.expr.span);
        let mut requirement = Requirement {
            source: ProviderSource::implied(&name),
            version: None,
            expected: Vec::new(),
            span,
        };
        if let Some(items) = entry.expr.as_map() {
            self.require_provider_name(&entry.name, span).then_some(())?;
            items.iter().for_each(|item| {
                self.requirement_item(entry, item, &mut requirement).unwrap_or_default()
            });
        } else if terrane_eval::evaluate_constant(&entry.expr)
            .is_ok_and(|value| value.ty().is_primitive())
        {
            self.require_provider_name(&name, span);
            requirement.version = self.constraints(&entry.expr).map(|(text, _)| (text, entry.span));
        } else {
            let detail = "An entry is an object such as { source = \"hashicorp/google\" }, or a version constraint.";
            self.error(span, "Invalid required_providers object", detail);
        }
        Some(requirement)
    }

    fn requirement_item(
        &mut self,
        entry: &Attribute,
        item: &ObjectItem,
        requirement: &mut Requirement,
    ) -> Option<()> {
        let key = match &item.key {
            ObjectKey::Name { name, .. } => name.to_string(),
            ObjectKey::Expr(key) => self.constant(key)?.as_str().unwrap_or_default().to_owned(),
        };
        match &*key {
            "version" => {
                self.literal_text(&item.value, "Invalid version constraint")?;
                requirement.version = Some((self.constraints(&item.value)?.0, entry.span));
            }
            "source" => {
                let source = self
                    .literal_text(&item.value, "Invalid source")?
                    .parse()
                    .and_then(refuse_prefixed);
                requirement.source = source
                    .map_err(|detail| {
                        self.error(item.value.span, "Invalid provider source", detail)
                    })
                    .ok()?;
            }
            "configuration_aliases" => {
                for alias in self.list(&item.value) {
                    let Some(traversal) = self.traversal(alias) else { continue };
                    match LocalProvider::from_traversal(&traversal)
                        .filter(|local| local.name == entry.name)
                    {
                        Some(local) => requirement.expected.push(local),
                        None => {
                            let detail = format!("Each item has the form {}.ALIAS.", entry.name);
                            self.error(
                                item.value.span,
                                "Invalid configuration_aliases value",
                                detail,
                            );
                        }
                    }
                }
            }
            _ => {
                let detail = "An entry can set source, version and configuration_aliases. Settings go in a provider block.";
                self.error(item.key.span(), "Invalid required_providers object", detail);
            }
        }
        Some(())
    }

    fn literal_text(&mut self, expr: &Expr, summary: &str) -> Option<String> {
        let text = terrane_eval::evaluate_constant(expr)
            .ok()
            .and_then(|value| value.as_str().map(String::from));
        if text.is_none() {
            self.error(expr.span, summary, "A literal string is required.");
        }
        text
    }
}

fn refuse_prefixed(source: ProviderSource) -> Result<ProviderSource, String> {
    match source.name.strip_prefix("terraform-") {
        Some(rest) => Err(format!(
            "A provider's name has no \"terraform-\" prefix, unlike its repository's. Did you mean \"{}/{}\"?",
            source.namespace,
            rest.strip_prefix("provider-").unwrap_or(rest)
        )),
        None => Ok(source),
    }
}

impl Declaration for ProviderDeclaration {
    fn header(&self) -> Span {
        self.header
    }
}
