use super::*;

/// The project is tagged `env=prod`, over the folder's `env=test`.
fn verdict(expression: &str, request: Request) -> Verdict {
    let mut world = Objects::new();
    for (id, value, on) in [(6, "test", FOLDER), (7, "prod", APP)] {
        let name = format!("tagValues/{id}");
        world.put(&format!("binding{id}"), json!({"parent": on, "tagValue": name}));
        world.put(
            &format!("//cloudresourcemanager.googleapis.com/{name}"),
            json!({"name": name, "parent": "tagKeys/5", "namespacedName": format!("1/env/{value}")}),
        );
    }
    let role = "organizations/1/roles/r";
    let body = json!({"includedPermissions": [request.permission]});
    world.put(&format!("//iam.googleapis.com/{role}"), body);
    world.grant(ORG, role, ADA, Some(expression));
    decide(&world, &request).verdict()
}

#[test]
fn expressions_are_three_valued() {
    let time = "2030-01-01T05:00:00Z".parse().ok();
    let request = Request { time, ..Request::new(ADA, "storage.objects.list", BUCKET) };
    for (expression, expected) in [
        ("resource.name == 'projects/_/buckets/reports'", Yes),
        ("resource.name.endsWith('uploads')", No),
        ("resource.name.extract('/buckets/{name}') in ['a', 'reports']", Yes),
        ("resource.name.extract('projects/{p}/') == '_'", Yes),
        ("resource.name.extract('/zones/{z}/') == ''", Yes),
        ("resource.type == 'storage.googleapis.com/Bucket'", Yes),
        ("resource.service != 'storage.googleapis.com'", No),
        ("request.time < timestamp('2029-01-01T00:00:00Z')", No),
        ("request.time.getHours('Europe/Berlin') == 6", Yes),
        ("destination.port == 22", Unknown),
        ("!(destination.port == 22)", Unknown),
        ("destination.port == 22 || true", Yes),
        ("destination.port == 22 && false", No),
        ("resource.matchTag('1/env', 'prod')", Yes),
        ("resource.matchTag('1/env', 'test')", No),
        ("resource.matchTagId('tagKeys/5', 'tagValues/7')", Yes),
        ("resource.hasTagKey('1/env') && !resource.hasTagKeyId('tagKeys/9')", Yes),
        ("resource.name ==", Unknown),
        ("1", Unknown),
        (&format!("{}1 == 31", "1 + ".repeat(30)), Yes),
    ] {
        assert_eq!(verdict(expression, request), expected, "{expression}");
    }
}

#[test]
fn the_name_is_that_of_what_google_checks() {
    let key = "//cloudkms.googleapis.com/projects/app/locations/us/keyRings/r/cryptoKeys/k";
    let (get, access) = ("storage.objects.get", "secretmanager.versions.access");
    for (permission, resource, start, expected) in [
        (get, BUCKET, "projects/_/buckets/reports", Yes),
        (get, BUCKET, "projects/_/buckets/reports/objects/2030/", Unknown),
        (get, BUCKET, "projects/_/buckets/uploads", No),
        (get, &format!("{BUCKET}/o/2030/a"), "projects/_/buckets/reports/objects/2030/", Yes),
        (access, SECRET, "projects/3/secrets/db", Yes),
        (access, SECRET, "projects/app/secrets/db", No),
        ("secretmanager.secrets.create", APP, "projects/3/secrets/db", Unknown),
        ("cloudkms.cryptoKeys.get", key, "projects/app/", Unknown),
        ("cloudkms.cryptoKeys.get", key, "projects/", Yes),
    ] {
        let expression = format!("resource.name.startsWith('{start}')");
        let request = Request::new(ADA, permission, resource);
        assert_eq!(verdict(&expression, request), expected, "{permission} {start}");
    }
}

#[test]
fn an_administrator_may_be_limited_to_some_roles() {
    let limit = "api.getAttribute('iam.googleapis.com/modifiedGrantsByRole', []).hasOnly(['a'])";
    for (verb, changed_roles, expected) in [
        ("getIamPolicy", None, Yes),
        ("setIamPolicy", None, Unknown),
        ("setIamPolicy", Some(&["a"][..]), Yes),
        ("setIamPolicy", Some(&["a", "b"]), No),
    ] {
        let permission = format!("resourcemanager.projects.{verb}");
        let request = Request { changed_roles, ..Request::new(ADA, &permission, APP) };
        assert_eq!(verdict(limit, request), expected, "{request:?}");
    }
}

#[test]
fn what_is_not_cel_is_told_so() {
    for bad in ["", "a ==", "'open", "a = b", "é", &"(".repeat(5000), &"a+".repeat(2000)] {
        assert!(check_syntax(bad).is_err(), "{bad}");
    }
}
