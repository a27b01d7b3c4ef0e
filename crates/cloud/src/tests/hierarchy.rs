use super::*;

pub const V1: &str = "https://cloudresourcemanager.googleapis.com/v1";
pub const V3: &str = "https://cloudresourcemanager.googleapis.com/v3";
pub const ORGANIZATION: &str = "organizations/123456789012";
const USAGE: &str = "https://serviceusage.googleapis.com/v1/projects";
const NEW_NETWORKS: &str =
    "https://compute.googleapis.com/compute/v1/projects/acme-new/global/networks";
const DISABLED: &str = "403 PERMISSION_DENIED: has not been used in project";

impl Client {
    pub fn create_folder(&self, name: &str, parent: &str) -> String {
        let body = json!({"displayName": name, "parent": parent});
        text(&self.ok(&format!("POST {V3}/folders"), body)["response"]["name"]).to_owned()
    }

    /// Creates `acme-new`, with billing.
    pub fn create_project(&self, parent: &str) {
        self.ok(&format!("POST {V3}/projects"), json!({"projectId": "acme-new", "parent": parent}));
        let link = "PUT https://cloudbilling.googleapis.com/v1/projects/acme-new/billingInfo";
        self.ok(link, json!({"billingAccountName": "billingAccounts/AAAAAA-BBBBBB-CCCCCC"}));
    }

    pub fn enable(&self, project: &str, service: &str) {
        let line = format!("POST {USAGE}/{project}/services/{service}.googleapis.com:enable");
        self.ok(&line, Value::Null);
    }

    /// Gives the names of a new key of the organisation and of its one value.
    pub fn create_tag(&self, key: &str, value: &str) -> (String, String) {
        let create = |collection: &str, parent: &str, name: &str| {
            let body = json!({"parent": parent, "shortName": name});
            text(&self.ok(&format!("POST {V3}/{collection}"), body)["response"]["name"]).to_owned()
        };
        let key = create("tagKeys", ORGANIZATION, key);
        (key.clone(), create("tagValues", &key, value))
    }

    fn origins_relied_on(&self, origin: &str) -> Vec<String> {
        self.cloud.relied_on(origin).unwrap().into_iter().filter_map(|fact| fact.origin).collect()
    }
}

/// Source: terraform-google-modules/cloud-foundation-training, issue 17.
#[test]
fn a_created_project_starts_as_a_new_one_does() {
    let client = Client::new();
    client.create_project(ORGANIZATION);
    let policy = || client.ok(&format!("POST {V1}/projects/acme-new:getIamPolicy"), Value::Null);
    let owner = json!({"role": "roles/owner", "members": ["user:terrane@example.com"]});
    assert_eq!(policy()["bindings"], json!([owner]));
    let account = "https://cloudbilling.googleapis.com/v1/billingAccounts/AAAAAA-BBBBBB-CCCCCC";
    let linked = client.get(&format!("{account}/projects"));
    assert_eq!(column(&linked["projectBillingInfo"], "projectId"), ["acme-new"]);
    client.refuses(&format!("GET {NEW_NETWORKS}"), Value::Null, DISABLED);
    assert!(client.cloud.objects().unwrap().iter().all(|o| !o.kind.starts_with("compute")));
    let error = &client.send(&format!("GET {NEW_NETWORKS}"), Value::Null).1["error"];
    assert_eq!(error["errors"][0]["reason"], "accessNotConfigured");
    assert_eq!(error["details"][0]["reason"], "SERVICE_DISABLED");

    client.enable("acme-new", "container");
    assert_eq!(column(&client.get(NEW_NETWORKS)["items"], "name"), ["default"]);
    assert!(column(&policy()["bindings"], "role").contains(&"roles/compute.serviceAgent"));
    let on = client.get(&format!("{USAGE}/acme-new/services?filter=state:ENABLED"));
    let on: Vec<_> = items(&on["services"]).iter().map(|s| text(&s["config"]["name"])).collect();
    assert!(on.contains(&"storage.googleapis.com") && !on.contains(&"cloudkms.googleapis.com"));

    // Source: the discovery document of Service Usage v1, DisableServiceRequest.
    let disable = format!("POST {USAGE}/acme-new/services/compute.googleapis.com:disable");
    client.refuses(&disable, json!({}), "400 FAILED_PRECONDITION: container.googleapis.com");
    client.ok(&disable, json!({"disableDependentServices": true}));
    client.refuses(&format!("GET {NEW_NETWORKS}"), Value::Null, DISABLED);
}

