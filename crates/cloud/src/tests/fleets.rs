use super::*;

const PLACES: &str = "https://gkehub.googleapis.com/v1/projects/acme-app/locations";
const CLUSTERS: &str =
    "https://container.googleapis.com/v1/projects/acme-app/locations/us-central1-a/clusters";
const MEMBER: &str = "projects/acme-app/locations/us-central1/memberships/main";

/// The cluster `main`, which registers itself, and the feature `servicemesh`.
fn with_fleet() -> Client {
    let client = Client::new();
    let cluster = json!({"name": "main", "initialNodeCount": 1, "fleet": {"project": "acme-app"}});
    client.ok(&format!("POST {CLUSTERS}"), json!({"cluster": cluster}));
    client.ok(&format!("POST {PLACES}/global/features?featureId=servicemesh"), json!({}));
    client
}

fn settings(membership: &str) -> Value {
    json!({"membershipSpecs": {membership: {"mesh": {"management": "MANAGEMENT_AUTOMATIC"}}}})
}

/// Source: the discovery document of GKE Hub v1, schema Feature.
#[test]
fn settings_are_merged_by_membership_and_go_with_it() {
    let (client, feature) = (with_fleet(), format!("{PLACES}/global/features/servicemesh"));
    let write = |body| client.ok(&format!("PATCH {feature}?updateMask=membershipSpecs"), body);
    let count = || crate::fields::entries(&client.get(&feature)["membershipSpecs"]).count();
    client.ok(&format!("POST {PLACES}/global/memberships?membershipId=1st"), json!({}));
    let listed = client.get(&format!("{PLACES}/-/memberships"));
    let other = "projects/acme-app/locations/global/memberships/1st";
    assert_eq!(column(&listed["resources"], "name"), [other, MEMBER]);
    write(settings(MEMBER));
    write(settings(other));
    assert_eq!(count(), 2);
    assert!(!client.get(&feature)["membershipSpecs"].to_string().contains("acme-app"));
    write(json!({"membershipSpecs": {other: {}}}));
    assert_eq!(count(), 1);
    client.ok(&format!("DELETE {CLUSTERS}/main"), Value::Null);
    assert_eq!(count(), 0);
    client.refuses(
        &format!("GET {PLACES}/us-central1/memberships/main"),
        Value::Null,
        "404 NOT_FOUND: main",
    );
}

/// Sources: the discovery document, hashicorp/terraform-provider-google#16795,
/// GoogleCloudPlatform/cloud-foundation-fabric#2963 and ServiceWeaver/weaver-gke#53.
#[test]
fn what_names_no_cluster_or_membership_is_refused() {
    let client = with_fleet();
    let (join, absent) =
        ("POST global/memberships?membershipId=x", MEMBER.replace("main", "absent"));
    let link = |end| {
        let link = format!("//container.googleapis.com/{end}");
        json!({"endpoint": {"gkeCluster": {"resourceLink": link}}})
    };
    let issuer = "https://container.googleapis.com/v1/projects/acme-app/zones/z/clusters/main";
    for (line, body, expected) in [
        (join, link("main"), "400 INVALID_ARGUMENT: malformed"),
        (
            join,
            link("projects/acme-app/zones/us-central1-a/clusters/x"),
            "404 NOT_FOUND: clusters/x",
        ),
        (join, json!({"authority": {"issuer": issuer}}), "400 INVALID_ARGUMENT: 'locations'"),
        ("POST global/memberships?membershipId=A_", json!({}), "400 INVALID_ARGUMENT: RFC 1123"),
        (
            "PATCH global/features/servicemesh?updateMask=membershipSpecs",
            settings(&absent),
            "400 INVALID_ARGUMENT: does not match a current membership",
        ),
        (
            "POST global/features?featureId=multiclusteringress",
            json!({"spec": {"multiclusteringress": {"configMembership": absent}}}),
            "400 INVALID_ARGUMENT: does not exist",
        ),
    ] {
        client.refuses(&line.replace(' ', &format!(" {PLACES}/")), body, expected);
    }
}
