run "accounts" {
  assert {
    condition     = module.orders_recovery.gcp_service_account_email == module.orders.gcp_service_account_email
    error_message = "An account that is given by its full name is another account."
  }

  assert {
    condition     = module.public.gcp_service_account_name == module.reports.gcp_service_account.name
    error_message = "An account that is given by its id is another account."
  }

  assert {
    condition     = module.audit.gcp_service_account_email == null && endswith(module.audit.member, "/subject/ns/default/sa/audit")
    error_message = "A direct grant does not go to the Kubernetes account."
  }
}
