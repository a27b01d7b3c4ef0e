provider "google" {
  project = "acme-app"
  region  = "us-central1"
  zone    = "us-central1-a"
}

variable "phase" {
  type    = number
  default = 1
}

locals {
  updated  = var.phase >= 2
  replaced = var.phase >= 3
}
