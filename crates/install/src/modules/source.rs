//! Module source addresses. Terraform compares an installed module with its call by the expanded
//! form of the address, so [`Source`] prints exactly that.

use std::fmt;
use std::path::{Path, PathBuf};

use reqwest::Url;
use terrane_address::ProviderSource;

use crate::Result;
use crate::disk::confine;
use crate::settings::host_name;

#[derive(Clone, PartialEq)]
pub struct Source<P = Package> {
    pub package: P,
    /// What follows `//`. It cannot climb out of the package.
    pub subdir: Option<PathBuf>,
}

#[derive(Clone, PartialEq)]
pub enum Package {
    Registry(Listed),
    Remote(Remote),
}

/// `HOST/NAMESPACE/NAME/SYSTEM`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    pub host: String,
    pub path: [String; 3],
}

/// `GETTER::URL`. The URL may hold a secret: messages use [`Remote::shown`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remote {
    pub getter: Option<String>,
    pub url: String,
}

impl Source {
    /// Reads any source but a local path.
    pub fn parse(text: &str) -> Result<Source> {
        let (package, subdir) = split_subdir(text);
        match Listed::parse(&package) {
            Some(listed) => Source::new(Package::Registry(listed), &[subdir]),
            None => Source::parse_remote(text).map(|Source { package, subdir }| Source {
                package: Package::Remote(package),
                subdir,
            }),
        }
    }
}

impl Source<Remote> {
    /// Reads what a server points to, which is never another registry address.
    pub fn parse_remote(text: &str) -> Result<Self> {
        let (package, subdir) = split_subdir(text);
        let forced =
            package.split_once("::").filter(|(name, _)| name.chars().all(char::is_alphanumeric));
        let (getter, address) = forced.map_or((None, &*package), |(name, rest)| (Some(name), rest));
        let (implied, url, inner) = expand(address)?;
        let remote = Remote { getter: getter.or(implied).map(String::from), url };
        Source::new(remote, &[inner, subdir])
    }
}

impl<P> Source<P> {
    fn new(package: P, subdirs: &[&str]) -> Result<Self> {
        let joined: PathBuf = subdirs.iter().map(|subdir| subdir.trim_start_matches('/')).collect();
        let outside = || format!("The subdirectory {joined:?} leads outside the module's package.");
        let subdir = confine(&joined).ok_or_else(outside)?;
        Ok(Source { package, subdir: (joined != Path::new("")).then_some(subdir) })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let package = match &self.package {
            Package::Registry(listed) => listed.to_string(),
            Package::Remote(remote) => remote.with_getter(&remote.url),
        };
        let (address, query) = split_query(&package);
        match &self.subdir {
            None => f.write_str(&package),
            Some(subdir) if subdir == Path::new("") => write!(f, "{address}//.{query}"),
            Some(subdir) => write!(f, "{address}//{}{query}", subdir.display()),
        }
    }
}

impl Listed {
    fn parse(text: &str) -> Option<Listed> {
        let (host, path) = match text.split('/').collect::<Vec<_>>()[..] {
            [namespace, name, system] => {
                (ProviderSource::implied("any").host, [namespace, name, system])
            }
            ["github.com" | "bitbucket.org", ..] => return None,
            [host, namespace, name, system] if host.contains('.') && !text.contains("::") => (
                format!("{host}/a/b").parse::<ProviderSource>().ok()?.host,
                [namespace, name, system],
            ),
            _ => return None,
        };
        let is_name = |part: &&str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        path.iter()
            .all(is_name)
            .then(|| Listed { host: host_name(&host), path: path.map(String::from) })
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.path.join("/"))
    }
}

