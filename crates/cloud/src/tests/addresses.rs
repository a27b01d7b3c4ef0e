use super::*;

const REGIONAL: &str = "regions/us-central1/addresses";
const CONNECTIONS: &str = "https://servicenetworking.googleapis.com/v1/services/\
                           servicenetworking.googleapis.com/connections";
const MAIN: &str = "projects/acme-app/global/networks/main";

fn client() -> Client {
    let client = Client::new();
    client.create_network("main");
    client.create_subnetwork("apps", "10.0.0.0/24");
    client
}

fn internal(name: &str) -> Value {
    let subnetwork = "regions/us-central1/subnetworks/apps";
    json!({"name": name, "addressType": "INTERNAL", "subnetwork": subnetwork})
}

fn range(name: &str) -> Value {
    let purpose = json!({"purpose": "VPC_PEERING", "network": MAIN, "prefixLength": 20});
    with(json!({"name": name, "addressType": "INTERNAL"}), purpose)
}

/// Source: the discovery document of Compute v1, schema Address.
#[test]
fn bad_addresses_are_refused() {
    let client = client();
    client.insert(REGIONAL, with(internal("taken"), json!({"address": "10.0.0.9"})));
    client.insert("global/addresses", with(range("taken"), json!({"address": "10.8.0.0"})));
    client.refuses_each(
        REGIONAL,
        internal("new"),
        [
            (json!({"address": "10.0.0.9"}), "400 ipInUseByAnotherResource: addresses/taken"),
            (json!({"address": "10.0.0.1"}), "400 invalid: outside the usable range"),
            (json!({"address": "10.0.1.9"}), "400 invalid: outside the usable range"),
            (json!({"addressType": "EXTERNAL"}), "400 invalid: should not be specified"),
            (json!({"networkTier": "STANDARD"}), "400 invalid: resource.networkTier"),
            (json!({"purpose": "VPC_PEERING"}), "400 invalid: must be global"),
            (json!({"subnetwork": "regions/us-east1/subnetworks/default"}), "400 invalid: region"),
        ],
    );
    client.refuses_each(
        "global/addresses",
        range("new"),
        [
            (json!({"address": "10.0.0.0"}), "400 invalid: subnetworks/apps"),
            (json!({"address": "10.8.1.0", "prefixLength": 24}), "400 invalid: addresses/taken"),
            (json!({"address": "10.9.1.0"}), "400 invalid: first IPv4 address"),
            (json!({"prefixLength": null}), "400 invalid: resource.prefixLength"),
            (json!({"network": null}), "400 invalid: resource.network"),
            (json!({"purpose": null}), "400 invalid: resource.purpose"),
        ],
    );
    let post = format!("POST {COMPUTE}/regions/us-central1/subnetworks");
    client.refuses(&post, subnetwork("late", "10.8.2.0/24"), "400 invalid: range 'taken'");
}

#[test]
fn google_chooses_addresses_that_are_free() {
    let client = client();
    let chosen = ["a", "b"].map(|name| client.insert(REGIONAL, internal(name))["address"].take());
    assert_eq!(chosen, ["10.0.0.2", "10.0.0.3"]);
    client.create_subnetwork("wide", "10.64.0.0/10");
    let chosen = ["a", "b"].map(|name| client.insert("global/addresses", range(name)));
    assert_eq!(column(&chosen.into(), "address"), ["10.128.0.0", "10.129.0.0"]);
}

