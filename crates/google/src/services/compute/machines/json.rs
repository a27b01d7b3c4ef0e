//! The reshapings that lie between these types' blocks and Google's JSON.

use serde_json::{Map, Value as Json, json};

use crate::error::elements;

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// Removes a member, and gives it or null.
pub fn take(object: &mut Json, name: &str) -> Json {
    object.as_object_mut().and_then(|object| object.remove(name)).unwrap_or_default()
}

/// The items of a member that may be absent.
pub fn each<'a>(object: &'a mut Json, name: &str) -> impl Iterator<Item = &'a mut Json> + use<'a> {
    object.get_mut(name).and_then(Json::as_array_mut).into_iter().flatten()
}

/// Rewrites a text, or each text of a list.
pub fn map_texts(json: &Json, rewrite: impl Fn(&str) -> String + Copy) -> Json {
    match json {
        Json::String(text) => rewrite(text).into(),
        Json::Array(items) => items.iter().map(|item| map_texts(item, rewrite)).collect(),
        other => other.clone(),
    }
}

/// Each item of a list as the one member of an object.
pub fn wrapped(list: &Json, member: &str) -> Json {
    elements(list).iter().map(|item| json!({member: item})).collect()
}

pub fn unwrapped(list: &Json, member: &str) -> Json {
    elements(list).iter().map(|item| item[member].clone()).collect()
}

/// A list of objects as a map by their member `key`.
pub fn keyed(list: Json, key: &str) -> Json {
    let entry = |mut item: Json| (text(&take(&mut item, key)).to_owned(), item);
    elements(&list).iter().cloned().map(entry).collect::<Map<_, _>>().into()
}

pub fn listed(map: &Json, key: &str) -> Json {
    let entries = map.as_object().into_iter().flatten().filter(|(_, item)| item.is_object());
    let item = |(name, item): (&String, &Json)| {
        let mut item = item.clone();
        item[key] = name.as_str().into();
        item
    };
    entries.map(item).collect()
}

/// Sorts a list as the `known` texts are. Items that are not among them go last.
pub fn in_order<'a>(
    list: &Json,
    known: impl Iterator<Item = &'a str>,
    text_of: fn(&Json) -> &str,
) -> Json {
    let (known, mut items): (Vec<_>, _) = (known.collect(), elements(list).to_vec());
    items.sort_by_cached_key(|item| {
        known.iter().position(|k| *k == text_of(item)).unwrap_or(usize::MAX)
    });
    items.into()
}

/// The merge patch (RFC 7396) that turns `old` into `new`.
pub fn difference(old: &Json, new: Json) -> Json {
    let (Json::Object(old), Json::Object(new)) = (old, &new) else { return new };
    let gone = old.keys().filter(|name| !new.contains_key(*name)).map(|name| (name, Json::Null));
    let changed = new.iter().filter(|(name, value)| old.get(*name) != Some(value));
    let changed = changed.map(|(name, value)| {
        (name, difference(old.get(name).unwrap_or(&Json::Null), value.clone()))
    });
    gone.chain(changed).collect()
}
