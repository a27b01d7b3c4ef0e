resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "main" {
  count            = 3
  name             = "main-${count.index}"
  network          = google_compute_network.main.id
  ip_cidr_range    = "10.${count.index}.0.0/24"
  stack_type       = "IPV4_IPV6"
  ipv6_access_type = "EXTERNAL"
  secondary_ip_range {
    range_name    = "pods"
    ip_cidr_range = "10.${count.index}.16.0/20"
  }
}

resource "google_compute_instance" "plain" {
  name         = "plain-${local.suffix}"
  machine_type = "e2-small"
  boot_disk {
    initialize_params { image = "debian-cloud/debian-12" }
  }
  network_interface {
    network = "default"
    access_config {}
  }
  metadata_startup_script = "echo hello"
  desired_status          = local.updated ? "TERMINATED" : "RUNNING"
  lifecycle { ignore_changes = [attached_disk] }
}

resource "google_compute_attached_disk" "extra" {
  instance = google_compute_instance.plain.id
  disk     = google_compute_disk.extra.id
}

resource "google_compute_instance_iam_member" "login" {
  instance_name = google_compute_instance.plain.name
  role          = "roles/compute.osLogin"
  member        = "user:jane@example.com"
}

# Everything that changes while the machine runs.
resource "google_compute_instance" "running" {
  name                = "running"
  machine_type        = "n2-standard-4"
  description         = local.updated ? "After" : "Before"
  hostname            = "running.example.com"
  can_ip_forward      = local.updated
  deletion_protection = !local.updated
  tags                = local.updated ? ["web"] : ["web", "ssh"]
  labels              = local.updated ? {} : { tier = "web" }
  metadata            = local.updated ? { b = "2" } : { a = "1", empty = "" }
  resource_policies   = local.updated ? [google_compute_resource_policy.hours.id] : []
  boot_disk {
    auto_delete = local.updated
    device_name = "root"
    initialize_params {
      image  = "rocky-linux-cloud/rocky-linux-9"
      type   = "pd-balanced"
      size   = local.updated ? 40 : 30
      labels = { updated = local.updated }
    }
  }
  scratch_disk { interface = "NVME" }
  dynamic "attached_disk" {
    for_each = local.updated ? [] : [1]
    content { source = google_compute_disk.clone.name }
  }
  dynamic "attached_disk" {
    for_each = local.updated ? [1] : []
    content {
      source      = google_compute_disk.data.id
      device_name = "data"
      mode        = "READ_ONLY"
    }
  }
  network_interface {
    subnetwork = google_compute_subnetwork.main[0].name
    network_ip = "10.0.0.10"
    nic_type   = "GVNIC"
    stack_type = "IPV4_IPV6"
    alias_ip_range {
      ip_cidr_range         = local.updated ? "10.0.17.0/24" : "/24"
      subnetwork_range_name = "pods"
    }
    dynamic "access_config" {
      for_each = local.updated ? [1] : []
      content { network_tier = "STANDARD" }
    }
  }
  scheduling {
    automatic_restart   = !local.updated
    on_host_maintenance = local.updated ? "TERMINATE" : "MIGRATE"
  }
  reservation_affinity { type = "NO_RESERVATION" }
}

# Everything that needs it stopped.
resource "google_compute_instance" "stopped" {
  name                      = "stopped"
  machine_type              = local.updated ? "n2-custom-4-8192" : "n2-standard-2"
  min_cpu_platform          = local.updated ? "Intel Ice Lake" : null
  enable_display            = local.updated
  allow_stopping_for_update = true
  boot_disk {
    initialize_params { image = "projects/cos-cloud/global/images/family/cos-stable" }
  }
  network_interface { subnetwork = google_compute_subnetwork.main[local.updated ? 2 : 1].id }
  service_account { scopes = local.updated ? ["cloud-platform"] : ["storage-ro", "logging-write"] }
  shielded_instance_config { enable_secure_boot = local.updated }
  advanced_machine_features { threads_per_core = local.updated ? 1 : 2 }
}

resource "google_compute_instance" "spot" {
  name         = "spot"
  zone         = "us-central1-b"
  machine_type = "n1-standard-4"
  boot_disk {
    disk_encryption_key_raw = local.key
    initialize_params { image = "windows-cloud/windows-2022" }
  }
  network_interface {
    subnetwork = google_compute_subnetwork.main[0].self_link
    network_ip = local.replaced ? "10.0.0.21" : "10.0.0.20"
  }
  guest_accelerator {
    type  = "nvidia-tesla-t4"
    count = 1
  }
  scheduling {
    preemptible                 = true
    automatic_restart           = false
    provisioning_model          = "SPOT"
    instance_termination_action = "STOP"
    max_run_duration { seconds = 3600 }
  }
}

resource "google_compute_instance_group" "web" {
  name      = "web-${local.suffix}"
  instances = [local.updated ? google_compute_instance.stopped.self_link : google_compute_instance.running.id]
  named_port {
    name = "http"
    port = local.updated ? 8080 : 80
  }
}

data "google_compute_instance" "spot" {
  self_link = google_compute_instance.spot.self_link
}

data "google_compute_instance_group" "web" {
  name       = "web-${local.suffix}"
  depends_on = [google_compute_instance_group.web]
}
