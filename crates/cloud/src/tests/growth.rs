use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::*;

fn populate(client: &Client, i: usize) {
    client.create_subnetwork(&format!("s{i}"), &format!("10.{}.{}.0/24", i / 256, i % 256));
    let rule = json!({"name": format!("f{i}"), "network": "global/networks/main", "allowed": [{"IPProtocol": "tcp"}]});
    client.ok(&format!("POST {COMPUTE}/global/firewalls"), rule);
    client.create_account(&format!("account-{i}"));
    client.ok(&format!("POST {SECRETS}/key:addVersion"), json!({"payload": {"data": "eA=="}}));
}

/// The instructions that SQLite runs for one request of each sort, among `size` of each kind.
fn steps(size: usize) -> u64 {
    let client = Client::new();
    client.create_network("main");
    client.create_secret("key");
    (0..size).for_each(|i| populate(&client, i));

    let steps = Arc::new(AtomicU64::new(0));
    let counter = Arc::clone(&steps);
    let count = move || counter.fetch_add(1, Ordering::Relaxed) == u64::MAX;
    client.cloud.lock().connection.progress_handler(1, Some(count)).unwrap();
    populate(&client, size);
    let subnetworks = format!("{COMPUTE}/regions/us-central1/subnetworks");
    for (line, body, code) in [
        (format!("POST {subnetworks}"), subnetwork("clash", "10.0.0.0/8"), 400),
        (format!("PATCH {COMPUTE}/global/networks/main"), json!({"mtu": 1500}), 200),
        (format!("DELETE {COMPUTE}/global/networks/main"), Value::Null, 400),
        (format!("DELETE {subnetworks}/s0"), Value::Null, 200),
        (format!("DELETE {ACCOUNTS}/{}", EMAIL.replace("worker", "account-0")), Value::Null, 200),
        (format!("GET {subnetworks}?maxResults=2"), Value::Null, 200),
        (format!("GET {SECRETS}/key/versions/latest:access"), Value::Null, 200),
    ] {
        assert_eq!(client.send(&line, body).0, code, "{line}");
    }
    steps.load(Ordering::Relaxed)
}

#[test]
fn the_work_of_a_request_does_not_grow_with_the_store() {
    let (small, large) = (steps(5), steps(105));
    // A scan of any one kind would cost several instructions for each of the 100 added.
    assert!(small > 1000 && large < small + 100, "{small} steps grew to {large}");
}
