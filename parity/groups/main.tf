resource "google_compute_instance_group_manager" "canary" {
  name               = "canary-${local.suffix}"
  base_instance_name = "canary"
  description        = local.updated ? "After" : "Before"
  target_size        = local.updated ? 4 : 2
  wait_for_instances = true
  version {
    name              = "stable"
    instance_template = google_compute_instance_template.plain.self_link_unique
  }
  dynamic "version" {
    for_each = local.updated ? [1] : []
    content {
      name              = "canary"
      instance_template = google_compute_instance_template.full.id
      target_size { percent = 25 }
    }
  }
  named_port {
    name = "http"
    port = local.updated ? 8080 : 80
  }
  update_policy {
    type                  = "PROACTIVE"
    minimal_action        = "REPLACE"
    max_surge_fixed       = local.updated ? null : 2
    max_surge_percent     = local.updated ? 50 : null
    max_unavailable_fixed = 1
  }
  all_instances_config {
    metadata = local.updated ? { b = "2" } : { a = "1" }
    labels   = local.updated ? {} : { group = "canary" }
  }
  instance_lifecycle_policy { force_update_on_repair = local.updated ? "YES" : "NO" }
}

resource "google_compute_instance_group_manager" "scaled" {
  name               = "scaled"
  zone               = "us-central1-c"
  base_instance_name = "scaled"
  version { instance_template = google_compute_instance_template.plain.id }
}

resource "google_compute_autoscaler" "scaled" {
  name   = "scaled-${local.suffix}"
  zone   = "us-central1-c"
  target = google_compute_instance_group_manager.scaled.id
  autoscaling_policy {
    min_replicas = 0
    max_replicas = local.updated ? 5 : 3
    metric {
      name   = "pubsub.googleapis.com/subscription/num_undelivered_messages"
      target = 10
      type   = "GAUGE"
    }
    dynamic "scaling_schedules" {
      for_each = local.updated ? ["night"] : ["day", "night"]
      content {
        name                  = scaling_schedules.value
        schedule              = "0 8 * * *"
        duration_sec          = 3600
        min_required_replicas = 0
      }
    }
  }
}

resource "google_compute_region_instance_group_manager" "web" {
  name                      = "web-${local.suffix}"
  base_instance_name        = "web"
  distribution_policy_zones = ["us-central1-a", "us-central1-f"]
  target_size               = local.updated ? 3 : 2
  version { instance_template = google_compute_region_instance_template.regional.id }
  named_port {
    name = local.updated ? "https" : "http"
    port = 443
  }
  all_instances_config { labels = {} }
  list_managed_instances_results = local.updated ? "PAGINATED" : null
}

resource "google_compute_region_autoscaler" "web" {
  name        = "web"
  description = local.updated ? null : "Web"
  target      = google_compute_region_instance_group_manager.web.self_link
  autoscaling_policy {
    mode            = "OFF"
    min_replicas    = 2
    max_replicas    = 6
    cooldown_period = local.updated ? 90 : null
    cpu_utilization { target = 0.5 }
    scale_in_control {
      time_window_sec = 600
      max_scaled_in_replicas { fixed = 1 }
    }
  }
  lifecycle { replace_triggered_by = [google_compute_region_instance_group_manager.web.name] }
}

data "google_compute_region_instance_group" "web" {
  self_link = google_compute_region_instance_group_manager.web.instance_group
}

resource "google_compute_instance_group_manager" "stateful" {
  name               = "stateful"
  base_instance_name = "stateful"
  version { instance_template = google_compute_instance_template.plain.id }
  dynamic "stateful_disk" {
    for_each = local.updated ? [] : [1]
    content {
      device_name = "persistent-disk-0"
      delete_rule = "ON_PERMANENT_INSTANCE_DELETION"
    }
  }
  stateful_internal_ip { interface_name = "nic0" }
}

resource "google_compute_disk" "state" {
  name = "state"
  size = 10
}

resource "google_compute_per_instance_config" "first" {
  instance_group_manager     = google_compute_instance_group_manager.stateful.name
  name                       = "first-${local.suffix}"
  remove_instance_on_destroy = true
  preserved_state {
    metadata = { updated = local.updated }
    disk {
      device_name = "state"
      source      = google_compute_disk.state.id
    }
  }
}

resource "google_compute_region_instance_group_manager" "stateful" {
  name                             = "stateful"
  base_instance_name               = "spread"
  distribution_policy_target_shape = "BALANCED"
  version { instance_template = google_compute_instance_template.plain.id }
  update_policy {
    type                         = "OPPORTUNISTIC"
    minimal_action               = "RESTART"
    instance_redistribution_type = "NONE"
  }
  instance_flexibility_policy {
    instance_selections {
      name          = local.updated ? "large" : "small"
      rank          = 1
      machine_types = ["e2-small"]
    }
  }
}

resource "google_compute_region_per_instance_config" "second" {
  region_instance_group_manager    = google_compute_region_instance_group_manager.stateful.name
  name                             = "second-${local.suffix}"
  remove_instance_state_on_destroy = true
  preserved_state { metadata = { updated = local.updated } }
}
