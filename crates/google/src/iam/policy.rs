//! An IAM policy. Fields are in name order, which is how the official provider writes them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use terrane_value::{Value, json};

use crate::attributes::Attributes;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub audit_configs: Vec<AuditConfig>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bindings: Vec<Binding>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub etag: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Binding {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<Condition>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<String>,
    pub role: String,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Condition {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    pub expression: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub location: String,
    pub title: String,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AuditConfig {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub audit_log_configs: Vec<AuditLogConfig>,
    pub service: String,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AuditLogConfig {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exempted_members: Vec<String>,
    pub log_type: String,
}

impl Policy {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// As `policy_data` holds it: without the etag, and escaped as `jsonencode` does.
    pub fn to_text(&self) -> String {
        let policy = Self { etag: String::new(), ..self.clone() };
        let text = serde_json::to_string(&policy).expect("a policy has only text keys");
        json::escape_html(&text)
    }

    /// One binding for each role and condition, sorted, with each member spelt by `spell`.
    pub fn merged(self, spell: fn(&str) -> String) -> Self {
        let mut merged: BTreeMap<_, (_, BTreeSet<_>)> = BTreeMap::new();
        for Binding { condition, members, role } in self.bindings {
            let order = condition.clone().map(|c| (c.expression, c.title, c.description));
            let (_, all) = merged.entry((role, order)).or_insert((condition, BTreeSet::new()));
            all.extend(members.iter().map(|member| spell(member)));
        }
        let bindings = merged.into_iter().map(|((role, _), (condition, members))| Binding {
            condition,
            members: members.into_iter().collect(),
            role,
        });
        Self { bindings: bindings.collect(), ..self }
    }

    /// The same for all policies that grant and log the same.
    pub fn canonical(self) -> Self {
        let mut policy = self.merged(normalized);
        policy.bindings.retain(|binding| !binding.members.is_empty());
        for config in &mut policy.audit_configs {
            config.audit_log_configs.iter_mut().for_each(|log| log.exempted_members.sort());
            config.audit_log_configs.sort();
        }
        policy.audit_configs.sort();
        policy
    }

    /// The members that hold the role of `grant` under its condition.
    pub fn holders<'a>(&'a self, grant: &'a Binding) -> impl Iterator<Item = &'a String> {
        self.bindings
            .iter()
            .filter(|binding| binding.same_role(grant))
            .flat_map(|binding| &binding.members)
    }

    pub fn grant(&mut self, grant: &Binding) {
        let held: BTreeSet<_> = self.holders(grant).map(|member| normalized(member)).collect();
        let new = grant.members.iter().filter(|member| !held.contains(*member)).cloned();
        match self.bindings.iter_mut().find(|binding| binding.same_role(grant)) {
            Some(binding) => binding.members.extend(new),
            None if grant.members.is_empty() => {}
            None => self.bindings.push(grant.clone()),
        }
    }

    /// Takes the role of `grant`, under its condition, from the members that `loses` picks.
    pub fn revoke(&mut self, grant: &Binding, loses: impl Fn(&String) -> bool) {
        for binding in self.bindings.iter_mut().filter(|binding| binding.same_role(grant)) {
            binding.members.retain(|member| !loses(&normalized(member)));
        }
        self.bindings.retain(|binding| !binding.members.is_empty());
    }
}

impl Binding {
    /// From an object with `role`, `condition`, and `member` or `members`.
    pub fn of(object: &Value, spell: fn(&str) -> String) -> Self {
        let members = object.items("members").iter().chain([object.attr("member")]);
        let condition = object.items("condition").first().map(|condition| Condition {
            description: condition.text("description").into(),
            expression: condition.text("expression").into(),
            location: String::new(),
            title: condition.text("title").into(),
        });
        let members = members.filter_map(Value::as_str).map(spell).collect();
        Self { condition, members, role: object.text("role").into() }
    }

    /// Title, description and expression: what tells conditions apart, and ends an id.
    pub fn condition_parts(&self) -> Option<[&str; 3]> {
        let condition = self.condition.as_ref()?;
        Some([&condition.title, &condition.description, &condition.expression])
    }

    fn same_role(&self, other: &Binding) -> bool {
        self.role == other.role && self.condition_parts() == other.condition_parts()
    }
}

/// Google ignores the case of emails and domains, but not of kinds or of federated identities.
pub fn normalized(member: &str) -> String {
    match member.split_once(':') {
        Some((kind @ ("deleted" | "iamMember"), inner))
            if !inner.starts_with("deleted:") && !inner.starts_with("iamMember:") =>
        {
            format!("{kind}:{}", normalized(inner))
        }
        Some((kind, id)) if !kind.starts_with("principal") => {
            format!("{kind}:{}", id.to_lowercase())
        }
        _ => member.to_owned(),
    }
}
