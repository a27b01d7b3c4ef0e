//! Plans of keys, buckets, objects and SQL instances that the lifecycle configurations do not show.

use super::*;

const BUCKET: &str = "google_storage_bucket.files";

fn bucket(changes: Json) -> Json {
    merged(&json!({ "name": "files", "location": "US" }), changes)
}

/// Applies an object's configuration. Its plan holds a stand-in for the hash, which never comes true.
fn upload(object: &mut Object, config: &Json) -> &'static str {
    let (action, planned) = object.plan(config);
    assert_eq!(object.carry_out(&planned, &object.config(config)), []);
    assert_eq!(object.plan(config).0, "no-op");
    action
}

#[test]
fn a_bucket_with_objects_goes_only_by_force() {
    let world = World::new();
    let mut files = world.object(BUCKET);
    files.apply(bucket(json!({ "versioning": [{ "enabled": true }] })));
    let mut note = world.object("google_storage_bucket_object.note");
    for content in ["one", "two"] {
        upload(&mut note, &json!({ "bucket": "files", "name": "a/b c", "content": content }));
    }
    assert_contains(&sole_error(&files.destroy()), "force_destroy = true");
    files.apply(bucket(json!({ "force_destroy": true, "autoclass": [{ "enabled": false }] })));
    assert!(files.destroy().is_empty());
}

#[test]
fn an_object_follows_its_file() {
    let world = World::new();
    world.object(BUCKET).apply(bucket(json!({})));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    let config = json!({ "bucket": "files", "name": "manifest", "source": source });
    let mut object = world.object("google_storage_bucket_object.manifest");
    upload(&mut object, &config);
    assert_eq!(object.json()["content_type"], "text/plain; charset=utf-8");
    let url = "https://storage.googleapis.com/upload/storage/v1/b/files/o?name=manifest";
    world.meddle("POST", url, json!({}));
    object.refresh();
    assert_eq!(upload(&mut object, &config), "update");
    let absent = json!({ "bucket": "files", "name": "other", "source": "absent.txt" });
    let mut other = world.object("google_storage_bucket_object.other");
    assert_contains(&other.refused(absent), "\"absent.txt\" cannot be read");
}

#[test]
fn a_rule_that_drops_its_state_is_for_any() {
    let world = World::new();
    let rule = |condition| {
        let rule = json!({ "action": [{ "type": "Delete" }], "condition": [condition] });
        bucket(json!({ "lifecycle_rule": [rule] }))
    };
    let mut files = world.object(BUCKET);
    files.apply(rule(json!({ "age": 1, "with_state": "ARCHIVED" })));
    assert_eq!(files.apply(rule(json!({ "age": 1 }))), "update");
    assert_eq!(files.json()["lifecycle_rule"][0]["condition"][0]["with_state"], "ANY");
}

#[test]
fn an_instance_is_replaced_only_where_google_cannot_change_it() {
    let world = World::new();
    let instance = |name: &str, top: Json, settings: Json| {
        let settings = merged(&json!({ "tier": "db-f1-micro", "disk_size": 20 }), settings);
        merged(
            &json!({ "name": name, "database_version": "POSTGRES_15", "settings": [settings] }),
            top,
        )
    };
    let mut primary = world.object("google_sql_database_instance.primary");
    primary.apply(instance("primary", json!({}), json!({})));
    for (settings, action) in [
        (json!({ "disk_size": 10 }), "no-op"),
        (json!({ "disk_size": 30 }), "update"),
        (json!({ "disk_size": 10, "disk_autoresize": false }), "replace"),
        (json!({ "disk_type": "pd-ssd" }), "no-op"),
        (json!({ "disk_type": "PD_HDD" }), "replace"),
    ] {
        let config = instance("primary", json!({}), settings);
        assert_eq!(primary.plan(&config).0, action, "{config}");
    }
    let replica = |top| instance("replica", top, json!({}));
    let mut copy = world.object("google_sql_database_instance.copy");
    copy.apply(replica(json!({ "master_instance_name": "primary" })));
    assert_eq!(copy.plan(&replica(json!({ "master_instance_name": "other" }))).0, "replace");
    assert_eq!(copy.apply(replica(json!({ "instance_type": "CLOUD_SQL_INSTANCE" }))), "update");
    assert_contains(&sole_error(&copy.destroy()), "deletion_protection");
}

#[test]
fn a_stopped_instance_keeps_its_databases_and_users_in_state() {
    let world = World::new();
    let instance = |policy| {
        let settings = json!({ "tier": "db-f1-micro", "activation_policy": policy });
        json!({ "name": "db", "database_version": "MYSQL_8_0", "settings": [settings] })
    };
    let mut server = world.object("google_sql_database_instance.db");
    server.apply(instance("ALWAYS"));
    let config = json!({ "name": "shop", "instance": "db" });
    let mut parts = ["google_sql_database.shop", "google_sql_user.shop"].map(|at| world.object(at));
    for part in &mut parts {
        part.apply(config.clone());
    }
    server.apply(instance("NEVER"));
    for part in &mut parts {
        part.refresh();
        assert_eq!(part.plan(&config).0, "no-op");
    }
}

#[test]
fn a_ciphertext_opens_by_any_name_of_its_key() {
    let world = World::new();
    let mut ring = world.object("google_kms_key_ring.main");
    ring.apply(json!({ "name": "main", "location": "global" }));
    let mut key = world.object("google_kms_crypto_key.data");
    key.apply(json!({ "name": "data", "key_ring": ring.json()["id"] }));
    let mut sealed = world.object("google_kms_secret_ciphertext.word");
    sealed.apply(json!({ "crypto_key": key.json()["id"], "plaintext": "sesame" }));
    let short = [json!("global/main/data"), json!("demo-project/global/main/data")];
    for name in short.into_iter().chain([key.json()["id"].clone()]) {
        let config = json!({ "crypto_key": name, "ciphertext": sealed.json()["ciphertext"] });
        let opened = accepted(world.object("data.google_kms_secret.word").look_up(&config));
        assert_eq!(opened.text("plaintext"), "sesame");
    }
}
