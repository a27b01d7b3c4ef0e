//! `-profile=itar`: the controls of Google's ITAR package, as far as a configuration shows them.

use serde::Serialize;
use serde_json::Value;
use terrane_access::{Ancestry, Object};
use terrane_address::Mode;

use crate::guesses::PLACEHOLDER;
use crate::json::{items, last_segment, member_of, text};
use crate::scene::{Resource, Scene};
use crate::{Finding, rules};

const LOCATIONS: [&str; 11] = [
    "us",
    "us-central1",
    "us-central2",
    "us-east1",
    "us-east4",
    "us-east5",
    "us-south1",
    "us-west1",
    "us-west2",
    "us-west3",
    "us-west4",
];
const CONSTRAINTS: [&str; 18] = [
    "compute.disableGlobalCloudArmorPolicy",
    "compute.disableGlobalLoadBalancing",
    "compute.disableGlobalSelfManagedSslCertificate",
    "compute.disableInstanceDataAccessApis",
    "compute.enableComplianceMemoryProtection",
    "compute.requireOsConfig",
    "container.restrictNoncompliantDiagnosticDataAccess",
    "gcp.resourceLocations",
    "gcp.restrictCmekCryptoKeyProjects",
    "gcp.restrictNonCmekServices",
    "gcp.restrictServiceUsage",
    "gcp.restrictTLSVersion",
    "pubsub.enforceInTransitRegions",
    "pubsub.managed.disableSubscriptionMessageTransforms",
    "pubsub.managed.disableTopicMessageTransforms",
    "spanner.assuredWorkloadsAdvancedServiceControls",
    "spanner.disableMultiRegionInstanceIfNoLocationSelected",
    "vertexai.allowOnlyITARCompliantAPIs",
];

#[derive(Serialize)]
pub struct Profile {
    pub name: &'static str,
    pub notice: &'static str,
    pub controls: Vec<Control>,
}

#[derive(Serialize)]
pub struct Control {
    pub id: &'static str,
    pub outcome: Outcome,
    pub evidence: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    NotCheckable,
}

impl Outcome {
    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::NotCheckable => "not checkable",
        }
    }
}

/// `None` for an object that the control is not about, and otherwise what is wrong with it.
type Test = fn(&Scene, &str, &Object) -> Option<Result<(), String>>;

const CONTROLS: [(&str, Test, &str); 7] = [
    ("locations", location, "Move it to a US region that gcp.resourceLocations allows."),
    ("customer-managed-keys", has_key, "Give it a Cloud KMS key in its location."),
    ("key-projects", key_project, "Use a key from a project of your own organisation."),
    ("compute-features", compute_features, "Do without it."),
    ("global-load-balancing", global_balancing, "Use the regional kind."),
    (
        "binary-authorization",
        |_, kind, it| {
            let config = &it.body["binaryAuthorization"];
            let is_on = config["enabled"] == true
                || config["evaluationMode"].as_str().is_some_and(|mode| mode.contains("ENFORCE"));
            (kind == "Cluster").then(|| unless(is_on, "It uses Binary Authorization"))
        },
        "Turn it off.",
    ),
    (
        "vpn-protocol",
        |_, kind, it| {
            (kind == "VpnTunnel").then(|| {
                unless(
                    it.body["ikeVersion"] == 1,
                    "It uses IKEv1, which offers no choice of FIPS 140-2 ciphers",
                )
            })
        },
        "Use IKEv2.",
    ),
];

const BEYOND_CONFIGURATION: [(&str, &str); 5] = [
    (
        "regional-endpoints",
        "Which endpoints clients call, and by which private access they come in.",
    ),
    (
        "operations",
        "Suspend and resume, serial output, screenshots, CSV export and executeSql are calls, not resources.",
    ),
    ("vpn-ciphers", "The ciphers that the other side of a tunnel offers."),
    ("labels-and-names", "Whether names, labels and metadata hold controlled data."),
    ("support", "Whether only US persons give support."),
];

fn unless(is_wrong: bool, fault: &str) -> Result<(), String> {
    if is_wrong { Err(fault.into()) } else { Ok(()) }
}

