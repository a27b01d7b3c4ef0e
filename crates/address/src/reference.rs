//! What the first steps of a traversal refer to.

use terrane_hcl::{Diagnostic, Step, Traversal};

use crate::{Key, Mode, Name, Resource};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    Variable(Name),
    Local(Name),
    Resource(Resource),
    Module(Name),
    /// `count.NAME`, and so on: whether the name exists depends on where it stands.
    Count(Name),
    Each(Name),
    Path(Name),
    Terraform(Name),
    This,
}

#[derive(Debug, Clone)]
pub struct Reference<'a> {
    pub subject: Subject,
    /// The steps after those that name the subject.
    pub rest: &'a [Step],
}

impl<'a> Reference<'a> {
    pub fn parse(traversal: &'a Traversal) -> Result<Self, Diagnostic> {
        let root = &*traversal.root;
        let invalid =
            |detail: String| Diagnostic::error("Invalid reference", detail).at(traversal.span);
        let name = |position: usize| traversal.steps.get(position).and_then(Step::attr).cloned();
        let member = |subject: fn(Name) -> Subject| match name(0) {
            Some(name) => Ok((subject(name), 1)),
            None => {
                Err(invalid(format!("{root:?} is not a value: follow it with a dot and a name.")))
            }
        };
        let prefixed = |mode: Mode| match (name(0), name(1)) {
            (Some(type_name), Some(name)) => {
                Ok((Subject::Resource(Resource { mode, type_name, name }), 2))
            }
            _ => Err(invalid(format!(
                "A type and a name must follow {root:?}, as in {root}.TYPE.NAME."
            ))),
        };
        let (subject, used) = match root {
            "var" => member(Subject::Variable),
            "local" => member(Subject::Local),
            "module" => member(Subject::Module),
            "count" => member(Subject::Count),
            "each" => member(Subject::Each),
            "path" => member(Subject::Path),
            "terraform" => member(Subject::Terraform),
            "self" => Ok((Subject::This, 0)),
            "data" => prefixed(Mode::Data),
            "ephemeral" => prefixed(Mode::Ephemeral),
            "resource" => prefixed(Mode::Managed),
            "template" | "lazy" | "arg" => Err(Diagnostic::error(
                "Reserved symbol name",
                format!("The name {root:?} is reserved. For a resource type of that name, write resource.{root}."),
            )
            .at(traversal.span)),
            _ => match name(0) {
                Some(name) => {
                    let type_name = traversal.root.clone();
                    Ok((Subject::Resource(Resource { mode: Mode::Managed, type_name, name }), 1))
                }
                None => Err(invalid(format!(
                    "{root:?} is read as a resource type, which needs a name after it. For text, write \"{root}\" in quotes."
                ))),
            },
        }?;
        Ok(Self { subject, rest: &traversal.steps[used..] })
    }

    /// The literal instance key that follows the subject, if any, and the steps after it.
    pub fn split_key(&self) -> (Key, &'a [Step]) {
        match self.rest.first().and_then(Key::from_step) {
            Some(key) => (key, &self.rest[1..]),
            None => (Key::None, self.rest),
        }
    }
}
