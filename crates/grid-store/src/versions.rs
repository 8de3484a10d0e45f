//! Every text that a card's file has had.

use grid_core::{Millis, Refusal, Slug};
use rusqlite::params;

use crate::Reader;

impl Reader {
    pub(crate) fn add_version(&self, slug: &Slug, rev: u32, text: &str) -> Result<i64, Refusal> {
        let sql = "INSERT INTO versions (card, rev, text, at) VALUES (?, ?, ?, ?)";
        self.execute(sql, params![slug.number, rev, text, grid_system::now()])?;
        Ok(self.db.last_insert_rowid())
    }

    /// The id, time and size of each, oldest first.
    pub fn versions(&self, card: &Slug) -> Result<Vec<(i64, Option<Millis>, u32)>, Refusal> {
        let sql = "SELECT id, at, octet_length(text) FROM versions WHERE card = ? ORDER BY id";
        self.rows(sql, [card.number], |row| Ok(row.try_into()?))
    }

    pub fn version(&self, card: &Slug, id: i64) -> Result<String, Refusal> {
        self.value("SELECT text FROM versions WHERE card = ? AND id = ?", params![card.number, id])?.ok_or_else(|| {
            Refusal::not_found(format!("{card} has no version {id}"), format!("grid card versions {card}"))
        })
    }
}
