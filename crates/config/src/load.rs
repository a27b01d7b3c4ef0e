//! Follows module calls from the root folder, and builds the tree.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexMap;
use terrane_address::{ModulePath, Name};
use terrane_hcl::{Attribute, BodySchema, Diagnostic, Diagnostics, FileId, Span};

use crate::constants::Constants;
use crate::decode::{CallBlock, Folder, LocalProvider, ProviderDeclaration};
use crate::files::Files;
use crate::inputs::Given;
use crate::providers::{self, Available};
use crate::source::{Locator, ModuleRequest};
use crate::version::Constraints;
use crate::{
    Backend, Config, Import, Module, ModuleCall, ModuleId, ProviderMeta, Repetition, ResourceBlock,
    provider_checks, tree_checks,
};

/// The longest chain of module calls.
pub const MAX_MODULE_DEPTH: usize = 100;
/// The most module calls in a tree. A folder's calls count once for each call of that folder.
pub const MAX_MODULES: usize = 50_000;
/// The most declarations in a tree, counted in the same way.
pub const MAX_DECLARATIONS: usize = 1_000_000;

/// How far the command goes. Terraform lets some mistakes pass until a later stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// `init`, and commands that need no more than the backend and the providers.
    Init,
    Validate,
    /// `plan`, `apply` and whatever else plans.
    Plan,
}

pub struct Options<'a> {
    pub stage: Stage,
    /// Read into [`Config::inputs`]. Module sources may depend on those of `const` variables.
    pub given: &'a Given,
    pub locator: Locator<'a>,
}

/// The tree and its warnings, or errors and warnings. Spans point into `files.sources` either way.
pub fn load(files: &mut Files, options: Options) -> Result<(Config, Diagnostics), Diagnostics> {
    load_root(files, options, Root::default())
}

/// How a test changes the root module.
#[derive(Default)]
pub struct Root {
    /// Another folder to start from.
    pub dir: Option<PathBuf>,
    /// Provider blocks, with their headers, that add to the folder's or take their place.
    pub providers: Vec<(LocalProvider, terrane_hcl::Body, Span)>,
}

/// Like [`load`], with the root module changed.
pub fn load_root(
    files: &mut Files,
    options: Options,
    root: Root,
) -> Result<(Config, Diagnostics), Diagnostics> {
    let mut loader = Loader {
        files,
        locator: options.locator,
        folders: HashMap::new(),
        root_providers: root.providers,
        modules: Vec::new(),
        read: Vec::new(),
        declarations: 0,
        findings: Findings::default(),
    };
    let (path, dir) = (ModulePath::default(), root.dir.unwrap_or_else(|| ".".into()));
    let folder = loader.folder(&dir).map_err(|error| unreadable_root(loader.files, &error))?;
    let (inputs, input_problems) = options.given.read(&folder.variables, &loader.files.sources);
    let readable = !input_problems.has_errors();
    if !folder.diagnostics.has_errors() {
        loader.findings.now().append(input_problems);
    }
    if !folder.unsupported {
        folder
            .as_root
            .iter()
            .for_each(|(stage, error)| loader.findings.from(*stage, error.clone()));
        let base = loader.files.base().to_owned();
        let constants = readable
            .then(|| Constants::of_root(&folder, &base, &inputs, loader.findings.now()))
            .flatten();
        let providers = Available::new(&path, &folder, None, &mut loader.findings);
        let root = Site {
            path: &path,
            dir: &dir,
            folder: &folder,
            providers: &providers,
            caller: None,
            repeated: None,
        };
        if let Err(limit) = loader.add(&root, constants) {
            return Err(limit.into());
        }
    }
    let Loader { files, modules, read, mut findings, .. } = loader;
    let mut config = Config { sources: files.sources.clone(), modules, inputs, files: read };
    if !findings.now().has_errors() {
        tree_checks::bind_imports(&mut config, &folder, &mut findings);
        tree_checks::check(&config, &mut findings);
    }
    let diagnostics = findings.up_to(options.stage);
    if diagnostics.has_errors() { Err(diagnostics) } else { Ok((config, diagnostics)) }
}

/// The root module's `backend` or `cloud` block, whatever is wrong with its other declarations or
/// with the modules that it calls.
pub fn root_backend(files: &mut Files) -> Result<Option<Backend>, Diagnostics> {
    let folder = Folder::read_settings(files, Path::new("."))
        .map_err(|error| unreadable_root(files, &error))?;
    if folder.diagnostics.has_errors() { Err(folder.diagnostics) } else { Ok(folder.backend) }
}

fn unreadable_root(files: &Files, error: &std::io::Error) -> Diagnostic {
    let detail = format!("Cannot read {}: {error}.", files.base().display());
    Diagnostic::error("Unreadable module directory", detail)
}

/// Diagnostics by the stage at which Terraform finds them.
#[derive(Default)]
pub(crate) struct Findings([Diagnostics; 3]);

impl Findings {
    pub fn now(&mut self) -> &mut Diagnostics {
        &mut self.0[Stage::Init as usize]
    }

