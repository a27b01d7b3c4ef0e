locals {
  role    = local.replaced ? "roles/viewer" : "roles/browser"
  members = local.updated ? ["user:ada@example.com"] : ["user:ada@example.com", "group:ops@example.com"]
}

data "google_iam_policy" "whole" {
  binding {
    role    = "roles/viewer"
    members = local.members
  }
}

resource "google_tags_tag_key" "main" {
  for_each    = toset(["parts", "whole"])
  parent      = "organizations/${local.org_id}"
  short_name  = each.key == "whole" ? "whole-${local.suffix}" : each.key
  description = local.updated ? "Updated" : null
}

resource "google_tags_tag_value" "main" {
  for_each    = google_tags_tag_key.main
  parent      = each.value.id
  short_name  = "main"
  description = local.updated ? "Updated" : null
}

resource "google_project_iam_member" "main" {
  project = "acme-app"
  role    = "roles/iam.securityReviewer"
  member  = "user:${local.suffix}@example.com"
}

resource "google_project_iam_binding" "main" {
  project = "acme-app"
  role    = local.role
  members = local.members
}

resource "google_project_iam_policy" "main" {
  project     = "acme-whole-${local.suffix}"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_project_iam_audit_config" "main" {
  project = "acme-audited-${local.suffix}"
  service = "allServices"
  audit_log_config {
    log_type         = "DATA_READ"
    exempted_members = local.members
  }
}

resource "google_folder_iam_member" "main" {
  folder = "folders/4242"
  role   = "roles/iam.securityReviewer"
  member = "user:${local.suffix}@example.com"
}

resource "google_folder_iam_binding" "main" {
  folder  = "folders/4242"
  role    = local.role
  members = local.members
}

resource "google_folder_iam_policy" "main" {
  folder      = local.replaced ? "folders/2" : "folders/1"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_folder_iam_audit_config" "main" {
  folder  = local.replaced ? "folders/4" : "folders/3"
  service = "allServices"
  audit_log_config {
    log_type         = "DATA_READ"
    exempted_members = local.members
  }
}

resource "google_organization_iam_member" "main" {
  org_id = local.org_id
  role   = "roles/iam.securityReviewer"
  member = "user:${local.suffix}@example.com"
}

resource "google_organization_iam_binding" "main" {
  org_id  = local.org_id
  role    = local.role
  members = local.members
}

resource "google_organization_iam_policy" "main" {
  org_id      = local.replaced ? "2" : "1"
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_organization_iam_audit_config" "main" {
  org_id  = local.replaced ? "4" : "3"
  service = "allServices"
  audit_log_config {
    log_type         = "DATA_READ"
    exempted_members = local.members
  }
}

resource "google_billing_account_iam_member" "main" {
  billing_account_id = "AAAAAA-BBBBBB-CCCCCC"
  role               = "roles/iam.securityReviewer"
  member             = "user:${local.suffix}@example.com"
}

resource "google_billing_account_iam_binding" "main" {
  billing_account_id = "AAAAAA-BBBBBB-CCCCCC"
  role               = local.role
  members            = local.members
}

resource "google_billing_account_iam_policy" "main" {
  billing_account_id = local.replaced ? "AAAAAA-BBBBBB-000002" : "AAAAAA-BBBBBB-000001"
  policy_data        = data.google_iam_policy.whole.policy_data
}

resource "google_tags_tag_key_iam_member" "main" {
  tag_key = google_tags_tag_key.main["parts"].name
  role    = "roles/iam.securityReviewer"
  member  = "user:${local.suffix}@example.com"
}

resource "google_tags_tag_key_iam_binding" "main" {
  tag_key = google_tags_tag_key.main["parts"].name
  role    = local.role
  members = local.members
}

resource "google_tags_tag_key_iam_policy" "main" {
  tag_key     = google_tags_tag_key.main["whole"].id
  policy_data = data.google_iam_policy.whole.policy_data
}

resource "google_tags_tag_value_iam_member" "main" {
  tag_value = google_tags_tag_value.main["parts"].id
  role      = "roles/iam.securityReviewer"
  member    = "user:${local.suffix}@example.com"
}

resource "google_tags_tag_value_iam_binding" "main" {
  tag_value = google_tags_tag_value.main["parts"].id
  role      = local.role
  members   = local.members
}

resource "google_tags_tag_value_iam_policy" "main" {
  tag_value   = google_tags_tag_value.main["whole"].name
  policy_data = data.google_iam_policy.whole.policy_data
}

data "google_billing_account" "main" {
  billing_account = "AAAAAA-BBBBBB-CCCCCC"
}
