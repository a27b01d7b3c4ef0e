//! Autoscalers. No machine has any load, so one only keeps its group within its bounds.

use http::Method as Verb;
use serde_json::{Value, json};

use super::disks::location;
use super::group_managers::{MANAGER, REGION_MANAGER};
use super::{API, DESCRIPTION, NAME, kind};
use crate::call::{Call, Project};
use crate::fields::{entries, int, or_default, text};
use crate::kind::{Draft, Kind, Method};
use crate::listing::LIST;
use crate::names::relative;
use crate::refusal::{Refusal, Result};
use crate::resource::{self, CREATE, DELETE, GET, MERGE_PATCH, PUT};
use crate::schema::Type::{AnyLink, Int, Known};
use crate::schema::{Field, field};
use crate::store::{self, Record, Tx, View};

pub static AUTOSCALER: Kind = autoscalers("projects/*/zones/*/autoscalers");
pub static REGION_AUTOSCALER: Kind = autoscalers("projects/*/regions/*/autoscalers");

const fn autoscalers(path: &'static str) -> Kind {
    Kind { fields: FIELDS, methods: METHODS, rules, after_write, ..kind("Autoscaler", path) }
}

static FIELDS: &[Field] = &[
    NAME,
    DESCRIPTION,
    field("target", AnyLink(&[&MANAGER, &REGION_MANAGER])).required().needs("use"),
    field("autoscalingPolicy", Known).required(),
    field("autoscalingPolicy.minNumReplicas", Int(0, i32::MAX as i64)).default("1"),
    field("autoscalingPolicy.maxNumReplicas", Int(0, i32::MAX as i64)).required(),
    field("autoscalingPolicy.coolDownPeriodSec", Known).default("60"),
    field("autoscalingPolicy.mode", Known).default("ON"),
];

/// An update goes to the collection, and names its autoscaler in the query or the body.
const METHODS: &[Method] = &[
    CREATE,
    GET,
    LIST,
    DELETE,
    Method::collection(Verb::PUT, |tx, call| (PUT.handler)(tx, &aimed(call))),
    Method::collection(Verb::PATCH, |tx, call| (MERGE_PATCH.handler)(tx, &aimed(call))),
];

fn aimed(call: &Call) -> Call {
    let id = call.parameter("autoscaler").unwrap_or(text(&call.body["name"])).to_owned();
    Call { id, ..call.clone() }
}

/// The autoscaler of a manager.
pub fn of(view: &View, manager: &str) -> store::Result<Option<Record>> {
    Ok(view.referring(manager, &AUTOSCALER.full_name())?.pop())
}

fn rules(view: &View, draft: &mut Draft) -> Result<()> {
    draft.body["status"] = "ACTIVE".into();
    let policy = &mut draft.body["autoscalingPolicy"];
    let signals = ["loadBalancingUtilization", "customMetricUtilizations"];
    if signals.iter().all(|s| policy[s].is_null())
        && entries(&policy["scalingSchedules"]).count() == 0
    {
        or_default(&mut policy["cpuUtilization"], json!({"utilizationTarget": 0.6}));
    }
    if let Some(cpu) = policy.get_mut("cpuUtilization") {
        or_default(&mut cpu["predictiveMethod"], "NONE");
        let target = &cpu["utilizationTarget"];
        if target.as_f64().is_some_and(|target| target <= 0.0 || target > 1.0) {
            let path = "autoscalingPolicy.cpuUtilization.utilizationTarget";
            return Err(Refusal::field(path, target, "Must be greater than 0 and at most 1."));
        }
    }
    if int(&policy["maxNumReplicas"]) < int(&policy["minNumReplicas"]) {
        let why = "Max number of replicas must be greater than or equal to the min number.";
        return Err(Refusal::field(
            "autoscalingPolicy.maxNumReplicas",
            &policy["maxNumReplicas"],
            why,
        ));
    }
    draft.body["recommendedSize"] = policy["minNumReplicas"].clone();
    let manager = API.linked(&draft.body["target"]);
    if location(&manager) != location(draft.name) {
        return draft
            .refuse("target", "The group must be in the zone or region of the autoscaler.");
    }
    match of(view, &manager)?.filter(|rival| rival.name != draft.name) {
        Some(rival) => {
            view.find(&rival.name)?;
            Err((MANAGER.in_use)(&MANAGER, relative(&manager), relative(&rival.name)))
        }
        None => Ok(()),
    }
}

fn after_write(tx: &Tx, project: &Project, autoscaler: &Record, _: Option<&Value>) -> Result<()> {
    let policy = &autoscaler.body["autoscalingPolicy"];
    let Some(manager) = tx.peek(&API.linked(&autoscaler.body["target"]))? else { return Ok(()) };
    let size = int(&manager.body["targetSize"]);
    let wanted = match text(&policy["mode"]) {
        "OFF" => size,
        "ON" => size.min(int(&policy["maxNumReplicas"])).max(int(&policy["minNumReplicas"])),
        _ => size.max(int(&policy["minNumReplicas"])),
    };
    if wanted == size || tx.is_loading() {
        return Ok(());
    }
    let kind = if manager.body["region"].is_string() { &REGION_MANAGER } else { &MANAGER };
    let resize = |manager: &mut Value| {
        manager["targetSize"] = wanted.into();
        Ok(())
    };
    tx.as_google(|| resource::revise(tx, kind, project, &manager, resize)).map(drop)
}
