//! Each mistake in the block is named and placed, and no passphrase is shown.

use super::*;

#[test]
fn mistakes_are_named_without_their_lines() {
    let team = Team::without_backend();
    let long = "passphrase = \"hush-hush-hush-hush\"";
    let with = |more: &str| key("pbkdf2", "a", &format!("{long}\n{more}"));
    let kms = |arguments| key("gcp_kms", "a", arguments);
    for (keys, words) in [
        (key("aws_kms", "a", ""), "no key_provider \"aws_kms\", only pbkdf2 and gcp_kms"),
        (key("pbkdf2", "a", "passphrase = \"hush-hush\""), "at least 16 characters"),
        (key("pbkdf2", "a", "passphrase = [\"hush-hush\"]"), "passphrase must be a string"),
        (key("pbkdf2", "a", "pasphrase = \"hush-hush\""), "Did you mean \"passphrase\"?"),
        (key("pbkdf2", "a", "passphrase = terraform_data.x.id"), "only locals and variables"),
        (key("pbkdf2", "a", "chain = key_provider.pbkdf2.a"), "is a circle"),
        (with("chain = key_provider.pbkdf2.a"), "unset when there is a chain"),
        (with("iterations = 1000"), "from 200000 to"),
        (with("key_length = 20"), "16, 24 or 32"),
        (with("hash_function = \"md5\""), "sha256 or sha512"),
        (with("") + &with(""), "Duplicate key_provider block"),
        (with("").replace("pbkdf2.a", "pbkdf2.b"), "no block key_provider \"pbkdf2\" \"b\""),
        (with("").replace("key_provider.pbkdf2.a", "1"), "key_provider.TYPE.NAME"),
        (kms("key_length = 32"), "kms_encryption_key must be projects/"),
        (kms("kms_encryption_key = \"projects/p/cryptoKeys/k\""), "key_length must be"),
    ] {
        team.encrypt(&keys, BOTH);
        let complaint = team.fails(APPLY, words);
        assert!(
            complaint.contains("At encryption.tf:") && !complaint.contains("hush"),
            "{complaint}"
        );
    }
    let broken = team.command("output").env("TF_ENCRYPTION", format!("{long} ["));
    assert!(!fails(broken, "At TF_ENCRYPTION:1").contains("hush"));
    assert_eq!(team.sandbox.read(LOCAL_STATE), None);
}
