use ipnet::IpNet;

use super::{API, part};
use crate::fields::{items, text};
use crate::kind::{Draft, Kind};
use crate::names::{collection_of, last_segment};
use crate::policy::is_email;
use crate::refusal::{Refusal, Result};
use crate::router;
use crate::schema::Type::{Checked, Known, List};
use crate::schema::{UNLIMITED, field};
use crate::store::View;

pub static LEVEL: Kind = Kind {
    fields: &[
        field("name", Known).output(),
        field("basic.conditions.ipSubnetworks", List(&Checked(check_range), UNLIMITED)),
        field("basic.conditions.members", List(&Checked(check_member), UNLIMITED)),
    ],
    rules,
    index: |_, level, index| {
        let conditions = items(&level["basic"]["conditions"]).iter();
        index.elements.extend(conditions.map(|condition| format!("basic.conditions {condition}")));
    },
    in_use: |_, level, holder| unavailable(level, holder),
    ..part("AccessLevel", "accessPolicies/*/accessLevels")
};

fn check_range(range: &str) -> std::result::Result<(), &'static str> {
    let is_address = range.parse::<std::net::IpAddr>().is_ok();
    let is_valid = is_address || range.parse::<IpNet>().is_ok_and(|net| net == net.trunc());
    is_valid.then_some(()).ok_or("Must be a CIDR block whose host bits are zero.")
}

fn check_member(member: &str) -> std::result::Result<(), &'static str> {
    let email = member.strip_prefix("user:").or(member.strip_prefix("serviceAccount:"));
    let why = "Must be user:EMAIL or serviceAccount:EMAIL. Groups are not supported.";
    email.is_some_and(is_email).then_some(()).ok_or(why)
}

fn rules(view: &View, level: &mut Draft) -> Result<()> {
    let conditions = items(&level.body["basic"]["conditions"]).iter();
    let required = conditions.flat_map(|condition| items(&condition["requiredAccessLevels"]));
    let required: Vec<_> = required.map(|name| text(name).to_owned()).collect();
    hold(view, level, &required)?;
    if level.has("basic") && level.has("custom") {
        return level.refuse("custom", "A level is either basic or custom.");
    }
    Ok(())
}

/// Makes `draft` hold these levels. One of a policy that the cloud does not know may exist.
pub fn hold(view: &View, draft: &mut Draft, levels: &[String]) -> Result<()> {
    for level in levels {
        let name = API.full_name(level);
        let is_absent = view.find(&name)?.is_none()
            && view.peek(collection_of(collection_of(&name)))?.is_some();
        if !view.is_loading() && (is_absent || !router::matches(LEVEL.path, true, level)) {
            return Err(unavailable(level, draft.name));
        }
        draft.hold(&name);
    }
    Ok(())
}

/// Google says the same of naming a level that is absent and of deleting one that is named.
fn unavailable(level: &str, holder: &str) -> Refusal {
    Refusal::invalid(format!(
        "Level name '{}' is not available in this Access Policy resource, but is referenced in \
         '{}'. If you are trying to delete a Level which is referenced there, you must first \
         remove the reference.",
        last_segment(level),
        last_segment(holder)
    ))
}
