data "google_project" "this" {}

locals {
  suffix  = local.replaced ? "b" : "a"
  member  = "user:ada@example.com"
  members = local.updated ? ["user:bob@example.com"] : [local.member]
  project = "projects/${data.google_project.this.number}"
  policy  = "accessPolicies/${google_access_context_manager_access_policy.main.name}"
}

resource "google_access_context_manager_access_policy" "main" {
  parent = "organizations/${data.google_project.this.org_id}"
  title  = local.updated ? "Renamed" : "Main"
}

resource "google_access_context_manager_access_policy" "scoped" {
  parent = "organizations/${data.google_project.this.org_id}"
  title  = "Scoped"
  scopes = [local.replaced ? "folders/42" : local.project]
}

data "google_access_context_manager_access_policy" "main" {
  parent     = google_access_context_manager_access_policy.main.parent
  depends_on = [google_access_context_manager_access_policy.main]
}

resource "google_access_context_manager_access_policy_iam_member" "reader" {
  name   = google_access_context_manager_access_policy.scoped.name
  role   = "roles/accesscontextmanager.policyReader"
  member = local.member
}

resource "google_access_context_manager_access_level" "office" {
  parent      = local.policy
  name        = "${local.policy}/accessLevels/office"
  title       = "Office"
  description = local.updated ? null : "At a desk"
  basic {
    combining_function = local.updated ? "OR" : null
    conditions {
      ip_subnetworks = ["192.0.2.0/24"]
      members        = local.members
      regions        = ["US", "CH"]
      negate         = local.updated
    }
    conditions {
      device_policy {
        require_screen_lock         = true
        allowed_encryption_statuses = ["ENCRYPTED"]
        os_constraints {
          os_type         = "DESKTOP_CHROME_OS"
          minimum_version = "10.0.0"
        }
      }
    }
  }
}

resource "google_access_context_manager_access_level" "custom" {
  parent = local.policy
  name   = "${local.policy}/accessLevels/custom_${local.suffix}"
  title  = "Custom"
  custom {
    expr { expression = "device.os_type == OsType.DESKTOP_MAC" }
  }
}

resource "google_access_context_manager_access_level" "open" {
  parent = local.policy
  name   = "${local.policy}/accessLevels/open"
  title  = "Open"
  basic {
    conditions { required_access_levels = [google_access_context_manager_access_level.office.name] }
  }
  lifecycle { ignore_changes = [basic[0].conditions] }
}

resource "google_access_context_manager_access_level_condition" "branch" {
  access_level   = google_access_context_manager_access_level.open.name
  ip_subnetworks = [local.replaced ? "203.0.113.0/24" : "198.51.100.0/24"]
  members        = [local.member]
  device_policy { require_screen_lock = true }
}

resource "google_access_context_manager_service_perimeter" "inline" {
  parent                    = local.policy
  name                      = "${local.policy}/servicePerimeters/inline"
  title                     = "Inline"
  description               = local.updated ? null : "Everything in one block"
  use_explicit_dry_run_spec = !local.updated
  status {
    resources           = [local.project, "projects/1001"]
    restricted_services = concat(["storage.googleapis.com"], local.updated ? [] : ["pubsub.googleapis.com"])
    access_levels       = [google_access_context_manager_access_level.office.name]
    vpc_accessible_services {
      enable_restriction = true
      allowed_services   = ["RESTRICTED-SERVICES"]
    }
    ingress_policies {
      title = "In"
      ingress_from {
        identities = local.members
        sources { access_level = "*" }
      }
      ingress_to {
        resources = [local.project]
        operations {
          service_name = "storage.googleapis.com"
          method_selectors { method = "google.storage.objects.get" }
        }
      }
    }
    egress_policies {
      egress_from {
        identity_type      = "ANY_SERVICE_ACCOUNT"
        source_restriction = "SOURCE_RESTRICTION_ENABLED"
        sources { access_level = google_access_context_manager_access_level.office.name }
      }
      egress_to {
        resources = ["*"]
        roles     = ["roles/storage.objectViewer"]
      }
    }
  }
  dynamic "spec" {
    for_each = local.updated ? [] : [1]
    content { restricted_services = ["compute.googleapis.com"] }
  }
}

resource "google_access_context_manager_service_perimeter" "bridge" {
  parent         = local.policy
  name           = "${local.policy}/servicePerimeters/bridge_${local.suffix}"
  title          = "Bridge"
  perimeter_type = "PERIMETER_TYPE_BRIDGE"
  status { resources = google_access_context_manager_service_perimeter.inline.status[0].resources }
}

resource "google_access_context_manager_service_perimeter" "parts" {
  parent                    = local.policy
  name                      = "${local.policy}/servicePerimeters/parts"
  title                     = "Made of parts"
  use_explicit_dry_run_spec = true
  status { restricted_services = ["storage.googleapis.com"] }
  spec { restricted_services = ["storage.googleapis.com"] }
  lifecycle {
    ignore_changes = [
      status[0].resources, status[0].ingress_policies, status[0].egress_policies,
      spec[0].resources, spec[0].ingress_policies, spec[0].egress_policies,
    ]
  }
}

resource "google_access_context_manager_service_perimeter_resource" "member" {
  count          = 2
  perimeter_name = google_access_context_manager_service_perimeter.parts.name
  resource       = "projects/${local.replaced ? 300 : 200}${count.index}"
}

resource "google_access_context_manager_service_perimeter_dry_run_resource" "member" {
  perimeter_name = google_access_context_manager_service_perimeter.parts.name
  resource       = local.replaced ? "projects/5000" : "projects/4000"
}

resource "google_access_context_manager_service_perimeter_ingress_policy" "readers" {
  perimeter = google_access_context_manager_service_perimeter.parts.name
  title     = "Readers ${local.suffix}"
  ingress_from {
    identities = ["user:zoe@example.com", local.member]
    sources { resource = local.project }
  }
  ingress_to {
    resources = ["*"]
    operations {
      service_name = "bigquery.googleapis.com"
      method_selectors { permission = "bigquery.tables.getData" }
    }
  }
}

resource "google_access_context_manager_service_perimeter_egress_policy" "exports" {
  perimeter = google_access_context_manager_service_perimeter.parts.name
  egress_from { identity_type = local.replaced ? "ANY_IDENTITY" : "ANY_USER_ACCOUNT" }
  egress_to {
    resources = ["projects/7", "projects/6"]
    operations { service_name = "*" }
  }
}

resource "google_access_context_manager_service_perimeter_dry_run_ingress_policy" "trial" {
  perimeter = google_access_context_manager_service_perimeter.parts.name
  title     = "Trial ${local.suffix}"
  ingress_from {
    identity_type = "ANY_IDENTITY"
    sources { access_level = google_access_context_manager_access_level.office.name }
  }
  ingress_to {
    resources = ["*"]
    roles     = ["roles/storage.admin"]
  }
}

resource "google_access_context_manager_service_perimeter_dry_run_egress_policy" "trial" {
  perimeter = google_access_context_manager_service_perimeter.parts.name
  title     = "Trial ${local.suffix}"
  egress_from { identities = [local.member] }
  egress_to { external_resources = ["s3://exports"] }
}
