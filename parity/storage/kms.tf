locals {
  suffix = local.replaced ? "-2" : ""
  user   = "roles/cloudkms.cryptoKeyEncrypterDecrypter"
}

data "google_project" "this" {}

resource "google_kms_key_ring" "main" {
  name     = "main"
  location = "us-central1"
}

resource "google_kms_key_ring" "spare" {
  name     = "spare${local.suffix}"
  location = "global"
}

resource "google_kms_crypto_key" "data" {
  name            = "data"
  key_ring        = google_kms_key_ring.main.id
  rotation_period = local.updated ? null : "7776000s"
  labels          = local.updated ? { tier = "gold" } : { tier = "silver", team = "a" }
}

resource "google_kms_crypto_key" "spare" {
  name                       = "spare"
  key_ring                   = google_kms_key_ring.spare.id
  rotation_period            = local.updated ? "100000s" : null
  destroy_scheduled_duration = "86400s"
}

resource "google_kms_crypto_key" "signer" {
  name     = "signer"
  key_ring = google_kms_key_ring.main.id
  purpose  = "ASYMMETRIC_SIGN"
  version_template {
    algorithm        = local.updated ? "EC_SIGN_P384_SHA384" : "EC_SIGN_P256_SHA256"
    protection_level = "HSM"
  }
}

resource "google_kms_crypto_key" "imported" {
  name                          = "imported"
  key_ring                      = google_kms_key_ring.main.id
  import_only                   = true
  skip_initial_version_creation = true
}

resource "google_kms_crypto_key_version" "spare" {
  crypto_key = google_kms_crypto_key.spare.id
  state      = local.updated ? "DISABLED" : null
}

resource "google_kms_crypto_key_iam_binding" "data" {
  crypto_key_id = google_kms_crypto_key.data.id
  role          = local.user
  members = [
    data.google_storage_project_service_account.this.member,
    "serviceAccount:service-${data.google_project.this.number}@gcp-sa-secretmanager.iam.gserviceaccount.com",
  ]
}

resource "google_kms_crypto_key_iam_binding" "spare" {
  crypto_key_id = google_kms_crypto_key.spare.id
  role          = local.user
  members       = [local.updated ? "user:bo@example.com" : "user:ada@example.com"]
}

resource "google_kms_crypto_key_iam_member" "signer" {
  crypto_key_id = google_kms_crypto_key.signer.id
  role          = "roles/cloudkms.signer"
  member        = "user:ada${local.suffix}@example.com"
}

resource "google_kms_key_ring_iam_member" "spare" {
  key_ring_id = google_kms_key_ring.spare.id
  role        = "roles/cloudkms.viewer"
  member      = "group:audit@example.com"
}

resource "google_kms_secret_ciphertext" "word" {
  crypto_key                    = google_kms_crypto_key.data.id
  plaintext                     = "sesame${local.suffix}"
  additional_authenticated_data = "door"
}

resource "google_kms_project_autokey_config" "this" {
  project                     = "acme-app"
  key_project_resolution_mode = "RESOURCE_PROJECT"
}

resource "google_kms_autokey_config" "folder" {
  folder      = local.replaced ? "222" : "111"
  key_project = local.updated ? "projects/acme-keys" : "projects/acme-app"
}

resource "google_kms_key_handle" "bucket" {
  name                   = "bucket${local.suffix}"
  location               = "us-central1"
  resource_type_selector = "storage.googleapis.com/Bucket"
  depends_on             = [google_kms_project_autokey_config.this]
}

data "google_kms_key_ring" "main" {
  name     = google_kms_key_ring.main.name
  location = "us-central1"
}

data "google_kms_crypto_key" "data" {
  name     = google_kms_crypto_key.data.name
  key_ring = google_kms_key_ring.main.id
}

data "google_kms_crypto_key_version" "signer" {
  crypto_key = google_kms_crypto_key.signer.id
}

data "google_kms_key_handle" "bucket" {
  name     = google_kms_key_handle.bucket.name
  location = "us-central1"
}
