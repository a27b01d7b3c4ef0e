locals {
  hpc_range = var.hpc_subnets[0].subnet_ip
  dmz_range = var.dmz_subnets[0].subnet_ip
  db_range  = reverse(var.hpc_subnets)[0].subnet_ip

  # An account does not cross a peering, so the DMZ is named by its range. No ports means all.
  ingress = {
    (var.iap_name) = { to = "dmz", ranges = ["35.235.240.0/20"], ports = ["22"] }
    dmz-to-hpc     = { to = "hpc", ranges = [local.dmz_range], ports = ["22"] }
    hpc-to-hpc     = { to = "hpc", from = "hpc" }
    hpc-to-db      = { to = "db", from = "hpc", ports = ["5432"] }
  }
  egress = merge(
    {
      hpc-inside = { network = "hpc", ranges = distinct([local.hpc_range, local.db_range]) }
      dmz-inside = { network = "dmz", ranges = [local.hpc_range], ports = ["22"] }
    },
    {
      for key, network in local.networks :
      "${key}-https" => { network = key, ranges = concat(compact([network.endpoint, var.storage_endpoint_ip]), var.egress_ranges), ports = ["443"] }
    },
  )
}

resource "google_compute_firewall" "ingress" {
  for_each                = local.ingress
  project                 = var.project_id
  name                    = each.key
  network                 = google_compute_network.this[local.tiers[each.value.to].network].id
  source_ranges           = try(each.value.ranges, null)
  source_service_accounts = try(each.value.from, null) == null ? null : [local.accounts[each.value.from]]
  target_service_accounts = [local.accounts[each.value.to]]

  allow {
    protocol = can(each.value.ports) ? "tcp" : "all"
    ports    = try(each.value.ports, null)
  }

  log_config {
    metadata = "INCLUDE_ALL_METADATA"
  }
}

resource "google_compute_firewall" "egress" {
  for_each           = local.egress
  project            = var.project_id
  name               = each.key
  network            = google_compute_network.this[each.value.network].id
  direction          = "EGRESS"
  destination_ranges = each.value.ranges

  allow {
    protocol = can(each.value.ports) ? "tcp" : "all"
    ports    = try(each.value.ports, null)
  }

  log_config {
    metadata = "INCLUDE_ALL_METADATA"
  }
}

resource "google_compute_firewall" "nothing_else_out" {
  for_each           = local.networks
  project            = var.project_id
  name               = "${each.key}-nothing-else-out"
  network            = google_compute_network.this[each.key].id
  direction          = "EGRESS"
  priority           = 65000
  destination_ranges = ["0.0.0.0/0"]

  deny {
    protocol = "all"
  }

  log_config {
    metadata = "INCLUDE_ALL_METADATA"
  }
}
