//! The older organisation policies, which are methods of a project, folder or organisation.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::V1;
use crate::attributes::Attributes;
use crate::error::{Error, Result, found};
use crate::names::{Pattern, bare_name, escape_path, last_segment};
use crate::runtime::{
    Context, Declaration, Field, Incomplete, Lifecycle, Rest, field, may_delete,
    with_deletion_policy,
};

/// The side of a list policy, and its names in JSON.
const SIDES: [(&str, &str, &str); 2] =
    [("allow", "ALLOW", "allowedValues"), ("deny", "DENY", "deniedValues")];

#[derive(Clone, Copy)]
pub struct Holder {
    collection: &'static str,
    attribute: &'static str,
    /// What stands between the holder and the constraint in an id.
    joint: char,
}

pub const PROJECT: Holder = Holder { collection: "projects", attribute: "project", joint: ':' };
pub const FOLDER: Holder = Holder { collection: "folders", attribute: "folder", joint: '/' };
pub const ORGANIZATION: Holder =
    Holder { collection: "organizations", attribute: "org_id", joint: '/' };

pub fn policy(holder: Holder) -> Declaration {
    let side = |name| {
        field(name).fields([field("all").default_to(false)]).exactly_one_of(&["all", "values"])
    };
    Declaration::resource(holder).fields([
        field(holder.attribute).local().replaces(),
        field("constraint").replaces().compare_as(bare_name),
        field("boolean_policy").send_empty(),
        field("list_policy")
            .fields([side("allow"), side("deny")])
            .exactly_one_of(&["allow", "deny"])
            .encode(flatten_sides)
            .decode(|list, _| split_sides(list)),
        restore_policy(),
    ])
}

fn restore_policy() -> Field {
    field("restore_policy")
        .wire("restoreDefault")
        .encode(|_, _| json!({}))
        .decode(|json, _| if json.is_null() { Json::Null } else { json!({"default": true}) })
}

fn flatten_sides(mut list: Json, _: &Value) -> Json {
    for (side, all, values) in SIDES {
        match list.as_object_mut().and_then(|list| list.remove(side)) {
            Some(side) if side["all"] == true => list["allValues"] = all.into(),
            Some(side) => list[values] = side["values"].clone(),
            None => {}
        }
    }
    list
}

fn split_sides(given: &Json) -> Json {
    let mut list = given.clone();
    let is_set = |(_, all, values): &&(&str, &str, &str)| {
        given["allValues"] == *all || given[values].is_array()
    };
    if let Some((side, all, values)) = SIDES.iter().find(is_set) {
        list[side] = json!({"all": given["allValues"] == *all, "values": given[values]});
    }
    list
}

impl Holder {
    fn call(self, context: &Context, object: &Value, method: &str, body: Json) -> Result<Json> {
        let name = format!("{}/{}", self.collection, last_segment(object.text(self.attribute)));
        context.client.post(&format!("{}:{method}", V1.url(&escape_path(&name)?)), &body)
    }

    fn with_id(self, object: &Value) -> Value {
        let (holder, constraint) = (object.text(self.attribute), object.text("constraint"));
        object.with_entry("id", format!("{holder}{}{constraint}", self.joint).into())
    }

    /// A policy that says nothing is cleared.
    fn write(self, context: &Context, planned: &Value) -> Result<Value> {
        if planned.items("restore_policy").iter().any(|restore| !restore.flag("default")) {
            return Err(Error::new("The default of restore_policy can only be true."));
        }
        let parts = ["boolean_policy", "list_policy", "restore_policy"];
        if parts.iter().all(|part| planned.items(part).is_empty()) {
            self.call(context, planned, "clearOrgPolicy", naming(planned))?;
        } else {
            let mut policy = Rest::body(context, planned)?;
            policy["constraint"] = naming(planned)["constraint"].take();
            self.call(context, planned, "setOrgPolicy", json!({"policy": policy}))?;
        }
        self.look_up(context, planned)
    }
}

fn naming(object: &Value) -> Json {
    json!({"constraint": format!("constraints/{}", last_segment(object.text("constraint")))})
}

impl Lifecycle for Holder {
    fn create(&self, context: &Context, planned: &Value) -> Result<Value, Incomplete> {
        Ok(self.write(context, &self.with_id(planned))?)
    }

    fn read(&self, context: &Context, current: &Value) -> Result<Option<Value>> {
        let policy = found(self.call(context, current, "getOrgPolicy", naming(current)))?;
        let known = with_deletion_policy(context, current.clone());
        policy.map(|policy| context.decode(&policy, &known)).transpose()
    }

    fn update(&self, context: &Context, _: &Value, planned: &Value) -> Result<Value> {
        self.write(context, planned)
    }

    fn delete(&self, context: &Context, prior: &Value) -> Result<()> {
        if may_delete(prior)? {
            found(self.call(context, prior, "clearOrgPolicy", naming(prior)))?;
        }
        Ok(())
    }

    fn is_always_found(&self) -> bool {
        true
    }

    fn import_id(&self, _: &Context, planned: &Value) -> Result<String> {
        let constraint = Pattern("{+constraint}").name(planned)?;
        Ok(format!("{}{}{constraint}", planned.text(self.attribute), self.joint))
    }

    fn import(&self, _: &Context, id: &str, blank: Value) -> Result<Value> {
        let short =
            id.trim_start_matches(&format!("{}/", self.collection)).replace("constraints/", "");
        let (holder, constraint) = short.rsplit_once(self.joint).ok_or_else(|| {
            Error::new(format!("{id:?} does not have the form ID{}CONSTRAINT.", self.joint))
        })?;
        let prefix = if self.attribute == "folder" { "folders/" } else { "" };
        let object = blank.with_entry(self.attribute, format!("{prefix}{holder}").into());
        Ok(object.with_entry("constraint", constraint.into()).with_entry("id", id.into()))
    }
}
