//! `show -json` of a plan.

use std::collections::BTreeMap;

use terrane_address::Mode;
use terrane_config::Config;
use terrane_plan::{Action, Change, Goal, Plan};
use terrane_state::TERRAFORM_VERSION;

use super::change::{identities, write_change, write_output_change, write_path};
use super::checks::write_checks;
use super::configuration::Configuration;
use super::modules::{ModuleTree, write_identity, write_values};
use super::{JsonWriter, line, state, write_instance};
use crate::{ProviderSchemas, Schemas};

/// `show -json PLAN`. `config` is the one that the plan was made from.
pub fn plan(
    plan: &Plan,
    config: &Config,
    schemas: Schemas,
    provider_schemas: ProviderSchemas,
) -> String {
    line(|json| {
        json.key("format_version").string("1.2");
        json.key("terraform_version").string(TERRAFORM_VERSION);
        let declared = config.root().variables.iter();
        let defaults =
            declared.filter_map(|(name, variable)| Some((name, variable.default.as_ref()?)));
        let mut variables: BTreeMap<_, _> = defaults.collect();
        variables.extend(&plan.variables);
        json.map("variables", variables, |json, value| json.key("value").value(value));
        json.key("planned_values").object(|json| write_planned_values(json, plan, schemas));

        write_plan_changes(json, plan);
        if !state::is_empty(&plan.prior_state) {
            json.key("prior_state")
                .object(|json| state::write_state(json, &plan.prior_state, schemas));
        }
        json.key("configuration")
            .object(|json| Configuration::new(config, schemas, provider_schemas).write(json));
        json.unless_empty("relevant_attributes", |json| {
            json.objects(&plan.relevant_attributes, |json, (instance, path)| {
                json.key("resource").string(&instance.to_string());
                write_path(json.key("attribute"), path);
            });
        });
        write_checks(json, &plan.checks);
        json.optional("timestamp", Some(&plan.timestamp));
        json.key("applyable").raw(!plan.errored && plan.has_changes());
        json.key("complete").raw(!plan.errored && plan.targets.is_empty());
        json.key("errored").raw(plan.errored);
    })
}

pub(crate) fn write_plan_changes(json: &mut JsonWriter, plan: &Plan) {
    // An object that has only moved is news only to a refresh.
    let drift = plan
        .drift
        .iter()
        .filter(|drift| drift.action != Action::NoOp || plan.goal == Goal::RefreshOnly);
    write_changes(json, "resource_drift", drift, plan);
    write_changes(json, "resource_changes", plan.changes.iter(), plan);
    json.map(
        "output_changes",
        plan.outputs.iter().map(|output| (&output.name, output)),
        write_output_change,
    );
}

fn write_changes<'a>(
    json: &mut JsonWriter,
    name: &str,
    changes: impl Iterator<Item = &'a Change>,
    plan: &Plan,
) {
    let shown = changes.filter(|change| match change.instance().resource.mode {
        Mode::Managed => true,
        Mode::Data => change.action != Action::Delete,
        Mode::Ephemeral => false,
    });
    json.unless_empty(name, |json| {
        json.objects(shown, |json, change| write_change(json, change, &plan.prior_state))
    });
}

fn write_planned_values(json: &mut JsonWriter, plan: &Plan, schemas: Schemas) {
    let outputs = plan.outputs.iter().filter(|output| output.action != Action::Delete);
    json.map("outputs", outputs.map(|output| (&output.name, output)), |json, output| {
        json.key("sensitive").raw(output.sensitive);
        if output.after.is_wholly_known() {
            json.key("type").ty(output.after.ty());
            json.key("value").value(&output.after);
        }
    });

    // Terraform lists a forgotten object too, without values.
    let remaining = plan
        .changes
        .iter()
        .filter(|change| change.address.deposed.is_none() && change.action != Action::Delete);
    let mut remaining: Vec<_> =
        remaining.map(|change| (change.instance().to_string(), change)).collect();
    remaining.sort_by(|a, b| a.0.cmp(&b.0));
    let mut tree = ModuleTree::default();
    for (address, change) in remaining {
        tree.items_of(&change.instance().module).push((address, change));
    }
    tree.write(json, &|json, (address, change)| {
        let (resource, provider) = (&change.instance().resource, &change.provider.source);
        json.key("address").string(address);
        write_instance(json, change.instance(), provider);
        let version = schemas(provider, resource.mode, &resource.type_name)
            .map_or(0, |schema| schema.version);
        write_values(json, version, &change.after);
        write_identity(json, identities(change, &plan.prior_state).1);
    });
}
