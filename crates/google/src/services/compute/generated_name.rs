//! The names that the provider makes up, for the types that take a `name_prefix`.

use std::sync::atomic::{AtomicU32, Ordering};

use terrane_value::Value;

use crate::attributes::Attributes;
use crate::error::Result;
use crate::runtime::{Context, Field, Rest, check, field};

const LONGEST_PREFIX: usize = 54;
/// A longer prefix leaves room only for the short ending.
const LONGEST_WITH_FULL_ENDING: usize = 37;

pub fn name_prefix() -> Field {
    field("name_prefix").local().replaces().conflicts(&["name"]).check(|prefix| {
        check::text(prefix, "at most 54 characters long", |prefix| prefix.len() <= LONGEST_PREFIX)
    })
}

/// A prefix, which may be empty, with the time and a count.
pub fn unique_name(prefix: &str) -> String {
    static COUNT: AtomicU32 = AtomicU32::new(1);
    let (now, count) = (jiff::Timestamp::now(), COUNT.fetch_add(1, Ordering::Relaxed));
    let prefix = if prefix.is_empty() { "terraform-" } else { prefix };
    match prefix.len() > LONGEST_WITH_FULL_ENDING {
        true => format!("{prefix}{}{:03x}", now.strftime("%y%m%d"), count % 0x1000),
        false => format!("{prefix}{}{count:08x}", now.strftime("%Y%m%d%H%M%S%4f")),
    }
}

/// For [`Rest::create_with`]: an object without a name gets a unique one.
pub fn create_named(rest: &Rest, context: &Context, object: &Value) -> Result<Value> {
    let mut object = object.clone();
    if object.text("name").is_empty() {
        object = object.with_entry("name", unique_name(object.text("name_prefix")).into());
    }
    rest.api.finish(&context.client, rest.start_creating(context, &object)?)?;
    Ok(object)
}
