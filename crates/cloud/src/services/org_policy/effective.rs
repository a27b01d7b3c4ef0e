//! What the policies of one constraint, on a container and above it, come to.

use serde_json::Value;

use super::{locations, policy_name};
use crate::fields::{items, text};
use crate::names::relative;
use crate::refusal::Result;
use crate::services::resource_manager::{self, ancestry};
use crate::store::View;

#[derive(Clone)]
struct Level {
    name: String,
    inherits: bool,
    /// The rules that apply, the conditional ones first.
    rules: Vec<Value>,
}

/// The policies of a constraint, nearest first.
pub struct Effective<'a> {
    constraint: &'a str,
    levels: Vec<Level>,
}

impl<'a> Effective<'a> {
    /// At the project, folder or organisation with the full name `container`.
    pub fn at(view: &View, container: &str, constraint: &'a str) -> Result<Self> {
        let mut levels = Vec::new();
        for ancestor in ancestry(view, container)? {
            let policy = view.peek(&policy_name(&ancestor.name, constraint))?;
            let Some(policy) = policy.filter(|policy| policy.body["spec"].is_object()) else {
                continue;
            };
            let spec = &policy.body["spec"];
            let mut rules = Vec::new();
            for rule in items(&spec["rules"]) {
                if super::applies(view, container, rule)? {
                    rules.push(rule.clone());
                }
            }
            rules.sort_by_key(|rule| rule["condition"].is_null());
            if rules.first().is_some_and(|rule| !rule["condition"].is_null()) {
                // A condition makes an exception to a rule that denies everything else.
                rules.retain(|rule| !rule["condition"].is_null() || rule["denyAll"] != true);
            }
            let inherits =
                spec["inheritFromParent"] == true || rules.is_empty() && spec["reset"] != true;
            levels.push(Level { name: policy.name, inherits, rules });
        }
        Ok(Self { constraint, levels })
    }

    /// What would hold without the nearest policy.
    pub fn inherited(&self) -> Self {
        Self { constraint: self.constraint, levels: self.levels.iter().skip(1).cloned().collect() }
    }

    pub fn rely_on_nearest(&self, view: &View) -> Result<()> {
        self.levels.first().map(|level| view.find(&level.name)).transpose()?;
        Ok(())
    }

    /// The rules that count, nearest first.
    pub fn rules(&self) -> impl Iterator<Item = &Value> {
        let last = self.levels.iter().position(|level| !level.inherits);
        self.levels.iter().take(last.map_or(usize::MAX, |i| i + 1)).flat_map(|level| &level.rules)
    }

    pub fn is_enforced(&self) -> bool {
        self.rules().next().is_some_and(|rule| rule["enforce"] == true)
    }

    /// The entries of all the rules' `allowedValues` or `deniedValues`.
    pub fn values(&self, list: &str) -> Vec<&str> {
        self.rules().flat_map(|rule| items(&rule["values"][list])).map(text).collect()
    }

    pub fn has(&self, flag: &str) -> bool {
        self.rules().any(|rule| rule[flag] == true)
    }

    /// A denial wins. An entry whose meaning is not known refuses nothing.
    pub fn allows(&self, view: &View, value: &str) -> Result<bool> {
        let covering = |list: &str| -> Result<Vec<Option<bool>>> {
            self.values(list).into_iter().map(|entry| self.covers(view, entry, value)).collect()
        };
        if self.has("denyAll") || covering("deniedValues")?.contains(&Some(true)) {
            return Ok(false);
        }
        let allowed = covering("allowedValues")?;
        Ok(self.has("allowAll") || allowed.is_empty() || allowed.iter().any(|c| *c != Some(false)))
    }

    fn covers(&self, view: &View, entry: &str, value: &str) -> Result<Option<bool>> {
        let entry = entry.strip_prefix("is:").unwrap_or(entry);
        if self.constraint == "gcp.resourceLocations" {
            return Ok(locations::covers(&entry.to_ascii_lowercase(), value));
        }
        if entry.starts_with("in:") {
            return Ok(None);
        }
        let (subtree, entry) = entry.strip_prefix("under:").map_or((false, entry), |e| (true, e));
        let by_id = |name: &str| {
            crate::services::by_project_id(view, &resource_manager::API.full_name(name))
        };
        let (entry, value) = (by_id(entry)?, by_id(value)?);
        if entry == value || !subtree {
            return Ok(Some(entry == value));
        }
        let container: Vec<_> = relative(&value).split('/').take(2).collect();
        let line = ancestry(view, &resource_manager::API.full_name(&container.join("/")))?;
        let is_below = value.starts_with(&format!("{entry}/"));
        Ok(Some(is_below || line.iter().any(|ancestor| ancestor.name == entry)))
    }
}
