//! The kinds of resource that have a policy, and how a policy is read and changed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::Policy;
use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::Pattern;
use crate::operation::Api;
use crate::runtime::{Context, Field};

/// The version that can hold conditions.
const VERSION: u8 = 3;
const CONFLICT_PATIENCE: Duration = Duration::from_secs(30);

pub struct Parent {
    pub api: &'static Api,
    pub name: Pattern,
    /// The argument that names the parent.
    pub attribute: &'static str,
    pub rules: fn(Field) -> Field,
    /// Whether the state holds the parent's full name, or the argument as it was written.
    pub stores_full_name: bool,
    pub fetch: Fetch,
    pub update_mask: Option<&'static str>,
}

/// How `getIamPolicy` is called, and where it takes the version.
pub enum Fetch {
    Get,
    PostWithQuery,
    PostWithBody,
}

/// Keeps this process from racing itself: one lock for each policy, by URL.
#[derive(Default)]
pub struct PolicyLocks(Mutex<HashMap<String, Arc<Mutex<()>>>>);

/// The policy of one resource.
pub struct Target<'a> {
    parent: &'a Parent,
    context: &'a Context<'a>,
    url: String,
}

impl Parent {
    /// The policy that `object` concerns, and the object with its parent spelt as the state has it.
    pub(super) fn target<'a>(
        &'a self,
        context: &'a Context,
        object: &Value,
    ) -> Result<(Target<'a>, Value)> {
        let located = self.name.parse_into(object.text(self.attribute), object)?;
        let located = context.settings.locate(self.name, &located)?;
        let mut object = object.clone();
        if self.stores_full_name {
            for name in self.name.attributes() {
                if object.text(name).is_empty() {
                    object = object.with_entry(name, located.attr(name).clone());
                }
            }
            object = object.with_entry(self.attribute, self.name.name(&located)?.into());
        }
        Ok((
            Target { parent: self, context, url: self.api.url(&self.name.path(&located)?) },
            object,
        ))
    }
}

impl Target<'_> {
    pub fn get(&self) -> Result<Policy> {
        let (client, url) = (&self.context.client, format!("{}:getIamPolicy", self.url));
        let with_query = format!("{url}?options.requestedPolicyVersion={VERSION}");
        decode(match self.parent.fetch {
            Fetch::Get => client.get(&with_query),
            Fetch::PostWithQuery => client.post(&with_query, &json!({})),
            Fetch::PostWithBody => {
                client.post(&url, &json!({ "options": { "requestedPolicyVersion": VERSION } }))
            }
        }?)
    }

    /// Reads, changes and writes the policy, and starts again if someone else wrote in between.
    pub fn modify(&self, change: impl Fn(&mut Policy)) -> Result<Policy> {
        let mut locks = self.context.policy_locks.0.lock().unwrap_or_else(PoisonError::into_inner);
        let lock = locks.entry(self.url.clone()).or_default().clone();
        drop(locks);
        let _turn = lock.lock().unwrap_or_else(PoisonError::into_inner);
        let client = &self.context.client;
        let mut back_off = client.back_off(Duration::from_millis(100), CONFLICT_PATIENCE);
        loop {
            let mut policy = self.get()?;
            change(&mut policy);
            let mut body = json!({ "policy": policy });
            body["policy"]["version"] = VERSION.into();
            if let Some(mask) = self.parent.update_mask {
                body["updateMask"] = mask.into();
            }
            match client.post(&format!("{}:setIamPolicy", self.url), &body) {
                Err(error) if error.is_conflict() && back_off.pause() => {}
                written => return decode(written?),
            }
        }
    }
}

fn decode(json: Json) -> Result<Policy> {
    serde_json::from_value(json)
        .map_err(|error| Error::new(format!("Google's answer is not an IAM policy: {error}.")))
}
