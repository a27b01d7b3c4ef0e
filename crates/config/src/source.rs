//! Finds the folder that a module call's `source` stands for.

use std::path::{Path, PathBuf};

use terrane_address::ModulePath;
use terrane_hcl::{Diagnostic, Span};

use crate::files::clean;
use crate::version::Constraints;

/// Gives a module's folder, relative to the root module's or absolute. A snapshot needs none.
pub type Locator<'a> = &'a mut dyn FnMut(&ModuleRequest) -> Result<PathBuf, Diagnostic>;

pub struct ModuleRequest<'a> {
    pub path: &'a ModulePath,
    pub source: &'a str,
    /// Only a registry source has one.
    pub version: Option<&'a Constraints>,
    /// The folder of the calling module.
    pub parent_dir: &'a Path,
    pub header: Span,
    pub source_span: Span,
}

impl ModuleRequest<'_> {
    /// The folder, if the source starts with `./` or `../`.
    pub fn local_dir(&self) -> Option<PathBuf> {
        let source = self.source.replace('\\', "/");
        (source.starts_with("./") || source.starts_with("../"))
            .then(|| clean(&self.parent_dir.join(source)))
    }

    /// Refuses what no installer could take, and a version where there is none to choose.
    pub fn check(&self) -> Result<(), Diagnostic> {
        let (source, local) = (self.source, self.local_dir().is_some());
        let package = source.split_once("//").map_or(source, |(package, _)| package);
        let parts: Vec<_> = package.split('/').collect();
        let is_url = source.contains("::") || source.contains("://") || source.contains(['@', '?']);
        let has_host = parts.len() > 1 && parts[0].contains(['.', ':']);
        let registry = !local
            && !is_url
            && !matches!(parts[0], "" | "github.com" | "bitbucket.org")
            && parts.len() == 3 + usize::from(has_host);
        let (summary, detail) = if !(local
            || registry
            || is_url
            || has_host
            || source.starts_with('/'))
        {
            let detail = format!(
                "{source:?} is not a registry address or a URL. For a folder, start with ./ or ../, as in \"./{source}\"."
            );
            ("Invalid module source address", detail)
        } else if self.version.is_some() && !registry {
            (
                "Invalid registry module source address",
                "Only a module from a registry can have a version.".to_owned(),
            )
        } else {
            return Ok(());
        };
        Err(Diagnostic::error(summary, detail).at(self.source_span))
    }
}

/// The [`Locator`] for a folder where nothing is installed.
pub fn local_only(request: &ModuleRequest) -> Result<PathBuf, Diagnostic> {
    request.local_dir().ok_or_else(|| {
        let detail = format!(
            "{} does not come from a local folder. Run \"terrane init\" to install it.",
            request.path
        );
        Diagnostic::error("Module not installed", detail).at(request.header)
    })
}
