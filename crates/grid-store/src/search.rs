//! Finding cards by their words. Indexing is dear one card at a time, so new words wait in `unindexed`, where a search
//! also looks.

use std::cmp::Reverse;

use grid_core::{Card, Refusal, Slug, Stage, search::Query};
use rusqlite::params;

use crate::{
    Filter, Reader,
    reader::{json, text},
    txn::to_json,
};

const CARDS_INDEXED_AT_ONCE: u32 = 512;
const MOST_COMPLETIONS: usize = 12;

/// Selects each match's number and these columns. It reads the filter as ?1 and ?2, and [`Reader::patterns`] as ?3 and ?4.
fn select_matches(columns: &str, filter: &Filter) -> String {
    let clause = filter.clause();
    format!(
        "SELECT search.rowid, {columns} FROM search CROSS JOIN cards ON number = search.rowid
         WHERE search MATCH ?3 AND search.rowid NOT IN (SELECT card FROM unindexed) AND {clause}
         UNION ALL SELECT card, {columns} FROM unindexed CROSS JOIN cards ON number = card
         WHERE NOT EXISTS (SELECT 1 FROM json_each(?4) WHERE NOT instr(words, ' ' || value)) AND {clause}"
    )
}

impl Reader {
    /// The newest matches first.
    pub fn search(&self, query: &Query, filter: &Filter, limit: u32) -> Result<Vec<Card>, Refusal> {
        let (sql, [phrases, terms]) =
            (select_matches("state", filter) + " ORDER BY 1 DESC LIMIT ?5", self.patterns(query)?);
        let params = params![filter.stage.map(Stage::as_str), to_json(&filter.projects)?, phrases, terms, limit];
        self.rows(&sql, params, |row| json(row, 1))
    }

    /// The most recently written cards, and how many there are in all.
    pub fn latest(&self, filter: &Filter, limit: u32) -> Result<(Vec<Card>, u32), Refusal> {
        let (clause, stage, projects) = (filter.clause(), filter.stage.map(Stage::as_str), to_json(&filter.projects)?);
        let latest = format!("{clause} ORDER BY version DESC LIMIT ?3");
        let cards = self.cards_where(&latest, params![stage, projects, limit])?;
        let total = match cards.len() as u32 {
            all if all < limit => all,
            _ => {
                let sql = format!("SELECT count(*) FROM cards WHERE {clause}");
                self.value(&sql, params![stage, projects])?.unwrap_or(0)
            }
        };
        Ok((cards, total))
    }

    /// The stage and number of every match, the most recently written first.
    pub fn all_matches(&self, query: &Query, filter: &Filter) -> Result<Vec<(Stage, u32)>, Refusal> {
        let (sql, [phrases, terms]) = (select_matches("stage, version", filter), self.patterns(query)?);
        let params = params![filter.stage.map(Stage::as_str), to_json(&filter.projects)?, phrases, terms];
        let mut found =
            self.rows(&sql, params, |row| Ok((row.get::<_, i64>(2)?, text(row, 1)?.parse()?, row.get(0)?)))?;
        // SQLite's sorter takes several times as long.
        found.sort_unstable_by_key(|(version, ..)| Reverse(*version));
        Ok(found.into_iter().map(|(_, stage, number)| (stage, number)).collect())
    }

    fn patterns(&self, query: &Query) -> Result<[String; 2], Refusal> {
        let phrases: Vec<_> = query.terms.iter().map(|term| self.phrases(term)).collect::<Result<_, _>>()?;
        Ok([phrases.join(" AND "), to_json(&query.terms)?])
    }

    /// The index reads every match of a prefix before it gives the first, and only as many of a whole word as are
    /// wanted. So a term is spelled out as the words that it begins, where they are few. It holds only letters, digits
    /// and spaces, so it cannot leave its quotes.
    fn phrases(&self, term: &str) -> Result<String, Refusal> {
        let (lead, start) = term.split_at(term.rfind(' ').map_or(0, |space| space + 1));
        let (mut phrases, mut last) = (vec![format!("\"{term}\"")], start.to_owned());
        while phrases.len() <= MOST_COMPLETIONS {
            let sql = "SELECT CAST(term AS BLOB) FROM search_words WHERE term >= ? || ' ' LIMIT 1";
            let Some(word) = self.value::<Vec<u8>>(sql, [last])?.filter(|word| word.starts_with(start.as_bytes()))
            else {
                return Ok(format!("({})", phrases.join(" OR ")));
            };
            // The index cuts a very long word short, perhaps within a character.
            let Ok(word) = String::from_utf8(word) else { break };
            last = word;
            phrases.push(format!("\"{lead}{last}\""));
        }
        Ok(format!("\"{term}\"*"))
    }

    pub(crate) fn put_words(&self, card: &Slug, words: &str) -> Result<(), Refusal> {
        self.execute("INSERT OR REPLACE INTO unindexed VALUES (?, ?)", params![card.number, words]).map(drop)
    }

    pub(crate) fn forget_words(&self, card: &Slug) -> Result<(), Refusal> {
        self.execute("DELETE FROM unindexed WHERE card = ?", [card.number])?;
        self.execute("DELETE FROM search WHERE rowid = ?", [card.number]).map(drop)
    }

    /// Takes some of the waiting words into the index, and returns whether more may wait.
    pub(crate) fn index_words(&self) -> Result<bool, Refusal> {
        let some = "FROM unindexed ORDER BY card LIMIT ?";
        let sql = format!("INSERT OR REPLACE INTO search (rowid, words) SELECT card, words {some}");
        self.execute(&sql, [CARDS_INDEXED_AT_ONCE])?;
        let sql = format!("DELETE FROM unindexed WHERE card IN (SELECT card {some})");
        Ok(self.execute(&sql, [CARDS_INDEXED_AT_ONCE])? == CARDS_INDEXED_AT_ONCE as usize)
    }
}
