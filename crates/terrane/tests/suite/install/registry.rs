//! A registry of providers and modules, under the namespace `acme`.

use std::collections::HashMap;
use std::io::{Cursor, Write};
use std::ops::Deref;
use std::sync::LazyLock;

use pgp::composed::{DetachedSignature, KeyType, SecretKeyParamsBuilder, SignedSecretKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::ser::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use terrane_install::providers::Platform;
use zip::write::SimpleFileOptions;

use super::server::{Reply, Server};

pub const OTHER_PLATFORM: &str = "plan9_arm";
static KEY: LazyLock<SignedSecretKey> = LazyLock::new(new_key);

pub fn new_key() -> SignedSecretKey {
    let mut params = SecretKeyParamsBuilder::default();
    params
        .key_type(KeyType::Ed25519Legacy)
        .can_certify(true)
        .can_sign(true)
        .primary_user_id("Test".into());
    params.build().unwrap().generate(rand::thread_rng()).unwrap()
}

pub fn sign(key: &SignedSecretKey, text: &str) -> Vec<u8> {
    let (random, hash) = (rand::thread_rng(), HashAlgorithm::Sha256);
    let signature = DetachedSignature::sign_binary_data(
        random,
        &key.primary_key,
        &"".into(),
        hash,
        text.as_bytes(),
    );
    signature.unwrap().to_bytes().unwrap()
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub fn zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, content) in files {
        zip.start_file(name, options.unix_permissions(0o755)).unwrap();
        zip.write_all(content.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A provider's package, with a program that differs by version and platform and is never run.
pub fn package(name: &str, version: &str, platform: &str) -> Vec<u8> {
    zip(&[(&format!("terraform-provider-{name}_v{version}"), platform), ("docs/LICENSE", "text")])
}

pub struct Registry {
    server: Server,
    versions: HashMap<String, Vec<Value>>,
}

impl Deref for Registry {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Registry {
    pub fn start() -> Registry {
        let server = Server::start();
        let services = json!({ "providers.v1": "/providers/", "modules.v1": "/modules/" });
        server.serve("/.well-known/terraform.json", Reply::json(services));
        Registry { server, versions: HashMap::new() }
    }

    pub fn provider(&mut self, name: &str, version: &str) -> String {
        self.provider_from(name, version, package(name, version, &Platform::current().to_string()))
    }

    /// Publishes `archive` for this platform, and another for [`OTHER_PLATFORM`], at
    /// `/files/NAME/VERSION/`. Returns the list of checksums, which is `sums` there.
    pub fn provider_from(&mut self, name: &str, version: &str, archive: Vec<u8>) -> String {
        let files = format!("/files/{name}/{version}");
        let other = (OTHER_PLATFORM.to_owned(), package(name, version, OTHER_PLATFORM));
        let mut sums = format!("{}  manifest.json\n", sha256(version.as_bytes()));
        for (platform, archive) in [(Platform::current().to_string(), archive), other] {
            let (os, arch) = platform.split_once('_').unwrap();
            let (filename, shasum) =
                (format!("terraform-provider-{name}_{version}_{platform}.zip"), sha256(&archive));
            sums += &format!("{shasum}  {filename}\n");
            let key = KEY.to_public_key().to_armored_string(None.into()).unwrap();
            let download = json!({
                "protocols": ["5.0"], "os": os, "arch": arch, "filename": filename, "shasum": shasum,
                "download_url": self.url(&format!("{files}/{platform}.zip")),
                "shasums_url": format!("{files}/sums"),
                "shasums_signature_url": format!("{files}/sums.sig"),
                "signing_keys": { "gpg_public_keys": [{ "ascii_armor": key }] },
            });
            self.serve(
                &format!("/providers/acme/{name}/{version}/download/{os}/{arch}"),
                Reply::json(download),
            );
            self.serve(&format!("{files}/{platform}.zip"), Reply::ok(archive));
        }
        self.serve(&format!("{files}/sums"), Reply::ok(&*sums));
        self.serve(&format!("{files}/sums.sig"), Reply::ok(sign(&KEY, &sums)));
        let versions = self.add_version(name, version);
        self.serve(&format!("/providers/acme/{name}/versions"), Reply::json(versions));
        sums
    }

    /// Publishes `acme/NAME/google`, whose package has these files inside one folder.
    pub fn module(&mut self, name: &str, version: &str, files: &[(&str, &str)]) {
        let names: Vec<_> =
            files.iter().map(|(file, _)| format!("{name}-{version}/{file}")).collect();
        let files: Vec<_> =
            names.iter().zip(files).map(|(name, (_, text))| (&**name, text)).collect();
        let (base, archive) =
            (format!("/modules/acme/{name}/google"), format!("/files/{name}/{version}/package"));
        self.serve(&archive, Reply::ok(zip(&files)));
        let pointer = Reply::status(204)
            .header("X-Terraform-Get", &format!("{archive}//{name}-{version}?archive=zip"));
        self.serve(&format!("{base}/{version}/download"), pointer);
        let versions = self.add_version(&base, version);
        self.serve(&format!("{base}/versions"), Reply::json(json!({ "modules": [versions] })));
    }

    fn add_version(&mut self, key: &str, version: &str) -> Value {
        let versions = self.versions.entry(key.to_owned()).or_default();
        versions.push(json!({ "version": version, "protocols": ["5.0"] }));
        json!({ "versions": versions })
    }
}
