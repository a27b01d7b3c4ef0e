use http::Method as Verb;
use serde_json::{Value, json};

use super::{API, encryption, grants, invalid, places, unmet, violates};
use crate::call::Call;
use crate::fields::{entries, int, items};
use crate::fields::{or_default, text, unset};
use crate::guards::org_policy;
use crate::kind::{Change, Draft, Kind, Method};
use crate::listing;
use crate::names::last_segment;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{Checked, Choice, Ignored, Int, Known};
use crate::schema::field;
use crate::store::{Tx, View};

const MODE: &str = "restrictionMode";
const DAY: i64 = 86_400;
const LONGEST_RETENTION: i64 = 3_155_760_000;

pub static BUCKET: Kind = Kind {
    permissions: "storage.buckets",
    fields: &[
        field("name", Known).fixed(),
        field("location", Known).default("US").fixed(),
        field("storageClass", Choice(CLASSES)).default("STANDARD"),
        field("rpo", Choice(&["DEFAULT", "ASYNC_TURBO"])),
        field("customPlacementConfig", Known).fixed(),
        field("hierarchicalNamespace", Known).fixed(),
        field("autoclass.terminalStorageClass", Choice(&["NEARLINE", "ARCHIVE"])),
        field("iamConfiguration", Known).default("{}"),
        field("iamConfiguration.publicAccessPrevention", Choice(PREVENTIONS)).default("inherited"),
        field("ipFilter.mode", Choice(&["Enabled", "Disabled"])).required(),
        field("lifecycle.rule.action.type", Choice(ACTIONS)).required(),
        field("lifecycle.rule.action.storageClass", Choice(CLASSES)),
        field("lifecycle.rule.condition.createdBefore", Checked(date)),
        field("lifecycle.rule.condition.customTimeBefore", Checked(date)),
        field("lifecycle.rule.condition.noncurrentTimeBefore", Checked(date)),
        field("retentionPolicy.retentionPeriod", Int(1, LONGEST_RETENTION)).required(),
        field("retentionPolicy.isLocked", Known).output(),
        field("softDeletePolicy", Known).default("{}"),
        field("softDeletePolicy.retentionDurationSeconds", Known).default("\"604800\""),
        field("objectRetention", Known).output(),
        field("timeCreated", Known).output(),
        field("updated", Known).output(),
        field("id", Ignored),
        field("kind", Ignored),
        field("selfLink", Ignored),
        field("etag", Ignored),
        field("metageneration", Ignored),
        field("locationType", Ignored),
        field("projectNumber", Ignored),
    ],
    methods: &[
        Method::collection(Verb::POST, create),
        GET,
        Method::collection(Verb::GET, list),
        Method::object(Verb::PATCH, "", |tx, call| {
            check_metageneration(tx, call)?;
            (MERGE_PATCH.handler)(tx, call)
        }),
        DELETE,
        Method::object(Verb::POST, "/lockRetentionPolicy", lock).needs("update"),
        Method::object(Verb::GET, "/storageLayout", layout).needs("storage.objects.list"),
        grants::GET_POLICY,
        grants::SET_POLICY,
    ],
    identify,
    rules,
    index: |_, bucket, index| index.mentions.push(shelf(text(&bucket["projectNumber"]))),
    before_delete: |tx, bucket| match tx.holder(&bucket.name)? {
        Some(_) => Err(conflict("The bucket you tried to delete is not empty.")),
        None => Ok(()),
    },
    missing: |_| Refusal::not_found("The specified bucket does not exist."),
    duplicate: |_| conflict("The requested bucket name is not available."),
    ..Kind::new(&API, "Bucket", "b")
};

pub const CLASSES: &[&str] = &[
    "STANDARD",
    "NEARLINE",
    "COLDLINE",
    "ARCHIVE",
    "RAPID",
    "MULTI_REGIONAL",
    "REGIONAL",
    "DURABLE_REDUCED_AVAILABILITY",
];
const ACTIONS: &[&str] = &["Delete", "SetStorageClass", "AbortIncompleteMultipartUpload"];
const PREVENTIONS: &[&str] = &["inherited", "enforced", "unspecified"];

fn date(text: &str) -> std::result::Result<(), &'static str> {
    text.parse::<jiff::civil::Date>().map(drop).or(Err("Must be a date, as in 2030-01-31."))
}

/// What the buckets of a project mention, so that they can be listed.
fn shelf(project_number: &str) -> String {
    format!("buckets of {project_number}")
}

pub fn conflict(why: &str) -> Refusal {
    Refusal::already_exists(why).reason("conflict")
}

pub fn is_uniform(bucket: &Value) -> bool {
    bucket["iamConfiguration"]["uniformBucketLevelAccess"]["enabled"] == true
}

