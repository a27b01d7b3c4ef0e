locals {
  suffix = local.replaced ? "-2" : ""
}

data "google_project" "this" {}

resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_global_address" "services" {
  name          = "services"
  purpose       = "VPC_PEERING"
  address_type  = "INTERNAL"
  address       = "10.40.0.0"
  prefix_length = 20
  network       = google_compute_network.main.id
}

resource "google_service_networking_connection" "services" {
  network                 = google_compute_network.main.id
  service                 = "servicenetworking.googleapis.com"
  reserved_peering_ranges = [google_compute_global_address.services.name]
}

resource "google_kms_key_ring" "main" {
  name     = "main"
  location = "us-central1"
}

resource "google_kms_crypto_key" "disks" {
  name     = "disks"
  key_ring = google_kms_key_ring.main.id
}

resource "google_kms_crypto_key_iam_member" "sql" {
  crypto_key_id = google_kms_crypto_key.disks.id
  role          = "roles/cloudkms.cryptoKeyEncrypterDecrypter"
  member        = "serviceAccount:service-${data.google_project.this.number}@gcp-sa-cloud-sql.iam.gserviceaccount.com"
}

resource "google_sql_database_instance" "postgres" {
  name                = "orders"
  database_version    = local.updated ? "POSTGRES_17" : "POSTGRES_16"
  encryption_key_name = google_kms_crypto_key_iam_member.sql.crypto_key_id
  root_password       = local.updated ? "second" : "first"
  deletion_protection = false
  settings {
    edition                     = local.updated ? "ENTERPRISE_PLUS" : "ENTERPRISE"
    tier                        = local.updated ? "db-perf-optimized-N-2" : "db-custom-2-7680"
    availability_type           = "REGIONAL"
    disk_size                   = local.updated ? 30 : 20
    disk_autoresize_limit       = local.updated ? null : 100
    deletion_protection_enabled = !local.updated
    user_labels                 = local.updated ? { tier = "gold" } : { tier = "silver", team = "a" }
    ip_configuration {
      ipv4_enabled       = false
      private_network    = google_service_networking_connection.services.network
      allocated_ip_range = "services"
      ssl_mode           = "ENCRYPTED_ONLY"

      enable_private_path_for_google_cloud_services = true
    }
    backup_configuration {
      enabled                        = true
      start_time                     = "20:55"
      location                       = "us"
      point_in_time_recovery_enabled = true
      transaction_log_retention_days = 3
      backup_retention_settings { retained_backups = local.updated ? 30 : 10 }
    }
    dynamic "database_flags" {
      for_each = local.updated ? { "cloudsql.iam_authentication" = "on" } : { "cloudsql.iam_authentication" = "on", max_connections = "200" }
      content {
        name  = database_flags.key
        value = database_flags.value
      }
    }
    dynamic "maintenance_window" {
      for_each = local.updated ? [] : [1]
      content {
        day          = 7
        hour         = 0
        update_track = "stable"
      }
    }
    deny_maintenance_period {
      start_date = "2030-11-01"
      end_date   = "2030-12-01"
      time       = "00:00:00"
    }
    insights_config {
      query_insights_enabled  = true
      record_application_tags = local.updated
    }
    password_validation_policy {
      enable_password_policy = true
      min_length             = 5
    }
    location_preference {
      zone           = "us-central1-b"
      secondary_zone = "us-central1-c"
    }
  }
}

resource "google_sql_database_instance" "mysql" {
  name                = "shop${local.suffix}"
  database_version    = "MYSQL_8_0"
  deletion_protection = false
  settings {
    tier = local.updated ? "db-g1-small" : "db-f1-micro"
    backup_configuration {
      enabled            = true
      binary_log_enabled = true
    }
    ip_configuration {
      authorized_networks {
        name  = "office"
        value = local.updated ? "203.0.113.0/25" : "203.0.113.0/24"
      }
    }
  }
}

resource "google_sql_database_instance" "replica" {
  name                 = "shop-replica${local.suffix}"
  region               = "us-east1"
  database_version     = "MYSQL_8_0"
  master_instance_name = google_sql_database_instance.mysql.name
  deletion_protection  = false
  replica_configuration {
    failover_target = false
    username        = "copier"
    password        = "copier-password"
  }
  settings {
    tier              = "db-n1-standard-1"
    disk_autoresize   = false
    disk_type         = "PD_HDD"
    activation_policy = local.updated ? "NEVER" : "ALWAYS"
  }
}

resource "google_sql_database_instance" "server" {
  name                = "ledger"
  database_version    = "SQLSERVER_2022_STANDARD"
  root_password       = "Correct-horse-1"
  deletion_protection = false
  settings {
    tier      = "db-custom-2-3840"
    collation = "Latin1_General_100_CI_AS"
    time_zone = "Pacific Standard Time"
    advanced_machine_features { threads_per_core = 1 }
    ip_configuration {
      ipv4_enabled = false
      psc_config {
        psc_enabled               = true
        allowed_consumer_projects = local.updated ? ["acme-app", "acme-web"] : ["acme-app"]
      }
    }
  }
}

resource "google_sql_database_instance" "clone" {
  name                = "ledger-copy"
  database_version    = "SQLSERVER_2022_STANDARD"
  deletion_protection = false
  clone { source_instance_name = google_sql_database_instance.server.name }
  lifecycle { ignore_changes = [settings] }
}

resource "google_sql_database" "orders" {
  name     = "orders${local.suffix}"
  instance = google_sql_database_instance.postgres.name
}

resource "google_sql_database" "shop" {
  name      = "shop"
  instance  = google_sql_database_instance.mysql.name
  charset   = "utf8mb4"
  collation = local.updated ? "utf8mb4_bin" : "utf8mb4_general_ci"
}

resource "google_sql_user" "app" {
  name     = "app${local.suffix}"
  instance = google_sql_database_instance.postgres.name
  password = local.updated ? "second-word" : "first-word"
}

resource "google_sql_user" "robot" {
  name     = "robot@acme-app.iam"
  instance = google_sql_database_instance.postgres.name
  type     = "CLOUD_IAM_SERVICE_ACCOUNT"
}

resource "google_sql_user" "clerk" {
  name                = "clerk"
  host                = "10.0.0.0/255.0.0.0"
  instance            = google_sql_database_instance.mysql.name
  password_wo         = "never-stored"
  password_wo_version = local.updated ? 2 : 1
  password_policy {
    allowed_failed_attempts      = 5
    enable_failed_attempts_check = true
  }
}

resource "google_sql_user" "ada" {
  name     = "ada@example.com"
  instance = google_sql_database_instance.mysql.name
  type     = "CLOUD_IAM_USER"
}

resource "google_sql_user" "accountant" {
  name       = "accountant"
  instance   = google_sql_database_instance.server.name
  password   = "Correct-horse-2"
  depends_on = [google_sql_database_instance.clone]
}

resource "google_sql_ssl_cert" "client" {
  common_name = "client${local.suffix}"
  instance    = google_sql_database_instance.postgres.name
}

data "google_sql_database_instance" "postgres" {
  name       = "orders"
  depends_on = [google_sql_database_instance.postgres]
}
