locals {
  name    = "${var.name}-${var.region}"
  account = var.service_account == "" ? one(google_service_account.relay[*].email) : var.service_account
  zones   = length(var.zones) > 0 ? var.zones : chunklist(data.google_compute_zones.region.names, 3)[0]
  scales  = var.turn_pool_max_instance_count != null
  ports   = concat([3478], var.tls_secret == null ? [] : [5349])
  realm   = coalesce(var.realm, "broker.endpoints.${var.project_id}.cloud.goog")

  coturn_config = templatefile("${path.module}/turnserver.conf.tftpl", {
    realm      = local.realm
    ports      = var.relay_ports
    user_quota = var.user_quota
    tls        = var.tls_secret != null
  })
}

data "google_compute_zones" "region" {
  project = var.project_id
  region  = var.region
}

resource "google_service_account" "relay" {
  count        = var.service_account == "" ? 1 : 0
  project      = var.project_id
  account_id   = trimsuffix(substr(local.name, 0, 30), "-")
  display_name = "TURN relays in ${var.region}"
}

resource "google_secret_manager_secret_iam_member" "relay" {
  for_each  = merge({ shared = var.secret }, var.tls_secret == null ? {} : { tls = var.tls_secret })
  secret_id = each.value
  role      = "roles/secretmanager.secretAccessor"
  member    = "serviceAccount:${local.account}"
}

resource "google_project_iam_member" "relay" {
  for_each = toset(var.service_account == "" ? ["roles/logging.logWriter", "roles/monitoring.metricWriter"] : [])
  project  = var.project_id
  role     = each.key
  member   = "serviceAccount:${local.account}"
}

resource "google_compute_instance_template" "relay" {
  project      = var.project_id
  name_prefix  = "${substr(local.name, 0, 36)}-"
  region       = var.region
  machine_type = var.turn_pool_machine_type
  tags         = [local.name]

  metadata = {
    block-project-ssh-keys = "true"
    enable-oslogin         = "true"
    google-logging-enabled = "true"
    turnserver-conf        = local.coturn_config
    startup-script = templatefile("${path.module}/start.sh.tftpl", {
      secret           = var.secret
      tls_secret       = var.tls_secret
      ports            = local.ports
      relay_ports      = var.relay_ports
      realm            = local.realm
      coturn_image     = var.coturn_image
      credential_image = var.credential_image
      auth_header_name = var.auth_header_name
    })
  }

  disk {
    source_image = "projects/cos-cloud/global/images/family/cos-stable"
    disk_size_gb = var.turn_pool_disk_size_gb
    disk_type    = var.turn_pool_disk_type
  }

  network_interface {
    subnetwork = var.subnetwork
    access_config {}
  }

  scheduling {
    preemptible       = var.turn_pool_preemptive_nodes
    automatic_restart = !var.turn_pool_preemptive_nodes
  }

  shielded_instance_config {
    enable_secure_boot = true
  }

  service_account {
    email  = local.account
    scopes = var.scopes
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "google_compute_health_check" "relay" {
  project = var.project_id
  name    = local.name

  tcp_health_check {
    port = 3478
  }
}

resource "google_compute_region_instance_group_manager" "relay" {
  project                   = var.project_id
  name                      = local.name
  region                    = var.region
  base_instance_name        = local.name
  distribution_policy_zones = local.zones
  target_size               = local.scales ? null : var.turn_pool_instance_count

  version {
    instance_template = google_compute_instance_template.relay.self_link
  }

  dynamic "named_port" {
    for_each = { turn = 3478, http = 8088 }
    content {
      name = named_port.key
      port = named_port.value
    }
  }

  auto_healing_policies {
    health_check      = google_compute_health_check.relay.id
    initial_delay_sec = 180
  }

  # A machine that keeps its address is recreated in place, with no spare beside it.
  update_policy {
    type                         = "PROACTIVE"
    minimal_action               = "REPLACE"
    instance_redistribution_type = local.scales ? "PROACTIVE" : "NONE"
    replacement_method           = local.scales ? "SUBSTITUTE" : "RECREATE"
    max_surge_fixed              = local.scales ? length(local.zones) : 0
    max_unavailable_fixed        = local.scales ? 0 : length(local.zones)
  }

  dynamic "stateful_external_ip" {
    for_each = local.scales ? [] : ["nic0"]
    content {
      interface_name = stateful_external_ip.value
      delete_rule    = "ON_PERMANENT_INSTANCE_DELETION"
    }
  }

  depends_on = [google_secret_manager_secret_iam_member.relay, google_compute_firewall.probes]
}

resource "google_compute_region_autoscaler" "relay" {
  count   = local.scales ? 1 : 0
  project = var.project_id
  name    = local.name
  region  = var.region
  target  = google_compute_region_instance_group_manager.relay.id

  autoscaling_policy {
    min_replicas = var.turn_pool_instance_count
    max_replicas = var.turn_pool_max_instance_count

    cpu_utilization {
      target = 0.6
    }
  }
}
