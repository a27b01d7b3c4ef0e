data "google_container_engine_versions" "all" {}

data "google_container_engine_versions" "older" {
  location       = "us-central1-a"
  version_prefix = "1.34."
}

data "google_container_cluster" "private" {
  name       = google_container_cluster.private.name
  location   = "us-central1"
  depends_on = [google_container_node_pool.general, google_container_node_pool.special, google_container_node_pool.bare]
}

# Nothing but what is required, on the default network.
resource "google_container_cluster" "minimal" {
  name                = local.replaced ? "minimal-2" : "minimal"
  location            = "us-east1-b"
  initial_node_count  = 1
  deletion_protection = false
  resource_labels     = local.updated ? { team = "web" } : null
  node_locations      = local.updated ? ["us-east1-c"] : null
  logging_service     = local.updated ? "none" : null
  monitoring_service  = local.updated ? "none" : null
}

resource "google_container_cluster" "routes" {
  name                  = "routes"
  location              = "us-west1-a"
  description           = local.replaced ? "Second" : "First"
  initial_node_count    = 1
  deletion_protection   = false
  networking_mode       = "ROUTES"
  cluster_ipv4_cidr     = "10.32.0.0/14"
  min_master_version    = local.updated ? data.google_container_engine_versions.all.default_cluster_version : data.google_container_engine_versions.older.latest_master_version
  node_version          = local.updated ? data.google_container_engine_versions.all.default_cluster_version : data.google_container_engine_versions.older.latest_node_version
  enable_legacy_abac    = !local.updated
  enable_shielded_nodes = local.updated

  release_channel {
    channel = local.updated ? "REGULAR" : "UNSPECIFIED"
  }
  master_auth {
    client_certificate_config {
      issue_client_certificate = true
    }
  }
  addons_config {
    network_policy_config {
      disabled = !local.updated
    }
    gce_persistent_disk_csi_driver_config {
      enabled = local.updated
    }
    cloudrun_config {
      disabled           = local.updated
      load_balancer_type = "LOAD_BALANCER_TYPE_INTERNAL"
    }
  }
  dynamic "network_policy" {
    for_each = local.updated ? [1] : []
    content {
      enabled  = true
      provider = "CALICO"
    }
  }
  dynamic "maintenance_policy" {
    for_each = local.updated ? [] : [1]
    content {
      daily_maintenance_window {
        start_time = "03:00"
      }
    }
  }
  dynamic "resource_usage_export_config" {
    for_each = local.updated ? [] : [1]
    content {
      enable_network_egress_metering = true
      bigquery_destination {
        dataset_id = "usage"
      }
    }
  }
  node_config {
    machine_type = local.updated ? "e2-standard-2" : "e2-small"
    disk_size_gb = local.updated ? 40 : 30
    image_type   = local.updated ? "ubuntu_containerd" : "COS_CONTAINERD"
    preemptible  = true
    oauth_scopes = ["storage-ro", "logging-write", "monitoring"]
    tags         = local.updated ? null : ["web"]
    labels       = { tier = local.updated ? "back" : "front" }
  }
}

