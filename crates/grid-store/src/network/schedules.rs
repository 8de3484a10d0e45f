//! Schedules, each of which sends its agent a task again and again.

use grid_core::{
    Millis, Refusal,
    network::{Party, Recurrence, SCHEDULE, Schedule, checked_text},
};
use rusqlite::{Params, params};

use super::{Answer, Post};
use crate::{Reader, Txn, reader::json, txn::to_json};

const MOST_PER_AGENT: u32 = 50;

/// When something next falls due after a moment.
pub type NextTime = fn(&Recurrence, Millis) -> Answer<Millis>;

impl Reader {
    fn schedules_where(&self, clause: &str, params: impl Params) -> Answer<Vec<Schedule>> {
        let sql = format!(
            "SELECT s.id, name, recurrence, next_at FROM schedules s JOIN agents ON agents.id = agent WHERE {clause}"
        );
        self.rows(&sql, params, |row| {
            Ok(Schedule { id: row.get(0)?, agent: row.get(1)?, when: json(row, 2)?, next_at: row.get(3)? })
        })
    }

    pub fn schedules(&self, party: &Party) -> Answer<Vec<Schedule>> {
        self.schedules_where("?1 IS NULL OR agent = ?1 ORDER BY s.id", [party.id])
    }

    fn own_schedule(&self, party: &Party, id: i64) -> Answer<Schedule> {
        let found = self.schedules_where("s.id = ?1 AND (?2 IS NULL OR agent = ?2)", params![id, party.id])?.pop();
        found.ok_or_else(|| Refusal::not_found(format!("you have no schedule {id}"), "grid agent schedule ls"))
    }

    pub fn next_due(&self) -> Answer<Option<Millis>> {
        Ok(self.value("SELECT min(next_at) FROM schedules", [])?.flatten())
    }
}

impl Txn<'_> {
    /// Adding one that the agent has already changes nothing.
    pub fn add_schedule(
        &self,
        agent: i64,
        when: &Recurrence,
        is_declared: bool,
        next: NextTime,
        now: Millis,
    ) -> Answer<()> {
        checked_text(&when.task)?;
        let sql = "INSERT OR IGNORE INTO schedules VALUES (NULL, ?, ?, ?, ?, NULL)";
        self.read.execute(sql, params![agent, to_json(when)?, next(when, now)?, is_declared])?;
        if self.read.value("SELECT count(*) FROM schedules WHERE agent = ?", [agent])? > Some(MOST_PER_AGENT) {
            return Err(Refusal::contract(
                format!("an agent is limited to {MOST_PER_AGENT} schedules"),
                "remove one first",
            ));
        }
        Ok(())
    }

    /// Makes those from the agent's definition exactly these.
    pub fn declare_schedules(&self, agent: i64, declared: &[Recurrence], next: NextTime, now: Millis) -> Answer<()> {
        let sql = "DELETE FROM schedules WHERE agent = ? AND is_declared AND recurrence NOT IN (SELECT value FROM json_each(?))";
        self.read.execute(sql, params![agent, to_json(&declared)?])?;
        declared.iter().try_for_each(|when| self.add_schedule(agent, when, true, next, now))
    }

    pub fn pause_schedule(&self, party: &Party, id: i64, is_paused: bool, next: NextTime, now: Millis) -> Answer<()> {
        let next_at = next(&self.read.own_schedule(party, id)?.when, now)?;
        self.read
            .execute("UPDATE schedules SET next_at = ? WHERE id = ?", params![(!is_paused).then_some(next_at), id])
            .map(drop)
    }

    pub fn remove_schedule(&self, party: &Party, id: i64) -> Answer<()> {
        self.read.execute("DELETE FROM schedules WHERE id = ?", [self.read.own_schedule(party, id)?.id]).map(drop)
    }

    /// Times that were missed send one task between them, and none is sent while the last is still open.
    pub fn send_due(&mut self, next: NextTime, now: Millis) -> Answer<()> {
        for Schedule { id, agent, when, .. } in self.read.schedules_where("next_at <= ?", [now])? {
            let sql =
                "SELECT 1 FROM schedules JOIN tasks ON tasks.id = last_task WHERE schedules.id = ? AND status = 'open'";
            let next_at = next(&when, now).ok();
            let post = Post { from: Party { id: None, name: SCHEDULE.into() }, text: when.task, cause: None, now };
            let sent = match self.read.value::<i64>(sql, [id])? {
                Some(_) => None,
                None => Some(self.send_task(&self.read.member(&agent)?, &post, None)?.id),
            };
            self.read.execute(
                "UPDATE schedules SET next_at = ?, last_task = coalesce(?, last_task) WHERE id = ?",
                params![next_at, sent, id],
            )?;
        }
        Ok(())
    }
}
