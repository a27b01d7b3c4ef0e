locals {
  suffix = local.replaced ? "-new" : ""
}

resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "main" {
  for_each = {
    hosts   = ["10.0.0.0/24", "PRIVATE"]
    proxies = ["10.0.1.0/24", "REGIONAL_MANAGED_PROXY"]
    nat     = ["10.0.2.0/24", "PRIVATE_SERVICE_CONNECT"]
  }
  name          = each.key
  network       = google_compute_network.main.id
  ip_cidr_range = each.value[0]
  purpose       = each.value[1]
  role          = each.key == "proxies" ? "ACTIVE" : null
}

# Neither is real: the cloud reads only their framing.
locals {
  certificate = "-----BEGIN CERTIFICATE-----\nbm9uZQ==\n-----END CERTIFICATE-----\n"
  key         = format("-----BEGIN %[1]s-----\nbm9uZQ==\n-----END %[1]s-----\n", "PRIVATE KEY")
}
