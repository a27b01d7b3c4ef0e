//! Fleets: memberships, features, and a feature's settings for one membership.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::{Error, Result, elements, found};
use crate::iam::Parent;
use crate::names::{Pattern, bare_name, escape, last_segment};
use crate::operation::{Api, long_running};
use crate::runtime::{Context, Declaration, Field, Incomplete, Lifecycle, Rest, Step, field};

static HUB: Api = Api { base: "https://gkehub.googleapis.com/v1/", wait: long_running };

const MEMBERSHIP: Pattern =
    Pattern("projects/{project}/locations/{location}/memberships/{membership_id}");
const FEATURE: Pattern = Pattern("projects/{project}/locations/{location}/features/{name}");
const SETTINGS: Pattern =
    Pattern("projects/{project}/locations/{location}/features/{feature}/membershipId/{membership}");
const CLUSTERS: &str = "//container.googleapis.com/";
const SPECS: &str = "membershipSpecs";
/// Where a block has the key of the map entry that it stands for.
const KEY: &str = "key";

pub static MEMBERSHIP_POLICY: Parent = Parent::new(&HUB, MEMBERSHIP, "membership_id");
pub static FEATURE_POLICY: Parent = Parent::new(&HUB, FEATURE, "name");

pub fn membership() -> Declaration {
    let rest =
        Rest::at(&HUB, MEMBERSHIP).id_parameter("membershipId").update(Step::patch_with_mask());
    Declaration::resource(rest)
        .fields([
            field("membership_id").local().replaces(),
            field("location").local().replaces().default_to("global"),
            field("authority.issuer").replaces(),
            field("endpoint").replaces(),
            field("endpoint.gke_cluster.resource_link")
                .compare_as(cluster_name)
                .encode(|link, _| link.as_str().map(cluster_name).into()),
        ])
        .upgrade(|_, old| old.with_entry("location", "global".into()))
}

fn cluster_name(link: &str) -> String {
    if link.starts_with("//") { link.to_owned() } else { format!("{CLUSTERS}{link}") }
}

pub fn feature() -> Declaration {
    const MANAGED: &[&str] =
        &["MANAGEMENT_UNSPECIFIED", "MANAGEMENT_AUTOMATIC", "MANAGEMENT_MANUAL"];
    const INSTALLS: &[&str] = &[
        "INSTALL_SPEC_UNSPECIFIED",
        "INSTALL_SPEC_NOT_INSTALLED",
        "INSTALL_SPEC_ENABLED",
        "INSTALL_SPEC_SUSPENDED",
        "INSTALL_SPEC_DETACHED",
    ];
    let rest = Rest::at(&HUB, FEATURE)
        .id_parameter("featureId")
        .create_with(enable)
        .fetch_with(|rest, context, feature| {
            context.client.get(&(rest.url(feature)? + "?return_partial_success=true"))
        })
        .update(Step::patch_with_mask())
        .delete_with(disable);
    let controller = policy_controller("component", "bundle").fields([
        field("install_spec").one_of(INSTALLS),
        field("deployment_configs.pod_toleration").wire("podTolerations"),
        field("deployment_configs.pod_affinity").one_of(&[
            "AFFINITY_UNSPECIFIED",
            "NO_AFFINITY",
            "ANTI_AFFINITY",
        ]),
        field("monitoring.backends").one_of(&[
            "MONITORING_BACKEND_UNSPECIFIED",
            "PROMETHEUS",
            "CLOUD_MONITORING",
        ]),
        field("policy_content.template_library.installation").one_of(&[
            "INSTALLATION_UNSPECIFIED",
            "NOT_INSTALLED",
            "ALL",
        ]),
    ]);
    Declaration::resource(ByBareNames(rest))
        .fields([
            named("name"),
            field("location").local().replaces(),
            field("update_time").follows(&[
                "spec",
                "fleet_default_member_config",
                "effective_labels",
            ]),
            field("spec.clusterupgrade.post_conditions").server_default(),
            field("spec.fleetobservability.logging_config")
                .each(&["default_config.mode", "fleet_scope_logs_config.mode"], |mode| {
                    mode.one_of(&["MODE_UNSPECIFIED", "COPY", "MOVE"])
                }),
            field("fleet_default_member_config").fields([
                field("mesh.management").one_of(MANAGED),
                field("configmanagement.management").one_of(MANAGED),
                field("configmanagement.config_sync.enabled").send_empty(),
                field("policycontroller").fields([controller]),
            ]),
        ])
        .each(&["resource_state", "state", "state.state"], |report| {
            report.encode(|list, _| list[0].clone())
        })
}

/// Google turns some features on by itself, so one that is on already is taken over.
fn enable(rest: &Rest, context: &Context, feature: &Value) -> Result<Value> {
    let url = rest.url(feature)?;
    if found(context.client.get(&url))?.is_none() {
        HUB.finish(&context.client, rest.start_creating(context, feature)?)?;
    } else if let Json::Object(body) = Rest::body(context, feature)?
        && !body.is_empty()
    {
        let mask = body.keys().map(String::as_str).collect::<Vec<_>>().join(",");
        patch(context, &url, &mask, &body.into())?;
    }
    Ok(feature.clone())
}

fn disable(rest: &Rest, context: &Context, feature: &Value) -> Result<()> {
    let url = rest.url(feature)?;
    // Every fleet must have this feature, so it is only reset.
    if feature.text("name") == "rbacrolebindingactuation" {
        let body = json!({"spec": {"rbacrolebindingactuation": {"allowedCustomRoles": []}}});
        return patch(context, &url, "spec.rbacrolebindingactuation.allowedCustomRoles", &body);
    }
    HUB.finish(&context.client, context.client.delete(&url)?)
}