impl Remote {
    /// Without the parts that may be secret: the user, the password, and a query's other values.
    pub fn shown(&self) -> String {
        let Ok(mut url) = Url::parse(&self.url) else {
            return self.with_getter("(a malformed URL)");
        };
        if url.scheme() != "ssh" {
            url.set_username("").ok();
        }
        url.set_password(None).ok();
        keep_parameters(&mut url, |name| matches!(name, "ref" | "depth" | "archive"));
        self.with_getter(url.as_str())
    }

    fn with_getter(&self, url: &str) -> String {
        self.getter.as_ref().map_or_else(|| url.to_owned(), |getter| format!("{getter}::{url}"))
    }
}

/// Takes a parameter that is meant for the getter out of a URL.
pub fn take_parameter(url: &mut Url, wanted: &str) -> Option<String> {
    let value = url.query_pairs().find(|(name, _)| name == wanted)?.1.into_owned();
    keep_parameters(url, |name| name != wanted);
    Some(value).filter(|value| !value.is_empty())
}

/// What is kept is not encoded again, which would break a signed URL.
fn keep_parameters(url: &mut Url, keep: impl Fn(&str) -> bool) {
    let pairs = url.query().into_iter().flat_map(|query| query.split('&'));
    let kept: Vec<_> = pairs.filter(|pair| keep(pair.split('=').next().unwrap_or(pair))).collect();
    let query = kept.join("&");
    url.set_query(Some(&*query).filter(|query| !query.is_empty()));
}

/// The query keeps its `?`.
fn split_query(text: &str) -> (&str, &str) {
    text.split_at(text.find('?').unwrap_or(text.len()))
}

/// The address with its query, and the subdirectory from between them.
fn split_subdir(text: &str) -> (String, &str) {
    let (address, query) = split_query(text);
    let start = address.find("://").map_or(0, |at| at + 3);
    match address[start..].find("//") {
        Some(at) => (format!("{}{query}", &address[..start + at]), &address[start + at + 2..]),
        None => (text.to_owned(), ""),
    }
}

/// The getter that a shorthand implies, its URL, and the subdirectory that it names.
fn expand(text: &str) -> Result<(Option<&'static str>, String, &str)> {
    let (address, query) = split_query(text);
    let scp = address.strip_prefix("git@").and_then(|rest| rest.split_once(':'));
    let parts: Vec<_> = address.splitn(4, '/').collect();
    Ok(match (scp, &parts[..]) {
        (Some((host, path)), _) => {
            let url = format!("ssh://git@{host}/{}{}", path.trim_start_matches('/'), sorted(query));
            (Some("git"), url, "")
        }
        _ if address.contains("://") => (None, text.to_owned(), ""),
        (_, [host @ ("github.com" | "bitbucket.org"), owner, name, inner @ ..]) => {
            let url = format!(
                "https://{host}/{owner}/{}.git{query}",
                name.strip_suffix(".git").unwrap_or(name)
            );
            (Some("git"), url, inner.first().copied().unwrap_or_default())
        }
        (_, [host, _, ..]) if host.ends_with(".googleapis.com") => {
            (Some("gcs"), format!("https://{text}"), "")
        }
        (_, [host, _, ..]) if host.ends_with(".amazonaws.com") => {
            (Some("s3"), format!("https://{text}"), "")
        }
        (_, ["", _, ..]) => (None, format!("file://{text}"), ""),
        _ => {
            return Err("The source is not a registry address, a URL, an absolute path or a shorthand for git.".to_owned());
        }
    })
}

/// A query as Go writes it: in order of name, with each value encoded.
fn sorted(query: &str) -> String {
    let Ok(mut url) = Url::parse(&format!("x:{query}")) else { return query.to_owned() };
    let mut pairs: Vec<_> = url.query_pairs().into_owned().collect();
    if pairs.is_empty() {
        return String::new();
    }
    pairs.sort_by(|a, b| a.0.cmp(&b.0));
    url.query_pairs_mut().clear().extend_pairs(pairs);
    format!("?{}", url.query().unwrap_or_default().replace("%7E", "~").replace('*', "%2A"))
}
