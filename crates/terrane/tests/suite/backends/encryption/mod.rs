//! States, journals and plans under an `encryption` block.

#[cfg(feature = "parity")]
mod grpc;
mod mistakes;
#[cfg(feature = "parity")]
mod parity;

use super::server::KMS_HOST;
use super::*;

const LOCAL_STATE: &str = "terraform.tfstate";
const APPLY_SECRET: &str = "apply -auto-approve -var v=hush-hush";
const PASSPHRASE: &str = "passphrase = \"correct horse battery\"";
const BOTH: &str = "state { method = method.aes_gcm.a }\nplan { method = method.aes_gcm.a }";
const FROM_PLAIN: &str = "method \"unencrypted\" \"u\" {}
    state {\n method = method.aes_gcm.a\n fallback { method = method.unencrypted.u }\n}";

/// A key provider and a method of the same name.
fn key(kind: &str, name: &str, arguments: &str) -> String {
    format!(
        "key_provider {kind:?} {name:?} {{\n{arguments}\n}}
         method \"aes_gcm\" {name:?} {{ keys = key_provider.{kind}.{name} }}\n"
    )
}

fn pbkdf2(name: &str, arguments: &str) -> String {
    key("pbkdf2", name, &format!("iterations = 200000\n{arguments}"))
}

impl Team {
    fn encrypt(&self, keys: &str, targets: &str) {
        let block = format!("terraform {{\nencryption {{\n{keys}\n{targets}\n}}\n}}\n");
        self.sandbox.write("encryption.tf", block);
    }

    fn kms(&self, name: &str) -> String {
        let id = self.server.storage.create_key();
        key("gcp_kms", name, &format!("kms_encryption_key = {id:?}\nkey_length = 32"))
    }

    fn kms_requests(&self) -> Vec<String> {
        let paths = self.server.take_requests().into_iter().map(|it| it.uri().path().to_owned());
        let to_kms = paths.filter(|path| path.contains(KMS_HOST));
        to_kms.map(|path| path.rsplit(':').next().unwrap().into()).collect()
    }

    #[track_caller]
    fn assert_nothing_is_plain(&self) {
        let found = self.sandbox.files_holding("hush-hush");
        assert!(found.is_empty(), "{found:?}");
    }
}

#[test]
fn a_state_that_opentofu_1_11_5_encrypted_opens() {
    let team = Team::without_backend();
    team.sandbox.write(LOCAL_STATE, include_str!("opentofu.json"));
    team.encrypt(&pbkdf2("a", PASSPHRASE), BOTH);
    assert_eq!(team.output(), "from-opentofu");
}

#[test]
fn states_backups_and_plans_are_encrypted() {
    let team = Team::without_backend();
    let variables = "variable \"words\" {}\nlocals { words = \"${var.words} and some more\" }";
    team.sandbox.write("words.tf", variables);
    team.encrypt(&pbkdf2("a", "passphrase = local.words"), BOTH);
    team.fails("output", "Set var.words with");
    team.sandbox.write("terraform.tfvars", "words = \"a few words\"");
    team.ok(APPLY_SECRET);
    team.ok("plan -out=saved -var v=hush-hush2");
    assert!(team.ok("show saved").contains("hush-hush2"));
    team.ok("apply saved");
    assert!(team.ok("show terraform.tfstate.backup").contains("\"default-hush-hush\""));
    team.assert_nothing_is_plain();

    let (stored, pulled) = (team.sandbox.read(LOCAL_STATE), team.ok("state pull"));
    team.ok("apply -auto-approve -var v=hush-hush2");
    assert_eq!(team.sandbox.read(LOCAL_STATE), stored);
    succeeds(team.command("state push -").stdin(&pulled.replace("\"serial\": ", "\"serial\": 9")));
    team.ok("workspace new -state=terraform.tfstate copy");
    assert_eq!(team.ok("output -var 'words=a few words' -raw o"), "default-hush-hush2");
    team.assert_nothing_is_plain();
}

