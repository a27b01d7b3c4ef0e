locals {
  # The database takes no logins.
  login_machines = { for key, machine in local.machines : key => machine if machine.tier != "db" && length(var.iap_members) > 0 }
}

resource "google_iap_tunnel_instance_iam_binding" "dmz" {
  for_each = { for key, machine in local.login_machines : key => machine if machine.tier == "dmz" }
  project  = var.project_id
  zone     = google_compute_instance.this[each.key].zone
  instance = google_compute_instance.this[each.key].name
  role     = "roles/iap.tunnelResourceAccessor"
  members  = var.iap_members
}

resource "google_compute_instance_iam_binding" "login" {
  for_each      = local.login_machines
  project       = var.project_id
  zone          = google_compute_instance.this[each.key].zone
  instance_name = google_compute_instance.this[each.key].name
  role          = "roles/compute.osLogin"
  members       = var.iap_members
}

# OS Login lets in only those who may act as the machine's account.
resource "google_service_account_iam_member" "login" {
  for_each           = { for pair in setproduct(["dmz", "hpc"], var.iap_members) : join(" ", pair) => pair }
  service_account_id = "projects/${var.project_id}/serviceAccounts/${local.accounts[each.value[0]]}"
  role               = "roles/iam.serviceAccountUser"
  member             = each.value[1]
}
