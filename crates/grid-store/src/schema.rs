//! Opening the database: creating it, refusing a newer one, and setting a damaged one aside.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use grid_core::Refusal;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::error::{Error, Result};

const VERSION: u32 = 1;

/// Opens the writer's connection. A damaged database is moved to the path returned, and a new one begun.
pub(crate) fn open(path: &Path) -> Result<(Connection, Option<PathBuf>)> {
    match open_for_writing(path) {
        Err(Error::Sql(error))
            if matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) =>
        {
            let aside = path.with_extension(format!("db.damaged-{}", crate::now()));
            fs::rename(path, &aside).map_err(|error| Refusal::file(path, error))?;
            let _ = fs::rename(path.with_extension("db-wal"), format!("{}-wal", aside.display()));
            let _ = fs::remove_file(path.with_extension("db-shm"));
            Ok((open_for_writing(path)?, Some(aside)))
        }
        opened => Ok((opened?, None)),
    }
}

fn open_for_writing(path: &Path) -> Result<Connection> {
    let connection = tuned(Connection::open(path)?)?;
    let version = version(&connection, path)?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")?;
    if version == 0 {
        create(&connection)?;
    }
    connection.execute_batch(include_str!("additions.sql"))?;
    Ok(connection)
}

pub(crate) fn open_for_reading(path: &Path) -> Result<Connection> {
    let connection = tuned(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?)?;
    version(&connection, path)?;
    Ok(connection)
}

pub(crate) fn create(connection: &Connection) -> Result<()> {
    let schema = include_str!("schema.sql");
    Ok(connection.execute_batch(&format!("BEGIN; {schema} PRAGMA user_version = {VERSION}; COMMIT;"))?)
}

fn tuned(connection: Connection) -> Result<Connection> {
    connection.busy_timeout(Duration::from_secs(5))?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

fn version(connection: &Connection, path: &Path) -> Result<u32> {
    // Reading the schema is what shows that a file is cut short.
    connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
    let found = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    refuse_newer(path, found, VERSION)?;
    Ok(found)
}

pub fn refuse_newer(path: &Path, found: u32, known: u32) -> std::result::Result<(), Refusal> {
    if found <= known {
        return Ok(());
    }
    Err(Refusal::failure(
        format!("{} has format version {found}, and this Grid reads up to {known}", path.display()),
        "install the newer Grid that wrote it; the file has not been changed",
    ))
}
