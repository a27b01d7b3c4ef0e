//! One folder's files as declarations, with override files merged in. Nothing here depends on who
//! calls the folder.

mod call;
mod check;
mod lifecycle;
mod named;
mod provider;
mod provisioner;
mod reader;
mod refactor;
mod resource;
mod settings;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::Path;

use indexmap::IndexMap;
use indexmap::map::Entry;
use terrane_address::{Mode, Name, ProviderSource, Resource, Target};
use terrane_hcl::{Attribute, Block, Body, BodySchema, Diagnostic, Diagnostics, FileId, Span};

pub(crate) use call::CallBlock;
pub use call::Passed;
pub use provider::{LocalProvider, ProviderRef};
pub(crate) use provider::{ProviderDeclaration, Requirement};
pub use reader::{Reader, schema};
pub(crate) use refactor::ImportBlock;
pub(crate) use resource::ResourceDeclaration;

use crate::files::{Files, is_override};
use crate::{Backend, Check, Moved, Output, Removed, Stage, Variable};

#[derive(Default)]
pub(crate) struct Folder {
    pub files: Vec<FileId>,
    pub variables: IndexMap<Name, Variable>,
    pub locals: IndexMap<Name, Attribute>,
    pub outputs: IndexMap<Name, Output>,
    pub resources: IndexMap<Resource, ResourceDeclaration>,
    pub calls: IndexMap<Name, CallBlock>,
    pub checks: IndexMap<Name, Check>,
    pub providers: IndexMap<LocalProvider, ProviderDeclaration>,
    pub requirements: IndexMap<Name, Requirement>,
    pub provider_metas: IndexMap<Name, Block>,
    pub moved: Vec<Moved>,
    pub removed: Vec<Removed>,
    pub imports: Vec<ImportBlock>,
    pub backend: Option<Backend>,
    pub encryption: Vec<Body>,
    pub diagnostics: Diagnostics,
    /// What Terraform finds only at a later stage.
    pub later: Vec<(Stage, Diagnostic)>,
    /// Errors only if this folder is the root module.
    pub as_root: Vec<(Stage, Diagnostic)>,
    /// Whether `required_version` rules us out. `diagnostics` then says only that.
    pub unsupported: bool,
}

impl Folder {
    pub fn read(files: &mut Files, dir: &Path) -> std::io::Result<Self> {
        Self::decode(files, dir, |decoder, body| decoder.file(body)).map(Decoder::finish)
    }

    /// Reads only the `terraform` blocks. Errors of syntax still count, since they can hide one.
    pub fn read_settings(files: &mut Files, dir: &Path) -> std::io::Result<Self> {
        Self::read_only(files, dir, &schema(&[], &["terraform"]))
    }

    /// Likewise, with the variables and the locals.
    pub fn read_statics(files: &mut Files, dir: &Path) -> std::io::Result<Self> {
        let schema = schema(&[], &["terraform", "locals"]).block("variable", &["name"]);
        Self::read_only(files, dir, &schema)
    }

    fn read_only(files: &mut Files, dir: &Path, schema: &BodySchema) -> std::io::Result<Self> {
        let decoder = Self::decode(files, dir, |decoder, body| {
            let (content, _, diagnostics) = body.partial_content(schema);
            decoder.reader.diagnostics.append(diagnostics);
            decoder.settings(content.blocks_of("terraform"));
            content.blocks_of("locals").for_each(|block| decoder.locals(block));
            content.blocks_of("variable").for_each(|block| decoder.variable(block));
        })?;
        let Decoder { reader, mut folder, .. } = decoder;
        folder.diagnostics.append(reader.diagnostics);
        Ok(folder)
    }

    fn decode<'a>(
        files: &'a mut Files,
        dir: &Path,
        decode_file: impl Fn(&mut Decoder, &Body),
    ) -> std::io::Result<Decoder<'a>> {
        let (mut folder, mut bodies) = (Self::default(), Vec::new());
        let mut paths = files.configuration_in(dir)?;
        paths.sort_by_key(|path| is_override(path));
        for path in paths {
            match files.read_configuration(&path) {
                Ok(file) => {
                    let (body, diagnostics) = files.parse(file);
                    folder.files.push(file);
                    folder.diagnostics.append(diagnostics);
                    bodies.push((body, is_override(&path)));
                }
                Err(error) => folder.diagnostics.push(error),
            }
        }
        let mut decoder =
            Decoder { reader: Reader::new(&files.sources), folder, seen: Seen::default() };
        for (body, overriding) in bodies {
            decoder.reader.overriding = overriding;
            decode_file(&mut decoder, &body);
        }
        Ok(decoder)
    }

    /// What a local provider name means here.
    pub fn source_of(&self, local_name: &str) -> ProviderSource {
        match self.requirements.get(local_name) {
            Some(requirement) => requirement.source.clone(),
            None => ProviderSource::implied(&local_name.to_lowercase()),
        }
    }

    /// How many declarations each call of this folder adds to the tree.
    pub fn size(&self) -> usize {
        let values = self.variables.len() + self.locals.len() + self.outputs.len();
        let providers = self.providers.len() + self.requirements.len() + self.provider_metas.len();
        let changes = self.moved.len() + self.removed.len() + self.imports.len();
        values + providers + changes + self.resources.len() + self.calls.len() + self.checks.len()
    }
}

