output "network" {
  value = module.network.id
}

output "subnets" {
  value = module.network.subnet_ids
}

output "service_account" {
  value = google_service_account.app.email
}

output "secret_version" {
  value = google_secret_manager_secret_version.api_key.name
}
