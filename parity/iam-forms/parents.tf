# Most kinds have two objects: `parts` takes members and bindings, and `whole` takes a policy.

locals {
  suffix = local.replaced ? "b" : "a"
  names  = { parts = "parts", whole = "whole-${local.suffix}" }
}

resource "google_compute_disk" "main" {
  for_each = local.names
  name     = "disk-${each.value}"
  size     = 10
}

resource "google_compute_region_disk" "main" {
  for_each      = local.names
  name          = each.value
  size          = 200
  replica_zones = ["us-central1-a", "us-central1-b"]
}

resource "google_compute_image" "main" {
  for_each    = local.names
  name        = each.value
  source_disk = google_compute_disk.main["parts"].id
}

resource "google_compute_instance" "main" {
  for_each     = local.names
  name         = each.value
  machine_type = "e2-small"
  boot_disk {
    initialize_params { image = "debian-cloud/debian-12" }
  }
  network_interface { network = "default" }
}

resource "google_compute_instance_template" "main" {
  for_each     = local.names
  name         = each.value
  machine_type = "e2-small"
  disk { source_image = "debian-cloud/debian-12" }
  network_interface { network = "default" }
}

resource "google_compute_backend_service" "main" {
  for_each = local.names
  name     = each.value
}

resource "google_compute_subnetwork" "main" {
  name          = "main-${local.suffix}"
  network       = "default"
  ip_cidr_range = "10.1.0.0/24"
}

resource "google_access_context_manager_access_policy" "parts" {
  parent = "organizations/1"
  title  = "Parts"
}

resource "google_access_context_manager_access_policy" "whole" {
  parent = local.replaced ? "organizations/3" : "organizations/2"
  title  = "Whole"
}

resource "google_artifact_registry_repository" "whole" {
  repository_id = local.names.whole
  location      = "us-central1"
  format        = "DOCKER"
}

resource "google_pubsub_schema" "main" {
  name       = "main-${local.suffix}"
  type       = "AVRO"
  definition = jsonencode({ type = "record", name = "Event", fields = [] })
}

resource "google_pubsub_topic" "whole" {
  name = local.names.whole
}

resource "google_pubsub_subscription" "whole" {
  name  = local.names.whole
  topic = google_pubsub_topic.whole.id
}

resource "google_dns_managed_zone" "whole" {
  name     = local.names.whole
  dns_name = "${local.suffix}.acme-app.dev."
}

resource "google_iam_workload_identity_pool" "main" {
  for_each                  = local.names
  workload_identity_pool_id = each.value
}

resource "google_kms_key_ring" "main" {
  for_each = local.names
  name     = each.value
  location = "us-central1"
}

resource "google_kms_crypto_key" "whole" {
  name     = local.names.whole
  key_ring = google_kms_key_ring.main["parts"].id
}

resource "google_storage_bucket" "whole" {
  name                        = "acme-${local.names.whole}"
  location                    = "US"
  uniform_bucket_level_access = true
}

resource "google_secret_manager_secret" "main" {
  for_each  = local.names
  secret_id = each.value
  replication {
    auto {}
  }
}

resource "google_service_account" "main" {
  for_each   = local.names
  account_id = "account-${each.value}"
}

resource "google_tags_tag_key" "main" {
  parent     = "organizations/1"
  short_name = "main-${local.suffix}"
}

resource "google_tags_tag_value" "main" {
  parent     = google_tags_tag_key.main.id
  short_name = "main"
}
