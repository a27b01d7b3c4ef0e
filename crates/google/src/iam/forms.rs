//! The three ways to own part of a policy: one member of a role, one role, or all of it.

use std::collections::HashSet;

use serde_json::json;
use terrane_value::Value;

use super::parent::Target;
use super::policy::Binding;
use super::{Parent, Policy, normalized};
use crate::attributes::{Attributes, sequence};
use crate::error::{Error, Result, found};
use crate::runtime::{Context, Incomplete, Lifecycle};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Member,
    Binding,
    Policy,
}

pub struct Grant {
    pub parent: &'static Parent,
    pub form: Form,
}

impl Grant {
    fn with_id(&self, target: &Target, object: &Value) -> Value {
        let grant = Binding::of(object, normalized);
        let mut parts = vec![target.id.as_str()];
        if self.form != Form::Policy {
            parts.push(&grant.role);
        }
        if self.form == Form::Member {
            parts.extend(grant.members.iter().map(String::as_str));
        }
        parts.extend(grant.condition_parts().into_iter().flatten());
        object.with_entry("id", parts.join("/").into())
    }

    fn write(&self, context: &Context, planned: &Value) -> Result<Value> {
        let (target, object) = self.parent.target(context, planned)?;
        let grant = Binding::of(&object, normalized);
        let written = match self.form {
            Form::Member => target.modify(move |policy| policy.grant(&grant))?,
            Form::Binding => {
                let wanted: HashSet<_> = grant.members.iter().cloned().collect();
                target.modify(move |policy| {
                    policy.revoke(&grant, |member| !wanted.contains(member));
                    policy.grant(&grant);
                })?
            }
            Form::Policy => {
                let wanted = Policy::parse(object.text("policy_data")).map_err(|error| {
                    Error::new(format!("policy_data is not an IAM policy: {error}."))
                })?;
                target.modify(move |policy| {
                    *policy = Policy { etag: policy.etag.clone(), ..wanted.clone() }
                })?
            }
        };
        self.observe(context, &self.with_id(&target, &object), &written)?.ok_or_else(|| {
            Error::new("Google accepted the policy, but does not list the member by this name.")
        })
    }

    /// `object` as `policy` has it, or `None` when its member no longer holds the role.
    fn observe(&self, context: &Context, object: &Value, policy: &Policy) -> Result<Option<Value>> {
        let grant = Binding::of(object, normalized);
        let mut holders = policy.holders(&grant);
        let mut json =
            json!({ "etag": policy.etag, "role": grant.role, "condition": grant.condition });
        match self.form {
            Form::Member => {
                match holders.find(|holder| grant.members.contains(&normalized(holder))) {
                    Some(member) => json["member"] = member.as_str().into(),
                    None => return Ok(None),
                }
            }
            Form::Binding => json["members"] = holders.map(String::as_str).collect(),
            Form::Policy => json["policyData"] = policy.to_text().into(),
        }
        context.decode(&json, object).map(Some)
    }
}

impl Lifecycle for Grant {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        Ok(self.write(context, planned)?)
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        let (target, object) = self.parent.target(context, current)?;
        let Some(mut policy) = found(target.get())? else { return Ok(None) };
        // Members that share one write share its etag. A rehearsal writes each alone, and must not
        // show the others' writes as a change.
        let is_rehearsed = self.form == Form::Member && !context.client.transport.is_remote();
        if is_rehearsed && !object.text("etag").is_empty() {
            policy.etag = object.text("etag").into();
        }
        self.observe(context, &object, &policy)
    }

    fn update(&self, context: &Context, _: &Value, planned: &Value) -> Result<Value> {
        self.write(context, planned)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        let (target, _) = self.parent.target(context, prior)?;
        let grant = Binding::of(prior, normalized);
        let form = self.form;
        let written = target.modify(move |policy| match form {
            Form::Member => policy.revoke(&grant, |member| grant.members.contains(member)),
            Form::Binding => policy.revoke(&grant, |_| true),
            Form::Policy => *policy = Policy { etag: policy.etag.clone(), ..Policy::default() },
        });
        found(written).map(drop)
    }

    /// A binding or a policy is always found, so finding it says nothing.
    fn load(&self, context: &Context, object: &Value) -> Result<()> {
        self.write(context, object).map(drop)
    }

    fn import_id(&self, context: &Context, planned: &Value) -> Result<String> {
        let (target, object) = self.parent.target(context, planned)?;
        let title = object.items("condition").first().map(|condition| condition.text("title"));
        let words = [&target.id, object.text("role"), object.text("member")];
        let words: Vec<_> = words.into_iter().chain(title).filter(|it| !it.is_empty()).collect();
        match object.attr("role").is_known()
            && object.attr("member").is_known()
            && object.attr("condition").is_wholly_known()
        {
            true => Ok(words.join(" ")),
            false => Err(Error::new("The grant is not known.")),
        }
    }

    /// The id is words: the parent, the role, the member, and the title of the condition if any.
    fn import(&self, context: &Context, id: &str, blank: Value) -> Result<Value> {
        let (names, form): (&[&str], _) = match self.form {
            Form::Member => (&["role", "member"], "RESOURCE ROLE MEMBER [CONDITION TITLE]"),
            Form::Binding => (&["role"], "RESOURCE ROLE [CONDITION TITLE]"),
            Form::Policy => (&[], "RESOURCE"),
        };
        let misshapen = || Error::new(format!("{id:?} does not have the form \"{form}\"."));
        let (mut words, mut object) = (id.split_whitespace(), blank);
        for name in [&self.parent.attribute].into_iter().chain(names) {
            object = object.with_entry(*name, words.next().ok_or_else(misshapen)?.into());
        }
        let title = words.collect::<Vec<_>>().join(" ");
        let (target, object) = self.parent.target(context, &object)?;
        if title.is_empty() {
            return Ok(self.with_id(&target, &object));
        } else if self.form == Form::Policy {
            return Err(misshapen());
        }
        let (policy, grant) = (target.get()?.canonical(), Binding::of(&object, normalized));
        let conditions: Vec<_> = policy
            .bindings
            .iter()
            .filter(|binding| {
                binding.role == grant.role
                    && grant.members.iter().all(|member| binding.members.contains(member))
            })
            .filter_map(|binding| binding.condition_parts().filter(|[found, ..]| *found == title))
            .collect();
        let [parts] = conditions[..] else {
            let count = conditions.len();
            return Err(Error::new(format!(
                "{count} such grants have a condition titled {title:?}; there must be one."
            )));
        };
        let condition = Value::object(
            ["title", "description", "expression"].into_iter().zip(parts.map(Value::from)),
        );
        Ok(self.with_id(
            &target,
            &object.with_entry("condition", sequence(object.attr("condition").ty(), [condition])),
        ))
    }
}

/// The `_iam_policy` data source.
pub fn look_up(parent: &Parent, context: &Context, config: &Value) -> Result<Value> {
    let (target, object) = parent.target(context, config)?;
    let policy = target.get()?;
    Ok(object
        .with_entry("id", target.id.into())
        .with_entry("policy_data", policy.to_text().into())
        .with_entry("etag", policy.etag.into()))
}
