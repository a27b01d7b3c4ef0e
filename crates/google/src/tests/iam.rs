//! Members, bindings and policies that share one policy.

use super::*;

const MEMBER: &str = "google_project_iam_member.x";

fn viewer(member: &str) -> Json {
    json!({ "project": PROJECT, "role": "roles/browser", "member": member })
}

/// `MEMBER` or `MEMBER if TITLE`, for each holder of the role.
fn viewers(world: &World) -> Vec<String> {
    let url =
        format!("https://cloudresourcemanager.googleapis.com/v1/projects/{PROJECT}:getIamPolicy");
    let policy = world.meddle("POST", &url, json!({ "options": { "requestedPolicyVersion": 3 } }));
    let mut found = Vec::new();
    for binding in
        crate::error::elements(&policy["bindings"]).iter().filter(|b| b["role"] == "roles/browser")
    {
        let suffix = binding["condition"]["title"]
            .as_str()
            .map(|title| format!(" if {title}"))
            .unwrap_or_default();
        let members = binding["members"].as_array().unwrap().iter();
        found.extend(members.map(|member| format!("{}{suffix}", member.as_str().unwrap())));
    }
    found.sort();
    found
}

#[test]
fn each_form_touches_only_what_it_owns() {
    let world = World::new();
    let condition =
        json!({ "condition": [{ "title": "t", "description": "d", "expression": "true" }] });
    let (mut plain, mut timed) = (world.object(MEMBER), world.object(MEMBER));
    plain.apply(viewer("user:a@example.com"));
    timed.apply(merged(&viewer("user:a@example.com"), condition));
    assert_eq!(timed.state.text("id"), "demo-project/roles/browser/user:a@example.com/t/d/true");
    world.object(MEMBER).apply(viewer("user:b@example.com"));
    assert_eq!(plain.destroy(), []);
    assert_eq!(viewers(&world), ["user:a@example.com if t", "user:b@example.com"]);

    plain.apply(viewer("user:a@example.com"));
    let mut binding = world.object("google_project_iam_binding.x");
    binding.apply(
        json!({ "project": PROJECT, "role": "roles/browser", "members": ["user:c@example.com"] }),
    );
    assert_eq!(viewers(&world), ["user:a@example.com if t", "user:c@example.com"]);
    plain.refresh();
    assert!(plain.state.is_null());
    assert_eq!(binding.destroy(), []);
    assert_eq!(viewers(&world), ["user:a@example.com if t"]);
}

#[test]
fn a_policy_replaces_everything() {
    let world = World::new();
    let account = json!({ "account_id": "runner" });
    let mut owner = world.object("google_service_account.x");
    owner.apply(account);
    let parent = json!({ "service_account_id": owner.state.text("name") });
    let grant = merged(
        &parent,
        json!({ "role": "roles/iam.serviceAccountUser", "member": "user:a@example.com" }),
    );
    let mut member = world.object("google_service_account_iam_member.x");
    member.apply(grant.clone());
    world
        .object("google_service_account_iam_policy.x")
        .apply(merged(&parent, json!({ "policy_data": "{}" })));
    member.refresh();
    assert_eq!(member.apply(grant), "create");

    assert_eq!(owner.destroy(), []);
    let orphan = member.state.clone();
    member.refresh();
    assert!(member.state.is_null());
    member.state = orphan;
    assert_eq!(member.destroy(), []);
}

#[test]
fn concurrent_members_take_turns() {
    let world = World::new();
    std::thread::scope(|scope| {
        for index in 0..12 {
            let mut member = world.object(MEMBER);
            scope.spawn(move || {
                let config = viewer(&format!("user:u{index}@example.com"));
                assert_eq!(member.carry_out(&member.plan(&config).1, &member.config(&config)), []);
            });
        }
    });
    assert_eq!(viewers(&world).len(), 12);
    assert_eq!(world.requests().len(), 24, "one read and one write each, with no conflict");
}

#[test]
fn a_conflict_restarts_from_the_read() {
    let world = World::new();
    let conflict =
        || json!({ "error": { "status": "ABORTED", "message": "Concurrent policy changes." } });
    world.fail_next("setIamPolicy", 409, conflict());
    world.fail_next("setIamPolicy", 412, conflict());
    world.object(MEMBER).apply(viewer("user:a@example.com"));
    let requests = world.requests();
    let verbs: Vec<_> = requests.iter().map(|(line, _)| line.rsplit(':').next().unwrap()).collect();
    assert_eq!(verbs[..6], ["getIamPolicy", "setIamPolicy"].repeat(3));

    (0..100).for_each(|_| world.fail_next("setIamPolicy", 409, conflict()));
    assert_contains(
        &world.object(MEMBER).refused(viewer("user:b@example.com")),
        "409 (ABORTED): Concurrent",
    );
}

#[test]
fn an_import_needs_exactly_one_grant() {
    let world = World::new();
    for expression in ["true", "1 == 1"] {
        let condition = json!({ "condition": [{ "title": "twice", "expression": expression }] });
        world.object(MEMBER).apply(merged(&viewer("user:a@example.com"), condition));
    }
    let member = world.object(MEMBER);
    for (id, error) in [
        ("demo-project roles/browser", "RESOURCE ROLE MEMBER [CONDITION TITLE]"),
        ("demo-project roles/browser user:a@example.com twice", "2 such grants"),
        ("demo-project roles/browser user:b@example.com twice", "0 such grants"),
    ] {
        assert_contains(&sole_error(&world.session.import(member.call(), id).problems), error);
    }
}
