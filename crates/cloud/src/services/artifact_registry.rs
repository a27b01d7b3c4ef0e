//! Artifact Registry: repositories, which stay empty.

use http::Method as Verb;
use serde_json::{Value, json};

use super::kms::location;
use super::locations::REGIONS;
use crate::call::Call;
use crate::fields::{items, or_default, text};
use crate::formats::DURATION;
use crate::guards::{keys, org_policy};
use crate::kind::{Api, Change, Draft, Grade, Kind, Method, Paging};
use crate::listing::{self, LIST};
use crate::names::{is_label, last_segment, relative};
use crate::policy::{GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MASKED_PATCH};
use crate::schema::Type::{Known, Text};
use crate::schema::field;
use crate::store::{Tx, View};
use crate::{links, long_running};

const FORMATS: [&str; 12] = [
    "APT", "CONDA", "DOCKER", "GENERIC", "GO", "GOOGET", "KFP", "MAVEN", "NPM", "PYTHON", "RUBY",
    "YUM",
];
const MULTI_REGIONS: [&str; 3] = ["asia", "europe", "us"];
/// The repositories that stand in for Container Registry.
const GCR_HOSTS: [&str; 4] = ["gcr.io", "asia.gcr.io", "eu.gcr.io", "us.gcr.io"];

pub static API: Api = Api {
    package: "google.devtools.artifactregistry",
    roots: &["v1", "v1beta2"],
    paging: Paging::sized(1000, 1000),
    stamp: |view, draft| {
        draft.body["name"] = relative(draft.name).into();
        draft.body["createTime"] = view.timestamp().into();
    },
    answer: |tx, call, change, record| match change {
        Change::Updated => call.show(tx, record),
        _ => long_running::answer(tx, call, change, record),
    },
    ..Api::new("artifactregistry.googleapis.com", &[&REPOSITORY, &LOCATION, &OPERATION])
};

static OPERATION: Kind = long_running::kind(&API, "projects/*/locations/*/operations");

static LOCATION: Kind = Kind {
    grade: Grade::Stored,
    methods: &[Method::collection(Verb::GET, list_locations)],
    ..Kind::new(&API, "Location", "projects/*/locations")
};

static REPOSITORY: Kind = Kind {
    fields: &[
        field("name", Known).output(),
        // Google takes it in either case.
        field("format", Text).required().fixed(),
        field("mode", Known).default("STANDARD_REPOSITORY").fixed(),
        field("kmsKeyName", Known).fixed(),
        field("cleanupPolicies.condition.olderThan", DURATION),
        field("cleanupPolicies.condition.newerThan", DURATION),
    ],
    methods: &[CREATE, GET, LIST, MASKED_PATCH, DELETE, GET_POLICY, SET_POLICY],
    identify,
    rules,
    missing: |name| Refusal::not_found(format!("Requested entity was not found: {name}.")),
    duplicate: |_| Refusal::already_exists("the repository already exists"),
    ..Kind::new(&API, "Repository", "projects/*/locations/*/repositories")
};

fn locations() -> impl Iterator<Item = &'static str> {
    REGIONS.iter().map(|region| region.name).chain(MULTI_REGIONS)
}

fn list_locations(_: &Tx, call: &Call) -> Result<Value> {
    let mut ids: Vec<_> = locations().collect();
    ids.sort_unstable();
    let collection = relative(&call.collection);
    let describe = |id| json!({"name": format!("{collection}/{id}"), "locationId": id});
    listing::computed(call, ids.into_iter().map(describe))
}

fn identify(view: &View, call: &Call) -> Result<String> {
    let id = call.parameter("repository_id").map_or_else(|| call.required("repositoryId"), Ok)?;
    let place = location(&call.collection);
    if view.is_loading() {
        return Ok(id.to_owned());
    }
    if locations().all(|known| known != place) {
        let why = format!("Location {place} is not found or access is unauthorized.");
        return Err(Refusal::forbidden(why));
    }
    if !is_label(id) && !GCR_HOSTS.contains(&id) {
        return Err(Refusal::invalid(format!(
            "Invalid repository name \"{id}\". Names may only contain lowercase letters, numbers, \
             and hyphens, and must begin with a letter and end with a letter or number."
        )));
    }
    Ok(id.to_owned())
}

fn rules(view: &View, repository: &mut Draft) -> Result<()> {
    let (place, format) =
        (location(repository.name), text(&repository.body["format"]).to_uppercase());
    let (project, id) = (repository.project.id.replace(':', "/"), last_segment(repository.name));
    let body = &mut repository.body;
    body["registryUri"] = match GCR_HOSTS.contains(&id) {
        true => format!("{id}/{project}"),
        false => format!("{place}-{}.pkg.dev/{project}/{id}", format.to_lowercase()),
    }
    .into();
    body["updateTime"] = view.timestamp().into();
    body["format"] = format.as_str().into();
    let scanning = if format == "DOCKER" { "SCANNING_DISABLED" } else { "SCANNING_UNSUPPORTED" };
    or_default(&mut body["vulnerabilityScanningConfig"]["enablementState"], scanning);
    if !FORMATS.contains(&format.as_str()) {
        return repository.refuse("format", format!("Must be one of {}.", FORMATS.join(", ")));
    }
    if repository.has("remoteRepositoryConfig") != (repository.body["mode"] == "REMOTE_REPOSITORY")
    {
        let why = "It must be set exactly when the mode is REMOTE_REPOSITORY.";
        return repository.refuse("remoteRepositoryConfig", why);
    }
    if repository.changes("virtualRepositoryConfig") {
        for upstream in items(&repository.body["virtualRepositoryConfig"]["upstreamPolicies"]) {
            let (name, path) = (text(&upstream["repository"]), "upstreamPolicies.repository");
            links::resolve(view, repository.project, &[&REPOSITORY], name, path)?;
        }
    }
    if repository.old.is_none() {
        org_policy::require_location(view, repository.project, place)?;
        let key = text(&repository.body["kmsKeyName"]);
        keys::require_usable(view, repository.project, API.host, key, place)?;
    }
    Ok(())
}
