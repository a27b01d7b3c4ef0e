//! Each instance's certificate authority, and the client certificates that it signs.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use http::Method as Verb;
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use serde_json::{Value, json};

use super::instances::INSTANCE;
use super::{API, invalid, running};
use crate::call::Call;
use crate::fields::text;
use crate::formats::is_word;
use crate::kind::{Change, Kind, Method};
use crate::listing::LIST;
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, DELETE, GET};
use crate::store::{Tx, View};

const AUTHORITY: &str = "Google Cloud SQL Server CA";
const AUTHORITY_KEY: &str = "_authorityKey";
const LIFETIME: SignedDuration = SignedDuration::from_hours(3650 * 24);

pub static CERTIFICATE: Kind = Kind {
    parent: Some(&INSTANCE),
    permissions: "cloudsql.sslCerts",
    methods: &[Method::collection(Verb::POST, create), GET, LIST, DELETE],
    ..Kind::new(&API, "SslCert", "projects/*/instances/*/sslCerts")
};

fn failure(error: rcgen::Error) -> Refusal {
    Refusal::precondition(format!("The certificate cannot be made: {error}."))
}

fn subject(common_name: &str) -> CertificateParams {
    let mut subject = CertificateParams::default();
    subject.distinguished_name.push(DnType::CommonName, common_name);
    if common_name == AUTHORITY {
        subject.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    }
    subject
}

/// Describes a new certificate for `key`, signed with `authority`.
fn issue(
    view: &View,
    instance: &str,
    name: &str,
    key: &KeyPair,
    authority: &KeyPair,
) -> Result<Value> {
    let (serial, end) =
        (view.next_id(), view.now().checked_add(LIFETIME).unwrap_or(Timestamp::MAX));
    let mut request = subject(name);
    request.serial_number = Some(serial.into());
    [request.not_before, request.not_after] = [view.now(), end].map(|time| {
        let day = time.to_zoned(TimeZone::UTC);
        rcgen::date_time_ymd(
            day.year().into(),
            day.month().unsigned_abs(),
            day.day().unsigned_abs(),
        )
    });
    let issuer = Issuer::new(subject(AUTHORITY), authority);
    let certificate = request.signed_by(key, &issuer).map_err(failure)?;
    let fingerprint = digest(&SHA1_FOR_LEGACY_USE_ONLY, certificate.der());
    Ok(json!({
        "kind": "sql#sslCert",
        "instance": instance,
        "commonName": name,
        "cert": certificate.pem(),
        "certSerialNumber": serial.to_string(),
        "sha1Fingerprint": fingerprint.as_ref().iter().map(|b| format!("{b:02x}")).collect::<String>(),
        "createTime": view.timestamp(),
        "expirationTime": end.to_string(),
    }))
}

pub fn found_authority(view: &View, id: &str, instance: &mut Value) -> Result<()> {
    let key = KeyPair::generate().map_err(failure)?;
    instance["serverCaCert"] = issue(view, id, AUTHORITY, &key, &key)?;
    instance[AUTHORITY_KEY] = key.serialize_pem().into();
    Ok(())
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let (instance, common_name) = (running(tx, call)?, text(&call.body["commonName"]));
    if common_name.is_empty() {
        return invalid("A certificate needs a common name.");
    }
    // An instance has few certificates.
    if tx.members(&call.collection)?.iter().any(|other| other.body["commonName"] == common_name) {
        return invalid(format!("A certificate named {common_name} already exists."));
    }
    let authority = KeyPair::from_pem(text(&instance.body[AUTHORITY_KEY])).map_err(failure)?;
    let key = KeyPair::generate().map_err(failure)?;
    let mut body = issue(tx, last_segment(&instance.name), common_name, &key, &authority)?;
    if tx.is_loading() && is_word(text(&call.body["sha1Fingerprint"]), 64, "") {
        crate::update::merge(&mut body, call.read(tx, CERTIFICATE.name, &[])?);
    }
    let name = format!("{}/{}", call.collection, text(&body["sha1Fingerprint"]));
    body["selfLink"] = API.link(&name).into();
    let certificate = resource::put(tx, &CERTIFICATE, &name, Some(&instance.name), body)?;
    Ok(json!({
        "kind": "sql#sslCertsInsert",
        "clientCert": {"certInfo": certificate.body, "certPrivateKey": key.serialize_pem()},
        "serverCaCert": instance.body["serverCaCert"],
        "operation": (API.answer)(tx, call, Change::Created, certificate.clone())?,
    }))
}
