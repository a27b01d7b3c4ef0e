resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "named" {
  name                     = "named"
  network                  = google_compute_network.main.id
  ip_cidr_range            = "10.0.0.0/22"
  private_ip_google_access = true

  dynamic "secondary_ip_range" {
    for_each = { pods = "10.4.0.0/16", services = "10.5.0.0/20", more-a = "10.6.0.0/18", more-b = "10.7.0.0/18" }
    content {
      range_name    = secondary_ip_range.key
      ip_cidr_range = secondary_ip_range.value
    }
  }
}

resource "google_compute_subnetwork" "more" {
  name          = "more"
  network       = google_compute_network.main.id
  ip_cidr_range = "10.1.0.0/22"

  secondary_ip_range {
    range_name    = "far-pods"
    ip_cidr_range = "10.8.0.0/18"
  }
}

resource "google_compute_subnetwork" "autopilot" {
  name          = "autopilot"
  network       = google_compute_network.main.id
  ip_cidr_range = "10.2.0.0/22"
}

resource "google_compute_subnetwork" "inline" {
  name          = "inline"
  network       = google_compute_network.main.id
  ip_cidr_range = "10.3.0.0/22"
}

resource "google_service_account" "nodes" {
  account_id = "cluster-nodes"
}
