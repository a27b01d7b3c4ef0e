//! Record sets, and the changes that add and delete several at once.

use std::collections::BTreeSet;

use http::Method as Verb;
use serde_json::{Value, json};

use super::zones::{self, ZONE};
use super::{invalid, kind, poll, start, syntax};
use crate::call::Call;
use crate::fields::{int, items, or_default, text};
use crate::guards::callers;
use crate::kind::{Kind, Method};
use crate::listing::LIST;
use crate::names::{collection_of, last_segment};
use crate::refusal::{Refusal, Result};
use crate::services::locations::Region;
use crate::store::{Index, Record, Tx};
use crate::{resource, update};

const APEX_TYPES: [&str; 2] = ["NS", "SOA"];
const PERMISSIONS: &str = "dns.resourceRecordSets";

/// A record set is stored under the id `NAME%2FTYPE`.
pub static RECORD_SET: Kind = Kind {
    permissions: PERMISSIONS,
    parent: Some(&ZONE),
    methods: &[Method::collection(Verb::GET, list), Method::collection(Verb::POST, create)],
    index,
    ..kind("ResourceRecordSet", "projects/*/managedZones/*/rrsets")
};

/// In a URL, the name and the type are two segments.
pub static NAMED_RECORD_SET: Kind = Kind {
    permissions: PERMISSIONS,
    methods: &[
        Method::object(Verb::GET, "", |tx, call| call.show(tx, named(tx, call)?.1)),
        Method::object(Verb::PATCH, "", patch),
        Method::object(Verb::DELETE, "", |tx, call| {
            let (zone, set) = named(tx, call)?;
            apply(tx, call, &zone, &[set.body], &[]).map(|_| json!({}))
        }),
    ],
    ..kind("ResourceRecordSet", "projects/*/managedZones/*/rrsets/*")
};

pub static CHANGE: Kind = Kind {
    parent: Some(&ZONE),
    methods: &[Method::collection(Verb::POST, change), Method::object(Verb::GET, "", poll)],
    ..kind("Change", "projects/*/managedZones/*/changes")
};

/// What the names of the record sets of one DNS name start with.
fn name_key(zone: &str, dns_name: &str) -> String {
    format!("{zone}/rrsets/{}%2F", dns_name.to_lowercase().replace('/', "%2F"))
}

fn stored_name(zone: &Record, set: &Value) -> String {
    name_key(&zone.name, text(&set["name"])) + &text(&set["type"]).replace('/', "%2F")
}

fn index(name: &str, set: &Value, index: &mut Index) {
    let zone = collection_of(collection_of(name));
    index.mentions.push(name_key(zone, text(&set["name"])));
    if set["_apex"].is_null() {
        index.holds.push(zone.to_owned());
    }
}

/// The NS and SOA records at the apex go with the zone. Any other keeps it from being deleted.
fn store(tx: &Tx, zone: &Record, mut set: Value) -> Result<Value> {
    set["kind"] = "dns#resourceRecordSet".into();
    let mut stored = set.clone();
    let owner = is_required(zone, &set).then_some(zone.name.as_str());
    if owner.is_some() {
        stored["_apex"] = true.into();
    }
    resource::put(tx, &RECORD_SET, &stored_name(zone, &set), owner, stored)?;
    Ok(set)
}

fn is_at_apex(zone: &Record, set: &Value) -> bool {
    text(&set["name"]).eq_ignore_ascii_case(text(&zone.body["dnsName"]))
}

fn is_required(zone: &Record, set: &Value) -> bool {
    is_at_apex(zone, set) && APEX_TYPES.contains(&text(&set["type"]))
}

pub fn create_apex(tx: &Tx, zone: &Record) -> Result<()> {
    let (name, servers) = (&zone.body["dnsName"], &zone.body["nameServers"]);
    let start =
        format!("{} cloud-dns-hostmaster.google.com. 1 21600 3600 259200 300", text(&servers[0]));
    for (record_type, data) in [("NS", servers.clone()), ("SOA", json!([start]))] {
        store(tx, zone, json!({"name": name, "type": record_type, "ttl": 21600, "rrdatas": data}))?;
    }
    Ok(())
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let (zone, call) = zones::within(tx, call)?;
    let wanted = call.parameter("type");
    let Some(name) = call.parameter("name") else {
        return match wanted {
            Some(_) => Err(Refusal::invalid("A type needs a name.").reason("required")),
            None => (LIST.handler)(tx, &call),
        };
    };
    let sets = tx.referring(&name_key(&zone.name, name), &RECORD_SET.full_name())?.into_iter();
    let sets = sets.filter(|set| wanted.is_none_or(|wanted| set.body["type"] == wanted));
    Ok(json!({"rrsets": sets.map(|set| call.show(tx, set)).collect::<Result<Vec<_>>>()?}))
}

