locals {
  lifecycle = jsondecode(file(var.bucket_lifecycle_file))
  bucket_grants = {
    "input dmz"  = "roles/storage.objectCreator"
    "input hpc"  = "roles/storage.objectViewer"
    "output hpc" = "roles/storage.objectCreator"
    "output dmz" = "roles/storage.objectViewer"
  }
}

resource "google_storage_bucket" "this" {
  for_each                    = { input = var.input_bucket_name, output = var.output_bucket_name }
  provider                    = google.regional
  project                     = var.project_id
  name                        = each.value
  location                    = upper(local.gcs_location)
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  encryption {
    default_kms_key_name = google_kms_crypto_key_iam_member.storage.crypto_key_id
  }

  versioning {
    enabled = true
  }

  dynamic "lifecycle_rule" {
    for_each = try(local.lifecycle.lifecycle.rule, local.lifecycle.rule)
    iterator = rule
    content {
      action {
        type          = rule.value.action.type
        storage_class = try(rule.value.action.storageClass, null)
      }

      condition {
        age                        = try(rule.value.condition.age, null)
        send_age_if_zero           = try(rule.value.condition.age == 0, false)
        created_before             = try(rule.value.condition.createdBefore, null)
        custom_time_before         = try(rule.value.condition.customTimeBefore, null)
        days_since_custom_time     = try(rule.value.condition.daysSinceCustomTime, null)
        days_since_noncurrent_time = try(rule.value.condition.daysSinceNoncurrentTime, null)
        noncurrent_time_before     = try(rule.value.condition.noncurrentTimeBefore, null)
        num_newer_versions         = try(rule.value.condition.numNewerVersions, null)
        matches_prefix             = try(rule.value.condition.matchesPrefix, null)
        matches_suffix             = try(rule.value.condition.matchesSuffix, null)
        matches_storage_class      = try(rule.value.condition.matchesStorageClass, null)
        with_state                 = try(rule.value.condition.isLive ? "LIVE" : "ARCHIVED", "ANY")
      }
    }
  }

  depends_on = [google_org_policy_policy.list]
}

resource "google_storage_bucket_iam_member" "this" {
  for_each = local.bucket_grants
  provider = google.regional
  bucket   = google_storage_bucket.this[split(" ", each.key)[0]].name
  role     = each.value
  member   = "serviceAccount:${local.accounts[split(" ", each.key)[1]]}"
}
