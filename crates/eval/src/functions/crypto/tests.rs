//! Constant results were recorded from Terraform 1.15.5.

use std::convert::Infallible;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rsa::pkcs1::EncodeRsaPrivateKey;
use rsa::pkcs8::EncodePrivateKey;
use rsa::rand_core::{TryCryptoRng, TryRng};
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{BoxedUint, Pkcs1v15Encrypt, PrivateKey};

use crate::Clock;
use crate::testing::{TestScope, plan_time};

#[test]
fn hashes() {
    TestScope::new().check(&[
        (r#"md5("e\u0301")"#, r#""66ddcd97cfdeabb2f6fb8a999b4bc76f""#),
        (r#"sha1("a")"#, r#""86f7e437faa5a7fce15d1ddcb9eaeaea377667b8""#),
        (r#"substr(sha256("a"), 0, 16)"#, r#""ca978112ca1bbdca""#),
        (r#"substr(sha512("a"), 0, 16)"#, r#""1f40fc92da241694""#),
        (r#"base64sha256("a")"#, r#""ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs=""#),
        (r#"substr(base64sha512("a"), 0, 16)"#, r#""H0D8ktokFpR1CXnu""#),
        (r#"uuidv5("dns", "example.test")"#, r#""4a63a3ed-c1d1-5183-95b9-8491ccc69182""#),
        (
            r#"uuidv5("{01234567-89ab-cdef-0123-456789abcdef}", "a")"#,
            r#""909f97e7-e314-5ce7-a209-015fc101aaf3""#,
        ),
    ]);
    TestScope::new().check_errors(&[(r#"uuidv5("DNS", "a")"#, "dns, url, oid, x500 or a UUID")]);
}

#[test]
fn random_results_wait_for_apply() {
    let mut scope = TestScope::new();
    assert!(!scope.value("uuid()").is_known());
    assert!(!scope.value(r#"bcrypt("a")"#).is_known());
    scope.clock = Clock::Apply(plan_time());
    scope.check(&[
        ("[length(uuid()), uuid() == uuid()]", "[36, false]"),
        (r#"substr(bcrypt("a", 3), 0, 7)"#, r#""$2a$10$""#),
    ]);
    let hash = scope.value(r#"bcrypt(format("%72s", "a"), 4)"#);
    assert!(bcrypt::verify(format!("{:>72}", "a"), hash.as_str().unwrap()).unwrap());
    scope.check_errors(&[
        (r#"bcrypt("a", 32)"#, "at most 31"),
        (r#"bcrypt("a", 4, 4)"#, "only one cost"),
        (r#"bcrypt(format("%73s", "a"), 4)"#, "at most 72 bytes"),
    ]);
}

struct Seeded(fastrand::Rng);

impl TryRng for Seeded {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.0.u32(..))
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0.u64(..))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.fill(bytes);
        Ok(())
    }
}

impl TryCryptoRng for Seeded {}

fn openssh(key: &PrivateKey) -> Vec<u8> {
    let field = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let mut private = [vec![0; 8], field(b"ssh-rsa")].concat();
    let unread = BoxedUint::one();
    for number in [key.n().as_ref(), key.e(), key.d(), &unread, &key.primes()[0], &key.primes()[1]]
    {
        private.extend(field(&[&[0], &*number.to_be_bytes_trimmed_vartime()].concat()));
    }
    let unencrypted = [field(b"none"), field(b"none"), field(b"")].concat();
    [&b"openssh-key-v1\0"[..], &unencrypted, &[0, 0, 0, 1], &field(b""), &field(&private)].concat()
}

#[test]
fn decrypts_with_a_key_in_each_form() {
    let mut random = Seeded(fastrand::Rng::with_seed(1));
    let key = PrivateKey::new(&mut random, 1024).unwrap();
    let ciphertext =
        key.to_public_key().encrypt(&mut random, Pkcs1v15Encrypt, "é".as_bytes()).unwrap();
    for (label, bytes) in [
        ("RSA PRIVATE KEY", key.to_pkcs1_der().unwrap().as_bytes()),
        ("PRIVATE KEY", key.to_pkcs8_der().unwrap().as_bytes()),
        ("OPENSSH PRIVATE KEY", &openssh(&key)),
    ] {
        let pem =
            format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", STANDARD.encode(bytes));
        let scope = TestScope::new().with("key", &format!("{pem:?}"));
        scope.check(&[(
            &format!(r#"rsadecrypt("{}", key)"#, STANDARD.encode(&ciphertext)),
            r#""é""#,
        )]);
        scope.check_errors(&[
            (r#"rsadecrypt("YQ==", key)"#, "does not decrypt"),
            (r#"rsadecrypt("YQ==", substr(key, 1, -1))"#, "RSA private key"),
        ]);
    }
}
