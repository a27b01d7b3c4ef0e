locals {
  tiers = {
    hpc = {
      name          = var.hpc_instance_name
      count         = var.hpc_num_instances
      machine_type  = var.hpc_machine_type
      image         = "projects/${var.hpc_source_image_project}/global/images/family/${var.hpc_source_image}"
      disk_size     = var.hpc_disk_size
      zone          = var.hpc_zone
      tags          = var.hpc_tags
      account       = var.hpc_service_account
      protected     = var.hpc_deletion_protection
      ring          = coalesce(var.hpc_keyring_name, var.gce_keyring_name)
      existing_ring = var.hpc_use_existing_keyring
      network       = "hpc"
      subnet        = var.hpc_subnets[0].subnet_name
      confidential  = false
    }
    db = {
      name          = var.db_instance_name
      count         = var.db_num_instances
      machine_type  = var.db_machine_type
      image         = "projects/${var.db_source_image_project}/global/images/family/${var.db_source_image}"
      disk_size     = var.db_disk_size_gb
      zone          = var.db_zone
      tags          = var.db_tags
      account       = var.db_service_account
      protected     = var.db_deletion_protection
      ring          = coalesce(var.db_keyring_name, var.gce_keyring_name)
      existing_ring = var.db_use_existing_keyring
      network       = "hpc"
      subnet        = reverse(var.hpc_subnets)[0].subnet_name
      confidential  = true
    }
    dmz = {
      name          = var.dmz_instance_name
      count         = var.dmz_num_instances
      machine_type  = var.dmz_machine_type
      image         = "projects/${var.dmz_source_image_project}/global/images/family/${var.dmz_source_image}"
      disk_size     = var.dmz_disk_size_gb
      zone          = var.dmz_zone
      tags          = var.dmz_tags
      account       = var.dmz_service_account
      protected     = var.dmz_deletion_protection
      ring          = coalesce(var.dmz_keyring_name, var.gce_keyring_name)
      existing_ring = var.dmz_use_existing_keyring
      network       = "dmz"
      subnet        = var.dmz_subnets[0].subnet_name
      confidential  = true
    }
  }
  machines = merge([
    for key, tier in local.tiers : { for index in range(tier.count) : "${key}-${index + 1}" => merge(tier, { tier = key, number = index + 1 }) }
  ]...)
  accounts = { for key, tier in local.tiers : key => tier.account == null ? google_service_account.tier[key].email : tier.account }
}

data "google_compute_zones" "region" {
  project = var.project_id
  region  = var.region
}

resource "google_service_account" "tier" {
  for_each   = { for key, tier in local.tiers : key => tier if tier.account == null }
  project    = var.project_id
  account_id = "${var.sa_prefix}-${each.key}"
}

resource "google_project_iam_member" "telemetry" {
  for_each = { for pair in setproduct(keys(local.tiers), ["roles/logging.logWriter", "roles/monitoring.metricWriter"]) : join(" ", pair) => pair }
  project  = var.project_id
  role     = each.value[1]
  member   = "serviceAccount:${local.accounts[each.value[0]]}"
}

resource "google_compute_instance" "this" {
  for_each            = local.machines
  project             = var.project_id
  name                = "${each.value.name}-${each.value.number}"
  zone                = coalesce(each.value.zone, data.google_compute_zones.region.names[0])
  machine_type        = each.value.machine_type
  tags                = each.value.tags
  deletion_protection = each.value.protected

  metadata = {
    block-project-ssh-keys = "true"
    enable-osconfig        = "true"
    enable-oslogin         = "true"
    serial-port-enable     = "false"
  }

  boot_disk {
    kms_key_self_link = google_kms_crypto_key_iam_member.disks[each.value.tier].crypto_key_id

    initialize_params {
      image = each.value.image
      size  = each.value.disk_size
      type  = "pd-balanced"
    }
  }

  network_interface {
    subnetwork = google_compute_subnetwork.this[each.value.subnet].id
  }

  service_account {
    email  = local.accounts[each.value.tier]
    scopes = ["cloud-platform"]
  }

  shielded_instance_config {
    enable_secure_boot = true
  }

  advanced_machine_features {
    enable_nested_virtualization = false
  }

  scheduling {
    on_host_maintenance = each.value.confidential ? "TERMINATE" : "MIGRATE"
  }

  dynamic "confidential_instance_config" {
    for_each = each.value.confidential ? ["SEV"] : []
    content {
      enable_confidential_compute = true
      confidential_instance_type  = confidential_instance_config.value
    }
  }

  depends_on = [google_org_policy_policy.boolean, google_org_policy_policy.list]
}
