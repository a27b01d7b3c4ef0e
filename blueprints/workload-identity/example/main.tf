variable "project_id" {
  type    = string
  default = "acme-app"
}

provider "google" {
  project = var.project_id
}

data "google_client_config" "this" {}

resource "google_container_cluster" "this" {
  for_each            = { production = "us-central1-a", recovery = "us-east1-b" }
  name                = each.key
  location            = each.value
  initial_node_count  = 1
  deletion_protection = false

  workload_identity_config {
    workload_pool = "${var.project_id}.svc.id.goog"
  }

  private_cluster_config {
    enable_private_nodes = true
  }

  network    = google_compute_network.main.id
  subnetwork = google_compute_subnetwork.nodes[each.key].id
  ip_allocation_policy {}
}

resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "nodes" {
  for_each                 = { production = ["us-central1", "10.0.0.0/22"], recovery = ["us-east1", "10.0.4.0/22"] }
  name                     = each.key
  region                   = each.value[0]
  ip_cidr_range            = each.value[1]
  network                  = google_compute_network.main.id
  private_ip_google_access = true
}

provider "kubernetes" {
  host                   = "https://${google_container_cluster.this["production"].endpoint}"
  cluster_ca_certificate = base64decode(google_container_cluster.this["production"].master_auth[0].cluster_ca_certificate)
  token                  = data.google_client_config.this.access_token
}

provider "kubernetes" {
  alias                  = "recovery"
  host                   = "https://${google_container_cluster.this["recovery"].endpoint}"
  cluster_ca_certificate = base64decode(google_container_cluster.this["recovery"].master_auth[0].cluster_ca_certificate)
  token                  = data.google_client_config.this.access_token
}

locals {
  # Taken from a cluster, so that whatever names the pool waits for it.
  pool = google_container_cluster.this["production"].workload_identity_config[0].workload_pool
}

resource "google_pubsub_topic" "orders" {
  name = "orders"
}

# Both accounts are new.
module "orders" {
  source        = "./.."
  project_id    = var.project_id
  workload_pool = local.pool
  name          = "orders"
  roles         = ["roles/pubsub.publisher"]
}

# The recovery cluster shares that Google account, and so the binding.
module "orders_recovery" {
  source              = "./.."
  providers           = { kubernetes = kubernetes.recovery }
  project_id          = var.project_id
  workload_pool       = local.pool
  name                = "orders"
  use_existing_gcp_sa = true
  gcp_sa_name         = module.orders.gcp_service_account_name
  bind                = false
}

# Every namespace has the Kubernetes account "default".
module "reports" {
  source              = "./.."
  project_id          = var.project_id
  workload_pool       = local.pool
  name                = "reports"
  use_existing_k8s_sa = true
  k8s_sa_name         = "default"
  roles               = ["roles/pubsub.viewer"]
}

# Both accounts exist.
module "public" {
  source              = "./.."
  project_id          = var.project_id
  workload_pool       = local.pool
  name                = "default"
  namespace           = "kube-public"
  use_existing_k8s_sa = true
  use_existing_gcp_sa = true
  gcp_sa_name         = module.reports.gcp_service_account.account_id
}

# No Google account.
module "audit" {
  source        = "./.."
  project_id    = var.project_id
  workload_pool = local.pool
  name          = "audit"
  direct        = true
  roles         = ["roles/pubsub.viewer"]
}
