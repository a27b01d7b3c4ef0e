//! The metadata of objects, their versions, and what keeps them from being deleted.

use http::{Method as Verb, Response, StatusCode};
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::route::Reply;
use super::{API, ObjectCall, invalid, unmet};
use crate::cloud::json_response;
use crate::fields::{int, or_default, text, unset};
use crate::formats::{TIME, time};
use crate::kind::Kind;
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::schema::Type::{Choice, Known};
use crate::schema::{self, Field, Reader, field};
use crate::store::{Record, Tx, View};
use crate::{resource, router, update};

/// Parts the name of a noncurrent version from its generation. No object's name holds it.
pub const VERSION_MARK: char = '\n';
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub static OBJECT: Kind = Kind {
    permissions: "storage.objects",
    index: |_, object, index| index.holds.push(bucket_name(object)),
    render: |tx, object| {
        // The content is stored with the object, and only a download shows it.
        unset(&mut object.body, "content");
        let bucket = tx.peek(&bucket_name(&object.body))?;
        if let Some(end) = bucket.and_then(|bucket| retained_until(&bucket.body, &object.body)) {
            object.body["retentionExpirationTime"] = end.to_string().into();
        }
        Ok(())
    },
    ..Kind::new(&API, "Object", "b/*/o")
};

/// The metadata that a client may write.
static WRITABLE: &[Field] = &[
    field("cacheControl", Known),
    field("contentDisposition", Known),
    field("contentEncoding", Known),
    field("contentLanguage", Known),
    field("contentType", Known),
    field("contexts", Known),
    field("customTime", TIME),
    field("eventBasedHold", Known),
    field("metadata", Known),
    field("retention.mode", Choice(&["Locked", "Unlocked"])).required(),
    field("retention.retainUntilTime", TIME).required(),
    field("temporaryHold", Known),
];

fn writable() -> impl Iterator<Item = &'static Field> {
    let is_declared = |name| WRITABLE.iter().any(|own| own.name.split('.').next() == Some(name));
    API.fields(OBJECT.name, WRITABLE).iter().filter(move |field| is_declared(field.name))
}

/// The writable part of the metadata that a client sent.
pub fn read_metadata(view: &View, call: &ObjectCall, given: &Value) -> Result<Value> {
    let given = writable().filter_map(|f| Some((f.name, given.get(f.name)?.clone()))).collect();
    let reader = Reader { view, api: &API, project: &call.project };
    reader.object(API.fields(OBJECT.name, WRITABLE), &given, "")
}

fn bucket_name(object: &Value) -> String {
    API.full_name(&format!("b/{}", text(&object["bucket"])))
}

fn version_name(call: &ObjectCall, object: &str, generation: &str) -> String {
    call.name_of(&format!("{object}{VERSION_MARK}{generation}"))
}

/// When the bucket's retention policy lets go of an object.
fn retained_until(bucket: &Value, object: &Value) -> Option<Timestamp> {
    let period = SignedDuration::from_secs(int(&bucket["retentionPolicy"]["retentionPeriod"])?);
    time(&object["timeCreated"])?.checked_add(period).ok()
}

/// Holds an object, or the lack of one, to the request's preconditions. 0 stands for none.
pub fn check_preconditions(call: &ObjectCall, object: Option<&Record>) -> Result<()> {
    for (field, subject) in [("generation", "Generation"), ("metageneration", "Metageneration")] {
        let actual = object.map_or("0", |object| text(&object.body[field]));
        for (test, must_match) in [("Match", true), ("NotMatch", false)] {
            let named = call.number(&format!("if{subject}{test}"))?;
            if named.is_some_and(|named| (named.to_string() == actual) != must_match) {
                return Err(unmet());
            }
        }
    }
    Ok(())
}

/// The version that a call names, if the caller may do `verb` to it.
pub fn target(tx: &Tx, call: &ObjectCall, verb: &str) -> Result<Record> {
    call.require(tx, verb, &call.object)?;
    let mut found = tx.find(&call.name_of(&call.object))?;
    if let Some(wanted) = call.parameter("generation")
        && found.as_ref().is_none_or(|live| live.body["generation"] != wanted)
    {
        found = tx.find(&version_name(call, &call.object, wanted))?;
    }
    let object = found.filter(|found| found.body["name"] == *call.object).ok_or_else(|| {
        let bucket = last_segment(&call.bucket.name);
        Refusal::not_found(format!("No such object: {bucket}/{}", call.object))
    })?;
    check_preconditions(call, Some(&object))?;
    Ok(object)
}

