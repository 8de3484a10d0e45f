//! What agents have used, and where cards' time went. Both are summed as they happen, so a report reads no history.

use grid_core::{
    Card, Event, Millis, Project, Refusal, Settings, Slug, Stage, State,
    lead::Lead,
    spend::{Key, Meter, Money, Source, UNKNOWN, Usage, Window},
};
use rusqlite::params;

use crate::{
    Reader, Txn,
    reader::{json, text},
    txn::to_json,
};

type Answer<T> = Result<T, Refusal>;

/// So that no sum of an agent's figures can overflow a column.
const LARGEST_FIGURE: u64 = 1 << 40;

impl Txn<'_> {
    pub fn add_spending(&self, now: Millis, project: &str, session: &str, usage: Usage, source: &Source) -> Answer<()> {
        if usage == Usage::default() {
            return Ok(());
        }
        let [input, output, cost] =
            [usage.input_tokens, usage.output_tokens, usage.cost.0].map(|figure| figure.min(LARGEST_FIGURE) as i64);
        for key in Key::ALL {
            let name = match key {
                Key::Model => source.model.as_deref().unwrap_or(UNKNOWN),
                Key::Account => source.account.as_deref().unwrap_or(UNKNOWN),
                Key::Project => project,
                Key::Session => session,
                Key::Day => "",
            };
            self.read.execute(
                "INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET input = input + ?4,
                 output = output + ?5, micro_usd = micro_usd + ?6, lacks_cost = lacks_cost OR ?7, lacks_tokens = lacks_tokens OR ?8",
                params![key.as_str(), Meter::day_of(now), name, input, output, cost, usage.lacks_cost, usage.lacks_tokens],
            )?;
        }
        Ok(())
    }

    /// Follows a card's events, once they are in its history.
    pub(crate) fn account_for(&self, before: &Card, card: &Card, events: &[Event], now: Millis) -> Answer<()> {
        let slug = &card.slug;
        for event in events {
            if let Event::Spent { session, usage, source } = event {
                self.add_spending(now, &slug.project, &session.0, *usage, source)?;
            }
        }
        match (before.stage, card.stage) {
            (_, Stage::Close) if card.parent.is_none() => {
                let Some(lead) = self.read.lead_of(slug)? else { return Ok(()) };
                let sql = "INSERT INTO leads VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET figures = ?4";
                self.read.execute(sql, params![slug.number, slug.project, now, to_json(&lead)?]).map(drop)
            }
            (Stage::Close, _) => self.read.execute("DELETE FROM leads WHERE card = ?", [slug.number]).map(drop),
            _ => Ok(()),
        }
    }

    /// Windows that this reading leaves out are kept.
    pub fn put_allowance(&self, account: &str, now: Millis, fresh: Vec<Window>) -> Answer<()> {
        let sql = "SELECT windows FROM allowances WHERE account = ?";
        let mut windows: Vec<Window> = self.read.rows(sql, [account], |row| json(row, 0))?.pop().unwrap_or_default();
        windows.retain(|old| fresh.iter().all(|new| new.name != old.name));
        windows.splice(0..0, fresh);
        self.read
            .execute("INSERT OR REPLACE INTO allowances VALUES (?, ?, ?)", params![account, now, to_json(&windows)?])
            .map(drop)
    }
}

impl Reader {
    pub(crate) fn today(&self, now: Millis) -> Answer<Meter> {
        let sql = "SELECT meter FROM days WHERE day = ?";
        Ok(self.rows(sql, [Meter::day_of(now)], |row| json(row, 0))?.pop().unwrap_or_default())
    }

    pub(crate) fn put_today(&self, now: Millis, meter: &Meter) -> Answer<()> {
        self.execute("INSERT OR REPLACE INTO days VALUES (?, ?)", params![Meter::day_of(now), to_json(meter)?])
            .map(drop)
    }

    /// One row for each name, or for [`Key::Day`] each day's number.
    pub fn spending(&self, key: Key, first_day: i64) -> Answer<Vec<(String, Usage)>> {
        let sql = "SELECT iif(key = 'day', CAST(day AS TEXT), name), total(input), total(output), total(micro_usd),
                   max(lacks_cost), max(lacks_tokens) FROM spending WHERE key = ? AND day >= ? GROUP BY 1";
        self.rows(sql, params![key.as_str(), first_day], |row| {
            let figure = |column| row.get(column).map(|sum: f64| sum as u64);
            let (input_tokens, output_tokens, cost) = (figure(1)?, figure(2)?, Money(figure(3)?));
            let (lacks_cost, lacks_tokens) = (row.get(4)?, row.get(5)?);
            Ok((row.get(0)?, Usage { input_tokens, output_tokens, cost, lacks_cost, lacks_tokens, unpriced_tokens: 0 }))
        })
    }

    fn lead_of(&self, card: &Slug) -> Answer<Option<Lead>> {
        let (history, blank) =
            (self.history(card)?, State::of(card, Project::named(&card.project)?, Settings::default()));
        Ok(Lead::of(blank, history.iter().map(|logged| (logged.at, &logged.event))))
    }

    /// The sum over the top-level cards that have closed since then. With no projects, of any.
    pub fn lead_since(&self, since: Millis, projects: &[String]) -> Answer<Lead> {
        let sql = "SELECT card, project, figures FROM leads WHERE closed_at >= ?1
                   AND (?2 = '[]' OR project IN (SELECT value FROM json_each(?2)))";
        let (mut sum, mut unsummed) = (Lead::default(), Vec::new());
        self.rows(sql, params![since, to_json(&projects)?], |row| {
            match text(row, 2) {
                Ok(_) => sum += &json(row, 2)?,
                Err(_) => unsummed.push(Slug { number: row.get(0)?, project: row.get(1)? }),
            }
            Ok(())
        })?;
        for card in unsummed {
            self.lead_of(&card)?.inspect(|lead| sum += lead);
        }
        Ok(sum)
    }

    pub fn allowances(&self) -> Answer<Vec<(String, Millis, Vec<Window>)>> {
        self.rows("SELECT account, at, windows FROM allowances", [], |row| {
            Ok((row.get(0)?, row.get(1)?, json(row, 2)?))
        })
    }
}