#[test]
fn a_wrong_or_missing_key_overwrites_nothing() {
    let team = Team::without_backend();
    team.encrypt(&pbkdf2("a", PASSPHRASE), BOTH);
    team.ok(APPLY_SECRET);
    team.ok("plan -out=saved");
    let stored = team.sandbox.read(LOCAL_STATE).unwrap();
    let refused = |words: &str| {
        for line in [APPLY, "apply saved", "state push -force terraform.tfstate", "output"] {
            team.fails(line, words);
        }
        assert_eq!(team.sandbox.read(LOCAL_STATE).unwrap(), stored);
    };
    team.encrypt(&pbkdf2("a", "passphrase = \"wrong horse battery\""), BOTH);
    refused("with key_provider.pbkdf2.a, the key is wrong");
    team.encrypt(&pbkdf2("b", PASSPHRASE), &BOTH.replace("gcm.a", "gcm.b"));
    refused("it was encrypted by key_provider.pbkdf2.a instead");
    team.sandbox.remove("encryption.tf");
    refused("TF_ENCRYPTION gives its key");
    team.fails("cloud exec -- true", "Refusing to run beside real state");

    team.ok("plan -state=absent -out=plain");
    team.encrypt(&pbkdf2("a", PASSPHRASE), BOTH);
    team.fails("apply plain", "it is not encrypted");
    for (from, to, words) in [
        ("\"v0\"", "\"v1\"", "version \"v1\""),
        ("_data\":\"", "_data\":\"AAAA", "the file is damaged"),
        ("_data\":\"", "_data\":\"!", "encrypted, but damaged"),
    ] {
        team.sandbox.write(LOCAL_STATE, stored.replace(from, to));
        team.fails(APPLY, words);
    }
}

#[test]
fn a_fallback_migrates_even_an_unchanged_state() {
    let (team, old) = (Team::without_backend(), pbkdf2("a", PASSPHRASE));
    team.ok(APPLY_SECRET);
    team.encrypt(&old, BOTH);
    team.fails(APPLY, "it is not encrypted");
    team.encrypt(&old, FROM_PLAIN);
    team.ok(APPLY_SECRET);
    team.assert_nothing_is_plain();
    assert!(team.ok("plan -out=saved").contains("The saved plan is not encrypted"));

    let new = pbkdf2("b", "passphrase = \"another horse battery\"");
    let fallback = "fallback { method = method.aes_gcm.a }";
    team.encrypt(&(old + &new), &format!("state {{\nmethod = method.aes_gcm.b\n{fallback}\n}}"));
    team.ok(APPLY_SECRET);
    let to_plain = "method \"unencrypted\" \"u\" {}
        state {\n method = method.unencrypted.u\n fallback { method = method.aes_gcm.b }\n}";
    team.encrypt(&new, to_plain);
    team.ok("show terraform.tfstate.backup");
    team.ok(APPLY_SECRET);
    team.sandbox.remove("encryption.tf");
    assert_eq!(team.output(), "default-hush-hush");
}

#[test]
fn the_environment_completes_the_block_in_either_syntax() {
    let team = Team::without_backend();
    team.encrypt("", "state { enforced = true }");
    team.fails(APPLY, "has no method");
    let with = |line, text: &str| team.command(line).env("TF_ENCRYPTION", text);
    let alias = pbkdf2("a", &format!("{PASSPHRASE}\nencrypted_metadata_alias = \"ours\""));
    let lifted = format!("{alias}{}", FROM_PLAIN.replace("state {", "state {\nenforced = false"));
    fails(with(APPLY, &lifted), "Encryption is enforced");
    succeeds(with(APPLY_SECRET, &(alias + BOTH)));
    team.assert_nothing_is_plain();
    let json = r#"{
        "key_provider": {"pbkdf2": {"b": {
            "passphrase": "correct horse battery", "encrypted_metadata_alias": "ours"}}},
        "method": {"aes_gcm": {"b": {"keys": "${key_provider.pbkdf2.b}"}}},
        "state": {"method": "method.aes_gcm.b"}}"#;
    assert_eq!(succeeds(with("output -raw o", json)), "default-hush-hush");
}

