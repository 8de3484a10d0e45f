//! Damage in the middle of the database, which shows only when some query meets it.
//!
//! Reading every page at every start would be slow. So that query leaves a mark, and only a marked database is read.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use grid_core::Refusal;
use rusqlite::{Connection, ffi, types::ValueRef};

use crate::{
    Layout,
    error::{Error, Result},
};

/// Every column whose values can be long enough to have pages to themselves.
const JSON_COLUMNS: [&str; 7] = [
    "state FROM cards",
    "state FROM executions",
    "plan FROM revisions",
    "review, ledger FROM reviews",
    "event FROM events",
    "effect FROM effects",
    "transition, runs FROM moves",
];
const TEXT_COLUMNS: [&str; 3] = ["text FROM versions", "title FROM cards", "words FROM unindexed"];

fn mark(database: &Path) -> PathBuf {
    database.with_added_extension("suspect")
}

impl Layout {
    /// Whether a query has met damage since the database was last opened for writing.
    pub fn has_suspect_database(&self) -> bool {
        mark(&self.database()).exists()
    }

    /// Words a query's error, and marks the database if that was damage.
    pub(crate) fn failed(&self, error: impl Into<Error>) -> Refusal {
        let error = error.into();
        if error.is_damage() {
            let _ = File::create(mark(&self.database()));
        }
        error.into()
    }
}

/// Fails if the database is marked and is indeed damaged. It may not be: a good copy may have been put back.
pub(crate) fn examine_if_marked(db: &Connection, path: &Path) -> Result<()> {
    if !mark(path).exists() {
        return Ok(());
    }
    let found: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if found != "ok" {
        return Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(found)).into());
    }
    for columns in JSON_COLUMNS {
        read_all(db, columns, |json| Ok(serde_json::from_str::<serde::de::IgnoredAny>(json).map(drop)?))?;
    }
    TEXT_COLUMNS.iter().try_for_each(|columns| read_all(db, columns, |_| Ok(())))?;
    let _ = fs::remove_file(mark(path));
    Ok(())
}

fn read_all(db: &Connection, columns: &str, check: impl Fn(&str) -> Result<()>) -> Result<()> {
    let mut query = db.prepare(&format!("SELECT {columns}"))?;
    let (count, mut rows) = (query.column_count(), query.query([])?);
    while let Some(row) = rows.next()? {
        for column in 0..count {
            if row.get_ref(column)? != ValueRef::Null {
                check(crate::reader::text(row, column)?)?;
            }
        }
    }
    Ok(())
}
