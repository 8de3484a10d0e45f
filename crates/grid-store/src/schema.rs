//! Opening the database: creating or migrating it, refusing a newer one, and setting a damaged one aside.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use grid_core::Refusal;
use rusqlite::{Connection, OpenFlags};

use crate::error::Result;

/// Each takes the format before it to its own. One that has been released never changes.
const FORMATS: [&str; 3] =
    [include_str!("formats/1.sql"), include_str!("formats/2.sql"), include_str!("formats/3.sql")];
const VERSION: u32 = FORMATS.len() as u32;

/// Opens the writer's connection. A damaged database is moved to the path returned, and a new one begun.
pub(crate) fn open(path: &Path) -> Result<(Connection, Option<PathBuf>)> {
    match open_for_writing(path) {
        Err(error) if error.is_damage() => {
            let aside = path.with_extension(format!("db.damaged-{}", grid_system::now()));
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
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;")?;
    if (1..VERSION).contains(&version) {
        copy(&connection, &path.with_extension(format!("db.format-{version}")))?;
    }
    migrate(&connection, version)?;
    crate::damage::examine_if_marked(&connection, path)?;
    Ok(connection)
}

pub(crate) fn open_for_reading(path: &Path) -> Result<Connection> {
    let connection =
        tuned(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?)?;
    version(&connection, path)?;
    Ok(connection)
}

/// In one transaction, so that a migration which is cut off starts again from the same place.
pub(crate) fn migrate(connection: &Connection, from: u32) -> Result<()> {
    if from < VERSION {
        let steps = FORMATS[from as usize..].concat();
        connection.execute_batch(&format!("BEGIN IMMEDIATE; {steps} PRAGMA user_version = {VERSION}; COMMIT;"))?;
    }
    Ok(())
}

pub(crate) fn is_current(connection: &Connection) -> bool {
    connection.query_row("PRAGMA user_version", [], |row| row.get(0)) == Ok(VERSION)
}

/// Writes the database as it stands at one moment, whoever is writing to it. `to` appears only once it is whole.
pub(crate) fn copy(connection: &Connection, to: &Path) -> Result<()> {
    let partial = to.with_added_extension("partial");
    let _ = fs::remove_file(&partial);
    connection.execute("VACUUM INTO ?", [partial.to_string_lossy()])?;
    let placed = fs::File::open(&partial).and_then(|file| file.sync_all()).and_then(|()| fs::rename(&partial, to));
    Ok(placed.map_err(|error| Refusal::file(to, error))?)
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

/// All that is read of a file before its version is known.
#[derive(serde::Deserialize)]
pub(crate) struct Header {
    pub version: u32,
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
