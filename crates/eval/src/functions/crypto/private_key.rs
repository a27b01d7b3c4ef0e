//! Reads unencrypted RSA private keys in PEM: PKCS #1, PKCS #8 and OpenSSH's own form.

use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use rsa::{BoxedUint, PrivateKey};

use crate::functions::encoding::decode_base64;

/// The first key in `pem`. Text around it and the length of its lines do not matter.
pub(super) fn parse(pem: &str) -> Option<PrivateKey> {
    let (label, rest) = pem.split_once("-----BEGIN ")?.1.split_once("-----")?;
    let (body, _) = rest.split_once("-----END ")?;
    let bytes = decode_base64(&body.replace([' ', '\t'], ""))?;
    match label {
        "RSA PRIVATE KEY" => PrivateKey::from_pkcs1_der(&bytes).ok(),
        "PRIVATE KEY" => PrivateKey::from_pkcs8_der(&bytes).ok(),
        "OPENSSH PRIVATE KEY" => openssh(&bytes),
        _ => None,
    }
}

/// The layout is that of `PROTOCOL.key` in OpenSSH.
fn openssh(bytes: &[u8]) -> Option<PrivateKey> {
    let ([cipher, _kdf, _options], rest) = fields(bytes.strip_prefix(b"openssh-key-v1\0")?)?;
    let ([_public, private], _) = fields(rest.strip_prefix(&1u32.to_be_bytes())?)?;
    let after_check_numbers = private.get(8..)?;
    let ([kind, n, e, d, _coefficient, p, q], _) = fields(after_check_numbers)?;
    if cipher != b"none" || kind != b"ssh-rsa" {
        return None;
    }
    let [n, e, d, p, q] = [n, e, d, p, q]
        .map(|bytes| BoxedUint::from_be_slice_vartime(bytes.strip_prefix(&[0]).unwrap_or(bytes)));
    PrivateKey::from_components(n, e, d, vec![p, q]).ok()
}

/// Splits off `N` fields that each start with their length.
fn fields<const N: usize>(mut rest: &[u8]) -> Option<([&[u8]; N], &[u8])> {
    let mut fields = [&[][..]; N];
    for field in &mut fields {
        let (length, after) = rest.split_first_chunk()?;
        (*field, rest) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    }
    Some((fields, rest))
}
