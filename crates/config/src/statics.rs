//! The root module's `encryption` blocks, and the values that they may use. Both are needed before
//! the state can be read, even by commands that load nothing else.

use std::path::{Path, PathBuf};

use terrane_address::Name;
use terrane_hcl::{Body, Diagnostics, Expr, Sources};
use terrane_value::Value;

use crate::Files;
use crate::constants::Constants;
use crate::decode::Folder;
use crate::inputs::{Given, Inputs};

pub struct Statics {
    folder: Folder,
    base: PathBuf,
    inputs: Inputs,
}

impl Statics {
    /// A folder that cannot be listed counts as empty.
    pub fn read(files: &mut Files) -> Self {
        let folder = Folder::read_statics(files, Path::new(".")).unwrap_or_default();
        Self { folder, base: files.base().to_owned(), inputs: Inputs::new() }
    }

    /// The block's body, and then those of override files.
    pub fn encryption(&self) -> &[Body] {
        &self.folder.encryption
    }

    /// Takes the variables' values. It fails if they, or the declarations, cannot be read.
    pub fn bind(&mut self, given: &Given, sources: &Sources) -> Result<(), Diagnostics> {
        let (inputs, mut problems) = given.allowing_strays().read(&self.folder.variables, sources);
        problems.append(self.folder.diagnostics.clone());
        self.inputs = inputs;
        if problems.has_errors() { Err(problems) } else { Ok(()) }
    }

    /// Unknown if it needs more than variables that have a value, paths, and locals made of those.
    pub fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        Constants::of_inputs(&self.folder, &self.base, &self.inputs).evaluate(expr)
    }

    /// The required variables that were given no value.
    pub fn unset(&self) -> impl Iterator<Item = &Name> {
        let required = self.folder.variables.values().filter(|it| it.default.is_none());
        required.map(|variable| &variable.name).filter(|name| !self.inputs.contains_key(*name))
    }
}
