//! Keeps sensitive values out of reports. Google's refusals and objects quote what they were given.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use terrane_plan::Plan;
use terrane_value::{Marks, PathStep, Value};

use crate::scene::Scene;
use crate::{Reply, Report};

/// Anything shorter would blank out ordinary words.
const SHORTEST: usize = 4;
const BLANK: &str = "(sensitive)";

pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(scene: &Scene, plan: &Plan) -> Self {
        let mut found = BTreeSet::new();
        for value in plan.changes.iter().flat_map(|change| [&change.before, &change.after]) {
            marked(value, false, &mut found);
        }
        let variables = &scene.config.root().variables;
        for (name, value) in &plan.variables {
            marked(value, variables.get(name).is_some_and(|it| it.sensitive), &mut found);
        }
        for resource in scene.resources.values() {
            for path in &resource.stored.sensitive_paths {
                texts(path.steps().iter().fold(&resource.attributes, step), &mut found);
            }
        }
        // Google's objects hold these without their kind or length.
        let parts = found.iter().filter_map(|text| {
            let address = text.split_once(':').map(|(_, it)| it).filter(|it| it.contains('@'));
            Some(address.or(text.strip_suffix("/32"))?.to_owned())
        });
        found.extend(parts.collect::<Vec<_>>());
        let mut found: Vec<_> = found.into_iter().filter(|text| text.len() >= SHORTEST).collect();
        // One may hold another.
        found.sort_by_key(|text| std::cmp::Reverse(text.len()));
        Self(found)
    }

    fn hide(&self, text: &mut String) {
        for secret in &self.0 {
            if text.contains(secret) {
                *text = text.replace(secret, BLANK);
            }
        }
    }

    pub fn hide_in_reply(&self, reply: &mut Reply) {
        for step in &mut reply.steps {
            self.hide(&mut step.why);
            step.place
                .iter_mut()
                .filter(|it| it.location.is_none())
                .for_each(|it| self.hide(&mut it.address));
        }
        reply.fix.iter_mut().chain(&mut reply.path).for_each(|text| self.hide(text));
    }

    pub fn hide_in(&self, report: &mut Report) {
        let traces = report.findings.iter_mut().filter_map(|finding| finding.trace.as_mut());
        traces.chain(&mut report.proven).for_each(|reply| self.hide_in_reply(reply));
        let findings = report.findings.iter_mut().flat_map(|it| [&mut it.message, &mut it.fix]);
        let notes =
            report.unchecked.iter_mut().chain(&mut report.assumed).map(|it| &mut it.message);
        let controls = report
            .profile
            .iter_mut()
            .flat_map(|it| &mut it.controls)
            .flat_map(|it| &mut it.evidence);
        let effects = report.change.iter_mut().flat_map(|it| {
            let access = it.gained.iter_mut().chain(&mut it.lost).flat_map(|it| {
                let named = [&mut it.member, &mut it.role, &mut it.resource];
                named.into_iter().chain(&mut it.condition).chain(&mut it.permission)
            });
            access.chain(&mut it.opened).chain(&mut it.closed).chain(&mut it.not_compared)
        });
        findings.chain(notes).chain(controls).chain(effects).for_each(|text| self.hide(text));
        report.diagram.iter_mut().for_each(|node| node.each_text(&mut |text| self.hide(text)));
    }
}

fn marked(value: &Value, is_secret: bool, found: &mut BTreeSet<String>) {
    let (is_secret, value) =
        (is_secret || value.marks().contains(Marks::SENSITIVE), value.unmarked());
    found.extend(value.as_str().filter(|_| is_secret).map(String::from));
    value.children().for_each(|child| marked(child, is_secret, found));
}

fn step<'a>(json: &'a Json, step: &PathStep) -> &'a Json {
    match step {
        PathStep::Attr(name) => &json[&**name],
        PathStep::Index(key) => match (key.as_str(), key.as_number().and_then(|it| it.to_i64())) {
            (Some(key), _) if json.is_object() => &json[key],
            (_, Some(index)) => &json[index as usize],
            _ => json,
        },
    }
}

fn texts(json: &Json, found: &mut BTreeSet<String>) {
    match json {
        Json::String(text) => drop(found.insert(text.clone())),
        Json::Array(items) => items.iter().for_each(|item| texts(item, found)),
        // A value of any type is stored with its type, whose words are no secret.
        Json::Object(fields) => {
            fields.iter().filter(|(name, _)| *name != "type").for_each(|(_, it)| texts(it, found))
        }
        _ => {}
    }
}