pub fn get(tx: &Tx, call: &ObjectCall) -> Reply {
    Ok(json_response(&OBJECT.show(tx, target(tx, call, "get")?)?))
}

/// Stores a new or changed object under `name`, and gives its metadata.
pub fn save(tx: &Tx, call: &ObjectCall, name: &str, mut object: Value) -> Result<Value> {
    schema::complete(API.fields(OBJECT.name, WRITABLE), &mut object, "")?;
    if !object["retention"].is_null() && call.bucket.body["objectRetention"].is_null() {
        return invalid("The bucket does not have object retention enabled.");
    }
    let contexts = object.pointer_mut("/contexts/custom").and_then(Value::as_object_mut);
    for context in contexts.into_iter().flat_map(|contexts| contexts.values_mut()) {
        or_default(&mut context["createTime"], tx.timestamp());
        or_default(&mut context["updateTime"], tx.timestamp());
    }
    let [bucket, own, generation] = ["bucket", "name", "generation"].map(|f| text(&object[f]));
    let path = format!("storage/v1/b/{bucket}/o/{}", utf8_percent_encode(own, ESCAPED));
    let media = format!("https://{}/download/{path}?generation={generation}&alt=media", API.host);
    let id = format!("{bucket}/{own}/{generation}");
    (object["id"], object["mediaLink"]) = (id.into(), media.into());
    object["selfLink"] = format!("https://www.googleapis.com/{path}").into();
    let writes = int(&object["metageneration"]).unwrap_or_default() + 1;
    object["metageneration"] = writes.to_string().into();
    object["etag"] = (API.etag)(tx.next_id()).into();
    object["updated"] = tx.timestamp().into();
    Ok(OBJECT.show(tx, resource::put(tx, &OBJECT, name, None, object)?)?)
}

pub fn change(tx: &Tx, call: &ObjectCall) -> Reply {
    let Record { name, mut body, .. } = target(tx, call, "update")?;
    let input = read_metadata(tx, call, &router::parse_body(call.request.body())?)?;
    let was = body["retention"].clone();
    if call.request.method() == Verb::PUT {
        writable().for_each(|field| drop(unset(&mut body, field.name)));
    }
    update::merge(&mut body, input);
    let (is, until) = (&body["retention"], |retention: &Value| time(&retention["retainUntilTime"]));
    let is_weakened =
        until(&was) > Some(tx.now()) && (until(is) < until(&was) || is["mode"] != was["mode"]);
    if is_weakened && (was["mode"] == "Locked" || !call.is_on("overrideUnlockedRetention")) {
        return Err(Refusal::forbidden("The object's retention cannot be reduced or removed."));
    }
    Ok(json_response(&save(tx, call, &name, body)?))
}

pub fn delete(tx: &Tx, call: &ObjectCall) -> Reply {
    retire(tx, call, target(tx, call, "delete")?, call.parameter("generation").is_none())?;
    let mut response = Response::default();
    *response.status_mut() = StatusCode::NO_CONTENT;
    Ok(response)
}

/// Deletes an object. With `may_archive`, a bucket that has versions keeps it as a noncurrent one.
pub fn retire(tx: &Tx, call: &ObjectCall, object: Record, may_archive: bool) -> Result<()> {
    let Record { name, mut body, .. } = object;
    let archives = may_archive && call.bucket.body["versioning"]["enabled"] == true;
    let shown = format!("{}/{}", text(&body["bucket"]), text(&body["name"]));
    for (hold, sort) in [("temporaryHold", "Temporary"), ("eventBasedHold", "Event-Based")] {
        if body[hold] == true {
            return Err(Refusal::forbidden(format!(
                "Object '{shown}' is under active {sort} hold and cannot be deleted, overwritten \
                 or archived until hold is removed."
            )));
        }
    }
    let own = time(&body["retention"]["retainUntilTime"]);
    if let Some(end) = retained_until(&call.bucket.body, &body).max(own)
        && end > tx.now()
        && !archives
    {
        return Err(Refusal::forbidden(format!(
            "Object '{shown}' is subject to bucket's retention policy or object retention and \
             cannot be deleted or overwritten until {end}"
        ))
        .reason("retentionPolicyNotMet"));
    }
    tx.delete(&name)?;
    if archives {
        body["timeDeleted"] = tx.timestamp().into();
        let name = version_name(call, text(&body["name"]), text(&body["generation"]));
        resource::put(tx, &OBJECT, &name, None, body)?;
    }
    Ok(())
}
