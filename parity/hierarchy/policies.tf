resource "google_org_policy_policy" "boolean" {
  name   = "${local.organization}/policies/compute.${local.replaced ? "requireOsLogin" : "disableSerialPortAccess"}"
  parent = local.organization
  spec {
    rules {
      enforce = local.updated ? "FALSE" : "TRUE"
    }
  }
  dynamic "dry_run_spec" {
    for_each = local.updated ? [] : [1]
    content {
      reset = true
    }
  }
}

resource "google_org_policy_policy" "list" {
  name   = "projects/acme-app/policies/compute.trustedImageProjects"
  parent = "projects/acme-app"
  spec {
    inherit_from_parent = !local.updated
    rules {
      condition {
        title      = "Development"
        expression = "resource.matchTag('${local.org_id}/env', 'dev')"
      }
      allow_all = "TRUE"
    }
    rules {
      values {
        allowed_values = ["projects/debian-cloud", "projects/cos-cloud"]
        denied_values  = local.updated ? null : ["projects/other"]
      }
    }
  }
}

resource "google_org_policy_policy" "managed" {
  name   = "folders/4242/policies/essentialcontacts.managed.allowedContactDomains"
  parent = "folders/4242"
  spec {
    rules {
      enforce    = "TRUE"
      parameters = jsonencode({ allowedDomains = ["@example.com"] })
    }
  }
}

resource "google_org_policy_custom_constraint" "main" {
  name           = "custom.upgrade${local.suffix}"
  parent         = local.organization
  display_name   = local.updated ? null : "Upgrades"
  action_type    = local.updated ? "DENY" : "ALLOW"
  condition      = "resource.management.autoUpgrade == false"
  method_types   = ["CREATE", "UPDATE"]
  resource_types = ["container.googleapis.com/NodePool"]
}

resource "google_organization_policy" "boolean" {
  org_id     = local.org_id
  constraint = local.replaced ? "compute.disableGuestAttributesAccess" : "compute.disableNestedVirtualization"
  boolean_policy {
    enforced = !local.updated
  }
}

resource "google_folder_organization_policy" "list" {
  folder     = "folders/4242"
  constraint = local.replaced ? "constraints/compute.vmCanIpForward" : "constraints/compute.vmExternalIpAccess"
  list_policy {
    inherit_from_parent = local.updated
    suggested_value     = "projects/acme-app/zones/us-central1-a/instances/a"
    deny {
      all    = local.updated ? null : true
      values = local.updated ? ["projects/acme-app/zones/us-central1-a/instances/b"] : null
    }
  }
}

resource "google_project_organization_policy" "restored" {
  project    = "acme-app"
  constraint = local.replaced ? "compute.restrictVpnPeerIPs" : "compute.restrictVpcPeering"
  dynamic "restore_policy" {
    for_each = local.updated ? [] : [1]
    content {
      default = true
    }
  }
  dynamic "list_policy" {
    for_each = local.updated ? [1] : []
    content {
      allow {
        all = true
      }
    }
  }
}
