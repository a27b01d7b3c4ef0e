//! The requests of an update.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::{Context, Field, Rest, wire};
use crate::attributes::Attributes;
use crate::error::Result;
use crate::names::escape;

/// Takes the prior object and the planned one.
type Updater = fn(&Rest, &Context, &Value, &Value) -> Result<()>;

/// One request of an update, made when one of its fields has changed.
pub struct Step {
    /// Empty for all the fields that no other step names.
    pub(super) fields: &'static [&'static str],
    request: Request,
}

enum Request {
    Patch,
    PatchChanged,
    PatchWithMask,
    Put,
    Post(&'static str),
    SetLabels,
    Custom(Updater),
}

impl Step {
    fn new(request: Request) -> Self {
        Self { fields: &[], request }
    }

    /// A PATCH with all its fields, and the current fingerprint if the type has one.
    pub fn patch() -> Self {
        Self::new(Request::Patch)
    }

    /// The same with only the fields that have changed.
    pub fn patch_changed() -> Self {
        Self::new(Request::PatchChanged)
    }

    /// A PATCH with the changed fields, named in `updateMask`.
    pub fn patch_with_mask() -> Self {
        Self::new(Request::PatchWithMask)
    }

    /// A PUT with the whole object, and the current fingerprint if the type has one.
    pub fn put() -> Self {
        Self::new(Request::Put)
    }

    /// A POST to the resource's URL followed by `suffix`.
    pub fn post(suffix: &'static str) -> Self {
        Self::new(Request::Post(suffix))
    }

    /// Compute's `setLabels`.
    pub fn set_labels() -> Self {
        Self::new(Request::SetLabels).of(&["effective_labels"])
    }

    pub fn custom(update: Updater) -> Self {
        Self::new(Request::Custom(update))
    }

    pub fn of(self, fields: &'static [&'static str]) -> Self {
        Self { fields, ..self }
    }

    pub(super) fn take(
        &self,
        rest: &Rest,
        context: &Context,
        prior: &Value,
        planned: &Value,
    ) -> Result<()> {
        let named = |step: &Step, field: &Field| step.fields.contains(&&*field.name);
        let fields = context.root.children.iter().filter(|field| match self.fields {
            [] => {
                field.is_sent()
                    && !field.immutable
                    && !rest.steps.iter().any(|step| named(step, field))
            }
            _ => named(self, field),
        });
        let changed: Vec<_> =
            fields.clone().filter(|field| field.changes(prior, planned)).collect();
        if changed.is_empty() {
            return Ok(());
        }
        let (client, url) = (&context.client, rest.url(planned)?);
        let names = |fields: Vec<&'_ Field>| fields.iter().map(|f| f.name.clone()).collect();
        let patch = |names: Vec<std::sync::Arc<str>>| {
            let names: Vec<_> = names.iter().map(|name| &**name).collect();
            rest.patch(context, &names, prior, planned)
        };
        let answer = match self.request {
            Request::Patch => return patch(names(fields.collect())),
            Request::PatchChanged => return patch(names(changed)),
            Request::Custom(update) => return update(rest, context, prior, planned),
            Request::PatchWithMask => {
                let mut mask: Vec<_> = changed.iter().map(|field| field.wire.as_str()).collect();
                mask.dedup();
                let mask = mask.join(",");
                let body =
                    rest.prepared(context, planned, wire::encode(changed, planned, None)?)?;
                match rest.wrapper {
                    Some(name) => client.patch(&url, &json!({name: body, "updateMask": mask}))?,
                    None => client.patch(&format!("{url}?updateMask={}", escape(&mask)), &body)?,
                }
            }
            Request::Put => {
                let body = rest.prepared(context, planned, Rest::body(context, planned)?)?;
                client.put(&url, &with_fingerprint(context, &url, body)?)?
            }
            Request::Post(suffix) => {
                client.post(&(url + suffix), &wire::encode(fields, planned, Some(prior))?)?
            }
            Request::SetLabels => {
                let mut body = wire::encode(fields, planned, None)?;
                body["labelFingerprint"] = client.get(&url)?["labelFingerprint"].take();
                client.post(&(url + "/setLabels"), &body)?
            }
        };
        rest.api.finish(client, answer)
    }
}

pub(super) fn with_fingerprint(context: &Context, url: &str, mut body: Json) -> Result<Json> {
    if context.root.child("fingerprint").is_some() {
        body["fingerprint"] = context.client.get(url)?["fingerprint"].take();
    }
    Ok(body)
}

impl Field {
    /// Whether this field of an object is to be changed.
    pub fn changes(&self, prior: &Value, planned: &Value) -> bool {
        let (prior, new) = (prior.attr(&self.name), planned.attr(&self.name));
        new.is_known() && !self.equivalent(prior, new)
    }
}
