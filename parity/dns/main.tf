locals {
  suffix = local.replaced ? "-new" : ""
}

resource "google_compute_network" "main" {
  for_each                = toset(["a", "b"])
  name                    = each.key
  auto_create_subnetworks = false
}

resource "google_dns_managed_zone" "public" {
  name          = "public"
  dns_name      = "acme.example."
  description   = local.updated ? "Shop" : null
  labels        = local.updated ? { team = "web" } : { team = "dns", stage = "test" }
  force_destroy = true
  dnssec_config {
    state = "on"
  }
  cloud_logging_config {
    enable_logging = !local.updated
  }
}

resource "google_dns_managed_zone" "signed" {
  name     = "signed${local.suffix}"
  dns_name = "signed.example."
  dnssec_config {
    state         = local.updated ? "off" : "on"
    non_existence = "nsec"
    default_key_specs {
      algorithm  = "ecdsap256sha256"
      key_length = 256
      key_type   = "keySigning"
    }
    default_key_specs {
      algorithm  = "ecdsap256sha256"
      key_length = 256
      key_type   = "zoneSigning"
    }
  }
}

resource "google_dns_managed_zone" "private" {
  name       = "private"
  dns_name   = "acme.internal."
  visibility = "private"
  private_visibility_config {
    dynamic "networks" {
      for_each = local.updated ? ["b"] : ["a", "b"]
      content {
        network_url = google_compute_network.main[networks.value].id
      }
    }
  }
}

resource "google_dns_managed_zone" "forwarding" {
  name       = "forwarding"
  dns_name   = "corp.internal."
  visibility = "private"
  dynamic "private_visibility_config" {
    for_each = local.updated ? [] : [1]
    content {
      networks {
        network_url = google_compute_network.main["a"].self_link
      }
    }
  }
  forwarding_config {
    target_name_servers {
      ipv4_address = "172.16.1.10"
    }
    target_name_servers {
      ipv4_address    = local.updated ? "172.16.1.30" : "172.16.1.20"
      forwarding_path = "private"
    }
  }
}

resource "google_dns_managed_zone" "peering" {
  name       = "peering"
  dns_name   = local.replaced ? "other.internal." : "peer.internal."
  visibility = "private"
  private_visibility_config {
    networks {
      network_url = google_compute_network.main["a"].id
    }
  }
  peering_config {
    target_network {
      network_url = google_compute_network.main["b"].id
    }
  }
}

resource "google_dns_record_set" "plain" {
  for_each = {
    address = ["www${local.suffix}.", "A", local.updated ? ["192.0.2.3"] : ["192.0.2.2", "192.0.2.1"]]
    ipv6    = ["www.", "AAAA", ["2001:db8::1"]]
    mail    = ["", "MX", ["10 mail.acme.example."]]
    text    = ["", "TXT", ["\"v=spf1 -all\"", "token"]]
    servers = ["", "NS", ["ns1.acme.example."]]
    any     = ["*.", local.updated ? "A" : "CNAME", local.updated ? ["192.0.2.9"] : ["www.acme.example."]]
  }
  managed_zone = google_dns_managed_zone.public.name
  name         = "${each.value[0]}${google_dns_managed_zone.public.dns_name}"
  type         = each.value[1]
  rrdatas      = each.value[2]
  ttl          = local.updated ? 60 : 300
}

resource "google_dns_record_set" "weighted" {
  managed_zone = google_dns_managed_zone.private.name
  name         = "weighted.acme.internal."
  type         = "A"
  routing_policy {
    wrr {
      weight  = local.updated ? 0 : 0.75
      rrdatas = ["10.0.0.1"]
    }
    wrr {
      weight  = 0.25
      rrdatas = ["10.0.0.2"]
    }
  }
}

resource "google_dns_record_set" "nearest" {
  managed_zone = google_dns_managed_zone.private.name
  name         = "nearest.acme.internal."
  type         = "A"
  ttl          = 30
  rrdatas      = local.updated ? ["10.0.0.3"] : null
  dynamic "routing_policy" {
    for_each = local.updated ? [] : [1]
    content {
      enable_geo_fencing = true
      geo {
        location = "us-east1"
        rrdatas  = ["10.0.0.3"]
      }
    }
  }
}

resource "google_dns_record_set" "failover" {
  managed_zone = google_dns_managed_zone.private.name
  name         = "failover.acme.internal."
  type         = "A"
  ttl          = 30
  routing_policy {
    primary_backup {
      trickle_ratio                  = 0.1
      enable_geo_fencing_for_backups = local.updated
      primary {
        internal_load_balancers {
          load_balancer_type = "regionalL4ilb"
          ip_address         = "10.0.0.5"
          port               = "80"
          ip_protocol        = "tcp"
          network_url        = google_compute_network.main["b"].self_link
          project            = "acme-app"
          region             = "us-central1"
        }
      }
      backup_geo {
        location = "us-west1"
        rrdatas  = ["10.0.0.6"]
      }
    }
  }
}

resource "google_dns_policy" "main" {
  name                      = "main${local.suffix}"
  enable_inbound_forwarding = true
  enable_logging            = !local.updated
  alternative_name_server_config {
    target_name_servers {
      ipv4_address    = local.updated ? "172.16.1.11" : "172.16.1.10"
      forwarding_path = "private"
    }
  }
  networks {
    network_url = google_compute_network.main[local.updated ? "b" : "a"].id
  }
}

resource "google_dns_response_policy" "main" {
  response_policy_name = "main${local.suffix}"
  description          = local.updated ? "Overrides" : null
  networks {
    network_url = google_compute_network.main[local.updated ? "b" : "a"].id
  }
}

resource "google_dns_response_policy_rule" "apis" {
  response_policy = google_dns_response_policy.main.response_policy_name
  rule_name       = "apis${local.suffix}"
  dns_name        = "*.googleapis.com."
  local_data {
    local_datas {
      name    = "*.googleapis.com."
      type    = "A"
      ttl     = local.updated ? 60 : 300
      rrdatas = ["199.36.153.4", "199.36.153.5"]
    }
  }
}

resource "google_dns_managed_zone_iam_member" "reader" {
  managed_zone = google_dns_managed_zone.signed.name
  role         = "roles/dns.reader"
  member       = "user:ada@example.com"
}

resource "google_dns_managed_zone_iam_binding" "admins" {
  managed_zone = google_dns_managed_zone.private.name
  role         = local.replaced ? "roles/dns.reader" : "roles/dns.admin"
  members      = [local.updated ? "user:bob@example.com" : "user:ada@example.com"]
}

data "google_dns_managed_zone" "public" {
  name       = "public"
  depends_on = [google_dns_managed_zone.public]
}

data "google_dns_keys" "public" {
  managed_zone = google_dns_managed_zone.public.id
}

data "google_dns_record_set" "start" {
  managed_zone = data.google_dns_managed_zone.public.name
  name         = data.google_dns_managed_zone.public.dns_name
  type         = "SOA"
}
