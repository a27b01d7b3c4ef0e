output "machines" {
  description = "Each machine, by tier and number."
  value = {
    for key, it in google_compute_instance.this : key => {
      name         = it.name
      zone         = it.zone
      ip           = it.network_interface[0].network_ip
      secure_boot  = anytrue(it.shielded_instance_config[*].enable_secure_boot)
      confidential = anytrue(it.confidential_instance_config[*].enable_confidential_compute)
    }
  }
}

output "service_accounts" {
  description = "The email of each tier's account."
  value       = local.accounts
}

output "buckets" {
  description = "The input and output buckets."
  value       = google_storage_bucket.this
}

output "keys" {
  description = "The id of each key."
  value       = { for key, it in google_kms_crypto_key.this : key => it.id }
}

output "perimeter" {
  description = "The perimeter's name."
  value       = google_access_context_manager_service_perimeter.this.name
}
