//! The provider registry protocol.

use serde::Deserialize;
use terrane_address::ProviderSource;

use super::origin::Listing;
use super::package::{Location, Offer, Trust};
use super::{Build, signature};
use crate::Result;
use crate::http::{Access, Document, Http, below};

#[derive(Deserialize)]
struct Versions {
    versions: Option<Vec<Release>>,
    warnings: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Release {
    version: String,
}

#[derive(Deserialize)]
struct Download {
    protocols: Option<Vec<String>>,
    os: String,
    arch: String,
    filename: String,
    download_url: String,
    shasums_url: String,
    shasums_signature_url: String,
    shasum: String,
    #[serde(default)]
    signing_keys: Keys,
}

#[derive(Default, Deserialize)]
struct Keys {
    gpg_public_keys: Option<Vec<Key>>,
}

#[derive(Deserialize)]
struct Key {
    ascii_armor: String,
}

fn ask(http: &Http, provider: &ProviderSource, path: &[&str]) -> Result<Option<Document>> {
    let base = http.service(&provider.host, "providers.v1")?;
    http.find(
        &below(&below(&base, &[&provider.namespace, &provider.name]), path),
        Access::WithToken,
    )
}

pub fn list(http: &Http, provider: &ProviderSource) -> Result<Listing> {
    let Some(document) = ask(http, provider, &["versions"])? else { return Ok(Listing::default()) };
    let Versions { versions, warnings } = document.json()?;
    let versions = versions.iter().flatten().flat_map(|release| release.version.parse()).collect();
    Ok(Listing { versions, warnings: warnings.unwrap_or_default() })
}

/// The offer has been checked as far as it can be without the package: the registry's checksum is
/// in a list that one of the registry's keys signed.
pub fn offer(http: &Http, Build { provider, version, platform }: Build) -> Result<Option<Offer>> {
    let path = [&version.to_string(), "download", &platform.os, &platform.arch];
    let Some(document) = ask(http, provider, &path)? else { return Ok(None) };
    let download: Download = document.json()?;
    if (&download.os, &download.arch) != (&platform.os, &platform.arch) {
        return Err(format!(
            "Asked for {platform}, the registry offers a package for another platform."
        ));
    }
    let protocols = download.protocols.unwrap_or_default();
    let is_spoken = |protocol: &String| matches!(protocol.split('.').next(), Some("5" | "6"));
    if !protocols.is_empty() && !protocols.iter().any(is_spoken) {
        return Err(format!(
            "This version speaks the plugin protocols {protocols:?}, and neither 5 nor 6."
        ));
    }
    let fetch = |reference| http.get(&document.link(reference)?, Access::Anonymous);
    let (sums, signature) =
        (fetch(&download.shasums_url)?, fetch(&download.shasums_signature_url)?);
    let keys = download.signing_keys.gpg_public_keys.unwrap_or_default();
    let key_id =
        signature::verify(&sums.body, &signature.body, keys.iter().map(|key| &*key.ascii_armor))?;

    let sums = String::from_utf8_lossy(&sums.body);
    let lines = sums.lines().filter_map(|line| line.split_once(char::is_whitespace));
    let lines =
        lines.filter(|(sum, _)| sum.len() == 64 && sum.bytes().all(|b| b.is_ascii_hexdigit()));
    let zh = |sum: &str| format!("zh:{}", sum.to_ascii_lowercase());
    let listed =
        lines.clone().find(|(_, name)| name.trim().trim_start_matches('*') == download.filename);
    if listed.is_none_or(|(sum, _)| zh(sum) != zh(&download.shasum)) {
        return Err(format!(
            "The signed list lacks the registry's checksum for {:?}.",
            download.filename
        ));
    }
    Ok(Some(Offer {
        location: Location::Remote(document.link(&download.download_url)?),
        one_of: [zh(&download.shasum)].into(),
        signed: lines.map(|(sum, _)| zh(sum)).collect(),
        trust: Trust::Signed { key_id },
    }))
}
