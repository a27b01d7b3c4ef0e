//! From the URL that a client sent to the one of Google's that it means.

use http::Uri;

pub const METADATA_HOST: &str = "metadata.google.internal";

/// The server answers for these itself, and the authority can vouch for no others.
pub const GOOGLE_DOMAINS: &[&str] = &[
    "gcr.io",
    "gke.goog",
    "google.com",
    "google.internal",
    "googleapis.com",
    "googleusercontent.com",
    "pkg.dev",
];

/// One variable serves both channels of a client, so its path always names the stable version.
const BETA_ROOTS: &[(&str, &str)] = &[
    ("compute.googleapis.com/compute/v1/", "compute.googleapis.com/compute/beta/"),
    ("container.googleapis.com/v1/", "container.googleapis.com/v1beta1/"),
];
const BETA_AGENTS: &[&str] = &["terraform-provider-google-beta/", "command/gcloud.beta."];

/// A host as it is compared: in lower case, and without the dot of the root.
pub fn normal(host: &str) -> String {
    host.trim_end_matches('.').to_ascii_lowercase()
}

pub fn is_google(host: &str) -> bool {
    let host = normal(host);
    let within = |domain: &&str| {
        host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    GOOGLE_DOMAINS.iter().any(within) || host == "169.254.169.254"
}

pub fn is_loopback(host: &str) -> bool {
    matches!(&*normal(host), "127.0.0.1" | "localhost" | "[::1]")
}

/// The URL of a request that came through the proxy for `host`.
pub fn proxied(host: &str, uri: &Uri) -> String {
    let host = if host == "169.254.169.254" { METADATA_HOST } else { host };
    format!("https://{host}{}", uri.path_and_query().map_or("/", |path| path.as_str()))
}

/// The URL of a request to an endpoint, whose path starts with Google's host unless the client
/// has damaged or dropped it.
pub fn of_endpoint(uri: &Uri, user_agent: &str) -> String {
    let path = uri.path().trim_start_matches('/');
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    let mut url = match first.split_once(".googleapis.com") {
        // Version 6 of the provider joins a version to the host of DNS.
        Some((service, _)) => format!("{service}.googleapis.com/{}", without_repeated_root(rest)),
        None if matches!(first, "" | "computeMetadata") => format!("{METADATA_HOST}/{path}"),
        None if path == "token" => "oauth2.googleapis.com/token".to_owned(),
        None if path.starts_with("dns/v1") => format!("dns.googleapis.com/{path}"),
        None if path.starts_with("batch/compute/") => format!("compute.googleapis.com/{path}"),
        // Storage's clients keep only the endpoint's host for uploads and downloads.
        None => format!("storage.googleapis.com/{path}"),
    };
    if BETA_AGENTS.iter().any(|agent| user_agent.contains(agent))
        && let Some((stable, beta)) = BETA_ROOTS.iter().find(|(stable, _)| url.starts_with(stable))
    {
        url.replace_range(..stable.len(), beta);
    }
    format!("https://{url}{}", uri.query().map_or(String::new(), |query| format!("?{query}")))
}

/// Up to 7.25 the provider appends an API's root to an `http` endpoint that has one already.
fn without_repeated_root(path: &str) -> &str {
    after_root(path).filter(|rest| after_root(rest).is_some()).unwrap_or(path)
}

fn after_root(path: &str) -> Option<&str> {
    let path = ["dns/", "sql/"].iter().find_map(|name| path.strip_prefix(name)).unwrap_or(path);
    let (version, rest) = path.split_once('/')?;
    version.strip_prefix('v')?.starts_with(|c: char| c.is_ascii_digit()).then_some(rest)
}
