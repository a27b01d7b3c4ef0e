//! Whether a refusal may come only from what an assumed object lacks.

use crate::json::last_segment;

const OF_NETWORKS: &[&str] =
    &["network", "subnet", "vpc", "range", "rout", "ipv6", "address", "peer"];
/// The collections whose assumed objects are well formed, and the words by which a refusal shows
/// that it is about one.
const CUES: [(&str, &[&str]); 9] = [
    ("b", &["bucket"]),
    ("cryptoKeys", &["key"]),
    ("keyRings", &["key"]),
    ("networks", OF_NETWORKS),
    ("routers", OF_NETWORKS),
    ("secrets", &["secret"]),
    ("serviceAccounts", &["account"]),
    ("subnetworks", OF_NETWORKS),
    ("topics", &["topic", "schema"]),
];

/// `assumed` is the full name of an object that the refused request looked at.
pub fn may_be_about(refusal: &str, assumed: &str) -> bool {
    let (words, id) = (refusal.to_lowercase(), last_segment(assumed).to_lowercase());
    // Two ranges overlap whatever else their network holds.
    if let Some((_, other)) = words.split_once("conflicts with existing subnetwork '") {
        return assumed.contains("/subnetworks/") && other.starts_with(&format!("{id}'"));
    }
    let collection = assumed.rsplit('/').nth(1).unwrap_or_default();
    let Some((_, cues)) = CUES.iter().find(|(known, _)| *known == collection) else { return true };
    let mut names = words.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
    cues.iter().any(|cue| words.contains(cue)) || names.any(|name| name == id)
}
