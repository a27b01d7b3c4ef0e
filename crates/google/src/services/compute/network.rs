//! `google_compute_network`.

use terrane_provider::Problem;
use terrane_value::{Path, Value};

use super::route::ROUTE;
use super::{COMPUTE, NETWORK, name, params};
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::{escape, relative};
use crate::runtime::{Context, Declaration, Draft, Rest, Step, field, same_link};

pub fn network() -> Declaration {
    let rest = Rest::at(&COMPUTE, NETWORK)
        .after_create(delete_default_routes)
        .update(Step::patch())
        .update(Step::patch().of(&["enable_ula_internal_ipv6"]))
        .update(Step::patch().of(&["mtu"]));
    Declaration::resource(rest)
        .fields([
            name(),
            field("description").replaces(),
            field("auto_create_subnetworks").default_to(true).send_empty().replaces(),
            field("delete_default_routes_on_create").default_to(false).local(),
            field("internal_ipv6_range").replaces(),
            field("network_firewall_policy_enforcement_order")
                .one_of(&["BEFORE_CLASSIC_FIREWALL", "AFTER_CLASSIC_FIREWALL"])
                .default_to("AFTER_CLASSIC_FIREWALL"),
            field("network_profile").replaces().same_if(same_link),
            field("routing_mode").wire("routingConfig.routingMode").one_of(&["REGIONAL", "GLOBAL"]),
            field("bgp_best_path_selection_mode")
                .wire("routingConfig.bgpBestPathSelectionMode")
                .one_of(&["LEGACY", "STANDARD"]),
            field("bgp_inter_region_cost")
                .wire("routingConfig.bgpInterRegionCost")
                .one_of(&["DEFAULT", "ADD_COST_TO_MED"]),
            field("bgp_always_compare_med").wire("routingConfig.bgpAlwaysCompareMed"),
            field("delete_bgp_always_compare_med")
                .wire("routingConfig.deleteBgpAlwaysCompareMed")
                .default_to(false)
                .input(),
            field("gateway_ipv4").wire("gatewayIPv4"),
            field("network_id").wire("id"),
            field("numeric_id").wire("id"),
            params(),
        ])
        .adjust(med_is_not_both_compared_and_deleted)
}

pub fn network_data() -> Declaration {
    let subnetworks = field("subnetworks_self_links").wire("subnetworks");
    network().fields([subnetworks]).into_data(|_, config| Ok(config))
}

fn med_is_not_both_compared_and_deleted(draft: &mut Draft) -> Result<(), Problem> {
    if draft.planned.flag("bgp_always_compare_med")
        && draft.planned.flag("delete_bgp_always_compare_med")
    {
        let detail =
            "Set bgp_always_compare_med to false while delete_bgp_always_compare_med is true.";
        let problem = Problem::error("Conflicting configuration arguments", detail);
        return Err(problem.at(Path::root().attr("delete_bgp_always_compare_med")));
    }
    Ok(())
}

fn delete_default_routes(rest: &Rest, context: &Context, network: &Value) -> Result<()> {
    if !network.flag("delete_default_routes_on_create") {
        return Ok(());
    }
    let client = &context.client;
    let link = client.get(&rest.url(network)?)?["selfLink"].take();
    let filter = escape(&format!("(network={link}) AND (destRange=\"0.0.0.0/0\")"));
    let list = format!("{}?filter={filter}", COMPUTE.url(&ROUTE.collection().path(network)?));
    let mut routes = client.list(&list, "items")?;
    // Deleting is too final to rest on the server's filter alone.
    let name = link.as_str().and_then(relative);
    routes.retain(|route| {
        route["network"].as_str().and_then(relative) == name && route["destRange"] == "0.0.0.0/0"
    });
    for route in routes {
        let route = network.with_entry("name", route["name"].as_str().unwrap_or_default().into());
        COMPUTE.finish(client, client.delete(&COMPUTE.url(&ROUTE.path(&route)?))?)?;
    }
    Ok(())
}
