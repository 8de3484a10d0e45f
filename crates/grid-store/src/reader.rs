//! Queries. Each goes by an index, so its cost follows the size of its answer and not of the board.

use std::path::PathBuf;

use grid_core::{Actor, Card, CardRef, CardType, Event, Millis, Refusal, Rung, Slug, Stage};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::de::DeserializeOwned;

use crate::{Layout, Queued, error::Result, schema, txn::to_json};

pub struct Reader {
    pub(crate) db: Connection,
    pub layout: Layout,
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub stage: Option<Stage>,
    /// The names that a project's cards were filed under. With none, any.
    pub projects: Vec<String>,
    /// Only cards with a worktree to work in.
    pub started: bool,
    /// Only cards that have not closed.
    pub open: bool,
    /// Only cards with something in the Queue.
    pub needs_owner: bool,
    pub kind: Option<CardType>,
    pub rung: Option<Rung>,
}

impl Filter {
    /// Only the terms that apply, so that each can use its index. It reads the stage as ?1 and the project as ?2.
    pub(crate) fn clause(&self) -> String {
        // The Queue is short, so its index is the best one.
        let no_index = if self.needs_owner { "+" } else { "" };
        let terms = [
            if self.stage.is_some() { &format!("{no_index}stage = ?1") } else { "?1 IS NULL" },
            if self.projects.is_empty() {
                "?2 = '[]'"
            } else {
                &format!("{no_index}project IN (SELECT value FROM json_each(?2))")
            },
            if self.started {
                "stage IN ('prepare', 'doing', 'review', 'deliver', 'verify') AND state ->> '$.checkouts[0].ready'"
            } else {
                "1"
            },
            if self.open { "stage != 'close'" } else { "1" },
            if self.needs_owner { "needs_owner" } else { "1" },
        ];
        let fields = [("kind", self.kind.map(CardType::as_str)), ("rung", self.rung.map(Rung::as_str))];
        let fields =
            fields.into_iter().filter_map(|(field, word)| Some(format!(" AND state ->> '{field}' = '{}'", word?)));
        terms.join(" AND ") + &String::from_iter(fields)
    }
}

pub struct Line<'a> {
    pub number: u32,
    pub project: &'a str,
    pub stage: &'a str,
    pub title: &'a str,
    /// See [`Card::is_quiet`].
    pub is_quiet: bool,
}

/// A file among the cards that cannot be read as one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub path: PathBuf,
    pub message: String,
}

/// An event as the history keeps it.
#[derive(Clone, Debug)]
pub struct Logged {
    pub seq: i64,
    pub card: Slug,
    pub at: Millis,
    pub actor: Actor,
    pub event: Event,
}

type Answer<T> = std::result::Result<T, Refusal>;

pub(crate) fn text<'a>(row: &'a Row, column: usize) -> Result<&'a str> {
    Ok(row.get_ref(column)?.as_str().map_err(rusqlite::Error::from)?)
}

pub(crate) fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    Ok(serde_json::from_str(text(row, column)?)?)
}

fn logged(row: &Row) -> Result<Logged> {
    let (seq, at) = (row.get(0)?, row.get(2)?);
    Ok(Logged { seq, card: text(row, 1)?.parse()?, at, actor: json(row, 3)?, event: json(row, 4)? })
}

