use std::collections::BTreeSet;

use http::Method as Verb;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{API, ETAG, versions};
use crate::call::Call;
use crate::fields::{duration, entries, items, text, unset};
use crate::formats::{DURATION, TIME, is_word};
use crate::guards::{keys, org_policy, topics};
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::policy::{GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MASKED_PATCH};
use crate::schema::Type::{Checked, Ignored, Int, Known, List, Map, Object};
use crate::schema::field;
use crate::services::locations::Region;
use crate::store::View;

const HOUR: SignedDuration = SignedDuration::from_hours(1);
const DAY: SignedDuration = SignedDuration::from_hours(24);
const CENTURY: SignedDuration = SignedDuration::from_secs(3_153_600_000);
const MAX_ANNOTATION_BYTES: usize = 16 * 1024;

pub static SECRET: Kind = Kind {
    fields: &[
        field("replication", Known).required(),
        field("replication.userManaged.replicas", Known).required(),
        field("replication.userManaged.replicas.location", Checked(region)).required(),
        field("topics", List(&Object(&[field("name", Checked(topic)).required()]), 10)),
        field("expireTime", TIME),
        field("ttl", DURATION),
        field("rotation.nextRotationTime", TIME),
        field("rotation.rotationPeriod", DURATION),
        field("versionAliases", Map(&Int(1, i64::MAX), 50)),
        field("versionDestroyTtl", DURATION),
        field("secretType", Known).fixed(),
        field("tags", Ignored),
        field("name", Ignored),
        field("etag", Ignored),
    ],
    methods: &[
        CREATE,
        GET,
        LIST,
        MASKED_PATCH,
        DELETE,
        Method::object(Verb::POST, ":addVersion", versions::add)
            .needs("secretmanager.versions.add"),
        GET_POLICY,
        SET_POLICY,
    ],
    lock: ETAG,
    identify,
    rules,
    missing: |name| Refusal::not_found(format!("Secret [{name}] not found.")),
    duplicate: |name| Refusal::already_exists(format!("Secret [{name}] already exists.")),
    ..Kind::new(&API, "Secret", "projects/*/secrets")
};

fn identify(_: &View, call: &Call) -> Result<String> {
    let id = call.parameter("secretId").or(call.parameter("secret_id")).unwrap_or_default();
    if !is_word(id, 255, "-_") {
        let why = format!("The secret ID \"{id}\" must match [a-zA-Z0-9_-]{{1,255}}.");
        return Err(Refusal::invalid(why));
    }
    Ok(id.to_owned())
}

fn region(name: &str) -> std::result::Result<(), &'static str> {
    Region::named(name).map(drop).ok_or("Unknown location.")
}

fn topic(name: &str) -> std::result::Result<(), &'static str> {
    let is_topic = crate::router::matches("projects/*/topics", true, name);
    is_topic.then_some(()).ok_or("Must have the form projects/*/topics/*.")
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    check_replication(draft)?;
    check_metadata(draft)?;
    settle_expiry(view.now(), draft)?;
    check_rotation(view.now(), draft)?;
    let delay = duration(text(&draft.body["versionDestroyTtl"]));
    if delay.is_some_and(|delay| !(DAY..=DAY * 1000).contains(&delay)) {
        return draft.refuse("versionDestroyTtl", "Must be from 1 to 1000 days.");
    }
    check_aliases(view, draft)?;
    check_surroundings(view, draft)
}

/// The location of each replica, and its key.
fn replicas(secret: &Value) -> Vec<(&str, &str)> {
    let replication = &secret["replication"];
    let automatic = replication.get("automatic").into_iter();
    let replicas = automatic.chain(items(&replication["userManaged"]["replicas"]));
    (replicas.map(|replica| {
        let location = replica["location"].as_str().unwrap_or("global");
        (location, text(&replica["customerManagedEncryption"]["kmsKeyName"]))
    }))
    .collect()
}

/// Checks the locations, keys and topics that are new to the secret.
fn check_surroundings(view: &View, draft: &Draft) -> Result<()> {
    let old = draft.old.unwrap_or(&Value::Null);
    let known = replicas(old);
    for (location, key) in replicas(&draft.body).into_iter().filter(|new| !known.contains(new)) {
        if draft.old.is_none() {
            org_policy::require_location(view, draft.project, location)?;
        }
        keys::require_usable(view, draft.project, API.host, key, location)?;
    }
    for topic in items(&draft.body["topics"]).iter().filter(|t| !items(&old["topics"]).contains(t))
    {
        if let Some(why) = topics::obstacle(view, draft.project, API.host, text(&topic["name"]))? {
            return Err(Refusal::precondition(why));
        }
    }
    Ok(())
}

