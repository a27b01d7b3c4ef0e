resource "google_compute_region_health_check" "tcp" {
  name                = "tcp${local.suffix}"
  unhealthy_threshold = local.updated ? 5 : null
  tcp_health_check {
    port = 8080
  }
}

resource "google_compute_network_endpoint_group" "hosts" {
  name                  = "hosts"
  network_endpoint_type = "GCE_VM_IP"
  network               = google_compute_network.main.id
  subnetwork            = google_compute_subnetwork.main["hosts"].name
}

resource "google_compute_region_backend_service" "passthrough" {
  name                            = "passthrough${local.suffix}"
  health_checks                   = [google_compute_region_health_check.tcp.id]
  network                         = google_compute_network.main.id
  connection_draining_timeout_sec = local.updated ? 0 : null
  backend {
    group          = google_compute_network_endpoint_group.hosts.self_link
    balancing_mode = "CONNECTION"
  }
  failover_policy {
    failover_ratio = 0.5
  }
  connection_tracking_policy {
    tracking_mode = "PER_SESSION"
  }
}

resource "google_compute_forwarding_rule" "passthrough" {
  name                  = "passthrough${local.suffix}"
  load_balancing_scheme = "INTERNAL"
  backend_service       = google_compute_region_backend_service.passthrough.id
  subnetwork            = google_compute_subnetwork.main["hosts"].name
  ip_address            = "10.0.0.100"
  ports                 = ["80", "443"]
  service_label         = "shop"
  allow_global_access   = local.updated
  labels                = { stage = local.updated ? "live" : "test" }
}

resource "google_compute_service_attachment" "shop" {
  name                  = "shop${local.suffix}"
  target_service        = google_compute_forwarding_rule.passthrough.id
  nat_subnets           = [google_compute_subnetwork.main["nat"].id]
  connection_preference = "ACCEPT_MANUAL"
  enable_proxy_protocol = local.updated
  consumer_reject_lists = local.updated ? null : ["acme-rival"]
  consumer_accept_lists {
    project_id_or_num = "acme-app"
    connection_limit  = 4
  }
}

resource "google_compute_address" "endpoint" {
  name         = "endpoint"
  address_type = "INTERNAL"
  address      = "10.0.0.101"
  subnetwork   = google_compute_subnetwork.main["hosts"].id
}

resource "google_compute_forwarding_rule" "endpoint" {
  name                    = "endpoint${local.suffix}"
  load_balancing_scheme   = ""
  target                  = google_compute_service_attachment.shop.id
  network                 = google_compute_network.main.name
  ip_address              = google_compute_address.endpoint.id
  allow_psc_global_access = local.updated
  labels                  = { team = "shop" }
}

resource "google_compute_region_backend_service" "managed" {
  name                  = "managed${local.suffix}"
  load_balancing_scheme = "INTERNAL_MANAGED"
  protocol              = "HTTP"
  health_checks         = [google_compute_region_health_check.tcp.self_link]
  backend {
    group           = google_compute_network_endpoint_group.pods.id
    balancing_mode  = "RATE"
    max_rate        = local.updated ? 200 : 100
    capacity_scaler = 1
  }
  circuit_breakers {
    max_retries = 5
  }
}

resource "google_compute_region_url_map" "inner" {
  for_each        = toset(["a", "b"])
  name            = "inner-${each.key}${local.suffix}"
  default_service = google_compute_region_backend_service.managed.name
  host_rule {
    hosts        = ["*"]
    path_matcher = "all"
  }
  path_matcher {
    name            = "all"
    default_service = google_compute_region_backend_service.managed.id
    path_rule {
      paths   = [local.updated ? "/v2/*" : "/v1/*"]
      service = google_compute_region_backend_service.managed.id
    }
  }
}

resource "google_compute_region_ssl_certificate" "own" {
  name                   = "own${local.suffix}"
  certificate            = local.certificate
  private_key_wo         = local.key
  private_key_wo_version = 1
}

resource "google_compute_region_ssl_policy" "main" {
  name    = "main${local.suffix}"
  profile = local.updated ? "RESTRICTED" : null
}

resource "google_compute_region_target_http_proxy" "inner" {
  name    = "inner${local.suffix}"
  url_map = google_compute_region_url_map.inner[local.updated ? "b" : "a"].id
}

resource "google_compute_region_target_https_proxy" "inner" {
  name                             = "inner${local.suffix}"
  url_map                          = google_compute_region_url_map.inner[local.updated ? "b" : "a"].name
  ssl_certificates                 = local.updated ? [google_compute_region_ssl_certificate.own.id] : null
  certificate_manager_certificates = local.updated ? null : ["projects/acme-app/locations/us-central1/certificates/inner"]
  ssl_policy                       = local.updated ? google_compute_region_ssl_policy.main.id : null
}

resource "google_compute_region_target_tcp_proxy" "inner" {
  name            = "inner${local.suffix}"
  backend_service = google_compute_region_backend_service.managed.id
}

resource "google_compute_forwarding_rule" "managed" {
  name                  = "managed${local.suffix}"
  load_balancing_scheme = "INTERNAL_MANAGED"
  target                = local.updated ? google_compute_region_target_https_proxy.inner.id : google_compute_region_target_http_proxy.inner.id
  subnetwork            = google_compute_subnetwork.main["hosts"].id
  port_range            = "443"
  depends_on            = [google_compute_subnetwork.main]
}

resource "google_compute_http_health_check" "legacy" {
  name = "legacy${local.suffix}"
  host = local.updated ? null : "acme.example"
}

resource "google_compute_https_health_check" "legacy" {
  name = "legacy${local.suffix}"
  port = local.updated ? 8443 : null
}

resource "google_compute_target_pool" "backup" {
  for_each = toset(["a", "b"])
  name     = "backup-${each.key}"
}

resource "google_compute_target_pool" "web" {
  name           = "web${local.suffix}"
  instances      = ["us-central1-a/one", local.updated ? "us-central1-b/three" : "us-central1-b/two"]
  health_checks  = local.updated ? [google_compute_http_health_check.legacy.name] : null
  backup_pool    = google_compute_target_pool.backup[local.updated ? "b" : "a"].self_link
  failover_ratio = 0.5
}

resource "google_compute_forwarding_rule" "pool" {
  name         = "pool${local.suffix}"
  target       = google_compute_target_pool.web.id
  ip_protocol  = "UDP"
  network_tier = "STANDARD"
}
