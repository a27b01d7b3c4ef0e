//! What the engine tells whoever is watching a plan being made or applied.

use std::time::Duration;

use terrane_address::{ObjectAddress, ResourceInstance};
use terrane_value::Value;

pub type Observer<'a> = &'a (dyn Fn(Event<'_>) + Sync);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Refresh,
    Read,
    /// Looking up an object to import, while planning.
    Import,
    /// Taking an imported object into the state, while applying.
    Adopt,
    Create,
    Update,
    Delete,
    Forget,
    /// Of an ephemeral resource, as is `Close`.
    Open,
    Close,
}

/// An `id` is the name and text of an attribute that identifies the object and is not sensitive.
#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    Started {
        address: &'a ObjectAddress,
        activity: Activity,
        id: Option<(&'a str, &'a str)>,
    },
    Finished {
        address: &'a ObjectAddress,
        activity: Activity,
        id: Option<(&'a str, &'a str)>,
        elapsed: Duration,
    },
    Failed {
        address: &'a ObjectAddress,
        activity: Activity,
        elapsed: Duration,
    },
    ProvisionerStarted {
        address: &'a ResourceInstance,
        kind: &'a str,
    },
    ProvisionerOutput {
        address: &'a ResourceInstance,
        kind: &'a str,
        line: &'a str,
    },
    ProvisionerEnded {
        address: &'a ResourceInstance,
        kind: &'a str,
        failed: bool,
    },
}

/// The attribute by which people know an object.
pub fn id_of(object: &Value) -> Option<(&str, &str)> {
    ["id", "name"].into_iter().find_map(|name| {
        let value = object.get(name).filter(|value| (value.marks() | object.marks()).is_empty())?;
        Some((name, value.as_str()?))
    })
}
