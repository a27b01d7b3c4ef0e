resource "google_compute_health_check" "http" {
  name               = "http${local.suffix}"
  description        = local.updated ? null : "Web"
  check_interval_sec = local.updated ? 10 : 5
  http_health_check {
    request_path = "/healthz"
    response     = local.updated ? null : "ok"
  }
  log_config {
    enable = !local.updated
  }
}

resource "google_compute_health_check" "serving" {
  name = "serving"
  grpc_health_check {
    port_specification = "USE_SERVING_PORT"
  }
}

resource "google_compute_network_endpoint_group" "pods" {
  name         = "pods${local.suffix}"
  network      = google_compute_network.main.name
  subnetwork   = google_compute_subnetwork.main["hosts"].id
  default_port = 8080
}

data "google_compute_network_endpoint_group" "pods" {
  self_link = google_compute_network_endpoint_group.pods.self_link
}

resource "google_compute_region_network_endpoint_group" "run" {
  name   = "run${local.suffix}"
  region = "us-central1"
  cloud_run {
    service = "shop"
  }
}

resource "google_compute_region_network_endpoint_group" "engine" {
  name   = "engine"
  region = "us-central1"
  app_engine {}
}

resource "google_compute_global_network_endpoint_group" "internet" {
  name                  = "internet${local.suffix}"
  network_endpoint_type = "INTERNET_FQDN_PORT"
  default_port          = 443
}

resource "google_compute_security_policy" "armor" {
  name        = "armor${local.suffix}"
  description = local.updated ? null : "Front door"
  labels      = { stage = local.updated ? "live" : "test" }
  advanced_options_config {
    json_parsing            = "STANDARD"
    log_level               = local.updated ? "VERBOSE" : "NORMAL"
    user_ip_request_headers = local.updated ? [] : ["True-Client-IP"]
  }
  adaptive_protection_config {
    layer_7_ddos_defense_config {
      enable = true
    }
  }
  rule {
    action   = local.updated ? "deny(403)" : "allow"
    priority = 2147483647
    match {
      versioned_expr = "SRC_IPS_V1"
      config {
        src_ip_ranges = ["*"]
      }
    }
  }
  rule {
    action   = "deny(403)"
    priority = local.updated ? 200 : 100
    preview  = true
    match {
      expr {
        expression = "evaluatePreconfiguredWaf('sqli-v33-stable')"
      }
    }
    preconfigured_waf_config {
      exclusion {
        target_rule_set = "sqli-v33-stable"
        request_header {
          operator = "EQUALS"
          value    = "x-query"
        }
      }
    }
  }
  rule {
    action      = local.updated ? "allow" : "throttle"
    priority    = 300
    description = "Office"
    match {
      versioned_expr = "SRC_IPS_V1"
      config {
        src_ip_ranges = ["192.0.2.0/24", "198.51.100.7"]
      }
    }
    dynamic "rate_limit_options" {
      for_each = local.updated ? [] : [1]
      content {
        conform_action = "allow"
        exceed_action  = "deny(429)"
        enforce_on_key = "IP"
        rate_limit_threshold {
          count        = 100
          interval_sec = 60
        }
      }
    }
  }
}

resource "google_compute_security_policy" "edge" {
  name = "edge"
  type = "CLOUD_ARMOR_EDGE"
}

resource "google_compute_backend_service" "web" {
  name                    = "web${local.suffix}"
  load_balancing_scheme   = "EXTERNAL_MANAGED"
  health_checks           = [google_compute_health_check.http.id]
  security_policy         = google_compute_security_policy.armor.id
  edge_security_policy    = local.updated ? null : google_compute_security_policy.edge.name
  timeout_sec             = local.updated ? 60 : null
  custom_response_headers = local.updated ? null : ["X-Cache: {cdn_cache_status}"]
  locality_lb_policy      = "RING_HASH"
  session_affinity        = "HTTP_COOKIE"
  enable_cdn              = true
  backend {
    group                 = google_compute_network_endpoint_group.pods.id
    balancing_mode        = "RATE"
    max_rate_per_endpoint = 12.5
    capacity_scaler       = local.updated ? 0.5 : 1
  }
  cdn_policy {
    cache_mode = local.updated ? "USE_ORIGIN_HEADERS" : "CACHE_ALL_STATIC"
    cache_key_policy {
      include_host           = true
      include_query_string   = true
      query_string_whitelist = ["page"]
    }
  }
  consistent_hash {
    http_cookie {
      name = "session"
      ttl {
        seconds = 60
      }
    }
  }
  outlier_detection {
    consecutive_errors = 2
  }
  log_config {
    enable = !local.updated
  }
}

resource "google_compute_backend_service" "run" {
  name                  = "run${local.suffix}"
  load_balancing_scheme = "EXTERNAL_MANAGED"
  backend {
    group = google_compute_region_network_endpoint_group.run.id
  }
  iap {
    enabled              = true
    oauth2_client_id     = "client"
    oauth2_client_secret = local.updated ? "second" : "first"
  }
}

resource "google_compute_backend_service" "stream" {
  for_each = toset(["a", "b"])
  name     = "stream-${each.key}"
  protocol = "TCP"
}

resource "google_storage_bucket" "assets" {
  name     = "acme-assets"
  location = "US"
}

