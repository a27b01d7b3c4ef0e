//! Writes, and the reads that serve clients instead of rules.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use rusqlite::{Connection, Params, params};
use serde_json::Value;

use super::{Index, Record, Result, StoreError, Surroundings, View};
use crate::Fact;
use crate::names::collection_of;

/// How many of the latest operations can still be read.
const OPERATIONS_KEPT: i64 = 10_000;

/// The store as one request sees it.
pub struct Tx<'a> {
    view: View<'a>,
    origin: Option<&'a str>,
}

impl<'a> Deref for Tx<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.view
    }
}

impl<'a> Tx<'a> {
    pub fn new(
        connection: &'a Connection,
        surroundings: &'a Surroundings<'a>,
        origin: Option<&'a str>,
    ) -> Self {
        let (facts, is_google) = Default::default();
        Self {
            view: View { connection, surroundings, facts, is_google, caller: None, loading: false },
            origin,
        }
    }

    /// The same for a named caller, or for a load.
    pub fn by(self, caller: Option<&'a str>, loading: bool) -> Self {
        Self { view: View { caller, loading, ..self.view }, ..self }
    }

    /// Runs what the cloud does by itself, which has no origin and which no guard binds.
    pub fn by_itself<T>(&self, work: impl FnOnce(&Tx) -> T) -> T {
        let tx = Tx::new(self.connection, self.surroundings, None);
        tx.as_google(|| work(&tx))
    }

    /// Runs `work`, and undoes its writes if it fails.
    pub fn attempt<T, E: From<StoreError>>(
        &self,
        work: impl FnOnce() -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let unsaved = &self.surroundings.unsaved;
        unsaved.set(unsaved.get() + 1);
        let outcome = work();
        if let Some(outer) = unsaved.get().checked_sub(1) {
            unsaved.set(outer);
            return outcome;
        }
        if outcome.is_err() {
            self.surroundings.memo.borrow_mut().clear();
        }
        // After some faults SQLite has undone the whole transaction by itself.
        if !self.connection.is_autocommit() {
            if outcome.is_err() {
                self.run("ROLLBACK TO attempt", [])?;
            }
            self.run("RELEASE attempt", [])?;
        }
        outcome
    }

    /// Creates or replaces an object. It and its surviving elements keep their origins.
    pub fn put(
        &self,
        kind: String,
        name: &str,
        owner: Option<&str>,
        body: Value,
        index: &Index,
    ) -> Result<Record> {
        self.outdate(name);
        let changed_by = self.origin.map(str::to_owned);
        let text = body.to_string();
        let old =
            self.one("SELECT origin FROM objects WHERE name = ?", [name], |row| row.get(0))?;
        let mut stale = BTreeMap::new();
        if old.is_some() {
            let sql = "UPDATE objects SET body = ?, changed_by = ? WHERE name = ?";
            self.run(sql, params![text, changed_by, name])?;
            self.unindex(name)?;
            stale = self.elements(name)?;
        } else {
            let sql = "INSERT INTO objects (name, collection, kind, owner, body, origin, changed_by) \
                       VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6)";
            self.run(sql, params![name, collection_of(name), kind, owner, text, changed_by])?;
        }
        self.index(name, index)?;
        for element in index.elements.iter().collect::<BTreeSet<_>>() {
            if stale.remove(element).is_none() {
                self.run(
                    "INSERT INTO elements VALUES (?, ?, ?)",
                    params![name, element, changed_by],
                )?;
            }
        }
        for element in stale.keys() {
            self.run("DELETE FROM elements WHERE object = ? AND element = ?", [name, element])?;
        }
        let origin = old.unwrap_or_else(|| changed_by.clone());
        let (name, owner) = (name.to_owned(), owner.map(str::to_owned));
        Ok(Record { name, kind, owner, body, origin, changed_by })
    }

    /// Changes the object with which one is deleted.
    pub fn set_owner(&self, name: &str, owner: Option<&str>) -> Result<()> {
        self.outdate(name);
        self.run("UPDATE objects SET owner = ? WHERE name = ?", params![owner, name])
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        self.outdate(name);
        self.unindex(name)?;
        self.run("DELETE FROM elements WHERE object = ?", [name])?;
        self.run("DELETE FROM objects WHERE name = ?", [name])
    }

    fn index(&self, name: &str, index: &Index) -> Result<()> {
        for alias in &index.aliases {
            self.outdate(alias);
            self.run("INSERT INTO aliases VALUES (?, ?)", [alias, name])?;
        }
        for (targets, holds) in [(&index.holds, true), (&index.mentions, false)] {
            for target in targets {
                self.run("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", (target, holds, name))?;
            }
        }
        for claim in &index.claims {
            let (first, last) =
                (claim.range.network().to_bits(), claim.range.broadcast().to_bits());
            let row = (&claim.space, first, last, name, &claim.element);
            self.run("INSERT INTO claims VALUES (?, ?, ?, ?, ?)", row)?;
        }
        Ok(())
    }

    fn outdate(&self, name: &str) {
        self.surroundings.memo.borrow_mut().forget(name);
    }

    fn unindex(&self, name: &str) -> Result<()> {
        self.run("DELETE FROM aliases WHERE object = ?", [name])?;
        self.run("DELETE FROM links WHERE object = ?", [name])?;
        self.run("DELETE FROM claims WHERE object = ?", [name])
    }

