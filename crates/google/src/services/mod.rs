//! The types whose behaviour is built in, by Google service.

mod access_context;
mod artifact_registry;
mod compute;
mod container;
mod deny_policy;
mod dns;
mod fleets;
mod iap;
mod identity;
mod kms;
mod pubsub;
mod resource_manager;
mod scopes;
mod secret_manager;
mod service_account;
mod service_networking;
mod sql;
mod storage;

use terrane_address::Mode;

use self::compute::balancing::{self, Scope::Global, Scope::Regional};
use self::compute::machines::{self, Spread};
use self::identity::{default_accounts, keys, pools, roles};
use self::resource_manager::{
    environment, folders, org_policy, org_policy_v1, projects, services, tags,
};
use crate::iam::{self, Parent};
use crate::runtime::Declaration;

pub fn declaration(mode: Mode, type_name: &str) -> Option<Declaration> {
    let name = type_name.strip_prefix("google_")?;
    Some(match (mode, name) {
        (Mode::Managed, "compute_attached_disk") => machines::attached_disk(),
        (Mode::Managed, "compute_autoscaler") => machines::autoscaler(Spread::Zonal),
        (Mode::Managed, "access_context_manager_access_level") => access_context::level(),
        (Mode::Managed, "access_context_manager_access_level_condition") => {
            access_context::level_condition()
        }
        (Mode::Managed, "access_context_manager_access_policy") => access_context::policy(),
        (Mode::Managed, "access_context_manager_service_perimeter") => access_context::perimeter(),
        (Mode::Managed, "access_context_manager_service_perimeter_dry_run_egress_policy") => {
            access_context::perimeter_rule("spec", "egress")
        }
        (Mode::Managed, "access_context_manager_service_perimeter_dry_run_ingress_policy") => {
            access_context::perimeter_rule("spec", "ingress")
        }
        (Mode::Managed, "access_context_manager_service_perimeter_dry_run_resource") => {
            access_context::perimeter_resource("spec")
        }
        (Mode::Managed, "access_context_manager_service_perimeter_egress_policy") => {
            access_context::perimeter_rule("status", "egress")
        }
        (Mode::Managed, "access_context_manager_service_perimeter_ingress_policy") => {
            access_context::perimeter_rule("status", "ingress")
        }
        (Mode::Managed, "access_context_manager_service_perimeter_resource") => {
            access_context::perimeter_resource("status")
        }
        (Mode::Managed, "artifact_registry_repository") => artifact_registry::repository(),
        (Mode::Managed, "iam_deny_policy") => deny_policy::policy(),
        (Mode::Managed, "pubsub_schema") => pubsub::schema(),
        (Mode::Managed, "pubsub_subscription") => pubsub::subscription(),
        (Mode::Managed, "pubsub_topic") => pubsub::topic(),
        (Mode::Data, "access_context_manager_access_policy") => access_context::policy_data(),
        (Mode::Data, "artifact_registry_locations") => artifact_registry::locations_data(),
        (Mode::Data, "artifact_registry_repository") => {
            artifact_registry::repository().into_data(|_, config| Ok(config))
        }
        (Mode::Data, "pubsub_subscription") => {
            pubsub::subscription().into_data(|_, config| Ok(config))
        }
        (Mode::Data, "pubsub_topic") => pubsub::topic().into_data(|_, config| Ok(config)),
        (Mode::Managed, "compute_backend_bucket") => balancing::backend_bucket(),
        (Mode::Managed, "compute_backend_service") => balancing::backend_service(Global),
        (Mode::Managed, "compute_disk") => machines::disk(Spread::Zonal),
        (Mode::Managed, "compute_disk_resource_policy_attachment") => {
            machines::policy_attachment(Spread::Zonal)
        }
        (Mode::Managed, "compute_firewall") => compute::firewall(),
        (Mode::Managed, "compute_forwarding_rule") => balancing::forwarding_rule(),
        (Mode::Managed, "compute_global_forwarding_rule") => balancing::global_forwarding_rule(),
        (Mode::Managed, "compute_global_network_endpoint_group") => {
            balancing::global_endpoint_group()
        }
        (Mode::Managed, "compute_health_check") => balancing::health_check(Global),
        (Mode::Managed, "compute_http_health_check") => balancing::http_health_check(),
        (Mode::Managed, "compute_https_health_check") => balancing::https_health_check(),
        (Mode::Managed, "compute_image") => machines::image(),
        (Mode::Managed, "compute_instance") => machines::instance(),
        (Mode::Managed, "compute_instance_from_template") => machines::instance_from_template(),
        (Mode::Managed, "compute_instance_group") => machines::group(),
        (Mode::Managed, "compute_instance_group_manager") => machines::manager(Spread::Zonal),
        (Mode::Managed, "compute_instance_template") => machines::template(),
        (Mode::Managed, "compute_managed_ssl_certificate") => balancing::managed_ssl_certificate(),
        (Mode::Managed, "compute_network") => compute::network(),
        (Mode::Managed, "compute_network_endpoint_group") => balancing::endpoint_group(),
        (Mode::Managed, "compute_per_instance_config") => {
            machines::per_instance_config(Spread::Zonal)
        }
        (Mode::Managed, "compute_region_autoscaler") => machines::autoscaler(Spread::Regional),
        (Mode::Managed, "compute_region_backend_service") => balancing::backend_service(Regional),
        (Mode::Managed, "compute_region_disk") => machines::disk(Spread::Regional),
        (Mode::Managed, "compute_region_disk_resource_policy_attachment") => {
            machines::policy_attachment(Spread::Regional)
        }
        (Mode::Managed, "compute_region_health_check") => balancing::health_check(Regional),
        (Mode::Managed, "compute_region_instance_group_manager") => {
            machines::manager(Spread::Regional)
        }
        (Mode::Managed, "compute_region_instance_template") => machines::region_template(),
        (Mode::Managed, "compute_region_network_endpoint_group") => {
            balancing::region_endpoint_group()
        }
        (Mode::Managed, "compute_region_per_instance_config") => {
            machines::per_instance_config(Spread::Regional)
        }
        (Mode::Managed, "compute_region_ssl_certificate") => balancing::ssl_certificate(Regional),
        (Mode::Managed, "compute_region_ssl_policy") => balancing::ssl_policy(Regional),
        (Mode::Managed, "compute_region_target_http_proxy") => balancing::http_proxy(Regional),
        (Mode::Managed, "compute_region_target_https_proxy") => balancing::https_proxy(Regional),
        (Mode::Managed, "compute_region_target_tcp_proxy") => balancing::tcp_proxy(Regional),
        (Mode::Managed, "compute_region_url_map") => balancing::url_map(Regional),
        (Mode::Managed, "compute_resource_policy") => machines::resource_policy(),
        (Mode::Managed, "compute_security_policy") => balancing::security_policy(),
        (Mode::Managed, "compute_service_attachment") => balancing::service_attachment(),
        (Mode::Managed, "compute_ssl_certificate") => balancing::ssl_certificate(Global),
        (Mode::Managed, "compute_ssl_policy") => balancing::ssl_policy(Global),
        (Mode::Managed, "compute_subnetwork") => compute::subnetwork(),
        (Mode::Managed, "compute_target_http_proxy") => balancing::http_proxy(Global),
        (Mode::Managed, "compute_target_https_proxy") => balancing::https_proxy(Global),
        (Mode::Managed, "compute_target_instance") => balancing::target_instance(),
        (Mode::Managed, "compute_target_pool") => balancing::target_pool(),
        (Mode::Managed, "compute_target_ssl_proxy") => balancing::ssl_proxy(),
        (Mode::Managed, "compute_target_tcp_proxy") => balancing::tcp_proxy(Global),
        (Mode::Managed, "compute_url_map") => balancing::url_map(Global),
        (Mode::Managed, "container_cluster") => container::cluster(),
        (Mode::Managed, "container_node_pool") => container::pool(),
        (Mode::Managed, "gke_hub_feature") => fleets::feature(),
        (Mode::Managed, "gke_hub_feature_membership") => fleets::feature_membership(),
        (Mode::Managed, "gke_hub_membership") => fleets::membership(),
        (Mode::Data, "gke_hub_feature") => fleets::feature().into_data(|_, it| Ok(it)),
        (Mode::Data, "gke_hub_membership") => fleets::membership().into_data(|_, it| Ok(it)),
        (Mode::Managed, "dns_managed_zone") => dns::zone(),
        (Mode::Managed, "dns_policy") => dns::policy(),
        (Mode::Managed, "dns_record_set") => dns::record_set(),
        (Mode::Managed, "dns_response_policy") => dns::response_policy(),
        (Mode::Managed, "dns_response_policy_rule") => dns::response_policy_rule(),
        (Mode::Managed, "compute_address") => compute::address::address(),
        (Mode::Managed, "compute_external_vpn_gateway") => compute::vpn::external_gateway(),
        (Mode::Managed, "compute_firewall_policy") => {
            compute::firewall_policy::hierarchical_policy()
        }
        (Mode::Managed, "compute_firewall_policy_association") => {
            compute::firewall_policy::hierarchical_association()
        }
        (Mode::Managed, "compute_firewall_policy_rule") => {
            compute::firewall_policy::hierarchical_rule()
        }
        (Mode::Managed, "compute_global_address") => compute::address::global_address(),
        (Mode::Managed, "compute_ha_vpn_gateway") => compute::vpn::ha_gateway(),
        (Mode::Managed, "compute_interconnect_attachment") => compute::attachment::attachment(),
        (Mode::Managed, "compute_network_firewall_policy") => {
            compute::firewall_policy::global_policy()
        }
        (Mode::Managed, "compute_network_firewall_policy_association") => {
            compute::firewall_policy::global_association()
        }
        (Mode::Managed, "compute_network_firewall_policy_rule") => {
            compute::firewall_policy::global_rule()
        }
        (Mode::Managed, "compute_network_peering") => compute::peering::peering(),
        (Mode::Managed, "compute_network_peering_routes_config") => {
            compute::peering::routes_config()
        }
        (Mode::Managed, "compute_project_default_network_tier") => {
            compute::project::default_network_tier()
        }
        (Mode::Managed, "compute_project_metadata_item") => compute::project::metadata_item(),
        (Mode::Managed, "compute_region_network_firewall_policy") => {
            compute::firewall_policy::region_policy()
        }
        (Mode::Managed, "compute_region_network_firewall_policy_association") => {
            compute::firewall_policy::region_association()
        }
        (Mode::Managed, "compute_region_network_firewall_policy_rule") => {
            compute::firewall_policy::region_rule()
        }
        (Mode::Managed, "compute_route") => compute::route::route(),
        (Mode::Managed, "compute_router") => compute::router::router(),
        (Mode::Managed, "compute_router_interface") => compute::router::interface(),
        (Mode::Managed, "compute_router_nat") => compute::nat::nat(),
        (Mode::Managed, "compute_router_peer") => compute::router::peer(),
        (Mode::Managed, "compute_shared_vpc_host_project") => compute::project::host_project(),
        (Mode::Managed, "compute_shared_vpc_service_project") => {
            compute::project::service_project()
        }
        (Mode::Managed, "compute_vpn_gateway") => compute::vpn::classic_gateway(),
        (Mode::Managed, "compute_vpn_tunnel") => compute::vpn::tunnel(),
        (Mode::Managed, "folder") => folders::folder(),
        (Mode::Managed, "folder_organization_policy") => {
            org_policy_v1::policy(org_policy_v1::FOLDER)
        }
        (Mode::Managed, "iam_workload_identity_pool") => pools::pool(),
        (Mode::Managed, "iam_workload_identity_pool_provider") => pools::provider(),
        (Mode::Managed, "kms_autokey_config") => kms::folder_autokey(),
        (Mode::Managed, "kms_crypto_key") => kms::key(),
        (Mode::Managed, "kms_crypto_key_version") => kms::version(),
        (Mode::Managed, "kms_key_handle") => kms::handle(),
        (Mode::Managed, "kms_key_ring") => kms::ring(),
        (Mode::Managed, "kms_project_autokey_config") => kms::project_autokey(),
        (Mode::Managed, "kms_secret_ciphertext") => kms::ciphertext(),
        (Mode::Managed, "org_policy_custom_constraint") => org_policy::custom_constraint(),
        (Mode::Managed, "org_policy_policy") => org_policy::policy(),
        (Mode::Managed, "organization_iam_custom_role") => roles::organization_role(),
        (Mode::Managed, "organization_policy") => {
            org_policy_v1::policy(org_policy_v1::ORGANIZATION)
        }
        (Mode::Managed, "project") => projects::project(),
        (Mode::Managed, "project_default_service_accounts") => default_accounts::default_accounts(),
        (Mode::Managed, "project_iam_custom_role") => roles::project_role(),
        (Mode::Managed, "project_organization_policy") => {
            org_policy_v1::policy(org_policy_v1::PROJECT)
        }
        (Mode::Managed, "project_service") => services::service(),
        (Mode::Managed, "project_service_identity") => services::identity(),
        (Mode::Managed, "resource_manager_lien") => projects::lien(),
        (Mode::Managed, "service_account_key") => keys::key(),
        (Mode::Managed, "sql_database") => sql::database(),
        (Mode::Managed, "sql_database_instance") => sql::instance(),
        (Mode::Managed, "sql_ssl_cert") => sql::certificate(),
        (Mode::Managed, "sql_user") => sql::user(),
        (Mode::Managed, "storage_bucket") => storage::bucket(),
        (Mode::Managed, "storage_bucket_object") => storage::object(),
        (Mode::Managed, "storage_hmac_key") => storage::hmac_key(),
        (Mode::Managed, "storage_managed_folder") => storage::managed_folder(),
        (Mode::Managed, "storage_notification") => storage::notification(),
        (Mode::Managed, "tags_location_tag_binding") => tags::location_binding(),
        (Mode::Managed, "tags_tag_binding") => tags::binding(),
        (Mode::Managed, "tags_tag_key") => tags::key(),
        (Mode::Managed, "tags_tag_value") => tags::value(),
        (Mode::Managed, "secret_manager_secret") => secret_manager::secret(),
        (Mode::Managed, "secret_manager_secret_version") => secret_manager::version(),
        (Mode::Managed, "service_account") => service_account::account(),
        (Mode::Managed, "service_networking_connection") => service_networking::connection(),
        (Mode::Data, "billing_account") => projects::billing_account_data(),
        (Mode::Data, "client_config") => environment::client_config(),
        (Mode::Data, "compute_image") => machines::image_data(),
        (Mode::Data, "compute_instance") => machines::instance_data(),
        (Mode::Data, "compute_instance_group") => machines::group_data(),
        (Mode::Data, "compute_instance_template") => machines::template_data(),
        (Mode::Data, "compute_machine_types") => machines::machine_types(),
        (Mode::Data, "compute_network_endpoint_group") => balancing::endpoint_group_data(),
        (Mode::Data, "compute_region_instance_group") => machines::region_group_data(),
        (Mode::Data, "container_cluster") => container::cluster_data(),
        (Mode::Data, "container_engine_versions") => container::versions_data(),
        (Mode::Data, "compute_subnetworks") => compute::subnetworks_data(),
        (Mode::Data, "dns_keys") => dns::keys_data(),
        (Mode::Data, "dns_managed_zone") => dns::zone_data(),
        (Mode::Data, "dns_record_set") => dns::record_set_data(),
        (Mode::Data, "compute_address") => compute::address::address_data(),
        (Mode::Data, "compute_default_service_account") => {
            compute::places::default_service_account()
        }
        (Mode::Data, "compute_global_address") => compute::address::global_address_data(),
        (Mode::Data, "compute_network") => compute::network_data(),
        (Mode::Data, "compute_regions") => compute::places::regions(),
        (Mode::Data, "compute_router") => compute::router::router_data(),
        (Mode::Data, "compute_subnetwork") => compute::subnetwork_data(),
        (Mode::Data, "compute_zones") => compute::places::zones(),
        (Mode::Data, "active_folder") => folders::active_folder_data(),
        (Mode::Data, "client_openid_userinfo") => environment::userinfo(),
        (Mode::Data, "folder") => folders::folder_data(),
        (Mode::Data, "iam_role") => roles::role_data(),
        (Mode::Data, "iam_testable_permissions") => roles::testable_permissions(),
        (Mode::Data, "iam_workload_identity_pool") => pools::pool().into_data(|_, it| Ok(it)),
        (Mode::Data, "kms_crypto_key") => kms::key_data(),
        (Mode::Data, "kms_crypto_key_version") => kms::version_data(),
        (Mode::Data, "kms_key_handle") => kms::handle_data(),
        (Mode::Data, "kms_key_ring") => kms::ring_data(),
        (Mode::Data, "kms_secret") => kms::secret_data(),
        (Mode::Data, "netblock_ip_ranges") => environment::netblocks(),
        (Mode::Data, "organization") => folders::organization_data(),
        (Mode::Data, "project_iam_custom_role") => roles::project_role().into_data(|_, it| Ok(it)),
        (Mode::Data, "project_service") => services::service_data(),
        (Mode::Data, "projects") => projects::projects_data(),
        (Mode::Data, "secret_manager_secret") => secret_manager::secret_data(),
        (Mode::Data, "secret_manager_secret_version_access") => secret_manager::access_data(),
        (Mode::Data, "secret_manager_secrets") => secret_manager::secrets_data(),
        (Mode::Data, "sql_database_instance") => sql::instance_data(),
        (Mode::Data, "storage_bucket") => storage::bucket_data(),
        (Mode::Data, "storage_bucket_object") => storage::object_data(),
        (Mode::Data, "storage_bucket_object_content") => storage::content_data(),
        (Mode::Data, "storage_project_service_account") => storage::account_data(),
        (Mode::Data, "tags_tag_key") => tags::tag_data("tagKeys"),
        (Mode::Data, "tags_tag_value") => tags::tag_data("tagValues"),
        (Mode::Data, "iam_policy") => iam::document(),
        (Mode::Data, "project") => projects::project_data(),
        (Mode::Data, "secret_manager_secret_version") => secret_manager::version_data(),
        (Mode::Data, "service_account") => service_account::account_data(),
        _ => {
            let (parent, form) = name.rsplit_once("_iam_")?;
            iam::declaration(iam_parent(parent)?, mode, form)?
        }
    })
}

