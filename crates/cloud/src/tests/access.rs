use super::*;

pub const CONTEXT: &str = "https://accesscontextmanager.googleapis.com/v1";
pub const DENY: &str = "https://iam.googleapis.com/v2/policies/\
                        cloudresourcemanager.googleapis.com%2Fprojects%2Facme-app/denypolicies";

fn organization_policy() -> Value {
    json!({"parent": "organizations/123456789012", "title": "main"})
}

impl Client {
    /// Creates the organisation's access policy, and gives its name.
    pub fn create_access_policy(&self) -> String {
        let operation = self.ok(&format!("POST {CONTEXT}/accessPolicies"), organization_policy());
        text(&operation["response"]["name"]).to_owned()
    }
}

/// Sources: the discovery document of Access Context Manager v1, and issues 6 and 89 and pull
/// request 109 of github.com/terraform-google-modules/terraform-google-vpc-service-controls.
#[test]
fn bad_levels_and_perimeters_are_refused() {
    let client = Client::new();
    let policy = client.create_access_policy();
    let again = format!("POST {CONTEXT}/accessPolicies");
    client.refuses(&again, organization_policy(), "409 ALREADY_EXISTS: already exists with parent");

    let (levels, office) =
        (format!("POST {CONTEXT}/{policy}/accessLevels"), format!("{policy}/accessLevels/office"));
    let level = |name: &str, condition| json!({"name": name, "basic": {"conditions": [condition]}});
    for (name, condition, words) in [
        ("office", json!({}), "/accessLevels/ID"),
        (&format!("{office}-1"), json!({}), "underscores"),
        (&office, json!({"ipSubnetworks": ["192.0.2.1/24"]}), "host bits"),
        (&office, json!({"members": ["group:ops@example.com"]}), "Groups are not supported"),
        (&office, json!({"requiredAccessLevels": [format!("{office}2")]}), "is not available"),
    ] {
        client.refuses(&levels, level(name, condition), &format!("400 INVALID_ARGUMENT: {words}"));
    }
    client.ok(&levels, level(&office, json!({"ipSubnetworks": ["192.0.2.0/24"]})));

    let perimeters = format!("POST {CONTEXT}/{policy}/servicePerimeters");
    let named = |id, more| with(json!({"name": format!("{policy}/servicePerimeters/{id}")}), more);
    let status = |status: Value| json!({"status": status});
    let bridge = |config| with(status(config), json!({"perimeterType": "PERIMETER_TYPE_BRIDGE"}));
    let config = json!({"resources": ["projects/1"], "accessLevels": [office]});
    client.ok(&perimeters, named("data", status(config)));
    let inward = json!({"ingressPolicies": [{"ingressTo": {"resources": ["projects/2"]}}]});
    for (more, words) in [
        (status(json!({"resources": ["projects/acme-app"]})), "projects/NUMBER"),
        (status(json!({"resources": ["projects/1"]})), "only one regular perimeter"),
        (status(json!({"restrictedServices": ["*"]})), "not supported"),
        (status(json!({"accessLevels": [format!("{office}2")]})), "is not available"),
        (status(inward), "Invalid Directional Policies"),
        (json!({"spec": {"resources": ["projects/2"]}}), "useExplicitDryRunSpec"),
        (bridge(json!({"resources": ["projects/2"]})), "to join a bridge"),
        (bridge(json!({"accessLevels": [office]})), "resources only"),
    ] {
        client.refuses(&perimeters, named("new", more), &format!("400 INVALID_ARGUMENT: {words}"));
    }
    let patch = format!("PATCH {CONTEXT}/{policy}/servicePerimeters/data?updateMask=title,etag");
    client.refuses(&patch, json!({"etag": "stale"}), "409 ABORTED: eTag");
    let delete = format!("DELETE {CONTEXT}/{office}");
    client.refuses(&delete, Value::Null, "400 INVALID_ARGUMENT: first remove the reference");
    client.ok(&format!("DELETE {CONTEXT}/{policy}"), Value::Null);
    client.refuses(&delete, Value::Null, "404 NOT_FOUND: office");
}

/// Source: the discovery document of IAM v2.
#[test]
fn deny_policies_are_named_by_number_and_checked() {
    let client = Client::new();
    let create = |id| format!("POST {DENY}?policyId={id}");
    let of = |rule: Value| json!({"rules": [{"denyRule": rule}]});
    let name = client.ok(&create("first"), of(json!({})))["response"]["name"].take();
    let number = client.get(PROJECT)["projectNumber"].take();
    assert!(text(&name).ends_with(&format!("%2F{}/denypolicies/first", text(&number))), "{name}");
    assert_has(&client.get(DENY)["policies"][0], json!({"name": name, "rules": null}));
    for (id, rule, words) in [
        ("Second", json!({}), "lowercase"),
        ("second", json!({"deniedPrincipals": ["user:ada@example.com"]}), "principal://"),
        ("second", json!({"deniedPermissions": ["iam.roles.create"]}), "SERVICE.googleapis.com/"),
        ("second", json!({"exceptionPrincipals": ["principalSet://goog/public:all"]}), "exception"),
        ("second", json!({"denialCondition": {"expression": "("}}), "compilation failed"),
    ] {
        client.refuses(&create(id), of(rule), &format!("400 INVALID_ARGUMENT: {words}"));
    }
}

#[test]
fn a_tunnel_needs_its_instance() {
    let client = Client::new();
    let tunnels = "POST https://iap.googleapis.com/v1/projects/acme-app/iap_tunnel";
    let grant = json!({"role": "roles/iap.tunnelResourceAccessor", "members": ["allUsers"]});
    let request = json!({"policy": {"bindings": [grant]}});
    let written = client.ok(&format!("{tunnels}:setIamPolicy"), request.clone());
    assert_eq!(client.ok(&format!("{tunnels}:getIamPolicy"), Value::Null), written);
    let line = format!("{tunnels}/zones/us-central1-a/instances/absent:setIamPolicy");
    client.refuses(&line, request, "404 NOT_FOUND: instances/absent");
}