#[test]
fn an_expected_service_starts_off_and_its_enabling_is_relied_on() {
    let mut client = Client::new();
    client.create_secret("early");
    for service in ["compute", "secretmanager", "storage"] {
        client.cloud.expect_enabling(None, &format!("{service}.googleapis.com"));
    }
    client.cloud.expect_enabling(Some("other"), "cloudkms.googleapis.com");
    let states = ["compute", "secretmanager", "storage", "cloudkms"].map(|service| {
        client.get(&format!("{USAGE}/acme-app/services/{service}.googleapis.com"))["state"].take()
    });
    assert_eq!(states, ["DISABLED", "ENABLED", "ENABLED", "ENABLED"]);
    client.refuses(&format!("GET {COMPUTE}/global/networks"), Value::Null, DISABLED);

    client.origin = Some("enabling");
    client.enable("acme-app", "compute");
    client.cloud.expect_enabling(Some("acme-app"), "compute.googleapis.com");
    for name in ["first", "second"] {
        client.origin = Some(name);
        client.create_network(name);
        assert_eq!(client.origins_relied_on(name), ["enabling"]);
    }
}

#[test]
fn a_project_can_be_created_until_a_request_changes_something_in_it() {
    let client = Client::new();
    let number = client.get(&format!("{V1}/projects/acme-new"))["projectNumber"].take();
    client.get(NEW_NETWORKS);
    client.create_project(ORGANIZATION);
    assert_eq!(client.get(&format!("{V1}/projects/acme-new"))["projectNumber"], number);
    assert!(client.cloud.objects().unwrap().iter().all(|o| !o.kind.starts_with("compute")));

    client.create_account("worker");
    for id in ["acme-app", "acme-new"] {
        let body = json!({"projectId": id});
        client.refuses(&format!("POST {V1}/projects"), body, "409 ALREADY_EXISTS: already exists");
    }
}

#[test]
fn look_ups_need_not_bring_projects_into_being() {
    let options = Options { projects_spring_on_look_up: false, ..options() };
    let client = Client::of(Cloud::in_memory(options).unwrap());
    let billing = "https://cloudbilling.googleapis.com/v1/projects/acme-app/billingInfo";
    for url in [PROJECT, billing] {
        client.refuses(&format!("GET {url}"), Value::Null, "403 PERMISSION_DENIED: permission");
    }
    client.cloud.name_project("acme-app").unwrap();
    assert_has(&client.get(billing), json!({"billingEnabled": true}));
    assert!(client.cloud.name_project("Not One").unwrap_err().contains("Not One"));
}

#[test]
fn projects_are_updated_moved_found_and_deleted() {
    let client = Client::new();
    let folder = client.create_folder("Team", "folders/42");
    client.create_project(ORGANIZATION);
    let url = format!("{V1}/projects/acme-new");
    let parent = json!({"type": "folder", "id": folder.trim_start_matches("folders/")});
    let change = json!({"name": "New name", "labels": {"env": "dev"}, "parent": parent});
    client.ok(&format!("PUT {url}"), with(client.get(&url), change.clone()));
    assert_has(&client.get(&url), change);
    let line = client.ok(&format!("POST {url}:getAncestry"), Value::Null);
    assert_eq!(line["ancestor"][2], json!({"resourceId": {"type": "folder", "id": "42"}}));

    client.get(PROJECT);
    for (query, expected) in [
        (format!("{V3}/projects?parent={folder}"), &["acme-new"][..]),
        (format!("{V1}/projects?filter=labels.env:dev+name:NEW*"), &["acme-new"]),
        (format!("{V1}/projects?filter=parent.type:organization"), &["acme-app"]),
        (format!("{V3}/projects:search?query=id:none+OR+id:*-app"), &["acme-app"]),
        (format!("{V1}/projects?filter=NOT+lifecycleState:ACTIVE"), &[]),
    ] {
        assert_eq!(column(&client.get(&query)["projects"], "projectId"), expected, "{query}");
    }

    // Source: the discovery document of Resource Manager v3, folders.delete and Lien.
    let delete_folder = format!("DELETE {V3}/{folder}");
    client.refuses(&delete_folder, Value::Null, "400 FAILED_PRECONDITION: projects/acme-new");
    let restrictions = ["resourcemanager.projects.delete"];
    let lien =
        json!({"parent": "projects/acme-new", "origin": "ops", "restrictions": restrictions});
    let lien = client.ok(&format!("POST {V1}/liens"), lien);
    client.refuses(&format!("DELETE {url}"), Value::Null, "400 FAILED_PRECONDITION: [ops]");
    client.ok(&format!("DELETE {V1}/{}", text(&lien["name"])), Value::Null);
    client.ok(&format!("DELETE {url}"), Value::Null);
    assert_has(&client.get(&url), json!({"lifecycleState": "DELETE_REQUESTED"}));
    client.refuses(&format!("GET {NEW_NETWORKS}"), Value::Null, "403 PERMISSION_DENIED: deleted");
    client.ok(&delete_folder, Value::Null);
    let undelete = format!("POST {url}:undelete");
    client.refuses(&undelete, Value::Null, "400 FAILED_PRECONDITION: is not active");
}

