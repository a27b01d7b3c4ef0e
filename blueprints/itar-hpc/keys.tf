locals {
  gcs_location = lower(coalesce(var.gcs_location, var.region))
  keys = merge(
    { for key, tier in local.tiers : key => { name = key, ring = "${var.region}/keyRings/${tier.ring}", existing = tier.existing_ring } },
    { storage = { name = var.gcs_kms_key_name, ring = "${local.gcs_location}/keyRings/${var.gcs_kms_ring_name}", existing = var.gcs_use_existing_keyring } },
  )
  new_rings = toset([
    for key in local.keys : key.ring if !key.existing || key.ring == "${var.region}/keyRings/${var.gce_keyring_name}"
  ])
}

data "google_project" "this" {
  for_each   = { workload = var.project_id, keys = var.cmek_project_id }
  project_id = each.value
}

data "google_storage_project_service_account" "this" {
  project = var.project_id
}

resource "google_kms_key_ring" "this" {
  for_each = local.new_rings
  project  = var.cmek_project_id
  location = split("/", each.key)[0]
  name     = basename(each.key)
}

resource "google_kms_crypto_key" "this" {
  for_each                   = local.keys
  name                       = each.value.name
  key_ring                   = "projects/${var.cmek_project_id}/locations/${each.value.ring}"
  rotation_period            = var.key_rotation_period
  destroy_scheduled_duration = "2592000s"
  deletion_policy            = var.kms_prevent_destroy ? "PREVENT" : "DELETE"

  version_template {
    algorithm        = "GOOGLE_SYMMETRIC_ENCRYPTION"
    protection_level = "HSM"
  }

  depends_on = [google_kms_key_ring.this]
}

resource "google_kms_crypto_key_iam_member" "disks" {
  for_each      = local.tiers
  crypto_key_id = google_kms_crypto_key.this[each.key].id
  role          = "roles/cloudkms.cryptoKeyEncrypterDecrypter"
  member        = "serviceAccount:service-${data.google_project.this["workload"].number}@compute-system.iam.gserviceaccount.com"
}

resource "google_kms_crypto_key_iam_member" "storage" {
  crypto_key_id = google_kms_crypto_key.this["storage"].id
  role          = "roles/cloudkms.cryptoKeyEncrypterDecrypter"
  member        = data.google_storage_project_service_account.this.member
}
