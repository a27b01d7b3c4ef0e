//! The small objects and the absences that requests have lately seen. Every request asks for the
//! same few, such as its project and the policies above it.

use std::collections::HashMap;

use rusqlite::Connection;

use super::Record;

const MOST_NAMES: usize = 4096;
/// Copying a larger object in would cost most requests more than it saves.
pub const MOST_BYTES: usize = 1024;

#[derive(Default)]
pub struct Memo {
    /// Never by alias, so that a write knows which names it outdates.
    seen: HashMap<String, Option<Record>>,
    version: i64,
}

impl Memo {
    /// Forgets everything if another process has written to the store.
    pub fn keep_current(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        let mut statement = connection.prepare_cached("PRAGMA data_version")?;
        let version = statement.query_row([], |row| row.get(0))?;
        if std::mem::replace(&mut self.version, version) != version {
            self.clear();
        }
        Ok(())
    }

    pub(super) fn get(&self, name: &str) -> Option<Option<Record>> {
        self.seen.get(name).cloned()
    }

    pub(super) fn keep(&mut self, name: &str, found: Option<&Record>) {
        if self.seen.len() == MOST_NAMES {
            self.clear();
        }
        if found.is_none_or(|record| record.name == name) {
            self.seen.insert(name.to_owned(), found.cloned());
        }
    }

    pub(super) fn forget(&mut self, name: &str) {
        self.seen.remove(name);
    }

    pub fn clear(&mut self) {
        self.seen.clear();
    }
}
