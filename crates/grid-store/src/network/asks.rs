//! What standing agents wait on the owner for.

use grid_core::{
    Millis, Refusal,
    network::{Ask, AskKind, Claim, Leave},
};
use rusqlite::params;

use super::Answer;
use crate::{
    Reader, Txn,
    reader::{json, text},
    txn::to_json,
};

/// An agent in a loop must not bury the Queue.
const MOST_OPEN: u32 = 20;

impl Reader {
    pub fn asks(&self) -> Answer<Vec<Ask>> {
        let sql = "SELECT asks.id, name, kind, text, options FROM asks JOIN agents ON agents.id = agent WHERE answer IS NULL ORDER BY asks.id";
        self.rows(sql, [], |row| {
            let (id, kind) = (format!("a{}", row.get::<_, i64>(0)?), text(row, 2)?.parse()?);
            Ok(Ask { id, agent: row.get(1)?, kind, text: row.get(3)?, options: json(row, 4)? })
        })
    }
}

pub enum Asked {
    New,
    Open,
    Answered(String),
}

impl Txn<'_> {
    /// Asking the same again is how an agent gets its answer, so that outlasts a crash. Only `always` is kept once read.
    pub fn ask(&self, agent: i64, kind: AskKind, text: &str, options: &[String]) -> Answer<Asked> {
        let sql = "SELECT id, answer FROM asks WHERE agent = ? AND kind = ? AND text = ?";
        let earlier =
            self.read.rows(sql, params![agent, kind.as_str(), text], |row| Ok((row.get::<_, i64>(0)?, row.get(1)?)))?;
        match earlier.into_iter().next() {
            Some((_, None)) => return Ok(Asked::Open),
            Some((id, Some(answer))) => {
                if kind != AskKind::Permission || answer != Leave::Always.as_str() {
                    self.read.execute("DELETE FROM asks WHERE id = ?", [id])?;
                }
                return Ok(Asked::Answered(answer));
            }
            None => {}
        }
        if self.read.value("SELECT count(*) FROM asks WHERE agent = ? AND answer IS NULL", [agent])? >= Some(MOST_OPEN)
        {
            return Err(Refusal::contract(
                format!("an agent is limited to {MOST_OPEN} open questions"),
                "go on without it",
            ));
        }
        let options = to_json(&if kind == AskKind::Question { options.into() } else { kind.options() })?;
        self.read.execute(
            "INSERT INTO asks VALUES (NULL, ?, ?, ?, ?, NULL)",
            params![agent, kind.as_str(), text, options],
        )?;
        Ok(Asked::New)
    }

    pub fn answer_ask(&mut self, id: &str, typed: &str, now: Millis) -> Answer<Ask> {
        let ask = self.read.asks()?.into_iter().find(|ask| ask.id.eq_ignore_ascii_case(id));
        let ask = ask.ok_or_else(|| Refusal::not_found(format!("{id} is not in the Queue"), "grid queue ls"))?;
        let (answer, member) = (ask.read_answer(typed)?, self.read.member(&ask.agent)?);
        self.read.execute("UPDATE asks SET answer = ? WHERE id = ?", params![answer, Ask::number(id)])?;
        self.own.woken.push(member.id);
        match (ask.kind, answer.parse()) {
            (AskKind::Claim, Ok(Claim::Claim)) => {
                _ = self.read.execute("UPDATE agents SET is_claimed = 1 WHERE id = ?", [member.id])?
            }
            (AskKind::Claim, _) => self.dismiss(&member, now)?,
            _ => {}
        }
        Ok(ask)
    }
}
