use super::*;

const MANAGER: &str = "https://cloudresourcemanager.googleapis.com";
const BILLING: &str = "https://cloudbilling.googleapis.com/v1";

#[test]
fn a_named_project_springs_into_being_under_the_organisation_with_billing() {
    let client = Client::new();
    let project = client.get(PROJECT);
    let (number, parent) = (text(&project["projectNumber"]), text(&project["parent"]["id"]));
    assert_has(&project, json!({"projectId": "acme-app", "lifecycleState": "ACTIVE"}));
    assert_eq!(Client::new().get(PROJECT)["projectNumber"], number);
    assert_eq!(client.get(&format!("{MANAGER}/v1/projects/{number}")), project);
    let (name, parent) = (format!("projects/{number}"), format!("organizations/{parent}"));
    let v3 = client.get(&format!("{MANAGER}/v3/projects/acme-app"));
    assert_has(&v3, json!({"name": name, "parent": parent, "state": "ACTIVE"}));
    assert_has(&client.get(&format!("{MANAGER}/v1/{parent}")), json!({"lifecycleState": "ACTIVE"}));

    let billing = client.get(&format!("{BILLING}/{name}/billingInfo"));
    assert_has(&billing, json!({"projectId": "acme-app", "billingEnabled": true}));
    let account = client.get(&format!("{BILLING}/{}", text(&billing["billingAccountName"])));
    assert_has(&account, json!({"open": true, "parent": parent}));

    let policy = client.project_policy();
    let roles = column(&policy["bindings"], "role");
    for role in ["roles/compute.serviceAgent", "roles/container.serviceAgent", "roles/editor"] {
        assert!(roles.contains(&role), "{roles:?}");
    }
    let compute = client.get(&format!("https://compute.googleapis.com/compute/v1/{name}"));
    assert_eq!(compute["defaultServiceAccount"], client.get(ACCOUNTS)["accounts"][0]["email"]);
}

#[test]
fn a_project_stays_after_a_refusal_and_pays_for_its_network_only_in_compute() {
    let client = Client::new();
    client.refuses(&format!("GET {SECRETS}/none"), Value::Null, "404 NOT_FOUND: none");
    let objects = client.cloud.objects().unwrap();
    let kinds: Vec<_> =
        objects.iter().map(|object| crate::names::last_segment(&object.kind)).collect();
    assert_eq!(kinds, ["Organization", "Project", "Policy", "ServiceAccount"]);
    assert!(objects.iter().all(|object| object.origin.is_none()));
}

#[test]
fn numbers_and_domain_scoped_ids_name_projects_too() {
    let client = Client::new();
    assert_has(
        &client.get(&format!("{MANAGER}/v1/projects/42")),
        json!({"projectId": "project-42"}),
    );
    let scoped = "projects/example.com:app";
    client.ok(&format!("POST {MANAGER}/v1/{scoped}:getIamPolicy"), Value::Null);
    let create = format!("POST https://iam.googleapis.com/v1/{scoped}/serviceAccounts");
    let account = client.ok(&create, json!({"accountId": "worker"}));
    assert_eq!(account["email"], "worker@app.example.com.iam.gserviceaccount.com");
}

/// Source: the discovery documents of Resource Manager v1 and Cloud Billing v1.
#[test]
fn malformed_containers_are_refused() {
    let client = Client::new();
    for (url, words) in [
        (format!("{MANAGER}/v1/projects/My_Project"), "My_Project"),
        (format!("{MANAGER}/v1/projects/-"), "project id"),
        (format!("{MANAGER}/v3/organizations/acme"), "acme"),
        (format!("{BILLING}/billingAccounts/123"), "billing account id"),
    ] {
        client.refuses(
            &format!("GET {url}"),
            Value::Null,
            &format!("400 INVALID_ARGUMENT: {words}"),
        );
    }
    assert_eq!(client.cloud.objects().unwrap(), []);
}

#[test]
fn regions_and_zones_are_listed_in_order() {
    let client = Client::new();
    let zones = ["b", "c", "d"].map(|letter| format!("{LINK}/zones/us-east1-{letter}"));
    assert_has(&client.get(&format!("{COMPUTE}/regions/us-east1")), json!({"zones": zones}));
    assert_has(&client.get(&zones[0]), json!({"region": format!("{LINK}/regions/us-east1")}));
    client.refuses(&format!("GET {COMPUTE}/zones/us-east1-a"), Value::Null, "404 notFound: zones/");

    let all = client.get(&format!("{COMPUTE}/zones"));
    let names = column(&all["items"], "name");
    let regions = client.get(&format!("{COMPUTE}/regions"));
    let count: usize = items(&regions["items"]).iter().map(|r| items(&r["zones"]).len()).sum();
    assert!(names.is_sorted());
    assert_eq!((names.len(), items(&regions["items"]).len()), (count, 43));
}
