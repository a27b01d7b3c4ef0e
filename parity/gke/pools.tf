resource "google_container_node_pool" "general" {
  name              = "general"
  cluster           = google_container_cluster.private.id
  node_count        = local.updated ? 2 : 1
  node_locations    = local.updated ? ["us-central1-a", "us-central1-c"] : ["us-central1-a"]
  version           = local.updated ? data.google_container_engine_versions.all.default_cluster_version : data.google_container_engine_versions.older.latest_node_version
  max_pods_per_node = local.replaced ? 48 : 32

  management {
    auto_repair = local.updated
  }
  upgrade_settings {
    max_surge       = local.updated ? 3 : 2
    max_unavailable = 1
  }
  node_drain_config {
    respect_pdb_during_node_pool_deletion = local.updated
  }
  network_config {
    enable_private_nodes = !local.updated
    dynamic "network_performance_config" {
      for_each = local.updated ? [1] : []
      content {
        total_egress_bandwidth_tier = "TIER_1"
      }
    }
  }
  node_config {
    machine_type          = local.updated ? "n2-standard-4" : "n2-standard-2"
    disk_size_gb          = local.updated ? 80 : 50
    disk_type             = local.updated ? "pd-ssd" : "pd-standard"
    image_type            = local.updated ? "UBUNTU_CONTAINERD" : null
    service_account       = google_service_account.nodes.email
    oauth_scopes          = ["https://www.googleapis.com/auth/cloud-platform"]
    min_cpu_platform      = "Intel Cascade Lake"
    logging_variant       = local.updated ? "MAX_THROUGHPUT" : "DEFAULT"
    metadata              = { disable-legacy-endpoints = "true", role = "general" }
    labels                = local.updated ? { pool = "general" } : { pool = "general", old = "yes" }
    resource_labels       = { cost = local.updated ? "b" : "a" }
    resource_manager_tags = local.updated ? null : { "tagKeys/123" = "tagValues/456" }
    tags                  = local.updated ? [] : ["general"]

    dynamic "taint" {
      for_each = local.updated ? [] : [1]
      content {
        key    = "dedicated"
        value  = "general"
        effect = "NO_SCHEDULE"
      }
    }
    shielded_instance_config {
      enable_secure_boot = true
    }
    workload_metadata_config {
      mode = local.updated ? "GCE_METADATA" : "GKE_METADATA"
    }
    gcfs_config {
      enabled = local.updated
    }
    gvnic {
      enabled = local.updated
    }
    fast_socket {
      enabled = local.updated
    }
    kubelet_config {
      cpu_manager_policy                     = local.updated ? "none" : "static"
      cpu_cfs_quota                          = local.updated ? false : null
      cpu_cfs_quota_period                   = "100ms"
      pod_pids_limit                         = local.updated ? null : 2048
      insecure_kubelet_readonly_port_enabled = local.updated ? "FALSE" : "TRUE"
      allowed_unsafe_sysctls                 = ["net.*"]
      eviction_soft {
        memory_available = "200Mi"
      }
      eviction_soft_grace_period {
        memory_available = "1m"
      }
      topology_manager {
        policy = "best-effort"
      }
    }
    linux_node_config {
      sysctls     = { "net.core.somaxconn" = local.updated ? "4096" : "2048" }
      cgroup_mode = "CGROUP_MODE_V2"
      hugepages_config {
        hugepage_size_2m = 2
        hugepage_size_1g = local.updated ? 1 : null
      }
      swap_config {
        enabled = local.updated
        boot_disk_profile {
          swap_size_gib = 2
        }
      }
    }
    containerd_config {
      private_registry_access_config {
        enabled = true
        certificate_authority_domain_config {
          fqdns = [local.updated ? "b.example.com" : "a.example.com"]
          gcp_secret_manager_certificate_config {
            secret_uri = "projects/acme-app/secrets/ca/versions/1"
          }
        }
      }
      registry_hosts {
        server = "example.com"
        hosts {
          host         = "mirror.example.com"
          capabilities = ["HOST_CAPABILITY_PULL"]
          header {
            key   = "x-team"
            value = ["core"]
          }
        }
      }
    }
  }
}

resource "google_container_node_pool" "special" {
  name               = "special"
  cluster            = google_container_cluster.private.name
  location           = "us-central1"
  initial_node_count = 1
  # One after another, so that nodes get the same addresses in every run.
  depends_on = [google_container_node_pool.general]

  dynamic "autoscaling" {
    for_each = local.updated ? [] : [1]
    content {
      total_min_node_count = 1
      total_max_node_count = 4
    }
  }
  upgrade_settings {
    strategy = "BLUE_GREEN"
    blue_green_settings {
      node_pool_soak_duration = local.updated ? "600s" : null
      standard_rollout_policy {
        batch_percentage = 0.5
      }
    }
  }
  placement_policy {
    type = "COMPACT"
  }
  network_config {
    enable_private_nodes = true
    pod_range            = "more-a"
  }
  node_config {
    machine_type     = "n1-standard-4"
    spot             = true
    max_run_duration = "3600s"
    boot_disk {
      size_gb = local.updated ? 70 : 60
    }
    guest_accelerator {
      type  = "nvidia-tesla-t4"
      count = local.replaced ? 2 : 1
      gpu_sharing_config {
        gpu_sharing_strategy       = "TIME_SHARING"
        max_shared_clients_per_gpu = 2
      }
    }
    taint {
      key    = "special"
      value  = local.updated ? "b" : "a"
      effect = "NO_EXECUTE"
    }
    labels = { pool = "special" }
    sandbox_config {
      type = "GVISOR"
    }
    reservation_affinity {
      consume_reservation_type = "NO_RESERVATION"
    }
    advanced_machine_features {
      threads_per_core = 1
    }
    ephemeral_storage_local_ssd_config {
      local_ssd_count = 1
    }
    secondary_boot_disks {
      disk_image = "global/images/cache"
      mode       = "CONTAINER_IMAGE_CACHE"
    }
    sole_tenant_config {
      node_affinity {
        key      = "compute.googleapis.com/node-group-name"
        operator = "IN"
        values   = ["tenants"]
      }
    }
  }
}

resource "google_container_node_pool" "bare" {
  name       = local.replaced ? "bare-2" : "bare"
  cluster    = google_container_cluster.private.id
  depends_on = [google_container_node_pool.special]

  dynamic "autoscaling" {
    for_each = local.updated ? [1] : []
    content {
      max_node_count = 2
    }
  }
}

resource "google_container_node_pool" "own_range" {
  name     = "own-range"
  cluster  = google_container_cluster.minimal.name
  location = google_container_cluster.minimal.location

  network_config {
    create_pod_range    = true
    pod_range           = "own-pods"
    pod_ipv4_cidr_block = "/20"
  }
  node_config {
    service_account = google_service_account.nodes.email
    guest_accelerator {
      type  = ""
      count = 0
    }
  }
}
