//! OpenTofu and Terrane each read what the other encrypted. `tofu` must be on the `PATH`.

use super::*;
use crate::sandbox::TERRANE;

fn take_turns(team: &Team, stored: impl Fn() -> Option<String>) {
    let proxy = grpc::Proxy::start(team);
    let run = |tool: &str, line: &str| {
        let command = team.sandbox.command_of(tool, shlex::split(line).unwrap());
        succeeds(proxy.confine(team.server.confine(command)))
    };
    run("tofu", "init");
    for (turn, (writer, reader)) in (1..).zip([("tofu", TERRANE), (TERRANE, "tofu")]) {
        run(writer, &format!("{APPLY_SECRET}{turn}"));
        assert!(!stored().unwrap().contains("hush-hush"));
        assert_eq!(run(reader, "output -raw o"), format!("default-hush-hush{turn}"));
    }
    run("tofu", "plan -detailed-exitcode -var v=hush-hush2");
}

#[test]
fn with_a_passphrase() {
    let team = Team::without_backend();
    team.encrypt(&key("pbkdf2", "a", PASSPHRASE), BOTH);
    take_turns(&team, || team.sandbox.read(LOCAL_STATE));
}

#[test]
fn with_a_chain_and_every_option() {
    let team = Team::without_backend();
    let first = pbkdf2("first", &format!("{PASSPHRASE}\nencrypted_metadata_alias = \"ours\""));
    let options = "chain = key_provider.pbkdf2.first
        key_length = 24\n salt_length = 8\n hash_function = \"sha256\"";
    let second = pbkdf2("a", options).replace("{ keys =", "{\n aad = [1, 255]\n keys =");
    team.encrypt(&(first + &second.replace(".a }", ".a\n}")), BOTH);
    take_turns(&team, || team.sandbox.read(LOCAL_STATE));
}

#[test]
fn with_cloud_kms_in_a_bucket() {
    let team = Team::without_backend();
    team.use_bucket("");
    team.encrypt(&team.kms("a"), BOTH);
    take_turns(&team, || team.server.storage.read(STATE));
}
