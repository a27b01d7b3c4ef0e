run "fixed_size" {
  assert {
    condition     = module.turn.service_account != google_service_account.nodes.email
    error_message = "The relays share the account of the cluster."
  }

  assert {
    condition     = length(module.turn.zones) == 3 && !strcontains(output.coturn_config, "static-auth-secret")
    error_message = "The zones or the configuration are wrong."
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
