resource "google_iam_deny_policy" "tokens" {
  parent       = urlencode("cloudresourcemanager.googleapis.com/projects/acme-app")
  name         = "no-tokens-${local.suffix}"
  display_name = local.updated ? null : "No tokens"
  rules {
    description = "Nobody mints tokens"
    deny_rule {
      denied_principals     = ["principalSet://goog/public:all"]
      exception_principals  = local.updated ? ["principal://goog/subject/ada@example.com"] : []
      denied_permissions    = ["iam.googleapis.com/serviceAccounts.*"]
      exception_permissions = ["iam.googleapis.com/serviceAccounts.get"]
      denial_condition {
        title      = "Production"
        expression = "resource.matchTag('123456789012/env', 'prod')"
      }
    }
  }
}

resource "google_iam_deny_policy" "folder" {
  parent = urlencode("cloudresourcemanager.googleapis.com/folders/42")
  name   = "keep-projects"
  rules {
    deny_rule {
      denied_principals  = ["principalSet://goog/group/interns@example.com"]
      denied_permissions = ["cloudresourcemanager.googleapis.com/projects.delete"]
    }
  }
}

resource "google_iap_tunnel_iam_member" "ssh" {
  role   = "roles/iap.tunnelResourceAccessor"
  member = local.replaced ? "user:bob@example.com" : local.member
  condition {
    title      = "ssh"
    expression = "destination.port == 22"
  }
}

resource "google_iap_web_iam_binding" "sites" {
  project = "acme-app"
  role    = local.replaced ? "roles/iap.admin" : "roles/iap.httpsResourceAccessor"
  members = local.members
}

resource "google_iap_web_type_compute_iam_member" "sites" {
  role   = "roles/iap.httpsResourceAccessor"
  member = local.replaced ? "user:bob@example.com" : local.member
}

resource "google_compute_instance" "bastion" {
  name         = "bastion-${local.suffix}"
  machine_type = "e2-small"
  labels       = { phase = local.updated ? "two" : "one" }
  boot_disk {
    initialize_params { image = "debian-cloud/debian-12" }
  }
  network_interface { network = "default" }
}

resource "google_iap_tunnel_instance_iam_binding" "bastion" {
  instance = google_compute_instance.bastion.name
  zone     = google_compute_instance.bastion.zone
  role     = "roles/iap.tunnelResourceAccessor"
  members  = local.members
}

resource "google_compute_backend_service" "site" {
  name        = "site-${local.suffix}"
  timeout_sec = local.updated ? 20 : 10
}

resource "google_iap_web_backend_service_iam_member" "site" {
  web_backend_service = google_compute_backend_service.site.name
  role                = "roles/iap.httpsResourceAccessor"
  member              = local.member
}
