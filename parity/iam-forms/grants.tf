locals {
  role    = local.replaced ? "roles/viewer" : "roles/browser"
  member  = "user:${local.suffix}@example.com"
  members = local.updated ? ["user:ada@example.com"] : ["user:ada@example.com", "group:ops@example.com"]
}

resource "google_compute_disk_iam_member" "main" {
  name   = google_compute_disk.main["parts"].name
  role   = "roles/iam.securityReviewer"
  member = local.member
}

resource "google_compute_disk_iam_binding" "main" {
  name    = google_compute_disk.main["parts"].name
  role    = local.role
  members = local.members
}

resource "google_compute_region_disk_iam_member" "main" {
  name   = google_compute_region_disk.main["parts"].name
  region = "us-central1"
  role   = "roles/iam.securityReviewer"
  member = local.member
}

resource "google_compute_region_disk_iam_binding" "main" {
  name    = google_compute_region_disk.main["parts"].name
  region  = "us-central1"
  role    = local.role
  members = local.members
}

resource "google_compute_image_iam_member" "main" {
  image  = google_compute_image.main["parts"].name
  role   = "roles/iam.securityReviewer"
  member = local.member
}

resource "google_compute_image_iam_binding" "main" {
  image   = google_compute_image.main["parts"].name
  role    = local.role
  members = local.members
}

resource "google_compute_instance_iam_binding" "main" {
  instance_name = google_compute_instance.main["parts"].name
  zone          = google_compute_instance.main["parts"].zone
  role          = local.role
  members       = local.members
}

resource "google_compute_instance_template_iam_member" "main" {
  name   = google_compute_instance_template.main["parts"].name
  role   = "roles/iam.securityReviewer"
  member = local.member
}

resource "google_compute_instance_template_iam_binding" "main" {
  name    = google_compute_instance_template.main["parts"].name
  role    = local.role
  members = local.members
}

resource "google_access_context_manager_access_policy_iam_binding" "main" {
  name    = google_access_context_manager_access_policy.parts.name
  role    = local.role
  members = local.members
}

resource "google_iap_tunnel_iam_binding" "main" {
  project = "acme-app"
  role    = local.role
  members = local.members
}

resource "google_iap_tunnel_instance_iam_member" "main" {
  instance = google_compute_instance.main["parts"].name
  role     = "roles/iam.securityReviewer"
  member   = local.member
}

resource "google_iap_web_iam_member" "main" {
  project = "acme-app"
  role    = "roles/iam.securityReviewer"
  member  = local.member
}

resource "google_iap_web_backend_service_iam_binding" "main" {
  web_backend_service = google_compute_backend_service.main["parts"].name
  role                = local.role
  members             = local.members
}

resource "google_iap_web_type_compute_iam_binding" "main" {
  project = "acme-app"
  role    = local.role
  members = local.members
}

resource "google_pubsub_schema_iam_member" "main" {
  schema = google_pubsub_schema.main.name
  role   = "roles/iam.securityReviewer"
  member = local.member
}

resource "google_pubsub_schema_iam_binding" "main" {
  schema  = google_pubsub_schema.main.name
  role    = local.role
  members = local.members
}

resource "google_iam_workload_identity_pool_iam_member" "main" {
  workload_identity_pool_id = google_iam_workload_identity_pool.main["parts"].workload_identity_pool_id
  role                      = "roles/iam.securityReviewer"
  member                    = local.member
}

resource "google_iam_workload_identity_pool_iam_binding" "main" {
  workload_identity_pool_id = google_iam_workload_identity_pool.main["parts"].workload_identity_pool_id
  role                      = local.role
  members                   = local.members
}

resource "google_kms_key_ring_iam_binding" "main" {
  key_ring_id = google_kms_key_ring.main["parts"].id
  role        = local.role
  members     = local.members
}

resource "google_secret_manager_secret_iam_member" "main" {
  secret_id = google_secret_manager_secret.main["parts"].secret_id
  role      = "roles/iam.securityReviewer"
  member    = local.member
}

resource "google_secret_manager_secret_iam_binding" "main" {
  secret_id = google_secret_manager_secret.main["parts"].secret_id
  role      = local.role
  members   = local.members
}

resource "google_service_account_iam_member" "main" {
  service_account_id = google_service_account.main["parts"].name
  role               = "roles/iam.securityReviewer"
  member             = local.member
}

resource "google_service_account_iam_binding" "main" {
  service_account_id = google_service_account.main["parts"].name
  role               = local.role
  members            = local.members
}

resource "google_compute_subnetwork_iam_member" "main" {
  subnetwork = google_compute_subnetwork.main.name
  role       = "roles/iam.securityReviewer"
  member     = local.member
}

resource "google_billing_account_iam_member" "main" {
  billing_account_id = "AAAAAA-BBBBBB-CCCCCC"
  role               = "roles/iam.securityReviewer"
  member             = local.member
}

resource "google_folder_iam_member" "main" {
  folder = "folders/4242"
  role   = "roles/iam.securityReviewer"
  member = local.member
}

resource "google_organization_iam_member" "main" {
  org_id = "1"
  role   = "roles/iam.securityReviewer"
  member = local.member
}

resource "google_project_iam_member" "main" {
  project = "acme-read"
  role    = "roles/iam.securityReviewer"
  member  = local.member
}

resource "google_tags_tag_key_iam_member" "main" {
  tag_key = google_tags_tag_key.main.name
  role    = "roles/iam.securityReviewer"
  member  = local.member
}

resource "google_tags_tag_value_iam_member" "main" {
  tag_value = google_tags_tag_value.main.id
  role      = "roles/iam.securityReviewer"
  member    = local.member
}
