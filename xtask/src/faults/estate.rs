//! The configuration that is applied, and how to know its objects in a cloud and in a state.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use super::site::Place;

pub const PROJECT: &str = "acme-app";
/// What the name of each object of ours starts with.
const OURS: &str = "x-";

/// A new GENERATION replaces an object, and a new REVISION updates it.
const BLOCKS: [&str; 9] = [
    r#"resource "google_pubsub_topic" "t" {
  for_each = toset(["it's \"$(odd)\""])
  name     = "x-topic-GENERATION"
  labels   = { revision = "REVISION" }
  lifecycle { create_before_destroy = true }
}"#,
    r#"resource "google_storage_bucket" "b" {
  name     = "x-bucket-GENERATION"
  location = "US"
  labels   = { revision = "REVISION" }
}"#,
    r#"resource "google_secret_manager_secret" "s" {
  secret_id = "x-secret"
  labels    = { revision = "REVISION" }
  replication {
    auto {}
  }
}"#,
    r#"resource "google_secret_manager_secret_version" "v" {
  secret      = google_secret_manager_secret.s.id
  secret_data = "GENERATION"
}"#,
    r#"resource "google_compute_network" "n" {
  name                    = "x-network"
  auto_create_subnetworks = false
  routing_mode            = ["REGIONAL", "GLOBAL"][REVISION % 2]
}"#,
    r#"resource "google_compute_subnetwork" "s" {
  name                     = "x-subnet"
  network                  = google_compute_network.n.id
  ip_cidr_range            = "10.GENERATION.0.0/24"
  private_ip_google_access = REVISION % 2 == 1
  timeouts { create = "1s" }
}"#,
    r#"resource "google_compute_firewall" "f" {
  name          = "x-firewall-GENERATION"
  network       = google_compute_network.n.id
  source_ranges = [google_compute_subnetwork.s.ip_cidr_range]
  allow {
    protocol = "tcp"
    ports    = ["8REVISION"]
  }
}"#,
    r#"resource "google_service_account" "a" {
  account_id   = "x-account-GENERATION"
  display_name = "Revision REVISION"
}"#,
    r#"resource "google_project_iam_member" "m" {
  project = google_service_account.a.project
  role    = "roles/viewer"
  member  = "user:x-user-GENERATION@example.com"
}"#,
];
/// After these the official plugin sleeps.
const QUICK_BLOCKS: usize = 4;

/// Calls to a plugin at both ends of a run.
const PLUGIN_BLOCKS: &str = r#"resource "random_id" "first" {
  count       = 3
  byte_length = 4
  keepers     = { step = STEP }
}
resource "terraform_data" "middle" {
  input      = random_id.first[*].hex
  depends_on = [google_compute_firewall.f]
}
resource "random_id" "last" {
  count       = 3
  byte_length = 4
  keepers     = { first = terraform_data.middle.output[count.index] }
}"#;

pub struct Estate {
    place: Place,
    has_plugin: bool,
    step: u32,
    /// The generation and the revision of each block.
    versions: Vec<(u32, u32)>,
}

impl Estate {
    pub fn new(place: Place, needs_plugin: bool) -> Self {
        let is_official = place == Place::Official;
        let versions = vec![(0, 0); if is_official { QUICK_BLOCKS } else { BLOCKS.len() }];
        Self { place, has_plugin: needs_plugin && !is_official, step: 0, versions }
    }

    /// The first block always changes.
    pub fn change(&mut self, rng: &mut Rng) {
        self.step += 1;
        for (index, (generation, revision)) in self.versions.iter_mut().enumerate() {
            *generation += u32::from(rng.bool());
            *revision += u32::from(rng.bool() || index == 0);
        }
    }

    pub fn text(&self) -> String {
        let mut text = format!(
            "provider \"google\" {{\n  project = {PROJECT:?}\n  region  = \"us-central1\"\n}}\n"
        );
        if self.place == Place::Bucket {
            text += "terraform {\n  backend \"gcs\" { bucket = \"states\" }\n}\n";
        }
        for (block, (generation, revision)) in BLOCKS.iter().zip(&self.versions) {
            let block = block.replace("GENERATION", &generation.to_string());
            text += &(block.replace("REVISION", &revision.to_string()) + "\n");
        }
        if self.has_plugin {
            text += &(PLUGIN_BLOCKS.replace("STEP", &self.step.to_string()) + "\n");
        }
        text
    }
}

/// The end of an object's name, from the part that we chose.
fn mark(name: &str) -> Option<String> {
    let name = format!("/{name}");
    name.find(&format!("/{OURS}")).map(|slash| name[slash + 1..].to_owned())
}

fn text(json: &Value) -> &str {
    json.as_str().unwrap_or_default()
}

fn each(json: &Value) -> impl Iterator<Item = &Value> {
    json.as_array().into_iter().flatten()
}

/// Our objects among those of `cloud list -json`.
pub fn in_cloud(objects: &Value) -> BTreeSet<String> {
    let marks = |object: &Value| match &object["body"] {
        policy if text(&object["kind"]).ends_with("/Policy") => {
            let members = each(&policy["bindings"]).flat_map(|binding| each(&binding["members"]));
            members.filter_map(|member| mark(text(member).strip_prefix("user:")?)).collect()
        }
        version if version["state"] == "DESTROYED" => Vec::new(),
        _ => Vec::from_iter(mark(text(&object["name"]))),
    };
    each(objects).flat_map(marks).collect()
}

pub fn in_state(state: &Value) -> BTreeSet<String> {
    let objects = each(&state["resources"]).flat_map(|resource| each(&resource["instances"]));
    objects.filter_map(|it| mark(&text(&it["attributes"]["id"]).replace("user:", ""))).collect()
}

/// The id of a secret's version, which Google chose and only a look at the cloud can tell.
pub fn id_by_hand(mark: &str) -> Option<String> {
    mark.contains("/versions/").then(|| format!("projects/{PROJECT}/secrets/{mark}"))
}
