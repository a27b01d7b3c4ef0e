run "enclave" {
  assert {
    condition     = keys(module.enclave.machines) == ["db-1", "dmz-1", "hpc-1", "hpc-2"] && startswith(module.enclave.machines["db-1"].ip, "10.10.20.")
    error_message = "The tiers have the wrong machines."
  }

  assert {
    condition     = alltrue([for machine in module.enclave.machines : machine.secure_boot])
    error_message = "A machine is not Shielded."
  }

  assert {
    condition     = module.enclave.machines["db-1"].confidential && module.enclave.machines["dmz-1"].confidential
    error_message = "The database or the DMZ is not Confidential."
  }

  assert {
    condition     = alltrue([for id in module.enclave.keys : startswith(id, "projects/${var.cmek_project_id}/")])
    error_message = "A key lies outside the key project."
  }

  assert {
    condition     = alltrue([for bucket in module.enclave.buckets : length(bucket.lifecycle_rule) == 2 && bucket.location == "US-CENTRAL1"])
    error_message = "A bucket lacks its lifecycle rules or its location."
  }
}