    pub fn from(&mut self, stage: Stage, diagnostic: Diagnostic) {
        self.0[stage as usize].push(diagnostic);
    }

    /// Errors at one stage end the command there. A folder called twice is complained of once.
    fn up_to(self, last: Stage) -> Diagnostics {
        let mut all = Diagnostics::new();
        for found in self.0.into_iter().take(last as usize + 1) {
            if !all.has_errors() {
                all.append(found);
            }
        }
        let mut seen = HashSet::new();
        all.retain(|diagnostic| seen.insert(diagnostic.clone()));
        all
    }
}

struct Loader<'a, 'b> {
    files: &'a mut Files,
    locator: Locator<'b>,
    folders: HashMap<PathBuf, Rc<Folder>>,
    /// Taken by the first folder to be read.
    root_providers: Vec<(LocalProvider, terrane_hcl::Body, Span)>,
    modules: Vec<Module>,
    read: Vec<FileId>,
    declarations: usize,
    findings: Findings,
}

/// One place in the tree.
struct Site<'a> {
    path: &'a ModulePath,
    dir: &'a Path,
    folder: &'a Folder,
    providers: &'a Available<'a>,
    caller: Option<(&'a Site<'a>, ModuleId, &'a CallBlock)>,
    /// The nearest `count`, `for_each` or `depends_on` of the calls that lead here.
    repeated: Option<Span>,
}

/// A call's source, evaluated and found.
struct Located {
    source: String,
    version: Option<String>,
    dir: PathBuf,
    folder: Rc<Folder>,
}

impl Loader<'_, '_> {
    fn folder(&mut self, dir: &Path) -> std::io::Result<Rc<Folder>> {
        if let Some(folder) = self.folders.get(dir) {
            return Ok(folder.clone());
        }
        let mut folder = Folder::read(self.files, dir)?;
        for (local, body, header) in self.root_providers.drain(..) {
            folder.providers.insert(local, ProviderDeclaration { version: None, body, header });
        }
        let folder = Rc::new(folder);
        self.read.extend(&folder.files);
        self.findings.now().append(folder.diagnostics.clone());
        folder.later.iter().for_each(|(stage, found)| self.findings.from(*stage, found.clone()));
        if !folder.unsupported {
            provider_checks::check_names(&folder, self.findings.now());
        }
        self.folders.insert(dir.to_owned(), folder.clone());
        Ok(folder)
    }

    /// Adds a module and, if its constants are sound, those it calls. An error is a limit passed.
    fn add(&mut self, site: &Site, constants: Option<Constants>) -> Result<ModuleId, Diagnostic> {
        let id = ModuleId(self.modules.len());
        self.declarations += site.folder.size();
        let limits = [
            (site.path.names().len(), MAX_MODULE_DEPTH, "levels of module calls"),
            (id.0, MAX_MODULES, "module calls"),
            (self.declarations, MAX_DECLARATIONS, "declarations"),
        ];
        if let Some((_, limit, what)) = limits.iter().find(|(count, limit, _)| count > limit) {
            let detail = format!(
                "It has over {limit} {what}, counting each module once for every call of it."
            );
            let header = site.caller.map(|(_, _, call)| call.header);
            return Err(Diagnostic::error("Configuration too large", detail).at_opt(header));
        }
        let module = self.instantiate(id, site);
        self.modules.push(module);
        let caller = site.caller.map(|(_, _, call)| call);
        provider_checks::check_passing_on(site.path, site.folder, caller, self.findings.now());
        let Some(mut constants) = constants else { return Ok(id) };
        for (name, call) in &site.folder.calls {
            if let Some(call) = self.follow(site, id, &mut constants, name, call)? {
                self.modules[id.0].calls.insert(name.clone(), call);
            }
        }
        Ok(id)
    }

    fn follow(
        &mut self,
        site: &Site,
        id: ModuleId,
        constants: &mut Constants,
        name: &Name,
        call: &CallBlock,
    ) -> Result<Option<ModuleCall>, Diagnostic> {
        let path = site.path.child(name.clone());
        let located = self
            .locate(site, &path, constants, call)
            .map_err(|errors| self.findings.now().append(errors));
        let Ok(Located { source, version, dir, folder }) = located else { return Ok(None) };
        if folder.diagnostics.has_errors() {
            return Ok(None);
        }
        let repeated = match &call.repetition {
            Repetition::Count(expr) | Repetition::ForEach(expr) => Some(expr.span),
            Repetition::Single => call.depends_on.first().map(|first| first.span).or(site.repeated),
        };
        provider_checks::check_call(
            &path,
            site.folder,
            call,
            &folder,
            repeated,
            self.findings.now(),
        );
        for import in &folder.imports {
            let warning = Diagnostic::warning(
                "Import block ignored",
                "Only those of the root module take effect.",
            );
            self.findings.from(Stage::Plan, warning.at(import.header));
        }
        let arguments = self.arguments(call, &folder);
        let inner = constants.of_child(&folder, &dir, &arguments, self.findings.now());
        let providers =
            Available::new(&path, &folder, Some((site.providers, call)), &mut self.findings);
        let caller = Some((site, id, call));
        let child = self.add(
            &Site {
                path: &path,
                dir: &dir,
                folder: &folder,
                providers: &providers,
                caller,
                repeated,
            },
            inner,
        )?;
        Ok(Some(ModuleCall {
            name: name.clone(),
            child,
            source,
            version,
            repetition: call.repetition.clone(),
            arguments,
            depends_on: call.depends_on.clone(),
            ignore_nested_deprecations: call.ignore_nested_deprecations,
            header: call.header,
        }))
    }

