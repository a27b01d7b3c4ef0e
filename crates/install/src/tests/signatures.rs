use base64::prelude::{BASE64_STANDARD, Engine};

use crate::providers::signature::verify;

/// GnuPG made both: an RSA key that expired in 2020, and its subkey's signature on `checksums\n`.
#[test]
fn a_subkey_signs_for_its_expired_key() {
    let key = include_str!("fixtures/key.asc");
    let signature = BASE64_STANDARD.decode(include_str!("fixtures/signature.base64")).unwrap();
    let signer = |document: &[u8]| verify(document, &signature, ["not a key", key].into_iter());
    assert_eq!(signer(b"checksums\n").unwrap(), "12D8CB15A2374AA3");
    assert!(signer(b"others\n").unwrap_err().contains("not signed by any key"));
}
