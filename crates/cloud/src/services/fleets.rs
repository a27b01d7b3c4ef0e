//! Fleets: the memberships of clusters, and features with their settings for each membership.

use http::Method as Verb;
use serde_json::{Map, Value, json};

use super::container::{self, CLUSTER};
use super::kms::location;
use super::locations::Region;
use crate::call::{Call, Project};
use crate::fields::{entries, text, unset};
use crate::kind::{Api, Draft, Kind, Method, Paging};
use crate::listing::{self, LIST};
use crate::names::{is_label, relative};
use crate::policy::{GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET, MASKED_PATCH};
use crate::schema::Type::Known;
use crate::schema::field;
use crate::store::{Record, Tx, View};
use crate::{links, long_running, services};

const SPECS: &str = "membershipSpecs";

pub static API: Api = Api {
    package: "google.cloud.gkehub",
    roots: &["v1", "v1beta", "v1beta1"],
    paging: Paging {
        shape: |_, page| crate::kind::rename_items(page, "resources"),
        ..Paging::sized(500, 1000)
    },
    stamp: |view, draft| {
        draft.body["name"] = relative(draft.name).into();
        draft.body["createTime"] = view.timestamp().into();
    },
    answer: long_running::answer,
    ..Api::new("gkehub.googleapis.com", &[&MEMBERSHIP, &FEATURE, &OPERATION])
};

static OPERATION: Kind = long_running::kind(&API, "projects/*/locations/*/operations");

static MEMBERSHIP: Kind = Kind {
    fields: &[field("endpoint", Known).fixed()],
    methods: &[
        CREATE,
        GET,
        Method::collection(Verb::GET, list_memberships),
        MASKED_PATCH,
        DELETE,
        GET_POLICY,
        SET_POLICY,
    ],
    identify: identify_membership,
    rules: membership_rules,
    after_write: |tx, project, membership, _| {
        match membership.body["authority"]["workloadIdentityPool"].as_str() {
            Some(pool) => container::create_identity_pool(tx, project, pool),
            None => Ok(()),
        }
    },
    before_delete: |tx, membership| drop_settings(tx, &membership.name),
    ..Kind::new(&API, "Membership", "projects/*/locations/*/memberships")
};

static FEATURE: Kind = Kind {
    methods: &[CREATE, GET, LIST, MASKED_PATCH, DELETE, GET_POLICY, SET_POLICY],
    identify: |_, call| Ok(call.required("featureId")?.to_owned()),
    rules: feature_rules,
    ..Kind::new(&API, "Feature", "projects/*/locations/*/features")
};

fn invalid(field: &str, why: impl std::fmt::Display) -> Refusal {
    Refusal::invalid(format!("InvalidValueError for field {field}: {why}"))
}

fn identify_membership(view: &View, call: &Call) -> Result<String> {
    let (id, place) = (call.required("membershipId")?, location(&call.collection));
    if !view.is_loading() && place != "global" && Region::named(place).is_none() {
        let why = format!("Location {place} is not found or access is unauthorized.");
        return Err(Refusal::forbidden(why));
    }
    // Unlike most names, it may start with a digit.
    if !is_label(&id.replace(|c: char| c.is_ascii_digit(), "a")) {
        return Err(invalid("membership_id", format!("\"{id}\" is not a label of RFC 1123")));
    }
    Ok(id.to_owned())
}

fn list_memberships(tx: &Tx, call: &Call) -> Result<Value> {
    if location(&call.collection) != "-" {
        return (LIST.handler)(tx, call);
    }
    let places = super::locations::REGIONS.iter().map(|region| region.name).chain(["global"]);
    let mut found = Vec::new();
    for place in places {
        let collection = call.collection.replace("/locations/-/", &format!("/locations/{place}/"));
        for membership in tx.members(&collection)? {
            found.push(call.show(tx, membership)?);
        }
    }
    found.sort_by(|a, b| text(&a["name"]).cmp(text(&b["name"])));
    listing::computed(call, found.into_iter())
}

fn membership_rules(view: &View, membership: &mut Draft) -> Result<()> {
    let body = &mut membership.body;
    body["state"] = json!({"code": "READY"});
    body["updateTime"] = view.timestamp().into();
    let issuer = text(&body["authority"]["issuer"]).to_owned();
    if !issuer.is_empty() {
        let pool = format!("{}.svc.id.goog", membership.project.id);
        body["authority"]["workloadIdentityPool"] = pool.into();
        body["authority"]["identityProvider"] = issuer.as_str().into();
        check_issuer(&issuer, membership.old.map_or("", |old| text(&old["authority"]["issuer"])))?;
    }
    match body["endpoint"]["gkeCluster"]["resourceLink"].as_str() {
        Some(link) if membership.old.is_none() => {
            let link = link.replacen("/zones/", "/locations/", 1);
            let path = "endpoint.gkeCluster.resourceLink";
            links::resolve(view, membership.project, &[&CLUSTER], &link, path).map(drop)
        }
        _ => Ok(()),
    }
}

