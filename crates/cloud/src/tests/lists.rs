//! Filters, order and aggregated lists. The sources are AIP-160, AIP-132, and the text of the
//! parameters `filter` and `orderBy` in Compute's discovery document.

use super::*;
use crate::filter::Filter;

fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

fn names(list: &Value) -> Vec<&str> {
    items(list).iter().map(|object| text(&object["name"])).collect()
}

/// Every page of a list, whose URL has a query already.
fn pages(client: &Client, url: &str) -> Vec<Value> {
    let next = |page: &Value| {
        let token = page["nextPageToken"].as_str()?;
        Some(client.get(&format!("{url}&pageToken={token}")))
    };
    std::iter::successors(Some(client.get(url)), next).collect()
}

#[test]
fn filters_admit_what_they_describe() {
    let object = json!({
        "name": "web-1", "id": "900", "priority": 1000, "state": "INACTIVE", "ratio": 0.5,
        "network": format!("{LINK}/global/networks/default"), "description": "a \"b\" (c)",
        "createTime": "2030-01-01T00:00:00.000000Z", "labels": {"env": "prod", "a_b": "x"},
        "tags": ["http", "ssh"], "allowed": [{"ports": ["22"]}, {"ports": ["80"]}],
    });
    let table = r#"
        yes name = web-1
        no  name = web
        yes name="web-*"
        yes name != 'db-*'
        yes (name = web-1) (priority = 1000)
        no  name = web-1 priority = 1
        yes name = db OR name = web-1
        no  name = db AND name = db OR name = web-1
        yes (name = db AND name = db) OR name = web-1
        no  NOT name = web-1
        yes -(name = db)
        yes priority > 999 AND priority <= 1000 AND id < 1000 AND ratio < 0.75
        no  priority >= 1001
        yes create_time > "2029-12-31T20:00:00-02:00"
        no  createTime > 2029-12-31T23:00:00-02:00
        yes labels.env:* labels:env labels.a_b = x labels."env" = prod
        no  labels.owner:*
        yes labels.owner != ada
        yes disabled = false
        no  disabled = true
        yes tags:ssh allowed.ports = 80
        no  tags != ssh
        yes name:WEB network:def*
        no  state:ACTIVE
        no  id:90
        yes prod
        no  staging
        yes description = "a \"b\" (c)"
        yes name eq web-.
        no  name eq web
        yes name eq "^(db|web)-\d$"
        yes name ne .*db.*
        yes (network eq .*\bdefault\b.*) (name eq (web|db)-1)
        no  (name eq 'web-1')(priority ne 1000)"#;
    for row in table.trim().lines() {
        let (expected, filter) = row.trim().split_at(4);
        assert_eq!(Filter::parse(filter).unwrap().admits(&object), expected == "yes ", "{filter}");
    }
}

#[test]
fn a_malformed_filter_or_order_is_refused() {
    let client = Client::new();
    let deep = "(".repeat(5000);
    for filter in ["(name = a", "name = a)", "name =", "name = 'a", "name eq [", "a ~ b", &deep] {
        let line = format!("GET {COMPUTE}/global/firewalls?filter={}", encoded(filter));
        client.refuses(&line, Value::Null, "400 invalid: Invalid list filter expression");
    }
    let line = format!("GET {COMPUTE}/global/firewalls?orderBy=name+sideways");
    client.refuses(&line, Value::Null, "400 invalid: orderBy");
}

#[test]
fn a_filtered_list_keeps_its_order_across_pages() {
    let client = Client::new();
    for (name, priority) in [("b", 30), ("c", 200), ("a", 30)] {
        let rule = json!({"name": name, "priority": priority, "denied": [{"IPProtocol": "tcp"}]});
        client.ok(&format!("POST {COMPUTE}/global/firewalls"), rule);
    }
    for (order, expected) in [
        ("name", "a b|c"),
        ("name desc", "c b|a"),
        ("creationTimestamp desc", "a c|b"),
        ("priority desc, name", "c a|b"),
    ] {
        let query = format!("maxResults=2&filter=priority%3C999&orderBy={}", encoded(order));
        let pages = pages(&client, &format!("{COMPUTE}/global/firewalls?{query}"));
        let found: Vec<_> = pages.iter().map(|page| names(&page["items"]).join(" ")).collect();
        assert_eq!(found.join("|"), expected, "{order}");
    }
}

#[test]
fn an_aggregated_list_pages_through_every_scope() {
    let client = Client::new();
    let places = ["global", "regions/asia-east1", "regions/us-west1"];
    let all = [(0, "x1"), (1, "x2"), (1, "x3"), (1, "x4"), (2, "other"), (2, "x5")];
    for (place, name) in all {
        client.ok(&format!("POST {COMPUTE}/{}/addresses", places[place]), json!({"name": name}));
    }
    for (size, expected) in [(2, "x1 x2|x3 x4|x5"), (5, "x1 x2 x3 x4 x5"), (1, "x1|x2|x3|x4|x5")] {
        let url = format!("{COMPUTE}/aggregated/addresses?filter=name%3Dx*&maxResults={size}");
        let of_page = |page: &Value| {
            places.map(|place| names(&page["items"][place]["addresses"])).concat().join(" ")
        };
        assert_eq!(
            pages(&client, &url).iter().map(of_page).collect::<Vec<_>>().join("|"),
            expected
        );
    }
    let page = client.get(&format!("{COMPUTE}/aggregated/addresses"));
    assert_eq!(page["kind"], "compute#addressAggregatedList");
    assert_eq!(page["items"]["regions/us-east1"]["warning"]["code"], "NO_RESULTS_ON_PAGE");
    let line = format!("GET {COMPUTE}/aggregated/firewalls");
    client.refuses(&line, Value::Null, "501 notImplemented: compute.firewalls.aggregatedList");
}
