variable "project_id" {
  type    = string
  default = "acme-app"
}

variable "region" {
  type    = string
  default = "us-central1"
}

variable "max_relays" {
  type    = number
  default = null
}

provider "google" {
  project = var.project_id
  region  = var.region
}

resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "main" {
  for_each                 = { nodes = "10.0.0.0/22", relays = "10.0.4.0/24" }
  name                     = each.key
  network                  = google_compute_network.main.id
  ip_cidr_range            = each.value
  private_ip_google_access = true
}

resource "google_compute_router" "main" {
  name    = "main"
  network = google_compute_network.main.id
}

resource "google_compute_router_nat" "main" {
  name                               = "main"
  router                             = google_compute_router.main.name
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"
}

resource "google_service_account" "nodes" {
  account_id = "cluster-nodes"
}

resource "google_project_iam_member" "nodes" {
  project = var.project_id
  role    = "roles/container.defaultNodeServiceAccount"
  member  = google_service_account.nodes.member
}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = var.region
  network                  = google_compute_network.main.id
  subnetwork               = google_compute_subnetwork.main["nodes"].id
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
  ip_allocation_policy {}

  private_cluster_config {
    enable_private_nodes   = true
    master_ipv4_cidr_block = "172.16.0.0/28"
  }
}

resource "google_container_node_pool" "workers" {
  name       = "workers"
  cluster    = google_container_cluster.main.id
  node_count = 1

  node_config {
    service_account = google_service_account.nodes.email
    oauth_scopes    = ["https://www.googleapis.com/auth/cloud-platform"]
  }
}

# Add its value outside Terraform, so that no state holds it.
resource "google_secret_manager_secret" "turn" {
  secret_id = "turn-shared-secret"

  replication {
    auto {}
  }
}

module "turn" {
  source                       = "./.."
  project_id                   = var.project_id
  region                       = var.region
  network                      = google_compute_network.main.id
  subnetwork                   = google_compute_subnetwork.main["relays"].id
  secret                       = google_secret_manager_secret.turn.id
  turn_pool_instance_count     = 2
  turn_pool_max_instance_count = var.max_relays
}

output "coturn_config" {
  value = module.turn.coturn_config
}
