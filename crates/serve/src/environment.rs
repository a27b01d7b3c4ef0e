//! The variables that send Google's clients to the server.
//!
//! Both the proxy and the endpoints are set. Some calls escape custom endpoints, and on macOS and
//! Windows Go ignores the variable that makes it trust the proxy.

use std::net::SocketAddr;
use std::path::Path;

pub const CERTIFICATE: &str = "ca.pem";

/// Each URL, with the `X` of the official provider's `GOOGLE_X_CUSTOM_ENDPOINT` that take it.
const PROVIDER_ENDPOINTS: &[(&str, &[&str])] = &[
    ("accesscontextmanager.googleapis.com/v1", &["ACCESS_CONTEXT_MANAGER"]),
    ("artifactregistry.googleapis.com/v1", &["ARTIFACT_REGISTRY"]),
    ("cloudbilling.googleapis.com/v1", &["CLOUD_BILLING", "CORE_BILLING"]),
    ("cloudkms.googleapis.com/v1", &["KMS"]),
    ("cloudresourcemanager.googleapis.com/v1", &["RESOURCE_MANAGER"]),
    ("cloudresourcemanager.googleapis.com/v3", &["RESOURCE_MANAGER_V3", "TAGS"]),
    ("{{location}}-cloudresourcemanager.googleapis.com/v3", &["TAGS_LOCATION"]),
    ("compute.googleapis.com/compute/v1", &["COMPUTE"]),
    ("container.googleapis.com/v1", &["CONTAINER"]),
    ("dns.googleapis.com/dns/v1", &["DNS"]),
    ("gkehub.googleapis.com/v1", &["GKE_HUB", "GKE_HUB2"]),
    ("iam.googleapis.com/v1", &["IAM", "IAM_BETA", "IAM_WORKFORCE_POOL"]),
    ("iam.googleapis.com/v2", &["IAM2"]),
    ("iamcredentials.googleapis.com/v1", &["IAM_CREDENTIALS"]),
    ("iap.googleapis.com/v1", &["IAP"]),
    ("orgpolicy.googleapis.com/v2", &["ORG_POLICY"]),
    ("pubsub.googleapis.com/v1", &["PUBSUB"]),
    ("secretmanager.googleapis.com/v1", &["SECRET_MANAGER"]),
    ("secretmanager.{{location}}.rep.googleapis.com/v1", &["SECRET_MANAGER_REGIONAL"]),
    ("servicenetworking.googleapis.com/v1", &["SERVICE_NETWORKING"]),
    ("serviceusage.googleapis.com/v1", &["SERVICE_USAGE"]),
    ("sqladmin.googleapis.com/sql/v1beta4", &["SQL"]),
    ("storage.googleapis.com/storage/v1", &["STORAGE"]),
];

/// The `X` of gcloud's `CLOUDSDK_API_ENDPOINT_OVERRIDES_X`, and the path that it expects on the
/// host of that name. Its other APIs, and regional hosts, go through the proxy on every system.
const GCLOUD_ENDPOINTS: &[(&str, &str)] = &[
    ("artifactregistry", ""),
    ("cloudkms", ""),
    ("cloudresourcemanager", ""),
    ("compute", "compute/v1/"),
    ("container", ""),
    ("dns", "dns/v1/"),
    ("iam", ""),
    ("iamcredentials", ""),
    ("pubsub", ""),
    ("secretmanager", ""),
    ("serviceusage", ""),
    ("storage", "storage/v1/"),
];

/// Whether a variable of the user's could hand a client credentials, or lead it past the server.
pub fn is_withheld(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "ALL_PROXY",
        "GCLOUD_KEYFILE_JSON",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_BACKEND_CREDENTIALS",
        "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
        "GOOGLE_CLOUD_KEYFILE_JSON",
        "GOOGLE_CREDENTIALS",
        "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
        "PUBSUB_EMULATOR_HOST",
        "STORAGE_EMULATOR_HOST",
        "all_proxy",
    ];
    const PREFIXES: &[&str] =
        &["CLOUDSDK_API_ENDPOINT_OVERRIDES_", "CLOUDSDK_AUTH_", "CLOUDSDK_PROXY_"];
    NAMES.contains(&name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || name.starts_with("GOOGLE_") && name.ends_with("_CUSTOM_ENDPOINT")
}

/// The certificates that the variables below displace, and that an allowed host needs.
pub fn usual_authorities() -> String {
    let systems = ["/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/cert.pem"].map(Into::into);
    let mut files = std::env::var_os("SSL_CERT_FILE").into_iter().chain(systems);
    files.find_map(|file| std::fs::read_to_string(file).ok()).unwrap_or_default()
}

pub fn variables(address: SocketAddr, token: &str, scratch: &Path) -> Vec<(String, String)> {
    let (host, base) = (address.to_string(), format!("http://{address}"));
    let file = |name| scratch.join(name).display().to_string();
    let general: [(&[&str], &str); 9] = [
        (&["GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"], token),
        (&["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"], &base),
        (&["NO_PROXY", "no_proxy"], "127.0.0.1,localhost"),
        (&["GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"], &host),
        (
            &[
                "SSL_CERT_FILE",
                "CURL_CA_BUNDLE",
                "REQUESTS_CA_BUNDLE",
                "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
            ],
            &file(CERTIFICATE),
        ),
        (&["CHECKPOINT_DISABLE"], "1"),
        (&["CLOUDSDK_CONFIG"], &file("gcloud")),
        (&["CLOUDSDK_CORE_CHECK_GCE_METADATA"], "false"),
        (
            &[
                "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING",
                "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK",
            ],
            "true",
        ),
    ];
    let mut all = Vec::new();
    for (names, value) in general {
        all.extend(names.iter().map(|name| (name.to_string(), value.to_owned())));
    }
    for (url, names) in PROVIDER_ENDPOINTS {
        let variable = |name| (format!("GOOGLE_{name}_CUSTOM_ENDPOINT"), format!("{base}/{url}/"));
        all.extend(names.iter().map(variable));
    }
    for (api, root) in GCLOUD_ENDPOINTS {
        let name = format!("CLOUDSDK_API_ENDPOINT_OVERRIDES_{}", api.to_uppercase());
        all.push((name, format!("{base}/{api}.googleapis.com/{root}")));
    }
    all
}
