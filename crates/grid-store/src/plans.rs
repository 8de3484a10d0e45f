//! A card's plan: its revisions, and how far it has got.

use std::sync::Arc;

use grid_core::{
    Event, Millis, Refusal, Slug,
    execution::Execution,
    plan::{Plan, REVISIONS_KEPT_WHOLE},
};
use rusqlite::params;

use crate::{Reader, reader::json, txn::to_json};

#[derive(Clone, Debug)]
pub struct Revision {
    pub rev: u32,
    pub at: Millis,
    pub reason: String,
    /// Only the newest few keep theirs.
    pub plan: Option<Plan>,
}

impl Reader {
    pub fn execution(&self, card: &Slug) -> Result<Execution, Refusal> {
        let sql = "SELECT state, plan FROM executions LEFT JOIN revisions USING (card, rev) WHERE card = ?";
        let found = self.rows(sql, [card.number], |row| {
            let execution: Execution = json(row, 0)?;
            let plan = if execution.rev == 0 { Arc::default() } else { json(row, 1)? };
            Ok(Execution { plan, ..execution })
        });
        Ok(found?.pop().unwrap_or_default())
    }

    pub fn revisions(&self, card: &Slug) -> Result<Vec<Revision>, Refusal> {
        let sql = "SELECT rev, at, reason, coalesce(plan, 'null') FROM revisions WHERE card = ? ORDER BY rev";
        self.rows(sql, [card.number], |row| {
            Ok(Revision { rev: row.get(0)?, at: row.get(1)?, reason: row.get(2)?, plan: json(row, 3)? })
        })
    }

    /// The event that holds the plan as it was last approved.
    pub fn plan_approval(&self, card: &Slug) -> Result<Option<Event>, Refusal> {
        let sql =
            "SELECT event FROM events WHERE card = ? AND event ->> 'event' = 'plan_approved' ORDER BY seq DESC LIMIT 1";
        Ok(self.rows(sql, [card.number], |row| json(row, 0))?.pop())
    }

    pub(crate) fn put_execution(&self, card: &Slug, execution: &Execution) -> Result<(), Refusal> {
        let sql = "INSERT OR REPLACE INTO executions VALUES (?, ?, ?)";
        self.execute(sql, params![card.number, execution.rev, to_json(execution)?]).map(drop)
    }

    pub(crate) fn put_revision(&self, card: &Slug, at: Millis, event: &Event) -> Result<(), Refusal> {
        let Event::PlanSaved { rev, reason, plan, .. } = event else { return Ok(()) };
        let sql = "INSERT OR REPLACE INTO revisions VALUES (?, ?, ?, ?, ?)";
        self.execute(sql, params![card.number, rev, at, reason, to_json(plan)?])?;
        let sql = "UPDATE revisions SET plan = NULL WHERE card = ? AND rev = ?";
        self.execute(sql, [card.number, rev.saturating_sub(REVISIONS_KEPT_WHOLE)]).map(drop)
    }
}
