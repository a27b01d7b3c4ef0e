resource "google_secret_manager_secret" "token" {
  secret_id   = "token${local.suffix}"
  labels      = { stage = local.updated ? "two" : "one" }
  annotations = { owner = "ada" }
  replication {
    user_managed {
      replicas {
        location = "us-central1"
        customer_managed_encryption { kms_key_name = google_kms_crypto_key_iam_binding.data.crypto_key_id }
      }
    }
  }
}

resource "google_secret_manager_secret_version" "first" {
  secret      = google_secret_manager_secret.token.id
  secret_data = "one"
  enabled     = !local.updated
}

resource "google_secret_manager_secret_version" "second" {
  secret      = google_secret_manager_secret.token.id
  secret_data = "two"
  depends_on  = [google_secret_manager_secret_version.first]
}

data "google_secret_manager_secret" "token" {
  secret_id = google_secret_manager_secret.token.secret_id
}

data "google_secret_manager_secrets" "all" {
  depends_on = [google_secret_manager_secret.token]
}

data "google_secret_manager_secret_version_access" "latest" {
  secret = google_secret_manager_secret_version.second.secret
}