fn patch(context: &Context, url: &str, mask: &str, body: &Json) -> Result<()> {
    let answer = context.client.patch(&format!("{url}?updateMask={}", escape(mask)), body)?;
    HUB.finish(&context.client, answer)
}

pub fn feature_membership() -> Declaration {
    let rest =
        Rest::at(&HUB, Pattern("projects/{project}/locations/{location}/features/{feature}"))
            .id(SETTINGS)
            .import_with(|id, blank| SETTINGS.parse_into(id, &blank))
            .create_with(|rest, context, planned| {
                write_settings(rest, context, planned, Rest::body(context, planned)?, true)?;
                Ok(planned.clone())
            })
            .fetch_with(|rest, context, object| {
                let feature = context.client.get(&rest.url(object)?)?;
                let key = key_in(&feature, object);
                let absent = || Error::absent("The feature has no settings for the membership.");
                key.map(|key| feature[SPECS][key].clone()).ok_or_else(absent)
            })
            .update(Step::custom(|rest, context, _, planned| {
                write_settings(rest, context, planned, Rest::body(context, planned)?, false)
            }))
            .delete_with(|rest, context, prior| {
                write_settings(rest, context, prior, json!({}), false)
            });
    let controller = policy_controller("component_name", "bundle_name")
        .each(&["policy_content"], Field::server_default);
    Declaration::resource_with_late_defaults(ByBareNames(rest))
        .each(&["location", "membership_location"], |place| place.local().replaces())
        .fields([
            named("project"),
            named("feature"),
            named("membership"),
            field("configmanagement.config_sync.enabled").send_empty(),
            field("configmanagement.policy_controller.template_library_installed").send_empty(),
            field("configmanagement.policy_controller.monitoring").server_default(),
            field("policycontroller").fields([controller]),
        ])
}

/// What follows the project in the key of a membership's settings.
fn key_end(object: &Value) -> String {
    let location = Some(object.text("membership_location")).filter(|place| !place.is_empty());
    format!("/locations/{}/memberships/{}", location.unwrap_or("global"), object.text("membership"))
}

/// Google's keys name the project by number.
fn key_in(feature: &Json, object: &Value) -> Option<String> {
    let end = key_end(object);
    feature[SPECS].as_object()?.keys().find(|key| key.ends_with(&end)).cloned()
}

/// Empty settings remove the membership's.
fn write_settings(
    rest: &Rest,
    context: &Context,
    object: &Value,
    settings: Json,
    is_new: bool,
) -> Result<()> {
    let url = &rest.url(object)?;
    context.client.coordination.in_turn(url, || {
        let feature = context.client.get(url)?;
        let key = match key_in(&feature, object) {
            Some(key) if is_new => {
                return Err(Error::new(format!(
                    "The feature has settings for {key}. Import them."
                )));
            }
            Some(key) => key,
            None if !is_new && settings == json!({}) => return Ok(()),
            None => format!("projects/{}{}", object.text("project"), key_end(object)),
        };
        let mut specs = feature[SPECS].as_object().cloned().unwrap_or_default();
        specs.insert(key, settings);
        patch(context, url, SPECS, &json!({ SPECS: specs }))
    })
}

/// The two types name the keys of Policy Controller's maps differently.
fn policy_controller(component: &str, bundle: &str) -> Field {
    field("policy_controller_hub_config")
        .fields([
            keyed("deployment_configs", component).server_default(),
            keyed("policy_content.bundles", bundle),
        ])
        .each(&["monitoring", "policy_content.template_library"], Field::server_default)
}

/// Blocks that stand for the entries of a map.
fn keyed(path: &str, key: &str) -> Field {
    field(path)
        .fields([field(key).wire(KEY)])
        .encode(|blocks, _| {
            let entries = elements(&blocks).iter().filter_map(|block| {
                let mut block = block.as_object()?.clone();
                Some((block.remove(KEY)?.as_str()?.to_owned(), Json::Object(block)))
            });
            entries.collect()
        })
        .decode(|map, _| {
            let blocks = map.as_object().into_iter().flatten().map(|(key, entry)| {
                let mut block = entry.as_object().cloned().unwrap_or_default();
                block.insert(KEY.into(), key.as_str().into());
                block
            });
            blocks.collect()
        })
}

/// A part of the name, which may be given as a link.
fn named(name: &str) -> Field {
    field(name).local().replaces().compare_as(bare_name)
}

/// Makes requests with bare names, and leaves links in the state as they were written.
struct ByBareNames(Rest);

fn links(object: &Value) -> impl Iterator<Item = (&'static str, &str)> {
    let parts = ["project", "name", "feature", "membership"].map(|name| (name, object.text(name)));
    parts.into_iter().filter(|(_, given)| given.contains('/'))
}

fn bare(object: &Value) -> Value {
    let shorten = |all: Value, (name, link)| all.with_entry(name, last_segment(link).into());
    links(object).fold(object.clone(), shorten)
}

fn as_written(object: Value, written: &Value) -> Value {
    links(written).fold(object, |all, (name, link)| all.with_entry(name, link.into()))
}

impl Lifecycle for ByBareNames {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        Ok(as_written(self.0.create(context, &bare(planned))?, planned))
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        Ok(self.0.read(context, &bare(current))?.map(|object| as_written(object, current)))
    }

    fn look_up(&self, context: &Context, object: &Value) -> Result<Value> {
        Ok(as_written(self.0.look_up(context, &bare(object))?, object))
    }

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value> {
        Ok(as_written(Lifecycle::update(&self.0, context, &bare(prior), &bare(planned))?, planned))
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        self.0.delete(context, &bare(prior))
    }

    fn import(&self, context: &Context, id: &str, blank: Value) -> Result<Value> {
        self.0.import(context, id, blank)
    }
}
