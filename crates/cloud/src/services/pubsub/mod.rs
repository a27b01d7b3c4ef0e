//! Pub/Sub: topics, subscriptions and schemas. No message is published or delivered.

mod subscriptions;

use std::ops::RangeInclusive;

use http::Method as Verb;
use serde_json::Value;

use crate::call::Call;
use crate::fields::{duration, items, text, unset};
use crate::formats::{DURATION, is_word};
use crate::guards::{keys, org_policy};
use crate::kind::{Api, Draft, Kind, Method, Paging};
use crate::listing::LIST;
use crate::names::{last_segment, relative, stable_hash};
use crate::policy::{GET_POLICY, SET_POLICY};
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET, MASKED_PATCH};
use crate::schema::Type::{AnyLink, Known};
use crate::schema::field;
use crate::store::{Record, Tx, View};
use crate::update;
use subscriptions::SUBSCRIPTION;

const DAY: i64 = 24 * 60 * 60;
const RETENTION: RangeInclusive<i64> = 600..=31 * DAY;

pub static API: Api = Api {
    paging: Paging::sized(100, 1000),
    stamp: |_, draft| draft.body["name"] = relative(draft.name).into(),
    ..Api::new("pubsub.googleapis.com", &[&TOPIC, &SUBSCRIPTION, &SCHEMA])
};

/// The methods of topics and subscriptions, which are created by a PUT to their names.
const METHODS: &[Method] = &[
    Method::object(Verb::PUT, "", create).needs("create"),
    GET,
    LIST,
    MASKED_PATCH,
    DELETE,
    GET_POLICY,
    SET_POLICY,
];

const fn kind(name: &'static str, path: &'static str) -> Kind {
    Kind {
        methods: METHODS,
        render: |_, record| {
            unset(&mut record.body, "tags");
            Ok(())
        },
        missing: |name| {
            Refusal::not_found(format!("Resource not found (resource={}).", last_segment(name)))
        },
        duplicate: |name| {
            let id = last_segment(name);
            Refusal::already_exists(format!(
                "Resource already exists in the project (resource={id})."
            ))
        },
        ..Kind::new(&API, name, path)
    }
}

pub static TOPIC: Kind = Kind {
    fields: &[
        field("name", Known).output(),
        field("messageRetentionDuration", DURATION),
        field("schemaSettings.schema", AnyLink(&[&SCHEMA])).loose().required(),
    ],
    wrapper: Some("topic"),
    rules: topic_rules,
    before_delete: |tx, topic| orphan(tx, topic, &SUBSCRIPTION, "/topic", "_deleted-topic_"),
    ..kind("Topic", "projects/*/topics")
};

static SCHEMA: Kind = Kind {
    fields: &[field("name", Known).output(), field("definition", Known).required()],
    methods: &[
        CREATE,
        GET,
        LIST,
        DELETE,
        Method::object(Verb::POST, ":commit", commit),
        GET_POLICY,
        SET_POLICY,
    ],
    identify: |_, call| valid_id(call, call.required("schemaId")?),
    rules: schema_rules,
    before_delete: |tx, schema| {
        orphan(tx, schema, &TOPIC, "/schemaSettings/schema", "_deleted-schema_")
    },
    ..kind("Schema", "projects/*/schemas")
};

fn valid_id(call: &Call, id: &str) -> Result<String> {
    let is_valid = is_word(id, 255, "-_.~+%")
        && id.len() >= 3
        && id.starts_with(|first: char| first.is_ascii_alphabetic())
        && !id.starts_with("goog");
    is_valid.then(|| id.to_owned()).ok_or_else(|| {
        Refusal::invalid(format!(
            "Invalid resource name given (name={}/{id}). The last part must have 3 to 255 letters, \
             digits and marks of -_.~+%, start with a letter, and not start with goog.",
            relative(&call.collection)
        ))
    })
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    valid_id(call, &call.id)?;
    call.show(tx, resource::insert(tx, call.kind, &call.project, &call.name(), None, &call.body)?)
}

/// Puts `mark` at `pointer` in each object of `kind` that names there what is being deleted.
fn orphan(tx: &Tx, deleted: &Record, kind: &Kind, pointer: &str, mark: &str) -> Result<()> {
    for mut record in tx.referring(&deleted.name, &kind.full_name())? {
        let link = record.body.pointer_mut(pointer);
        if let Some(link) = link.filter(|link| **link == relative(&deleted.name)) {
            *link = mark.into();
            resource::put(tx, kind, &record.name, None, record.body)?;
        }
    }
    Ok(())
}

/// The seconds of the duration at `path`, if it is set, which must lie in `range`.
fn seconds(body: &Value, path: &str, range: RangeInclusive<i64>) -> Result<Option<i64>> {
    let value = path.split('.').fold(body, |value, name| &value[name]);
    match duration(text(value)).map(|length| length.as_secs()) {
        Some(seconds) if !range.contains(&seconds) => {
            let (least, most) = range.into_inner();
            let most =
                if most < i64::MAX { format!(" and at most {most}s") } else { String::new() };
            Err(Refusal::field(path, value, format!("It must be at least {least}s{most}.")))
        }
        seconds => Ok(seconds),
    }
}

fn topic_rules(view: &View, topic: &mut Draft) -> Result<()> {
    if topic.has("ingestionDataSourceSettings") {
        topic.body["state"] = "ACTIVE".into();
    }
    seconds(&topic.body, "messageRetentionDuration", RETENTION)?;
    if topic.changes("messageStoragePolicy") {
        for region in items(&topic.body["messageStoragePolicy"]["allowedPersistenceRegions"]) {
            org_policy::require_location(view, topic.project, text(region))?;
        }
    }
    if topic.changes("kmsKeyName") {
        keys::require_usable(view, topic.project, API.host, text(&topic.body["kmsKeyName"]), "")?;
    }
    Ok(())
}

fn schema_rules(view: &View, schema: &mut Draft) -> Result<()> {
    let definition = text(&schema.body["definition"]).to_owned();
    schema.body["revisionId"] = format!("{:08x}", stable_hash(&definition) >> 32).into();
    schema.body["revisionCreateTime"] = view.timestamp().into();
    match text(&schema.body["type"]) {
        "AVRO" if definition.parse::<Value>().is_err() => {
            schema.refuse("definition", "An Avro schema must be JSON.")
        }
        "AVRO" | "PROTOCOL_BUFFER" => Ok(()),
        _ => schema.refuse("type", "It must be AVRO or PROTOCOL_BUFFER."),
    }
}

/// Only the latest revision is kept.
fn commit(tx: &Tx, call: &Call) -> Result<Value> {
    const REQUEST: &[crate::schema::Field] = &[field("schema", Known).required()];
    // The official provider repeats the name in the body.
    let mut call = call.clone();
    unset(&mut call.body, "name");
    let mut revision = call.read(tx, "CommitSchemaRequest", REQUEST)?["schema"].take();
    unset(&mut revision, "name");
    resource::change(tx, &call, |schema| {
        update::merge(schema, revision);
        Ok(())
    })
}
