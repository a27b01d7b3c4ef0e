data "google_iam_policy" "whole" {
  binding {
    role    = "roles/iam.securityReviewer"
    members = local.members
  }
}

resource "google_compute_disk_iam_policy" "main" {
  name        = google_compute_disk.main["whole"].name
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_compute_region_disk_iam_policy" "main" {
  name        = google_compute_region_disk.main["whole"].name
  region      = "us-central1"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_compute_image_iam_policy" "main" {
  image       = google_compute_image.main["whole"].name
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_compute_instance_iam_policy" "main" {
  instance_name = google_compute_instance.main["whole"].name
  zone          = google_compute_instance.main["whole"].zone
  policy_data   = data.google_iam_policy.whole.policy_data
}

resource "google_compute_instance_template_iam_policy" "main" {
  name        = google_compute_instance_template.main["whole"].name
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_access_context_manager_access_policy_iam_policy" "main" {
  name        = google_access_context_manager_access_policy.whole.name
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_artifact_registry_repository_iam_policy" "main" {
  repository  = google_artifact_registry_repository.whole.name
  location    = "us-central1"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_iap_tunnel_iam_policy" "main" {
  project     = "acme-${local.names.whole}"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_iap_tunnel_instance_iam_policy" "main" {
  instance    = google_compute_instance.main["whole"].name
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_iap_web_iam_policy" "main" {
  project     = "acme-${local.names.whole}"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_iap_web_backend_service_iam_policy" "main" {
  web_backend_service = google_compute_backend_service.main["whole"].name
  policy_data         = data.google_iam_policy.whole.policy_data
}

resource "google_iap_web_type_compute_iam_policy" "main" {
  project     = "acme-${local.names.whole}"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_pubsub_subscription_iam_policy" "main" {
  subscription = google_pubsub_subscription.whole.name
  policy_data  = data.google_iam_policy.whole.policy_data
}

resource "google_pubsub_topic_iam_policy" "main" {
  topic       = google_pubsub_topic.whole.id
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_dns_managed_zone_iam_policy" "main" {
  managed_zone = google_dns_managed_zone.whole.name
  policy_data  = data.google_iam_policy.whole.policy_data
}

resource "google_iam_workload_identity_pool_iam_policy" "main" {
  workload_identity_pool_id = google_iam_workload_identity_pool.main["whole"].workload_identity_pool_id
  policy_data               = data.google_iam_policy.whole.policy_data
}

resource "google_kms_crypto_key_iam_policy" "main" {
  crypto_key_id = google_kms_crypto_key.whole.id
  policy_data   = data.google_iam_policy.whole.policy_data
}

resource "google_kms_key_ring_iam_policy" "main" {
  key_ring_id = google_kms_key_ring.main["whole"].id
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_storage_bucket_iam_policy" "main" {
  bucket      = google_storage_bucket.whole.name
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_secret_manager_secret_iam_policy" "main" {
  secret_id   = google_secret_manager_secret.main["whole"].secret_id
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_service_account_iam_policy" "main" {
  service_account_id = google_service_account.main["whole"].name
  policy_data        = data.google_iam_policy.whole.policy_data
}
