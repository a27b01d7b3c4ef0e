//! The CLI configuration: Terraform's files in the home folder, and its environment variables.

mod methods;
mod syntax;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use reqwest::Url;
use terrane_address::ProviderSource;
use terrane_hcl::{Diagnostic, Diagnostics};

use self::methods::Method;
use self::syntax::Node;
use crate::digest::Digests;
use crate::providers::{Origin, folder_of};
use crate::{Result, disk};

/// It holds tokens, and so has no `Debug`.
#[derive(Default)]
pub struct Settings {
    pub warnings: Diagnostics,
    /// The folders of `dev_overrides`.
    pub overrides: BTreeMap<ProviderSource, PathBuf>,
    /// Terrane's own folder in the user's cache.
    pub cache: Option<PathBuf>,
    pub(crate) plugin_cache: Option<PathBuf>,
    /// Whether the plugin cache also serves what the lock file has no checksum for.
    pub(crate) trust_plugin_cache: bool,
    pub(crate) digests: Digests,
    pub(crate) retries: u32,
    /// By host and then by service, from `host` blocks.
    pub(crate) services: BTreeMap<String, BTreeMap<String, String>>,
    tokens: BTreeMap<String, String>,
    methods: Option<Vec<Method>>,
    implied_mirrors: Vec<PathBuf>,
}

struct Environment(BTreeMap<String, String>);

impl Environment {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn in_home(&self, path: &str) -> Option<PathBuf> {
        Some(Path::new(self.get("HOME")?).join(path))
    }

    /// Replaces `$NAME` and `${NAME}`.
    fn expand(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |done, piece| {
            let braced = piece.strip_prefix('{').and_then(|piece| piece.split_once('}'));
            let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let (name, rest) = braced.unwrap_or(piece.split_at(end.unwrap_or(piece.len())));
            done + if name.is_empty() { "$" } else { self.get(name).unwrap_or_default() } + rest
        })
    }
}

impl Settings {
    /// `started_in` is the folder before `-chdir`, where a relative `TF_CLI_CONFIG_FILE` is.
    /// Other relative paths start at `root`, the root module's folder.
    pub fn load(
        variables: impl IntoIterator<Item = (String, String)>,
        started_in: &Path,
        root: &Path,
    ) -> std::result::Result<Settings, Diagnostic> {
        let environment = Environment(variables.into_iter().collect());
        let mut settings = Settings::default();
        let invalid = |detail| Diagnostic::error("Invalid CLI configuration", detail);
        for file in settings.files(&environment, started_in).map_err(invalid)? {
            let Some(text) = disk::read_if_present(&file).map_err(invalid)? else { continue };
            syntax::parse(&text)
                .and_then(|document| settings.absorb(&document, &environment, root))
                .map_err(|problem| invalid(format!("{}: {problem}", file.display())))?;
        }
        settings.absorb_variables(&environment, root);
        Ok(settings)
    }

    /// Takes providers from these origins alone, whatever the files say.
    pub fn install_only_from(&mut self, origins: impl IntoIterator<Item = Origin>) {
        self.methods = Some(origins.into_iter().map(Method::from).collect());
    }

    /// Where to look for a provider, in order.
    pub(crate) fn origins(&self, provider: &ProviderSource) -> Vec<Origin> {
        if let Some(methods) = &self.methods {
            let serving = methods.iter().filter(|method| method.serves(provider));
            return serving.map(|method| method.origin.clone()).collect();
        }
        let holds_it = |dir: &&PathBuf| {
            disk::names_in(&folder_of(dir, provider)).is_ok_and(|names| !names.is_empty())
        };
        let local: Vec<_> =
            self.implied_mirrors.iter().filter(holds_it).cloned().map(Origin::Folder).collect();
        if local.is_empty() { vec![Origin::Registry] } else { local }
    }

    /// The token of the URL's own host, or of a host whose `host` block names that server.
    pub(crate) fn token_for(&self, url: &Url) -> Option<&str> {
        let is_there =
            |service: &String| Url::parse(service).is_ok_and(|s| s.origin() == url.origin());
        let standing_in = self.services.iter().filter(|(_, urls)| urls.values().any(is_there));
        let own = host_of(url);
        let mut hosts = std::iter::once(&own).chain(standing_in.map(|(host, _)| host));
        hosts
            .find_map(|host| self.tokens.get(host))
            .filter(|_| url.scheme() == "https")
            .map(|t| &**t)
    }