resource "google_compute_backend_bucket" "assets" {
  name                 = "assets${local.suffix}"
  bucket_name          = google_storage_bucket.assets.name
  enable_cdn           = true
  edge_security_policy = google_compute_security_policy.edge.id
  compression_mode     = local.updated ? "AUTOMATIC" : null
  cdn_policy {
    cache_mode  = "CACHE_ALL_STATIC"
    default_ttl = local.updated ? 60 : 600
    client_ttl  = 60
  }
}

resource "google_compute_url_map" "web" {
  name            = "web${local.suffix}"
  default_service = google_compute_backend_service.web.id
  host_rule {
    hosts        = local.updated ? ["acme.example"] : ["acme.example", "*.acme.example"]
    path_matcher = "paths"
  }
  host_rule {
    hosts        = ["api.example"]
    path_matcher = "routes"
  }
  path_matcher {
    name            = "paths"
    default_service = google_compute_backend_service.web.self_link
    path_rule {
      paths   = ["/assets/*", "/favicon.ico"]
      service = google_compute_backend_bucket.assets.id
    }
    path_rule {
      paths = ["/old"]
      url_redirect {
        path_redirect = "/new"
        strip_query   = false
      }
    }
  }
  path_matcher {
    name            = "routes"
    default_service = google_compute_backend_service.run.id
    route_rules {
      priority = 1
      match_rules {
        prefix_match = "/v1"
        header_matches {
          header_name = "x-canary"
          exact_match = "yes"
        }
      }
      route_action {
        weighted_backend_services {
          backend_service = google_compute_backend_service.run.id
          weight          = local.updated ? 10 : 100
        }
        cors_policy {
          allow_origins = ["https://acme.example"]
        }
        retry_policy {
          num_retries = 2
          per_try_timeout {
            seconds = 5
          }
        }
      }
    }
  }
  header_action {
    response_headers_to_add {
      header_name  = "X-Frame-Options"
      header_value = "DENY"
      replace      = false
    }
  }
  test {
    host    = "acme.example"
    path    = "/assets/logo.png"
    service = google_compute_backend_bucket.assets.id
  }
}

resource "google_compute_url_map" "redirect" {
  name = "redirect"
  default_url_redirect {
    https_redirect = true
    strip_query    = false
  }
}

resource "google_compute_ssl_certificate" "own" {
  name        = "own${local.suffix}"
  certificate = local.certificate
  private_key = local.key
}

resource "google_compute_managed_ssl_certificate" "web" {
  name = "web${local.suffix}"
  managed {
    domains = ["acme.example", "www.acme.example."]
  }
}

resource "google_compute_ssl_policy" "main" {
  name            = "main${local.suffix}"
  profile         = local.updated ? "MODERN" : "CUSTOM"
  min_tls_version = "TLS_1_2"
  custom_features = local.updated ? null : ["TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"]
}

resource "google_compute_target_http_proxy" "web" {
  name    = "web${local.suffix}"
  url_map = local.updated ? google_compute_url_map.redirect.name : google_compute_url_map.web.id
}

resource "google_compute_target_https_proxy" "web" {
  name              = "web${local.suffix}"
  url_map           = local.updated ? google_compute_url_map.web.id : google_compute_url_map.redirect.id
  ssl_certificates  = concat([google_compute_ssl_certificate.own.id], local.updated ? [google_compute_managed_ssl_certificate.web.name] : [])
  ssl_policy        = local.updated ? google_compute_ssl_policy.main.id : null
  quic_override     = local.updated ? "ENABLE" : null
  certificate_map   = local.updated ? null : "//certificatemanager.googleapis.com/projects/acme-app/locations/global/certificateMaps/web"
  server_tls_policy = local.updated ? null : "projects/acme-app/locations/global/serverTlsPolicies/web"
}

resource "google_compute_target_tcp_proxy" "stream" {
  name            = "stream${local.suffix}"
  backend_service = google_compute_backend_service.stream[local.updated ? "b" : "a"].id
  proxy_header    = local.updated ? "PROXY_V1" : null
}

resource "google_compute_target_ssl_proxy" "stream" {
  name             = "stream${local.suffix}"
  backend_service  = google_compute_backend_service.stream[local.updated ? "b" : "a"].id
  ssl_certificates = [google_compute_ssl_certificate.own.id]
}

resource "google_compute_global_address" "web" {
  name = "web"
}

resource "google_compute_global_forwarding_rule" "web" {
  for_each              = { 80 = google_compute_target_http_proxy.web.id, 443 = google_compute_target_https_proxy.web.self_link }
  name                  = "web-${each.key}${local.suffix}"
  load_balancing_scheme = "EXTERNAL_MANAGED"
  ip_address            = google_compute_global_address.web.id
  port_range            = each.key
  target                = each.value
  labels                = local.updated ? {} : { team = "web" }
}

resource "google_compute_global_forwarding_rule" "stream" {
  name       = "stream${local.suffix}"
  ip_version = "IPV6"
  port_range = "443"
  target     = local.updated ? google_compute_target_ssl_proxy.stream.id : google_compute_target_tcp_proxy.stream.id
}

resource "google_compute_global_address" "apis" {
  name         = "apis"
  address_type = "INTERNAL"
  purpose      = "PRIVATE_SERVICE_CONNECT"
  network      = google_compute_network.main.id
  address      = "10.3.0.5"
}

resource "google_compute_global_forwarding_rule" "apis" {
  name                  = "apis"
  load_balancing_scheme = ""
  target                = "vpc-sc"
  network               = google_compute_network.main.id
  ip_address            = google_compute_global_address.apis.id
}
