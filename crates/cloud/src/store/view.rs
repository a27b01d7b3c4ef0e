//! What rules may read. Every answer is recorded as a fact that the request relied on.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use super::{BODY, Memo, Record, Result, memo};
use crate::Fact;
use crate::call::Project;

/// What a request takes from outside the store.
pub struct Surroundings<'a> {
    pub now: Timestamp,
    pub operation_polls: u32,
    pub projects_spring_on_look_up: bool,
    /// The services that the caller will enable, each with its project or an empty text for any.
    pub expected: &'a BTreeSet<(String, String)>,
    pub ids: &'a dyn Fn() -> u64,
    pub memo: RefCell<Memo>,
    /// How many attempts have begun and written nothing yet.
    pub unsaved: Cell<usize>,
}

pub struct View<'a> {
    pub(super) connection: &'a Connection,
    pub(super) surroundings: &'a Surroundings<'a>,
    pub(super) facts: RefCell<Vec<Fact>>,
    pub(super) caller: Option<&'a str>,
    pub(super) loading: bool,
    pub(super) is_google: Cell<bool>,
}

impl View<'_> {
    /// The IAM member whose permissions bind the request, if any does.
    pub fn caller(&self) -> Option<&str> {
        self.caller.filter(|_| self.is_guarded())
    }

    /// Whether the request describes what already exists in Google's cloud.
    pub fn is_loading(&self) -> bool {
        self.loading
    }

    /// Whether the guards apply.
    pub fn is_guarded(&self) -> bool {
        !self.loading && !self.is_google.get()
    }

    /// Runs what Google does by itself on behalf of a request, which no guard binds.
    pub fn as_google<T>(&self, work: impl FnOnce() -> T) -> T {
        let was = self.is_google.replace(true);
        let outcome = work();
        self.is_google.set(was);
        outcome
    }

    pub fn projects_spring_on_look_up(&self) -> bool {
        self.surroundings.projects_spring_on_look_up
    }

    /// Whether the caller has said that it enables `service` in the project.
    pub fn expects_enabling(&self, project: &Project, service: &str) -> bool {
        let is_expected = |named: &str| {
            self.surroundings.expected.contains(&(service.to_owned(), named.to_owned()))
        };
        ["", &project.id, &project.number].into_iter().any(is_expected)
    }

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
        let found = self.peek(name)?;
        self.facts.borrow_mut().push(Fact {
            object: found.as_ref().map_or(name, |record| &record.name).to_owned(),
            element: None,
            present: found.is_some(),
            origin: found.as_ref().and_then(|record| record.origin.clone()),
        });
        Ok(found)
    }

    /// The same, without relying on the object. Follow it with [`View::has_element`] or
    /// [`View::find`] for whatever decides the request.
    pub fn peek(&self, name: &str) -> Result<Option<Record>> {
        let mut memo = self.surroundings.memo.borrow_mut();
        if let Some(found) = memo.get(name) {
            return Ok(found);
        }
        let sql = "SELECT * FROM objects \
                   WHERE name = coalesce((SELECT object FROM aliases WHERE alias = ?1), ?1)";
        let mut size = 0;
        let found = self.one(sql, [name], |row| {
            size = row.get_ref(BODY)?.as_bytes()?.len();
            Record::from_row(row)
        })?;
        if size <= memo::MOST_BYTES {
            memo.keep(name, found.as_ref());
        }
        Ok(found)
    }

    /// Whether an object has an element, such as a grant.
    pub fn has_element(&self, object: &str, element: &str) -> Result<bool> {
        let sql = "SELECT origin FROM elements WHERE object = ? AND element = ?";
        let found = self.one(sql, [object, element], |row| row.get(0))?;
        let (object, element, present) =
            (object.to_owned(), Some(element.to_owned()), found.is_some());
        self.facts.borrow_mut().push(Fact { object, element, present, origin: found.flatten() });
        Ok(present)
    }

    /// The members of a collection, in order of name, without relying on them. The cost grows with
    /// the collection, so this is for those that Google keeps small.
    pub fn members(&self, collection: &str) -> Result<Vec<Record>> {
        self.many(
            "SELECT * FROM objects WHERE collection = ? ORDER BY name",
            [collection],
            Record::from_row,
        )
    }

    /// The objects of the kind with the full name `kind` that hold or mention `target`, without
    /// relying on them. The cost grows with all that refer to the target, which need not be an
    /// object: mention a name made up for the purpose to keep the search small.
    pub fn referring(&self, target: &str, kind: &str) -> Result<Vec<Record>> {
        let sql = "SELECT * FROM objects WHERE kind = ?2 \
                   AND name IN (SELECT object FROM links WHERE target = ?1) ORDER BY name";
        self.many(sql, [target, kind], Record::from_row)
    }

    /// An address from `first` to `last` that is neither claimed in `space` nor `taken`.
    pub fn free_address(
        &self,
        space: &str,
        first: u32,
        last: u32,
        taken: &[Ipv4Net],
    ) -> Result<Option<Ipv4Addr>> {
        let is_free = |address: &Ipv4Addr| !taken.iter().any(|range| range.contains(address));
        let within = |from: u32, to: u32| (from..=to).map(Ipv4Addr::from_bits).find(is_free);
        // Past the highest claim costs one look-up. Gaps are sought only when that is used up.
        let sql =
            "SELECT last FROM claims WHERE space = ? AND first <= ? ORDER BY first DESC LIMIT 1";
        let highest: Option<u32> = self.one(sql, params![space, last], |row| row.get(0))?;
        if let Some(address) =
            within(highest.map_or(first, |h| first.max(h.saturating_add(1))), last)
        {
            return Ok(Some(address));
        }
        let sql = "SELECT first, last FROM claims WHERE space = ? AND last >= ? AND first <= ? ORDER BY first";
        let claims: Vec<(u32, u32)> =
            self.many(sql, params![space, first, last], |row| row.try_into())?;
        let starts = [first].into_iter().chain(claims.iter().map(|(_, end)| end.saturating_add(1)));
        Ok(starts.zip(&claims).find_map(|(from, (next, _))| within(from, next.checked_sub(1)?)))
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

    /// Runs `read` without relying on what it finds.
    pub fn unrecorded<T>(&self, read: impl FnOnce() -> T) -> T {
        let known = self.facts.borrow().len();
        let outcome = read();
        self.facts.borrow_mut().truncate(known);
        outcome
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

    pub(super) fn many<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<C> {
        let mut statement = self.connection.prepare_cached(sql)?;
        Ok(statement.query_map(parameters, read)?.collect::<rusqlite::Result<C>>()?)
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
