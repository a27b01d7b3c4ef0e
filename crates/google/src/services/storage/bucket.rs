use serde_json::{Value as Json, json};
use terrane_provider::Problem;
use terrane_value::Value;

use super::{STORAGE, lifecycle_rule};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements, found};
use crate::names::{Pattern, escape};
use crate::runtime::{Context, Declaration, Draft, Field, Rest, Step, check, field, wire};

const PROJECT: Pattern = Pattern("projects/{project}");
/// Those that a patch changes.
const SETTINGS: &[&str] = &[
    "autoclass",
    "cors",
    "default_event_based_hold",
    "effective_labels",
    "encryption",
    "ip_filter",
    "lifecycle_rule",
    "logging",
    "public_access_prevention",
    "requester_pays",
    "retention_policy",
    "rpo",
    "soft_delete_policy",
    "storage_class",
    "uniform_bucket_level_access",
    "versioning",
    "website",
];
const RESTRICTIONS: &[&str] = &[
    "encryption.google_managed_encryption_enforcement_config.restriction_mode",
    "encryption.customer_managed_encryption_enforcement_config.restriction_mode",
    "encryption.customer_supplied_encryption_enforcement_config.restriction_mode",
];
const RANGES: &[&str] = &[
    "ip_filter.public_network_source.allowed_ip_cidr_ranges",
    "ip_filter.vpc_network_sources.allowed_ip_cidr_ranges",
];

pub fn bucket() -> Declaration {
    let rest = Rest::at(&STORAGE, Pattern("b/{name}"))
        .id(Pattern("{name}"))
        .create_with(create)
        .after_create(lock_if_asked)
        .before_read(with_project)
        .update(Step::custom(update).of(SETTINGS))
        .delete_with(delete)
        .import_with(|id, blank| Pattern("{project}/{name}").parse_into(id, &blank));
    Declaration::resource(rest)
        .fields([
            field("name").replaces(),
            field("location").replaces().compare_as(str::to_uppercase),
            field("storage_class").default_to("STANDARD"),
            field("updated").follows(SETTINGS),
            field("force_destroy").local().default_to(false),
            field("url")
                .wire("name")
                .decode(|name, _| name.as_str().map(|n| format!("gs://{n}")).into()),
            field("requester_pays").wire("billing.requesterPays"),
            field("public_access_prevention").wire("iamConfiguration.publicAccessPrevention"),
            field("uniform_bucket_level_access")
                .wire("iamConfiguration.uniformBucketLevelAccess.enabled")
                .send_empty(),
            field("enable_object_retention")
                .wire("objectRetention.mode")
                .output()
                .decode(|mode, _| (mode == "Enabled").into())
                .replaces(),
            // A bucket in one region has none.
            field("rpo").decode(|rpo, prior| rpo.as_str().or(prior.as_str()).into()),
            field("custom_placement_config.data_locations")
                .replaces()
                .compare_as(str::to_uppercase),
            field("autoclass").same_if(|was, is| is.is_blank() && both_off(was, is)),
            field("hierarchical_namespace")
                .replaces()
                .same_if(both_off)
                .decode(|namespace, _| json!({ "enabled": namespace["enabled"] == true })),
            field("cors").decode(with_empty_rules),
            field("retention_policy.is_locked")
                .output()
                .default_to(false)
                .replaces_if(|was, is| !was.is_blank() && is.is_blank()),
            field("soft_delete_policy.retention_duration_seconds").default_to(604_800).send_empty(),
            field("website").at_least_one_of(&["main_page_suffix", "not_found_page"]),
            field("ip_filter").same_if(|was, is| {
                is.is_blank() && was.children().all(|filter| filter.text("mode") == "Disabled")
            }),
            field("ip_filter.mode").one_of(&["Enabled", "Disabled"]),
            field("ip_filter.allow_cross_org_vpcs").needs(&["vpc_network_sources"]),
            lifecycle_rule::rules(),
        ])
        .each(&["soft_delete_policy", "versioning", "website"], Field::server_default)
        .each(&["autoclass.enabled", "versioning.enabled"], Field::send_empty)
        .each(&["website.main_page_suffix", "website.not_found_page"], |page| {
            page.same_if(|_, is| is.is_blank())
        })
        .each(RESTRICTIONS, |mode| mode.one_of(&["NotRestricted", "FullyRestricted"]))
        .each(RANGES, |ranges| ranges.check(check::cidr))
        .adjust(lifecycle_rule::unset_state_means_any)
        .adjust(plan_as_stored)
}

/// As in the official provider, only `effective_labels` shows the labels.
pub fn bucket_data() -> Declaration {
    bucket().each(&["labels", "terraform_labels"], Field::local).into_data(|_, config| Ok(config))
}

fn both_off(was: &Value, is: &Value) -> bool {
    !was.children().chain(is.children()).any(|block| block.flag("enabled"))
}

