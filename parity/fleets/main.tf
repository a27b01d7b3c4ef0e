locals {
  suffix = local.replaced ? "b" : "a"
}

resource "google_container_cluster" "plain" {
  name                = "plain"
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false
  workload_identity_config {
    workload_pool = "acme-app.svc.id.goog"
  }
}

resource "google_container_cluster" "registered" {
  name                = "registered"
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false
  fleet {
    project = "acme-app"
  }
}

resource "google_gke_hub_membership" "parts" {
  membership_id = "parts-${local.suffix}"
  labels        = { phase = local.updated ? "two" : "one" }
  endpoint {
    gke_cluster {
      resource_link = google_container_cluster.plain.id
    }
  }
  authority {
    issuer = "https://container.googleapis.com/v1/${google_container_cluster.plain.id}"
  }
}

resource "google_gke_hub_membership" "whole" {
  membership_id = "whole-${local.suffix}"
  location      = "us-west1"
}

resource "google_gke_hub_feature" "parts" {
  name     = "configmanagement"
  location = "global"
  labels   = local.updated ? { team = "platform" } : {}
}

resource "google_gke_hub_feature" "whole" {
  name     = local.replaced ? "fleetobservability" : "rbacrolebindingactuation"
  location = "global"
  spec {
    dynamic "rbacrolebindingactuation" {
      for_each = local.replaced ? [] : [1]
      content {
        allowed_custom_roles = local.updated ? ["auditor", "operator"] : ["auditor"]
      }
    }
    dynamic "fleetobservability" {
      for_each = local.replaced ? [1] : []
      content {
        logging_config {
          default_config { mode = "COPY" }
        }
      }
    }
  }
}

resource "google_gke_hub_feature" "ingress" {
  name     = "multiclusteringress"
  location = "global"
  spec {
    multiclusteringress {
      config_membership = google_gke_hub_membership.parts.id
    }
  }
}

resource "google_gke_hub_feature" "policies" {
  name     = "policycontroller"
  location = "global"
  fleet_default_member_config {
    policycontroller {
      policy_controller_hub_config {
        install_spec               = "INSTALL_SPEC_ENABLED"
        constraint_violation_limit = local.updated ? 50 : 20
        deployment_configs {
          component     = "admission"
          replica_count = 2
          pod_toleration {
            key      = "system"
            operator = "Exists"
          }
        }
        policy_content {
          bundles { bundle = "pss-baseline-v2022" }
          template_library { installation = "ALL" }
        }
      }
    }
  }
}

resource "google_gke_hub_feature_membership" "sync" {
  location   = "global"
  feature    = google_gke_hub_feature.parts.name
  membership = google_gke_hub_membership.parts.membership_id
  configmanagement {
    version = "1.20.0"
    config_sync {
      enabled       = true
      source_format = "unstructured"
      git {
        sync_repo      = "https://git.example.com/platform.git"
        sync_branch    = local.updated ? "next" : "main"
        sync_wait_secs = "20"
        secret_type    = "none"
      }
    }
  }
}

resource "google_gke_hub_feature_membership" "registered" {
  location            = "global"
  feature             = google_gke_hub_feature.policies.id
  membership          = google_container_cluster.registered.fleet[0].membership
  membership_location = google_container_cluster.registered.fleet[0].membership_location
  policycontroller {
    policy_controller_hub_config {
      install_spec           = "INSTALL_SPEC_ENABLED"
      audit_interval_seconds = 120
      exemptable_namespaces  = local.updated ? ["shop"] : null
      deployment_configs {
        component_name = "audit"
        container_resources {
          limits { memory = "1Gi" }
        }
      }
      policy_content {
        bundles {
          bundle_name         = "cis-k8s-v1.5.1"
          exempted_namespaces = ["shop"]
        }
      }
    }
  }
}

data "google_gke_hub_membership" "registered" {
  membership_id = google_container_cluster.registered.fleet[0].membership_id
  location      = google_container_cluster.registered.fleet[0].membership_location
}

data "google_gke_hub_feature" "ingress" {
  name     = google_gke_hub_feature.ingress.name
  location = "global"
}
