//! Managed zones.

use http::Method as Verb;
use serde_json::{Value, json};

use super::{
    DESCRIPTION, identify, invalid, kind, network, poll, records, rival, syntax, timestamp,
};
use crate::call::Call;
use crate::fields::{items, or_default, text, unset};
use crate::kind::{Draft, Grade, Kind, Method};
use crate::listing::{self, LIST};
use crate::names::{collection_of, last_segment, relative, stable_hash};
use crate::policy::{POST_GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH, PUT};
use crate::schema::Type::{Checked, Known};
use crate::schema::field;
use crate::store::{Index, Record, Tx, View};

const VISIBLE_FROM: &str = "privateVisibilityConfig";

pub static ZONE: Kind = Kind {
    fields: &[
        field("name", Known).fixed(),
        DESCRIPTION,
        field("dnsName", Known).required().fixed(),
        field("visibility", Known).default("public").fixed(),
        field("id", Known).output(),
        field("creationTime", Known).output(),
        field("nameServers", Known).output(),
        field("cloudLoggingConfig", Known).default("{}"),
        field("cloudLoggingConfig.kind", Known).default("dns#managedZoneCloudLoggingConfig"),
        field("dnssecConfig.kind", Known).default("dns#managedZoneDnsSecConfig"),
        field("dnssecConfig.nonExistence", Known).default("nsec3"),
        field("dnssecConfig.defaultKeySpecs", Known).default(DEFAULT_KEYS),
        field("dnssecConfig.defaultKeySpecs.kind", Known).default("dns#dnsKeySpec"),
        field("forwardingConfig.targetNameServers.ipv4Address", Checked(syntax::check_ipv4)),
        network("privateVisibilityConfig.networks.networkUrl", "dns.networks.bindPrivateDNSZone"),
        network("peeringConfig.targetNetwork.networkUrl", "dns.networks.targetWithPeeringZone"),
    ],
    methods: &[
        CREATE,
        GET,
        Method::collection(Verb::GET, list),
        PUT,
        MERGE_PATCH,
        DELETE,
        POST_GET_POLICY,
        SET_POLICY,
    ],
    identify: |_, call| identify(call, "name"),
    rules,
    index,
    after_write: |tx, _, zone, old| match old {
        None => records::create_apex(tx, zone),
        Some(_) => Ok(()),
    },
    ..kind("ManagedZone", "projects/*/managedZones")
};

pub static OPERATION: Kind = Kind {
    parent: Some(&ZONE),
    grade: Grade::Stored,
    methods: &[Method::object(Verb::GET, "", poll).needs("")],
    ..kind("Operation", "projects/*/managedZones/*/operations")
};

const DEFAULT_KEYS: &str = r#"[
    {"keyType": "keySigning", "algorithm": "rsasha256", "keyLength": 2048},
    {"keyType": "zoneSigning", "algorithm": "rsasha256", "keyLength": 1024}
]"#;

/// The zone in whose collection a call lies, and the call with the zone's name in place of its id.
pub fn within(view: &View, call: &Call) -> Result<(Record, Call)> {
    let name = collection_of(&call.collection);
    let zone = view.find(name)?.ok_or_else(|| (ZONE.missing)(relative(name)))?;
    let collection = format!("{}/{}", zone.name, last_segment(&call.collection));
    Ok((zone, Call { collection, ..call.clone() }))
}

pub fn is_signed(zone: &Value) -> bool {
    ["on", "transfer"].contains(&text(&zone["dnssecConfig"]["state"]))
}

/// The field with which a zone leaves its answers to something else than its own records.
pub fn delegation(zone: &Value) -> impl Iterator<Item = &'static str> {
    ["forwardingConfig", "peeringConfig", "reverseLookupConfig", "serviceDirectoryConfig"]
        .into_iter()
        .filter(|field| !zone[field].is_null())
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let Some(domain) = call.parameter("dnsName") else { return (LIST.handler)(tx, call) };
    let zones = tx.members(&call.collection)?.into_iter();
    let zones = zones.filter(|zone| zone.body["dnsName"] == domain).map(|zone| call.show(tx, zone));
    listing::computed(call, zones.collect::<Result<Vec<_>>>()?.into_iter())
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    let zone = &mut draft.body;
    let (domain, is_private) = (text(&zone["dnsName"]).to_owned(), zone["visibility"] == "private");
    let shard = char::from(b'a' + (stable_hash(&domain) % 5) as u8);
    let servers: Vec<_> = match is_private {
        true => vec!["ns-gcp-private.googledomains.com.".to_owned()],
        false => (1..=4).map(|n| format!("ns-cloud-{shard}{n}.googledomains.com.")).collect(),
    };
    or_default(&mut zone["nameServers"], servers);
    or_default(&mut zone["creationTime"], timestamp(view));
    if zone[VISIBLE_FROM] == json!({}) {
        unset(zone, VISIBLE_FROM);
    }
    let zone = &draft.body;
    let refuse = |field, why| Err(invalid(format!("managedZone.{field}"), &zone[field], why));
    if let Err(why) = syntax::check_name(&domain) {
        return refuse("dnsName", why);
    }
    if !is_private && domain.matches('.').count() < 2 {
        let why = format!("The DNS name '{domain}' is not available for a public zone.");
        return Err(Refusal::invalid(why).reason("managedZoneDnsNameNotAvailable"));
    }
    match delegation(zone).collect::<Vec<_>>()[..] {
        [field @ ("forwardingConfig" | "peeringConfig")] if !is_private => {
            return refuse(field, "Only a private zone can forward or peer.");
        }
        [_, field, ..] => return refuse(field, "A zone can be of only one type."),
        _ => {}
    }
    if is_private && is_signed(zone) {
        return refuse("dnssecConfig", "DNSSEC is for public zones only.");
    }
    let keeps = |old: &Value, field| old["dnssecConfig"][field] == zone["dnssecConfig"][field];
    if let Some(old) = draft.old.filter(|old| is_signed(old) && is_signed(zone))
        && !(keeps(old, "defaultKeySpecs") && keeps(old, "nonExistence"))
    {
        return refuse("dnssecConfig", "Its keys can be changed only while the state is off.");
    }
    match rival(view, draft, bindings(zone))? {
        None => Ok(()),
        Some(other) => Err(Refusal::precondition(format!(
            "The DNS name '{domain}' is already being used on the same network by '{}'.",
            relative(&other.name)
        ))
        .reason("dnsNameInUse")),
    }
}

/// A network sees one zone of each DNS name.
fn bindings(zone: &Value) -> Vec<String> {
    let networks = items(&zone[VISIBLE_FROM]["networks"]).iter();
    let domain = text(&zone["dnsName"]).to_lowercase();
    (networks.filter(|_| zone["visibility"] == "private"))
        .map(|network| format!("zone {domain} {}", text(&network["networkUrl"])))
        .collect()
}

fn index(name: &str, zone: &Value, index: &mut Index) {
    index.aliases.push(format!("{}/{}", collection_of(name), text(&zone["id"])));
    index.mentions.extend(bindings(zone));
}
