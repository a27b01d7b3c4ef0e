//! The proxies between a forwarding rule and a URL map or a backend service.

use http::Method as Verb;
use serde_json::Value;

use super::backend_services::{BACKEND_SERVICE, REGION_BACKEND_SERVICE};
use super::balancing::{self, attach, check_location, check_scope, setter, twin};
use super::ssl::{CERTIFICATE, REGION_CERTIFICATE, REGION_SSL_POLICY, SSL_POLICY};
use super::url_maps::{REGION_URL_MAP, URL_MAP};
use super::{API, DESCRIPTION, FINGERPRINT, NAME, kind};
use crate::call::Call;
use crate::fields::{items, text};
use crate::kind::{Draft, Kind, Method};
use crate::links;
use crate::listing::LIST;
use crate::names::last_segment;
use crate::refusal::Result;
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{AnyLink, Int, Known};
use crate::schema::{Field, field};
use crate::store::{Tx, View};

const MOST_CERTIFICATES: usize = 15;

static MAPS: [&Kind; 2] = [&URL_MAP, &REGION_URL_MAP];
static SERVICES: [&Kind; 2] = [&BACKEND_SERVICE, &REGION_BACKEND_SERVICE];
static POLICIES: [&Kind; 2] = [&SSL_POLICY, &REGION_SSL_POLICY];

static MAP: Field = field("urlMap", AnyLink(&MAPS)).needs("use");
static SERVICE: Field = field("service", AnyLink(&SERVICES)).needs("use");
static POLICY: Field = field("sslPolicy", AnyLink(&POLICIES)).needs("use");
const KEEP_ALIVE: Field = field("httpKeepAliveTimeoutSec", Int(5, 1200));
const PROXY_HEADER: Field = field("proxyHeader", Known).default("NONE");

pub static HTTP_PROXY: Kind = Kind {
    fields: &[NAME, DESCRIPTION, MAP.required(), KEEP_ALIVE],
    methods: &[CREATE, GET, LIST, MERGE_PATCH, DELETE, setter("/setUrlMap")],
    lock: FINGERPRINT,
    rules,
    ..kind("TargetHttpProxy", "projects/*/global/targetHttpProxies")
};

pub static REGION_HTTP_PROXY: Kind =
    twin(&HTTP_PROXY, "projects/*/regions/*/targetHttpProxies", "compute.regionTargetHttpProxies");

pub static HTTPS_PROXY: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        MAP.required(),
        KEEP_ALIVE,
        POLICY,
        field("quicOverride", Known).default("NONE"),
        field("tlsEarlyData", Known).default("DISABLED"),
    ],
    methods: &[
        CREATE,
        GET,
        LIST,
        MERGE_PATCH,
        DELETE,
        setter("/setUrlMap"),
        setter("/setSslCertificates"),
        setter("/setCertificateMap"),
        setter("/setSslPolicy"),
        setter("/setQuicOverride"),
    ],
    lock: FINGERPRINT,
    rules: tls_rules,
    ..kind("TargetHttpsProxy", "projects/*/global/targetHttpsProxies")
};

pub static REGION_HTTPS_PROXY: Kind = twin(
    &HTTPS_PROXY,
    "projects/*/regions/*/targetHttpsProxies",
    "compute.regionTargetHttpsProxies",
);

/// The oldest methods of the global proxies have no `global` in their URLs.
pub static UNSCOPED_HTTP_PROXY: Kind = Kind {
    methods: &[Method::object(Verb::POST, "/setUrlMap", set_unscoped)],
    locate: |_, call| Ok(format!("{}/{}", global_collection(call), call.id)),
    ..twin(&HTTP_PROXY, "projects/*/targetHttpProxies", "")
};

pub static UNSCOPED_HTTPS_PROXY: Kind = Kind {
    methods: &[
        Method::object(Verb::POST, "/setUrlMap", set_unscoped),
        Method::object(Verb::POST, "/setSslCertificates", set_unscoped),
    ],
    locate: UNSCOPED_HTTP_PROXY.locate,
    ..twin(&HTTPS_PROXY, "projects/*/targetHttpsProxies", "")
};

