//! The rules for a cluster's arguments that fit in a word each.

/// The blocks that Google fills in when they are not written, besides those declared so below.
pub const SERVER_DEFAULTS: &str = "anonymous_authentication_config authenticator_groups_config \
    autopilot_cluster_policy_config cluster_telemetry confidential_nodes \
    control_plane_endpoints_config control_plane_endpoints_config.dns_endpoint_config \
    control_plane_endpoints_config.ip_endpoints_config cost_management_config database_encryption \
    default_snat_status enterprise_config gateway_api_config gke_auto_upgrade_config \
    identity_service_config logging_config managed_machine_learning_diagnostics_config \
    managed_opentelemetry_config master_auth master_authorized_networks_config mesh_certificates \
    monitoring_config monitoring_config.advanced_datapath_observability_config \
    monitoring_config.managed_prometheus monitoring_config.managed_prometheus.auto_monitoring_config \
    node_pool node_pool_auto_config node_pool_auto_config.node_kubelet_config node_pool_defaults \
    node_pool_defaults.node_config_defaults.containerd_config \
    node_pool_defaults.node_config_defaults.gcfs_config notification_config pod_autoscaling \
    private_cluster_config private_cluster_config.master_global_access_config protect_config \
    protect_config.workload_config rbac_binding_config release_channel \
    secret_manager_config.rotation_config secret_sync_config.rotation_config \
    security_posture_config service_external_ips_config tpu_config vertical_pod_autoscaling \
    workload_alts_config workload_identity_config";

pub const REPLACING: &str = "cluster_ipv4_cidr confidential_nodes datapath_provider \
    default_max_pods_per_node description enable_autopilot enable_kubernetes_alpha enable_tpu \
    initial_node_count location master_auth.client_certificate_config name network networking_mode \
    private_cluster_config.master_ipv4_cidr_block private_cluster_config.private_endpoint_subnetwork \
    subnetwork tpu_config user_managed_keys_config.aggregation_ca user_managed_keys_config.cluster_ca \
    user_managed_keys_config.etcd_api_ca user_managed_keys_config.etcd_peer_ca";

pub const FALSE_BY_DEFAULT: &str = "disable_l4_lb_firewall_reconciliation \
    enable_cilium_clusterwide_network_policy enable_fqdn_network_policy enable_kubernetes_alpha \
    enable_legacy_abac enable_multi_networking \
    resource_usage_export_config.enable_network_egress_metering";

pub const WIRE_NAMES: &[(&str, &str)] = &[
    ("allow_net_admin", "autopilot.workloadPolicyConfig.allowNetAdmin"),
    ("autopilot_cluster_policy_config", "autopilot.clusterPolicyConfig"),
    ("autopilot_privileged_admission", "autopilot.privilegedAdmissionConfig.allowlistPaths"),
    ("datapath_provider", "networkConfig.datapathProvider"),
    ("default_max_pods_per_node", "defaultMaxPodsConstraint.maxPodsPerNode"),
    ("default_snat_status", "networkConfig.defaultSnatStatus"),
    ("disable_l4_lb_firewall_reconciliation", "networkConfig.disableL4LbFirewallReconciliation"),
    ("dns_config", "networkConfig.dnsConfig"),
    ("enable_autopilot", "autopilot.enabled"),
    (
        "enable_cilium_clusterwide_network_policy",
        "networkConfig.enableCiliumClusterwideNetworkPolicy",
    ),
    ("enable_fqdn_network_policy", "networkConfig.enableFqdnNetworkPolicy"),
    ("enable_intranode_visibility", "networkConfig.enableIntraNodeVisibility"),
    ("enable_l4_ilb_subsetting", "networkConfig.enableL4ilbSubsetting"),
    ("enable_legacy_abac", "legacyAbac.enabled"),
    ("enable_multi_networking", "networkConfig.enableMultiNetworking"),
    ("enable_shielded_nodes", "shieldedNodes.enabled"),
    ("gateway_api_config", "networkConfig.gatewayApiConfig"),
    ("in_transit_encryption_config", "networkConfig.inTransitEncryptionConfig"),
    ("logging_config", "loggingConfig.componentConfig"),
    (
        "master_authorized_networks_config",
        "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig",
    ),
    ("master_version", "currentMasterVersion"),
    ("min_master_version", "initialClusterVersion"),
    ("monitoring_config.enable_components", "componentConfig.enableComponents"),
    ("monitoring_config.managed_prometheus", "managedPrometheusConfig"),
    ("network_performance_config", "networkConfig.networkPerformanceConfig"),
    ("node_locations", "locations"),
    ("node_pool", "nodePools"),
    ("node_version", "currentNodeVersion"),
    ("private_ipv6_google_access", "networkConfig.privateIpv6GoogleAccess"),
    (
        "resource_usage_export_config.enable_resource_consumption_metering",
        "consumptionMeteringConfig.enabled",
    ),
    ("service_external_ips_config", "networkConfig.serviceExternalIpsConfig"),
];

