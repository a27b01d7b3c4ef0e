//! The lifecycle of a resource that is an item in a list of another object: a NAT of a router, a
//! rule of a policy.

use serde_json::Value as Json;
use terrane_value::{Type, Value};

use super::rest::{may_delete, with_deletion_policy};
use super::stored::typed;
use super::{Context, Incomplete, Lifecycle, Rest, wire};
use crate::attributes::Attributes;
use crate::error::{Error, Result, elements, found};
use crate::names::{Pattern, last_segment};
use crate::operation::Api;

#[derive(Clone, Copy)]
pub struct Part {
    pub api: &'static Api,
    /// The object that holds the part. Its last attribute may be a link.
    pub holder: Pattern,
    /// The JSON pointer of the holder's list. With an empty one the part is the whole holder.
    pub list: &'static str,
    /// The attribute that tells a part from its siblings.
    pub key: &'static str,
    pub id: Pattern,
    /// The form of an import id, of which the last few attributes may stand alone.
    pub import: Pattern,
    /// The part exists by itself: creating the resource changes it, and deleting leaves it.
    pub adopts: bool,
    /// Sends a change, and gives Google's first answer.
    pub send: fn(&Edit) -> Result<Json>,
}

/// One change of a part, made while nothing else of this provider changes its holder.
pub struct Edit<'a> {
    pub context: &'a Context<'a>,
    /// Of the holder.
    pub url: &'a str,
    pub holder: &'a Json,
    pub key: &'a str,
    pub prior: Option<&'a Value>,
    pub planned: Option<&'a Value>,
    part: &'a Part,
}

impl Edit<'_> {
    /// The planned part, with blanks for what it clears.
    pub fn body(&self) -> Result<Json> {
        match (self.prior, self.planned) {
            (None, Some(planned)) => Rest::body(self.context, planned),
            (prior, Some(planned)) => wire::encode(&self.context.root.children, planned, prior),
            (_, None) => Ok(Json::Null),
        }
    }

    /// The holder's list as it is to be. The part keeps the fields that the type does not send.
    pub fn list(&self) -> Result<Vec<Json>> {
        let mut list = self.part.siblings(self.holder).to_vec();
        let place = list.iter().position(|item| self.part.is(self.context, item, self.key));
        let old = place.map(|place| list.remove(place));
        if let Some(planned) = self.planned {
            let mut new = Rest::body(self.context, planned)?;
            let fields = &self.context.root.children;
            for (name, value) in old.iter().filter_map(Json::as_object).flatten() {
                if !fields.iter().any(|field| field.is_sent() && field.wire == *name) {
                    new[name] = value.clone();
                }
            }
            list.insert(place.unwrap_or(list.len()), new);
        }
        Ok(list)
    }
}

impl Part {
    /// A part known by its `name`, with `id` for its import form.
    pub const fn new(
        api: &'static Api,
        holder: Pattern,
        list: &'static str,
        id: Pattern,
        send: fn(&Edit) -> Result<Json>,
    ) -> Self {
        Self { api, holder, list, key: "name", id, import: id, adopts: false, send }
    }

