run "fixed_size" {
  assert {
    condition     = module.turn.service_account != google_service_account.nodes.email
    error_message = "The relays share the account of the cluster."
  }

  assert {
    condition     = length(module.turn.zones) == 3 && !strcontains(output.coturn_config, "static-auth-secret")
    error_message = "The zones or the configuration are wrong."
  }

  assert {
    condition = alltrue([
      for range in ["10.0.0.0-10.255.255.255", "169.254.0.0-169.254.255.255", "172.16.0.0-172.31.255.255", "192.168.0.0-192.168.255.255"] :
      contains(split("\n", output.coturn_config), "denied-peer-ip=${range}")
    ])
    error_message = "coturn would relay into a private range."
  }
}

run "scaling" {
  variables {
    max_relays = 5
  }

  assert {
    condition     = endswith(module.turn.instance_group, "/turn-us-central1")
    error_message = "Turning scaling on lost the group."
  }
}