    /// The object with the least name that is not less than `name`.
    pub fn first_from(&self, name: &str) -> Result<Option<Record>> {
        self.one("SELECT * FROM objects WHERE name >= ? ORDER BY name", [name], Record::from_row)
    }

    /// The names and kinds of the objects that are deleted with `owner`.
    pub fn owned(&self, owner: &str) -> Result<Vec<(String, String)>> {
        self.many("SELECT name, kind FROM objects WHERE owner = ?", [owner], |row| row.try_into())
    }

    /// The names of the objects that hold or mention `target`, in order.
    pub fn referrers(&self, target: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT object FROM links WHERE target = ? ORDER BY object";
        self.many(sql, [target], |row| row.get(0))
    }

    /// Shows `visit` the members of a collection, each with its position, until it returns false.
    /// The scan starts past the position `after`, or at the beginning when that is empty.
    pub fn scan<E: From<rusqlite::Error>>(
        &self,
        collection: &str,
        newest_first: bool,
        after: &str,
        mut visit: impl FnMut(String, Record) -> std::result::Result<bool, E>,
    ) -> std::result::Result<(), E> {
        let mut statement = self.connection.prepare_cached(if newest_first {
            "SELECT *, CAST(sequence AS TEXT) FROM objects WHERE collection = ?1 \
             AND sequence < iif(?2 = '', 9e18, CAST(?2 AS INTEGER)) ORDER BY sequence DESC"
        } else {
            // '0' follows '/', and the plus keeps SQLite on the index of names.
            "SELECT *, substr(name, length(?1) + 2) FROM objects WHERE +collection = ?1 \
             AND name > ?1 || '/' || ?2 AND name < ?1 || '0' ORDER BY name"
        })?;
        let mut rows = statement.query([collection, after])?;
        while let Some(row) = rows.next()?
            && visit(row.get(8)?, Record::from_row(row)?)?
        {}
        Ok(())
    }

    pub fn all(&self) -> Result<Vec<Record>> {
        self.many("SELECT * FROM objects ORDER BY name", [], Record::from_row)
    }

    /// The origin of each element of an object.
    pub fn elements(&self, name: &str) -> Result<BTreeMap<String, Option<String>>> {
        let sql = "SELECT element, origin FROM elements WHERE object = ?";
        self.many(sql, [name], |row| <(String, Option<String>)>::try_from(row))
    }

    /// Stores the facts that the view has recorded. Seeing a fact again writes nothing.
    pub fn keep_reliances(&self) -> Result<()> {
        let Some(reader) = self.origin else { return Ok(()) };
        let facts = self.facts.take();
        // Only the last sight of each counts.
        let mut seen = BTreeSet::new();
        let last = facts.iter().rev().filter(|it| seen.insert((&it.object, &it.element)));
        for Fact { object, element, present, origin } in last.collect::<Vec<_>>().into_iter().rev()
        {
            let element = element.as_deref().unwrap_or_default();
            if *present {
                // An object that was once sought in vain under an alias is not absent any more.
                let sql = "DELETE FROM reliances WHERE reader = ? \
                           AND object IN (SELECT alias FROM aliases WHERE object = ?)";
                self.run(sql, (reader, object))?;
            }
            if origin.as_deref() == Some(reader) {
                let sql = "DELETE FROM reliances WHERE reader = ? AND object = ? AND element = ?";
                self.run(sql, (reader, object, element))?;
            } else {
                let sql = "INSERT INTO reliances VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE \
                           SET present = ?4, origin = ?5 WHERE present != ?4 OR origin IS NOT ?5";
                self.run(sql, (reader, object, element, present, origin))?;
            }
        }
        Ok(())
    }

    pub fn reliances(&self, reader: &str) -> Result<Vec<Fact>> {
        let sql = "SELECT object, nullif(element, ''), present, origin FROM reliances \
                   WHERE reader = ? ORDER BY object, element";
        self.many(sql, [reader], |row| {
            let (object, element, present, origin) = row.try_into()?;
            Ok(Fact { object, element, present, origin })
        })
    }

    /// Stores an operation in its finished form, and tells whether it is done already.
    pub fn start_operation(&self, name: &str, finished: &Value) -> Result<bool> {
        let polls = self.surroundings.operation_polls;
        let sql = "INSERT INTO operations (name, body, polls_left) VALUES (?, ?, ?)";
        self.run(sql, (name, finished.to_string(), polls))?;
        let newest = self.connection.last_insert_rowid();
        self.run("DELETE FROM operations WHERE sequence <= ?", [newest - OPERATIONS_KEPT])?;
        Ok(polls == 0)
    }

    /// Counts a poll. Gives the operation's finished form, and whether it is done by now.
    pub fn poll_operation(&self, name: &str) -> Result<Option<(Value, bool)>> {
        let sql = "UPDATE operations SET polls_left = polls_left - 1 \
                   WHERE name = ? AND polls_left > 0";
        self.run(sql, [name])?;
        let sql = "SELECT polls_left = 0, body FROM operations WHERE name = ?";
        self.one(sql, [name], |row| Ok((super::body(row, 1)?, row.get(0)?)))
    }

    /// Most attempts only read, so their savepoints wait for the first write.
    fn run(&self, sql: &str, parameters: impl Params) -> Result<()> {
        let unsaved = &self.surroundings.unsaved;
        while let Some(left) = unsaved.get().checked_sub(1) {
            self.connection.prepare_cached("SAVEPOINT attempt")?.execute([])?;
            unsaved.set(left);
        }
        self.connection.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }
}
