resource "google_tags_tag_key" "env" {
  parent      = local.organization
  short_name  = "env"
  description = local.updated ? null : "Environment"
}

resource "google_tags_tag_key" "pattern" {
  parent               = "projects/acme-app"
  short_name           = "pattern-${local.suffix}"
  allowed_values_regex = local.updated ? "^[a-z0-9]+$" : "^[a-z]+$"
}

resource "google_tags_tag_key" "firewall" {
  parent       = local.organization
  short_name   = "firewall"
  purpose      = "GCE_FIREWALL"
  purpose_data = { network = "acme-app/default" }
}

resource "google_tags_tag_value" "dev" {
  parent      = google_tags_tag_key.env.id
  short_name  = "dev"
  description = local.updated ? "Development" : null
}

resource "google_tags_tag_value" "web" {
  parent     = google_tags_tag_key.firewall.id
  short_name = "web-${local.suffix}"
}

resource "google_tags_tag_binding" "by_id" {
  parent    = "//cloudresourcemanager.googleapis.com/folders/4242"
  tag_value = google_tags_tag_value.dev.id
}

resource "google_tags_tag_binding" "dynamic" {
  parent    = "//cloudresourcemanager.googleapis.com/projects/${google_project.main.number}"
  tag_value = "${google_tags_tag_key.pattern.namespaced_name}/any"
}

resource "google_tags_location_tag_binding" "service" {
  parent    = "//run.googleapis.com/projects/acme-app/locations/us-central1/services/web"
  tag_value = google_tags_tag_value.web.id
  location  = "us-central1"
}