pub static TCP_PROXY: Kind = Kind {
    fields: &[NAME, DESCRIPTION, SERVICE, PROXY_HEADER],
    methods: &[
        CREATE,
        GET,
        LIST,
        DELETE,
        setter("/setBackendService").needs("update"),
        setter("/setProxyHeader").needs("update"),
    ],
    rules,
    ..kind("TargetTcpProxy", "projects/*/global/targetTcpProxies")
};

pub static REGION_TCP_PROXY: Kind = Kind {
    methods: &[CREATE, GET, LIST, DELETE],
    ..twin(&TCP_PROXY, "projects/*/regions/*/targetTcpProxies", "compute.regionTargetTcpProxies")
};

pub static SSL_PROXY: Kind = Kind {
    fields: &[NAME, DESCRIPTION, SERVICE.required(), PROXY_HEADER, POLICY],
    methods: &[
        CREATE,
        GET,
        LIST,
        DELETE,
        setter("/setBackendService"),
        setter("/setProxyHeader"),
        setter("/setSslCertificates"),
        setter("/setCertificateMap"),
        setter("/setSslPolicy"),
    ],
    rules: tls_rules,
    ..kind("TargetSslProxy", "projects/*/global/targetSslProxies")
};

fn global_collection(call: &Call) -> String {
    API.full_name(&format!("projects/{}/global/{}", call.project.id, last_segment(call.kind.path)))
}

fn set_unscoped(tx: &Tx, call: &Call) -> Result<Value> {
    balancing::set(tx, &Call { collection: global_collection(call), ..call.clone() })
}

/// The full names of the backend services and buckets behind a proxy.
pub fn backends(view: &View, proxy: &Value) -> Result<Vec<String>> {
    Ok(match links::follow(view, &MAPS, &proxy[MAP.name])? {
        Some(map) => super::url_maps::backends(&map.body),
        None => proxy.get(SERVICE.name).map(|link| API.linked(link)).into_iter().collect(),
    })
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    check_location(view, draft)?;
    let links = [MAP.name, SERVICE.name, POLICY.name];
    links.iter().try_for_each(|field| check_scope(draft, field, &draft.body[field]))
}

fn tls_rules(view: &View, draft: &mut Draft) -> Result<()> {
    const FIELD: &str = "sslCertificates";
    rules(view, draft)?;
    let given = items(&draft.body[FIELD]).to_vec();
    let other_sources = ["certificateMap", "serverTlsPolicy", "proxyBind"];
    if given.is_empty() && !other_sources.iter().any(|field| draft.has(field)) {
        let why = "Certificate Map or at least 1 SSL certificate must be specified.";
        return draft.refuse(FIELD, why);
    }
    // Certificate Manager is not served, so its certificates are only given their usual form.
    let is_managed = |url: &Value| text(url).contains("//certificatemanager.");
    if given.iter().any(is_managed) && !given.iter().all(is_managed) {
        let why = "Compute's certificates cannot be mixed with those of Certificate Manager.";
        return draft.refuse(FIELD, why);
    }
    for (i, url) in given.iter().enumerate() {
        draft.body[FIELD][i] = if is_managed(url) {
            let name = links::relative_name(text(url), draft.project);
            format!("//certificatemanager.googleapis.com/{name}").into()
        } else if i == MOST_CERTIFICATES {
            return draft.refuse(FIELD, format!("At most {MOST_CERTIFICATES} are allowed."));
        } else {
            let kinds = [&CERTIFICATE, &REGION_CERTIFICATE];
            let link = API.link(&attach(view, draft, &kinds, FIELD, text(url))?.name).into();
            check_scope(draft, &format!("{FIELD}[{i}]"), &link)?;
            link
        };
    }
    Ok(())
}