impl Reader {
    pub fn open(layout: &Layout) -> Answer<Self> {
        let db = schema::open_for_reading(&layout.database()).map_err(|error| layout.failed(error))?;
        Ok(Self { db, layout: layout.clone() })
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Answer<Vec<T>> {
        let run = || self.db.prepare_cached(sql)?.query_and_then(params, read)?.collect::<Result<_>>();
        run().map_err(|error| self.layout.failed(error))
    }

    pub(crate) fn value<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Answer<Option<T>> {
        let run = || self.db.prepare_cached(sql)?.query_row(params, |row| row.get(0)).optional();
        run().map_err(|error| self.layout.failed(error))
    }

    pub(crate) fn execute(&self, sql: &str, params: impl Params) -> Answer<usize> {
        let run = || self.db.prepare_cached(sql)?.execute(params);
        run().map_err(|error| self.layout.failed(error))
    }

    pub(crate) fn cards_where(&self, clause: &str, params: impl Params) -> Answer<Vec<Card>> {
        self.rows(&format!("SELECT state FROM cards WHERE {clause}"), params, |row| json(row, 0))
    }

    pub fn numbered(&self, number: u32) -> Answer<Option<Card>> {
        Ok(self.cards_where("number = ?", [number])?.pop())
    }

    pub fn card(&self, wanted: &CardRef) -> Answer<Card> {
        let card = wanted.number().map(|number| self.numbered(number)).transpose()?.flatten();
        if let Some(card) = card.filter(|card| wanted.matches(&card.slug)) {
            return Ok(card);
        }
        if let Some(card) = self.imported_as(wanted)? {
            return Ok(card);
        }
        let names_it = |problem: &Problem| self.layout.slug_at(&problem.path).is_some_and(|slug| wanted.matches(&slug));
        Err(self.problems()?.into_iter().find(names_it).map_or_else(|| wanted.unknown(), Refusal::from))
    }

    /// The card's whole file, as Grid last accepted it.
    pub fn text(&self, card: &Slug) -> Answer<String> {
        let sql = "SELECT text FROM versions JOIN cards ON versions.id = version WHERE number = ?";
        self.value(sql, [card.number])?.ok_or_else(|| CardRef::from(card).unknown())
    }

    /// In the order they were filed.
    pub fn cards(&self, filter: &Filter) -> Answer<Vec<Card>> {
        let clause = format!("{} ORDER BY number", filter.clause());
        self.cards_where(&clause, params![filter.stage.map(Stage::as_str), to_json(&filter.projects)?])
    }

    /// In the same order, for a list that is too long to read every card for.
    pub fn lines(&self, filter: &Filter, mut take: impl FnMut(Line)) -> Answer<()> {
        let sql = format!(
            "SELECT number, project, stage, is_quiet, title FROM cards WHERE {} ORDER BY number",
            filter.clause()
        );
        let read = |row: &Row| {
            let (project, stage, title) = (text(row, 1)?, text(row, 2)?, text(row, 4)?);
            take(Line { number: row.get(0)?, project, stage, is_quiet: row.get(3)?, title });
            Ok(())
        };
        self.rows(&sql, params![filter.stage.map(Stage::as_str), to_json(&filter.projects)?], read).map(drop)
    }

    /// How many items the Queue has.
    pub fn waiting(&self) -> Answer<u32> {
        Ok(self.value("SELECT coalesce(sum(needs_owner), 0) + (SELECT count(*) FROM asks WHERE answer IS NULL) FROM cards WHERE needs_owner", [])?.unwrap_or(0))
    }

    /// How many items these cards have in the Queue, and how many of the cards are held.
    pub fn waiting_in(&self, filter: &Filter) -> Answer<(u32, u32)> {
        let sql = format!(
            "SELECT coalesce(sum(needs_owner), 0), count(state -> 'hold') FROM cards INDEXED BY cards_in_queue WHERE needs_owner AND {}",
            filter.clause()
        );
        let found = self.rows(&sql, params![filter.stage.map(Stage::as_str), to_json(&filter.projects)?], |row| {
            Ok((row.get(0)?, row.get(1)?))
        });
        Ok(found?.pop().unwrap_or_default())
    }

    /// The cards that have an event after one `seq`, up to another.
    pub fn changed_between(&self, after: i64, last: i64) -> Answer<Vec<Slug>> {
        let sql = "SELECT DISTINCT slug FROM events WHERE seq > ? AND seq <= ?";
        self.rows(sql, [after, last], |row| Ok(text(row, 0)?.parse()?))
    }

    /// The cards with a turn or a check under way.
    pub fn busy(&self) -> Answer<Vec<Card>> {
        self.cards_where("is_busy ORDER BY number", [])
    }

    pub fn with_session(&self) -> Answer<Vec<Card>> {
        self.cards_where("has_session ORDER BY number", [])
    }

    pub fn count(&self, project: &str) -> Answer<u32> {
        Ok(self.value("SELECT coalesce(sum(cards), 0) FROM counts WHERE project = ?", [project])?.unwrap_or(0))
    }

    pub fn count_in(&self, projects: &[String], stage: Stage) -> Answer<u32> {
        let sql = "SELECT coalesce(sum(cards), 0) FROM counts WHERE project IN (SELECT value FROM json_each(?)) AND stage = ?";
        Ok(self.value(sql, params![to_json(&projects)?, stage.as_str()])?.unwrap_or(0))
    }

    pub(crate) fn total(&self) -> Answer<u32> {
        Ok(self.value("SELECT count(*) FROM cards", [])?.unwrap_or(0))
    }

    /// The highest number that any card has had.
    pub(crate) fn last_number(&self) -> Answer<u32> {
        let sql = "SELECT max(last_number, (SELECT coalesce(max(number), 0) FROM cards)) FROM meta";
        Ok(self.value(sql, [])?.unwrap_or(0))
    }

    pub fn history(&self, card: &Slug) -> Answer<Vec<Logged>> {
        self.rows("SELECT seq, slug, at, actor, event FROM events WHERE card = ? ORDER BY seq", [card.number], logged)
    }

    pub fn events_after(&self, seq: i64, limit: u32) -> Answer<Vec<Logged>> {
        let sql = "SELECT seq, slug, at, actor, event FROM events WHERE seq > ? ORDER BY seq LIMIT ?";
        self.rows(sql, params![seq, limit], logged)
    }

    pub fn last_seq(&self) -> Answer<i64> {
        Ok(self.value("SELECT coalesce(max(seq), 0) FROM events", [])?.unwrap_or(0))
    }

    pub fn pending_effects(&self) -> Answer<Vec<Queued>> {
        self.rows("SELECT id, slug, effect FROM effects ORDER BY id", [], |row| {
            Ok(Queued { id: crate::EffectId(row.get(0)?), card: text(row, 1)?.parse()?, effect: json(row, 2)? })
        })
    }

    pub fn problems(&self) -> Answer<Vec<Problem>> {
        self.rows("SELECT path, message FROM problems", [], |row| {
            Ok(Problem { path: text(row, 0)?.into(), message: row.get(1)? })
        })
    }

    pub fn problem(&self, card: &Slug) -> Answer<Option<Problem>> {
        let path = self.layout.card(card);
        let message = self.value("SELECT message FROM problems WHERE path = ?", [path.to_string_lossy()])?;
        Ok(message.map(|message| Problem { path, message }))
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Refusal::contract(
            format!("{} cannot be read as a card: {}", problem.path.display(), problem.message),
            "correct the file and save it; Grid has left it as it is",
        )
    }
}
