//! OpenPGP signatures on a release's list of checksums.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};
use pgp::packet::SignatureType;
use pgp::types::KeyDetails;

use crate::Result;

/// The ID of the key that made the signature, itself or through a subkey. A key's expiry is not
/// looked at, because releases outlive the keys that signed them.
pub fn verify<'a>(
    document: &[u8],
    signature: &[u8],
    armored_keys: impl Iterator<Item = &'a str>,
) -> Result<String> {
    let signature = DetachedSignature::from_bytes(signature)
        .map_err(|_| "The signature on the checksums is not an OpenPGP signature.")?;
    // Other types of signature cover something else than the whole document.
    if !matches!(signature.signature.typ(), Some(SignatureType::Binary | SignatureType::Text)) {
        return Err("The signature on the checksums is not one of a document.".to_owned());
    }
    let keys = armored_keys.flat_map(SignedPublicKey::from_string_many);
    let made_it = |key: &SignedPublicKey| {
        let mut subkeys = key.public_subkeys.iter();
        key.details.revocation_signatures.is_empty()
            && (signature.verify(&key.primary_key, document).is_ok()
                || subkeys.any(|subkey| {
                    let mut types = subkey.signatures.iter().map(|binding| binding.typ());
                    signature.verify(&subkey.key, document).is_ok()
                        && subkey.verify_bindings(&key.primary_key).is_ok()
                        && !types.any(|kind| kind == Some(SignatureType::SubkeyRevocation))
                }))
    };
    let signer = keys.flat_map(|(keys, _)| keys.map_while(|key| key.ok())).find(made_it);
    signer.map(|key| key.legacy_key_id().to_string().to_uppercase()).ok_or_else(|| {
        "The checksums are not signed by any key that the registry gives for this provider."
            .to_owned()
    })
}