/// Each of these has the `_iam_member`, `_iam_binding` and `_iam_policy` types.
fn iam_parent(name: &str) -> Option<&'static Parent> {
    Some(match name {
        "compute_disk" => &machines::DISK_POLICY,
        "compute_image" => &machines::IMAGE_POLICY,
        "compute_instance" => &machines::INSTANCE_POLICY,
        "compute_instance_template" => &machines::TEMPLATE_POLICY,
        "compute_region_disk" => &machines::REGION_DISK_POLICY,
        "access_context_manager_access_policy" => &access_context::ACCESS_POLICY_POLICY,
        "artifact_registry_repository" => &artifact_registry::REPOSITORY_POLICY,
        "gke_hub_feature" => &fleets::FEATURE_POLICY,
        "gke_hub_membership" => &fleets::MEMBERSHIP_POLICY,
        "iap_tunnel" => &iap::TUNNEL_POLICY,
        "iap_tunnel_instance" => &iap::INSTANCE_POLICY,
        "iap_web" => &iap::WEB_POLICY,
        "iap_web_backend_service" => &iap::BACKEND_SERVICE_POLICY,
        "iap_web_type_compute" => &iap::WEB_COMPUTE_POLICY,
        "pubsub_schema" => &pubsub::SCHEMA_POLICY,
        "pubsub_subscription" => &pubsub::SUBSCRIPTION_POLICY,
        "pubsub_topic" => &pubsub::TOPIC_POLICY,
        "dns_managed_zone" => &dns::ZONE_POLICY,
        "compute_subnetwork" => &compute::SUBNETWORK_POLICY,
        "billing_account" => &resource_manager::BILLING_POLICY,
        "folder" => &resource_manager::FOLDER_POLICY,
        "iam_workload_identity_pool" => &pools::POOL_POLICY,
        "kms_crypto_key" => &kms::KEY_POLICY,
        "kms_key_ring" => &kms::RING_POLICY,
        "organization" => &resource_manager::ORGANIZATION_POLICY,
        "storage_bucket" => &storage::BUCKET_POLICY,
        "tags_tag_key" => &tags::KEY_POLICY,
        "tags_tag_value" => &tags::VALUE_POLICY,
        "project" => &resource_manager::PROJECT_POLICY,
        "secret_manager_secret" => &secret_manager::SECRET_POLICY,
        "service_account" => &service_account::ACCOUNT_POLICY,
        _ => return None,
    })
}
