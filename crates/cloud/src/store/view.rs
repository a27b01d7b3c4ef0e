//! What rules may read. Every answer is recorded as a fact that the request relied on.

use std::cell::RefCell;

use ipnet::Ipv4Net;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use super::{Record, Result};
use crate::Fact;

/// What a request takes from outside the store.
pub struct Surroundings<'a> {
    pub now: Timestamp,
    pub operation_polls: u32,
    pub ids: &'a dyn Fn() -> u64,
}

pub struct View<'a> {
    pub(super) connection: &'a Connection,
    pub(super) surroundings: &'a Surroundings<'a>,
    pub(super) facts: RefCell<Vec<Fact>>,
}

impl View<'_> {
    pub fn now(&self) -> Timestamp {
        self.surroundings.now
    }

    /// The time of the request in RFC 3339.
    pub fn timestamp(&self) -> String {
        format!("{:.6}", self.now())
    }

    pub fn next_id(&self) -> u64 {
        (self.surroundings.ids)()
    }

    /// The object with this name or alias.
    pub fn find(&self, name: &str) -> Result<Option<Record>> {
        let sql = "SELECT * FROM objects \
                   WHERE name = coalesce((SELECT object FROM aliases WHERE alias = ?1), ?1)";
        let found = self.one(sql, [name], Record::from_row)?;
        self.facts.borrow_mut().push(Fact {
            object: found.as_ref().map_or(name, |record| &record.name).to_owned(),
            element: None,
            present: found.is_some(),
            origin: found.as_ref().and_then(|record| record.origin.clone()),
        });
        Ok(found)
    }

    /// Whether `name` is taken. That a name is free is no fact worth keeping.
    pub fn rival(&self, name: &str) -> Result<bool> {
        let sql = "SELECT name, NULL, origin FROM objects WHERE name = ?";
        Ok(self.witness(sql, [name])?.is_some())
    }

    /// The name of the member of `collection` that was created last.
    pub fn newest(&self, collection: &str) -> Result<Option<String>> {
        let sql = "SELECT name, NULL, origin FROM objects WHERE collection = ? \
                   ORDER BY sequence DESC LIMIT 1";
        self.witness(sql, [collection])
    }

    /// An object that keeps `name` from being deleted.
    pub fn holder(&self, name: &str) -> Result<Option<String>> {
        let sql = "SELECT object, NULL, origin FROM links \
                   JOIN objects ON name = object WHERE target = ? AND holds = 1 LIMIT 1";
        self.witness(sql, [name])
    }

    /// An object other than `claimant` whose addresses in `space` overlap `range`.
    pub fn overlap(&self, space: &str, range: Ipv4Net, claimant: &str) -> Result<Option<String>> {
        // Claims are disjoint, so only the last one that starts within reach can overlap.
        let sql = "SELECT claim.object, claim.element, \
                     iif(claim.element IS NULL, objects.origin, elements.origin) \
                   FROM (SELECT * FROM claims WHERE space = ?1 AND first <= ?3 AND object != ?4 \
                         ORDER BY first DESC LIMIT 1) AS claim \
                   JOIN objects ON name = claim.object \
                   LEFT JOIN elements USING (object, element) \
                   WHERE last >= ?2";
        let (first, last) = (range.network().to_bits(), range.broadcast().to_bits());
        self.witness(sql, params![space, first, last, claimant])
    }

    /// Records the object that a query finds, if it finds one, and gives its name.
    fn witness(&self, sql: &str, parameters: impl Params) -> Result<Option<String>> {
        let fact = self.one(sql, parameters, |row| {
            let (object, element, origin) = row.try_into()?;
            Ok(Fact { object, element, present: true, origin })
        })?;
        self.facts.borrow_mut().extend(fact.clone());
        Ok(fact.map(|fact| fact.object))
    }

    pub(super) fn one<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_row(parameters, read).optional()?)
    }
}
