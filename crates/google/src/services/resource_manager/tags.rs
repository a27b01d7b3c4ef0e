//! Tag keys, values and bindings.

use serde_json::{Value as Json, json};
use terrane_value::Value;

use super::{V3, id_in_name, keep_name, named_as_made};
use crate::attributes::Attributes;
use crate::error::{Error, Result};
use crate::iam::{Fetch, Parent};
use crate::names::{Pattern, escape, escape_path, last_segment};
use crate::operation::long_running;
use crate::runtime::{
    Context, Declaration, Field, Rest, Step, check, field, provider_deletion_policy,
};

const COLLECTION: &str = "tagBindings/";

pub static KEY_POLICY: Parent = Parent {
    fetch: Fetch::PostWithBody,
    ..Parent::new(&V3, Pattern("tagKeys/{tag_key}"), "tag_key")
};
pub static VALUE_POLICY: Parent = Parent {
    fetch: Fetch::PostWithBody,
    ..Parent::new(&V3, Pattern("tagValues/{tag_value}"), "tag_value")
};

fn tag(name: Pattern) -> Declaration {
    let rest = Rest::at(&V3, name)
        .named_by_google(named_as_made)
        .before_send(keep_name)
        .update(Step::patch_with_mask());
    Declaration::resource_with_late_defaults(rest)
        .fields([
            id_in_name("name"),
            field("short_name").matching("(?s).{1,256}", "1 to 256 characters"),
            field("description").matching("(?s).{0,256}", "at most 256 characters"),
        ])
        .replaces_except(&["description", "allowed_values_regex"])
}

pub fn key() -> Declaration {
    tag(Pattern("tagKeys/{name}")).fields([
        field("parent").same_if(same_but_for_project_number),
        field("purpose").one_of(&["GCE_FIREWALL", "DATA_GOVERNANCE"]),
        field("purpose_data").input(),
        field("allowed_values_regex").check(|value| {
            check::text(value, "a regular expression", |text| regex::Regex::new(text).is_ok())
        }),
    ])
}

pub fn value() -> Declaration {
    tag(Pattern("tagValues/{name}"))
}

/// The key or value of `collection` with the configured parent and short name.
pub fn tag_data(collection: &'static str) -> Declaration {
    Declaration::data(move |context, config| {
        let (parent, name) = (config.text("parent"), config.text("short_name"));
        let url = V3.url(&format!("{collection}?parent={}", escape(parent)));
        let tags = context.client.list(&url, collection)?;
        let absent = || Error::absent(format!("{parent} has no tag named {name:?}."));
        context.decode(tags.iter().find(|tag| tag["shortName"] == name).ok_or_else(absent)?, config)
    })
    .fields([field("id").wire("name"), id_in_name("name"), field("parent").local()])
}

/// Google answers with a project's number, which counts as any project.
fn same_but_for_project_number(prior: &Value, new: &Value) -> bool {
    fn parts(name: &Value) -> Option<(&str, &str, &str)> {
        let (before, rest) = name.as_str()?.split_once("projects/")?;
        let (project, after) = rest.split_once('/').unwrap_or((rest, ""));
        Some((before, project, after))
    }
    parts(prior).zip(parts(new)).is_some_and(|(prior, new)| {
        (prior.0, prior.2) == (new.0, new.2) && prior.1.bytes().all(|byte| byte.is_ascii_digit())
    })
}

pub fn binding() -> Declaration {
    let rest = Rest::at(&V3, Pattern("tagBindings/{+name}"))
        .import_with(|id, blank| import(id.trim_start_matches(COLLECTION), blank));
    bindings(rest)
}

/// Its `name` keeps the collection in front.
pub fn location_binding() -> Declaration {
    let rest = Rest::at(&V3, Pattern("{location}/{+name}")).import_with(|id, blank| {
        let (location, name) = id.split_once('/').unwrap_or_default();
        import(name, blank.with_entry("location", location.into()))
    });
    bindings(rest)
        .adjust(provider_deletion_policy)
        .fields([field("location").local()])
        .each(&["parent"], |parent| parent.same_if(same_but_for_project_number))
}

fn bindings(rest: Rest) -> Declaration {
    let rest = rest
        .create_with(bind)
        .fetch_with(fetch)
        .before_read(|_, _, binding, json| {
            let value = json["tagValue"].as_str().or(json["tagValueNamespacedName"].as_str());
            Ok(Some(match binding.text("tag_value") {
                "" => binding.with_entry("tag_value", value.unwrap_or_default().into()),
                _ => binding,
            }))
        })
        .delete_with(|_, context, binding| {
            // The parent's slashes are escaped in the name already.
            let name = escape_path(own_name(binding.text("name")))?.replace("%252F", "%2F");
            let url = format!("{}/{name}", collection_url(binding)?);
            V3.finish(&context.client, context.client.delete(&url)?)
        });
    Declaration::resource_with_late_defaults(rest)
        .each(&["name", "tag_value"], Field::local)
        .replaces_except(&[])
}

fn own_name(name: &str) -> &str {
    name.trim_start_matches(COLLECTION)
}

fn collection_url(binding: &Value) -> Result<String> {
    let url = V3.url("tagBindings");
    if binding.get("location").is_none() {
        return Ok(url);
    }
    let location = binding.text("location");
    let is_plain = location.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    match is_plain && !location.is_empty() {
        true => Ok(url.replacen("//", &format!("//{location}-"), 1)),
        false => Err(Error::new(format!("{location:?} is not a location."))),
    }
}

fn bind(_: &Rest, context: &Context, binding: &Value) -> Result<Value> {
    let value = binding.text("tag_value");
    let key = if value.starts_with("tagValues/") { "tagValue" } else { "tagValueNamespacedName" };
    let body = json!({"parent": binding.text("parent"), key: value});
    let operation = context.client.post(&collection_url(binding)?, &body)?;
    let made = long_running(&V3, &context.client, operation)?;
    let name = made["name"].as_str().unwrap_or_default();
    let name = if binding.get("location").is_some() { name } else { own_name(name) };
    Ok(binding.with_entry("name", name.into()))
}

fn fetch(_: &Rest, context: &Context, binding: &Value) -> Result<Json> {
    let url = format!("{}?parent={}", collection_url(binding)?, escape(binding.text("parent")));
    let listed = context.client.list(&url, "tagBindings")?;
    // The name may spell the parent otherwise, and ends in the tag's id.
    let tag = last_segment(binding.text("name"));
    (listed.into_iter().find(|it| it["name"].as_str().map(last_segment) == Some(tag)))
        .ok_or_else(|| Error::absent("The tag is not attached."))
}

fn import(name: &str, blank: Value) -> Result<Value> {
    let [parent, "tagValues" | "tagKeys", _] = own_name(name).split('/').collect::<Vec<_>>()[..]
    else {
        return Err(Error::new(format!("{name:?} is not tagBindings/PARENT/tagValues/ID.")));
    };
    Ok(blank
        .with_entry("name", name.into())
        .with_entry("parent", parent.replace("%2F", "/").into()))
}
