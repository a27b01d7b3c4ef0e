use super::*;

const READ: &str = "secretmanager.versions.access";
const READER: &str = "roles/secretmanager.secretAccessor";

#[test]
fn every_kind_of_resource_finds_its_organisation() {
    let mut world = Objects::new();
    let parents = [
        ("//cloudresourcemanager.googleapis.com/tagKeys/5", "organizations/1"),
        ("//accesscontextmanager.googleapis.com/accessPolicies/7", "organizations/1"),
        ("//compute.googleapis.com/locations/global/firewallPolicies/8", "folders/2"),
        ("//cloudresourcemanager.googleapis.com/tagValues/6", "tagKeys/5"),
    ];
    for (name, parent) in parents {
        world.put(name, json!({"parent": parent}));
    }
    let key = "//cloudkms.googleapis.com/projects/app/locations/us/keyRings/r/cryptoKeys/k";
    for (resource, above) in [
        (key, key.trim_end_matches("/cryptoKeys/k")),
        (SECRET, FOLDER),
        ("//storage.googleapis.com/b/reports/o/a/b", APP),
        ("//iam.googleapis.com/projects/-/serviceAccounts/robot@app.iam.gserviceaccount.com", APP),
        ("//orgpolicy.googleapis.com/folders/2/policies/p", FOLDER),
        (&format!("{}/d", deny_policies_of("projects/3")), APP),
        (parents[3].0, parents[0].0),
        (&format!("{}/accessLevels/l", parents[1].0), parents[1].0),
        (parents[2].0, FOLDER),
    ] {
        let ancestry = Ancestry::of(&world, resource);
        assert!(ancestry.names.iter().any(|name| name == above), "{ancestry:?}");
        assert!(ancestry.is_complete && ancestry.has("organizations/1"), "{ancestry:?}");
    }
    for lost in ["//storage.googleapis.com/b/absent", "//x.googleapis.com/projects/absent/y/z", ""]
    {
        assert_eq!(world.can(ADA, READ, lost), Unknown, "{lost}");
    }
}

#[test]
fn members_stand_for_callers() {
    let pod = "serviceAccount:app.svc.id.goog[shop/api]";
    let pools = "//iam.googleapis.com/projects/3/locations/global/workloadIdentityPools";
    let gke = format!("{pools}/app.svc.id.goog");
    let ci = &format!("principal:{pools}/ci/subject/main");
    let accounts =
        |of| format!("principalSet://cloudresourcemanager.googleapis.com/{of}/type/ServiceAccount");
    for (member, caller, expected) in [
        ("user:Ada@example.com", ADA, Yes),
        ("deleted:user:ada@example.com?uid=1", ADA, No),
        ("allUsers", "allUsers", Yes),
        ("allAuthenticatedUsers", ROBOT, Yes),
        ("allAuthenticatedUsers", "allUsers", No),
        ("allAuthenticatedUsers", ci, No),
        ("domain:example.com", ADA, Yes),
        ("domain:ample.com", ADA, No),
        ("group:ops@example.com", ADA, Unknown),
        ("group:ops@example.com", "group:ops@example.com", Yes),
        ("group:ops@example.com", "allUsers", No),
        ("projectViewer:other", ADA, Yes),
        ("projectEditor:other", ADA, No),
        ("projectViewer:absent", ADA, Unknown),
        (&accounts("folders/2"), ROBOT, Yes),
        (&accounts("projects/4"), ROBOT, No),
        (&format!("principal:{gke}/subject/ns/shop/sa/api"), pod, Yes),
        (&format!("principal:{gke}/subject/ns/shop/sa/web"), pod, No),
        (&format!("principalSet:{gke}/namespace/shop"), pod, Yes),
        (&format!("principalSet:{gke}/namespace/sho"), pod, No),
        (&format!("principalSet:{gke}/kubernetes.cluster/https://c"), pod, Unknown),
        (&format!("principalSet:{gke}/*"), ci, No),
        (&format!("principalSet:{pools}/ci/*"), ci, Yes),
        (&format!("principalSet:{pools}/ci/attribute.repository/a/b"), ci, Unknown),
        (&format!("principalSet:{pools}/ci/attribute.repository/a/b"), ADA, No),
    ] {
        let mut world = Objects::new();
        world.grant(OTHER, "roles/viewer", ADA, None);
        world.grant(SECRET, READER, member, None);
        assert_eq!(world.can(caller, READ, SECRET), expected, "{member} for {caller}");
    }
}

