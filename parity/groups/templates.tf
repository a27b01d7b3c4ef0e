locals {
  suffix = local.replaced ? "b" : "a"
}

resource "google_compute_instance_template" "plain" {
  name         = "plain"
  machine_type = "e2-small"
  disk { source_image = "debian-cloud/debian-12" }
  network_interface { network = "default" }
}

resource "google_compute_instance_template" "full" {
  name                    = "full-${local.suffix}"
  description             = "Everything"
  instance_description    = "A web server"
  machine_type            = "n2d-standard-2"
  min_cpu_platform        = "AMD Milan"
  can_ip_forward          = true
  tags                    = ["web", "ssh"]
  labels                  = { tier = "web" }
  metadata                = { enable-oslogin = "TRUE" }
  metadata_startup_script = "echo hello"
  disk {
    source_image = "projects/ubuntu-os-cloud/global/images/family/ubuntu-2404-lts-amd64"
    disk_type    = "pd-balanced"
    disk_size_gb = 20
    labels       = { role = "boot" }
  }
  disk {
    device_name  = "data"
    disk_size_gb = 50
  }
  disk {
    type         = "SCRATCH"
    disk_type    = "local-ssd"
    disk_size_gb = 375
    interface    = "NVME"
  }
  network_interface {
    subnetwork = "default"
    nic_type   = "GVNIC"
    access_config { network_tier = "STANDARD" }
  }
  service_account { scopes = ["cloud-platform"] }
  scheduling {
    preemptible       = true
    automatic_restart = false
  }
  shielded_instance_config { enable_secure_boot = true }
  confidential_instance_config { enable_confidential_compute = false }
  advanced_machine_features { threads_per_core = 1 }
  network_performance_config { total_egress_bandwidth_tier = "DEFAULT" }
  lifecycle { create_before_destroy = true }
}

resource "google_compute_region_instance_template" "regional" {
  name         = "regional-${local.suffix}"
  machine_type = "e2-medium"
  disk {
    source_image = "cos-cloud/cos-stable"
    boot         = true
  }
  network_interface { network = "default" }
}

data "google_compute_instance_template" "plain" {
  name       = "plain"
  depends_on = [google_compute_instance_template.plain]
}

resource "google_compute_instance_from_template" "full" {
  name                     = "full"
  source_instance_template = google_compute_instance_template.full.self_link_unique
  labels                   = { updated = local.updated }
  params { resource_manager_tags = null }
}

resource "google_compute_instance_from_template" "regional" {
  name                     = "regional"
  zone                     = "us-central1-b"
  source_instance_template = google_compute_region_instance_template.regional.id
  machine_type             = "e2-micro"
  tags                     = local.updated ? ["b"] : ["a"]
  network_interface {
    subnetwork = "default"
    network_ip = ""
  }
}
