//! What the built-in provider does with clusters beyond what the official one does.

use serde_json::{Value as Json, json};

use super::{Object, World, assert_contains, configure};
use crate::Options;
use crate::attributes::Attributes;
use crate::names::last_segment;

const USUAL: &str = "devstorage.read_only logging.write monitoring service.management.readonly \
                     servicecontrol trace.append";

fn with_cluster(options: Options) -> World {
    let mut world = World::new();
    world.google = world.google.with(options);
    world.session =
        configure(&world.google, &json!({"project": super::PROJECT, "zone": "us-central1-a"}));
    world
        .object("google_container_cluster.main")
        .apply(json!({"name": "main", "initial_node_count": 1}));
    world
}

fn pool(scopes: Json) -> Json {
    json!({"name": "web", "cluster": "main", "node_config": [{"oauth_scopes": scopes}]})
}

fn scopes(pool: &Object) -> String {
    let urls = pool.state.items("node_config")[0].items("oauth_scopes").iter();
    urls.filter_map(|url| url.as_str().map(last_segment)).collect::<Vec<_>>().join(" ")
}

#[test]
fn scopes_have_three_meanings() {
    let world = with_cluster(Options::default());
    let cases = [
        (Json::Null, USUAL),
        (json!([]), "logging.write monitoring"),
        (json!(["cloud-platform"]), "cloud-platform"),
        (json!(["pubsub"]), "logging.write monitoring pubsub"),
    ];
    for (written, expected) in cases {
        let mut object = world.object("google_container_node_pool.web");
        let config = pool(written);
        let (_, planned) = object.plan(&config);
        assert_eq!(object.carry_out(&planned, &object.config(&config)), []);
        assert_eq!((scopes(&object).as_str(), object.plan(&config).0), (expected, "no-op"));
        assert_eq!(object.plan(&pool(json!(["compute-ro"]))).0, "replace");
        assert_eq!(object.destroy(), []);
    }
}

#[test]
fn empty_scopes_never_replace_a_pool() {
    for (follows_official, words) in [(false, "next replaced"), (true, "reads [] as unset")] {
        let world = with_cluster(Options { follows_official, ..Options::default() });
        let mut object = world.object("google_container_node_pool.web");
        object.apply(pool(Json::Null));
        let answer = object.plan_from(&object.state, &pool(json!([])));
        assert_contains(&answer.problems[0].detail, words);
        assert_eq!(answer.value.unwrap().object.value, object.state);
        let fresh =
            object.plan_from(&object.nothing(), &pool(json!([]))).value.unwrap().object.value;
        assert_eq!(
            fresh.items("node_config")[0].attr("oauth_scopes").is_known(),
            !follows_official
        );
    }
}

#[test]
fn a_busy_cluster_is_waited_for() {
    let world = with_cluster(Options::default());
    let busy = json!({"error": {
        "message": "Cluster is running incompatible operation operation-1.",
        "errors": [{"reason": "failedPrecondition"}],
    }});
    world.fail_next("/nodePools", 400, busy);
    assert_eq!(world.object("google_container_node_pool.web").apply(pool(Json::Null)), "create");
    assert_eq!(world.wire.pauses.lock().unwrap().len(), 1);
}

#[test]
fn beta_blocks_are_sent_and_updated() {
    let world = with_cluster(Options { beta: true, ..Options::default() });
    let config = |is_on: bool| {
        json!({
            "name": "beta",
            "initial_node_count": 1,
            "addons_config": [{"istio_config": [{"disabled": !is_on}], "kalm_config": [{"enabled": is_on}]}],
            "cluster_telemetry": [{"type": if is_on { "SYSTEM_ONLY" } else { "DISABLED" }}],
            "pod_security_policy_config": [{"enabled": is_on}],
            "protect_config": [{"workload_config": [{"audit_mode": if is_on { "BASIC" } else { "DISABLED" }}]}],
            "workload_alts_config": [{"enable_alts": is_on}],
            "node_config": [{"sandbox_config": [{"sandbox_type": "gvisor"}]}],
        })
    };
    let mut cluster = world.object("google_container_cluster.beta");
    for is_on in [true, false] {
        let planned = cluster.plan_from(&cluster.state, &config(is_on)).value.unwrap();
        assert_eq!(planned.replace, []);
        assert_eq!(cluster.carry_out(&planned.object.value, &cluster.config(&config(is_on))), []);
        assert_eq!(cluster.plan(&config(is_on)).0, "no-op");
    }
}