pub fn judge(scene: &Scene, is_complete: bool, found: &mut Vec<Finding>) -> Profile {
    let declared: Vec<_> = scene.declared_objects().collect();
    let is_partial = |id| match id {
        _ if !is_complete => true,
        "locations" | "customer-managed-keys" => !scene.unserved.is_empty(),
        "key-projects" => {
            !scene.unserved.is_empty()
                || scene.estate.assumed.iter().any(|it| it.contains("/cryptoKeys/"))
        }
        _ => scene.unserved.keys().any(|it| it.starts_with("google_compute_")),
    };
    let mut controls = Vec::new();
    for (id, test, fix) in CONTROLS {
        let (mut passed, mut evidence) = (0, Vec::new());
        let served = declared
            .iter()
            .map(|(address, kind, it)| (*address, test(scene, last_segment(kind), it)));
        let unserved = managed(scene).filter(|(_, it)| {
            id == "locations" && scene.unserved.contains_key(&*it.address.resource.type_name)
        });
        for (address, result) in
            served.chain(unserved.map(|(address, it)| (address, written_location(it))))
        {
            match result {
                Some(Ok(())) => passed += 1,
                Some(Err(fault)) => {
                    evidence.push(format!("{address}: {fault}."));
                    found.push(
                        Finding::new(
                            &rules::ITAR,
                            scene.place(address),
                            format!("{fault}, against the control {id}."),
                        )
                        .fix(fix),
                    );
                }
                None => {}
            }
        }
        evidence.dedup();
        let outcome = match (evidence.is_empty(), is_partial(id)) {
            (false, _) => Outcome::Failed,
            (true, true) => Outcome::NotCheckable,
            (true, false) => Outcome::Passed,
        };
        let rest = if outcome == Outcome::NotCheckable { "; others were not checked" } else { "" };
        evidence.push(format!("Objects that comply: {passed}{rest}."));
        controls.push(Control { id, outcome, evidence });
    }
    controls.extend([
        barred_products(scene, is_complete, found),
        folder(scene),
        constraints(scene),
    ]);
    let beyond = |(id, why): (_, &str)| Control {
        id,
        outcome: Outcome::NotCheckable,
        evidence: vec![why.into()],
    };
    controls.extend(BEYOND_CONFIGURATION.map(beyond));
    Profile {
        name: "itar",
        notice: "Passing these controls is no legal certification of ITAR compliance.",
        controls,
    }
}

fn managed<'s, 'a>(scene: &'s Scene<'a>) -> impl Iterator<Item = (&'s str, &'s Resource<'a>)> {
    let all = scene.resources.iter().filter(|(_, it)| it.address.resource.mode == Mode::Managed);
    all.map(|(address, resource)| (&**address, resource))
}

fn location(_: &Scene, kind: &str, object: &Object) -> Option<Result<(), String>> {
    let (name, body) = (&object.name, &object.body);
    let places: Vec<_> = match kind {
        "Secret" if !body["replication"]["automatic"].is_null() => {
            vec!["automatic replication".into()]
        }
        "Secret" if !body["replication"].is_null() => {
            items(&body["replication"]["userManaged"]["replicas"])
                .iter()
                .map(|it| region(text(&it["location"])))
                .collect()
        }
        "Topic" if body["messageStoragePolicy"].is_null() => return None,
        "Topic" => items(&body["messageStoragePolicy"]["allowedPersistenceRegions"])
            .iter()
            .map(|it| region(text(it)))
            .collect(),
        "Bucket" => vec![region(text(&body["location"]))],
        "DatabaseInstance" => vec![region(text(&body["region"]))],
        // An auto mode network has a subnetwork in every region.
        _ => vec![region(
            ["regions", "zones", "locations"].iter().find_map(|it| member_of(name, it))?,
        )],
    };
    let mut places = places.iter().filter(|it| *it != "global" || kind == "KeyRing");
    Some(places.try_for_each(|place| allowed(place)))
}

fn allowed(place: &str) -> Result<(), String> {
    let fault = format!("It has data in {place}, which gcp.resourceLocations does not allow");
    unless(!LOCATIONS.contains(&place), &fault)
}

fn region(zone: &str) -> String {
    let region = zone.rsplit_once('-').filter(|_| zone.matches('-').count() == 2);
    region.map_or(zone, |(region, _)| region).to_lowercase()
}