/// Source: the discovery documents of Resource Manager v3 (Project, Folder, folders.create).
#[test]
fn bad_projects_and_folders_are_refused() {
    let client = Client::new();
    let top = client.create_folder("Top", ORGANIZATION);
    let deepest = (1..10).fold(top.clone(), |parent, _| client.create_folder("Next", &parent));
    let folder = |name: &str, parent: &str| json!({"displayName": name, "parent": parent});
    let (invalid, failed) = ("400 INVALID_ARGUMENT", "400 FAILED_PRECONDITION");
    for (path, body, status, words) in [
        ("projects", json!({"projectId": "short"}), invalid, "6 to 30"),
        ("projects", json!({"projectId": "my-google-app"}), invalid, "prohibited"),
        ("projects", json!({"projectId": "acme-new", "displayName": "a_b_c"}), invalid, "4 to 30"),
        ("projects", json!({"projectId": "acme-new", "parent": "123"}), invalid, "folders/ID"),
        ("folders", folder("-x", ORGANIZATION), invalid, "letter or digit"),
        ("folders", folder("Top", ORGANIZATION), failed, "uniqueness"),
        ("folders", folder("Deep", &deepest), failed, "10 levels"),
        (&format!("{top}:move"), json!({"destinationParent": deepest}), failed, "into itself"),
    ] {
        client.refuses(&format!("POST {V3}/{path}"), body, &format!("{status}: {words}"));
    }

    // Source: Google's guide to enabling services, which asks for billing first.
    client.ok(&format!("POST {V3}/projects"), json!({"projectId": "acme-new"}));
    let enable = format!("POST {USAGE}/acme-new/services/compute.googleapis.com:enable");
    client.refuses(&enable, Value::Null, &format!("{failed}: Billing must be enabled"));
}

/// Source: the discovery document of Resource Manager v3, tagKeys, tagValues and tagBindings.
#[test]
fn tags_are_unique_and_held_by_what_depends_on_them() {
    let client = Client::new();
    let (key, value) = client.create_tag("env", "dev");
    let found = client.get(&format!("{V3}/tagValues/namespaced?name=123456789012/env/dev"));
    assert_has(&found, json!({"name": value, "parent": key}));
    let project = json!({"projectId": "acme-new", "tags": {"123456789012/env": "dev"}});
    client.ok(&format!("POST {V3}/projects"), project);
    let parent = "//cloudresourcemanager.googleapis.com/projects/acme-new";
    let regional = V3.replace("//", "//us-central1-");
    let bindings = client.get(&format!("{regional}/tagBindings/?parent={parent}"));
    assert_eq!(column(&bindings["tagBindings"], "tagValue"), [&value]);

    let tag = |name: &str| json!({"parent": key, "shortName": name});
    let binding = |value: &str| json!({"parent": parent, "tagValue": value});
    for (verb, path, body, expected) in [
        ("POST", "tagValues", tag("dev"), "409 ALREADY_EXISTS: env/dev"),
        ("POST", "tagValues", tag("a/b"), "400 INVALID_ARGUMENT: slashes"),
        ("POST", "tagBindings", binding(&value), "409 ALREADY_EXISTS: attached"),
        ("POST", "tagBindings", binding("tagValues/1"), "404 NOT_FOUND: tagValues/1"),
        ("DELETE", &key, Value::Null, "400 FAILED_PRECONDITION: tagValues/"),
        ("DELETE", &value, Value::Null, "400 FAILED_PRECONDITION: tagBindings/"),
    ] {
        client.refuses(&format!("{verb} {V3}/{path}"), body, expected);
    }
    for name in [text(&bindings["tagBindings"][0]["name"]), &value, &key] {
        client.ok(&format!("DELETE {V3}/{name}"), Value::Null);
    }
}