    fn files(&mut self, environment: &Environment, started_in: &Path) -> Result<Vec<PathBuf>> {
        let named = environment.get("TF_CLI_CONFIG_FILE").or(environment.get("TERRAFORM_CONFIG"));
        if let Some(name) = named {
            let file = started_in.join(name);
            if !file.exists() {
                let detail = format!("The CLI configuration file {name} does not exist.");
                self.warnings
                    .push(Diagnostic::warning("Unable to open CLI configuration file", detail));
            }
            return Ok(vec![file]);
        }
        let Some(dir) = environment.in_home(".terraform.d") else { return Ok(Vec::new()) };
        let mut names = disk::names_in(&dir)?;
        names.retain(|name| name.ends_with(".tfrc") || name.ends_with(".tfrc.json"));
        let more = names.iter().map(|name| dir.join(name));
        Ok(environment.in_home(".terraformrc").into_iter().chain(more).collect())
    }

    /// Settings that have no bearing on installation are passed over.
    fn absorb(&mut self, document: &Node, environment: &Environment, root: &Path) -> Result<()> {
        for (name, node) in document.items() {
            match name {
                "plugin_cache_dir" if !node.text(name)?.is_empty() => {
                    self.plugin_cache.get_or_insert(root.join(environment.expand(node.text(name)?)));
                }
                "plugin_cache_may_break_dependency_lock_file" => {
                    self.trust_plugin_cache |= node.text(name)? == "true";
                }
                "credentials" => {
                    for (host, block) in node.items() {
                        let token = block.get("token").map(|token| token.text("token")).transpose()?;
                        self.tokens.extend(token.map(|token| (host_name(host), token.to_owned())));
                    }
                }
                "credentials_helper" => self.warnings.push(Diagnostic::warning(
                    "Credentials helper not used",
                    "Terrane runs no credentials helper. Give registry tokens in TF_TOKEN_ variables or in credentials blocks.",
                )),
                "host" => {
                    for (host, block) in node.items() {
                        let services = self.services.entry(host_name(host)).or_default();
                        for (id, url) in block.get("services").map(Node::items).unwrap_or_default() {
                            services.extend(url.text(id).map(|url| (id.to_owned(), url.to_owned())));
                        }
                    }
                }
                "provider_installation" => self.absorb_methods(node, root)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn absorb_methods(&mut self, block: &Node, root: &Path) -> Result<()> {
        if self.methods.is_some() {
            return Err("Only one provider_installation block is allowed.".to_owned());
        }
        let mut methods = Vec::new();
        for (kind, node) in block.items() {
            match (kind, node) {
                ("dev_overrides", _) => {
                    for (provider, dir) in node.items() {
                        self.overrides.insert(provider.parse()?, root.join(dir.text(provider)?));
                    }
                }
                (_, Node::List(blocks)) => {
                    for block in blocks {
                        methods.push(Method::read(kind, block, root)?);
                    }
                }
                _ => methods.push(Method::read(kind, node, root)?),
            }
        }
        self.methods = Some(methods);
        Ok(())
    }

    fn absorb_variables(&mut self, environment: &Environment, root: &Path) {
        for (name, token) in &environment.0 {
            if let Some(host) = name.strip_prefix("TF_TOKEN_").filter(|_| !token.is_empty()) {
                let host = host.replace("__", "-").replace('_', ".");
                self.tokens.insert(host_name(&host), token.clone());
            }
        }
        if let Some(dir) = environment.get("TF_PLUGIN_CACHE_DIR") {
            self.plugin_cache = Some(root.join(dir));
        }
        let trust = environment.get("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE");
        self.trust_plugin_cache |= trust.is_some_and(|value| value != "0");
        let retries = environment.get("TF_REGISTRY_DISCOVERY_RETRY");
        self.retries = retries.and_then(|count| count.parse().ok()).unwrap_or(2);
        let implied = methods::implied_mirrors(environment);
        self.implied_mirrors = implied.iter().map(|dir| root.join(dir)).collect();
        let cache = environment.get("XDG_CACHE_HOME").map(PathBuf::from);
        let cache = cache.or_else(|| environment.in_home(".cache"));
        self.cache = cache.map(|dir| dir.join("terrane"));
        self.digests.memory = self.cache.as_ref().map(|dir| dir.join("digests"));
    }
}

/// The form in which hosts are compared: lower case, ASCII, and without the port 443.
pub(crate) fn host_name(text: &str) -> String {
    Url::parse(&format!("https://{text}")).map_or_else(|_| text.to_lowercase(), |url| host_of(&url))
}

pub(crate) fn host_of(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}
