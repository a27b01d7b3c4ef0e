resource "google_container_cluster" "main" {
  name                = "main"
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false

  workload_identity_config {
    workload_pool = "acme-app.svc.id.goog"
  }
}

data "google_client_config" "default" {}

provider "kubernetes" {
  host                   = "https://${google_container_cluster.main.endpoint}"
  token                  = data.google_client_config.default.access_token
  cluster_ca_certificate = base64decode(google_container_cluster.main.master_auth[0].cluster_ca_certificate)
}

locals {
  generation = local.replaced ? "2" : "1"
}

resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name        = "shop-${local.generation}"
    labels      = local.updated ? { team = "web" } : { team = "core", old = "yes" }
    annotations = local.updated ? { "example.com/owner" = "ada" } : null
  }
}

resource "kubernetes_service_account_v1" "api" {
  automount_service_account_token = local.updated

  metadata {
    name        = "api"
    namespace   = kubernetes_namespace_v1.shop.metadata[0].name
    annotations = { "iam.gke.io/gcp-service-account" = "api@acme-app.iam.gserviceaccount.com" }
  }
  dynamic "image_pull_secret" {
    for_each = local.updated ? [1] : []
    content {
      name = "registry"
    }
  }
}

resource "kubernetes_config_map_v1" "settings" {
  data        = local.updated ? { mode = "fast", "a.conf" = "x = 1\n" } : { mode = "slow", blank = "" }
  binary_data = { logo = base64encode("png") }

  metadata {
    name      = "settings"
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }
}

resource "kubernetes_secret_v1" "password" {
  data = { password = local.updated ? "second" : "first" }

  metadata {
    name      = "password"
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }
}

resource "kubernetes_annotations" "default_account" {
  api_version = "v1"
  kind        = "ServiceAccount"
  annotations = local.updated ? { b = "2" } : { a = "1", b = "1" }

  metadata {
    name      = "default"
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }
}

resource "kubernetes_labels" "system" {
  api_version = "v1"
  kind        = "Namespace"
  labels      = local.updated ? { mesh = "on" } : { mesh = "off", old = "yes" }

  metadata {
    name = local.replaced ? "kube-public" : "default"
  }
}

resource "kubernetes_config_map_v1_data" "dns" {
  data  = local.updated ? { upstreamNameservers = "[\"8.8.8.8\"]" } : { stubDomains = "{}" }
  force = true

  metadata {
    name      = local.replaced ? "kube-root-ca.crt" : "kube-dns"
    namespace = "kube-system"
  }
}

data "kubernetes_all_namespaces" "all" {
  depends_on = [kubernetes_namespace_v1.shop]
}

data "kubernetes_server_version" "main" {
  depends_on = [google_container_cluster.main]
}
