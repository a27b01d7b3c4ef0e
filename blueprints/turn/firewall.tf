resource "google_compute_firewall" "clients" {
  project       = var.project_id
  name          = "${local.name}-clients"
  network       = var.network
  source_ranges = ["0.0.0.0/0"]
  target_tags   = [local.name]

  allow {
    protocol = "tcp"
    ports    = local.ports
  }

  allow {
    protocol = "udp"
    ports    = concat(local.ports, ["${var.relay_ports.first}-${var.relay_ports.last}"])
  }
}

# The probes also fall under the rule for clients. This one stays if that is narrowed.
resource "google_compute_firewall" "probes" {
  project       = var.project_id
  name          = "${local.name}-probes"
  network       = var.network
  source_ranges = ["35.191.0.0/16", "130.211.0.0/22"]
  target_tags   = [local.name]

  allow {
    protocol = "tcp"
    ports    = [3478]
  }
}

resource "google_compute_firewall" "credentials" {
  count         = length(var.credential_client_ranges) > 0 ? 1 : 0
  project       = var.project_id
  name          = "${local.name}-credentials"
  network       = var.network
  source_ranges = var.credential_client_ranges
  target_tags   = [local.name]

  allow {
    protocol = "tcp"
    ports    = [8088]
  }
}

# coturn refuses these peers too. The firewall holds even if coturn is taken over.
resource "google_compute_firewall" "no_private_peers" {
  project            = var.project_id
  name               = "${local.name}-no-private-peers"
  network            = var.network
  direction          = "EGRESS"
  priority           = 100
  destination_ranges = ["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16"]
  target_tags        = [local.name]

  deny {
    protocol = "all"
  }
}
