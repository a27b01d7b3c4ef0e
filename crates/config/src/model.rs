//! A module tree as declared: names, spans and unevaluated expressions.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use indexmap::IndexMap;
use terrane_address::{
    ConfigResource, Key, ModulePath, Name, ProviderConfig, ProviderSource, Reference, Resource,
    Target,
};
use terrane_hcl::{Attribute, Body, Expr, FileId, Sources, Span, Traversal};
use terrane_value::{Defaults, Type, Value};

use crate::inputs::Inputs;

pub struct Config {
    pub sources: Sources,
    /// The root first, and every module before those it calls. A folder called twice is here twice.
    pub modules: Vec<Module>,
    /// What was given for the root module's variables.
    pub inputs: Inputs,
    /// The configuration files among `sources`, which also holds variable values.
    pub files: Vec<FileId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub usize);

impl ModuleId {
    pub const ROOT: Self = Self(0);
}

impl Config {
    pub fn root(&self) -> &Module {
        &self[ModuleId::ROOT]
    }

    pub fn module_at(&self, path: &ModulePath) -> Option<&Module> {
        path.names()
            .iter()
            .try_fold(self.root(), |module, name| Some(&self[module.calls.get(name)?.child]))
    }

    /// The module that holds a configuration's block, and the block's position there.
    pub fn provider_block(&self, address: &ProviderConfig) -> Option<(&Module, usize)> {
        let module = self.module_at(&address.module)?;
        Some((module, module.providers.iter().position(|block| block.address == *address)?))
    }

    /// The `import` blocks with their modules, by the block that they import into.
    pub fn imports(&self) -> HashMap<&ConfigResource, Vec<(&Module, &Import)>> {
        let mut imports: HashMap<_, Vec<_>> = HashMap::new();
        for module in &self.modules {
            for import in &module.imports {
                imports.entry(&import.resource).or_default().push((module, import));
            }
        }
        imports
    }

    /// The block that calls a module, and the module that holds this block.
    pub fn caller(&self, module: &Module) -> Option<(&Module, &ModuleCall)> {
        let parent = &self[module.parent?];
        Some((parent, parent.calls.get(module.path.names().last()?)?))
    }
}

impl std::ops::Index<ModuleId> for Config {
    type Output = Module;

    fn index(&self, id: ModuleId) -> &Module {
        &self.modules[id.0]
    }
}

pub struct Module {
    pub id: ModuleId,
    pub parent: Option<ModuleId>,
    pub path: ModulePath,
    /// As `path.module` gives it: relative to the root module, which is `.`.
    pub dir: PathBuf,
    pub variables: IndexMap<Name, Variable>,
    pub locals: IndexMap<Name, Attribute>,
    pub outputs: IndexMap<Name, Output>,
    /// Managed, data and ephemeral resources, and the data sources inside `check` blocks.
    pub resources: IndexMap<Resource, ResourceBlock>,
    pub calls: IndexMap<Name, ModuleCall>,
    pub checks: IndexMap<Name, Check>,
    /// The blocks that configure a provider. Empty stand-ins for a passed configuration are left out.
    pub providers: Vec<ProviderBlock>,
    /// By local name.
    pub required_providers: BTreeMap<Name, RequiredProvider>,
    pub provider_metas: Vec<ProviderMeta>,
    pub moved: Vec<Moved>,
    pub removed: Vec<Removed>,
    pub imports: Vec<Import>,
    pub backend: Option<Backend>,
    /// Whether it has an `encryption` block, which [`crate::Statics`] reads.
    pub has_encryption: bool,
}

#[derive(Clone)]
pub struct Variable {
    pub name: Name,
    pub ty: Type,
    pub defaults: Option<Defaults>,
    /// Whether text from `-var` or `TF_VAR_` is the string itself, and not an expression.
    pub literal_input: bool,
    /// Already converted to `ty`. Without one the variable is required.
    pub default: Option<Value>,
    pub description: Option<String>,
    pub sensitive: bool,
    pub ephemeral: bool,
    pub nullable: bool,
    pub constant: bool,
    pub deprecated: Option<String>,
    pub validations: Vec<Condition>,
    pub header: Span,
}

#[derive(Clone)]
pub struct Output {
    pub name: Name,
    pub value: Expr,
    pub ty: Type,
    pub defaults: Option<Defaults>,
    pub description: Option<String>,
    pub sensitive: bool,
    pub ephemeral: bool,
    pub deprecated: Option<String>,
    pub depends_on: Vec<Traversal>,
    pub preconditions: Vec<Condition>,
    pub header: Span,
}