/// Google drops a CORS rule that says nothing.
fn with_empty_rules(cors: &Json, prior: &Value) -> Json {
    let mut rules = elements(cors).to_vec();
    for (index, rule) in prior.children().enumerate() {
        if rules.len() < prior.len() && rule.children().all(Value::is_blank) {
            rules.insert(index.min(rules.len()), json!({}));
        }
    }
    rules.into()
}

/// The location is planned in capitals, the provider's project is left to the apply, and a
/// bucket that never had Autoclass is not told that it is off.
fn plan_as_stored(draft: &mut Draft) -> Result<(), Problem> {
    if let Some(location) = draft.planned.attr("location").as_str() {
        draft.set("location", location.to_uppercase().into());
    }
    if draft.is_create() && draft.config.attr("project").is_blank() {
        draft.set_unknown("project");
    }
    let (was, is) = (draft.prior.attr("autoclass"), draft.planned.attr("autoclass"));
    let is_off = |block: &Value| block.attr("enabled").is_blank();
    if !draft.is_create() && was.is_blank() && is.is_known() && is.children().all(is_off) {
        draft.set_empty("autoclass");
    }
    Ok(())
}

fn create(rest: &Rest, context: &Context, bucket: &Value) -> Result<Value> {
    let bucket = context.settings.locate(PROJECT, bucket)?;
    let mut url =
        format!("{}?project={}", rest.collection_url(&bucket)?, escape(bucket.text("project")));
    if bucket.flag("enable_object_retention") {
        url += "&enableObjectRetention=true";
    }
    let mut body = Rest::body(context, &bucket)?;
    if body["autoclass"]["enabled"] == false && !context.loading {
        body["autoclass"].take();
    }
    context.client.post(&url, &body)?;
    Ok(bucket)
}

fn lock_if_asked(rest: &Rest, context: &Context, bucket: &Value) -> Result<()> {
    if !bucket.items("retention_policy").iter().any(|policy| policy.flag("is_locked")) {
        return Ok(());
    }
    let current = context.client.get(&rest.url(bucket)?)?;
    if current["retentionPolicy"]["isLocked"] == true {
        return Ok(());
    }
    let version = escape(current["metageneration"].as_str().unwrap_or_default());
    let suffix = format!("/lockRetentionPolicy?ifMetagenerationMatch={version}");
    rest.post(context, bucket, &suffix, &json!({}))
}

/// A bucket gives only the number of its project. Without leave to look that up, the provider's
/// project is taken for it.
fn with_project(_: &Rest, context: &Context, bucket: Value, json: &Json) -> Result<Option<Value>> {
    if !bucket.text("project").is_empty() {
        return Ok(Some(bucket));
    }
    let number = escape(json["projectNumber"].as_str().unwrap_or_default());
    let url = format!("https://compute.googleapis.com/compute/v1/projects/{number}");
    let found = context.client.get(&url).unwrap_or_default();
    let project =
        found["name"].as_str().map_or_else(|| context.settings.project.clone(), Value::from);
    Ok(Some(bucket.with_entry("project", project)))
}

fn update(rest: &Rest, context: &Context, prior: &Value, planned: &Value) -> Result<()> {
    let changed = context.root.children.iter().filter(|field| field.changes(prior, planned));
    let mut patch = wire::encode(changed, planned, Some(prior))?;
    if let Some(labels) = patch.get_mut("labels").and_then(Json::as_object_mut) {
        for (key, _) in prior.attr("effective_labels").entries().unwrap_or_default() {
            labels.entry(&**key).or_insert(Json::Null);
        }
    }
    // These are switched off, not removed.
    for (name, off) in
        [("autoclass", json!({ "enabled": false })), ("ipFilter", json!({ "mode": "Disabled" }))]
    {
        if let Some(removed) = patch.get_mut(name).filter(|setting| setting.is_null()) {
            *removed = off;
        }
    }
    context.client.patch(&rest.url(planned)?, &patch)?;
    lock_if_asked(rest, context, planned)
}

fn delete(rest: &Rest, context: &Context, bucket: &Value) -> Result<()> {
    let (client, url) = (&context.client, rest.url(bucket)?);
    if !bucket.flag("force_destroy") {
        return client.delete(&url).map(drop).map_err(|error| match error.mentions("not empty") {
            true => {
                Error::new(format!("{error} Apply force_destroy = true to delete its objects too."))
            }
            false => error,
        });
    }
    for object in client.list(&format!("{url}/o?versions=true"), "items")? {
        let [name, generation] =
            ["name", "generation"].map(|part| escape(object[part].as_str().unwrap_or_default()));
        found(client.delete(&format!("{url}/o/{name}?generation={generation}")))?;
    }
    client.delete(&url).map(drop)
}