#[test]
fn roles_hold_what_they_list() {
    for (role, permission, expected) in [
        ("roles/editor", "iam.serviceAccounts.actAs", Yes),
        ("roles/owner", "iam.serviceAccounts.getAccessToken", No),
        ("roles/owner", "storage.objects.get", No),
        ("roles/owner", READ, Yes),
        ("roles/editor", READ, No),
        ("roles/cloudkms.admin", "cloudkms.cryptoKeyVersions.useToDecrypt", No),
        ("roles/owner", "spanner.databases.read", Unknown),
        ("roles/spanner.admin", READ, Unknown),
        ("roles/%modelled", READ, Unknown),
        ("projects/app/roles/live", "spanner.databases.read", Yes),
        ("projects/app/roles/live", READ, No),
        ("projects/app/roles/deleted", READ, No),
        ("projects/app/roles/absent", READ, Unknown),
    ] {
        let mut world = Objects::new();
        let roles = "//iam.googleapis.com/projects/app/roles";
        world.put(
            &format!("{roles}/live"),
            json!({"includedPermissions": ["spanner.databases.read"]}),
        );
        world.put(
            &format!("{roles}/deleted"),
            json!({"includedPermissions": [READ], "deleted": true}),
        );
        world.grant(ORG, role, ADA, None);
        assert_eq!(world.can(ADA, permission, SECRET), expected, "{role} {permission}");
    }
}

#[test]
fn the_table_expands() {
    assert!(roles::predefined().all(|role| roles::permissions_of(&role).is_some()));
    let expected = ["pubsub.subscriptions.consume", "pubsub.topics.attachSubscription"];
    assert_eq!(roles::permissions_of("roles/pubsub.subscriber").unwrap(), expected);
}

#[test]
fn an_answer_cites_what_decided() {
    let mut world = Objects::new();
    world.grant(ORG, READER, ADA, None);
    world.grant(APP, READER, ADA, Some("true"));
    world.deny(
        "folders/2",
        json!({
            "deniedPrincipals": ["principal://goog/subject/ada@example.com"],
            "deniedPermissions": ["secretmanager.googleapis.com/versions.*"],
        }),
    );
    let [denial, grant] = &decide(&world, &Request::new(ADA, READ, SECRET)).steps[..] else {
        panic!("expected two steps")
    };
    assert_eq!((denial.verdict, grant.verdict), (No, Yes));
    assert!(denial.object.as_ref().unwrap().contains("%2Ffolders%2F2/denypolicies/"));
    assert_eq!(grant.object, Some(format!("{APP}/iamPolicy")));
    assert_eq!(grant.element, Some(format!("{READER} {ADA} if true")));
}

#[test]
fn a_tunnel_has_policies_of_its_own() {
    let mut world = Objects::new();
    let tunnels = "//iap.googleapis.com/projects/app/iap_tunnel";
    let role = "roles/iap.tunnelResourceAccessor";
    world.grant(&format!("{tunnels}/zones/z/instances/a"), role, ADA, None);
    world.grant(tunnels, role, ROBOT, None);
    for (caller, instance, expected) in [(ADA, "a", Yes), (ADA, "b", No), (ROBOT, "b", Yes)] {
        let instance =
            format!("//compute.googleapis.com/projects/app/zones/z/instances/{instance}");
        assert_eq!(world.can(caller, "iap.tunnelInstances.accessViaIAP", &instance), expected);
    }
}
