resource "google_compute_global_address" "apis" {
  for_each     = local.networks
  project      = var.project_id
  name         = "${var.private_service_connect_name}${each.value.suffix}"
  network      = google_compute_network.this[each.key].id
  address      = each.value.endpoint
  address_type = "INTERNAL"
  purpose      = "PRIVATE_SERVICE_CONNECT"
}

resource "google_compute_global_forwarding_rule" "apis" {
  for_each              = local.networks
  project               = var.project_id
  name                  = "${var.private_service_forwarding_rule}${each.value.suffix}"
  network               = google_compute_network.this[each.key].id
  ip_address            = google_compute_global_address.apis[each.key].id
  target                = "vpc-sc"
  load_balancing_scheme = ""
}

resource "google_dns_managed_zone" "apis" {
  for_each   = local.networks
  project    = var.project_id
  name       = "${each.value.name}-googleapis"
  dns_name   = "googleapis.com."
  visibility = "private"

  private_visibility_config {
    networks {
      network_url = google_compute_network.this[each.key].id
    }
  }
}

resource "google_dns_record_set" "endpoint" {
  for_each     = local.networks
  project      = var.project_id
  managed_zone = google_dns_managed_zone.apis[each.key].name
  name         = "restricted.googleapis.com."
  type         = "A"
  ttl          = 300
  rrdatas      = [google_compute_global_address.apis[each.key].address]
}

resource "google_dns_record_set" "every_api" {
  for_each     = local.networks
  project      = var.project_id
  managed_zone = google_dns_managed_zone.apis[each.key].name
  name         = "*.googleapis.com."
  type         = "CNAME"
  ttl          = 300
  rrdatas      = [google_dns_record_set.endpoint[each.key].name]
}

# The bundle above does not serve regional endpoints.
resource "google_dns_record_set" "storage" {
  for_each     = { for key, network in local.networks : key => network if var.storage_endpoint_ip != null }
  project      = var.project_id
  managed_zone = google_dns_managed_zone.apis[each.key].name
  name         = "storage.${local.gcs_location}.rep.googleapis.com."
  type         = "A"
  ttl          = 300
  rrdatas      = [var.storage_endpoint_ip]
}
