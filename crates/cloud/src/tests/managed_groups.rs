//! Templates, managed groups and autoscalers. The refusals rest on the descriptions in the
//! discovery document and in the official provider's pages.

use serde_json::{Value, json};

use super::machines::{DEBIAN, ZONE};
use super::{COMPUTE, Client, column, with};

const REGION: &str = "regions/us-central1";

fn template(name: &str, more: Value) -> Value {
    let properties = json!({
        "machineType": "e2-small",
        "disks": [{"boot": true, "autoDelete": true, "initializeParams": {"sourceImage": DEBIAN}}],
        "networkInterfaces": [{"network": "global/networks/default"}],
    });
    json!({"name": name, "properties": with(properties, more)})
}

fn manager(more: Value) -> Value {
    let template = "global/instanceTemplates/old";
    with(json!({"name": "web", "instanceTemplate": template, "targetSize": 3}), more)
}

fn with_templates() -> Client {
    let client = Client::new();
    let east =
        json!({"networkInterfaces": [{"subnetwork": "regions/us-east1/subnetworks/default"}]});
    let medium = json!({"machineType": "e2-medium"});
    for (name, more) in [("old", json!({})), ("new", medium), ("east", east)] {
        client.ok(&format!("POST {COMPUTE}/global/instanceTemplates"), template(name, more));
    }
    client
}

/// The last segment of a field of each instance in the cloud.
fn of_instances(client: &Client, field: &str) -> Vec<String> {
    let objects = client.cloud.objects().unwrap().into_iter();
    let instances = objects.filter(|object| object.name.contains("/instances/"));
    instances
        .map(|vm| crate::names::last_segment(vm.body[field].as_str().unwrap()).into())
        .collect()
}

#[test]
fn a_manager_keeps_its_instances_as_it_describes_them() {
    let client = with_templates();
    let before = client.cloud.objects().unwrap().len();
    let web = format!("{COMPUTE}/{REGION}/instanceGroupManagers/web");
    client.ok(&format!("POST {COMPUTE}/{REGION}/instanceGroupManagers"), manager(json!({})));
    assert_eq!(of_instances(&client, "zone"), ["us-central1-b", "us-central1-c", "us-central1-f"]);

    let new = json!({"instanceTemplate": "global/instanceTemplates/new"});
    client.ok(&format!("PATCH {web}"), new);
    client.ok(&format!("POST {web}/resize?size=4"), Value::Null);
    let mut types = of_instances(&client, "machineType");
    types.sort();
    assert_eq!(types, ["e2-medium", "e2-small", "e2-small", "e2-small"]);
    assert_eq!(client.get(&web)["status"]["versionTarget"]["isReached"], false);
    client.ok(&format!("PATCH {web}"), json!({"updatePolicy": {"type": "PROACTIVE"}}));
    assert_eq!(of_instances(&client, "machineType"), ["e2-medium"; 4]);

    let listed = client.ok(&format!("POST {web}/listManagedInstances"), Value::Null);
    let first = column(&listed["managedInstances"], "instance")[0];
    client.ok(&format!("DELETE {first}"), Value::Null);
    assert_eq!(client.get(&format!("{COMPUTE}/{REGION}/instanceGroups/web"))["size"], 4);
    let in_use = "400 resourceInUseByAnotherResource: instanceGroupManagers/web";
    client.refuses(&format!("DELETE {COMPUTE}/global/instanceTemplates/new"), Value::Null, in_use);
    client.ok(&format!("DELETE {web}"), Value::Null);
    assert_eq!(client.cloud.objects().unwrap().len(), before);
}

#[test]
fn faulty_managers_are_refused() {
    let client = with_templates();
    let limits = |surge: u8, unavailable: u8| {
        let (surge, unavailable) = (json!({"fixed": surge}), json!({"fixed": unavailable}));
        json!({"updatePolicy": {"type": "PROACTIVE", "maxSurge": surge, "maxUnavailable": unavailable}})
    };
    let stateful = json!({"statefulPolicy": {"preservedState": {"disks": {"data": {}}}}});
    let east = json!({"instanceTemplate": "global/instanceTemplates/east", "targetSize": 0});
    for (scope, more, expected) in [
        (ZONE, json!({"targetSize": 1001}), "400 invalid: less than or equal to 1000"),
        (ZONE, east, "400 invalid: Scope"),
        (ZONE, limits(0, 0), "400 invalid: cannot both be 0"),
        (ZONE, stateful.clone(), "400 invalid: no disk with that device name"),
        (REGION, limits(1, 0), "400 invalid: number of zones"),
        (REGION, stateful, "400 invalid: Must be NONE"),
    ] {
        client.refuses(
            &format!("POST {COMPUTE}/{scope}/instanceGroupManagers"),
            manager(more),
            expected,
        );
    }
}

#[test]
fn configured_instances_and_autoscalers_change_the_size() {
    let client = with_templates();
    let web = format!("{COMPUTE}/{ZONE}/instanceGroupManagers/web");
    let empty = manager(json!({"targetSize": 0}));
    client.ok(&format!("POST {COMPUTE}/{ZONE}/instanceGroupManagers"), empty);
    client.ok(&format!("POST {COMPUTE}/{ZONE}/disks"), json!({"name": "data"}));
    let state = json!({"disks": {"data": {"source": format!("{ZONE}/disks/data")}}});
    let named = json!({"instances": [{"name": "named", "preservedState": state}]});
    client.ok(&format!("POST {web}/createInstances"), named);
    assert_eq!(
        client.get(&format!("{COMPUTE}/{ZONE}/instances/named"))["disks"][1]["deviceName"],
        "data"
    );

    let policy = json!({"minNumReplicas": 2, "maxNumReplicas": 5});
    let autoscaler = json!({"name": "web", "target": web, "autoscalingPolicy": policy});
    client.ok(&format!("POST {COMPUTE}/{ZONE}/autoscalers"), autoscaler);
    assert_eq!(client.get(&web)["targetSize"], 2);
    let in_use = "400 resourceInUseByAnotherResource: autoscalers/web";
    client.refuses(&format!("DELETE {web}"), Value::Null, in_use);
}
