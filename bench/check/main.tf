# A fifth of the resources are firewall rules, and the rest are machines, accounts and subnetworks.
variable "size" { type = number }

provider "google" {
  project = "acme-app"
  region  = "us-central1"
  zone    = "us-central1-a"
}

resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "team" {
  count                    = var.size / 10
  name                     = "team-${count.index}"
  network                  = google_compute_network.main.id
  ip_cidr_range            = cidrsubnet("10.0.0.0/8", 16, count.index)
  private_ip_google_access = true
}

resource "google_compute_firewall" "app" {
  count         = var.size / 5
  name          = "app-${count.index}"
  network       = google_compute_network.main.id
  source_ranges = [count.index % 10 == 0 ? "0.0.0.0/0" : cidrsubnet("10.0.0.0/8", 16, count.index)]
  target_tags   = ["app-${count.index}"]
  allow {
    protocol = "tcp"
    ports    = ["22", "443"]
  }
}

resource "google_service_account" "app" {
  count      = var.size / 2 - 1
  account_id = "account-${count.index}"
}

resource "google_compute_instance" "app" {
  count        = var.size / 5
  name         = "app-${count.index}"
  machine_type = "e2-small"
  tags         = ["app-${count.index}"]
  boot_disk {
    initialize_params { image = "debian-cloud/debian-12" }
  }
  network_interface {
    subnetwork = google_compute_subnetwork.team[floor(count.index / 2)].id
    dynamic "access_config" {
      for_each = count.index % 2 == 0 ? [1] : []
      content {}
    }
  }
  service_account {
    email  = google_service_account.app[count.index].email
    scopes = ["cloud-platform"]
  }
}
