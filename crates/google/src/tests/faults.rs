//! Slow operations, failures and hostile names.

use super::firewall::ssh;
use super::*;

const NETWORK: &str = "google_compute_network.main";

fn network(changes: Json) -> Json {
    merged(&json!({ "name": "main", "auto_create_subnetworks": false }), changes)
}

fn refusal(reason: &str, message: &str) -> Json {
    json!({ "error": { "message": message, "errors": [{ "reason": reason }] } })
}

fn slow(operation_polls: u32) -> World {
    World::with(json!({ "project": PROJECT }), Options { operation_polls, ..Options::default() })
}

fn pauses(world: &World) -> Vec<u128> {
    world.wire.pauses.lock().unwrap().iter().map(Duration::as_millis).collect()
}

#[test]
fn polls_an_operation_with_back_off() {
    let world = slow(4);
    world.object(NETWORK).apply(network(json!({})));
    assert_eq!(pauses(&world), [50, 100, 200]);
}

#[test]
fn a_create_that_times_out_is_remembered() {
    let world = slow(u32::MAX);
    let mut object = world.object(NETWORK);
    assert_contains(
        &object.refused(network(json!({ "timeouts": { "create": "1m" } }))),
        "not done after 1m",
    );
    assert_eq!(pauses(&world).iter().sum::<u128>(), 60_000);
    assert_eq!(object.state.text("id"), "projects/demo-project/global/networks/main");
}

#[test]
fn a_failed_operation_is_remembered_unless_the_name_was_taken() {
    for (status, code, remembered) in
        [(403, "QUOTA_EXCEEDED", true), (409, "RESOURCE_ALREADY_EXISTS", false)]
    {
        let world = slow(1);
        let error = json!({ "errors": [{ "code": code, "message": "No." }] });
        world.fail_next(
            "/operations/",
            200,
            json!({ "status": "DONE", "httpErrorStatusCode": status, "error": error }),
        );
        let mut object = world.object(NETWORK);
        let expected = format!("Cannot create {NETWORK}: Google answered {status} ({code}): No.");
        assert_eq!(object.refused(network(json!({}))).lines().next(), Some(&*expected));
        assert_eq!(!object.state.is_null(), remembered);
    }
}

#[test]
fn a_lost_operation_does_not_pass_for_a_deletion() {
    let world = slow(1);
    let mut object = world.object(NETWORK);
    object.apply(network(json!({})));
    world.fail_next("/operations/", 404, refusal("notFound", "No such operation."));
    assert_contains(&sole_error(&object.destroy()), "cannot be followed");
    assert!(!object.state.is_null());
}

#[test]
fn retries_only_what_may_succeed_later() {
    let quota = "Quota exceeded for quota metric 'Queries' and limit 'Queries per minute'";
    for (status, reason, message, retried) in [
        (429, "rateLimitExceeded", "Slow down.", true),
        (500, "backendError", "Oops.", true),
        (502, "badGateway", "Oops.", true),
        (503, "backendError", "Oops.", true),
        (409, "operationInProgress", "Busy.", true),
        (400, "resourceNotReady", "Not ready.", true),
        (403, "rateLimitExceeded", quota, true),
        (400, "invalid", "Bad.", false),
        (401, "authError", "Who?", false),
        (403, "forbidden", "No.", false),
        (408, "timeout", "Late.", false),
        (409, "alreadyExists", "Taken.", false),
        (412, "conditionNotMet", "Stale.", false),
        (501, "notImplemented", "Absent.", false),
        (504, "timeout", "Late.", false),
    ] {
        let world = World::new();
        let mut object = world.object(NETWORK);
        (0..2).for_each(|_| world.fail_next("POST", status, refusal(reason, message)));
        if retried {
            object.apply(network(json!({})));
            assert_eq!(pauses(&world), [500, 1000]);
        } else {
            assert_contains(
                &object.refused(network(json!({}))),
                &format!("{status} ({reason}): {message}"),
            );
            assert!(object.state.is_null());
        }
    }
}

#[test]
fn gives_up_retrying_after_five_minutes() {
    let world = World::new();
    (0..100).for_each(|_| world.fail_next("POST", 503, json!("<html>")));
    assert_contains(&world.object(NETWORK).refused(network(json!({}))), "Google answered 503");
    assert_eq!(pauses(&world).iter().sum::<u128>(), 300_000);
}

#[test]
fn retries_a_dropped_connection_but_not_a_broken_transport() {
    let world = World::new();
    let faults = [io::ErrorKind::ConnectionReset, io::ErrorKind::PermissionDenied];
    world.wire.faults.lock().unwrap().extend(faults.map(|kind| ("POST", Err(kind.into()))));
    assert_contains(
        &world.object(NETWORK).refused(network(json!({}))),
        "got no answer: permission denied",
    );
    assert_eq!(pauses(&world), [500]);
}

