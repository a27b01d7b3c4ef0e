use std::collections::HashSet;

use serde_json::Value;
use terrane_access::perimeter_element;

use super::{is_numbered, levels, part};
use crate::fields::{entries, items, text};
use crate::kind::{Draft, Kind, Lock};
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::router;
use crate::schema::Type::{Checked, Known, List, Object};
use crate::schema::{Field, UNLIMITED, field};
use crate::store::{Index, View};

/// The enforced configuration and that of the dry run.
const PARTS: [&str; 2] = ["status", "spec"];
const RULES: [(&str, &str); 2] =
    [("ingressPolicies", "ingressFrom"), ("egressPolicies", "egressFrom")];

pub static PERIMETER: Kind = Kind {
    fields: &[
        field("name", Known).output(),
        field("perimeterType", Known).default("PERIMETER_TYPE_REGULAR").fixed(),
        field("status", Object(CONFIG)),
        field("spec", Object(CONFIG)),
    ],
    lock: Some(Lock {
        field: "etag",
        required: false,
        stale: || Refusal::aborted("The eTag provided does not match the eTag of the perimeter."),
    }),
    rules,
    index,
    ..part("ServicePerimeter", "accessPolicies/*/servicePerimeters")
};

static CONFIG: &[Field] = &[
    field("resources", List(&Checked(check_member), UNLIMITED)),
    field("restrictedServices", List(&Checked(check_service), UNLIMITED)),
];

fn check_member(member: &str) -> std::result::Result<(), &'static str> {
    let network = member.strip_prefix("//compute.googleapis.com/");
    let is_valid = is_numbered(member, &["projects", "folders"])
        || network.is_some_and(|name| router::matches("projects/*/global/networks", true, name));
    is_valid
        .then_some(())
        .ok_or("Must be projects/NUMBER, folders/NUMBER or a network's full name.")
}

fn check_service(service: &str) -> std::result::Result<(), &'static str> {
    let why = "The service is not supported by VPC Service Controls.";
    (service.contains('.') && !service.contains('*')).then_some(()).ok_or(why)
}

fn is_bridge(perimeter: &Value) -> bool {
    perimeter["perimeterType"] == "PERIMETER_TYPE_BRIDGE"
}

/// The name by which the regular perimeter around a resource is found.
fn enclosure(resource: &Value) -> String {
    format!("perimeter around {}", text(resource))
}

fn index(_: &str, perimeter: &Value, index: &mut Index) {
    for part in PARTS {
        for list in ["resources", "ingressPolicies", "egressPolicies"] {
            let listed = items(&perimeter[part][list]).iter();
            index.elements.extend(listed.map(|item| perimeter_element(part, list, item)));
        }
    }
    if !is_bridge(perimeter) {
        index.mentions.extend(items(&perimeter["status"]["resources"]).iter().map(enclosure));
    }
}

fn rules(view: &View, perimeter: &mut Draft) -> Result<()> {
    let named: Vec<_> = PARTS.iter().flat_map(|part| levels_in(&perimeter.body[part])).collect();
    levels::hold(view, perimeter, &named)?;
    let body = &perimeter.body;
    let has_spec = entries(&body["spec"]).any(|(_, list)| !items(list).is_empty());
    if has_spec && body["useExplicitDryRunSpec"] != true {
        return perimeter.refuse("spec", "It can be set only with useExplicitDryRunSpec.");
    }
    for part in PARTS {
        let has_more = entries(&body[part]).any(|(list, v)| list != "resources" && v.is_array());
        if is_bridge(body) && has_more {
            return perimeter
                .refuse(part, "A bridge has resources only: no services, levels or rules.");
        }
        check_ingress_targets(perimeter, part)?;
    }
    added(perimeter, "status", "resources").try_for_each(|new| check_joining(view, perimeter, new))
}

fn levels_in(config: &Value) -> Vec<String> {
    let sources = RULES.iter().flat_map(|(rules, from)| {
        items(&config[rules]).iter().flat_map(move |rule| items(&rule[from]["sources"]))
    });
    let of_rules = sources.filter_map(|source| source["accessLevel"].as_str());
    let own = items(&config["accessLevels"]).iter().map(text);
    own.chain(of_rules.filter(|level| *level != "*")).map(str::to_owned).collect()
}

/// The items that a write adds to one of a configuration's lists.
fn added<'a>(perimeter: &'a Draft, part: &str, list: &str) -> impl Iterator<Item = &'a Value> {
    let old: HashSet<_> = perimeter.old.iter().flat_map(|old| items(&old[part][list])).collect();
    items(&perimeter.body[part][list]).iter().filter(move |item| !old.contains(item))
}

fn check_ingress_targets(perimeter: &Draft, part: &str) -> Result<()> {
    let members: HashSet<_> = items(&perimeter.body[part]["resources"]).iter().map(text).collect();
    let has_folders = members.iter().any(|member| member.starts_with("folders/"));
    let rules = added(perimeter, part, "ingressPolicies");
    let mut targets = rules.flat_map(|rule| items(&rule["ingressTo"]["resources"])).map(text);
    match targets.find(|target| target.starts_with("projects/") && !members.contains(target)) {
        Some(target) if !has_folders => Err(Refusal::invalid(format!(
            "Invalid Directional Policies set in Perimeter '{}': Error in IngressTo: '{target}' is \
             defined in `IngressTo.resources`, but it is not present in \
             `ServicePerimeterConfig.resources`.",
            relative(perimeter.name)
        ))),
        _ => Ok(()),
    }
}

/// A resource lies in one regular perimeter, within the policy's scope, and only then in bridges.
fn check_joining(view: &View, perimeter: &Draft, resource: &Value) -> Result<()> {
    let refuse = |why: String| Err(Refusal::invalid(format!("{} {why}.", text(resource))));
    let regular = view.referring(&enclosure(resource), &PERIMETER.full_name())?.pop();
    if let Some(regular) = &regular {
        view.has_element(&regular.name, &perimeter_element("status", "resources", resource))?;
    }
    match (regular, is_bridge(&perimeter.body)) {
        (Some(other), false) => {
            let other = relative(&other.name);
            return refuse(format!("can be in only one regular perimeter, and is in {other}"));
        }
        (None, true) => return refuse("must be in a regular perimeter to join a bridge".into()),
        _ => {}
    }
    let policy = view.peek(perimeter.owner.unwrap_or_default())?;
    let scope = policy.as_ref().map_or("", |policy| text(&policy.body["scopes"][0]));
    let are_projects = [scope, text(resource)].iter().all(|name| name.starts_with("projects/"));
    if are_projects && resource != scope && !is_bridge(&perimeter.body) {
        return refuse(format!("lies outside the policy's scope, {scope}"));
    }
    Ok(())
}
