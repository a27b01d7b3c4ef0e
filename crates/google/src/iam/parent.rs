//! The kinds of resource that have a policy, and how a policy is read and written.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::Policy;
use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::names::Pattern;
use crate::operation::Api;
use crate::runtime::{Context, Field, same_link};

/// The version that can hold conditions.
const VERSION: u8 = 3;

pub struct Parent {
    pub api: &'static Api,
    pub name: Pattern,
    /// The argument that names the parent.
    pub attribute: &'static str,
    pub rules: fn(Field) -> Field,
    /// Whether the state holds the parent's full name, or the argument as it was written.
    pub stores_full_name: bool,
    /// Ids start with the full name even though the argument stays as it was written.
    pub id_is_full_name: bool,
    /// Fills in or rewrites the arguments before the parent's name is read from them.
    pub respell: fn(&Context, Value) -> Result<Value>,
    pub fetch: Fetch,
    pub update_mask: Option<&'static str>,
}

/// How `getIamPolicy` is called, and where it takes the version.
pub enum Fetch {
    Get,
    PostWithQuery,
    PostWithBody,
    /// `/getIamPolicy` and `/setIamPolicy`.
    Compute,
    /// GET and PUT at `/iam`.
    Storage,
}

/// The policy of one resource.
pub struct Target<'a> {
    parent: &'a Parent,
    pub(super) context: &'a Context<'a>,
    pub(super) url: String,
    /// What the ids of its grants start with.
    pub(super) id: String,
}

impl Parent {
    /// The usual kind: read by GET, with the parent's full name in the state.
    pub const fn new(api: &'static Api, name: Pattern, attribute: &'static str) -> Self {
        Self {
            api,
            name,
            attribute,
            rules: |attribute| attribute.same_if(same_link),
            stores_full_name: true,
            id_is_full_name: false,
            respell: |_, object| Ok(object),
            fetch: Fetch::Get,
            update_mask: None,
        }
    }

    /// Takes every role from `member` in the policy that `object` concerns.
    pub fn revoke_all(&self, context: &Context, object: &Value, member: String) -> Result<()> {
        let written = self.target(context, object)?.0.modify(move |policy| {
            policy.bindings.iter_mut().for_each(|it| it.members.retain(|held| *held != member));
            policy.bindings.retain(|binding| !binding.members.is_empty());
        });
        written.map(drop)
    }

    /// The policy that `object` concerns, and the object with its parent spelt as the state has it.
    pub(super) fn target<'a>(
        &'a self,
        context: &'a Context,
        object: &Value,
    ) -> Result<(Target<'a>, Value)> {
        let mut object = (self.respell)(context, object.clone())?;
        let located = self.name.parse_into(object.text(self.attribute), &object)?;
        let located = context.settings.locate(self.name, &located)?;
        if self.stores_full_name {
            for name in self.name.attributes() {
                if object.text(name).is_empty() {
                    object = object.with_entry(name, located.attr(name).clone());
                }
            }
            object = object.with_entry(self.attribute, self.name.name(&located)?.into());
        }
        let id = match self.id_is_full_name {
            true => self.name.name(&located)?,
            false => object.text(self.attribute).to_owned(),
        };
        let url = self.api.url(&self.name.path(&located)?);
        Ok((Target { parent: self, context, url, id }, object))
    }
}

impl Target<'_> {
    pub fn get(&self) -> Result<Policy> {
        let (client, url) = (&self.context.client, format!("{}:getIamPolicy", self.url));
        let with_query = format!("{url}?options.requestedPolicyVersion={VERSION}");
        let at = |path| format!("{}/{path}?optionsRequestedPolicyVersion={VERSION}", self.url);
        decode(match self.parent.fetch {
            Fetch::Get => client.get(&with_query),
            Fetch::Compute => client.get(&at("getIamPolicy")),
            Fetch::Storage => client.get(&at("iam")),
            Fetch::PostWithQuery => client.post(&with_query, &json!({})),
            Fetch::PostWithBody => {
                client.post(&url, &json!({ "options": { "requestedPolicyVersion": VERSION } }))
            }
        }?)
    }

    pub(super) fn set(&self, policy: &Policy) -> Result<Policy> {
        let (client, url) = (&self.context.client, &self.url);
        let mut body = json!({ "policy": policy });
        body["policy"]["version"] = VERSION.into();
        if let Some(mask) = self.parent.update_mask {
            body["updateMask"] = mask.into();
        }
        decode(match self.parent.fetch {
            Fetch::Storage => client.put(&format!("{url}/iam"), &body["policy"]),
            Fetch::Compute => client.post(&format!("{url}/setIamPolicy"), &body),
            _ => client.post(&format!("{url}:setIamPolicy"), &body),
        }?)
    }
}

fn decode(json: Json) -> Result<Policy> {
    serde_json::from_value(json)
        .map_err(|error| Error::new(format!("Google's answer is not an IAM policy: {error}.")))
}
