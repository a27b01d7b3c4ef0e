use super::API;
use crate::call::Call;
use crate::kind::{Draft, Kind, last_segment, text};
use crate::refusal::{Refusal, Result};
use crate::resource::{CREATE, DELETE, GET, MERGE_PATCH};
use crate::schema::Type::{Bool, Choice, Map, Object, Text, Unimplemented};
use crate::schema::{Field, field};
use crate::store::View;

pub static BUCKET: Kind = Kind {
    fields: &[
        field("location", Text).default("US").fixed(),
        field("storageClass", Choice(CLASSES)).default("STANDARD"),
        field("labels", Map(&Text, 64)),
        field("versioning", Object(ENABLED)),
        field("encryption", Object(&[field("defaultKmsKeyName", Text)])),
        field("iamConfiguration", Object(IAM_CONFIGURATION)),
        field("retentionPolicy", Unimplemented),
    ],
    methods: &[CREATE, GET, MERGE_PATCH, DELETE],
    identify,
    rules,
    before_delete: |tx, bucket| match tx.holder(&bucket.name)? {
        Some(_) => Err(conflict("The bucket you tried to delete is not empty.")),
        None => Ok(()),
    },
    missing: |_| Refusal::not_found("The specified bucket does not exist."),
    duplicate: |_| conflict("The requested bucket name is not available."),
    ..Kind::new(&API, "Bucket", "b")
};

const CLASSES: &[&str] =
    &["STANDARD", "NEARLINE", "COLDLINE", "ARCHIVE", "MULTI_REGIONAL", "REGIONAL"];
static ENABLED: &[Field] = &[field("enabled", Bool)];
static IAM_CONFIGURATION: &[Field] = &[
    field("uniformBucketLevelAccess", Object(ENABLED)),
    field("publicAccessPrevention", Choice(&["inherited", "enforced"])),
];

fn conflict(why: &str) -> Refusal {
    Refusal::already_exists(why).reason("conflict")
}

fn identify(_: &View, call: &Call) -> Result<String> {
    call.required("project")?;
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
    if !is_valid {
        return Err(Refusal::invalid(format!("Invalid bucket name: '{name}'")).reason("invalid"));
    }
    Ok(name.to_owned())
}

fn rules(view: &View, bucket: &mut Draft) -> Result<()> {
    let (name, body) = (last_segment(bucket.name), &mut bucket.body);
    if bucket.old.is_none() {
        body["kind"] = "storage#bucket".into();
        (body["id"], body["name"]) = (name.into(), name.into());
        body["selfLink"] = API.link(bucket.name).into();
        body["location"] = text(&body["location"]).to_uppercase().into();
        body["timeCreated"] = view.timestamp().into();
    }
    let writes = text(&body["metageneration"]).parse::<u64>().unwrap_or_default();
    body["metageneration"] = (writes + 1).to_string().into();
    body["updated"] = view.timestamp().into();
    Ok(())
}
