//! What is known of Google's services. Each is named without `.googleapis.com`.

/// Those that are on in a new project.
const DEFAULTS: &str = "analyticshub bigquery bigqueryconnection bigquerydatapolicy \
    bigquerymigration bigqueryreservation bigquerystorage cloudapis cloudtrace dataform dataplex \
    datastore logging monitoring servicemanagement serviceusage sql-component storage storage-api \
    storage-component";

/// Those that only a project with a billing account can enable.
const BILLED: &str = "artifactregistry cloudbuild compute container containerregistry dns run \
    secretmanager";

/// All that are enabled with a service.
const DEPENDENCIES: &[(&str, &str)] = &[
    (
        "anthos anthosconfigmanagement anthospolicycontroller mesh multiclusteringress \
         multiclusterservicediscovery",
        "gkehub",
    ),
    ("cloudbuild", "artifactregistry containerregistry pubsub"),
    ("cloudfunctions", "pubsub source"),
    ("composer", "artifactregistry compute container iam iamcredentials oslogin pubsub"),
    ("compute", "oslogin"),
    (
        "container",
        "artifactregistry autoscaling compute containerfilesystem containerregistry dns gkebackup \
         iam iamcredentials networkconnectivity oslogin pubsub",
    ),
    ("containerregistry", "pubsub"),
    ("dataflow", "compute oslogin pubsub"),
    ("dataproc", "compute oslogin"),
    ("iam", "iamcredentials"),
    ("run", "artifactregistry containerregistry pubsub"),
];

const DOMAIN: &str = ".googleapis.com";

fn hosts(names: &'static str) -> impl Iterator<Item = String> {
    names.split_whitespace().map(|name| format!("{name}{DOMAIN}"))
}

fn holds(names: &str, service: &str) -> bool {
    service.strip_suffix(DOMAIN).is_some_and(|name| names.split(' ').any(|held| held == name))
}

pub fn is_default(service: &str) -> bool {
    holds(DEFAULTS, service)
}

pub fn is_billed(service: &str) -> bool {
    holds(BILLED, service)
}

pub fn dependencies(service: &str) -> impl Iterator<Item = String> {
    DEPENDENCIES
        .iter()
        .filter(move |(name, _)| holds(name, service))
        .flat_map(|(_, all)| hosts(all))
}

/// The services that cannot stay on without this one.
pub fn dependants(service: &str) -> impl Iterator<Item = String> {
    DEPENDENCIES
        .iter()
        .filter(move |(_, all)| holds(all, service))
        .flat_map(|(name, _)| hosts(name))
}

/// Every service that is named here, some more than once.
pub fn known() -> impl Iterator<Item = String> {
    let related = DEPENDENCIES.iter().flat_map(|(name, all)| [*name, *all]);
    [DEFAULTS, BILLED].into_iter().chain(related).flat_map(hosts)
}
