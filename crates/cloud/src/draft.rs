//! An object on its way into the store.

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use crate::call::Project;
use crate::fields::{items, text, unset};
use crate::kind::Kind;
use crate::refusal::{Refusal, Result};
use crate::store::{Claim, Index};

/// Fields of a stored body whose names start with this are the cloud's own, and are never shown.
pub const PRIVATE: char = '_';
const HOLDS: &str = "_holds";
const CLAIMS: &str = "_claims";

pub struct Draft<'a> {
    pub kind: &'static Kind,
    pub project: &'a Project,
    pub name: &'a str,
    /// The object with which this one is deleted.
    pub owner: Option<&'a str>,
    pub body: Value,
    /// The body that it replaces.
    pub old: Option<&'a Value>,
}

impl Draft<'_> {
    /// Refuses the value of a field at the top of the body.
    pub fn refuse<T>(&self, field: &str, why: impl std::fmt::Display) -> Result<T> {
        Err(Refusal::field(field, &self.body[field], why))
    }

    pub fn has(&self, field: &str) -> bool {
        !self.body[field].is_null()
    }

    /// Whether the object is new or the field differs from what it was.
    pub fn changes(&self, field: &str) -> bool {
        self.old.is_none_or(|old| old[field] != self.body[field])
    }

    /// Keeps the object with this full name from being deleted, until the next write.
    pub fn hold(&mut self, name: &str) {
        crate::fields::push(&mut self.body[HOLDS], name.into());
    }

    /// Takes up addresses in `space`, until the next write. They must be free.
    pub fn claim(&mut self, space: &str, range: Ipv4Net) {
        crate::fields::push(&mut self.body[CLAIMS], json!([space, range.to_string()]));
    }

    /// What the draft has claimed in `space` so far.
    pub fn claimed(&self, space: &str) -> Vec<Ipv4Net> {
        claims(&self.body).filter(|claim| claim.space == space).map(|claim| claim.range).collect()
    }

    /// Rules state the holds and claims anew on each write.
    pub(crate) fn release(&mut self) {
        unset(&mut self.body, HOLDS);
        unset(&mut self.body, CLAIMS);
    }
}

fn claims(body: &Value) -> impl Iterator<Item = Claim> {
    items(&body[CLAIMS]).iter().filter_map(|claim| {
        let range = text(&claim[1]).parse().ok()?;
        Some(Claim { space: text(&claim[0]).to_owned(), range, element: None })
    })
}

/// Adds what rules made a stored body hold and claim.
pub fn index(body: &Value, index: &mut Index) {
    index.holds.extend(items(&body[HOLDS]).iter().map(|name| text(name).to_owned()));
    index.claims.extend(claims(body));
}
