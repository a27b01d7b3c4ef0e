//! What `parity/instances` and `parity/groups` cannot show: refusals, and other spellings.

use super::*;

fn instance(changes: Json) -> Json {
    let base = json!({
        "name": "app",
        "zone": "us-central1-a",
        "machine_type": "e2-small",
        "boot_disk": [{ "initialize_params": [{ "image": "debian-cloud/debian-12" }] }],
        "network_interface": [{ "network": "default" }],
    });
    merged(&base, changes)
}

#[test]
fn an_image_may_be_named_in_many_ways() {
    for (created, named, action) in [
        ("debian-12", "debian-cloud/debian-12", "no-op"),
        ("family/debian-12", "projects/debian-cloud/global/images/family/debian-12", "no-op"),
        ("debian-12-arm64", "debian/debian-12-bookworm-arm64-v20260114", "no-op"),
        ("ubuntu-2404-lts-amd64", "ubuntu-os-cloud/ubuntu-2404-lts-amd64", "no-op"),
        ("windows-2022-core", "windows-cloud/windows-2022-core", "no-op"),
        ("debian-12", "debian-12-arm64", "replace"),
        ("debian-12", "debian-13", "replace"),
        ("debian-12", "other-project/debian-12", "replace"),
    ] {
        let world = World::new();
        let mut disk = world.object("google_compute_disk.x");
        let config = |image| json!({ "name": "x", "zone": "us-central1-a", "image": image });
        disk.apply(config(created));
        assert_eq!(disk.plan(&config(named)).0, action, "{created} as {named}");
    }
}

#[test]
fn a_running_instance_is_stopped_only_with_leave() {
    let world = World::new();
    let mut app = world.object("google_compute_instance.x");
    app.apply(instance(json!({})));
    let larger = instance(json!({ "machine_type": "e2-medium", "description": "Larger" }));
    assert_contains(&app.refused(larger.clone()), "allow_stopping_for_update = true");
    assert_eq!(app.json()["description"], "");
    assert_eq!(app.apply(merged(&larger, json!({ "allow_stopping_for_update": true }))), "update");
    assert_eq!(app.json()["current_status"], "RUNNING");
}

#[test]
fn a_startup_script_moves_in_place_and_changes_by_replacement() {
    let world = World::new();
    let mut app = world.object("google_compute_instance.x");
    app.apply(instance(json!({ "metadata_startup_script": "one" })));
    assert_eq!(app.plan(&instance(json!({ "metadata_startup_script": "two" }))).0, "replace");
    assert_eq!(app.apply(instance(json!({ "metadata": { "startup-script": "one" } }))), "update");
}

#[test]
fn a_disk_is_detached_and_kept_in_a_snapshot_before_it_goes() {
    let world = World::new();
    let (mut disk, mut app) =
        (world.object("google_compute_disk.x"), world.object("google_compute_instance.x"));
    disk.apply(
        json!({ "name": "data", "zone": "us-central1-a", "create_snapshot_before_destroy": true }),
    );
    app.apply(instance(json!({ "attached_disk": [{ "source": "data" }] })));
    assert!(disk.destroy().is_empty());
    assert!(world.requests().iter().any(|(request, _)| request.ends_with("/global/snapshots")));
    app.refresh();
    assert_eq!(app.json()["attached_disk"], json!([]));
}
