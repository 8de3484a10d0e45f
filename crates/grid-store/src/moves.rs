//! The record of gate calls, from which a plugin can be tried on past moves.

use grid_core::{
    Facts, Millis, Refusal,
    gate::{GateRun, Transition},
};
use rusqlite::params;

use crate::{Reader, reader::json, txn::to_json};

const MOVES_KEPT: i64 = 10_000;

pub struct PastMove {
    pub id: i64,
    pub at: Millis,
    pub transition: Transition,
    pub runs: Vec<GateRun>,
}

impl Reader {
    pub(crate) fn record_move(&self, facts: &Facts) -> Result<(), Refusal> {
        let Some((transition, runs)) = &facts.gates else { return Ok(()) };
        self.execute(
            "INSERT INTO moves (at, transition, runs) VALUES (?, ?, ?)",
            params![facts.now, to_json(transition)?, to_json(runs)?],
        )?;
        self.execute("DELETE FROM moves WHERE id <= ?", [self.db.last_insert_rowid() - MOVES_KEPT]).map(drop)
    }

    /// The oldest first.
    pub fn moves_after(&self, id: i64, limit: u32) -> Result<Vec<PastMove>, Refusal> {
        self.rows(
            "SELECT id, at, transition, runs FROM moves WHERE id > ? ORDER BY id LIMIT ?",
            params![id, limit],
            |row| Ok(PastMove { id: row.get(0)?, at: row.get(1)?, transition: json(row, 2)?, runs: json(row, 3)? }),
        )
    }
}
