//! Each cluster's own certificate authority. Its key signs at creation, and is not kept.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use serde_json::{Value, json};

use super::endpoints;
use crate::fields::text;
use crate::kind::Draft;
use crate::refusal::{Refusal, Result};
use crate::store::View;

const SERVER: &str = "_server";
const CLIENT_KEY: &str = "_clientKey";

/// What a cluster's endpoint shows in a TLS handshake, in DER.
pub struct ServerIdentity {
    pub certificate: Vec<u8>,
    /// In PKCS #8.
    pub key: Vec<u8>,
}

impl ServerIdentity {
    /// A loaded cluster has none: its endpoint is a real host, and its authority is Google's.
    pub(crate) fn of(cluster: &Value) -> Option<Self> {
        let part = |name| BASE64.decode(cluster[SERVER][name].as_str()?).ok();
        Some(Self { certificate: part("certificate")?, key: part("key")? })
    }
}

pub fn settle(view: &View, draft: &mut Draft) -> Result<()> {
    if draft.old.is_some() {
        return Ok(());
    }
    if !view.is_loading() {
        issue(&mut draft.body).map_err(|error| {
            Refusal::invalid(format!("The cluster's certificates cannot be made: {error}."))
        })?;
    }
    draft.body[CLIENT_KEY] = draft.body["masterAuth"]["clientKey"].take();
    Ok(())
}

/// Adds the one secret that a client is shown, and that no other reader of the store is.
pub fn reveal(stored: &Value, shown: &mut Value) {
    if let Some(key) = stored.get(CLIENT_KEY) {
        shown["masterAuth"]["clientKey"] = key.clone();
    }
}

fn issue(cluster: &mut Value) -> std::result::Result<(), rcgen::Error> {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, text(&cluster["id"]));
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;
    let leaf = |name: &str, hosts: Vec<String>, purpose| {
        let (mut params, key) = (CertificateParams::new(hosts)?, KeyPair::generate()?);
        params.distinguished_name.push(DnType::CommonName, name);
        params.extended_key_usages = vec![purpose];
        params.use_authority_key_identifier_extension = true;
        Ok::<_, rcgen::Error>((params.signed_by(&key, &authority)?, key))
    };

    let hosts = endpoints::addresses(cluster).map(str::to_owned).collect();
    let (certificate, key) = leaf("kube-apiserver", hosts, ExtendedKeyUsagePurpose::ServerAuth)?;
    cluster[SERVER] = json!({
        "certificate": BASE64.encode(certificate.der()),
        "key": BASE64.encode(key.serialized_der()),
    });
    let auth = &mut cluster["masterAuth"];
    auth["clusterCaCertificate"] = BASE64.encode(authority.pem()).into();
    if auth["clientCertificateConfig"]["issueClientCertificate"] == true {
        let (certificate, key) = leaf("client", Vec::new(), ExtendedKeyUsagePurpose::ClientAuth)?;
        auth["clientCertificate"] = BASE64.encode(certificate.pem()).into();
        auth["clientKey"] = BASE64.encode(key.serialize_pem()).into();
    }
    Ok(())
}
