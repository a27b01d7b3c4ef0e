locals {
  access_policy = "accessPolicies/${coalesce(var.access_policy, one(google_access_context_manager_access_policy.this[*].name))}"
  restricted_services = formatlist("%s.googleapis.com", [
    "artifactregistry", "bigquery", "cloudkms", "compute", "dns", "logging", "monitoring", "osconfig", "oslogin", "pubsub",
    "secretmanager", "sqladmin", "storage",
  ])
  boolean_constraints = [
    "compute.disableGlobalLoadBalancing", "compute.disableInstanceDataAccessApis", "compute.disableNestedVirtualization",
    "compute.disableSerialPortAccess", "compute.requireOsLogin", "compute.requireShieldedVm", "iam.disableServiceAccountKeyCreation",
  ]
  list_constraints = {
    "compute.vmExternalIpAccess"        = { deny_all = "TRUE" }
    "gcp.resourceLocations"             = { allowed = ["in:us-locations"] }
    "gcp.restrictCmekCryptoKeyProjects" = { allowed = ["projects/${var.cmek_project_id}"] }
    "gcp.restrictNonCmekServices"       = { denied = ["compute.googleapis.com", "storage.googleapis.com"] }
  }
}

resource "google_access_context_manager_access_policy" "this" {
  count  = var.access_policy == null ? 1 : 0
  parent = "organizations/${var.parent_id}"
  title  = var.policy_name
  scopes = var.policy_scope == null ? null : [var.policy_scope]
}

resource "google_access_context_manager_access_level" "members" {
  parent = local.access_policy
  name   = "${local.access_policy}/accessLevels/${var.access_level_name}"
  title  = var.access_level_name

  basic {
    conditions {
      members = var.members
    }
  }
}

resource "google_access_context_manager_service_perimeter" "this" {
  parent = local.access_policy
  name   = "${local.access_policy}/servicePerimeters/${var.perimeter_name}"
  title  = var.perimeter_name

  status {
    resources           = distinct([for project in data.google_project.this : "projects/${project.number}"])
    restricted_services = local.restricted_services
    access_levels       = [google_access_context_manager_access_level.members.name]

    # Logging in takes these two APIs. Those who enter get no other from outside.
    dynamic "ingress_policies" {
      for_each = length(var.iap_members) > 0 ? [var.iap_members] : []
      content {
        ingress_from {
          identities = ingress_policies.value

          sources {
            access_level = "*"
          }
        }

        ingress_to {
          resources = ["projects/${data.google_project.this["workload"].number}"]

          dynamic "operations" {
            for_each = ["compute.googleapis.com", "oslogin.googleapis.com"]
            content {
              service_name = operations.value

              method_selectors {
                method = "*"
              }
            }
          }
        }
      }
    }

    vpc_accessible_services {
      enable_restriction = true
      allowed_services   = ["RESTRICTED-SERVICES"]
    }
  }
}

resource "google_iam_deny_policy" "this" {
  parent = urlencode("cloudresourcemanager.googleapis.com/projects/${var.project_id}")
  name   = var.deny_policy_name

  rules {
    deny_rule {
      denied_principals = ["principalSet://goog/public:all"]
      denied_permissions = concat(
        formatlist("iam.googleapis.com/serviceAccounts.%s", ["getAccessToken", "getOpenIdToken", "implicitDelegation", "signBlob", "signJwt"]),
        formatlist("compute.googleapis.com/instances.%s", ["getScreenshot", "getSerialPortOutput", "resume", "suspend"]),
      )
    }
  }
}

resource "google_org_policy_policy" "boolean" {
  for_each = toset(var.org_policies ? local.boolean_constraints : [])
  parent   = "projects/${var.project_id}"
  name     = "projects/${var.project_id}/policies/${each.key}"

  spec {
    rules {
      enforce = "TRUE"
    }
  }
}

resource "google_org_policy_policy" "list" {
  for_each = { for name, rule in local.list_constraints : name => rule if var.org_policies }
  parent   = "projects/${var.project_id}"
  name     = "projects/${var.project_id}/policies/${each.key}"

  spec {
    rules {
      deny_all = try(each.value.deny_all, null)

      dynamic "values" {
        for_each = can(each.value.deny_all) ? [] : [each.value]
        content {
          allowed_values = try(values.value.allowed, null)
          denied_values  = try(values.value.denied, null)
        }
      }
    }
  }
}

resource "google_project_iam_audit_config" "this" {
  for_each = toset([var.project_id, var.cmek_project_id])
  project  = each.key
  service  = "allServices"

  dynamic "audit_log_config" {
    for_each = ["ADMIN_READ", "DATA_READ", "DATA_WRITE"]
    content {
      log_type = audit_log_config.value
    }
  }
}
