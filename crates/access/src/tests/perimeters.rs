use super::*;

const POLICY: &str = "//accesscontextmanager.googleapis.com/accessPolicies/7";
const INSIDE: &str = "//compute.googleapis.com/projects/app/global/networks/main";
const BESIDE: &str = "//compute.googleapis.com/projects/other/global/networks/main";
const STORAGE: &str = "storage.googleapis.com";

/// A perimeter around `app` that restricts Storage, with `more` in its configuration.
fn guarded(more: &Value) -> Objects {
    let mut world = Objects::new();
    world.put(POLICY, json!({"parent": "organizations/1"}));
    for (id, basic) in [
        ("ada", json!({"conditions": [{"members": [ADA]}]})),
        ("office", json!({"conditions": [{"ipSubnetworks": ["192.0.2.0/24"]}]})),
        (
            "others",
            json!({"conditions": [{"requiredAccessLevels": [level("ada")], "negate": true}]}),
        ),
        (
            "either",
            json!({"combiningFunction": "OR", "conditions": [{"regions": ["US"]}, {"members": [ADA]}]}),
        ),
    ] {
        world.put(&format!("{POLICY}/accessLevels/{id}"), json!({"basic": basic}));
    }
    let mut status = json!({"resources": ["projects/3"], "restrictedServices": [STORAGE]});
    status.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    world.put(&format!("{POLICY}/servicePerimeters/data"), json!({"status": status}));
    world.put("//storage.googleapis.com/b/outside", json!({"projectNumber": "4"}));
    world
}

fn level(id: &str) -> String {
    format!("accessPolicies/7/accessLevels/{id}")
}

fn reads(world: &Objects, from: Option<&str>, bucket: &str, enforcement: Enforcement) -> Verdict {
    let bucket = format!("//{STORAGE}/b/{bucket}");
    let request = Request { from, ..Request::new(ADA, "storage.objects.get", &bucket) };
    perimeters(world, &request, enforcement).verdict()
}

#[test]
fn a_perimeter_admits_what_its_rules_and_levels_name() {
    let all = json!({"resources": ["*"], "operations": [{"serviceName": "*"}]});
    let anywhere = json!([{"accessLevel": "*"}]);
    let anyone = json!({"identityType": "ANY_IDENTITY", "sources": anywhere});
    let rule = |direction: &str, from: &Value, to: &Value| json!({format!("{direction}Policies"): [{format!("{direction}From"): from, format!("{direction}To"): to}]});
    let from = |from: Value| rule("ingress", &from, &all);
    let to = |to: Value| rule("ingress", &anyone, &to);
    let selecting = |selector: Value| {
        let operation = json!({"serviceName": STORAGE, "methodSelectors": [selector]});
        to(json!({"resources": ["projects/3"], "operations": [operation]}))
    };
    let from_other = json!({"identities": [ADA], "sources": [{"resource": "projects/4"}]});
    let mut restricted = from_other.clone();
    restricted["sourceRestriction"] = "SOURCE_RESTRICTION_ENABLED".into();
    let accessible = |service: &str| json!({"vpcAccessibleServices": {"enableRestriction": true, "allowedServices": [service]}});
    let (inward, within) = ((None, "reports"), (Some(INSIDE), "reports"));
    let (across, outward) = ((Some(BESIDE), "reports"), (Some(INSIDE), "outside"));
    for (config, (source, bucket), expected) in [
        (json!({}), inward, No),
        (json!({}), within, Yes),
        (json!({}), outward, No),
        (json!({}), (None, "outside"), Yes),
        (json!({"restrictedServices": []}), inward, Yes),
        (json!({"resources": ["projects/3", BESIDE]}), across, Yes),
        (json!({"accessLevels": [level("ada")]}), inward, Yes),
        (json!({"accessLevels": [level("ada")]}), outward, No),
        (json!({"accessLevels": [level("office")]}), inward, Unknown),
        (json!({"accessLevels": [level("others")]}), inward, No),
        (json!({"accessLevels": [level("either")]}), inward, Yes),
        (from(anyone.clone()), inward, Yes),
        (from(json!({"identities": [ROBOT], "sources": anywhere})), inward, No),
        (from(json!({"identityType": "ANY_SERVICE_ACCOUNT", "sources": anywhere})), inward, No),
        (from(from_other.clone()), inward, No),
        (from(from_other.clone()), across, Yes),
        (to(json!({"resources": ["projects/4"], "operations": all["operations"]})), inward, No),
        (to(json!({"resources": ["*"], "roles": ["roles/storage.objectViewer"]})), inward, Yes),
        (selecting(json!({"method": "google.storage.objects.get"})), inward, Yes),
        (selecting(json!({"method": "google.storage.objects.list"})), inward, No),
        (selecting(json!({"permission": "storage.objects.get"})), inward, Yes),
        (rule("egress", &from_other, &all), outward, Yes),
        (rule("egress", &from_other, &all), inward, No),
        (rule("egress", &restricted, &all), outward, No),
        (accessible("RESTRICTED-SERVICES"), within, Yes),
        (accessible("pubsub.googleapis.com"), within, No),
    ] {
        let verdict = reads(&guarded(&config), source, bucket, Enforcement::Enforced);
        assert_eq!(verdict, expected, "{config} from {source:?} to {bucket}");
    }
}

#[test]
fn a_bridge_joins_perimeters_and_a_dry_run_binds_nobody() {
    let mut world = guarded(&json!({}));
    let config = json!({"resources": ["projects/4"], "restrictedServices": [STORAGE]});
    let trial = json!({"spec": config, "useExplicitDryRunSpec": true});
    world.put(&format!("{POLICY}/servicePerimeters/trial"), trial);
    assert_eq!(reads(&world, None, "outside", Enforcement::Enforced), Yes);
    assert_eq!(reads(&world, None, "outside", Enforcement::DryRun), No);
    assert_eq!(reads(&world, Some(BESIDE), "reports", Enforcement::DryRun), No);
    let both = json!({"resources": ["projects/3", "projects/4"]});
    let bridge = json!({"perimeterType": "PERIMETER_TYPE_BRIDGE", "status": both});
    world.put(&format!("{POLICY}/servicePerimeters/bridge"), bridge);
    assert_eq!(reads(&world, Some(BESIDE), "reports", Enforcement::DryRun), Yes);
    assert_eq!(reads(&world, None, "reports", Enforcement::DryRun), No);
}
