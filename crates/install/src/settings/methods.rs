//! Where providers come from: the methods of `provider_installation`, or the implied ones.

use std::path::{Path, PathBuf};

use reqwest::Url;
use terrane_address::ProviderSource;

use super::syntax::Node;
use super::{Environment, host_name};
use crate::Result;
use crate::providers::Origin;

#[derive(Clone)]
pub struct Method {
    pub origin: Origin,
    /// Everything, if empty.
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

impl From<Origin> for Method {
    fn from(origin: Origin) -> Method {
        Method { origin, include: Vec::new(), exclude: Vec::new() }
    }
}

impl Method {
    pub fn read(kind: &str, block: &Node, base: &Path) -> Result<Method> {
        let argument = |name| {
            let missing = || format!("A {kind} block needs the argument {name}.");
            block.get(name).ok_or_else(missing)?.text(name)
        };
        let origin = match kind {
            "direct" => Origin::Registry,
            "filesystem_mirror" => Origin::Folder(base.join(argument("path")?)),
            "network_mirror" => Origin::network_mirror(argument("url")?)?,
            _ => return Err(format!("{kind:?} is not a provider installation method.")),
        };
        let patterns = |name| match block.get(name) {
            None => Ok(Vec::new()),
            Some(Node::List(list)) => {
                list.iter().map(|one| Pattern::read(one.text(name)?)).collect()
            }
            Some(_) => Err(format!("{name} must be a list of strings.")),
        };
        Ok(Method { origin, include: patterns("include")?, exclude: patterns("exclude")? })
    }

    pub fn serves(&self, provider: &ProviderSource) -> bool {
        let among = |patterns: &[Pattern]| patterns.iter().any(|one| one.matches(provider));
        (self.include.is_empty() || among(&self.include)) && !among(&self.exclude)
    }
}

impl Origin {
    pub fn network_mirror(url: &str) -> Result<Origin> {
        let parsed = Url::parse(url).ok().filter(|url| url.scheme() == "https");
        parsed.map(Origin::Network).ok_or("A network mirror needs an https: URL.".to_owned())
    }
}

/// Host, namespace and name, each of which may be `*`.
#[derive(Clone)]
struct Pattern([String; 3]);

impl Pattern {
    fn read(text: &str) -> Result<Pattern> {
        let default_host = ProviderSource::implied("any").host;
        let parts = match text.split('/').collect::<Vec<_>>()[..] {
            [namespace, name] => Some([&*default_host, namespace, name]),
            [host, namespace, name] => Some([host, namespace, name]),
            _ => None,
        };
        let is_sound = |parts: &[&str; 3]| {
            let mut named = parts.iter().take_while(|part| **part != "*");
            named.all(|part| !part.is_empty() && !part.contains('*'))
                && parts.iter().skip_while(|part| **part != "*").all(|part| *part == "*")
        };
        let [host, namespace, name] = parts.filter(is_sound).ok_or_else(|| {
            format!("{text:?} is not of the form [HOST/]NAMESPACE/NAME, with * for its last parts.")
        })?;
        Ok(Pattern([host_name(host), namespace.to_lowercase(), name.to_lowercase()]))
    }

    fn matches(&self, provider: &ProviderSource) -> bool {
        let parts = [&provider.host, &provider.namespace, &provider.name];
        self.0.iter().zip(parts).all(|(pattern, part)| pattern == "*" || **pattern == **part)
    }
}

/// The folders that serve as mirrors when no `provider_installation` block says otherwise.
pub fn implied_mirrors(environment: &Environment) -> Vec<PathBuf> {
    let mut folders = vec![PathBuf::from("terraform.d/plugins")];
    folders.extend(environment.in_home(".terraform.d/plugins"));
    if cfg!(target_os = "macos") {
        let support = "Library/Application Support/io.terraform/plugins";
        folders
            .extend(environment.in_home(support).into_iter().chain([Path::new("/").join(support)]));
    } else {
        let own = environment.get("XDG_DATA_HOME").map(PathBuf::from);
        let shared = environment.get("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share");
        let data = own.or_else(|| environment.in_home(".local/share")).into_iter();
        folders.extend(
            data.chain(std::env::split_paths(shared)).map(|dir| dir.join("terraform/plugins")),
        );
    }
    folders
}
