//! Opening a store: its format, and what is refused.

use std::fs::OpenOptions;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::{Result, StoreError};

const FORMAT_VERSION: i32 = 1;
#[cfg(unix)]
const PRIVATE: u32 = 0o600;
const SCHEMA: &str = include_str!("schema.sql");
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"Trrn");
/// How long a request waits for another process that is using the store.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub fn in_memory() -> Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    prepare(&mut connection)?;
    Ok(connection)
}

pub fn open(path: &Path) -> Result<Connection> {
    let inaccessible = |cause: String| StoreError::Inaccessible { path: path.into(), cause };
    let damaged = |cause: String| StoreError::Damaged { path: path.into(), cause };
    let explain = |error: rusqlite::Error| match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => damaged(error.to_string()),
        _ => inaccessible(error.to_string()),
    };
    let blame_file = |error: std::io::Error| inaccessible(error.to_string());
    create_private(path).map_err(blame_file)?;
    // SQLite gives special meanings to relative names such as `:memory:` and `file:x`.
    let absolute = std::path::absolute(path).map_err(blame_file)?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(absolute, flags).map_err(explain)?;
    connection.busy_timeout(BUSY_TIMEOUT).map_err(explain)?;

    // Nothing is written before the file is known to be ours.
    let header = "SELECT application_id, user_version, \
                  (SELECT count(sql) FROM sqlite_schema), \
                  (SELECT * FROM pragma_quick_check(1)) \
                  FROM pragma_application_id, pragma_user_version";
    let header: (i32, i32, i32, String) =
        connection.query_row(header, [], |row| row.try_into()).map_err(explain)?;
    match header {
        (.., check) if check != "ok" => return Err(damaged(check.replace('\n', " "))),
        (0, 0, 0, _) => {}
        (APPLICATION_ID, FORMAT_VERSION, parts, _)
            if parts >= SCHEMA.matches("CREATE ").count() as i32 => {}
        (APPLICATION_ID, FORMAT_VERSION, ..) => {
            return Err(damaged("tables are missing".to_owned()));
        }
        (APPLICATION_ID, found, ..) if found > FORMAT_VERSION => {
            return Err(StoreError::Newer { path: path.into(), found, supported: FORMAT_VERSION });
        }
        _ => return Err(damaged("it holds another program's database".to_owned())),
    }
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(PRIVATE))
        .map_err(blame_file)?;
    // In WAL mode a commit has reached the operating system when it returns, so it outlives the
    // process without a flush to disk.
    let modes =
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;";
    (connection.execute_batch(modes)).and_then(|()| prepare(&mut connection)).map_err(explain)?;
    Ok(connection)
}

/// The store holds secrets. SQLite gives its side files the mode of the main one.
///
/// An existing file is never opened here: closing it would drop the locks that SQLite holds on it
/// elsewhere in this process.
fn create_private(path: &Path) -> std::io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, PRIVATE);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn prepare(connection: &mut Connection) -> rusqlite::Result<()> {
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch("PRAGMA temp_store = MEMORY")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if transaction.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))? == 0 {
        transaction.execute_batch(SCHEMA)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    }
    transaction.commit()
}

/// Removes every row, and what the side file remembers of them.
pub fn clear(connection: &mut Connection) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for table in SCHEMA.split("CREATE TABLE ").skip(1).filter_map(|rest| rest.split(' ').next()) {
        transaction.execute(&format!("DELETE FROM {table}"), [])?;
    }
    transaction.commit()?;
    Ok(connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")?)
}
