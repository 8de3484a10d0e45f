//! Messages, their delivery, and the chains that limit them.

use grid_core::{
    Millis, Refusal,
    network::{About, Chain, Delivery, Go, Message, Party, checked_text},
    spend::{Source, Usage},
};
use rusqlite::{Row, params};

use super::Answer;
use crate::{Reader, Txn, reader::json, txn::to_json};

const MESSAGES_PER_PAGE: u32 = 50;
const DELIVERIES_PER_READ: u32 = 256;
/// The project that standing agents' spending is shown under. No real one can have a space in its name.
const STANDING: &str = "standing agents";

/// Something that a party says.
pub struct Post {
    pub from: Party,
    pub text: String,
    /// The delivery that the agent is working on.
    pub cause: Option<i64>,
    pub now: Millis,
}

/// Where a delivery stands in its chain.
#[derive(Clone, Copy)]
pub(super) struct Cause {
    pub thread: i64,
    pub chain: i64,
    pub hops: u32,
}

fn message(row: &Row) -> crate::error::Result<Message> {
    Ok(Message { id: row.get(0)?, from: row.get(1)?, at: row.get(2)?, text: row.get(3)? })
}

impl Reader {
    /// The latest page, or the one that ends before a message. The oldest is first.
    pub(super) fn messages(&self, thread: i64, before: Option<i64>) -> Answer<Vec<Message>> {
        let sql = "SELECT id, sender, at, text FROM messages WHERE thread = ? AND id < ? ORDER BY id DESC LIMIT ?";
        let mut page = self.rows(sql, params![thread, before.unwrap_or(i64::MAX), MESSAGES_PER_PAGE], message)?;
        page.reverse();
        Ok(page)
    }

    /// Nothing reaches an agent until it is claimed.
    pub fn deliveries(&self, agent: i64, after: i64) -> Answer<Vec<Delivery>> {
        let sql = "SELECT m.id, sender, m.at, text, d.id, d.thread, opened_at, about FROM deliveries d
                   JOIN messages m ON m.id = message JOIN threads t ON t.id = d.thread
                   WHERE agent = ?1 AND d.id > ?2 AND (SELECT is_claimed FROM agents WHERE id = ?1) ORDER BY d.id LIMIT ?3";
        self.rows(sql, params![agent, after, DELIVERIES_PER_READ], |row| {
            Ok(Delivery {
                message: message(row)?,
                id: row.get(4)?,
                thread: row.get(5)?,
                thread_opened_at: row.get(6)?,
                about: json(row, 7)?,
            })
        })
    }

    pub(super) fn cause(&self, party: &Party, delivery: i64) -> Answer<Option<Cause>> {
        let sql = "SELECT d.thread, chain, hops FROM deliveries d JOIN messages m ON m.id = message WHERE d.id = ? AND agent = ?";
        let read = |row: &Row| Ok(Cause { thread: row.get(0)?, chain: row.get(1)?, hops: row.get(2)? });
        Ok(self.rows(sql, params![delivery, party.id], read)?.pop())
    }

    pub(super) fn cause_of(&self, post: &Post) -> Answer<Option<Cause>> {
        let is_over =
            || Refusal::contract("the work that this follows from has been settled or cancelled", "end your turn");
        post.cause.map(|delivery| self.cause(&post.from, delivery)?.ok_or_else(is_over)).transpose()
    }

    fn chain(&self, id: i64) -> Answer<Chain> {
        Ok(self.rows("SELECT state FROM chains WHERE id = ?", [id], |row| json(row, 0))?.pop().unwrap_or_default())
    }

    pub fn verdict(&self, party: &Party, delivery: i64, settings: &grid_core::Settings, now: Millis) -> Answer<Go> {
        let Some(cause) = self.cause(party, delivery)? else { return Ok(Go::Gone) };
        Ok(self.chain(cause.chain)?.verdict(self.today(now)?, settings))
    }

    /// Returns the chain's id.
    fn put_chain(&self, id: Option<i64>, chain: &Chain) -> Answer<i64> {
        self.execute("INSERT OR REPLACE INTO chains VALUES (?, ?)", params![id, to_json(chain)?])?;
        Ok(self.db.last_insert_rowid())
    }
}

impl Txn<'_> {
    pub(super) fn open_thread(&self, now: Millis) -> Answer<i64> {
        self.read.execute("INSERT INTO threads VALUES (NULL, ?)", [now]).map(|_| self.read.db.last_insert_rowid())
    }

    /// With no cause it starts a chain. Returns the message's id.
    pub(super) fn add_message(&self, thread: i64, post: &Post, cause: Option<Cause>, is_answer: bool) -> Answer<i64> {
        let (text, hops) = (checked_text(&post.text)?, cause.map_or(0, |cause| cause.hops + 1));
        let mut chain = cause.map_or(Ok(Chain::default()), |cause| self.read.chain(cause.chain))?;
        if !is_answer {
            chain.admit(hops, &self.projects.settings(None))?;
        }
        chain.messages += 1;
        let chain = self.read.put_chain(cause.map(|cause| cause.chain), &chain)?;
        let sql = "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)";
        self.read.execute(sql, params![thread, post.from.name, post.now, text, chain, hops])?;
        Ok(self.read.db.last_insert_rowid())
    }

    pub(super) fn deliver(&mut self, agent: i64, thread: i64, message: i64, about: &About) -> Answer<()> {
        self.own.woken.push(agent);
        let sql = "INSERT INTO deliveries SELECT NULL, id, ?, ?, ?, 0 FROM agents WHERE id = ?";
        self.read.execute(sql, params![thread, message, to_json(about)?, agent]).map(drop)
    }

    /// It counts towards the day, and towards the delivery's chain if that is still open.
    pub fn spend(
        &self,
        party: &Party,
        delivery: Option<i64>,
        usage: Usage,
        source: &Source,
        now: Millis,
    ) -> Answer<()> {
        let mut today = self.read.today(now)?;
        today.used += usage;
        self.read.put_today(now, &today)?;
        if let Some(cause) = delivery.map(|delivery| self.read.cause(party, delivery)).transpose()?.flatten() {
            let mut chain = self.read.chain(cause.chain)?;
            chain.meter.used += usage;
            self.read.put_chain(Some(cause.chain), &chain)?;
        }
        self.add_spending(now, STANDING, &party.name, usage, source)
    }
}
