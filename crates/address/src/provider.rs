//! Providers, and their configurations.

use std::fmt;
use std::str::FromStr;

use crate::{ModulePath, Name};

const DEFAULT_HOST: &str = "registry.terraform.io";
const OPENTOFU_HOST: &str = "registry.opentofu.org";

/// Where a provider comes from: `registry.terraform.io/hashicorp/google`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderSource {
    pub host: Name,
    pub namespace: Name,
    pub name: Name,
}

impl ProviderSource {
    /// What a local name means when no `required_providers` entry says.
    pub fn implied(name: &str) -> Self {
        match name {
            "terraform" => Self::builtin(),
            _ => {
                Self { host: DEFAULT_HOST.into(), namespace: "hashicorp".into(), name: name.into() }
            }
        }
    }

    /// The provider of `terraform_data` and `terraform_remote_state`.
    pub fn builtin() -> Self {
        Self { host: "terraform.io".into(), namespace: "builtin".into(), name: "terraform".into() }
    }

    pub fn is_builtin(&self) -> bool {
        &*self.host == "terraform.io" && &*self.namespace == "builtin"
    }

    /// Whether this is `hashicorp/NAME` on Terraform's or OpenTofu's public registry.
    pub fn is_official(&self) -> bool {
        matches!(&*self.host, DEFAULT_HOST | OPENTOFU_HOST) && &*self.namespace == "hashicorp"
    }

    /// Without the host where that is the default.
    pub fn short(&self) -> String {
        match &*self.host {
            DEFAULT_HOST => format!("{}/{}", self.namespace, self.name),
            _ => self.to_string(),
        }
    }
}

impl FromStr for ProviderSource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_lowercase();
        let (host, namespace, name) = match lower.split('/').collect::<Vec<_>>()[..] {
            [name] => (DEFAULT_HOST, "hashicorp", name),
            [namespace, name] => (DEFAULT_HOST, namespace, name),
            [host, namespace, name] => (host, namespace, name),
            _ => return Err(format!("{text:?} is not of the form [HOST/]NAMESPACE/NAME.")),
        };
        let is_label = |part: &str| {
            !part.is_empty()
                && !part.starts_with('-')
                && !part.ends_with('-')
                && part.chars().all(|c| c.is_alphanumeric() || c == '-')
        };
        let (domain, port) = host.split_once(':').unwrap_or((host, "443"));
        if !domain.split('.').all(is_label) || port.parse::<u16>().is_err() {
            return Err(format!("{host:?} in {text:?} is not a host name."));
        }
        if let Some(part) =
            [namespace, name].into_iter().find(|part| !is_label(part) || part.contains("--"))
        {
            return Err(format!(
                "{part:?} in {text:?} may hold only letters, digits and single dashes between them."
            ));
        }
        let host = host.strip_suffix(":443").unwrap_or(host);
        Ok(Self { host: host.into(), namespace: namespace.into(), name: name.into() })
    }
}

impl fmt::Display for ProviderSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

/// One configuration of a provider: `module.a.provider["HOST/hashicorp/google"].west`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderConfig {
    pub module: ModulePath,
    pub source: ProviderSource,
    pub alias: Option<Name>,
}

impl ProviderConfig {
    /// The root module's default configuration, which exists even without a block.
    pub fn root_default(source: ProviderSource) -> Self {
        Self { module: ModulePath::default(), source, alias: None }
    }

    pub fn is_root_default(&self) -> bool {
        self.module.is_root() && self.alias.is_none()
    }
}

impl FromStr for ProviderConfig {
    type Err = String;

    /// Also reads `provider.google.west`, which Terraform 0.12 wrote.
    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = || format!("{text:?} is not the address of a provider configuration.");
        let (mut rest, mut names) = (text, Vec::new());
        while let Some(inner) = rest.strip_prefix("module.") {
            let (name, tail) = inner.split_once('.').ok_or_else(malformed)?;
            names.push(Name::from(name));
            rest = tail;
        }
        let (source, alias) = if let Some(quoted) = rest.strip_prefix("provider[\"") {
            let (source, alias) = quoted.split_once("\"]").ok_or_else(malformed)?;
            (source.parse()?, alias)
        } else {
            let legacy = rest.strip_prefix("provider.").ok_or_else(malformed)?;
            let (name, alias) = legacy.split_at(legacy.find('.').unwrap_or(legacy.len()));
            // What is read must be readable again once it is stored in today's form.
            (ProviderSource::implied(name).to_string().parse()?, alias)
        };
        let alias = match alias {
            "" => None,
            _ => Some(Name::from(alias.strip_prefix('.').ok_or_else(malformed)?)),
        };
        if !names.iter().chain(&alias).all(|name| terrane_hcl::is_identifier(name)) {
            return Err(malformed());
        }
        Ok(Self { module: names.into_iter().collect(), source, alias })
    }
}

impl fmt::Display for ProviderConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.module.qualify(format_args!("provider[\"{}\"]", self.source)))?;
        self.alias.iter().try_for_each(|alias| write!(f, ".{alias}"))
    }
}
