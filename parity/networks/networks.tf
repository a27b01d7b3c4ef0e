locals {
  n = local.replaced ? "-2" : ""
}

resource "google_compute_network" "main" {
  name                            = "main${local.n}"
  description                     = "The main network"
  auto_create_subnetworks         = false
  delete_default_routes_on_create = true
  enable_ula_internal_ipv6        = true
  mtu                             = local.updated ? 1500 : 1460
  routing_mode                    = local.updated ? "GLOBAL" : "REGIONAL"
}

resource "google_compute_network" "peer" {
  name                                      = "peer${local.n}"
  auto_create_subnetworks                   = false
  network_firewall_policy_enforcement_order = local.updated ? "BEFORE_CLASSIC_FIREWALL" : null
  bgp_best_path_selection_mode              = "STANDARD"
  bgp_always_compare_med                    = true
  bgp_inter_region_cost                     = "ADD_COST_TO_MED"
}

resource "google_compute_subnetwork" "apps" {
  name                     = "apps${local.n}"
  network                  = google_compute_network.main.id
  ip_cidr_range            = local.updated ? "10.0.0.0/23" : "10.0.0.0/24"
  private_ip_google_access = local.updated
  secondary_ip_range {
    range_name    = "pods"
    ip_cidr_range = "10.4.0.0/16"
  }
  dynamic "secondary_ip_range" {
    for_each = local.updated ? [1] : []
    content {
      range_name    = "services"
      ip_cidr_range = "10.5.0.0/20"
    }
  }
  dynamic "log_config" {
    for_each = local.updated ? [] : [1]
    content {
      flow_sampling = 0.25
    }
  }
}

resource "google_compute_subnetwork" "proxies" {
  name          = "proxies${local.n}"
  network       = google_compute_network.main.name
  ip_cidr_range = "10.1.0.0/24"
  purpose       = "REGIONAL_MANAGED_PROXY"
  role          = "ACTIVE"
}

resource "google_compute_subnetwork" "peer" {
  name          = "peer${local.n}"
  region        = "europe-west1"
  network       = google_compute_network.peer.self_link
  ip_cidr_range = "10.2.0.0/24"
}

resource "google_compute_subnetwork_iam_member" "user" {
  subnetwork = google_compute_subnetwork.apps.name
  region     = google_compute_subnetwork.apps.region
  role       = "roles/compute.networkUser"
  member     = "user:ada@example.com"
}

resource "google_compute_subnetwork_iam_binding" "users" {
  subnetwork = google_compute_subnetwork.peer.id
  role       = "roles/compute.networkUser"
  members    = local.updated ? ["user:ada@example.com", "user:bo@example.com"] : ["user:ada@example.com"]
}

data "google_iam_policy" "proxies" {
  binding {
    role    = "roles/compute.networkUser"
    members = [local.updated ? "user:bo@example.com" : "user:ada@example.com"]
  }
}

resource "google_compute_subnetwork_iam_policy" "proxies" {
  subnetwork  = google_compute_subnetwork.proxies.name
  policy_data = data.google_iam_policy.proxies.policy_data
}

resource "google_compute_firewall" "web" {
  name          = "web${local.n}"
  network       = google_compute_network.main.name
  source_ranges = ["10.0.0.0/8"]
  target_tags   = local.updated ? null : ["web"]
  priority      = local.updated ? 0 : 900
  allow {
    protocol = "tcp"
    ports    = local.updated ? ["443"] : ["80", "443"]
  }
}

resource "google_compute_route" "internet" {
  name             = "internet${local.n}"
  description      = "The way out"
  network          = google_compute_network.main.name
  dest_range       = "0.0.0.0/0"
  next_hop_gateway = "default-internet-gateway"
  tags             = ["egress", "web"]
  priority         = 0
}

resource "google_compute_route" "appliance" {
  name        = "appliance${local.n}"
  network     = google_compute_network.main.self_link
  dest_range  = "192.168.0.0/16"
  next_hop_ip = google_compute_address.fixed.address
}

resource "google_compute_network_peering" "out" {
  name                 = "out"
  network              = google_compute_network.main.self_link
  peer_network         = google_compute_network.peer.id
  export_custom_routes = local.updated
}

resource "google_compute_network_peering" "back" {
  name                                = "back"
  network                             = google_compute_network.peer.self_link
  peer_network                        = google_compute_network.main.self_link
  import_custom_routes                = !local.updated
  import_subnet_routes_with_public_ip = true
  export_subnet_routes_with_public_ip = false
  depends_on                          = [google_compute_network_peering.out]
}

data "google_compute_network" "main" {
  name       = google_compute_network.peer.name
  depends_on = [google_compute_subnetwork.peer]
}

data "google_compute_subnetwork" "by_link" {
  self_link = google_compute_subnetwork.apps.self_link
}

data "google_compute_subnetwork" "default" {
  name   = "default"
  region = "us-east1"
}

data "google_compute_zones" "here" {}

data "google_compute_zones" "up" {
  region = "europe-west1"
  status = "UP"
}

data "google_compute_regions" "up" {
  status = "UP"
}

data "google_compute_default_service_account" "default" {}
