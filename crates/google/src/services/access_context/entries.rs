//! Resources that are one entry in a list of a perimeter or a level. An entry has no key: it is
//! known by all that it says, so any change replaces it.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::{CONTEXT, IDENTITY_TYPES, RESTRICTIONS, device_policy, policy_of};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements, found};
use crate::iam::normalized;
use crate::names::{Pattern, escape_path};
use crate::runtime::{
    Context, Declaration, Incomplete, Lifecycle, field, may_delete, same_link, wire,
    with_deletion_policy,
};

const RESOURCES: &str = "resources";

struct Entry {
    /// The argument that names the perimeter or level.
    holder: &'static str,
    /// The holder's field, such as `status`, and the list within that.
    part: &'static str,
    list: String,
}

/// `part` is `status`, or `spec` for the dry run.
pub fn perimeter_resource(part: &'static str) -> Declaration {
    Entry { holder: "perimeter_name", part, list: RESOURCES.into() }.declare()
}

/// `direction` is `ingress` or `egress`.
pub fn perimeter_rule(part: &'static str, direction: &str) -> Declaration {
    let restrictions = if part == "spec" { &RESTRICTIONS[1..] } else { RESTRICTIONS };
    let restriction = field("egress_from.source_restriction").one_of(restrictions);
    Entry { holder: "perimeter", part, list: format!("{direction}Policies") }
        .declare()
        .fields([
            field(&format!("{direction}_from.identities")).unordered().compare_as(normalized),
            field(&format!("{direction}_from.identity_type")).one_of(&IDENTITY_TYPES[1..]),
            field(&format!("{direction}_to.resources")).unordered(),
        ])
        .fields((direction == "egress").then_some(restriction))
}

pub fn level_condition() -> Declaration {
    let entry = Entry { holder: "access_level", part: "basic", list: "conditions".into() };
    entry.declare().fields([device_policy()])
}

impl Entry {
    fn declare(self) -> Declaration {
        let holder = field(self.holder).local().same_if(same_link);
        Declaration::resource_with_late_defaults(self).replaces_except(&[]).fields([holder])
    }

    fn url(&self, object: &Value) -> Result<String> {
        Ok(CONTEXT.url(&escape_path(object.text(self.holder))?))
    }

    /// Where the entry stands in the holder's list, and the object that it describes.
    fn find(
        &self,
        context: &Context,
        holder: &Json,
        object: &Value,
    ) -> Result<Option<(usize, Value)>> {
        for (place, item) in elements(&holder[self.part][&self.list]).iter().enumerate() {
            let json = if item.is_object() { item } else { &json!({ "resource": item }) };
            let seen = context.decode(json, object)?;
            if context
                .root
                .children
                .iter()
                .all(|field| field.shape.computed || !field.changes(object, &seen))
            {
                return Ok(Some((place, seen)));
            }
        }
        Ok(None)
    }

    /// Adds the entry, or with none removes it.
    fn change(&self, context: &Context, object: &Value, added: Option<Json>) -> Result<()> {
        let (name, url) = (object.text(self.holder), self.url(object)?);
        context.client.coordination.in_turn(policy_of(name)?, || {
            let holder = context.client.get(&url)?;
            let mut list = elements(&holder[self.part][&self.list]).to_vec();
            match (self.find(context, &holder, object)?, added) {
                (None, None) => return Ok(()),
                (None, Some(entry)) => list.push(entry),
                (Some((place, _)), None) => drop(list.remove(place)),
                (Some(_), Some(_)) => {
                    return Err(Error::new(format!(
                        "{name} already has this in its {}.",
                        self.list
                    )));
                }
            }
            let mut body = json!({ self.part: { &self.list: list } });
            let mut mask = format!("{}.{}", self.part, self.list);
            if self.part == "spec" {
                body["useExplicitDryRunSpec"] = true.into();
            }
            if let Some(etag) = holder.get("etag") {
                body["etag"] = etag.clone();
                mask += ",etag";
            }
            let answer = context.client.patch(&format!("{url}?updateMask={mask}"), &body)?;
            CONTEXT.finish(&context.client, answer)
        })
    }

    fn with_id(&self, object: &Value) -> Value {
        let id = match object.text("resource") {
            "" => object.text(self.holder).to_owned(),
            resource => format!("{}/{resource}", object.text(self.holder)),
        };
        object.with_entry("id", id.into())
    }

    fn read_back(&self, context: &Context, object: &Value) -> Result<Value> {
        let lost = || Error::new("Google accepted the entry, but lists none like it.");
        self.read(context, object)?.ok_or_else(lost)
    }
}

impl Lifecycle for Entry {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        // Nothing that Google sets belongs to the entry, not even when it is loaded.
        let mut entry = wire::encode(&context.root.children, planned, None)?;
        if self.list == RESOURCES {
            entry = entry["resource"].take();
        }
        let object = self.with_id(planned);
        self.change(context, &object, Some(entry))?;
        self.read_back(context, &object).map_err(|error| Incomplete { object: Some(object), error })
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        let Some(holder) = found(context.client.get(&self.url(current)?))? else { return Ok(None) };
        let object = with_deletion_policy(context, current.clone());
        let Some((_, seen)) = self.find(context, &holder, &object)? else { return Ok(None) };
        Ok(Some(seen.with_entry("access_policy_id", policy_of(current.text(self.holder))?.into())))
    }

    fn update(&self, context: &Context, _: &Value, planned: &Value) -> Result<Value> {
        self.read_back(context, planned)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        if may_delete(prior)? { found(self.change(context, prior, None)).map(drop) } else { Ok(()) }
    }

    fn import_id(&self, _: &Context, planned: &Value) -> Result<String> {
        let resource = Pattern("{+resource}").name(planned)?;
        Ok(format!("{}/{resource}", planned.text(self.holder)))
    }

    fn import(&self, _: &Context, id: &str, blank: Value) -> Result<Value> {
        const FORM: Pattern =
            Pattern("accessPolicies/{policy}/servicePerimeters/{name}/{+resource}");
        if self.list != RESOURCES {
            return Err(Error::new("This type does not support import."));
        }
        let Some((_, resource)) = FORM.parse_full(id).and_then(|mut parts| parts.pop()) else {
            return Err(Error::new(format!("{id:?} does not have the form {}.", FORM.0)));
        };
        let perimeter = &id[..id.len() - resource.len() - 1];
        let object = blank.with_entry(self.holder, perimeter.into());
        Ok(self.with_id(&object.with_entry("resource", resource.into())))
    }
}
