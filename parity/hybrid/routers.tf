locals {
  n = local.replaced ? "-2" : ""
}

resource "google_compute_network" "main" {
  name                    = "main${local.n}"
  auto_create_subnetworks = false
  routing_mode            = local.updated ? "GLOBAL" : "REGIONAL"
}

resource "google_compute_subnetwork" "apps" {
  name                     = "apps${local.n}"
  network                  = google_compute_network.main.id
  ip_cidr_range            = "10.0.0.0/24"
  private_ip_google_access = local.updated
  secondary_ip_range {
    range_name    = "pods"
    ip_cidr_range = "10.4.0.0/16"
  }
}

resource "google_compute_subnetwork" "translated" {
  name          = "translated${local.n}"
  network       = google_compute_network.main.id
  ip_cidr_range = "10.9.0.0/24"
  purpose       = "PRIVATE_NAT"
}

resource "google_compute_address" "nat" {
  count  = 3
  name   = "nat-${count.index}${local.n}"
  labels = { phase = local.updated ? "later" : "first" }
}

resource "google_compute_router" "main" {
  name        = "main${local.n}"
  network     = google_compute_network.main.name
  description = local.updated ? null : "To the office"
  bgp {
    asn                = 64514
    advertise_mode     = "CUSTOM"
    advertised_groups  = ["ALL_SUBNETS"]
    keepalive_interval = local.updated ? 30 : null
    advertised_ip_ranges {
      range       = local.updated ? "199.36.153.8/30" : "199.36.153.4/30"
      description = "Google's APIs"
    }
  }
}

resource "google_compute_router" "east" {
  name    = "east${local.n}"
  region  = "us-east1"
  network = google_compute_network.main.id
}

resource "google_compute_router_nat" "everything" {
  name                               = "everything"
  router                             = google_compute_router.east.name
  region                             = google_compute_router.east.region
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"
  udp_idle_timeout_sec               = local.updated ? null : 60
  dynamic "log_config" {
    for_each = local.updated ? [] : [1]
    content {
      enable = true
      filter = "ERRORS_ONLY"
    }
  }
}

resource "google_compute_router_nat" "nodes" {
  name                               = "nodes"
  router                             = google_compute_router.main.name
  nat_ip_allocate_option             = "MANUAL_ONLY"
  nat_ips                            = slice(google_compute_address.nat[*].self_link, 0, local.updated && !local.replaced ? 1 : 2)
  drain_nat_ips                      = local.updated && !local.replaced ? [google_compute_address.nat[1].self_link] : []
  source_subnetwork_ip_ranges_to_nat = "LIST_OF_SUBNETWORKS"
  subnetwork {
    name                    = google_compute_subnetwork.apps.id
    source_ip_ranges_to_nat = ["PRIMARY_IP_RANGE"]
  }
  rules {
    rule_number = 100
    description = "To the partner"
    match       = "inIpRange(destination.ip, '1.1.0.0/16')"
    action {
      source_nat_active_ips = [google_compute_address.nat[2].self_link]
    }
  }
  log_config {
    enable = false
    filter = "ALL"
  }
}

resource "google_compute_router_nat" "pods" {
  name                               = "pods"
  router                             = google_compute_router.main.name
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "LIST_OF_SUBNETWORKS"
  enable_dynamic_port_allocation     = !local.updated
  min_ports_per_vm                   = 64
  max_ports_per_vm                   = local.updated ? null : 1024
  subnetwork {
    name                     = google_compute_subnetwork.apps.name
    source_ip_ranges_to_nat  = ["LIST_OF_SECONDARY_IP_RANGES"]
    secondary_ip_range_names = ["pods"]
  }
}

resource "google_compute_router_nat" "private" {
  name                               = "private"
  router                             = google_compute_router.main.name
  type                               = "PRIVATE"
  source_subnetwork_ip_ranges_to_nat = "LIST_OF_SUBNETWORKS"
  subnetwork {
    name                    = google_compute_subnetwork.apps.self_link
    source_ip_ranges_to_nat = ["ALL_IP_RANGES"]
  }
  rules {
    rule_number = 0
    match       = "nexthop.is_hybrid"
    action {
      source_nat_active_ranges = [google_compute_subnetwork.translated.self_link]
    }
  }
}

resource "google_compute_router" "partner" {
  name    = "partner${local.n}"
  network = google_compute_network.main.id
  bgp {
    asn = 16550
  }
}

resource "google_compute_interconnect_attachment" "partner" {
  name                     = "partner${local.n}"
  router                   = google_compute_router.partner.id
  type                     = "PARTNER"
  edge_availability_domain = "AVAILABILITY_DOMAIN_1"
  mtu                      = local.updated ? 1500 : null
  admin_enabled            = !local.updated
  labels                   = { phase = local.updated ? "later" : "first" }
}

resource "google_compute_interconnect_attachment" "dedicated" {
  name          = "dedicated${local.n}"
  region        = "us-east1"
  description   = "From the data centre"
  router        = google_compute_router.east.name
  interconnect  = "https://www.googleapis.com/compute/v1/projects/acme-app/global/interconnects/link"
  bandwidth     = local.updated ? "BPS_2G" : "BPS_1G"
  vlan_tag8021q = 1100
}

data "google_compute_router" "main" {
  name    = google_compute_router.main.name
  network = google_compute_network.main.name
}