resource "google_container_cluster" "private" {
  name                      = "private"
  location                  = "us-central1"
  node_locations            = ["us-central1-a", "us-central1-b"]
  network                   = google_compute_network.main.name
  subnetwork                = google_compute_subnetwork.named.name
  initial_node_count        = 1
  remove_default_node_pool  = true
  deletion_protection       = false
  default_max_pods_per_node = 64
  datapath_provider         = "ADVANCED_DATAPATH"
  resource_labels           = local.updated ? { env = "prod" } : { env = "dev", team = "core" }

  enable_intranode_visibility              = local.updated
  enable_l4_ilb_subsetting                 = local.updated
  enable_multi_networking                  = local.updated
  enable_fqdn_network_policy               = local.updated
  enable_cilium_clusterwide_network_policy = !local.updated
  disable_l4_lb_firewall_reconciliation    = !local.updated
  private_ipv6_google_access               = local.updated ? "PRIVATE_IPV6_GOOGLE_ACCESS_TO_GOOGLE" : null
  in_transit_encryption_config             = local.updated ? "IN_TRANSIT_ENCRYPTION_INTER_NODE_TRANSPARENT" : "IN_TRANSIT_ENCRYPTION_DISABLED"

  ip_allocation_policy {
    cluster_secondary_range_name  = "pods"
    services_secondary_range_name = "services"
    additional_pod_ranges_config {
      pod_range_names = [local.updated ? "more-b" : "more-a"]
    }
    additional_ip_ranges_config {
      subnetwork           = google_compute_subnetwork.more.id
      pod_ipv4_range_names = ["far-pods"]
      status               = local.updated ? "DRAINING" : "ACTIVE"
    }
    auto_ipam_config {
      enabled = local.updated
    }
    network_tier_config {
      network_tier = local.updated ? "NETWORK_TIER_STANDARD" : "NETWORK_TIER_PREMIUM"
    }
    pod_cidr_overprovision_config {
      disabled = true
    }
  }
  private_cluster_config {
    enable_private_nodes    = true
    enable_private_endpoint = local.updated
    master_ipv4_cidr_block  = "172.16.0.0/28"
    master_global_access_config {
      enabled = local.updated
    }
  }
  control_plane_endpoints_config {
    dns_endpoint_config {
      allow_external_traffic    = !local.updated
      enable_k8s_tokens_via_dns = local.updated
    }
  }
  master_authorized_networks_config {
    gcp_public_cidrs_access_enabled = false
    cidr_blocks {
      cidr_block   = "10.0.0.0/8"
      display_name = "inside"
    }
    dynamic "cidr_blocks" {
      for_each = local.updated ? [] : [1]
      content {
        cidr_block = "203.0.113.0/24"
      }
    }
  }
  workload_identity_config {
    workload_pool = "acme-app.svc.id.goog"
  }
  addons_config {
    http_load_balancing {
      disabled = local.updated
    }
    horizontal_pod_autoscaling {
      disabled = false
    }
    dns_cache_config {
      enabled = local.updated
    }
    gcs_fuse_csi_driver_config {
      enabled = true
    }
    lustre_csi_driver_config {
      enabled                   = true
      enable_legacy_lustre_port = local.updated
    }
    ray_operator_config {
      enabled = true
      ray_cluster_logging_config {
        enabled = !local.updated
      }
    }
  }
  cluster_autoscaling {
    enabled                     = true
    autoscaling_profile         = local.updated ? "OPTIMIZE_UTILIZATION" : null
    auto_provisioning_locations = ["us-central1-a"]
    resource_limits {
      resource_type = "cpu"
      maximum       = local.updated ? 64 : 32
    }
    resource_limits {
      resource_type = "memory"
      minimum       = 4
      maximum       = 128
    }
    auto_provisioning_defaults {
      service_account = google_service_account.nodes.email
      oauth_scopes    = ["https://www.googleapis.com/auth/cloud-platform"]
      disk_size       = local.updated ? 60 : null
      shielded_instance_config {
        enable_secure_boot = true
      }
      management {
        auto_repair  = true
        auto_upgrade = true
      }
      upgrade_settings {
        strategy  = "SURGE"
        max_surge = 2
      }
    }
  }
  node_pool_auto_config {
    resource_manager_tags = local.updated ? null : { "tagKeys/123" = "tagValues/456" }
    network_tags {
      tags = [local.updated ? "auto-b" : "auto-a"]
    }
    linux_node_config {
      cgroup_mode = local.updated ? "CGROUP_MODE_V2" : "CGROUP_MODE_V1"
    }
    node_kubelet_config {
      insecure_kubelet_readonly_port_enabled = local.updated ? "FALSE" : "TRUE"
    }
  }
  node_pool_defaults {
    node_config_defaults {
      logging_variant                        = local.updated ? "MAX_THROUGHPUT" : "DEFAULT"
      insecure_kubelet_readonly_port_enabled = local.updated ? "FALSE" : "TRUE"
      gcfs_config {
        enabled = local.updated
      }
      containerd_config {
        writable_cgroups {
          enabled = local.updated
        }
      }
    }
  }
  maintenance_policy {
    recurring_window {
      start_time = "2030-01-01T02:00:00Z"
      end_time   = local.updated ? "2030-01-01T10:00:00Z" : "2030-01-01T08:00:00Z"
      recurrence = "FREQ=WEEKLY;BYDAY=MO,TU,WE"
    }
    maintenance_exclusion {
      exclusion_name = local.updated ? "spring" : "winter"
      start_time     = "2030-02-01T00:00:00Z"
      end_time       = "2030-02-10T00:00:00Z"
      exclusion_options {
        scope = "NO_MINOR_UPGRADES"
      }
    }
    disruption_budget {
      patch_version_disruption_interval = "86400s"
    }
  }
  logging_config {
    enable_components = local.updated ? ["SYSTEM_COMPONENTS", "APISERVER"] : ["SYSTEM_COMPONENTS"]
  }
  monitoring_config {
    enable_components = local.updated ? ["SYSTEM_COMPONENTS", "POD"] : ["SYSTEM_COMPONENTS"]
    managed_prometheus {
      enabled = local.updated
    }
    advanced_datapath_observability_config {
      enable_metrics = true
      enable_relay   = !local.updated
    }
  }
  dynamic "binary_authorization" {
    for_each = local.updated ? [] : [1]
    content {
      evaluation_mode = "PROJECT_SINGLETON_POLICY_ENFORCE"
    }
  }
  dynamic "fleet" {
    for_each = local.updated ? [] : [1]
    content {
      project = "acme-app"
    }
  }
  dynamic "secret_sync_config" {
    for_each = local.updated ? [] : [1]
    content {
      enabled = true
    }
  }
  secret_manager_config {
    enabled = true
    rotation_config {
      enabled           = true
      rotation_interval = local.updated ? "300s" : null
    }
  }
  dns_config {
    cluster_dns        = "CLOUD_DNS"
    cluster_dns_scope  = local.updated ? "VPC_SCOPE" : "CLUSTER_SCOPE"
    cluster_dns_domain = local.updated ? "private.local" : null
  }
  enable_k8s_beta_apis {
    enabled_apis = concat(["resource.k8s.io/v1beta1/deviceclasses"], local.updated ? ["resource.k8s.io/v1beta1/resourceclaims"] : [])
  }
  authenticator_groups_config {
    security_group = local.updated ? "gke-security-groups@example.org" : "gke-security-groups@example.com"
  }
  security_posture_config {
    mode               = local.updated ? "DISABLED" : "BASIC"
    vulnerability_mode = "VULNERABILITY_BASIC"
  }
  notification_config {
    pubsub {
      enabled = local.updated
      topic   = local.updated ? "projects/acme-events/topics/clusters" : null
      dynamic "filter" {
        for_each = local.updated ? [1] : []
        content {
          event_type = ["UPGRADE_EVENT"]
        }
      }
    }
  }
  rbac_binding_config {
    enable_insecure_binding_system_authenticated = !local.updated
  }
  gateway_api_config {
    channel = local.updated ? "CHANNEL_STANDARD" : "CHANNEL_DISABLED"
  }
  vertical_pod_autoscaling {
    enabled = !local.updated
  }
  cost_management_config {
    enabled = !local.updated
  }
  default_snat_status {
    disabled = !local.updated
  }
  service_external_ips_config {
    enabled = local.updated
  }
  mesh_certificates {
    enable_certificates = local.updated
  }
  identity_service_config {
    enabled = local.updated
  }
  pod_autoscaling {
    hpa_profile = local.updated ? "PERFORMANCE" : "NONE"
  }
  anonymous_authentication_config {
    mode = local.updated ? "LIMITED" : "ENABLED"
  }
  network_performance_config {
    total_egress_bandwidth_tier = local.updated ? "TIER_UNSPECIFIED" : "TIER_1"
  }
  gke_auto_upgrade_config {
    patch_mode = "ACCELERATED"
  }
  database_encryption {
    state = "DECRYPTED"
  }
}

