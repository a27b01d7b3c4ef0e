//! The `node_config` block of clusters and pools, and the parts of it that other blocks share.

use serde_json::Value as Json;
use terrane_value::Value;

use super::{both_unspecified, comes_or_goes, or_text};
use crate::accounts::AccountForm;
use crate::attributes::Attributes;
use crate::error::elements;
use crate::runtime::{Field, check, field, same_link};
use crate::services::scopes;

pub const DISK_SIZES: std::ops::RangeInclusive<i64> = 10..=i32::MAX as i64;
pub const COUNTS: std::ops::RangeInclusive<i64> = 0..=i32::MAX as i64;

pub fn node_config() -> Field {
    field("node_config")
        .server_default()
        .replaces_if(comes_or_goes)
        .fields([
            accelerators(),
            confidential_nodes(),
            kubelet_config(),
            linux_node_config(),
            logging_variant(),
            resource_manager_tags(),
            field("advanced_machine_features.performance_monitoring_unit").one_of(&[
                "ARCHITECTURAL",
                "STANDARD",
                "ENHANCED",
            ]),
            field("boot_disk.size_gb").check(check::whole(DISK_SIZES)),
            field("disk_size_gb").check(check::whole(DISK_SIZES)),
            field("effective_taints").wire("taints"),
            field("host_maintenance_policy").input().fields([field("maintenance_interval")
                .one_of(&["MAINTENANCE_INTERVAL_UNSPECIFIED", "AS_NEEDED", "PERIODIC"])]),
            field("image_type").compare_as(str::to_uppercase),
            field("local_ssd_encryption_mode")
                .one_of(&["STANDARD_ENCRYPTION", "EPHEMERAL_KEY_ENCRYPTION"]),
            field("oauth_scopes").compare_as(scopes::canonical),
            field("reservation_affinity.consume_reservation_type").one_of(&[
                "UNSPECIFIED",
                "NO_RESERVATION",
                "ANY_RESERVATION",
                "SPECIFIC_RESERVATION",
            ]),
            field("sandbox_config.sandbox_type").one_of(&["gvisor"]),
            field("sandbox_config.type").one_of(&["GVISOR"]),
            field("service_account").account(&[AccountForm::Email]),
            field("shielded_instance_config.enable_integrity_monitoring").default_to(true),
            field("sole_tenant_config.node_affinity")
                .wire("nodeAffinities")
                .fields([field("operator").one_of(&["IN", "NOT_IN"])]),
            field("taint").wire("taints").decode(managed_taints).fields([
                field("effect").one_of(&["NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"])
            ]),
            field("windows_node_config.osversion")
                .wire("osVersion")
                .default_to("OS_VERSION_UNSPECIFIED")
                .one_of(&["OS_VERSION_UNSPECIFIED", "OS_VERSION_LTSC2019", "OS_VERSION_LTSC2022"]),
            field("workload_metadata_config.mode").one_of(&[
                "MODE_UNSPECIFIED",
                "GCE_METADATA",
                "GKE_METADATA",
            ]),
        ])
        .each(&["preemptible", "spot", "shielded_instance_config.enable_secure_boot"], |flag| {
            flag.default_to(false)
        })
        .each(
            &[
                "local_ssd_count",
                "ephemeral_storage_config.local_ssd_count",
                "ephemeral_storage_local_ssd_config.data_cache_count",
                "ephemeral_storage_local_ssd_config.local_ssd_count",
                "local_nvme_ssd_block_config.local_ssd_count",
            ],
            |count| count.check(check::whole(COUNTS)),
        )
        .each(
            &[
                "boot_disk",
                "confidential_nodes",
                "containerd_config",
                "gcfs_config",
                "guest_accelerator",
                "kubelet_config",
                "linux_node_config",
                "shielded_instance_config",
                "windows_node_config",
                "workload_metadata_config",
            ],
            Field::server_default,
        )
        .each(
            &[
                "advanced_machine_features.enable_nested_virtualization",
                "advanced_machine_features.threads_per_core",
                "boot_disk_kms_key",
                "enable_confidential_storage",
                "ephemeral_storage_config",
                "ephemeral_storage_local_ssd_config",
                "flex_start",
                "guest_accelerator",
                "host_maintenance_policy",
                "local_nvme_ssd_block_config",
                "local_ssd_count",
                "local_ssd_encryption_mode",
                "max_run_duration",
                "metadata",
                "min_cpu_platform",
                "node_group",
                "oauth_scopes",
                "preemptible",
                "reservation_affinity",
                "sandbox_config",
                "secondary_boot_disks",
                "service_account",
                "shielded_instance_config",
                "sole_tenant_config.node_affinity",
                "spot",
            ],
            Field::replaces,
        )
        .each(&["advanced_machine_features", "sole_tenant_config"], |block| {
            block.replaces_if(comes_or_goes)
        })
}

