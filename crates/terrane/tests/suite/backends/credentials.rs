use serde_json::{Value, json};

use super::*;

/// The paths of the requests for tokens, and the token with which the bucket was listed.
fn identity(team: &Team, variables: &[(&str, &str)]) -> (Vec<String>, String) {
    let command = team.command("workspace list").env("GOOGLE_OAUTH_ACCESS_TOKEN", "");
    team.server.take_requests();
    succeeds(variables.iter().fold(command, |command, (name, value)| command.env(name, value)));
    let mut requests = team.server.take_requests();
    let token = requests.pop().unwrap().headers()["authorization"].to_str().unwrap().to_owned();
    (requests.iter().map(|request| request.uri().path().to_owned()).collect(), token)
}

#[test]
fn a_token_wins_over_credentials_and_those_over_the_default_ones() {
    let team = Team::in_bucket();
    let user = json!({
        "type": "authorized_user",
        "client_id": "id",
        "client_secret": "secret",
        "refresh_token": "refresh",
        "token_uri": format!("http://{}/token", team.server.address),
    });
    let user = &*user.to_string();
    team.sandbox.write("user.json", user);
    let metadata = "/computeMetadata/v1/instance/service-accounts/default/token";
    for (variables, asked, token) in [
        (
            &[("GOOGLE_OAUTH_ACCESS_TOKEN", "given"), ("GOOGLE_CREDENTIALS", user)][..],
            None,
            "given",
        ),
        (&[("GOOGLE_CREDENTIALS", user)], Some("/token"), "of-the-user"),
        (
            &[("GOOGLE_BACKEND_CREDENTIALS", "user.json"), ("GOOGLE_CREDENTIALS", "unused")],
            Some("/token"),
            "of-the-user",
        ),
        (&[("GOOGLE_APPLICATION_CREDENTIALS", "user.json")], Some("/token"), "of-the-user"),
        (&[], Some(metadata), "of-the-machine"),
    ] {
        let expected = (Vec::from_iter(asked.map(String::from)), format!("Bearer {token}"));
        assert_eq!(identity(&team, variables), expected, "{variables:?}");
    }
}

#[test]
fn bad_credentials_are_not_shown() {
    let team = Team::in_bucket();
    let command = team.command("output").env("GOOGLE_OAUTH_ACCESS_TOKEN", "");
    let complaint = fails(command.env("GOOGLE_CREDENTIALS", "{hunter2"), "neither JSON nor");
    assert!(!complaint.contains("hunter2"));
}

#[test]
fn an_account_is_impersonated_once_through_its_delegates() {
    let team = Team::without_backend();
    team.use_bucket("impersonate_service_account = \"deploy@p.iam.gserviceaccount.com\"");
    team.ok(r#"init '-backend-config=impersonate_service_account_delegates=["a@p", "b@p"]'"#);
    let requests = team.server.take_requests();
    let (first, rest) = requests.split_first().unwrap();
    let account = "projects/-/serviceAccounts/deploy%40p.iam.gserviceaccount.com";
    assert_eq!(first.uri().path(), format!("/iam/v1/{account}:generateAccessToken"));
    assert_eq!(first.headers()["authorization"], "Bearer dummy");
    assert_eq!(
        serde_json::from_slice::<Value>(first.body()).unwrap()["delegates"],
        json!(["projects/-/serviceAccounts/a@p", "projects/-/serviceAccounts/b@p"])
    );
    assert!(rest.iter().all(|request| request.headers()["authorization"] == "Bearer impersonated"));
    team.server.inject(|_, request| request.uri().path().starts_with("/iam/").then_some(403));
    team.fails("plan", "impersonating deploy@p.iam.gserviceaccount.com failed: 403");
}
