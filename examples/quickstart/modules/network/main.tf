variable "name" {
  type = string
}

variable "subnets" {
  type = map(string)

  validation {
    condition     = alltrue([for range in var.subnets : can(cidrhost(range, 0))])
    error_message = "Each subnet needs a range such as 10.0.1.0/24."
  }
}

variable "web_ports" {
  type = list(string)
}

resource "google_compute_network" "this" {
  name                    = var.name
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "this" {
  for_each = var.subnets

  name                     = "${var.name}-${each.key}"
  network                  = google_compute_network.this.id
  ip_cidr_range            = each.value
  private_ip_google_access = true
}

resource "google_compute_firewall" "web" {
  name          = "${var.name}-web"
  network       = google_compute_network.this.name
  source_ranges = ["0.0.0.0/0"]
  target_tags   = ["web"]

  allow {
    protocol = "tcp"
    ports    = var.web_ports
  }
}

resource "google_compute_firewall" "internal" {
  name          = "${var.name}-internal"
  network       = google_compute_network.this.name
  source_ranges = [for subnet in google_compute_subnetwork.this : subnet.ip_cidr_range]

  dynamic "allow" {
    for_each = toset(["tcp", "udp", "icmp"])

    content {
      protocol = allow.value
    }
  }
}

output "id" {
  value = google_compute_network.this.id
}

output "subnet_ids" {
  value = { for name, subnet in google_compute_subnetwork.this : name => subnet.id }
}
