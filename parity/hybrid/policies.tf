resource "google_compute_firewall_policy" "org" {
  count       = 2
  parent      = "organizations/123456789012"
  short_name  = "baseline-${count.index}${local.n}"
  description = local.updated ? "Second" : "First"
}

resource "google_compute_firewall_policy_rule" "org" {
  firewall_policy         = google_compute_firewall_policy.org[0].name
  priority                = 5000
  direction               = "INGRESS"
  action                  = local.updated ? "goto_next" : "deny"
  enable_logging          = !local.updated
  target_resources        = [google_compute_network.main.self_link]
  target_service_accounts = local.updated ? [] : ["app@acme-app.iam.gserviceaccount.com"]
  match {
    src_ip_ranges    = ["10.0.0.0/8"]
    src_region_codes = local.updated ? null : ["AQ"]
    layer4_configs {
      ip_protocol = "tcp"
      ports       = ["5432", "8000-8080"]
    }
    layer4_configs {
      ip_protocol = "icmp"
    }
  }
}

resource "google_compute_firewall_policy_rule" "by_id" {
  firewall_policy = google_compute_firewall_policy.org[1].id
  priority        = 0
  direction       = "EGRESS"
  action          = "allow"
  match {
    dest_fqdns = ["example.com"]
    layer4_configs {
      ip_protocol = "all"
    }
  }
}

# The official provider sleeps for a minute when this moves to another policy.
resource "google_compute_firewall_policy_association" "org" {
  name              = "baseline${local.n}"
  firewall_policy   = google_compute_firewall_policy.org[local.updated ? 1 : 0].id
  attachment_target = "organizations/123456789012"
}

resource "google_compute_network_firewall_policy" "global" {
  name        = "global${local.n}"
  description = local.updated ? "Second" : "First"
}

resource "google_compute_network_firewall_policy_rule" "global" {
  firewall_policy = google_compute_network_firewall_policy.global.name
  priority        = 1000
  rule_name       = "out"
  description     = local.updated ? "Second" : "First"
  direction       = "EGRESS"
  action          = "allow"
  disabled        = !local.updated
  match {
    dest_ip_ranges            = ["199.36.153.4/30"]
    dest_threat_intelligences = ["iplist-public-clouds"]
    layer4_configs {
      ip_protocol = "tcp"
      ports       = local.updated ? null : ["443"]
    }
  }
}

resource "google_compute_network_firewall_policy_association" "global" {
  name              = "main"
  firewall_policy   = google_compute_network_firewall_policy.global.name
  attachment_target = google_compute_network.main.id
}

resource "google_compute_region_network_firewall_policy" "regional" {
  name        = "regional${local.n}"
  description = local.updated ? "Second" : "First"
}

resource "google_compute_region_network_firewall_policy_rule" "regional" {
  firewall_policy = google_compute_region_network_firewall_policy.regional.id
  priority        = 1000
  direction       = "INGRESS"
  action          = local.updated ? "allow" : "deny"
  match {
    src_ip_ranges = ["2001:db8::/32"]
    layer4_configs {
      ip_protocol = "udp"
    }
  }
}

resource "google_compute_region_network_firewall_policy_association" "regional" {
  name              = "main"
  region            = "us-central1"
  firewall_policy   = google_compute_region_network_firewall_policy.regional.name
  attachment_target = google_compute_network.main.self_link
}
