use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::{Path, Value};

use super::{STORAGE, content};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements, found};
use crate::names::Pattern;
use crate::runtime::{Context, Declaration, Draft, Field, Incomplete, Lifecycle, Rest};
use crate::runtime::{field, may_delete, wire, with_deletion_policy};

/// What a new upload changes.
const OF_CONTENT: [&str; 5] = ["md5hash", "md5hexhash", "crc32c", "generation", "media_link"];
const PROTECTIONS: [&str; 4] = ["contexts", "event_based_hold", "retention", "temporary_hold"];

struct Object;

pub fn object() -> Declaration {
    let contexts = field("contexts").encode(keyed_contexts).decode(listed_contexts);
    Declaration::resource(Object)
        .fields([
            field("content_type").conflicts(&["force_empty_content_type"]),
            field("detect_md5hash").wire("md5Hash").output().default_to("different hash"),
            field("md5hash").wire("md5Hash"),
            field("md5hexhash").wire("md5Hash").decode(|hash, _| {
                let bytes = BASE64_STANDARD.decode(hash.as_str().unwrap_or_default());
                content::hex(&bytes.unwrap_or_default()).into()
            }),
            field("output_name").wire("name"),
            field("kms_key_name")
                .conflicts(&["customer_encryption"])
                .compare_as(|name| without_version(name).to_owned())
                .encode(|name, _| name.as_str().map(without_version).into()),
            field("customer_encryption.encryption_algorithm").default_to("AES256"),
            field("customer_encryption.encryption_key").check(|key| {
                let decoded = BASE64_STANDARD.decode(key.as_str().unwrap_or_default());
                decoded.map(drop).map_err(|_| "must be in base64".into())
            }),
            field("retention").conflicts(&["event_based_hold"]),
            contexts,
        ])
        .each(
            &[
                "content",
                "source",
                "source_md5hash",
                "customer_encryption",
                "force_empty_content_type",
            ],
            Field::local,
        )
        .exactly_one_of(&["content", "source"])
        .replaces_except(&[
            "content",
            "contexts",
            "detect_md5hash",
            "event_based_hold",
            "retention",
            "source_md5hash",
            "temporary_hold",
        ])
        .adjust(detect_new_content)
        .adjust(contexts_are_distinct)
}

pub(super) fn url(object: &Value) -> Result<String> {
    Ok(STORAGE.url(&Pattern("b/{bucket}/o/{name}").path(object)?))
}

fn without_version(key: &str) -> &str {
    key.split("/cryptoKeyVersions/").next().unwrap_or_default()
}

fn keyed_contexts(contexts: Json, _: &Value) -> Json {
    let entry =
        |item: &Json| Some((item["key"].as_str()?.to_owned(), json!({ "value": item["value"] })));
    json!({ "custom": elements(&contexts["custom"]).iter().filter_map(entry).collect::<Json>() })
}

/// Only the contexts that the configuration names, in its order.
fn listed_contexts(contexts: &Json, prior: &Value) -> Json {
    let keys =
        prior.children().flat_map(|block| block.items("custom")).map(|item| item.text("key"));
    let listed = keys.filter_map(|key| {
        let mut item = contexts["custom"][key].as_object()?.clone();
        item.insert("key".into(), key.into());
        Some(item)
    });
    let listed: Vec<_> = listed.collect();
    if listed.is_empty() { Json::Null } else { json!({ "custom": listed }) }
}

fn contexts_are_distinct(draft: &mut Draft) -> Result<(), Problem> {
    let items = draft.config.items("contexts").iter().flat_map(|block| block.items("custom"));
    let mut seen = HashSet::new();
    match items.filter_map(|item| item.attr("key").as_str()).find(|key| !seen.insert(*key)) {
        Some(key) => {
            let detail = format!("The key {key:?} is given twice.");
            Err(Problem::error("Duplicate context", detail).at(Path::root().attr("contexts")))
        }
        None => Ok(()),
    }
}

/// `detect_md5hash` shows a change when the local bytes are not those in the bucket, unless
/// `source_md5hash` speaks for them.
fn detect_new_content(draft: &mut Draft) -> Result<(), Problem> {
    if draft.is_create() {
        return Ok(());
    }
    let stored = draft.prior.attr("detect_md5hash");
    let is_current = |local: Vec<u8>| stored.as_str() == Some(&content::md5(&local));
    if !draft.planned.attr("source_md5hash").is_blank()
        || content::read(&draft.planned).is_ok_and(is_current)
    {
        draft.set("detect_md5hash", stored.clone());
    }
    if is_rewritten(draft.prior, &draft.planned) {
        OF_CONTENT.iter().for_each(|name| draft.set_unknown(name));
    }
    Ok(())
}

fn is_rewritten(prior: &Value, planned: &Value) -> bool {
    ["content", "detect_md5hash", "source_md5hash"].iter().any(|name| {
        let (was, is) = (prior.attr(name), planned.attr(name));
        was != is && !(was.is_blank() && is.is_blank())
    })
}

fn observe(context: &Context, object: &Value, json: &Json) -> Result<Value> {
    let id = format!("{}-{}", object.text("bucket"), object.text("name"));
    context.decode(json, &with_deletion_policy(context, object.with_entry("id", id.into())))
}

fn upload(context: &Context, object: &Value) -> Result<Value> {
    let mut bytes = content::read(object);
    if context.loading {
        // A local file counts only if it is the one that was uploaded.
        let is_original = |bytes: &Vec<u8>| content::md5(bytes) == object.text("md5hash");
        bytes = Ok(bytes.ok().filter(is_original).unwrap_or_default());
    }
    let (bytes, mut metadata) = (bytes?, Rest::body(context, object)?);
    if metadata["contentType"].is_null() && !object.flag("force_empty_content_type") {
        metadata["contentType"] = content::usual_type(&bytes).into();
    }
    observe(context, object, &content::upload(context, object, &metadata, &bytes)?)
}

fn get(context: &Context, object: &Value) -> Result<Json> {
    content::send(context, object, (Method::GET, &url(object)?), ("application/json", &[]))
}

impl Lifecycle for Object {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        Ok(upload(context, planned)?)
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        found(get(context, current))?.map(|json| observe(context, current, &json)).transpose()
    }

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value> {
        if is_rewritten(prior, planned) {
            return upload(context, planned);
        }
        let fields = PROTECTIONS.iter().filter_map(|name| context.root.child(name));
        let changed: Vec<_> = fields.filter(|field| field.changes(prior, planned)).collect();
        if !changed.is_empty() {
            let mut patch = wire::encode(changed, planned, Some(prior))?;
            if let Some(kept) = patch.pointer_mut("/contexts/custom").and_then(Json::as_object_mut)
            {
                for item in prior.items("contexts").iter().flat_map(|block| block.items("custom")) {
                    kept.entry(item.text("key")).or_insert(Json::Null);
                }
            }
            let query = if patch.get("retention").is_some() {
                "?overrideUnlockedRetention=true"
            } else {
                ""
            };
            context.client.patch(&(url(planned)? + query), &patch)?;
        }
        observe(context, planned, &get(context, planned)?)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        if may_delete(prior)? {
            found(context.client.delete(&url(prior)?))?;
        }
        Ok(())
    }

    fn import(&self, _: &Context, _: &str, _: Value) -> Result<Value> {
        Err(Error::new("An object cannot be imported."))
    }
}
