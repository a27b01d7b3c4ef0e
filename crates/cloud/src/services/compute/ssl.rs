//! SSL certificates and SSL policies.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::balancing::{check_global_allowed, check_location, twin};
use super::{DESCRIPTION, FINGERPRINT, NAME, kind};
use crate::fields::{items, text, unset};
use crate::kind::{Draft, Kind};
use crate::listing::LIST;
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{Checked, Choice, Known, List};
use crate::schema::{UNLIMITED, field};
use crate::store::View;

pub static CERTIFICATE: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("type", Known).default("SELF_MANAGED"),
        field("managed.domains", List(&Checked(check_domain), 100)).required(),
    ],
    methods: &[CREATE, GET, LIST, DELETE],
    rules: certificate_rules,
    ..kind("SslCertificate", "projects/*/global/sslCertificates")
};

pub static REGION_CERTIFICATE: Kind =
    twin(&CERTIFICATE, "projects/*/regions/*/sslCertificates", "compute.regionSslCertificates");

pub static SSL_POLICY: Kind = Kind {
    fields: &[
        NAME,
        DESCRIPTION,
        field("profile", Known).default("COMPATIBLE"),
        field("minTlsVersion", Known).default("TLS_1_0"),
        field("customFeatures", List(&Choice(&CIPHERS), UNLIMITED)),
    ],
    methods: &[CREATE, GET, LIST, MERGE_PATCH, DELETE],
    lock: FINGERPRINT,
    rules: policy_rules,
    ..kind("SslPolicy", "projects/*/global/sslPolicies")
};

pub static REGION_SSL_POLICY: Kind =
    twin(&SSL_POLICY, "projects/*/regions/*/sslPolicies", "compute.regionSslPolicies");

/// Strongest first: each profile enables the start of the list.
const CIPHERS: [&str; 15] = [
    "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
    "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA",
    "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA",
    "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA",
    "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA",
    "TLS_RSA_WITH_AES_128_GCM_SHA256",
    "TLS_RSA_WITH_AES_256_GCM_SHA384",
    "TLS_RSA_WITH_AES_128_CBC_SHA",
    "TLS_RSA_WITH_AES_256_CBC_SHA",
    "TLS_RSA_WITH_3DES_EDE_CBC_SHA",
];

fn check_domain(domain: &str) -> std::result::Result<(), &'static str> {
    if domain.contains('*') { Err("Wildcard domains not supported.") } else { Ok(()) }
}

fn certificate_rules(view: &View, draft: &mut Draft) -> Result<()> {
    // The key leaves the body before anything can refuse, since a load stores what is refused.
    let mut own = unset(&mut draft.body, "selfManaged").unwrap_or_default();
    let key = unset(&mut draft.body, "privateKey").or(unset(&mut own, "privateKey"));
    check_location(view, draft)?;
    if draft.body["type"] == "MANAGED" {
        if draft.has("region") || !draft.has("managed") {
            return draft.refuse("type", "A managed certificate is global, and lists its domains.");
        }
        let managed = &mut draft.body["managed"];
        let domains = items(&managed["domains"]).iter();
        managed["domainStatus"] = domains.map(|domain| (text(domain), "PROVISIONING")).collect();
        managed["status"] = "PROVISIONING".into();
        return Ok(());
    }
    check_global_allowed(view, draft, "compute.disableGlobalSelfManagedSslCertificate")?;
    let certificate = text(own.get("certificate").unwrap_or(&draft.body["certificate"])).to_owned();
    draft.body["selfManaged"] = json!({"certificate": certificate});
    draft.body["certificate"] = certificate.as_str().into();
    check_pair(&certificate, text(&key.unwrap_or_default()))
}

/// These refusals never quote what they were given.
fn check_pair(certificate: &str, key: &str) -> Result<()> {
    let refuse = |why, reason| Err(Refusal::invalid(why).reason(reason));
    let first = certificate.split("-----BEGIN CERTIFICATE-----").nth(1);
    let encoded = first.and_then(|rest| rest.split_once("-----END CERTIFICATE-----"));
    let encoded = encoded.map(|(body, _)| body.split_whitespace().collect::<String>());
    let Some(Ok(certificate)) = encoded.map(|encoded| BASE64_STANDARD.decode(encoded)) else {
        return refuse(
            "The SSL certificate could not be parsed.",
            "sslCertificateCouldNotParseCert",
        );
    };
    if !key.contains("PRIVATE KEY-----") || key.contains("ENCRYPTED") {
        return refuse("The SSL key could not be parsed.", "sslCertificateCouldNotParseKey");
    }
    // A certificate holds its public key verbatim. A key that we cannot read may be one that
    // Google can.
    let public = rcgen::KeyPair::from_pem(key).map(|pair| pair.public_key_raw().to_vec());
    if public.is_ok_and(|public| !certificate.windows(public.len()).any(|part| part == public)) {
        return refuse("The SSL certificate and key do not match.", "sslCertificateKeyMismatch");
    }
    Ok(())
}

fn policy_rules(view: &View, draft: &mut Draft) -> Result<()> {
    check_location(view, draft)?;
    let (profile, version) = (text(&draft.body["profile"]), text(&draft.body["minTlsVersion"]));
    if (profile == "CUSTOM") != draft.has("customFeatures") {
        return draft.refuse("profile", "The CUSTOM profile, and no other, lists customFeatures.");
    }
    if version == "TLS_1_3" && profile != "RESTRICTED" {
        return draft.refuse("minTlsVersion", "TLS_1_3 requires the RESTRICTED profile.");
    }
    if profile == "FIPS_202205" && version != "TLS_1_2" {
        return draft.refuse("minTlsVersion", "The FIPS_202205 profile requires TLS_1_2.");
    }
    draft.body["enabledFeatures"] = match profile {
        "CUSTOM" => draft.body["customFeatures"].clone(),
        "FIPS_202205" => CIPHERS[..4].into(),
        "RESTRICTED" => CIPHERS[..6].into(),
        "MODERN" => CIPHERS[..10].into(),
        _ => CIPHERS[..].into(),
    };
    Ok(())
}
