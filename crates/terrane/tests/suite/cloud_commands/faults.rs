use super::*;

#[test]
fn the_same_seed_fails_the_same_requests_and_they_change_nothing() {
    let run = |seed| {
        let sandbox = Sandbox::new();
        let served = Served::start(&sandbox, &["-fault-rate=0.5", "-latency=1ms", seed]);
        let create = |n| {
            let body = format!(r#"{{"name": "made-{n}", "autoCreateSubnetworks": false}}"#);
            served.call(&format!("POST {NETWORKS}"), &body).status
        };
        let statuses: Vec<u16> = (0..20).map(create).collect();
        let made = sandbox.run("cloud list").stdout.matches("/networks/made-").count();
        assert_eq!(made, statuses.iter().filter(|status| **status == 200).count());
        statuses
    };
    let statuses = run("-seed=1");
    assert!([200, 429, 503].iter().all(|status| statuses.contains(status)), "{statuses:?}");
    assert_eq!(statuses, run("-seed=1"));
    assert_ne!(statuses, run("-seed=2"));
}

#[test]
fn a_new_account_is_unseen_while_it_lags() {
    let accounts = "/iam.googleapis.com/v1/projects/acme-app/serviceAccounts";
    let grant = "POST /cloudresourcemanager.googleapis.com/v1/projects/acme-app:setIamPolicy";
    let policy = r#"{"policy": {"bindings": [{"role": "roles/viewer",
        "members": ["serviceAccount:worker@acme-app.iam.gserviceaccount.com"]}]}}"#;
    for (lag, expected) in [("-lag=1h", [404, 400]), ("-lag=1ns", [200, 200])] {
        let sandbox = Sandbox::new();
        let served = Served::start(&sandbox, &[lag]);
        let made = served.call(&format!("POST {accounts}"), r#"{"accountId": "worker"}"#).json();
        let read = format!("GET {accounts}/{}", made["email"].as_str().unwrap());
        assert_eq!([served.call(&read, "").status, served.call(grant, policy).status], expected);
    }
}

#[test]
fn an_operation_can_wait_for_a_poll() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, &["-operation-polls=1"]);
    let started = served.call(&format!("POST {NETWORKS}"), NETWORK).json();
    assert_eq!(started["status"], "RUNNING");
    let link = started["selfLink"].as_str().unwrap().replace("https:/", "GET ");
    assert_eq!(served.call(&link, "").json()["status"], "DONE");
}