/// What the arguments of a type that the cloud does not serve show of its location.
fn written_location(resource: &Resource) -> Option<Result<(), String>> {
    let mut places = ["location", "region", "zone"].iter().map(|it| text(&resource.attributes[it]));
    let place = region(places.find(|it| !it.is_empty() && !it.contains(PLACEHOLDER))?);
    if place == "us" && resource.address.resource.type_name.starts_with("google_bigquery_") {
        return Some(Err("It lies in BigQuery's US multi-region".into()));
    }
    (place != "global").then(|| allowed(&place))
}

/// The keys of an object that needs them, each empty where there is none.
fn keys<'a>(kind: &str, body: &'a Value) -> Option<Vec<&'a str>> {
    let of_disk = |disk: &'a Value| text(&disk["diskEncryptionKey"]["kmsKeyName"]);
    let of_replica = |replica: &'a Value| text(&replica["customerManagedEncryption"]["kmsKeyName"]);
    Some(match kind {
        "Disk" => vec![of_disk(body)],
        "InstanceTemplate" => items(&body["properties"]["disks"])
            .iter()
            .filter(|it| it["type"] != "SCRATCH" && it["source"].is_null())
            .map(of_disk)
            .collect(),
        "Snapshot" => vec![text(&body["snapshotEncryptionKey"]["kmsKeyName"])],
        "Bucket" => vec![text(&body["encryption"]["defaultKmsKeyName"])],
        "Repository" | "Topic" => vec![text(&body["kmsKeyName"])],
        "DatabaseInstance" => vec![text(&body["diskEncryptionConfiguration"]["kmsKeyName"])],
        "Cluster" if body["autopilot"]["enabled"] == true => {
            vec![text(&body["autoscaling"]["autoprovisioningNodePoolDefaults"]["bootDiskKmsKey"])]
        }
        "NodePool" => vec![text(&body["config"]["bootDiskKmsKey"])],
        "Secret" => match items(&body["replication"]["userManaged"]["replicas"]) {
            [] => vec![of_replica(&body["replication"]["automatic"])],
            replicas => replicas.iter().map(of_replica).collect(),
        },
        _ => return None,
    })
}

fn has_key(scene: &Scene, kind: &str, object: &Object) -> Option<Result<(), String>> {
    // The pool speaks for the machines that GKE makes.
    let is_node = matches!(kind, "Disk" | "InstanceTemplate")
        && scene.origin(&object.name, None).is_some_and(|it| it.contains("google_container_"));
    let keys = keys(kind, &object.body).filter(|_| !is_node)?;
    Some(unless(keys.contains(&""), "It keeps data without a customer-managed key"))
}

fn key_project(scene: &Scene, kind: &str, object: &Object) -> Option<Result<(), String>> {
    let top = |name: &str| {
        Some(Ancestry::of(&scene.estate, name)).filter(|it| it.is_complete)?.names.pop()
    };
    let key = keys(kind, &object.body)?.into_iter().find(|key| !key.is_empty())?;
    let (own, theirs) = (top(&object.name)?, top(&format!("//cloudkms.googleapis.com/{key}"))?);
    Some(unless(own != theirs, "Its key lies in another organisation"))
}

fn compute_features(_: &Scene, kind: &str, object: &Object) -> Option<Result<(), String>> {
    let body = object.body.get("properties").unwrap_or(&object.body);
    let machine = last_segment(text(&body["machineType"]));
    let has_serial_port = |it: &Value| {
        it["key"] == "serial-port-enable"
            && ["true", "1"].contains(&&*text(&it["value"]).to_lowercase())
    };
    let faults = [
        (machine.starts_with("c3-"), "It is a C3 machine"),
        (machine.ends_with("-metal"), "It is a bare metal machine"),
        (items(&body["disks"]).iter().any(|it| it["type"] == "SCRATCH"), "It has a local SSD"),
        (
            body["multiWriter"] == true || body["accessMode"] == "READ_WRITE_MANY",
            "It is a multi-writer disk",
        ),
        (
            items(&body["metadata"]["items"]).iter().any(has_serial_port),
            "Its serial port is enabled",
        ),
    ];
    matches!(kind, "Instance" | "InstanceTemplate" | "Disk")
        .then(|| faults.iter().try_for_each(|(is_wrong, fault)| unless(*is_wrong, fault)))
}