#[derive(Clone)]
pub struct Condition {
    pub condition: Expr,
    pub message: Expr,
    pub header: Span,
}

#[derive(Clone)]
pub enum Repetition {
    Single,
    Count(Expr),
    ForEach(Expr),
}

#[derive(Clone)]
pub struct ResourceBlock {
    pub address: Resource,
    /// What is left for the provider's schema once the meta-arguments are taken out.
    pub body: Body,
    pub repetition: Repetition,
    /// The configuration that serves it, after inheritance and `providers` maps. A root default
    /// configuration need not have a block.
    pub provider: ProviderConfig,
    /// The provider as this module names it: `google` or `google.west`.
    pub local_provider: String,
    pub depends_on: Vec<Traversal>,
    pub lifecycle: Lifecycle,
    pub provisioners: Vec<Provisioner>,
    pub connection: Option<Body>,
    /// The `check` block that holds this data source.
    pub check: Option<Name>,
    pub header: Span,
    pub type_span: Span,
}

#[derive(Default, Clone)]
pub struct Lifecycle {
    pub create_before_destroy: bool,
    pub prevent_destroy: bool,
    pub ignore_all_changes: bool,
    /// The root of each traversal is an attribute of the resource.
    pub ignore_changes: Vec<Traversal>,
    /// Native expressions: a managed resource, then attributes and keys. A key is a literal,
    /// `count.index` or `each.key`.
    pub replace_triggered_by: Vec<Expr>,
    pub preconditions: Vec<Condition>,
    pub postconditions: Vec<Condition>,
}

impl Lifecycle {
    pub fn has_conditions(&self) -> bool {
        !self.preconditions.is_empty() || !self.postconditions.is_empty()
    }
}

#[derive(Clone)]
pub struct Provisioner {
    pub kind: Name,
    pub body: Body,
    pub connection: Option<Body>,
    pub on_destroy: bool,
    pub continue_on_failure: bool,
    pub header: Span,
}

pub struct ModuleCall {
    pub name: Name,
    pub child: ModuleId,
    pub source: String,
    pub version: Option<String>,
    pub repetition: Repetition,
    /// Checked against the child's variables: none is surplus, and no required one is missing.
    pub arguments: IndexMap<Name, Attribute>,
    pub depends_on: Vec<Traversal>,
    /// Silences deprecation warnings from inside the module.
    pub ignore_nested_deprecations: bool,
    pub header: Span,
}

impl ModuleCall {
    /// The output of one instance that a reference to this call names, if it names one.
    pub fn named_output(&self, child: &Module, reference: &Reference<'_>) -> Option<usize> {
        let (key, rest) = reference.split_key();
        let one_instance = (key == Key::None) == matches!(self.repetition, Repetition::Single);
        child.outputs.get_index_of(rest.first().filter(|_| one_instance)?.attr()?)
    }
}

#[derive(Clone)]
pub struct Check {
    pub name: Name,
    pub asserts: Vec<Condition>,
    pub header: Span,
}

#[derive(Clone)]
pub struct ProviderBlock {
    pub address: ProviderConfig,
    pub local_name: Name,
    /// Without `alias` and `version`.
    pub body: Body,
    pub header: Span,
}

#[derive(Clone)]
pub struct RequiredProvider {
    pub source: ProviderSource,
    /// From `required_providers` and from the old `version` argument of provider blocks.
    pub constraints: Vec<(String, Span)>,
    /// False when only a resource or a provider block implies the requirement.
    pub declared: bool,
}

pub struct ProviderMeta {
    pub source: ProviderSource,
    pub body: Body,
    pub header: Span,
}

/// Both ends are relative to the declaring module, and both are modules or both are resources.
#[derive(Clone)]
pub struct Moved {
    pub from: Target,
    pub to: Target,
    pub header: Span,
}

#[derive(Clone)]
pub struct Removed {
    /// Relative to the declaring module, without keys, and no longer declared.
    pub from: Target,
    pub destroy: bool,
    pub provisioners: Vec<Provisioner>,
    pub connection: Option<Body>,
    pub header: Span,
}

pub struct Import {
    /// A native expression: an instance address whose keys may be expressions.
    pub to: Expr,
    /// The block that `to` names, relative to the root. It may be undeclared.
    pub resource: terrane_address::ConfigResource,
    pub id: Option<Expr>,
    pub identity: Option<Expr>,
    pub for_each: Option<Expr>,
    /// Serves the resource when it has no block yet.
    pub provider: ProviderConfig,
    pub header: Span,
}

#[derive(Clone)]
pub struct Backend {
    /// `cloud` for a `cloud` block.
    pub kind: Name,
    pub body: Body,
    pub header: Span,
}