struct Decoder<'a> {
    reader: Reader<'a>,
    folder: Folder,
    seen: Seen,
}

/// What later blocks are compared with.
#[derive(Default)]
struct Seen {
    /// Where each kind of block that may stand only once did.
    settings: HashMap<&'static str, Span>,
    /// The verdict on each `required_version` in force.
    versions: Vec<Option<Diagnostic>>,
    imported: HashSet<Target>,
}

impl Decoder<'_> {
    fn file(&mut self, body: &Body) {
        let typed = &["type", "name"];
        let named = &["name"];
        let mut schema = BodySchema::new();
        for (kinds, labels) in [
            (
                &["terraform", "required_providers", "locals", "moved", "removed", "import"][..],
                &[][..],
            ),
            (&["provider", "variable", "output", "module", "check"], named),
            (&["resource", "data", "ephemeral", "action"], typed),
        ] {
            schema = kinds.iter().fold(schema, |schema, kind| schema.block(kind, labels));
        }
        let content = self.reader.content(body, &schema);
        self.settings(content.blocks_of("terraform"));
        for block in &content.blocks {
            match &*block.kind {
                "locals" => self.locals(block),
                "variable" => self.variable(block),
                "output" => self.output(block),
                "provider" => self.provider(block),
                "module" => self.call(block),
                "resource" => self.resource(Mode::Managed, block),
                "data" => self.resource(Mode::Data, block),
                "ephemeral" => self.resource(Mode::Ephemeral, block),
                "moved" => self.moved(block),
                "removed" => self.removed(block),
                "import" => self.import(block),
                "action" => self.reader.refuse_actions(block),
                "required_providers" => self.reader.error(
                    block.kind_span,
                    "Invalid required_providers block",
                    "This block belongs inside a \"terraform\" block.",
                ),
                _ => {}
            }
        }
        // Last, so that of two data sources with one name, the one in a check is the duplicate.
        content.blocks_of("check").for_each(|block| self.check(block));
    }

    fn finish(self) -> Folder {
        let Self { reader, mut folder, seen } = self;
        folder.diagnostics.append(reader.diagnostics);
        folder.later = reader.later;
        let unsupported: Diagnostics = seen.versions.into_iter().flatten().collect();
        if !unsupported.is_empty() {
            // Code for another version may well use syntax that this one lacks.
            folder.diagnostics = unsupported;
            folder.unsupported = true;
        }
        folder
    }
}

/// A declaration that a module holds once under its name.
trait Declaration {
    fn header(&self) -> Span;
}

impl Reader<'_> {
    /// Adds a declaration unless its name is taken. `what` is, for example, `variable "x"`.
    fn declare<K: Hash + Eq, D: Declaration>(
        &mut self,
        declared: &mut IndexMap<K, D>,
        key: K,
        declaration: D,
        what: impl FnOnce(&K) -> String,
    ) {
        match declared.entry(key) {
            Entry::Vacant(entry) => drop(entry.insert(declaration)),
            Entry::Occupied(first) => {
                self.duplicate(&what(first.key()), first.get().header(), declaration.header())
            }
        }
    }

    /// Lets `fill` read a block into a new declaration or, in an override file, into its base.
    fn declare_or_override<K: Hash + Eq, D: Declaration>(
        &mut self,
        declared: &mut IndexMap<K, D>,
        key: K,
        mut blank: D,
        what: impl FnOnce(&K) -> String,
        fill: impl FnOnce(&mut Self, &mut D),
    ) {
        if !self.overriding {
            fill(self, &mut blank);
            self.declare(declared, key, blank, what);
        } else if let Some(base) = declared.get_mut(&key) {
            fill(self, base);
        } else {
            let detail = format!(
                "An override file can change {} only if another file declares it.",
                what(&key)
            );
            self.error(blank.header(), "Missing base declaration to override", detail);
        }
    }
}

impl Declaration for Block {
    fn header(&self) -> Span {
        self.header
    }
}