fn check_replication(draft: &Draft) -> Result<()> {
    fn locations(secret: &Value) -> BTreeSet<&str> {
        replicas(secret).into_iter().map(|(location, _)| location).collect()
    }
    let replication = &draft.body["replication"];
    if replication["automatic"].is_null() == replication["userManaged"].is_null() {
        return draft
            .refuse("replication", "Exactly one of automatic and userManaged is required.");
    }
    // Only the keys may change.
    if draft.old.is_some_and(|old| locations(old) != locations(&draft.body)) {
        return draft.refuse("replication", "The replication policy cannot be changed.");
    }
    Ok(())
}

fn check_metadata(draft: &Draft) -> Result<()> {
    let mut bytes = 0;
    for (key, value) in entries(&draft.body["annotations"]) {
        if !is_word(key, 63, "-_.") || key.trim_matches(['-', '_', '.']) != key {
            let why = "An annotation's key holds at most 63 letters, digits, underscores, dashes \
                       and dots, and starts and ends with a letter or digit.";
            return Err(Refusal::field(format!("annotations.{key}"), value, why));
        }
        bytes += key.len() + text(value).len();
    }
    if bytes >= MAX_ANNOTATION_BYTES {
        return draft.refuse("annotations", "Must be smaller than 16 KiB in all.");
    }
    Ok(())
}

/// Whether the time at `pointer` is new and lies outside `soonest` to a century from now.
fn is_untimely(now: Timestamp, draft: &Draft, pointer: &str, soonest: SignedDuration) -> bool {
    let time = |body: &Value| body.pointer(pointer)?.as_str()?.parse::<Timestamp>().ok();
    time(&draft.body).is_some_and(|new| {
        Some(new) != draft.old.and_then(time)
            && !(soonest..=CENTURY).contains(&new.duration_since(now))
    })
}

/// A time to live is input only: it becomes a time of expiry.
fn settle_expiry(now: Timestamp, draft: &mut Draft) -> Result<()> {
    if draft.has("ttl") && draft.has("expireTime") && draft.old.is_none() {
        return draft.refuse("ttl", "Only one of ttl and expireTime may be set.");
    }
    if let Some(ttl) = unset(&mut draft.body, "ttl").and_then(|ttl| duration(text(&ttl))) {
        let expiry = now.checked_add(ttl).unwrap_or(Timestamp::MAX);
        draft.body["expireTime"] = expiry.to_string().into();
    }
    if is_untimely(now, draft, "/expireTime", SignedDuration::from_mins(1)) {
        return draft.refuse("expireTime", "Must be from 60 seconds to 100 years in the future.");
    }
    Ok(())
}

fn check_rotation(now: Timestamp, draft: &Draft) -> Result<()> {
    let rotation = &draft.body["rotation"];
    let period = duration(text(&rotation["rotationPeriod"]));
    let is_scheduled = !rotation["nextRotationTime"].is_null();
    let why = if period.is_some_and(|period| !(HOUR..=CENTURY).contains(&period)) {
        "The rotation period must be from 1 hour to 100 years."
    } else if period.is_some() && !is_scheduled {
        "A rotation period needs a next rotation time."
    } else if is_untimely(now, draft, "/rotation/nextRotationTime", SignedDuration::from_mins(5)) {
        "The next rotation must be from 5 minutes to 100 years in the future."
    } else if is_scheduled && !draft.has("topics") {
        "A secret that rotates needs a topic."
    } else {
        return Ok(());
    };
    draft.refuse("rotation", why)
}

fn check_aliases(view: &View, draft: &Draft) -> Result<()> {
    for (alias, version) in entries(&draft.body["versionAliases"]) {
        let refuse = |why| Err(Refusal::field(format!("versionAliases.{alias}"), version, why));
        if !is_word(alias, 63, "-_")
            || !alias.starts_with(char::is_alphabetic)
            || alias == "latest"
            || alias == "NEW"
        {
            return refuse(
                "An alias is a word that starts with a letter, other than latest and NEW.",
            );
        }
        if view.find(&format!("{}/versions/{}", draft.name, text(version)))?.is_none() {
            return refuse("Aliases cannot be assigned to versions that don't exist.");
        }
    }
    Ok(())
}
