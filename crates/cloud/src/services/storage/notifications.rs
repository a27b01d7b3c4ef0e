//! Notifications to Pub/Sub. They are checked and kept, and no message is sent.

use serde_json::Value;

use super::{API, BUCKET, invalid};
use crate::call::Call;
use crate::fields::{int, text};
use crate::guards::topics;
use crate::kind::{Draft, Kind};
use crate::listing::LIST;
use crate::names::{is_number, last_segment, relative};
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET};
use crate::router;
use crate::schema::Type::{Choice, Known, List, Map, Text};
use crate::schema::{UNLIMITED, field};
use crate::store::View;

const MOST: usize = 100;
const EVENTS: &[&str] =
    &["OBJECT_FINALIZE", "OBJECT_METADATA_UPDATE", "OBJECT_DELETE", "OBJECT_ARCHIVE"];

pub static NOTIFICATION: Kind = Kind {
    parent: Some(&BUCKET),
    permissions: "storage.buckets",
    fields: &[
        field("topic", Known).required(),
        field("payload_format", Choice(&["JSON_API_V1", "NONE"])).default("JSON_API_V1"),
        field("event_types", List(&Choice(EVENTS), UNLIMITED)),
        field("custom_attributes", Map(&Text, 10)),
    ],
    methods: &[CREATE.needs("update"), GET, LIST.needs("get"), DELETE.needs("update")],
    identify,
    rules,
    missing: |_| Refusal::not_found("The requested resource was not found."),
    ..Kind::new(&API, "Notification", "b/*/notificationConfigs")
};

fn identify(view: &View, call: &Call) -> Result<String> {
    let (given, others) = (text(&call.body["id"]), view.members(&call.collection)?);
    if view.is_loading() && is_number(given) {
        return Ok(given.to_owned());
    }
    if others.len() >= MOST {
        return invalid(format!("A bucket can have at most {MOST} notifications."));
    }
    let last = others.iter().filter_map(|other| int(&other.body["id"])).max();
    Ok(last.unwrap_or_default().saturating_add(1).to_string())
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    let host = topics::PREFIX;
    let topic = format!("{host}{}", text(&draft.body["topic"]).trim_start_matches(host));
    let id = Value::from(last_segment(draft.name));
    (draft.body["id"], draft.body["etag"]) = (id.clone(), id);
    draft.body["kind"] = "storage#notification".into();
    draft.body["selfLink"] = API.link(draft.name).into();
    draft.body["topic"] = topic.as_str().into();
    if !router::matches("projects/*/topics", true, relative(&topic)) {
        return invalid(format!("A topic has the form {host}projects/PROJECT/topics/TOPIC."));
    }
    let obstacle = topics::obstacle(view, draft.project, API.host, relative(&topic))?;
    obstacle.map_or(Ok(()), |why| Err(Refusal::forbidden(why)))
}