    fn siblings<'a>(&self, holder: &'a Json) -> &'a [Json] {
        elements(holder.pointer(self.list).unwrap_or(&Json::Null))
    }

    fn is(&self, context: &Context, item: &Json, key: &str) -> bool {
        let own = context.root.child(self.key).map(|field| &item[&field.wire]);
        own.is_some_and(|own| own == key || own.is_number() && own.as_i64() == key.parse().ok())
    }

    fn find<'a>(&self, context: &Context, holder: &'a Json, names: &Value) -> Option<&'a Json> {
        if self.list.is_empty() {
            return Some(holder);
        }
        self.siblings(holder).iter().find(|item| self.is(context, item, names.text(self.key)))
    }

    /// The object with its location and id, and a copy whose attributes can fill in patterns.
    fn locate(&self, context: &Context, object: &Value) -> Result<(Value, Value)> {
        let holder = self.holder.attributes().last().unwrap_or_default();
        let link = object.text(holder);
        let (object, mut names) = match self.holder.parse_full(link) {
            // The link says where the holder lies, unless the type has arguments for that.
            Some(_) if object.get("project").is_none() => {
                (object.clone(), self.holder.parse_into(link, object)?)
            }
            _ => {
                let located = context.settings.locate(self.holder, &self.id.complete(object))?;
                let bare = last_segment(located.text(holder)).into();
                (located.clone(), located.with_entry(holder, bare))
            }
        };
        if let Some(number) = object.attr(self.key).as_number() {
            names = names.with_entry(self.key, number.to_string().as_str().into());
        }
        Ok((object.with_entry("id", self.id.name(&names)?.into()), names))
    }

    fn url(&self, names: &Value) -> Result<String> {
        Ok(self.api.url(&self.holder.path(names)?))
    }

    fn change(
        &self,
        context: &Context,
        names: &Value,
        prior: Option<&Value>,
        planned: Option<&Value>,
    ) -> Result<()> {
        let (url, key) = (&self.url(names)?, names.text(self.key));
        context.client.coordination.in_turn(url, || {
            let holder = &context.client.get(url)?;
            match (self.find(context, holder, names), prior, planned) {
                (None, _, None) => return Ok(()),
                (Some(_), None, _) if !self.adopts => {
                    let holder = self.holder.name(names)?;
                    return Err(Error::new(format!("{holder} already has {key:?}. Import it.")));
                }
                _ => {}
            }
            let edit = Edit { context, url, holder, key, prior, planned, part: self };
            self.api.finish(&context.client, (self.send)(&edit)?)
        })
    }

    fn read_back(&self, context: &Context, object: &Value) -> Result<Value> {
        let gone = || Error::new("Google accepted the change, but does not show it.");
        self.read(context, object)?.ok_or_else(gone)
    }
}

impl Lifecycle for Part {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        let (object, names) = self.locate(context, planned)?;
        self.change(context, &names, None, Some(&object))?;
        self.read_back(context, &object).map_err(|error| Incomplete { object: Some(object), error })
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        let (object, names) = self.locate(context, current)?;
        let Some(holder) = found(context.client.get(&self.url(&names)?))? else { return Ok(None) };
        let object = with_deletion_policy(context, object);
        self.find(context, &holder, &names).map(|json| context.decode(json, &object)).transpose()
    }

    fn update(&self, context: &Context, prior: &Value, planned: &Value) -> Result<Value> {
        let (object, names) = self.locate(context, planned)?;
        let moves = self.url(&names)? != self.url(&self.locate(context, prior)?.1)?;
        let mut sent = context.root.children.iter().filter(|field| field.is_sent());
        if moves || sent.any(|field| field.changes(prior, &object)) {
            self.change(context, &names, Some(prior), Some(&object))?;
        }
        self.read_back(context, &object)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        if self.adopts || !may_delete(prior)? {
            return Ok(());
        }
        let (_, names) = self.locate(context, prior)?;
        found(self.change(context, &names, Some(prior), None)).map(drop)
    }

    fn import_id(&self, context: &Context, planned: &Value) -> Result<String> {
        self.import.name(&self.locate(context, planned)?.1)
    }

    fn import(&self, context: &Context, id: &str, blank: Value) -> Result<Value> {
        let mut object = self.import.parse_into(id, &blank)?;
        if *blank.attr(self.key).ty() == Type::Number {
            let number = typed(&Type::Number, &object.text(self.key).into());
            let wrong = || Error::new(format!("The {} in {id:?} is not a number.", self.key));
            object = object.with_entry(self.key, number.ok_or_else(wrong)?);
        }
        if blank.get("project").is_none() && object.get("project").is_some() {
            // The type has only a link to say where the holder lies.
            let name = self.holder.attributes().last().unwrap_or_default();
            let link = context.client.get(&self.url(&object)?)?["selfLink"].take();
            object = (blank.with_entry(self.key, object.attr(self.key).clone()))
                .with_entry(name, link.as_str().unwrap_or_default().into());
        }
        Ok(self.locate(context, &object)?.0)
    }

    fn load(&self, context: &Context, object: &Value) -> Result<()> {
        let (object, names) = self.locate(context, object)?;
        if self.read(context, &object)?.is_some() == self.adopts {
            self.change(context, &names, None, Some(&object))?;
        }
        Ok(())
    }
}
