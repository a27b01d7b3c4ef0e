locals {
  suffix = local.replaced ? "b" : "a"
  key    = "SGVsbG8gZnJvbSBHb29nbGUgQ2xvdWQgUGxhdGZvcm0="
}

data "google_compute_image" "debian" {
  project = "debian-cloud"
  family  = "debian-12"
}

data "google_compute_machine_types" "small" {
  zone   = "us-central1-a"
  filter = "name = \"e2-small\""
}

resource "google_compute_resource_policy" "daily" {
  name        = "daily"
  description = local.updated ? "Every night" : "Every day"
  snapshot_schedule_policy {
    schedule {
      daily_schedule {
        days_in_cycle = 1
        start_time    = local.updated ? "02:00" : "14:00"
      }
    }
    retention_policy { max_retention_days = 7 }
    snapshot_properties {
      labels            = { tier = "data" }
      storage_locations = ["us"]
      guest_flush       = true
    }
  }
}

resource "google_compute_resource_policy" "weekly" {
  name   = "weekly"
  region = local.replaced ? "us-east1" : "us-west1"
  snapshot_schedule_policy {
    schedule {
      weekly_schedule {
        day_of_weeks {
          day        = "MONDAY"
          start_time = "04:00"
        }
      }
    }
  }
}

resource "google_compute_resource_policy" "hours" {
  name = "office-hours"
  instance_schedule_policy {
    time_zone = "Europe/Paris"
    vm_start_schedule { schedule = "0 8 * * *" }
    vm_stop_schedule { schedule = "0 18 * * *" }
  }
}

resource "google_compute_resource_policy" "consistent" {
  name = "consistent"
  disk_consistency_group_policy { enabled = true }
}

resource "google_compute_disk" "data" {
  name        = "data"
  description = "Data"
  type        = "pd-ssd"
  size        = local.updated ? 30 : 20
  labels      = local.updated ? { tier = "gold" } : { tier = "silver", team = "web" }
}

resource "google_compute_disk" "boot" {
  name  = "boot"
  zone  = "us-central1-a"
  image = "ubuntu-os-cloud/ubuntu-2204-lts"
}

resource "google_compute_disk" "fast" {
  name             = "fast"
  type             = "hyperdisk-balanced"
  size             = local.replaced ? 50 : 100
  provisioned_iops = local.updated ? 4000 : 3500
  disk_encryption_key { raw_key = local.key }
}

resource "google_compute_disk" "extra" {
  name  = "extra-${local.suffix}"
  image = data.google_compute_image.debian.self_link
}

resource "google_compute_disk" "clone" {
  name        = "clone"
  source_disk = google_compute_disk.boot.id
}

resource "google_compute_region_disk" "shared" {
  name          = "shared-${local.suffix}"
  type          = "pd-balanced"
  size          = local.updated ? 60 : 50
  replica_zones = ["us-central1-a", "us-central1-f"]
  labels        = { updated = local.updated }
}

resource "google_compute_disk_resource_policy_attachment" "extra" {
  name = google_compute_resource_policy.daily.name
  disk = google_compute_disk.extra.name
}

resource "google_compute_region_disk_resource_policy_attachment" "shared" {
  name = google_compute_resource_policy.daily.name
  disk = google_compute_region_disk.shared.name
}

resource "google_compute_image" "golden" {
  name              = "golden-${local.suffix}"
  family            = "golden"
  source_disk       = google_compute_disk.boot.self_link
  storage_locations = ["us-central1"]
  labels            = { updated = local.updated }
}

data "google_compute_image" "golden" {
  name       = "golden-${local.suffix}"
  depends_on = [google_compute_image.golden]
}