fn identify(_: &View, call: &Call) -> Result<String> {
    let name = text(&call.body["name"]);
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_valid = (3..=222).contains(&name.len())
        && name.split('.').all(|part| (1..=63).contains(&part.len()))
        && name.starts_with(is_plain)
        && name.ends_with(is_plain)
        && name.chars().all(|c| is_plain(c) || "-_.".contains(c))
        && name.parse::<std::net::Ipv4Addr>().is_err()
        && !name.starts_with("goog")
        && !name.contains("google");
    if is_valid { Ok(name.to_owned()) } else { invalid(format!("Invalid bucket name: '{name}'")) }
}

fn create(tx: &Tx, call: &Call) -> Result<Value> {
    let name = format!("{}/{}", call.collection, identify(tx, call)?);
    let mut bucket = resource::insert(tx, &BUCKET, &call.project, &name, None, &call.body)?;
    if call.parameter("enableObjectRetention").is_some_and(|on| on.eq_ignore_ascii_case("true")) {
        bucket.body["objectRetention"] = json!({"mode": "Enabled"});
        bucket = resource::put(tx, &BUCKET, &name, None, bucket.body)?;
    }
    grants::grant_defaults(tx, &call.project, &bucket)?;
    (API.answer)(tx, call, Change::Created, bucket)
}

fn list(tx: &Tx, call: &Call) -> Result<Value> {
    let prefix = call.parameter("prefix").unwrap_or_default();
    let buckets = tx.referring(&shelf(&call.project.number), &BUCKET.full_name())?.into_iter();
    let buckets = buckets.filter(|bucket| last_segment(&bucket.name).starts_with(prefix));
    let shown = buckets.map(|bucket| call.show(tx, bucket)).collect::<Result<Vec<_>>>()?;
    listing::computed(call, shown.into_iter())
}

fn check_metageneration(view: &View, call: &Call) -> Result<()> {
    match call.parameter("ifMetagenerationMatch") {
        Some(expected) if call.target(view)?.body["metageneration"] != expected => Err(unmet()),
        _ => Ok(()),
    }
}

fn lock(tx: &Tx, call: &Call) -> Result<Value> {
    call.required("ifMetagenerationMatch")?;
    check_metageneration(tx, call)?;
    resource::change(tx, call, |bucket| {
        if bucket["retentionPolicy"].is_null() {
            return invalid("The bucket has no retention policy to lock.");
        }
        bucket["retentionPolicy"]["isLocked"] = true.into();
        Ok(())
    })
}

fn layout(tx: &Tx, call: &Call) -> Result<Value> {
    let shown = ["location", "locationType", "hierarchicalNamespace", "customPlacementConfig"];
    let bucket = call.target(tx)?.body;
    let mut layout: Value = entries(&bucket)
        .filter(|(name, _)| shown.contains(name))
        .map(|(name, value)| (name, value.clone()))
        .collect();
    (layout["kind"], layout["bucket"]) = ("storage#storageLayout".into(), call.id.as_str().into());
    Ok(layout)
}

fn rules(view: &View, bucket: &mut Draft) -> Result<()> {
    fill_in(view, bucket);
    if bucket.old.is_none() {
        places::settle(view, bucket)?;
    }
    places::check_redundancy(bucket)?;
    check_lifecycle(&bucket.body)?;
    check_retention(bucket)?;
    if bucket.body["hierarchicalNamespace"]["enabled"] == true && !is_uniform(&bucket.body) {
        return invalid("Hierarchical namespace buckets must use uniform bucket-level access.");
    }
    if bucket.old.is_some_and(is_uniform) && !is_uniform(&bucket.body) {
        grants::require_no_conditions(view, bucket.name)?;
    }
    if bucket.project.id.is_empty() {
        return Ok(());
    }
    check_constraints(view, bucket)?;
    encryption::check_default_key(view, bucket)
}

