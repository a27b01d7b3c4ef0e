//! Addresses as people write them: in `-target`, `moved`, `removed` and `state` commands.

use std::fmt;
use std::str::FromStr;

use terrane_hcl::{Diagnostic, FileId, Span, Step, StepKind, Traversal};

use crate::{ConfigResource, Key, Mode, ModuleInstance, Name, Resource, ResourceInstance};

/// A module or a resource. Without a key at its end it stands for all the instances.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    pub module: ModuleInstance,
    pub resource: Option<(Resource, Key)>,
}

impl Target {
    pub fn from_traversal(traversal: &Traversal) -> Result<Self, Diagnostic> {
        let root = Step { kind: StepKind::Attr(traversal.root.clone()), span: traversal.root_span };
        let steps: Vec<_> = [&root].into_iter().chain(&traversal.steps).collect();
        let mut reader = Reader { steps: &steps, whole: traversal.span };
        let mut calls = Vec::new();
        while reader.skip("module") {
            calls.push((reader.name("A module's name must follow \"module\".")?, reader.key()?));
        }
        let module = calls.into_iter().collect();
        if reader.steps.is_empty() {
            return Ok(Self { module, resource: None });
        }
        let mode = if reader.skip("data") {
            Mode::Data
        } else if reader.skip("ephemeral") {
            Mode::Ephemeral
        } else {
            reader.skip("resource");
            Mode::Managed
        };
        let incomplete = "A resource's address has a type and a name.";
        let (type_name, name) = (reader.name(incomplete)?, reader.name(incomplete)?);
        let key = reader.key()?;
        match reader.steps {
            [] => Ok(Self { module, resource: Some((Resource { mode, type_name, name }, key)) }),
            _ => {
                Err(reader.invalid("Only one key in square brackets may follow a resource's name."))
            }
        }
    }

    /// The one instance that this names, taking a missing key as no key.
    pub fn instance(&self) -> Option<ResourceInstance> {
        let (resource, key) = self.resource.clone()?;
        Some(ResourceInstance { module: self.module.clone(), resource, key })
    }

    pub fn contains(&self, instance: &ResourceInstance) -> bool {
        match &self.resource {
            None => self.contains_module(&instance.module),
            Some((resource, key)) => {
                *resource == instance.resource
                    && self.module == instance.module
                    && covers(key, &instance.key)
            }
        }
    }

    fn contains_module(&self, module: &ModuleInstance) -> bool {
        let Some(((name, key), parents)) = self.module.steps().split_last() else { return true };
        let found = module.steps().get(parents.len());
        module.steps().starts_with(parents)
            && found.is_some_and(|(n, k)| n == name && covers(key, k))
    }

    /// Whether this could contain some instance of the block.
    pub fn touches(&self, block: &ConfigResource) -> bool {
        let path = self.module.path();
        match &self.resource {
            None => block.module.names().starts_with(path.names()),
            Some((resource, _)) => *resource == block.resource && path == block.module,
        }
    }
}

fn covers(pattern: &Key, key: &Key) -> bool {
    *pattern == Key::None || pattern == key
}

impl From<ResourceInstance> for Target {
    fn from(instance: ResourceInstance) -> Self {
        Self { module: instance.module, resource: Some((instance.resource, instance.key)) }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (traversal, problems) = terrane_hcl::parse_traversal(text, FileId::default());
        match problems.iter().find(|problem| problem.is_error()) {
            Some(problem) => Err(problem.detail.clone()),
            None => Self::from_traversal(&traversal).map_err(|problem| problem.detail.clone()),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.instance() {
            Some(instance) => instance.fmt(f),
            None => self.module.fmt(f),
        }
    }
}

impl Key {
    /// The key that an index step names; `None` for an attribute or a number that is not whole.
    pub fn from_step(step: &Step) -> Option<Self> {
        match &step.kind {
            StepKind::Attr(_) => None,
            StepKind::String(key) => Some(Self::String(key.clone())),
            StepKind::Number(digits) => digits.parse().ok().map(Self::Int),
        }
    }
}

struct Reader<'a> {
    steps: &'a [&'a Step],
    whole: Span,
}

impl Reader<'_> {
    fn skip(&mut self, word: &str) -> bool {
        let found =
            self.steps.first().and_then(|step| step.attr()).is_some_and(|name| &**name == word);
        self.steps = &self.steps[usize::from(found)..];
        found
    }

    fn name(&mut self, complaint: &str) -> Result<Name, Diagnostic> {
        let name = self
            .steps
            .first()
            .and_then(|step| step.attr())
            .ok_or_else(|| self.invalid(complaint))?;
        self.steps = &self.steps[1..];
        Ok(name.clone())
    }

    fn key(&mut self) -> Result<Key, Diagnostic> {
        let Some(step) = self.steps.first().filter(|step| step.attr().is_none()) else {
            return Ok(Key::None);
        };
        let key = Key::from_step(step)
            .ok_or_else(|| self.invalid("A key is a string or a whole number."))?;
        self.steps = &self.steps[1..];
        Ok(key)
    }

    fn invalid(&self, detail: &str) -> Diagnostic {
        Diagnostic::error("Invalid address", detail)
            .at(self.steps.first().map_or(self.whole, |step| step.span))
    }
}