#[test]
fn reserving_an_ephemeral_address_promotes_it() {
    let client = client();
    let disk = json!({"sourceImage": "projects/debian-cloud/global/images/family/debian-12"});
    let instance = json!({
        "name": "vm",
        "machineType": "zones/us-central1-a/machineTypes/e2-small",
        "disks": [{"boot": true, "autoDelete": true, "initializeParams": disk}],
        "networkInterfaces": [{"subnetwork": "regions/us-central1/subnetworks/apps"}],
    });
    let instance = client.insert("zones/us-central1-a/instances", instance);
    let own = json!({"address": instance["networkInterfaces"][0]["networkIP"]});
    let address = client.insert(REGIONAL, with(internal("kept"), own));
    assert_has(&address, json!({"status": "IN_USE", "users": [instance["selfLink"]]}));
    let delete = format!("DELETE {}", text(&address["selfLink"]));
    client.refuses(&delete, Value::Null, "400 resourceInUseByAnotherResource: instances/vm");

    client.ok(&format!("DELETE {}", text(&instance["selfLink"])), Value::Null);
    let address = client.get(text(&address["selfLink"]));
    assert_has(&address, json!({"status": "RESERVED", "users": null}));
}

/// Source: the official provider's service networking connection, which looks for these words.
#[test]
fn a_private_connection_is_a_peering_over_allocated_ranges() {
    let client = client();
    let over = |ranges: &[&str]| json!({"network": MAIN, "reservedPeeringRanges": ranges});
    let (create, network) =
        (format!("POST {CONNECTIONS}"), format!("{COMPUTE}/global/networks/main"));
    client.refuses(&create, over(&["a"]), "400 FAILED_PRECONDITION: range 'a' not found");
    client.insert("global/addresses", range("a"));
    client.insert("global/addresses", range("b"));
    client.ok(&create, over(&["a"]));
    let peering = json!({"name": "servicenetworking-googleapis-com", "state": "ACTIVE"});
    assert_has(&client.get(&network)["peerings"][0], peering);

    client.refuses(
        &create,
        over(&["b"]),
        "400 FAILED_PRECONDITION: Cannot modify allocated ranges",
    );
    client.refuses(
        &format!("PATCH {CONNECTIONS}/-"),
        over(&["b"]),
        "400 FAILED_PRECONDITION: force",
    );
    client.ok(&format!("PATCH {CONNECTIONS}/-?force=true"), over(&["b"]));
    let list = format!("{CONNECTIONS}?network={MAIN}");
    assert_eq!(client.get(&list)["connections"][0]["reservedPeeringRanges"], json!(["b"]));

    let name = json!({"name": "servicenetworking-googleapis-com"});
    client.ok(&format!("POST {network}/removePeering"), name);
    assert_eq!(client.get(&list), json!({}));
}

/// Source: the official provider's Shared VPC resources, which look for this reason.
#[test]
fn only_a_service_project_may_use_the_subnetworks_of_a_host() {
    let client = client();
    let service = COMPUTE.replace("acme-app", "acme-web");
    let reserve = format!("POST {service}/{REGIONAL}");
    let subnetwork = json!({"subnetwork": format!("{LINK}/regions/us-central1/subnetworks/apps")});
    let address = |name| with(internal(name), subnetwork.clone());
    // Until something here makes it a host, a project that is only named stands for a real one.
    client.ok(&reserve, address("early"));
    client.ok(&format!("DELETE {service}/{REGIONAL}/early"), Value::Null);
    client.ok(&format!("POST {COMPUTE}/enableXpnHost"), Value::Null);
    client.refuses(&reserve, address("web"), "400 invalid: not a Shared VPC service project");

    let web = json!({"xpnResource": {"id": "acme-web", "type": "PROJECT"}});
    client.ok(&format!("POST {COMPUTE}/enableXpnResource"), web.clone());
    assert_eq!(client.get(&format!("{service}/getXpnHost"))["name"], "acme-app");
    client.ok(&reserve, address("web"));
    for (project, method, expected) in [
        (COMPUTE, "disableXpnResource", "400 resourceInUseByAnotherResource: addresses/web"),
        (COMPUTE, "disableXpnHost", "400 invalidResourceUsage: acme-web attached"),
        (&service, "enableXpnHost", "400 invalidResourceUsage: is a service project"),
    ] {
        client.refuses(&format!("POST {project}/{method}"), web.clone(), expected);
    }
}
