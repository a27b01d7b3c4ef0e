data "google_storage_project_service_account" "this" {}

resource "google_storage_bucket" "plain" {
  name     = "acme-plain${local.suffix}"
  location = "us"
}

resource "google_storage_bucket" "full" {
  name                        = "acme-full"
  location                    = "us-central1"
  storage_class               = local.updated ? "STANDARD" : "NEARLINE"
  force_destroy               = true
  uniform_bucket_level_access = true
  public_access_prevention    = local.updated ? "inherited" : "enforced"
  requester_pays              = !local.updated
  labels                      = local.updated ? { tier = "gold" } : { tier = "silver", team = "a" }
  versioning { enabled = true }
  soft_delete_policy { retention_duration_seconds = local.updated ? 0 : 864000 }
  encryption {
    default_kms_key_name = google_kms_crypto_key_iam_binding.data.crypto_key_id
    customer_supplied_encryption_enforcement_config {
      restriction_mode = local.updated ? "NotRestricted" : "FullyRestricted"
    }
  }
  website {
    main_page_suffix = "index.html"
    not_found_page   = local.updated ? "gone.html" : "404.html"
  }
  dynamic "cors" {
    for_each = local.updated ? [] : [1]
    content {
      origin          = ["https://example.com"]
      method          = ["GET", "HEAD"]
      response_header = ["*"]
      max_age_seconds = 3600
    }
  }
  dynamic "logging" {
    for_each = local.updated ? [] : [1]
    content { log_bucket = "acme-logs" }
  }
  lifecycle_rule {
    action { type = "Delete" }
    condition {
      age            = local.updated ? 60 : 30
      matches_prefix = ["tmp/"]
    }
  }
  lifecycle_rule {
    action {
      type          = "SetStorageClass"
      storage_class = "COLDLINE"
    }
    condition {
      with_state            = local.updated ? "LIVE" : "ARCHIVED"
      num_newer_versions    = 2
      created_before        = "2020-01-31"
      matches_storage_class = ["STANDARD", "NEARLINE"]
    }
  }
  lifecycle_rule {
    action { type = "AbortIncompleteMultipartUpload" }
    condition {
      age              = 0
      send_age_if_zero = true
    }
  }
}

resource "google_storage_bucket" "dual" {
  name                        = "acme-dual"
  location                    = "US"
  rpo                         = local.updated ? "DEFAULT" : "ASYNC_TURBO"
  uniform_bucket_level_access = local.updated
  default_event_based_hold    = !local.updated
  custom_placement_config { data_locations = ["US-EAST1", local.replaced ? "US-WEST1" : "US-CENTRAL1"] }
  dynamic "autoclass" {
    for_each = local.updated ? [] : [1]
    content { enabled = true }
  }
  dynamic "retention_policy" {
    for_each = local.updated ? [] : [1]
    content { retention_period = 3600 }
  }
  dynamic "lifecycle_rule" {
    for_each = local.updated ? [] : [1]
    content {
      action { type = "Delete" }
      condition { days_since_noncurrent_time = 3 }
    }
  }
}

resource "google_storage_bucket" "locked" {
  name                    = "acme-locked"
  location                = "EUR4"
  enable_object_retention = true
  autoclass { enabled = false }
  retention_policy {
    retention_period = 60
    is_locked        = local.updated && !local.replaced
  }
  ip_filter {
    mode                           = local.updated ? "Disabled" : "Enabled"
    allow_all_service_agent_access = true
    public_network_source { allowed_ip_cidr_ranges = ["0.0.0.0/0"] }
  }
}

resource "google_storage_bucket" "tree" {
  name                        = "acme-tree"
  location                    = "US-CENTRAL1"
  uniform_bucket_level_access = true
  hierarchical_namespace { enabled = true }
}

resource "google_storage_bucket_iam_member" "reader" {
  bucket = google_storage_bucket.full.name
  role   = "roles/storage.objectViewer"
  member = "user:ada${local.suffix}@example.com"
  condition {
    title      = "public"
    expression = "resource.name.startsWith('projects/_/buckets/acme-full/objects/public/')"
  }
}

resource "google_storage_bucket_iam_binding" "writers" {
  bucket  = google_storage_bucket.plain.name
  role    = "roles/storage.objectCreator"
  members = local.updated ? ["group:eng@example.com"] : ["allUsers", "user:ada@example.com"]
}

resource "google_storage_managed_folder" "reports" {
  bucket        = google_storage_bucket.full.name
  name          = "reports/daily${local.suffix}/"
  force_destroy = local.updated
}

resource "google_storage_bucket_object" "note" {
  bucket           = google_storage_bucket.full.name
  name             = "notes/a&c.json"
  content          = local.updated ? "{\"n\": 2}" : "{\"n\": 1}"
  content_type     = "application/json"
  content_language = "en"
  cache_control    = "no-cache"
  metadata         = { author = "ada" }
}

resource "google_storage_bucket_object" "page" {
  bucket         = google_storage_bucket.plain.name
  name           = "index.html"
  source         = "index.html"
  storage_class  = "NEARLINE"
  temporary_hold = !local.updated
  contexts {
    custom {
      key   = "stage"
      value = local.updated ? "two" : "one"
    }
  }
}

resource "google_storage_bucket_object" "sealed" {
  bucket  = google_storage_bucket.tree.name
  name    = "sealed${local.suffix}"
  content = "secret"
  customer_encryption { encryption_key = "qI6+xvCZE9jUm94nJWIulFc8rthN64ybkGCsLUY9Do4=" }
}

resource "google_service_account" "uploader" { account_id = "uploader" }

resource "google_service_account" "backup" { account_id = "backup" }

resource "google_storage_hmac_key" "uploader" {
  service_account_email = local.replaced ? google_service_account.backup.email : google_service_account.uploader.email
  state                 = local.updated && !local.replaced ? "INACTIVE" : "ACTIVE"
}

data "google_storage_bucket" "full" {
  name       = google_storage_bucket.full.name
  depends_on = [google_storage_bucket.full]
}

data "google_storage_bucket_object" "note" {
  bucket = google_storage_bucket_object.note.bucket
  name   = google_storage_bucket_object.note.output_name
}

data "google_storage_bucket_object_content" "page" {
  bucket = google_storage_bucket_object.page.bucket
  name   = google_storage_bucket_object.page.output_name
}

resource "google_pubsub_topic" "changes" { name = "changes" }

resource "google_pubsub_topic_iam_member" "storage" {
  topic  = google_pubsub_topic.changes.id
  role   = "roles/pubsub.publisher"
  member = data.google_storage_project_service_account.this.member
}

resource "google_storage_notification" "changes" {
  bucket             = google_storage_bucket.plain.name
  topic              = google_pubsub_topic_iam_member.storage.topic
  payload_format     = "JSON_API_V1"
  event_types        = ["OBJECT_FINALIZE", "OBJECT_DELETE"]
  object_name_prefix = "in/"
  custom_attributes  = { source = "plain" }
}
