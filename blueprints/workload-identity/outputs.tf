output "k8s_service_account_name" {
  description = "The Kubernetes account's name."
  value       = local.k8s_name
  depends_on  = [kubernetes_service_account_v1.main, kubernetes_annotations.existing]
}

output "k8s_service_account_namespace" {
  description = "The Kubernetes account's namespace."
  value       = var.namespace
}

output "member" {
  description = "The IAM member that pods act as."
  value       = local.grantee
}

output "gcp_service_account" {
  description = "The Google account. Of an existing one, only its account_id, email, member and name."
  value = var.direct ? null : concat(google_service_account.cluster_service_account[*], [
    { account_id = split("@", local.existing)[0], email = local.email, member = local.grantee, name = local.full_name },
  ])[0]
}

output "gcp_service_account_email" {
  description = "The Google account's email."
  value       = local.email
}

output "gcp_service_account_fqn" {
  description = "The Google account as an IAM member."
  value       = var.direct ? null : local.grantee
}

output "gcp_service_account_name" {
  description = "The Google account's full name."
  value       = local.full_name
}
