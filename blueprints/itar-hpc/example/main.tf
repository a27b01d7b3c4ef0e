variable "project_id" {
  type    = string
  default = "acme-app"
}

variable "cmek_project_id" {
  type    = string
  default = "acme-keys"
}

variable "org_id" {
  type    = string
  default = "123456789012"
}

variable "region" {
  type    = string
  default = "us-central1"
}

provider "google" {}

provider "google" {
  alias                   = "regional"
  storage_custom_endpoint = "https://storage.${var.region}.rep.googleapis.com/storage/v1/"
}

module "enclave" {
  source    = "./.."
  providers = { google = google, google.regional = google.regional }

  project_id      = var.project_id
  cmek_project_id = var.cmek_project_id
  parent_id       = var.org_id
  region          = var.region
  members         = ["user:deployer@example.com"]
  iap_members     = ["user:engineer@example.com"]

  hpc_subnets = [{ subnet_name = "compute", subnet_ip = "10.10.10.0/24" }, { subnet_name = "database", subnet_ip = "10.10.20.0/24" }]
  dmz_subnets = [{ subnet_name = "dmz", subnet_ip = "10.10.30.0/24" }]

  hpc_num_instances     = 2
  input_bucket_name     = "${var.project_id}-input"
  output_bucket_name    = "${var.project_id}-output"
  bucket_lifecycle_file = "${path.module}/lifecycle.json"

  # So that the example can be destroyed.
  hpc_deletion_protection = false
  db_deletion_protection  = false
  dmz_deletion_protection = false
  kms_prevent_destroy     = false
}

# Even a role that would allow it gives no token, because of the deny policy.
resource "google_project_iam_member" "careless" {
  project = var.project_id
  role    = "roles/iam.serviceAccountTokenCreator"
  member  = "user:deployer@example.com"
}
