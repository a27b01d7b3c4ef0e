locals {
  org_id = "123456789012"
  suffix = local.replaced ? "b" : "a"
}

resource "google_service_account" "main" {
  account_id   = "worker-${local.suffix}"
  display_name = local.updated ? "Renamed" : "Worker"
}

resource "google_service_account_key" "by_name" {
  service_account_id = google_service_account.main.name
}

resource "google_service_account_key" "by_email" {
  service_account_id = google_service_account.main.email
  public_key_type    = "TYPE_RAW_PUBLIC_KEY"
  keepers            = { rotation = local.suffix }
}

resource "google_project_iam_custom_role" "main" {
  role_id     = "reader_${local.suffix}"
  title       = local.updated ? "Renamed" : "Reader"
  description = local.updated ? null : "Reads"
  permissions = local.updated ? ["storage.objects.get"] : ["storage.objects.list", "storage.objects.get"]
  stage       = local.updated ? "BETA" : null
}

resource "google_organization_iam_custom_role" "main" {
  org_id      = local.org_id
  role_id     = "viewer_${local.suffix}"
  title       = "Viewer"
  permissions = data.google_iam_role.viewer.included_permissions
  stage       = local.updated ? "DISABLED" : "BETA"
}

resource "google_iam_workload_identity_pool" "main" {
  workload_identity_pool_id = "builds-${local.suffix}"
  display_name              = local.updated ? "Renamed" : "Builds"
  description               = local.updated ? null : "For builds"
  disabled                  = !local.updated
}

resource "google_iam_workload_identity_pool" "trust" {
  workload_identity_pool_id = "trust"
  mode                      = "TRUST_DOMAIN"
  inline_certificate_issuance_config {
    ca_pools = { us-central1 = "projects/acme-app/locations/us-central1/caPools/main" }
    lifetime = local.updated ? "172800s" : null
  }
  inline_trust_config {
    additional_trust_bundles {
      trust_domain = local.updated ? "example.net" : "example.com"
      trust_anchors {
        pem_certificate = "certificate"
      }
    }
  }
  attestation_rules {
    google_cloud_resource = "//run.googleapis.com/projects/1/type/${local.updated ? "Job" : "Service"}/*"
  }
}

resource "google_iam_workload_identity_pool_provider" "oidc" {
  workload_identity_pool_id          = google_iam_workload_identity_pool.main.workload_identity_pool_id
  workload_identity_pool_provider_id = "github"
  display_name                       = local.updated ? null : "GitHub"
  attribute_condition                = "assertion.repository_owner == '${local.updated ? "acme" : "old"}'"
  attribute_mapping = merge(
    { "google.subject" = "assertion.sub" },
    local.updated ? {} : { "attribute.repository" = "assertion.repository" },
  )
  oidc {
    issuer_uri        = "https://token.actions.githubusercontent.com"
    allowed_audiences = local.updated ? null : ["https://example.com"]
  }
}

resource "google_iam_workload_identity_pool_provider" "aws" {
  workload_identity_pool_id          = google_iam_workload_identity_pool.main.workload_identity_pool_id
  workload_identity_pool_provider_id = "amazon"
  disabled                           = local.updated
  aws {
    account_id = local.updated ? "999999999999" : "111111111111"
  }
}

data "google_iam_role" "viewer" {
  name = "roles/storage.objectViewer"
}

data "google_iam_testable_permissions" "unsupported" {
  full_resource_name   = "//cloudresourcemanager.googleapis.com/projects/acme-app"
  custom_support_level = "NOT_SUPPORTED"
}

data "google_service_account" "main" {
  account_id = google_service_account.main.email
  depends_on = [google_service_account.main]
}

data "google_client_openid_userinfo" "me" {}
