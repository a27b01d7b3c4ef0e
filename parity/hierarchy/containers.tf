locals {
  org_id       = "123456789012"
  organization = "organizations/${local.org_id}"
  billing      = "AAAAAA-BBBBBB-CCCCCC"
  suffix       = local.replaced ? "b" : "a"
}

resource "google_folder" "top" {
  display_name        = local.updated ? "Top renamed" : "Top"
  parent              = local.organization
  deletion_protection = false
}

resource "google_folder" "moved" {
  display_name        = "Moved"
  parent              = local.updated ? google_folder.top.name : "folders/4242"
  deletion_protection = false
}

resource "google_folder" "tagged" {
  display_name        = "Tagged"
  parent              = local.organization
  deletion_protection = false
  tags                = local.replaced ? { (google_tags_tag_key.env.id) = google_tags_tag_value.dev.id } : null
}

resource "google_project" "main" {
  project_id          = "acme-main"
  name                = local.updated ? "Main renamed" : "Main"
  org_id              = local.updated ? null : local.org_id
  folder_id           = local.updated ? google_folder.top.name : null
  billing_account     = local.updated ? "DDDDDD-EEEEEE-FFFFFF" : local.billing
  auto_create_network = false
  deletion_policy     = "DELETE"
  labels              = local.updated ? { env = "prod" } : { env = "dev", team = "web" }
}

resource "google_project" "bare" {
  project_id      = "acme-bare-${local.suffix}"
  name            = "Bare"
  billing_account = local.updated ? null : local.billing
  deletion_policy = "DELETE"
}

resource "google_project_service" "kept" {
  project                    = google_project.main.project_id
  service                    = "iam.googleapis.com"
  disable_dependent_services = local.updated
}

resource "google_project_service" "disabled" {
  project            = google_project.main.id
  service            = local.replaced ? "cloudkms.googleapis.com" : "secretmanager.googleapis.com"
  disable_on_destroy = true
}

resource "google_project_default_service_accounts" "main" {
  project        = google_project.main.project_id
  action         = local.replaced ? "DELETE" : "DISABLE"
  restore_policy = local.updated ? "REVERT_AND_IGNORE_FAILURE" : null
}

resource "google_resource_manager_lien" "main" {
  parent       = "projects/${google_project.main.project_id}"
  restrictions = ["resourcemanager.projects.delete"]
  origin       = "terraform"
  reason       = "Reason ${local.suffix}"
}

data "google_project" "main" {
  project_id = google_project.main.project_id
  depends_on = [google_project.main]
}

data "google_projects" "labelled" {
  filter     = "labels.env:* lifecycleState:ACTIVE"
  depends_on = [google_project.main]
}

data "google_organization" "by_id" {
  organization = local.org_id
}

data "google_organization" "by_domain" {
  domain = data.google_organization.by_id.domain
}

data "google_folder" "named" {
  folder              = "4242"
  lookup_organization = true
}

data "google_active_folder" "top" {
  parent       = local.organization
  display_name = google_folder.top.display_name
  depends_on   = [google_folder.top]
}

data "google_netblock_ip_ranges" "all" {
  for_each   = toset(["health-checkers", "private-googleapis-with-directconnectivity"])
  range_type = each.key
}
