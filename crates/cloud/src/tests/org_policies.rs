use super::hierarchy::{ORGANIZATION, V3};
use super::*;
use crate::call::Project;
use crate::guards::org_policy;
use crate::store::{Surroundings, Tx};

const POLICIES: &str = "https://orgpolicy.googleapis.com/v2";

fn policy(parent: &str, constraint: &str, spec: Value) -> (String, Value) {
    let body = json!({"name": format!("{parent}/policies/{constraint}"), "spec": spec});
    (format!("POST {POLICIES}/{parent}/policies"), body)
}

impl Client {
    pub fn set_org_policy(&self, parent: &str, constraint: &str, spec: Value) {
        let (line, body) = policy(parent, constraint, spec);
        self.ok(&line, body);
    }

    fn allows(&self, constraint: &str, value: &str) -> bool {
        let surroundings = Surroundings {
            memo: Default::default(),
            unsaved: Default::default(),
            now: jiff::Timestamp::UNIX_EPOCH,
            operation_polls: 0,
            projects_spring_on_look_up: true,
            expected: &BTreeSet::new(),
            ids: &|| 0,
        };
        let inner = self.cloud.lock();
        let tx = Tx::new(&inner.connection, &surroundings, None);
        let project = Project { id: "acme-new".into(), number: String::new() };
        org_policy::allows(&tx, &project, constraint, value).unwrap()
    }
}

fn listing(list: &str, values: &[&str]) -> Value {
    json!({"rules": [{"values": {list: values}}]})
}

/// Source: Google's page "Understanding hierarchy evaluation", and that on location value groups.
#[test]
fn list_policies_are_inherited_merged_and_reset() {
    let allow = |values| listing("allowedValues", values);
    let deny = |values| listing("deniedValues", values);
    let merging = |spec| with(spec, json!({"inheritFromParent": true}));
    let (none, deny_all) = (Value::Null, json!({"rules": [{"denyAll": true}]}));
    let (places, images) = ("gcp.resourceLocations", "compute.trustedImageProjects");
    for (constraint, above, own, allowed, refused) in [
        (images, allow(&["a"]), none.clone(), "a", "b"),
        (images, allow(&["a"]), allow(&["is:b"]), "b", "a"),
        (images, allow(&["a"]), merging(allow(&["b"])), "a b", "c"),
        (images, deny(&["a"]), merging(allow(&["a", "b"])), "b", "a c"),
        (images, deny_all.clone(), merging(allow(&["a"])), "", "a"),
        (images, deny_all, json!({"reset": true}), "a", ""),
        (images, allow(&["under:folders/42"]), none.clone(), "projects/acme-new/x/y", "projects/b"),
        (places, allow(&["in:us-locations"]), none.clone(), "us us-east1-b nam4", "eu global"),
        (places, allow(&["in:eu-locations"]), none.clone(), "europe-west1", "europe-west2 us"),
        (places, deny(&["in:us-east1-locations"]), none, "us us-east4", "us-east1 us-east1-b"),
    ] {
        let client = Client::new();
        client.create_project("folders/42");
        client.set_org_policy(ORGANIZATION, constraint, above.clone());
        client.set_org_policy("projects/acme-new", constraint, own.clone());
        for (values, expected) in [(allowed, true), (refused, false)] {
            for value in values.split_whitespace() {
                assert_eq!(client.allows(constraint, value), expected, "{value}: {above} {own}");
            }
        }
    }
}