    /// Fails with no diagnostics where the reason is already reported.
    fn locate(
        &mut self,
        site: &Site,
        path: &ModulePath,
        constants: &mut Constants,
        call: &CallBlock,
    ) -> Result<Located, Diagnostics> {
        let source_expr = call.source.as_ref().ok_or_else(Diagnostics::new)?;
        let source = constants.text(source_expr, "source")?.unwrap_or_default();
        let (mut version, mut constraints) = (None, None);
        if let Some(expr) = &call.version {
            version = constants.text(expr, "version")?;
            let invalid =
                |detail| Diagnostic::error("Invalid version constraint", detail).at(expr.span);
            constraints =
                version.as_deref().map(Constraints::parse).transpose().map_err(invalid)?;
        }
        let request = ModuleRequest {
            path,
            source: &source,
            version: constraints.as_ref(),
            parent_dir: site.dir,
            header: call.header,
            source_span: source_expr.span,
        };
        request.check()?;
        // Terraform names no line for this error.
        let unreadable = |files: &Files, dir: &Path, error: std::io::Error| {
            let place = files.sources.describe(call.header);
            let detail = format!(
                "Cannot read {}, the folder of {path} (called at {place}): {error}.",
                dir.display()
            );
            Diagnostic::error("Unreadable module directory", detail)
        };
        let dir = match self.files.recorded_dir(path) {
            Some(dir) => dir,
            None => match (self.locator)(&request)? {
                dir if request.local_dir().is_none() => dir,
                dir => self
                    .files
                    .real_dir(&dir)
                    .map_err(|error| unreadable(self.files, &dir, error))?,
            },
        };
        if std::iter::successors(Some(site), |site| Some(site.caller?.0))
            .any(|above| above.dir == dir)
        {
            let detail = format!(
                "{path} leads back to the folder {}, so its calls would never end.",
                dir.display()
            );
            return Err(Diagnostic::error("Module calls itself", detail)
                .at(source_expr.span)
                .into());
        }
        let folder = self.folder(&dir).map_err(|error| unreadable(self.files, &dir, error))?;
        Ok(Located { source, version, dir, folder })
    }

    fn arguments(&mut self, call: &CallBlock, child: &Folder) -> IndexMap<Name, Attribute> {
        let schema = child.variables.values().fold(BodySchema::new(), |schema, variable| {
            match variable.default {
                Some(_) => schema.attribute(&variable.name),
                None => schema.required(&variable.name),
            }
        });
        let (content, diagnostics) = call.body.content(&schema);
        self.findings.now().append(diagnostics);
        content.attributes.into_iter().map(|argument| (argument.name.clone(), argument)).collect()
    }

    /// The module at a site, as yet without its calls.
    fn instantiate(&mut self, id: ModuleId, site: &Site) -> Module {
        let (folder, is_root) = (site.folder, site.path.is_root());
        let resources = folder.resources.iter().map(|(address, resource)| {
            let local = resource.local_provider();
            let provider = site.providers.serving(&local, address, &mut self.findings);
            (
                address.clone(),
                ResourceBlock {
                    provider,
                    local_provider: local.to_string(),
                    ..resource.block.clone()
                },
            )
        });
        let resources = resources.collect();
        let imports = folder.imports.iter().filter(|_| is_root).map(|import| {
            let local = LocalProvider::serving(&import.resource.resource, import.provider.as_ref());
            Import {
                to: import.to.clone(),
                resource: import.resource.clone(),
                id: import.id.clone(),
                identity: import.identity.clone(),
                for_each: import.for_each.clone(),
                provider: site.providers.serving(&local, &import.resource, &mut self.findings),
                header: import.header,
            }
        });
        let metas = folder.provider_metas.iter().map(|(name, block)| ProviderMeta {
            source: folder.source_of(name),
            body: block.body.clone(),
            header: block.header,
        });
        Module {
            id,
            parent: site.caller.map(|(_, parent, _)| parent),
            path: site.path.clone(),
            dir: site.dir.to_owned(),
            variables: folder.variables.clone(),
            locals: folder.locals.clone(),
            outputs: folder.outputs.clone(),
            resources,
            calls: IndexMap::new(),
            checks: folder.checks.clone(),
            providers: site.providers.blocks.clone(),
            required_providers: providers::required(folder, is_root),
            provider_metas: metas.collect(),
            moved: folder.moved.clone(),
            removed: folder.removed.clone(),
            imports: imports.collect(),
            backend: folder.backend.clone().filter(|_| is_root),
            has_encryption: !folder.encryption.is_empty(),
        }
    }
}