fn fill_in(view: &View, bucket: &mut Draft) {
    let (name, now, body) = (last_segment(bucket.name), view.timestamp(), &mut bucket.body);
    let old = bucket.old.unwrap_or(&Value::Null);
    if bucket.old.is_none() {
        (body["kind"], body["id"]) = ("storage#bucket".into(), name.into());
        body["selfLink"] = API.link(bucket.name).into();
        body["projectNumber"] = bucket.project.number.as_str().into();
        body["timeCreated"] = now.as_str().into();
    }
    let writes = int(&body["metageneration"]).unwrap_or_default() + 1;
    body["metageneration"] = writes.to_string().into();
    body["etag"] = (API.etag)(writes.unsigned_abs()).into();
    body["updated"] = now.as_str().into();

    // One setting has two names, and whichever changed decides.
    let former = &body["iamConfiguration"]["bucketPolicyOnly"]["enabled"];
    let uniform = match former.as_bool() {
        Some(on) if *former != old["iamConfiguration"]["bucketPolicyOnly"]["enabled"] => on,
        _ => is_uniform(body),
    };
    for setting in ["bucketPolicyOnly", "uniformBucketLevelAccess"] {
        body["iamConfiguration"][setting] = json!({"enabled": uniform});
    }
    if let Some(Value::Array(rules)) = body.get_mut("cors") {
        rules.retain(|rule| entries(rule).next().is_some());
    }
    for (field, is_void) in [
        ("cors", items(&body["cors"]).is_empty()),
        ("lifecycle", body["lifecycle"]["rule"].is_null()),
        ("logging", body["logging"]["logBucket"].is_null()),
    ] {
        if is_void {
            unset(body, field);
        }
    }
    if let Some(logging) = body.get_mut("logging") {
        or_default(&mut logging["logObjectPrefix"], name);
    }
    if body["autoclass"]["enabled"] == true {
        or_default(&mut body["autoclass"]["terminalStorageClass"], "NEARLINE");
    }
    for (part, setting, time) in [
        ("/autoclass", "enabled", "toggleTime"),
        ("/retentionPolicy", "retentionPeriod", "effectiveTime"),
        ("/softDeletePolicy", "retentionDurationSeconds", "effectiveTime"),
        ("/encryption/googleManagedEncryptionEnforcementConfig", MODE, "effectiveTime"),
        ("/encryption/customerManagedEncryptionEnforcementConfig", MODE, "effectiveTime"),
        ("/encryption/customerSuppliedEncryptionEnforcementConfig", MODE, "effectiveTime"),
    ] {
        let was = old.pointer(part).map(|part| &part[setting]);
        if let Some(part) = body.pointer_mut(part)
            && (part[time].is_null() || !view.is_loading() && was != Some(&part[setting]))
        {
            part[time] = now.as_str().into();
        }
    }
}

fn check_lifecycle(bucket: &Value) -> Result<()> {
    let has_autoclass = bucket["autoclass"]["enabled"] == true;
    if has_autoclass && bucket["storageClass"] != "STANDARD" {
        return invalid("The default storage class of a bucket with Autoclass must be STANDARD.");
    }
    for rule in items(&bucket["lifecycle"]["rule"]) {
        let (action, condition) = (&rule["action"], &rule["condition"]);
        let sets_class = action["type"] == "SetStorageClass";
        if action.is_null() || entries(condition).next().is_none() {
            return invalid("A lifecycle rule needs an action and at least one condition.");
        }
        if sets_class && action["storageClass"].is_null() {
            return invalid("A SetStorageClass action needs a storage class.");
        }
        if has_autoclass && (sets_class || !condition["matchesStorageClass"].is_null()) {
            return invalid("Lifecycle rules cannot set or match storage classes with Autoclass.");
        }
    }
    Ok(())
}

fn check_retention(bucket: &Draft) -> Result<()> {
    let kept = int(&bucket.body["softDeletePolicy"]["retentionDurationSeconds"]);
    if kept.is_some_and(|kept| kept != 0 && !(7 * DAY..=90 * DAY).contains(&kept)) {
        return invalid("The soft delete retention duration must be 0, or from 7 to 90 days.");
    }
    let period = |bucket: &Value| int(&bucket["retentionPolicy"]["retentionPeriod"]);
    match bucket.old.filter(|old| old["retentionPolicy"]["isLocked"] == true) {
        Some(old) if period(&bucket.body) < period(old) => Err(Refusal::forbidden(format!(
            "Cannot reduce or remove the locked Retention Policy of bucket '{}'.",
            last_segment(bucket.name)
        ))),
        _ => Ok(()),
    }
}

fn check_constraints(view: &View, bucket: &Draft) -> Result<()> {
    let uniform = "storage.uniformBucketLevelAccess";
    if !is_uniform(&bucket.body)
        && bucket.old.is_none_or(is_uniform)
        && org_policy::is_enforced(view, bucket.project, uniform)?
    {
        return violates(uniform);
    }
    for (constraint, policy, field) in [
        ("storage.retentionPolicySeconds", "retentionPolicy", "retentionPeriod"),
        ("storage.softDeletePolicySeconds", "softDeletePolicy", "retentionDurationSeconds"),
    ] {
        let seconds = text(&bucket.body[policy][field]);
        if bucket.changes(policy) && !org_policy::allows(view, bucket.project, constraint, seconds)?
        {
            return violates(constraint);
        }
    }
    Ok(())
}
