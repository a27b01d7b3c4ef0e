//! The SQLite store. Every query of a write goes by an index, so that its cost does not depend on
//! how much the store holds.

mod file;
mod memo;
mod tx;
mod view;

use std::path::PathBuf;

use ipnet::Ipv4Net;
use rusqlite::Row;
use serde_json::Value;

pub use file::{clear, in_memory, open};
pub use memo::Memo;
pub use tx::Tx;
pub use view::{Surroundings, View};

pub type Result<T> = std::result::Result<T, StoreError>;

/// Why the cloud's store cannot be opened or read.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot open the embedded cloud's store {}: {cause}", path.display())]
    Inaccessible { path: PathBuf, cause: String },
    #[error(
        "the embedded cloud's store {} has format version {found}, and this program reads only \
         version {supported}; use a newer Terrane",
        path.display()
    )]
    Newer { path: PathBuf, found: i32, supported: i32 },
    #[error("{} is damaged or is not a store of the embedded cloud: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("the embedded cloud's store failed: {0}")]
    Failed(String),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// A stored object.
#[derive(Clone)]
pub struct Record {
    pub name: String,
    pub kind: String,
    /// The object with which this one is deleted.
    pub owner: Option<String>,
    /// Always an object.
    pub body: Value,
    pub origin: Option<String>,
    pub changed_by: Option<String>,
}

/// Where `SELECT * FROM objects` has the body.
const BODY: usize = 5;

impl Record {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            name: row.get(1)?,
            kind: row.get(3)?,
            owner: row.get(4)?,
            body: body(row, BODY)?,
            origin: row.get(6)?,
            changed_by: row.get(7)?,
        })
    }
}

fn body(row: &Row, column: usize) -> rusqlite::Result<Value> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map(Value::Object).map_err(|_| {
        let cause = "a stored object is not a JSON object".into();
        rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, cause)
    })
}

/// What the store must be able to look up about an object.
#[derive(Default)]
pub struct Index {
    /// Other full names of the object.
    pub aliases: Vec<String>,
    /// Objects that cannot be deleted while this one exists.
    pub holds: Vec<String>,
    /// Objects that this one names without holding them.
    pub mentions: Vec<String>,
    pub claims: Vec<Claim>,
    /// The parts of the object that have origins of their own.
    pub elements: Vec<String>,
}

/// Addresses that an object takes up. The claims within one space never overlap.
pub struct Claim {
    pub space: String,
    pub range: Ipv4Net,
    /// The element that makes the claim, when it is not the object as a whole.
    pub element: Option<String>,
}
