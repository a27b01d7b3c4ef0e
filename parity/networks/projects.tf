resource "google_compute_shared_vpc_host_project" "host" {
  project = "acme-host${local.n}"
}

resource "google_compute_shared_vpc_service_project" "service" {
  host_project    = google_compute_shared_vpc_host_project.host.project
  service_project = "acme-service"
}

resource "google_compute_project_metadata_item" "login" {
  key   = "enable-oslogin${local.n}"
  value = local.updated ? "FALSE" : "TRUE"
}

resource "google_compute_project_metadata_item" "owner" {
  key   = "owner"
  value = "net"
}

resource "google_compute_project_default_network_tier" "tier" {
  project      = local.replaced ? "acme-host" : "acme-service"
  network_tier = local.updated ? "PREMIUM" : "STANDARD"
}