#[test]
fn a_failed_upload_leaves_an_encrypted_journal_and_state() {
    let team = Team::without_backend();
    let kms = team.kms("a");
    team.encrypt(&kms, BOTH);
    team.use_bucket("");
    team.ok("init");
    team.kms_requests();
    team.server.inject(|_, request| {
        let url = request.uri().to_string();
        (url.contains("/upload/") && url.contains(".tfstate")).then_some(403)
    });
    team.fails(APPLY_SECRET, "errored.tfstate");
    assert_eq!(team.kms_requests(), ["decrypt", "encrypt"]);
    assert_eq!(team.sandbox.files_holding("terrane journal 2\n").len(), 1);
    team.assert_nothing_is_plain();

    // The state opens and the journal does not.
    let mut decrypted = 0;
    team.server.inject(move |_, request| {
        decrypted += usize::from(request.uri().path().ends_with(":decrypt"));
        (decrypted == 2 && request.uri().path().contains(KMS_HOST)).then_some(403)
    });
    team.fails("plan", "Cloud KMS did not decrypt");
    team.server.inject(|_, _| None);
    assert!(team.ok("plan").contains("Recovered from an interrupted apply"));
    team.ok("state push errored.tfstate");
    assert_eq!(team.output(), "default-hush-hush");
    assert!(!team.server.storage.read(STATE).unwrap().contains("hush-hush"));
}

#[test]
fn a_key_that_cannot_be_had_stops_an_apply_before_it_starts() {
    let team = Team::without_backend();
    team.encrypt(&team.kms("a").replace("cryptoKeys/k", "cryptoKeys/absent"), BOTH);
    team.fails(APPLY, "Cloud KMS did not encrypt");
    team.encrypt("", "");
    assert!(team.ok("plan").contains("1 to add") && team.sandbox.read(LOCAL_STATE).is_none());
}

#[test]
fn remote_states_have_keys_of_their_own() {
    let team = Team::without_backend();
    let right = pbkdf2("a", PASSPHRASE);
    team.encrypt(&right, BOTH);
    team.ok("apply -auto-approve -state=other.tfstate");
    let reader = r#"
        data "terraform_remote_state" "r" {
          backend = "local"
          config  = { path = "other.tfstate" }
        }
        output "o" { value = data.terraform_remote_state.r.outputs.o }"#;
    team.sandbox.write("main.tf", reader);
    team.fails("plan", "it is encrypted");
    let keys = right + &pbkdf2("b", PASSPHRASE);
    let sources = |blocks: &str| format!("remote_state_data_sources {{\n{blocks}\n}}");
    let named = "default { method = method.aes_gcm.b }
                 remote_state_data_source \"r\" { method = method.aes_gcm.a }";
    for blocks in ["default { method = method.aes_gcm.a }", named] {
        team.encrypt(&keys, &sources(blocks));
        assert!(team.ok("plan").contains("default-one"));
    }
    assert!(team.ok("plan -local -given=other.tfstate").contains("default-one"));
    team.ok("check -from-state=other.tfstate -given=other.tfstate");
}

#[test]
fn a_rehearsal_asks_cloud_kms_only_for_the_real_state() {
    let team = Team::without_backend();
    team.encrypt(&pbkdf2("a", PASSPHRASE), BOTH);
    team.ok(&format!("{APPLY_SECRET} -local"));
    team.assert_nothing_is_plain();
    team.sandbox.remove(".terrane/terraform.tfstate");

    team.encrypt(&team.kms("a"), BOTH);
    team.ok(APPLY);
    assert_eq!(team.kms_requests(), ["encrypt"]);
    assert!(team.ok("plan -local -out=saved").contains("The rehearsal is not encrypted"));
    for line in ["show saved", "apply -local saved", "check"] {
        team.ok(line);
    }
    team.fails("check -given=terraform.tfstate", "a rehearsal does not ask Cloud KMS");
    assert!(team.server.take_requests().is_empty());
    team.ok("check -from-state");
    assert_eq!(team.kms_requests(), ["decrypt"]);
}
