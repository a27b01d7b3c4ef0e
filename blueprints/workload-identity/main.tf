locals {
  pool        = coalesce(var.workload_pool, "${coalesce(var.k8s_sa_project_id, var.project_id)}.svc.id.goog")
  k8s_name    = coalesce(var.k8s_sa_name, var.name)
  k8s_member  = "serviceAccount:${local.pool}[${var.namespace}/${local.k8s_name}]"
  creates_gsa = !var.direct && !var.use_existing_gcp_sa

  # The hash keeps long names that start alike apart.
  short_name = length(var.name) <= 30 ? var.name : "${substr(var.name, 0, 21)}-${substr(sha1(var.name), 0, 8)}"
  given      = basename(coalesce(var.gcp_sa_name, local.short_name))
  existing   = strcontains(local.given, "@") ? local.given : "${local.given}@${var.project_id}.iam.gserviceaccount.com"
  email      = var.direct ? null : one(concat(google_service_account.cluster_service_account[*].email, local.creates_gsa ? [] : [local.existing]))
  full_name  = var.direct ? null : "projects/${try(regex("@(.+)\\.iam\\.gserviceaccount\\.com$", local.email)[0], var.project_id)}/serviceAccounts/${local.email}"

  annotations = var.direct ? {} : { "iam.gke.io/gcp-service-account" = local.email }
  grantee = var.direct ? join("/", [
    "principal://iam.googleapis.com/projects/${one(data.google_project.cluster[*].number)}",
    "locations/global/workloadIdentityPools/${local.pool}/subject/ns/${var.namespace}/sa/${local.k8s_name}",
  ]) : "serviceAccount:${local.email}"
}

data "google_project" "cluster" {
  count      = var.direct ? 1 : 0
  project_id = coalesce(var.k8s_sa_project_id, var.project_id)
}

resource "google_service_account" "cluster_service_account" {
  count                        = local.creates_gsa ? 1 : 0
  project                      = var.project_id
  account_id                   = local.given
  display_name                 = coalesce(var.gcp_sa_display_name, substr("Acted as by ${var.namespace}/${local.k8s_name}", 0, 100))
  description                  = var.gcp_sa_description
  create_ignore_already_exists = var.gcp_sa_create_ignore_already_exists
}

moved {
  from = google_service_account.cluster_service_account
  to   = google_service_account.cluster_service_account[0]
}

resource "google_service_account_iam_member" "main" {
  count              = var.bind && !var.direct ? 1 : 0
  service_account_id = local.full_name
  role               = "roles/iam.workloadIdentityUser"
  member             = local.k8s_member
}

moved {
  from = google_service_account_iam_member.main
  to   = google_service_account_iam_member.main[0]
}

resource "kubernetes_service_account_v1" "main" {
  count                           = var.use_existing_k8s_sa ? 0 : 1
  automount_service_account_token = var.automount_service_account_token

  metadata {
    name        = local.k8s_name
    namespace   = var.namespace
    annotations = local.annotations
  }

  dynamic "image_pull_secret" {
    for_each = var.image_pull_secrets
    content {
      name = image_pull_secret.value
    }
  }
}

resource "kubernetes_annotations" "existing" {
  count       = var.use_existing_k8s_sa && var.annotate_k8s_sa && !var.direct ? 1 : 0
  api_version = "v1"
  kind        = "ServiceAccount"
  annotations = local.annotations

  metadata {
    name      = local.k8s_name
    namespace = var.namespace
  }
}

resource "google_project_iam_member" "workload_identity_sa_bindings" {
  for_each = toset(var.roles)
  project  = var.project_id
  role     = each.key
  member   = local.grantee
}

resource "google_project_iam_member" "workload_identity_sa_bindings_additional_projects" {
  for_each = merge([
    for project, roles in var.additional_projects : { for role in roles : "${project}.${role}" => { project = project, role = role } }
  ]...)
  project = each.value.project
  role    = each.value.role
  member  = local.grantee
}
