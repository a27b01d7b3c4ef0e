output "instance_group" {
  description = "The link of the relays' instance group."
  value       = google_compute_region_instance_group_manager.relay.instance_group
}

output "service_account" {
  description = "The email of the relays' account."
  value       = local.account
}

output "zones" {
  description = "The zones of the relays."
  value       = local.zones
}

output "coturn_config" {
  description = "coturn's configuration, to which a machine adds its addresses and the secret."
  value       = local.coturn_config
}