fn check_issuer(issuer: &str, former: &str) -> Result<()> {
    let why = if !issuer.starts_with("https://") {
        "it must start with https://"
    } else if issuer.starts_with("https://container.googleapis.com/") && issuer.contains("/zones/")
    {
        "issuer for Gke Cluster should use 'locations'"
    } else if !former.is_empty() && former != issuer {
        "it must be cleared before another is set"
    } else {
        return Ok(());
    };
    Err(invalid("authority.issuer", why))
}

fn feature_rules(view: &View, feature: &mut Draft) -> Result<()> {
    feature.body["resourceState"] = json!({"state": "ACTIVE"});
    feature.body["updateTime"] = view.timestamp().into();
    merge_settings(view, feature)?;
    match feature.body["spec"]["multiclusteringress"]["configMembership"].as_str() {
        Some(name) if feature.changes("spec") && find_membership(view, name)?.is_none() => {
            Err(invalid("config_membership", format!("Membership \"{name}\" does not exist")))
        }
        _ => Ok(()),
    }
}

fn find_membership(view: &View, named: &str) -> Result<Option<Record>> {
    let name = API.full_name(&links::relative_name(named, &Project::default()));
    Ok(view.find(&services::by_project_id(view, &name)?)?)
}

/// A write changes the settings of only the memberships that it names, and empty ones remove them.
/// Their keys name the project by number.
fn merge_settings(view: &View, feature: &mut Draft) -> Result<()> {
    let Project { id, number } = feature.project;
    let former = feature.old.map_or(&Value::Null, |old| &old[SPECS]);
    let mut specs: Map<_, _> = former.as_object().cloned().unwrap_or_default();
    let sent = unset(&mut feature.body, SPECS).unwrap_or_default();
    for (named, spec) in entries(&sent).filter(|(named, spec)| former[named] != **spec) {
        let key = named.replacen(&format!("projects/{id}/"), &format!("projects/{number}/"), 1);
        let is_own = key.starts_with(&format!("projects/{number}/"));
        if entries(spec).next().is_none() {
            specs.remove(&key);
        } else if view.is_loading() || is_own && find_membership(view, &key)?.is_some() {
            specs.insert(key, spec.clone());
        } else {
            return Err(invalid(
                &format!("membership_specs[\"{key}\"].feature_spec"),
                "does not match a current membership in this project. Keys should be in the \
                 form: projects/<project_number>/locations/{l}/memberships/{m}",
            ));
        }
    }
    if !specs.is_empty() {
        feature.body[SPECS] = specs.into();
    }
    Ok(())
}

/// Takes a membership's settings out of its fleet's features.
fn drop_settings(tx: &Tx, membership: &str) -> Result<()> {
    let Some(project) = services::project_around(tx, membership)? else { return Ok(()) };
    let key = relative(membership).replacen(
        &format!("projects/{}/", project.id),
        &format!("projects/{}/", project.number),
        1,
    );
    let features = API.full_name(&format!("projects/{}/locations/global/features", project.id));
    for feature in tx.members(&features)? {
        if feature.body[SPECS].get(&key).is_some() {
            resource::revise(tx, &FEATURE, &project, &feature, |body| {
                body[SPECS] = json!({&key: {}});
                Ok(())
            })?;
        }
    }
    Ok(())
}

/// Moves the membership that Google keeps for a cluster, given the cluster as it was and as it is.
/// Null stands for no cluster.
pub fn follow_cluster(tx: &Tx, name: &str, old: &Value, new: &Value) -> Result<()> {
    let (left, joined) = (membership_of(tx, old)?, membership_of(tx, new)?);
    if left.as_ref().map(|(_, name)| name) == joined.as_ref().map(|(_, name)| name) {
        return Ok(());
    }
    if let Some((_, membership)) = left
        && let Some(membership) = tx.peek(&membership)?
        && membership.owner.as_deref() == Some(name)
    {
        drop_settings(tx, &membership.name)?;
        resource::remove(tx, &membership.name, &membership.kind)?;
    }
    if let Some((project, membership)) = joined
        && tx.peek(&membership)?.is_none()
    {
        let mut body = json!({"endpoint": {"gkeCluster": {"resourceLink": name}}});
        if new["workloadIdentityConfig"]["workloadPool"].is_string() {
            body["authority"]["issuer"] = container::API.link(name).into();
        }
        resource::insert(tx, &MEMBERSHIP, &project, &membership, Some(name), &body)?;
    }
    Ok(())
}

/// The fleet's project, and the full name of the membership that a cluster reports.
fn membership_of(tx: &Tx, cluster: &Value) -> Result<Option<(Project, String)>> {
    let fleet = &cluster["fleet"];
    let named = text(&fleet["project"]).trim_start_matches("projects/");
    let rest = text(&fleet["membership"]).split_once("/locations/");
    let Some((_, rest)) = rest.filter(|_| !named.is_empty()) else { return Ok(None) };
    Ok(services::spring(tx, "projects", named)?.map(|project| {
        let name = API.full_name(&format!("projects/{}/locations/{rest}", project.id));
        (project, name)
    }))
}
