resource "google_artifact_registry_repository" "images" {
  repository_id          = "images-${local.suffix}"
  location               = "us-central1"
  format                 = "docker"
  description            = local.updated ? null : "Images"
  labels                 = { team = local.updated ? "data" : "web" }
  cleanup_policy_dry_run = !local.updated
  docker_config { immutable_tags = true }
  vulnerability_scanning_config { enablement_config = local.updated ? "DISABLED" : "INHERITED" }
  cleanup_policies {
    id     = "old"
    action = "DELETE"
    condition {
      older_than   = local.updated ? "12h" : "30d"
      tag_state    = "TAGGED"
      tag_prefixes = ["alpha", "beta"]
    }
  }
  cleanup_policies {
    id     = "young"
    action = "KEEP"
    condition { newer_than = "3600s" }
  }
  dynamic "cleanup_policies" {
    for_each = local.updated ? [] : [1]
    content {
      id     = "recent"
      action = "KEEP"
      most_recent_versions { keep_count = 5 }
    }
  }
}

resource "google_artifact_registry_repository" "jars" {
  repository_id = "jars"
  format        = "MAVEN"
  maven_config {
    version_policy            = local.replaced ? "SNAPSHOT" : "RELEASE"
    allow_snapshot_overwrites = local.replaced
  }
}

resource "google_artifact_registry_repository" "hub" {
  repository_id = "hub"
  location      = "us"
  format        = "DOCKER"
  mode          = "REMOTE_REPOSITORY"
  remote_repository_config {
    description                 = "Docker Hub"
    disable_upstream_validation = true
    docker_repository { public_repository = "DOCKER_HUB" }
  }
}

resource "google_artifact_registry_repository" "all" {
  repository_id = "all"
  location      = "us"
  format        = "DOCKER"
  mode          = "VIRTUAL_REPOSITORY"
  virtual_repository_config {
    upstream_policies {
      id         = "hub"
      repository = google_artifact_registry_repository.hub.id
      priority   = local.updated ? 20 : 10
    }
  }
}

resource "google_artifact_registry_repository_iam_member" "reader" {
  repository = google_artifact_registry_repository.images.name
  location   = google_artifact_registry_repository.images.location
  role       = "roles/artifactregistry.reader"
  member     = local.member
}

resource "google_artifact_registry_repository_iam_binding" "writers" {
  repository = google_artifact_registry_repository.hub.id
  role       = local.replaced ? "roles/artifactregistry.admin" : "roles/artifactregistry.writer"
  members    = local.updated ? ["group:ops@example.com"] : [local.member]
}

data "google_artifact_registry_repository" "hub" {
  repository_id = google_artifact_registry_repository.hub.name
  location      = "us"
}

data "google_artifact_registry_locations" "all" {}
