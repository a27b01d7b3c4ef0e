//! `-builtin`: the built-in provider's way to the real cloud, or to custom endpoints.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, OnceLock};

use http::header::{AUTHORIZATION, HeaderValue};
use http::{Request, Response};
use terrane_auth::http::{self as web, Client};
use terrane_auth::{Identity, Login};
use terrane_google::{ORIGIN_HEADER, Transport};
use terrane_value::Value;

use crate::app::variable;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// Each root, with the `x` of the `x_custom_endpoint` arguments that replace it.
const ENDPOINTS: &[(&str, &[&str])] = &[
    ("accesscontextmanager.googleapis.com/v1/", &["access_context_manager"]),
    ("artifactregistry.googleapis.com/v1/", &["artifact_registry"]),
    ("cloudbilling.googleapis.com/v1/", &["cloud_billing", "core_billing"]),
    ("cloudkms.googleapis.com/v1/", &["kms"]),
    ("cloudresourcemanager.googleapis.com/v1/", &["resource_manager"]),
    ("cloudresourcemanager.googleapis.com/v3/", &["resource_manager_v3", "tags"]),
    ("compute.googleapis.com/compute/v1/", &["compute"]),
    ("container.googleapis.com/v1/", &["container"]),
    ("dns.googleapis.com/dns/v1/", &["dns"]),
    ("gkehub.googleapis.com/v1/", &["gke_hub", "gke_hub2"]),
    ("iam.googleapis.com/v1/", &["iam_beta", "iam"]),
    ("iam.googleapis.com/v2/", &["iam2"]),
    ("iamcredentials.googleapis.com/v1/", &["iam_credentials"]),
    ("iap.googleapis.com/v1/", &["iap"]),
    ("orgpolicy.googleapis.com/v2/", &["org_policy"]),
    ("pubsub.googleapis.com/v1/", &["pubsub"]),
    ("secretmanager.googleapis.com/v1/", &["secret_manager"]),
    ("servicenetworking.googleapis.com/v1/", &["service_networking"]),
    ("serviceusage.googleapis.com/v1/", &["service_usage"]),
    ("sqladmin.googleapis.com/sql/v1beta4/", &["sql"]),
    ("storage.googleapis.com/storage/v1/", &["storage"]),
];

/// The way for one provider block. Credentials are sought at the first request.
pub struct Remote {
    /// `None` while the block has unknown values, since they could name another caller or endpoint.
    settings: Option<Settings>,
    connection: OnceLock<Result<(Client, Identity), String>>,
}

struct Settings {
    login: Login,
    /// By the root that each replaces.
    endpoints: BTreeMap<&'static str, String>,
    bills_resource_project: bool,
    billing_project: String,
    request_reason: String,
}

impl Remote {
    pub fn new(config: &Value) -> Self {
        Self { settings: Settings::read(config), connection: OnceLock::new() }
    }

    fn connect(&self) -> io::Result<(&Settings, &Client, &Identity)> {
        let unknown = "the provider's credentials or endpoints are not known until apply";
        let settings = self.settings.as_ref().ok_or_else(|| io::Error::other(unknown))?;
        let connect = || {
            let client = web::client()?;
            Identity::new(&settings.login, &client).map(|identity| (client, identity))
        };
        match self.connection.get_or_init(|| connect().map_err(|error| error.to_string())) {
            Ok((client, identity)) => Ok((settings, client, identity)),
            Err(cause) => Err(io::Error::other(cause.clone())),
        }
    }
}

impl Settings {
    fn read(config: &Value) -> Option<Self> {
        let argument = |name: &str| config.get(name).filter(|value| !value.is_null());
        let text = |name: &str, variables: &[&str]| match argument(name) {
            Some(value) if value.as_str() != Some("") => value.as_str().map(String::from),
            _ => Some(variables.iter().find_map(|name| variable(name)).unwrap_or_default()),
        };
        let list = |name| match argument(name) {
            Some(list) => list.elements()?.iter().map(|it| it.as_str().map(String::from)).collect(),
            None => Some(Vec::new()),
        };
        let mut endpoints = BTreeMap::new();
        for (root, names) in ENDPOINTS {
            for name in names.iter().rev().map(|name| format!("{name}_custom_endpoint")) {
                let endpoint = text(&name, &[&format!("GOOGLE_{}", name.to_uppercase())])?;
                endpoints.extend((!endpoint.is_empty()).then_some((*root, endpoint)));
            }
        }
        // What the block says wins over any variable.
        let own_login = !(text("credentials", &[])? + &text("access_token", &[])?).is_empty();
        let unless_own = |variables| if own_login { &[][..] } else { variables };
        let key_variables =
            ["GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON"];
        let scopes = list("scopes")?;
        let login = Login {
            access_token: text("access_token", unless_own(&["GOOGLE_OAUTH_ACCESS_TOKEN"]))?,
            credentials: text("credentials", unless_own(&key_variables))?,
            impersonate: text(
                "impersonate_service_account",
                &["GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"],
            )?,
            delegates: list("impersonate_service_account_delegates")?,
            scopes: if scopes.is_empty() { vec![SCOPE.into()] } else { scopes },
            endpoint: endpoints.get("iamcredentials.googleapis.com/v1/").cloned(),
        };
        Some(Self {
            login,
            endpoints,
            bills_resource_project: match argument("user_project_override") {
                Some(flag) => flag.as_bool()?,
                None => variable("USER_PROJECT_OVERRIDE").is_some_and(|text| text == "true"),
            },
            billing_project: text("billing_project", &["GOOGLE_BILLING_PROJECT"])?,
            request_reason: text("request_reason", &["CLOUDSDK_CORE_REQUEST_REASON"])?,
        })
    }

