locals {
  role    = local.replaced ? "roles/viewer" : "roles/browser"
  member  = "user:${local.suffix}@example.com"
  members = local.updated ? ["user:ada@example.com"] : ["user:ada@example.com", "group:ops@example.com"]
}

data "google_iam_policy" "whole" {
  binding {
    role    = "roles/viewer"
    members = local.members
  }
}

resource "google_gke_hub_membership_iam_member" "main" {
  membership_id = google_gke_hub_membership.parts.membership_id
  location      = google_gke_hub_membership.parts.location
  role          = "roles/iam.securityReviewer"
  member        = local.member
}

resource "google_gke_hub_membership_iam_binding" "main" {
  membership_id = google_gke_hub_membership.parts.membership_id
  location      = google_gke_hub_membership.parts.location
  role          = local.role
  members       = local.members
}

resource "google_gke_hub_feature_iam_member" "main" {
  name     = google_gke_hub_feature.parts.name
  location = google_gke_hub_feature.parts.location
  role     = "roles/iam.securityReviewer"
  member   = local.member
}

resource "google_gke_hub_feature_iam_binding" "main" {
  name     = google_gke_hub_feature.parts.name
  location = google_gke_hub_feature.parts.location
  role     = local.role
  members  = local.members
}

resource "google_gke_hub_membership_iam_policy" "main" {
  membership_id = google_gke_hub_membership.whole.membership_id
  location      = google_gke_hub_membership.whole.location
  policy_data   = data.google_iam_policy.whole.policy_data
}

resource "google_gke_hub_feature_iam_policy" "main" {
  name        = google_gke_hub_feature.whole.name
  location    = google_gke_hub_feature.whole.location
  policy_data = data.google_iam_policy.whole.policy_data
}

data "google_gke_hub_membership_iam_policy" "main" {
  membership_id = google_gke_hub_membership.whole.membership_id
  location      = google_gke_hub_membership.whole.location
  depends_on    = [google_gke_hub_membership_iam_policy.main]
}

data "google_gke_hub_feature_iam_policy" "main" {
  name       = google_gke_hub_feature.whole.name
  location   = google_gke_hub_feature.whole.location
  depends_on = [google_gke_hub_feature_iam_policy.main]
}
