//! The shape table, and the types that have nothing else.

use terrane_address::Mode;
use terrane_provider::Nesting;

use super::*;

#[test]
fn every_type_decodes_and_binds() {
    let google = World::new().google;
    let beta = google.with(crate::Options { beta: true, ..Default::default() });
    for (mode, count) in [(Mode::Managed, 1242), (Mode::Data, 426), (Mode::Ephemeral, 6)] {
        let names = google.type_names(mode);
        assert_eq!(names.iter().filter(|name| google.schema(mode, name).is_some()).count(), count);
        for name in beta.type_names(mode) {
            assert!(beta.schema(mode, &name).is_some(), "{name}");
        }
    }
    for absent in ["", "google", "google_compute", "zzz", "google_compute_firewall 1", "é"] {
        assert!(google.schema(Mode::Managed, absent).is_none(), "{absent}");
    }
}

#[test]
fn shapes_keep_their_flags() {
    let world = World::new();
    let firewall = world.object("google_compute_firewall.x").schema();
    let (allow, log_config) =
        (firewall.block.block("allow").unwrap(), firewall.block.block("log_config").unwrap());
    assert_eq!((firewall.version, allow.nesting, log_config.max_items), (1, Nesting::Set, 1));
    assert_eq!(allow.block.attribute("ports").unwrap().ty, Type::list(Type::String));
    let logging = firewall.block.attribute("enable_logging").unwrap();
    assert!(logging.optional && logging.computed && logging.deprecated && !logging.required);
    let version = world.object("google_secret_manager_secret_version.x").schema();
    assert!(version.block.attribute("secret_data").unwrap().sensitive);
    assert!(version.block.attribute("secret_data_wo").unwrap().write_only);
}

/// A configuration with every block, and every argument that is required.
fn sample(block: &Block) -> Json {
    fn value(ty: &Type) -> Json {
        match ty {
            Type::String => "x".into(),
            Type::Number => 1.into(),
            Type::Bool => true.into(),
            Type::Map(_) => json!({}),
            _ => json!([]),
        }
    }
    let attributes =
        block.attributes().iter().filter(|a| a.required).map(|a| (&*a.name, value(&a.ty)));
    let blocks = block.blocks().iter().filter(|nested| nested.nesting != Nesting::Single);
    attributes
        .chain(blocks.map(|b| (&*b.name, vec![sample(&b.block); b.min_items.max(1)].into())))
        .collect()
}

#[test]
fn every_other_type_applies_and_replans_empty_without_a_request() {
    let world = World::new();
    for mode in [Mode::Managed, Mode::Data] {
        for name in
            world.google.type_names(mode).iter().filter(|name| !Google::is_built_in(mode, name))
        {
            let mut object =
                world.object(&format!("{}{name}.x", if mode == Mode::Data { "data." } else { "" }));
            let config = sample(&object.schema().block);
            if mode == Mode::Data {
                let found = accepted(object.look_up(&config));
                assert!(
                    found.is_wholly_known() && found.ty() == object.schema().block.ty(),
                    "{name}"
                );
            } else {
                assert_eq!(object.apply(config), "create");
                assert_eq!(object.destroy(), []);
            }
        }
    }
    assert_eq!(world.requests(), []);
}

#[test]
fn placeholders_are_recognisable_and_differ_between_instances() {
    let world = World::new();
    let (mut a, mut b) =
        (world.object("google_bigquery_dataset.a"), world.object("google_bigquery_dataset.b"));
    let config = json!({ "dataset_id": "x", "location": "EU", "labels": { "team": "a" } });
    a.apply(config.clone());
    b.apply(config.clone());
    assert!(a.state.text("self_link").starts_with("placeholder-self-link-"));
    assert_ne!(a.state.text("id"), b.state.text("id"));
    assert_eq!(
        (a.state.text("project"), a.state.attr("effective_labels").text("team")),
        (PROJECT, "a")
    );
    assert_eq!(a.apply(merged(&config, json!({ "location": "US" }))), "update");
    a.import("kept");
    assert_eq!(a.state.text("id"), "kept");
    let places = accepted(world.object("data.google_cloud_run_locations.x").look_up(&json!({})));
    assert_eq!(places.items("locations").len(), 1);
}