resource "google_container_cluster" "autopilot" {
  name                           = "autopilot"
  enable_autopilot               = true
  network                        = google_compute_network.main.id
  subnetwork                     = google_compute_subnetwork.autopilot.self_link
  deletion_protection            = false
  allow_net_admin                = local.updated
  autopilot_privileged_admission = local.updated ? null : ["gke://partner/*"]

  ip_allocation_policy {
    cluster_ipv4_cidr_block  = local.replaced ? "/18" : "/17"
    services_ipv4_cidr_block = "/22"
  }
  private_cluster_config {
    enable_private_nodes = local.updated
  }
  cluster_autoscaling {
    auto_provisioning_defaults {
      service_account = google_service_account.nodes.email
    }
  }
  release_channel {
    channel = "RAPID"
  }
}

resource "google_container_cluster" "inline" {
  name                = "inline"
  location            = "us-central1-a"
  network             = google_compute_network.main.id
  subnetwork          = google_compute_subnetwork.inline.id
  deletion_protection = false

  ip_allocation_policy {
    cluster_ipv4_cidr_block = "10.16.0.0/16"
  }
  control_plane_endpoints_config {
    dns_endpoint_config {
      allow_external_traffic = true
    }
    ip_endpoints_config {
      enabled = !local.updated
    }
  }
  node_pool {
    name       = "web"
    node_count = local.updated ? 2 : 1
    node_config {
      machine_type = local.replaced ? "e2-small" : "e2-medium"
      spot         = local.replaced
      tags         = local.updated ? ["web", "public"] : ["web"]
    }
  }
  node_pool {
    name               = "batch"
    initial_node_count = 0
    autoscaling {
      max_node_count = local.updated ? 5 : 3
    }
  }
}
