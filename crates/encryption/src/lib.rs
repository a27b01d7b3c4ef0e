//! Encryption of states and saved plans, in OpenTofu's format.
//!
//! The crate owns the `encryption` block, the keys and the envelope around a file. It never sees
//! where a file is kept, nor more of a state than its serial and lineage.

mod arguments;
mod blocks;
mod envelope;
mod keys;
mod kms;
mod methods;
mod resolve;

use std::collections::BTreeMap;

use terrane_config::inputs::Given;
use terrane_config::{Files, Statics};
use terrane_hcl::{Diagnostic, Diagnostics, Sources};

pub use envelope::is_encrypted;
pub use methods::Methods;

use blocks::{Blocks, Target};
use resolve::Resolver;

/// The environment variable that adds to the block.
pub const VARIABLE: &str = "TF_ENCRYPTION";

type Result<T = ()> = std::result::Result<T, Diagnostics>;

/// The methods for each kind of file. What is wrong with one kind's stops only those who need it.
#[derive(Default, Clone)]
pub struct Encryption {
    state: Option<Result<Methods>>,
    plan: Option<Result<Methods>>,
    /// By the data source's name, or the default.
    remote: BTreeMap<Option<String>, Result<Methods>>,
}

impl Encryption {
    /// Reads the root module's block with `added`, the text of [`VARIABLE`], over it. No key is
    /// made or fetched yet. `given` is called only if there is something to read.
    pub fn read(
        files: &mut Files,
        added: Option<&str>,
        given: impl FnOnce(&mut Files) -> Result<Given>,
    ) -> Result<Self> {
        let mut statics = Statics::read(files);
        let mut layers = statics.encryption().to_vec();
        if let Some(text) = added {
            let file = files.sources.add(VARIABLE, text);
            let (body, errors) = match text.trim_start().starts_with('{') {
                true => terrane_hcl::parse_json_file(text, file),
                false => terrane_hcl::parse_file(text, file),
            };
            checked(errors).map_err(|errors| unquoted(&errors, &files.sources))?;
            layers.push(body);
        }
        if layers.is_empty() {
            return Ok(Self::default());
        }
        let bound = given(files).and_then(|given| statics.bind(&given, &files.sources));
        let unquoted = |errors| unquoted(&errors, &files.sources);
        let blocks = bound.and_then(|()| Blocks::merge(&layers)).map_err(unquoted)?;
        let mut resolver = Resolver::new(&blocks, &statics);
        let mut resolve = |target: &Target| resolver.target(target).map_err(unquoted);
        Ok(Self {
            state: blocks.state.as_ref().map(&mut resolve),
            plan: blocks.plan.as_ref().map(&mut resolve),
            remote: blocks.remote.iter().map(|(name, it)| (name.clone(), resolve(it))).collect(),
        })
    }

    pub fn state(&self) -> Result<Option<Methods>> {
        self.state.clone().transpose()
    }

    pub fn plan(&self) -> Result<Option<Methods>> {
        self.plan.clone().transpose()
    }

    /// For the `terraform_remote_state` at this address.
    pub fn remote(&self, address: &str) -> Result<Option<Methods>> {
        let name = address.replacen("data.terraform_remote_state.", "", 1);
        let name = name.strip_prefix("module.").unwrap_or(&name);
        let found = self.remote.get(&Some(name.into())).or(self.remote.get(&None));
        found.cloned().transpose()
    }

    /// Every method that can be set up, for reading a file that may be of any kind.
    pub fn all(&self) -> Result<Methods> {
        let targets = || self.state.iter().chain(&self.plan).chain(self.remote.values());
        match targets().next() {
            Some(Err(errors)) if targets().all(|target| target.is_err()) => Err(errors.clone()),
            _ => Ok(Methods::joined(targets().flatten())),
        }
    }
}

fn checked(diagnostics: Diagnostics) -> Result {
    if diagnostics.has_errors() { Err(diagnostics) } else { Ok(()) }
}

/// Puts each error's place in its text, so that no renderer shows a line with a passphrase.
fn unquoted(errors: &Diagnostics, sources: &Sources) -> Diagnostics {
    let unquoted = |error: &Diagnostic| {
        let place = error.subject.map(|at| format!("At {}: ", sources.describe(at)));
        Diagnostic::error(&error.summary, place.unwrap_or_default() + &error.detail)
    };
    errors.iter().filter(|found| found.is_error()).map(unquoted).collect()
}
