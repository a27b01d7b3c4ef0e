# A network, a service account, and a secret that the account may read.

terraform {
  required_providers {
    google = {
      source = "hashicorp/google"
    }
  }
}

provider "google" {
  project = var.project
  region  = var.region
}

module "network" {
  source = "./modules/network"

  name      = "quickstart"
  subnets   = var.subnets
  web_ports = var.web_ports
}

resource "google_service_account" "app" {
  account_id   = "quickstart-app"
  display_name = "Quickstart application"
}

resource "google_project_iam_member" "app_writes_logs" {
  project = var.project
  role    = "roles/logging.logWriter"
  member  = "serviceAccount:${google_service_account.app.email}"
}

resource "google_secret_manager_secret" "api_key" {
  secret_id = "quickstart-api-key"

  replication {
    auto {}
  }
}

resource "google_secret_manager_secret_version" "api_key" {
  secret      = google_secret_manager_secret.api_key.id
  secret_data = var.api_key
}

resource "google_secret_manager_secret_iam_member" "app_reads_api_key" {
  secret_id = google_secret_manager_secret.api_key.id
  role      = "roles/secretmanager.secretAccessor"
  member    = "serviceAccount:${google_service_account.app.email}"
}