/// Source: Google's pages on restricting service usage and service accounts.
#[test]
fn policies_bind_the_default_caller() {
    let mut client = Client::new();
    let enforce = |on: bool| json!({"rules": [{"enforce": on}]});
    client.set_org_policy(ORGANIZATION, "iam.disableServiceAccountCreation", enforce(true));
    let body = json!({"accountId": "worker"});
    client.refuses(&format!("POST {ACCOUNTS}"), body, "400 FAILED_PRECONDITION: not allowed");
    client.origin = Some("exception");
    client.set_org_policy("projects/acme-app", "iam.disableServiceAccountCreation", enforce(false));
    client.origin = Some("account");
    client.create_account("worker");
    let facts = client.cloud.relied_on("account").unwrap();
    assert!(facts.iter().any(|fact| fact.origin.as_deref() == Some("exception")));

    let denied = listing("deniedValues", &["secretmanager.googleapis.com"]);
    client.set_org_policy(ORGANIZATION, "gcp.restrictServiceUsage", denied);
    let expected = "403 PERMISSION_DENIED: gcp.restrictServiceUsage";
    client.refuses(&format!("GET {SECRETS}"), Value::Null, expected);

    client.set_org_policy(ORGANIZATION, "compute.skipDefaultNetworkCreation", enforce(true));
    client.create_project(ORGANIZATION);
    client.enable("acme-new", "compute");
    let networks = format!("{COMPUTE}/global/networks");
    assert_has(&client.get(&networks.replace("acme-app", "acme-new")), json!({"items": null}));
    assert_eq!(column(&client.get(&networks)["items"], "name"), ["default"]);
}

/// Source: the discovery document of Organization Policy v2, PolicySpec.
#[test]
fn bad_policies_are_refused() {
    let client = Client::new();
    let (on, all) = (json!({"enforce": true}), json!({"denyAll": true}));
    for (constraint, spec, words) in [
        ("compute.vmExternalIpAccess", json!({"rules": [on]}), "list constraint"),
        ("compute.requireOsLogin", json!({"rules": [all]}), "boolean constraint"),
        ("compute.requireOsLogin", json!({"rules": [on, on]}), "exactly one rule"),
        ("custom.x", json!({"rules": [on], "inheritFromParent": true}), "can inherit"),
        ("custom.x", json!({"rules": [all], "reset": true}), "no rules"),
        ("custom.x", json!({"rules": [with(on.clone(), all.clone())]}), "only one of"),
    ] {
        let (line, body) = policy("projects/acme-app", constraint, spec);
        client.refuses(&line, body, &format!("400 INVALID_ARGUMENT: {words}"));
    }
}

/// Source: Google's page "Scope organization policies with tags".
#[test]
fn a_tag_on_a_folder_lifts_a_policy_below_it() {
    let client = Client::new();
    client.create_project("folders/42");
    let (_, value) = client.create_tag("env", "dev");
    let condition = json!({"expression": "resource.matchTag('123456789012/env', 'dev')"});
    let rules = json!({"rules": [{"denyAll": true}, {"allowAll": true, "condition": condition}]});
    client.set_org_policy(ORGANIZATION, "compute.vmExternalIpAccess", rules);
    assert!(!client.allows("compute.vmExternalIpAccess", "any"));
    let parent = "//cloudresourcemanager.googleapis.com/folders/42";
    client.ok(&format!("POST {V3}/tagBindings"), json!({"parent": parent, "tagValue": value}));
    assert!(client.allows("compute.vmExternalIpAccess", "any"));
}

#[test]
fn both_versions_serve_the_same_policies() {
    let client = Client::new();
    let call = |method: &str, body| client.ok(&format!("POST {PROJECT}:{method}"), body);
    let named = json!({"constraint": "constraints/compute.trustedImageProjects"});
    let list = json!({"listPolicy": {"deniedValues": ["projects/a"], "inheritFromParent": true}});
    let policy = json!({"policy": with(named.clone(), list.clone())});
    call("setOrgPolicy", policy.clone());
    assert_has(&call("getOrgPolicy", named.clone()), list);
    let url = format!("{POLICIES}/projects/acme-app/policies/compute.trustedImageProjects");
    let effective = client.get(&format!("{url}:getEffectivePolicy"));
    assert_eq!(effective["spec"], listing("deniedValues", &["projects/a"]));

    // Source: the discovery document of Resource Manager v1, OrgPolicy.etag.
    let stale = with(policy, json!({"policy": {"etag": "AAAA"}}));
    client.refuses(&format!("POST {PROJECT}:setOrgPolicy"), stale, "409 ABORTED: etag");
    call("clearOrgPolicy", named);
    client.refuses(&format!("GET {url}"), Value::Null, "404 NOT_FOUND: not found");
}
