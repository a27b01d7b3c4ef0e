//! Perimeters, deny policies and tunnels.

use super::*;

const KIND: &str = "google_access_context_manager";

#[test]
fn entries_of_a_perimeter_come_and_go_one_by_one() {
    let world = World::new();
    let mut policy = world.object(&format!("{KIND}_access_policy.main"));
    policy.apply(json!({ "parent": "organizations/1", "title": "main" }));
    let parent = format!("accessPolicies/{}", policy.state.text("name"));
    let name = format!("{parent}/servicePerimeters/data");
    let perimeter = json!({ "parent": parent, "name": name, "title": "data" });
    world.object(&format!("{KIND}_service_perimeter.data")).apply(perimeter);

    let member = || world.object(&format!("{KIND}_service_perimeter_resource.member"));
    let config = |resource| json!({ "perimeter_name": name, "resource": resource });
    let (mut first, mut second, mut imported) = (member(), member(), member());
    first.apply(config("projects/1"));
    second.apply(config("projects/2"));
    assert_contains(&member().refused(config("projects/2")), "already has this");
    imported.import(&format!("{name}/projects/1"));
    assert_eq!(imported.json(), first.json());

    assert!(first.destroy().is_empty());
    imported.refresh();
    second.refresh();
    assert!(imported.state.is_null() && !second.state.is_null());
}

#[test]
fn the_parent_of_a_deny_policy_is_escaped_once() {
    let options = Options { operation_polls: 1, ..Options::default() };
    let world = World::with(json!({ "project": PROJECT }), options);
    let parent = "cloudresourcemanager.googleapis.com%2Ffolders%2F1";
    let config = json!({ "parent": parent, "name": "quiet", "rules": [{ "description": "None" }] });
    world.object("google_iam_deny_policy.quiet").apply(config);
    let requests = world.requests();
    assert!(requests.iter().any(|(line, _)| line.contains("/operations/")));
    requests.iter().for_each(|(line, _)| assert_contains(line, parent));
}

#[test]
fn a_tunnel_is_named_as_compute_or_as_iap_names_it() {
    for instance in
        ["1", "projects/P/zones/Z/instances/1", "projects/P/iap_tunnel/zones/Z/instances/1"]
    {
        let spell = |name: &str| name.replace('P', PROJECT).replace('Z', "us-central1-a");
        let world = World::new();
        let mut grant = world.object("google_iap_tunnel_instance_iam_member.ssh");
        grant.apply(json!({
            "instance": spell(instance),
            "zone": spell("Z"),
            "role": "roles/iap.tunnelResourceAccessor",
            "member": "user:ada@example.com",
        }));
        assert_eq!(
            grant.state.text("instance"),
            spell("projects/P/iap_tunnel/zones/Z/instances/1")
        );
    }
}