#[test]
fn an_answer_that_makes_no_sense_is_an_error() {
    let world = World::new();
    let mut object = world.object(NETWORK);
    object.apply(network(json!({})));
    for (answer, error) in
        [(json!([]), "not a JSON object"), (json!({ "mtu": {} }), "\"mtu\" is not a number")]
    {
        world.fail_next("GET", 200, answer);
        let answer = world.session.read(object.call(), &Remote::new(object.state.clone()));
        assert_contains(&sole_error(&answer.problems), error);
    }
}

#[test]
fn a_failed_update_keeps_the_steps_that_were_taken() {
    let world = World::with_network();
    let mut subnet = world.object("google_compute_subnetwork.a");
    let config = json!({ "name": "a", "network": "main", "ip_cidr_range": "10.0.0.0/24" });
    subnet.apply(config.clone());
    world.fail_next("setPrivateIpGoogleAccess", 403, refusal("forbidden", "No."));
    subnet.refused(merged(
        &config,
        json!({ "ip_cidr_range": "10.0.0.0/20", "private_ip_google_access": true }),
    ));
    assert_eq!(subnet.state.text("ip_cidr_range"), "10.0.0.0/20");
    assert!(!subnet.state.flag("private_ip_google_access"));
}

#[test]
fn a_refused_deletion_keeps_the_object() {
    let world = World::new();
    let mut object = world.object(NETWORK);
    object.apply(network(json!({})));
    world.object("google_compute_firewall.ssh").apply(ssh(json!({})));
    assert_contains(&sole_error(&object.destroy()), "resourceInUseByAnotherResource");
    assert_eq!(object.state.text("name"), "main");
}

#[test]
fn names_stay_text_in_urls() {
    let world = World::new();
    let mut secret = world.object("google_secret_manager_secret.x");
    let config =
        json!({ "project": "a/b:c", "secret_id": "x&y=z#?/ é", "replication": [{ "auto": [{}] }] });
    secret.refused(config.clone());
    assert_eq!(
        world.requests()[0].0,
        "POST https://secretmanager.googleapis.com/v1/projects/a%2Fb%3Ac/secrets\
         ?secretId=x%26y%3Dz%23%3F%2F%20%C3%A9"
    );
    assert_contains(
        &secret.refused(merged(&config, json!({ "project": ".." }))),
        "cannot be part of",
    );
    let account = world.object("data.google_service_account.x");
    let answer = account.look_up(&json!({ "account_id": "projects/p/../../x" }));
    assert_contains(&sole_error(&answer.problems), "cannot be part of");
    assert_eq!(world.requests(), []);
}

#[test]
fn requests_carry_their_origin() {
    let world = World::new();
    let address = r#"module.a["é 100%"].google_compute_network.main[0]"#;
    world.object(address).apply(network(json!({})));
    let made = world
        .wire
        .cloud
        .object("//compute.googleapis.com/projects/demo-project/global/networks/main");
    assert_eq!(made.unwrap().unwrap().origin.as_deref(), Some(address));
}

#[test]
fn a_create_whose_answer_was_lost_leaves_doubt() {
    let secret = json!({ "secret_id": "s", "replication": [{ "auto": [{}] }] });
    let version = json!({ "secret": "projects/demo-project/secrets/s", "secret_data": "x" });
    for (status, acts, address, config, expected) in [
        (None, true, NETWORK, network(json!({})), (false, true)),
        (Some(503), true, NETWORK, network(json!({})), (false, true)),
        (Some(503), false, NETWORK, network(json!({})), (true, false)),
        // A 429 is a refusal, so the name must be someone else's.
        (Some(429), true, NETWORK, network(json!({})), (false, false)),
        (None, true, "google_secret_manager_secret_version.v", version, (true, true)),
    ] {
        let world = World::new();
        world.object("google_secret_manager_secret.s").apply(secret.clone());
        world.wire.acts_unseen.store(acts, Ordering::Relaxed);
        let answer = status.map(|it| (it, json!({}))).ok_or(io::ErrorKind::ConnectionReset.into());
        world.wire.faults.lock().unwrap().push_back(("POST", answer));
        let mut object = world.object(address);
        let problems = object.carry_out(&object.plan(&config).1, &object.config(&config));
        let leaves_doubt = problems.iter().any(|problem| problem.leaves_doubt);
        assert_eq!((!object.state.is_null(), leaves_doubt), expected, "{address} {status:?}");
    }
}
