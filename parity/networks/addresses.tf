resource "google_compute_address" "external" {
  name         = "external${local.n}"
  description  = "Ours"
  network_tier = "STANDARD"
  labels       = local.updated ? { team = "web" } : { team = "net", tier = "low" }
}

resource "google_compute_address" "fixed" {
  name         = "fixed${local.n}"
  address_type = "INTERNAL"
  address      = "10.0.0.40"
  subnetwork   = google_compute_subnetwork.apps.id
}

resource "google_compute_address" "shared" {
  name         = "shared${local.n}"
  region       = "europe-west1"
  address_type = "INTERNAL"
  purpose      = "SHARED_LOADBALANCER_VIP"
  subnetwork   = google_compute_subnetwork.peer.name
}

resource "google_compute_global_address" "front" {
  name   = "front${local.n}"
  labels = local.updated ? { team = "web" } : {}
}

resource "google_compute_global_address" "six" {
  name       = "six${local.n}"
  ip_version = "IPV6"
}

resource "google_compute_global_address" "apis" {
  name         = "apis${local.n}"
  address_type = "INTERNAL"
  purpose      = "PRIVATE_SERVICE_CONNECT"
  address      = "10.255.0.2"
  network      = google_compute_network.main.id
}

resource "google_compute_global_address" "services" {
  name          = "services${local.n}"
  address_type  = "INTERNAL"
  purpose       = "VPC_PEERING"
  prefix_length = 16
  network       = google_compute_network.main.id
}

resource "google_compute_global_address" "more" {
  name          = "more${local.n}"
  address_type  = "INTERNAL"
  purpose       = "VPC_PEERING"
  address       = "10.40.0.0"
  prefix_length = 20
  network       = google_compute_network.main.name
}

resource "google_service_networking_connection" "services" {
  network = google_compute_network.main.id
  service = "servicenetworking.googleapis.com"
  reserved_peering_ranges = concat(
    [google_compute_global_address.services.name],
    local.updated ? [google_compute_global_address.more.name] : [],
  )
}

resource "google_compute_network_peering_routes_config" "services" {
  network              = google_compute_network.main.name
  peering              = google_service_networking_connection.services.peering
  export_custom_routes = !local.updated
  import_custom_routes = local.updated
}

data "google_compute_address" "fixed" {
  name = google_compute_address.fixed.name
}

data "google_compute_global_address" "more" {
  name = google_compute_global_address.more.name
}
