//! The refusals are from Cloud SQL's discovery document and the provider, except where noted.

use super::*;

const INSTANCES: &str = "https://sqladmin.googleapis.com/sql/v1beta4/projects/acme-app/instances";

fn instance(name: &str, version: &str, settings: Value) -> Value {
    let settings = with(json!({"tier": "db-custom-2-7680"}), settings);
    json!({"name": name, "databaseVersion": version, "settings": settings})
}

fn logged() -> Value {
    json!({"backupConfiguration": {"enabled": true, "binaryLogEnabled": true}})
}

/// Tiers and editions: hashicorp/terraform-provider-google issue 20498, serverpod/serverpod issue
/// 2373 and langfuse/langfuse-terraform-gcp issue 8.
#[test]
fn instances_have_rules() {
    let (client, create) = (Client::new(), format!("POST {INSTANCES}"));
    client.create_network("main");
    let reach = |how| json!({"ipConfiguration": how});
    let network = "projects/acme-app/global/networks/main";
    for (version, settings, words) in [
        ("POSTGRES_16", json!({}), "Invalid Tier (db-custom-2-7680) for (ENTERPRISE_PLUS)"),
        ("POSTGRES_15", json!({"tier": "db-n1-standard-1"}), "Only custom or shared-core"),
        ("POSTGRES_15", json!({"tier": "db-custom-3-7680"}), "even number"),
        ("POSTGRES_15", logged(), "only be enabled for MySQL"),
        (
            "POSTGRES_15",
            json!({"backupConfiguration": {"transactionLogRetentionDays": 8}}),
            "1 and 7",
        ),
        ("SQLSERVER_2022_WEB", json!({}), "root password"),
        ("MYSQL_8_0", json!({"availabilityType": "REGIONAL"}), "binary logging"),
        ("MYSQL_8_0", json!({"locationPreference": {"zone": "us-east1-b"}}), "zone"),
        ("MYSQL_8_0", reach(json!({"ipv4Enabled": false})), "At least one"),
        ("MYSQL_8_0", reach(json!({"privateNetwork": network})), "NETWORK_NOT_PEERED"),
        ("MYSQL_8_0", reach(json!({"authorizedNetworks": [{"value": "10.0.0.0/8"}]})), "private"),
    ] {
        client.refuses(
            &create,
            instance("db", version, settings),
            &format!("400 invalid: {words}"),
        );
    }
    client.refuses(
        &create,
        instance("my_db", "MYSQL_8_0", json!({})),
        "400 invalid: instance name",
    );
    let key = json!({"diskEncryptionConfiguration": {"kmsKeyName": client.create_key("us-central1", "")}});
    let body = with(instance("db", "MYSQL_8_0", json!({})), key);
    client.refuses(&create, body, "400 failedPrecondition: gcp-sa-cloud-sql");
}

#[test]
fn an_instance_is_kept_by_its_protection_and_its_replicas() {
    let (client, create, url) =
        (Client::new(), format!("POST {INSTANCES}"), format!("{INSTANCES}/db"));
    let protected = json!({"deletionProtectionEnabled": true, "dataDiskSizeGb": 20});
    client.ok(&create, instance("db", "MYSQL_8_0", protected));
    client.refuses(
        &create,
        instance("db", "MYSQL_8_0", json!({})),
        "409 instanceAlreadyExists: exists",
    );
    client.refuses(&format!("DELETE {url}"), Value::Null, "400 protectedInstance: protected");
    let replica =
        with(instance("copy", "MYSQL_8_0", json!({})), json!({"masterInstanceName": "db"}));
    client.refuses(&create, replica.clone(), "400 invalid: binary logging");
    let put = format!("PUT {url}");
    let body = |settings| instance("db", "MYSQL_8_0", settings);
    client.refuses(&put, body(json!({"settingsVersion": "7"})), "412 staleData: Condition");
    client.refuses(&put, body(json!({"dataDiskSizeGb": "10"})), "400 invalid: decrease");
    client.ok(&put, body(logged()));
    client.ok(&create, replica);
    let shown = client.get(&url);
    assert_has(
        &shown,
        json!({"replicaNames": ["copy"], "connectionName": "acme-app:us-central1:db"}),
    );
    assert_has(&shown["settings"], json!({"dataDiskSizeGb": "20", "settingsVersion": "2"}));
    let expected = "400 errorMasterInstanceInvalidOperation: copy";
    client.refuses(&format!("DELETE {url}"), Value::Null, expected);
    client.ok(&format!("POST {INSTANCES}/copy/promoteReplica"), Value::Null);
    client.ok(&format!("DELETE {url}"), Value::Null);
}

#[test]
fn users_and_databases_need_a_running_instance_and_show_no_password() {
    let (client, url) = (Client::new(), format!("{INSTANCES}/db"));
    let root = json!({"rootPassword": "sesame"});
    client.ok(&format!("POST {INSTANCES}"), with(instance("db", "POSTGRES_15", json!({})), root));
    let (add, robot) = (format!("POST {url}/users"), "CLOUD_IAM_SERVICE_ACCOUNT");
    client.refuses(&add, json!({"name": "app"}), "400 invalid: Missing user password");
    client.refuses(&add, json!({"name": EMAIL, "type": robot}), "400 invalid: suffix");
    client.ok(&add, json!({"name": "app", "password": "sesame"}));
    client.ok(&format!("PUT {url}/users?name=app"), json!({"password": "sesame"}));
    assert_eq!(column(&client.get(&format!("{url}/users"))["items"], "name"), ["app", "postgres"]);
    let issued = client.ok(&format!("POST {url}/sslCerts"), json!({"commonName": "app"}));
    assert!(text(&issued["clientCert"]["certPrivateKey"]).contains("PRIVATE KEY"));
    let all = format!("{:?}", client.cloud.objects().unwrap());
    assert!(!all.contains("sesame") && !all.contains("PRIVATE KEY"));
    let create = format!("POST {url}/databases");
    client.refuses(&create, json!({"name": "postgres"}), "400 invalid: already exists");
    client.ok(&format!("PATCH {url}"), json!({"settings": {"activationPolicy": "NEVER"}}));
    client.refuses(&create, json!({"name": "orders"}), "400 invalid: not running");
}
