//! A signed zone's keys. They follow from the zone, and sign nothing.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method as Verb;
use serde_json::{Value, json};
use sha2::{Digest, Sha256, Sha512};

use super::{kind, zones};
use crate::call::Call;
use crate::fields::{items, text};
use crate::kind::{Grade, Kind, Method};
use crate::names::stable_hash;
use crate::refusal::Result;
use crate::store::Tx;

pub static KEY: Kind = Kind {
    parent: Some(&zones::ZONE),
    grade: Grade::Stored,
    methods: &[
        Method::collection(Verb::GET, |tx, call| Ok(json!({"dnsKeys": keys(tx, call)?}))),
        Method::object(Verb::GET, "", |tx, call| {
            let key = keys(tx, call)?.into_iter().find(|key| key["id"] == call.id);
            key.ok_or_else(|| (call.kind.missing)(&call.id))
        }),
    ],
    ..kind("DnsKey", "projects/*/managedZones/*/dnsKeys")
};

fn keys(tx: &Tx, call: &Call) -> Result<Vec<Value>> {
    let (zone, _) = zones::within(tx, call)?;
    let specs = items(&zone.body["dnssecConfig"]["defaultKeySpecs"]);
    let key = |(id, spec): (usize, &Value)| {
        let seed = format!("{} {id} {}", zone.name, text(&spec["algorithm"]));
        let mut key = json!({
            "kind": "dns#dnsKey",
            "id": id.to_string(),
            "type": spec.get("keyType").unwrap_or(&"zoneSigning".into()),
            "algorithm": spec.get("algorithm").unwrap_or(&"rsasha256".into()),
            "keyLength": spec.get("keyLength").unwrap_or(&2048.into()),
            "keyTag": stable_hash(&seed) & 0xffff,
            "publicKey": BASE64_STANDARD.encode(Sha512::digest(&seed)),
            "creationTime": zone.body["creationTime"],
            "isActive": true,
        });
        if key["type"] == "keySigning" {
            let digest = format!("{:X}", Sha256::digest(&seed));
            key["digests"] = json!([{"type": "sha256", "digest": digest}]);
        }
        key
    };
    Ok(specs.iter().filter(|_| zones::is_signed(&zone.body)).enumerate().map(key).collect())
}