/// The zone and the record set that a URL names.
fn named(tx: &Tx, call: &Call) -> Result<(Record, Record)> {
    let sets = Call { collection: collection_of(&call.collection).to_owned(), ..call.clone() };
    let (zone, _) = zones::within(tx, &sets)?;
    let name = last_segment(&call.collection).replace("%2F", "/");
    let set = tx.find(&stored_name(&zone, &json!({"name": name, "type": call.id})))?;
    Ok((zone, set.ok_or_else(|| (call.kind.missing)(&format!("{name} ({})", call.id)))?))
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let (zone, _) = zones::within(tx, call)?;
    let set = call.read(tx, RECORD_SET.name, &[])?;
    Ok(apply(tx, call, &zone, &[], &[set])?.remove(0))
}

fn patch(tx: &Tx, call: &Call) -> Result<Value> {
    let (zone, old) = named(tx, call)?;
    let old = call.show(tx, old)?;
    let given = call.read(tx, RECORD_SET.name, &[])?;
    let mut new = old.clone();
    if !given["rrdatas"].is_null() || !given["routingPolicy"].is_null() {
        new = json!({"name": old["name"], "type": old["type"], "ttl": old["ttl"]});
    }
    update::merge(&mut new, given);
    Ok(apply(tx, call, &zone, &[old], &[new])?.remove(0))
}

fn change(tx: &Tx, call: &Call) -> Result<Value> {
    let (zone, call) = zones::within(tx, call)?;
    let request = call.read(tx, CHANGE.name, &[])?;
    let (deletions, additions) = (items(&request["deletions"]), items(&request["additions"]));
    let verb = match (deletions, additions) {
        ([], []) => return Err(Refusal::invalid("The change is empty.").reason("required")),
        ([], _) => "create",
        (_, []) => "delete",
        _ => "update",
    };
    callers::require(tx, &RECORD_SET.permission(verb), &zone.name)?;
    let additions = apply(tx, &call, &zone, deletions, additions)?;
    let change = json!({"kind": "dns#change", "additions": additions, "deletions": deletions});
    start(tx, &call.collection, change)
}

/// Deletes and adds record sets, and gives the additions as they are stored.
fn apply(
    tx: &Tx,
    call: &Call,
    zone: &Record,
    deletions: &[Value],
    additions: &[Value],
) -> Result<Vec<Value>> {
    let path = |list, i| match call.kind.name {
        "Change" => format!("change.{list}[{i}]"),
        _ => "rrset".to_owned(),
    };
    let added: BTreeSet<_> = additions.iter().map(|set| stored_name(zone, set)).collect();
    for (i, set) in deletions.iter().enumerate() {
        let (path, name) = (path("deletions", i), stored_name(zone, set));
        check_deletion(tx, &name, &path, set)?;
        if is_required(zone, set) && !added.contains(&name) {
            return Err(broken_apex(&path, set));
        }
        tx.delete(&name)?;
    }
    let add = |(i, set): (usize, &Value)| {
        let mut set = set.clone();
        or_default(&mut set["ttl"], 0);
        if !tx.is_loading() {
            check_addition(tx, zone, &path("additions", i), &mut set)?;
        }
        store(tx, zone, set)
    };
    additions.iter().enumerate().map(add).collect()
}

fn label(path: &str, set: &Value) -> String {
    format!("'entity.{path}' named '{} ({})'", text(&set["name"]), text(&set["type"]))
}

fn broken_apex(path: &str, set: &Value) -> Refusal {
    Refusal::invalid(format!(
        "The resource record set 'entity.{path}' is invalid because a zone must contain exactly \
         one resource record set of type '{}' at the apex.",
        text(&set["type"])
    ))
    .reason("invalidZoneApex")
}

/// A deletion must say what the record set holds now.
fn check_deletion(tx: &Tx, name: &str, path: &str, set: &Value) -> Result<()> {
    let absent =
        || Refusal::not_found(format!("The resource {} does not exist.", label(path, set)));
    let stored = tx.find(name)?.ok_or_else(absent)?;
    let content = |set: &Value| {
        let read = |data| syntax::read_record(text(&set["type"]), text(data)).ok();
        let data: BTreeSet<_> = items(&set["rrdatas"]).iter().map(read).collect();
        (int(&set["ttl"]).unwrap_or_default(), data)
    };
    if content(set) != content(&stored.body) {
        return Err(Refusal::condition_not_met(format!(
            "Precondition not met for 'entity.{path}'"
        )));
    }
    Ok(())
}

