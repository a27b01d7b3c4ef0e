data "google_compute_disk_iam_policy" "main" {
  name       = google_compute_disk.main["whole"].name
  depends_on = [google_compute_disk_iam_policy.main]
}

data "google_compute_region_disk_iam_policy" "main" {
  name       = google_compute_region_disk.main["whole"].name
  region     = "us-central1"
  depends_on = [google_compute_region_disk_iam_policy.main]
}

data "google_compute_image_iam_policy" "main" {
  image      = google_compute_image.main["whole"].name
  depends_on = [google_compute_image_iam_policy.main]
}

data "google_compute_instance_iam_policy" "main" {
  instance_name = google_compute_instance.main["whole"].name
  zone          = google_compute_instance.main["whole"].zone
  depends_on    = [google_compute_instance_iam_policy.main]
}

data "google_compute_instance_template_iam_policy" "main" {
  name       = google_compute_instance_template.main["whole"].name
  depends_on = [google_compute_instance_template_iam_policy.main]
}

data "google_access_context_manager_access_policy_iam_policy" "main" {
  name       = google_access_context_manager_access_policy.whole.name
  depends_on = [google_access_context_manager_access_policy_iam_policy.main]
}

data "google_artifact_registry_repository_iam_policy" "main" {
  repository = google_artifact_registry_repository.whole.name
  location   = "us-central1"
  depends_on = [google_artifact_registry_repository_iam_policy.main]
}

data "google_iap_tunnel_iam_policy" "main" {
  project    = "acme-${local.names.whole}"
  depends_on = [google_iap_tunnel_iam_policy.main]
}

data "google_iap_tunnel_instance_iam_policy" "main" {
  instance   = google_compute_instance.main["whole"].name
  depends_on = [google_iap_tunnel_instance_iam_policy.main]
}

data "google_iap_web_iam_policy" "main" {
  project    = "acme-${local.names.whole}"
  depends_on = [google_iap_web_iam_policy.main]
}

data "google_iap_web_backend_service_iam_policy" "main" {
  web_backend_service = google_compute_backend_service.main["whole"].name
  depends_on          = [google_iap_web_backend_service_iam_policy.main]
}

data "google_iap_web_type_compute_iam_policy" "main" {
  project    = "acme-${local.names.whole}"
  depends_on = [google_iap_web_type_compute_iam_policy.main]
}

data "google_pubsub_schema_iam_policy" "main" {
  schema     = google_pubsub_schema.main.name
  depends_on = [google_pubsub_schema_iam_member.main, google_pubsub_schema_iam_binding.main]
}

data "google_pubsub_subscription_iam_policy" "main" {
  subscription = google_pubsub_subscription.whole.name
  depends_on   = [google_pubsub_subscription_iam_policy.main]
}

data "google_pubsub_topic_iam_policy" "main" {
  topic      = google_pubsub_topic.whole.id
  depends_on = [google_pubsub_topic_iam_policy.main]
}

data "google_dns_managed_zone_iam_policy" "main" {
  managed_zone = google_dns_managed_zone.whole.name
  depends_on   = [google_dns_managed_zone_iam_policy.main]
}

data "google_iam_workload_identity_pool_iam_policy" "main" {
  workload_identity_pool_id = google_iam_workload_identity_pool.main["whole"].workload_identity_pool_id
  depends_on                = [google_iam_workload_identity_pool_iam_policy.main]
}

data "google_kms_crypto_key_iam_policy" "main" {
  crypto_key_id = google_kms_crypto_key.whole.id
  depends_on    = [google_kms_crypto_key_iam_policy.main]
}

data "google_kms_key_ring_iam_policy" "main" {
  key_ring_id = google_kms_key_ring.main["whole"].id
  depends_on  = [google_kms_key_ring_iam_policy.main]
}

data "google_storage_bucket_iam_policy" "main" {
  bucket     = google_storage_bucket.whole.name
  depends_on = [google_storage_bucket_iam_policy.main]
}

data "google_secret_manager_secret_iam_policy" "main" {
  secret_id  = google_secret_manager_secret.main["whole"].secret_id
  depends_on = [google_secret_manager_secret_iam_policy.main]
}

data "google_service_account_iam_policy" "main" {
  service_account_id = google_service_account.main["whole"].name
  depends_on         = [google_service_account_iam_policy.main]
}

data "google_compute_subnetwork_iam_policy" "main" {
  subnetwork = google_compute_subnetwork.main.name
  depends_on = [google_compute_subnetwork_iam_member.main]
}

data "google_billing_account_iam_policy" "main" {
  billing_account_id = "AAAAAA-BBBBBB-CCCCCC"
  depends_on         = [google_billing_account_iam_member.main]
}

data "google_folder_iam_policy" "main" {
  folder     = "folders/4242"
  depends_on = [google_folder_iam_member.main]
}

data "google_organization_iam_policy" "main" {
  org_id     = "1"
  depends_on = [google_organization_iam_member.main]
}

data "google_project_iam_policy" "main" {
  project    = "acme-read"
  depends_on = [google_project_iam_member.main]
}

data "google_tags_tag_key_iam_policy" "main" {
  tag_key    = google_tags_tag_key.main.name
  depends_on = [google_tags_tag_key_iam_member.main]
}

data "google_tags_tag_value_iam_policy" "main" {
  tag_value  = google_tags_tag_value.main.id
  depends_on = [google_tags_tag_value_iam_member.main]
}
