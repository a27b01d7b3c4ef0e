locals {
  suffix = local.replaced ? "b" : "a"
  member = "user:ada@example.com"
  fields = concat([{ name = "id", type = "string" }], local.updated ? [{ name = "note", type = "string", default = "" }] : [])
}

resource "google_pubsub_schema" "event" {
  name       = "event-${local.suffix}"
  type       = "AVRO"
  definition = jsonencode({ type = "record", name = "Event", fields = local.fields })
}

resource "google_pubsub_topic" "events" {
  name                       = "events-${local.suffix}"
  labels                     = local.updated ? { team = "data" } : { team = "web", tier = "one" }
  message_retention_duration = local.updated ? null : "86600s"
  message_storage_policy {
    allowed_persistence_regions = local.updated ? ["us-central1"] : ["us-east1", "us-central1"]
    enforce_in_transit          = !local.updated
  }
  schema_settings {
    schema   = google_pubsub_schema.event.id
    encoding = local.updated ? "BINARY" : "JSON"
  }
  message_transforms {
    disabled = local.updated
    javascript_udf {
      function_name = "keep"
      code          = "function keep(message, metadata) { return message; }"
    }
  }
}

resource "google_pubsub_topic" "dead" { name = "dead-letters" }

resource "google_pubsub_topic" "ingested" {
  name = "ingested"
  ingestion_data_source_settings {
    cloud_storage {
      bucket     = "acme-app-inbox"
      match_glob = "**.txt"
      dynamic "text_format" {
        for_each = local.updated ? [] : [1]
        content {}
      }
      dynamic "avro_format" {
        for_each = local.updated ? [1] : []
        content {}
      }
    }
    platform_logs_settings { severity = "WARNING" }
  }
}

resource "google_pubsub_subscription" "pull" {
  name                         = "pull-${local.suffix}"
  topic                        = google_pubsub_topic.events.id
  labels                       = { team = "web" }
  filter                       = "attributes.kind = \"order\""
  ack_deadline_seconds         = local.updated ? 30 : 20
  message_retention_duration   = local.updated ? null : "1200s"
  retain_acked_messages        = !local.updated
  enable_message_ordering      = true
  enable_exactly_once_delivery = local.updated
  expiration_policy { ttl = local.updated ? "" : "300000.5s" }
  retry_policy { minimum_backoff = local.updated ? "20s" : "5s" }
  dynamic "dead_letter_policy" {
    for_each = local.updated ? [] : [1]
    content {
      dead_letter_topic     = google_pubsub_topic.dead.id
      max_delivery_attempts = 10
    }
  }
}

resource "google_pubsub_subscription" "plain" {
  name  = "plain"
  topic = google_pubsub_topic.dead.name
}

resource "google_pubsub_subscription" "push" {
  name  = "push"
  topic = google_pubsub_topic.dead.id
  retry_policy {}
  dynamic "push_config" {
    for_each = local.updated ? [] : [1]
    content {
      push_endpoint = "https://example.com/push"
      attributes    = { x-goog-version = "v1" }
      no_wrapper { write_metadata = false }
      oidc_token {
        service_account_email = "pusher@other-app.iam.gserviceaccount.com"
        audience              = "orders"
      }
    }
  }
}

resource "google_pubsub_subscription" "table" {
  name  = "table"
  topic = google_pubsub_topic.dead.id
  bigquery_config {
    table            = "acme-app.events.raw"
    use_table_schema = true
    write_metadata   = local.updated
  }
}

resource "google_pubsub_subscription" "files" {
  for_each = toset(["text", "avro"])
  name     = "files-${each.key}"
  topic    = google_pubsub_topic.dead.id
  cloud_storage_config {
    bucket          = "acme-app-archive"
    filename_prefix = local.updated ? "new-" : "old-"
    max_bytes       = 1000
    dynamic "avro_config" {
      for_each = each.key == "avro" ? [1] : []
      content { write_metadata = !local.updated }
    }
  }
}

resource "google_pubsub_topic_iam_member" "publisher" {
  topic  = google_pubsub_topic.events.name
  role   = "roles/pubsub.publisher"
  member = local.member
}

resource "google_pubsub_topic_iam_binding" "viewers" {
  topic   = google_pubsub_topic.dead.id
  role    = local.replaced ? "roles/pubsub.editor" : "roles/pubsub.viewer"
  members = local.updated ? ["group:ops@example.com"] : [local.member]
}

resource "google_pubsub_subscription_iam_member" "subscriber" {
  subscription = google_pubsub_subscription.pull.name
  role         = "roles/pubsub.subscriber"
  member       = local.member
}

resource "google_pubsub_subscription_iam_binding" "viewers" {
  subscription = google_pubsub_subscription.plain.id
  role         = local.replaced ? "roles/pubsub.editor" : "roles/pubsub.viewer"
  members      = local.updated ? ["group:ops@example.com"] : [local.member]
}

data "google_iam_policy" "viewers" {
  binding {
    role    = "roles/pubsub.viewer"
    members = local.updated ? ["group:ops@example.com"] : [local.member]
  }
}

resource "google_pubsub_schema_iam_policy" "event" {
  schema      = google_pubsub_schema.event.name
  policy_data = data.google_iam_policy.viewers.policy_data
}

data "google_pubsub_topic" "events" { name = google_pubsub_topic.events.name }

data "google_pubsub_subscription" "pull" { name = google_pubsub_subscription.pull.name }
