use super::access::{CONTEXT, DENY};
use super::*;

const ADA: &str = "user:ada@example.com";

/// Sends a request as Ada, with the origin `ada`.
fn as_ada(client: &Client, line: &str, body: Value) -> (u16, Value) {
    let (verb, url) = line.split_once(' ').unwrap();
    let request = (http::Request::builder().method(verb).uri(url).header(ORIGIN_HEADER, "ada"))
        .header("authorization", format!("Bearer {}", crate::token_for(ADA)));
    let response = client.cloud.handle(request.body(body.to_string().into()).unwrap());
    (response.status().as_u16(), serde_json::from_slice(response.body()).unwrap())
}

fn list_secrets(client: &Client) -> (u16, Value) {
    as_ada(client, &format!("GET {SECRETS}"), Value::Null)
}

#[test]
fn each_api_words_a_denial_in_its_own_way() {
    let client = Client::new();
    for (url, words) in [
        (&*format!("{COMPUTE}/global/networks"), "Required 'compute.networks.list' permission"),
        (SECRETS, "Permission 'secretmanager.secrets.list' denied"),
    ] {
        let (code, reply) = as_ada(&client, &format!("GET {url}"), Value::Null);
        assert!(code == 403 && text(&reply["error"]["message"]).contains(words), "{reply}");
    }
}

#[test]
fn a_grant_is_relied_on_until_a_deny_policy_overrides_it() {
    let client = Client::new();
    client.grant("roles/secretmanager.viewer", ADA);
    assert_eq!(list_secrets(&client).0, 200);
    let grant = Some(format!("roles/secretmanager.viewer {ADA}"));
    let facts = client.cloud.relied_on("ada").unwrap();
    assert!(facts.iter().any(|f| f.element == grant && f.origin.as_deref() == Some("test")));

    let asked = json!({"permissions": ["secretmanager.secrets.list", "compute.networks.list"]});
    let (_, held) = as_ada(&client, &format!("POST {PROJECT}:testIamPermissions"), asked);
    assert_eq!(held, json!({"permissions": ["secretmanager.secrets.list"]}));

    let rule = json!({
        "deniedPrincipals": ["principalSet://goog/public:all"],
        "deniedPermissions": ["secretmanager.googleapis.com/secrets.list"],
    });
    client.ok(&format!("POST {DENY}?policyId=quiet"), json!({"rules": [{"denyRule": rule}]}));
    assert_eq!(list_secrets(&client).0, 403);
}

#[test]
fn a_user_of_networks_reserves_internal_addresses_only() {
    let client = Client::new();
    client.grant("roles/compute.networkUser", ADA);
    let line = format!("POST {COMPUTE}/regions/us-central1/addresses");
    let subnetwork = "regions/us-central1/subnetworks/default";
    let internal = json!({"name": "a", "addressType": "INTERNAL", "subnetwork": subnetwork});
    assert_eq!(as_ada(&client, &line, internal).0, 200);
    assert_eq!(as_ada(&client, &line, json!({"name": "b"})).0, 403);
}

#[test]
fn what_is_unknown_is_not_refused() {
    for (role, member) in [("roles/spanner.admin", ADA), ("roles/owner", "group:a@example.com")] {
        let client = Client::new();
        client.grant(role, member);
        assert_eq!(list_secrets(&client).0, 200, "{role} {member}");
    }
}

/// Source: github.com/cloudquery/cloudquery/issues/1062.
#[test]
fn a_perimeter_shuts_out_an_owner_but_not_the_default_caller() {
    let client = Client::new();
    client.grant("roles/owner", ADA);
    let (policy, project) = (client.create_access_policy(), client.get(PROJECT));
    let status = json!({
        "resources": [format!("projects/{}", text(&project["projectNumber"]))],
        "restrictedServices": ["secretmanager.googleapis.com"],
    });
    let perimeter = json!({"name": format!("{policy}/servicePerimeters/data"), "status": status});
    client.ok(&format!("POST {CONTEXT}/{policy}/servicePerimeters"), perimeter);
    let (code, reply) = list_secrets(&client);
    assert_eq!(code, 403);
    assert!(text(&reply["error"]["message"]).contains("vpcServiceControlsUniqueIdentifier: "));
    assert_eq!(reply["error"]["details"][1]["reason"], "SECURITY_POLICY_VIOLATED");
    client.get(SECRETS);
}

#[test]
fn an_administrator_changes_only_the_roles_that_a_condition_lists() {
    let client = Client::new();
    let expression = "api.getAttribute('iam.googleapis.com/modifiedGrantsByRole', [])\
                      .hasOnly(['roles/browser'])";
    let own = json!({
        "role": "roles/resourcemanager.projectIamAdmin",
        "members": [ADA],
        "condition": {"title": "limited", "expression": expression},
    });
    let set = format!("POST {PROJECT}:setIamPolicy");
    client.ok(&set, json!({"policy": {"version": 3, "bindings": [own]}}));
    for (role, expected) in [("roles/owner", 403), ("roles/browser", 200)] {
        let bindings = json!([own, {"role": role, "members": [ADA]}]);
        let request = json!({"policy": {"version": 3, "bindings": bindings}});
        assert_eq!(as_ada(&client, &set, request).0, expected, "{role}");
    }
}