fn accelerators() -> Field {
    let drivers = &["GPU_DRIVER_VERSION_UNSPECIFIED", "INSTALLATION_DISABLED", "DEFAULT", "LATEST"];
    field("guest_accelerator")
        .wire("accelerators")
        // A count of zero is how modules leave the block out.
        .encode(|all, _| {
            elements(&all)
                .iter()
                .filter(|one| one["acceleratorCount"].is_number())
                .cloned()
                .collect()
        })
        .fields([
            field("count").wire("acceleratorCount"),
            field("type").wire("acceleratorType").same_if(same_link),
            field("gpu_driver_installation_config")
                .server_default()
                .fields([field("gpu_driver_version").one_of(drivers)]),
        ])
}

pub fn confidential_nodes() -> Field {
    field("confidential_nodes").fields([field("confidential_instance_type")
        .replaces()
        .same_if(|prior, new| prior.as_str() == Some("SEV") && new.is_blank())
        .one_of(&["SEV", "SEV_SNP", "TDX"])])
}

fn kubelet_config() -> Field {
    field("kubelet_config")
        .encode(|mut json, holder| {
            if json["cpuCfsQuota"].is_null() {
                json["cpuCfsQuota"] = true.into();
            }
            closes_readonly_port(json, holder)
        })
        .fields([
            readonly_port(),
            field("cpu_cfs_quota").send_empty(),
            field("cpu_manager_policy").one_of(&["static", "none"]),
            field("memory_manager.policy").one_of(&["None", "Static"]),
            field("topology_manager.policy").one_of(&[
                "none",
                "restricted",
                "single-numa-node",
                "best-effort",
            ]),
            field("topology_manager.scope").one_of(&["container", "pod"]),
        ])
}

/// A flag that is written as text, so that it can be left to Google.
pub fn readonly_port() -> Field {
    field("insecure_kubelet_readonly_port_enabled")
        .one_of(&["FALSE", "TRUE"])
        .encode(|text, _| (text == "TRUE").into())
        .decode(|flag, _| if flag == true { "TRUE" } else { "FALSE" }.into())
}

/// A kubelet block that does not mention the port closes it.
pub fn closes_readonly_port(mut kubelet: Json, _: &Value) -> Json {
    const PORT: &str = "insecureKubeletReadonlyPortEnabled";
    kubelet[PORT] = (kubelet[PORT] == true).into();
    kubelet
}

pub fn logging_variant() -> Field {
    field("logging_variant")
        .wire("loggingConfig.variantConfig.variant")
        .one_of(&["DEFAULT", "MAX_THROUGHPUT"])
        .decode(|variant, _| or_text(variant, "DEFAULT"))
}

pub fn resource_manager_tags() -> Field {
    field("resource_manager_tags").wire("resourceManagerTags.tags")
}

/// What a cluster's `node_pool_auto_config` has of the block.
pub fn linux_basics() -> Field {
    field("linux_node_config")
        .fields([
            field("cgroup_mode").one_of(&[
                "CGROUP_MODE_UNSPECIFIED",
                "CGROUP_MODE_V1",
                "CGROUP_MODE_V2",
            ]),
            field("node_kernel_module_loading.policy").one_of(&[
                "POLICY_UNSPECIFIED",
                "ENFORCE_SIGNED_MODULES",
                "DO_NOT_ENFORCE_SIGNED_MODULES",
            ]),
        ])
        .each(&["cgroup_mode", "node_kernel_module_loading.policy"], |f| {
            f.same_if(both_unspecified)
        })
}

fn linux_node_config() -> Field {
    linux_basics().fields([
        field("hugepages_config").wire("hugepages"),
        field("swap_config.enabled").send_empty(),
        field("swap_config.encryption_config.disabled").send_empty(),
        field("transparent_hugepage_enabled").same_if(both_unspecified).one_of(&[
            "TRANSPARENT_HUGEPAGE_ENABLED_ALWAYS",
            "TRANSPARENT_HUGEPAGE_ENABLED_MADVISE",
            "TRANSPARENT_HUGEPAGE_ENABLED_NEVER",
            "TRANSPARENT_HUGEPAGE_ENABLED_UNSPECIFIED",
        ]),
        field("transparent_hugepage_defrag").same_if(both_unspecified).one_of(&[
            "TRANSPARENT_HUGEPAGE_DEFRAG_ALWAYS",
            "TRANSPARENT_HUGEPAGE_DEFRAG_DEFER",
            "TRANSPARENT_HUGEPAGE_DEFRAG_DEFER_WITH_MADVISE",
            "TRANSPARENT_HUGEPAGE_DEFRAG_MADVISE",
            "TRANSPARENT_HUGEPAGE_DEFRAG_NEVER",
            "TRANSPARENT_HUGEPAGE_DEFRAG_UNSPECIFIED",
        ]),
    ])
}

/// Google adds taints of its own, which only `effective_taints` shows.
fn managed_taints(all: &Json, prior: &Value) -> Json {
    let is_managed = |taint: &&Json| prior.children().any(|own| taint["key"] == own.text("key"));
    elements(all).iter().filter(is_managed).cloned().collect()
}
