resource "google_compute_ha_vpn_gateway" "main" {
  name    = "main${local.n}"
  network = google_compute_network.main.id
  labels  = { phase = local.updated ? "later" : "first" }
}

resource "google_compute_ha_vpn_gateway" "other" {
  name        = "other${local.n}"
  description = "In the default network"
  network     = "default"
  stack_type  = "IPV4_IPV6"
}

resource "google_compute_external_vpn_gateway" "office" {
  name            = "office${local.n}"
  redundancy_type = "TWO_IPS_REDUNDANCY"
  labels          = local.updated ? {} : { site = "office" }
  interface {
    id         = 0
    ip_address = "8.8.8.8"
  }
  interface {
    id         = 1
    ip_address = "8.8.4.4"
  }
}

resource "google_compute_vpn_tunnel" "office" {
  name                            = "office${local.n}"
  vpn_gateway                     = google_compute_ha_vpn_gateway.main.id
  vpn_gateway_interface           = 0
  peer_external_gateway           = google_compute_external_vpn_gateway.office.id
  peer_external_gateway_interface = 1
  router                          = google_compute_router.main.name
  shared_secret                   = "a secret"
  labels                          = { phase = local.updated ? "later" : "first" }
  cipher_suite {
    phase1 {
      encryption = ["AES-CBC-256"]
      dh         = ["Group-14"]
    }
  }
}

resource "google_compute_vpn_tunnel" "other" {
  name                     = "other${local.n}"
  vpn_gateway              = google_compute_ha_vpn_gateway.main.self_link
  vpn_gateway_interface    = 1
  peer_gcp_gateway         = google_compute_ha_vpn_gateway.other.id
  router                   = google_compute_router.main.id
  shared_secret_wo         = "another secret"
  shared_secret_wo_version = 1
}

resource "google_compute_router_interface" "office" {
  name       = "office"
  router     = google_compute_router.main.name
  ip_range   = "169.254.0.1/30"
  vpn_tunnel = google_compute_vpn_tunnel.office.name
}

resource "google_compute_router_interface" "other" {
  name       = "other"
  router     = google_compute_router.main.name
  region     = "us-central1"
  ip_range   = "169.254.1.1/30"
  vpn_tunnel = google_compute_vpn_tunnel.other.self_link
}

resource "google_compute_router_interface" "dedicated" {
  name                    = "dedicated"
  router                  = google_compute_router.east.name
  region                  = "us-east1"
  interconnect_attachment = google_compute_interconnect_attachment.dedicated.name
}

resource "google_compute_router_peer" "office" {
  name                      = "office"
  router                    = google_compute_router.main.name
  interface                 = google_compute_router_interface.office.name
  peer_ip_address           = "169.254.0.2"
  peer_asn                  = 64515
  advertised_route_priority = local.updated ? 200 : 100
  enable                    = !local.updated
  advertise_mode            = "CUSTOM"
  advertised_groups         = local.updated ? [] : ["ALL_SUBNETS"]
  advertised_ip_ranges {
    range = "10.0.0.0/8"
  }
  custom_learned_ip_ranges {
    range = "192.168.0.0/16"
  }
  bfd {
    session_initialization_mode = "ACTIVE"
    multiplier                  = local.updated ? 6 : null
  }
  md5_authentication_key {
    name = "office"
    key  = local.updated ? "second" : "first"
  }
}

resource "google_compute_router_peer" "other" {
  name                           = "other"
  router                         = google_compute_router.main.name
  interface                      = google_compute_router_interface.other.name
  peer_asn                       = 64516
  advertised_route_priority      = 0
  zero_advertised_route_priority = true
}

resource "google_compute_vpn_gateway" "classic" {
  name        = "classic${local.n}"
  description = "The older kind"
  network     = google_compute_network.main.id
}

resource "google_compute_address" "classic" {
  name = "classic${local.n}"
}

resource "google_compute_forwarding_rule" "classic" {
  for_each    = { esp = null, ike = "500", nat = "4500" }
  name        = "${each.key}${local.n}"
  ip_protocol = each.value == null ? "ESP" : "UDP"
  port_range  = each.value
  ip_address  = google_compute_address.classic.address
  target      = google_compute_vpn_gateway.classic.id
  labels      = { phase = local.updated ? "later" : "first" }
}

resource "google_compute_vpn_tunnel" "classic" {
  name                    = "classic${local.n}"
  target_vpn_gateway      = google_compute_vpn_gateway.classic.id
  peer_ip                 = "15.0.0.120"
  shared_secret           = "a third secret"
  ike_version             = 1
  local_traffic_selector  = ["10.0.0.0/24"]
  remote_traffic_selector = ["172.16.0.0/16"]
  depends_on              = [google_compute_forwarding_rule.classic]
}

resource "google_compute_route" "office" {
  name                = "office${local.n}"
  network             = google_compute_network.main.name
  dest_range          = "172.16.0.0/16"
  next_hop_vpn_tunnel = google_compute_vpn_tunnel.classic.id
}