fn check_addition(tx: &Tx, zone: &Record, path: &str, set: &mut Value) -> Result<()> {
    let data = check_set(path, set)?;
    if !data.is_empty() {
        set["rrdatas"] = data.into();
    }
    let (name, record_type) = (text(&set["name"]).to_lowercase(), text(&set["type"]));
    let domain = text(&zone.body["dnsName"]).to_lowercase();
    if !(name == domain || domain == "." || name.ends_with(&format!(".{domain}"))) {
        let why = format!("The name must lie within the zone's DNS name, '{domain}'.");
        return Err(invalid(format!("{path}.name"), &set["name"], why));
    }
    if let Some(field) = zones::delegation(&zone.body).find(|_| !is_required(zone, set)) {
        let why = format!("A zone with a {field} has no records of its own.");
        return Err(invalid(format!("{path}.name"), &set["name"], why));
    }
    if record_type == "SOA" && !is_at_apex(zone, set) {
        return Err(broken_apex(path, set));
    }
    if record_type == "NS" && name.starts_with("*.") {
        let why =
            format!("The resource record set 'entity.{path}' has the wrong type to be a wildcard.");
        return Err(Refusal::invalid(why).reason("wildcardNotAllowed"));
    }
    if tx.rival(&stored_name(zone, set))? {
        return Err(Refusal::already_exists(format!(
            "The resource {} already exists",
            label(path, set)
        )));
    }
    let neighbours = tx.referring(&name_key(&zone.name, &name), &RECORD_SET.full_name())?;
    let clashes = |other: &&Record| record_type == "CNAME" || other.body["type"] == "CNAME";
    if let Some(other) = neighbours.iter().find(clashes) {
        tx.find(&other.name)?;
        return Err(Refusal::invalid(format!(
            "The resource record set 'entity.{path}' is invalid because the DNS name '{name}' may \
             have either one CNAME resource record set or resource record sets of other types, \
             but not both."
        ))
        .reason("cnameResourceRecordSetConflict"));
    }
    Ok(())
}

/// Checks what a record set says, wherever it is, and gives its records as Google stores them.
pub fn check_set(path: &str, set: &Value) -> Result<Vec<String>> {
    let refuse = |field: &str, why| invalid(format!("{path}.{field}"), &set[field], why);
    let (record_type, policy) = (text(&set["type"]), &set["routingPolicy"]);
    syntax::check_name(text(&set["name"])).map_err(|why| refuse("name", why))?;
    if !syntax::TYPES.contains(&record_type) {
        return Err(refuse("type", "Not a type of record that Cloud DNS supports."));
    }
    if int(&set["ttl"]).is_some_and(i64::is_negative) {
        return Err(refuse("ttl", "Must not be negative."));
    }
    if set["rrdatas"].is_null() == policy.is_null() {
        return Err(refuse("rrdatas", "Exactly one of rrdatas and routingPolicy is required."));
    }
    let backup = &policy["primaryBackup"]["backupGeoTargets"];
    for (name, choices) in [("wrr", &policy["wrr"]), ("geo", &policy["geo"]), ("backup", backup)] {
        for (i, item) in items(&choices["items"]).iter().enumerate() {
            let path = format!("{path}.routingPolicy.{name}.items[{i}]");
            if name != "wrr" && Region::named(text(&item["location"])).is_none() {
                let why = "Must be a region of Google Cloud.";
                return Err(invalid(format!("{path}.location"), &item["location"], why));
            }
            read_records(&path, record_type, item)?;
        }
    }
    read_records(path, record_type, set)
}

fn read_records(path: &str, record_type: &str, holder: &Value) -> Result<Vec<String>> {
    let records = items(&holder["rrdatas"]);
    if records.len() > 1 && ["CNAME", "SOA"].contains(&record_type) {
        return Err(Refusal::invalid(format!(
            "The resource record set 'entity.{path}' is only permitted to have one record because \
             it is of type '{record_type}'."
        ))
        .reason("invalidRecordCount"));
    }
    let read = |(i, data)| {
        let refuse = |why| invalid(format!("{path}.rrdata[{i}]"), data, why);
        syntax::read_record(record_type, text(data)).map_err(refuse)
    };
    records.iter().enumerate().map(read).collect()
}