    /// Another version of an API, or its upload path, lies beside the endpoint's own root.
    fn locate(&self, url: &str) -> String {
        let bare = url.trim_start_matches("https://");
        let within = |(root, endpoint): (&&str, &String)| {
            Some(format!("{endpoint}{}", bare.strip_prefix(root)?))
        };
        let beside = |(root, endpoint): (&&str, &String)| {
            let (host, version) = root.split_at(root.find('/')?);
            let path = bare.strip_prefix(host).filter(|path| path.starts_with('/'))?;
            let service = &version[..version.trim_end_matches('/').rfind('/')?];
            let base = endpoint.trim_end_matches('/').rsplit_once('/')?.0;
            Some(format!("{}{path}", base.strip_suffix(service)?))
        };
        let endpoints = || self.endpoints.iter();
        endpoints().find_map(within).or_else(|| endpoints().find_map(beside)).unwrap_or(url.into())
    }

    fn quota_project<'a>(&'a self, url: &'a str) -> Option<&'a str> {
        let own = || url.split_once("/projects/")?.1.split(['/', ':', '?']).next();
        let project = Some(&*self.billing_project).filter(|it| !it.is_empty()).or_else(own);
        project.filter(|project| self.bills_resource_project && *project != "-")
    }
}

impl Transport for Remote {
    fn send(&self, mut request: Request<Vec<u8>>) -> io::Result<Response<Vec<u8>>> {
        let (settings, client, identity) = self.connect()?;
        let url = request.uri().to_string();
        *request.uri_mut() = settings.locate(&url).parse().map_err(web::explain)?;
        let headers = request.headers_mut();
        // Google has no need of the addresses in a configuration.
        headers.remove(ORIGIN_HEADER);
        headers.extend(identity.headers()?);
        let reason = Some(&*settings.request_reason).filter(|reason| !reason.is_empty());
        for (name, value) in [
            ("x-goog-user-project", settings.quota_project(&url)),
            ("x-goog-request-reason", reason),
        ] {
            if let Some(value) = value {
                headers.insert(name, HeaderValue::from_str(value).map_err(web::explain)?);
            }
        }
        web::send_once(client, request)
    }

    fn configured(&self, config: &Value) -> Option<Arc<dyn Transport>> {
        Some(Arc::new(Self::new(config)))
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn caller(&self) -> String {
        self.settings.as_ref().map_or("unknown".into(), |settings| settings.login.caller())
    }

    fn access_token(&self) -> io::Result<String> {
        let headers = self.connect()?.2.headers()?;
        let header = headers.get(AUTHORIZATION).and_then(|header| header.to_str().ok());
        (header.and_then(|header| header.strip_prefix("Bearer ")).map(String::from))
            .ok_or_else(|| io::Error::other("the credentials give no bearer token"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(arguments: &str) -> Settings {
        Settings::read(&terrane_value::json::decode_implied(arguments).unwrap()).unwrap()
    }

    #[test]
    fn an_endpoint_stands_for_the_other_roots_of_its_api() {
        let settings = settings(
            r#"{"compute_custom_endpoint": "http://near/c/compute/v1/",
                "storage_custom_endpoint": "http://near/storage/v1/",
                "container_custom_endpoint": "http://near/k/v1/"}"#,
        );
        for (url, expected) in [
            ("compute.googleapis.com/compute/v1/x?a=b", "http://near/c/compute/v1/x?a=b"),
            ("compute.googleapis.com/compute/beta/x", "http://near/c/compute/beta/x"),
            ("storage.googleapis.com/upload/storage/v1/b", "http://near/upload/storage/v1/b"),
            ("container.googleapis.com/v1beta1/x", "http://near/k/v1beta1/x"),
            ("redis.googleapis.com/v1/x", "https://redis.googleapis.com/v1/x"),
        ] {
            assert_eq!(settings.locate(&format!("https://{url}")), expected);
        }
    }

    #[test]
    fn the_quota_project_is_sent_only_when_asked_for() {
        for (arguments, expected) in [
            (r#"{"user_project_override": false, "billing_project": "payer"}"#, None),
            (r#"{"user_project_override": true, "billing_project": "payer"}"#, Some("payer")),
            (r#"{"user_project_override": true}"#, Some("own")),
        ] {
            assert_eq!(settings(arguments).quota_project("https://x/v1/projects/own:y"), expected);
        }
    }

    #[test]
    fn an_unknown_caller_sends_nothing() {
        let config = Value::object([("access_token", Value::unknown(terrane_value::Type::String))]);
        let error = Remote::new(&config).send(Request::new(Vec::new())).unwrap_err();
        assert!(error.to_string().contains("not known until apply"));
    }
}
