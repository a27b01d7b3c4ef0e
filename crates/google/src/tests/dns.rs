//! Cloud DNS, beyond what the lifecycle configuration covers.

use super::*;

const ZONE: &str = "https://dns.googleapis.com/dns/v1/projects/demo-project/managedZones/main";

fn zone(changes: Json) -> Json {
    merged(&json!({ "name": "main", "dns_name": "acme.test.", "visibility": "private" }), changes)
}

fn record(record_type: &str, records: Json) -> Json {
    json!({ "managed_zone": "main", "name": "acme.test.", "type": record_type, "rrdatas": records })
}

#[test]
fn records_are_compared_by_their_meaning() {
    let world = World::new();
    world.object("google_dns_managed_zone.main").apply(zone(json!({})));
    for (record_type, first, second, action) in [
        ("A", json!(["10.0.0.1", "10.0.0.2"]), json!(["10.0.0.2", "10.0.0.1"]), "no-op"),
        ("A", json!(["10.0.0.1"]), json!(["10.0.0.1", UNKNOWN]), "update"),
        ("AAAA", json!(["2001:db8::1"]), json!(["2001:DB8:0::1"]), "no-op"),
        ("MX", json!(["1 mail.acme.test."]), json!(["1 MAIL.acme.test."]), "no-op"),
        ("TXT", json!(["\"token\""]), json!(["token"]), "no-op"),
        ("TXT", json!(["\"token\""]), json!(["other"]), "update"),
    ] {
        let mut set = world.object("google_dns_record_set.x");
        set.apply(record(record_type, first));
        assert_eq!(set.plan(&record(record_type, second.clone())).0, action, "{second}");
    }
}

#[test]
fn a_zone_with_records_goes_only_by_force() {
    let world = World::new();
    let mut main = world.object("google_dns_managed_zone.main");
    main.apply(zone(json!({})));
    world.meddle("POST", &format!("{ZONE}/rrsets"), record("A", json!(["10.0.0.1"])));
    assert_contains(&sole_error(&main.destroy()), "containerNotEmpty");
    main.apply(zone(json!({ "force_destroy": true })));
    assert!(main.destroy().is_empty());
}