/// The values that each argument may have.
pub const CHOICES: &[(&str, &[&str])] = &[
    ("addons_config.cloudrun_config.load_balancer_type", &["LOAD_BALANCER_TYPE_INTERNAL"]),
    ("addons_config.istio_config.auth", &["AUTH_NONE", "AUTH_MUTUAL_TLS"]),
    ("anonymous_authentication_config.mode", &["ENABLED", "LIMITED"]),
    ("binary_authorization.evaluation_mode", &["DISABLED", "PROJECT_SINGLETON_POLICY_ENFORCE"]),
    ("cluster_telemetry.type", &["DISABLED", "ENABLED", "SYSTEM_ONLY"]),
    ("database_encryption.state", &["ENCRYPTED", "ALL_OBJECTS_ENCRYPTION_ENABLED", "DECRYPTED"]),
    (
        "datapath_provider",
        &["DATAPATH_PROVIDER_UNSPECIFIED", "LEGACY_DATAPATH", "ADVANCED_DATAPATH"],
    ),
    (
        "dns_config.cluster_dns",
        &["PROVIDER_UNSPECIFIED", "PLATFORM_DEFAULT", "CLOUD_DNS", "KUBE_DNS"],
    ),
    ("dns_config.cluster_dns_scope", &["DNS_SCOPE_UNSPECIFIED", "CLUSTER_SCOPE", "VPC_SCOPE"]),
    ("enterprise_config.desired_tier", &["STANDARD", "ENTERPRISE"]),
    ("fleet.membership_type", &["LIGHTWEIGHT"]),
    (
        "gateway_api_config.channel",
        &["CHANNEL_DISABLED", "CHANNEL_EXPERIMENTAL", "CHANNEL_STANDARD"],
    ),
    (
        "in_transit_encryption_config",
        &[
            "IN_TRANSIT_ENCRYPTION_CONFIG_UNSPECIFIED",
            "IN_TRANSIT_ENCRYPTION_DISABLED",
            "IN_TRANSIT_ENCRYPTION_INTER_NODE_TRANSPARENT",
        ],
    ),
    ("ip_allocation_policy.stack_type", &["IPV4", "IPV4_IPV6"]),
    (
        "logging_config.enable_components",
        &[
            "SYSTEM_COMPONENTS",
            "APISERVER",
            "CONTROLLER_MANAGER",
            "KCP_CONNECTION",
            "KCP_SSHD",
            "KCP_HPA",
            "SCHEDULER",
            "WORKLOADS",
        ],
    ),
    ("logging_service", &["logging.googleapis.com", "logging.googleapis.com/kubernetes", "none"]),
    ("monitoring_config.managed_prometheus.auto_monitoring_config.scope", &["ALL", "NONE"]),
    (
        "monitoring_service",
        &["monitoring.googleapis.com", "monitoring.googleapis.com/kubernetes", "none"],
    ),
    ("network_policy.provider", &["PROVIDER_UNSPECIFIED", "CALICO"]),
    ("networking_mode", &["VPC_NATIVE", "ROUTES"]),
    (
        "notification_config.pubsub.filter.event_type",
        &[
            "UPGRADE_AVAILABLE_EVENT",
            "UPGRADE_EVENT",
            "SECURITY_BULLETIN_EVENT",
            "UPGRADE_INFO_EVENT",
        ],
    ),
    ("pod_autoscaling.hpa_profile", &["NONE", "PERFORMANCE"]),
    ("release_channel.channel", &["UNSPECIFIED", "RAPID", "REGULAR", "STABLE", "EXTENDED"]),
    ("security_posture_config.mode", &["DISABLED", "BASIC", "ENTERPRISE", "MODE_UNSPECIFIED"]),
    (
        "security_posture_config.vulnerability_mode",
        &[
            "VULNERABILITY_DISABLED",
            "VULNERABILITY_BASIC",
            "VULNERABILITY_ENTERPRISE",
            "VULNERABILITY_MODE_UNSPECIFIED",
        ],
    ),
];

pub const MAY_BE_UNSPECIFIED: &str = "datapath_provider dns_config.cluster_dns_scope \
    enterprise_config.desired_tier network_policy.provider \
    protect_config.workload_vulnerability_mode security_posture_config.mode \
    security_posture_config.vulnerability_mode";
