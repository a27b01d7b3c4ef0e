locals {
  networks = {
    hpc = {
      name     = var.hpc_network_name
      subnets  = var.hpc_subnets
      router   = var.hpc_router_name
      region   = coalesce(var.hpc_router_region, var.region)
      nat      = var.hpc_nat_name
      endpoint = var.private_service_connect_ip
      suffix   = ""
    }
    dmz = {
      name     = var.dmz_network_name
      subnets  = var.dmz_subnets
      router   = var.dmz_router_name
      region   = coalesce(var.dmz_router_region, var.region)
      nat      = var.dmz_nat_name
      endpoint = var.dmz_private_service_connect_ip
      suffix   = "dmz"
    }
  }
  subnets = merge([
    for key, network in local.networks : { for subnet in network.subnets : subnet.subnet_name => merge(subnet, { network = key }) }
  ]...)
}

resource "google_compute_network" "this" {
  for_each                = local.networks
  project                 = var.project_id
  name                    = each.value.name
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "this" {
  for_each                 = local.subnets
  project                  = var.project_id
  name                     = each.key
  network                  = google_compute_network.this[each.value.network].id
  region                   = lookup(each.value, "subnet_region", var.region)
  ip_cidr_range            = each.value.subnet_ip
  private_ip_google_access = true

  log_config {
    flow_sampling = 0.5
  }
}

# Google allows one change to a peered network's routes at a time.
resource "google_compute_network_peering" "hpc" {
  name         = "${var.hpc_network_name}-to-dmz"
  network      = google_compute_network.this["hpc"].self_link
  peer_network = google_compute_network.this["dmz"].self_link
  depends_on   = [google_compute_subnetwork.this]
}

resource "google_compute_network_peering" "dmz" {
  name         = "${var.dmz_network_name}-to-hpc"
  network      = google_compute_network_peering.hpc.peer_network
  peer_network = google_compute_network_peering.hpc.network
}

resource "google_compute_router" "this" {
  for_each = local.networks
  project  = var.project_id
  name     = each.value.router
  region   = each.value.region
  network  = google_compute_network.this[each.key].id
}

resource "google_compute_router_nat" "this" {
  for_each                           = local.networks
  project                            = var.project_id
  name                               = each.value.nat
  region                             = each.value.region
  router                             = google_compute_router.this[each.key].name
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"

  log_config {
    enable = true
    filter = "ALL"
  }
}