fn global_balancing(_: &Scene, kind: &str, object: &Object) -> Option<Result<(), String>> {
    let fault = match kind {
        // An endpoint for Google's APIs is global, and is no load balancer.
        "ForwardingRule"
            if !text(&object.body["target"]).contains('/')
                && object.body["backendService"].is_null() =>
        {
            return None;
        }
        "ForwardingRule" | "BackendService" | "BackendBucket" => {
            "It is part of a global load balancer"
        }
        "SecurityPolicy" => "It is a global Cloud Armor policy",
        "SslCertificate" if object.body["type"] != "MANAGED" => {
            "It is a global self-managed certificate"
        }
        _ => return None,
    };
    Some(unless(object.name.contains("/global/"), fault))
}

fn barred_product(resource: &Resource) -> Option<&'static str> {
    let attributes = &resource.attributes;
    let has = |list: &str, block: &str| {
        items(&attributes[list]).iter().any(|it| !items(&it[block]).is_empty())
    };
    let kind = resource.address.resource.type_name.strip_prefix("google_")?;
    let products = [
        (kind.starts_with("cloudfunctions") && kind.ends_with("_function"), "Cloud Run functions"),
        (
            kind == "eventarc_trigger" && has("destination", "cloud_run_service"),
            "Eventarc triggers for Cloud Run",
        ),
        (kind == "monitoring_uptime_check_config", "uptime checks"),
        (
            kind == "monitoring_alert_policy" && has("conditions", "condition_matched_log"),
            "log-based alerts",
        ),
        (kind.starts_with("vmwareengine_"), "VMware Engine"),
        (kind.starts_with("binary_authorization_"), "Binary Authorization"),
    ];
    products.into_iter().find_map(|(is_it, name)| is_it.then_some(name))
}

fn barred_products(scene: &Scene, is_complete: bool, found: &mut Vec<Finding>) -> Control {
    let mut evidence = Vec::new();
    for (address, name) in
        managed(scene).filter_map(|(address, it)| Some((address, barred_product(it)?)))
    {
        evidence.push(format!("{address}: {name}."));
        let message = format!("The package bars {name}, by the control barred-products.");
        found.push(Finding::new(&rules::ITAR, scene.place(address), message).fix("Do without it."));
    }
    let outcome = match evidence.is_empty() {
        false => Outcome::Failed,
        true if is_complete => Outcome::Passed,
        true => Outcome::NotCheckable,
    };
    evidence.push(
        "Sought: Cloud Run functions, Eventarc triggers for Cloud Run, uptime checks, log-based \
         alerts, VMware Engine and Binary Authorization."
            .into(),
    );
    Control { id: "barred-products", outcome, evidence }
}

fn folder(scene: &Scene) -> Control {
    let workload = scene.resources.iter().find(|(_, it)| {
        &*it.address.resource.type_name == "google_assured_workloads_workload"
            && it.attributes["compliance_regime"] == "ITAR"
    });
    let evidence = match workload {
        Some((address, _)) => format!(
            "{address} makes an ITAR folder. Whether the projects lie in it was not checked."
        ),
        None => {
            "The configuration makes no Assured Workloads folder. Its projects must lie in one."
                .into()
        }
    };
    Control {
        id: "assured-workloads-folder",
        outcome: Outcome::NotCheckable,
        evidence: vec![evidence],
    }
}

/// The folder sets them, so a configuration that does not is not at fault.
fn constraints(scene: &Scene) -> Control {
    let policies = scene.estate.all("orgpolicy.googleapis.com/GoogleCloudOrgpolicyV2Policy");
    let set: Vec<_> = policies.map(|it| last_segment(&it.name)).collect();
    let (here, elsewhere): (Vec<&str>, Vec<&str>) =
        CONSTRAINTS.iter().partition(|it| set.contains(it));
    let listed = |what, names: Vec<&str>| {
        (!names.is_empty()).then(|| format!("{what}: {}.", names.join(", ")))
    };
    let evidence = [listed("Set here", here), listed("Left to the folder", elsewhere)];
    Control {
        id: "organisation-policies",
        outcome: Outcome::NotCheckable,
        evidence: evidence.into_iter().flatten().collect(),
    }
}
