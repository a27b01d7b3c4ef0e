# Types that need only the parents of this configuration.

resource "google_compute_target_instance" "main" {
  name        = "main-${local.suffix}"
  description = "By link"
  instance    = google_compute_instance.main["parts"].id
}

data "google_compute_subnetworks" "main" {
  region = "us-central1"
  filter = "name = ${google_compute_subnetwork.main.name}"
}

data "google_iam_workload_identity_pool" "main" {
  workload_identity_pool_id = google_iam_workload_identity_pool.main["whole"].workload_identity_pool_id
}

resource "google_kms_secret_ciphertext" "word" {
  crypto_key                    = google_kms_crypto_key.whole.id
  plaintext                     = "swordfish"
  additional_authenticated_data = "door"
}

data "google_kms_secret" "word" {
  crypto_key                    = google_kms_crypto_key.whole.id
  ciphertext                    = google_kms_secret_ciphertext.word.ciphertext
  additional_authenticated_data = base64encode("door")
}

resource "google_project_iam_custom_role" "main" {
  role_id     = "reader_${local.suffix}"
  title       = "Reader"
  permissions = ["storage.objects.get"]
}

data "google_project_iam_custom_role" "main" {
  role_id = google_project_iam_custom_role.main.role_id
}

data "google_project_service" "main" {
  service = "storage.googleapis.com"
}

resource "google_secret_manager_secret_version" "main" {
  secret      = google_secret_manager_secret.main["whole"].id
  secret_data = "swordfish"
}

data "google_secret_manager_secret_version" "latest" {
  secret     = google_secret_manager_secret.main["whole"].secret_id
  depends_on = [google_secret_manager_secret_version.main]
}

data "google_secret_manager_secret_version" "encoded" {
  secret                = google_secret_manager_secret.main["whole"].id
  version               = google_secret_manager_secret_version.main.version
  is_secret_data_base64 = true
}

data "google_tags_tag_key" "main" {
  parent     = google_tags_tag_key.main.parent
  short_name = google_tags_tag_key.main.short_name
}

data "google_tags_tag_value" "main" {
  parent     = google_tags_tag_value.main.parent
  short_name = google_tags_tag_value.main.short_name
}
