//! Filing another tracker's items, each once.

use grid_core::{Card, CardRef, Command, Detail, Facts, NewCard, Refusal, Slug, import::Imported, text::name_some};
use rusqlite::params;

use crate::{Reader, Target, Txn, txn::to_json};

pub enum Arrival {
    /// With whether it kept all of its links.
    Filed(Slug, bool),
    Known(Slug),
    Refused(Refusal),
}

impl Reader {
    /// The card that had this id in another tracker, or else the one that is exported as this packet.
    pub(crate) fn imported_as(&self, wanted @ CardRef(id): &CardRef) -> Result<Option<Card>, Refusal> {
        // What reads as one of Grid's own numbers or slugs must never mean another card, even once that one is gone.
        let has_cards =
            |project| self.value::<u32>("SELECT 1 FROM counts WHERE project = ?", [project]).map(|row| row.is_some());
        if wanted.project().map_or(Ok(wanted.number().is_some()), has_cards)? {
            return Ok(None);
        }
        let mut cards = Vec::new();
        for tool in ["backlog", "beads", "grain", "github", "csv"] {
            let own = "number IN (SELECT card FROM origins WHERE origin >= ?1 AND origin < ?1 || '!')";
            cards.extend(self.cards_where(own, [format!("{tool}:{id}")])?);
        }
        if cards.len() > 1 {
            let candidates = Vec::from_iter(cards.iter().map(|card| card.slug.to_string()));
            let refusal = Refusal::decision(format!("{id} could be {}", name_some(&candidates)), "name it by its slug");
            return Err(refusal.with(Detail::Candidates { candidates }));
        }
        match id.strip_prefix("TASK-").and_then(|number| number.parse::<u32>().ok()) {
            Some(number) if cards.is_empty() => {
                Ok(self.cards_where("number = ?1 AND ?1 NOT IN (SELECT card FROM origins)", [number])?.pop())
            }
            _ => Ok(cards.pop()),
        }
    }

    /// The card of these projects that came from there.
    pub fn of_origin(&self, projects: &[String], origin: &str) -> Result<Option<Slug>, Refusal> {
        let sql = "SELECT number, project FROM origins JOIN cards ON number = card
                   WHERE origin = ? AND +project IN (SELECT value FROM json_each(?))";
        let slug = |row: &rusqlite::Row| Ok(Slug { number: row.get(0)?, project: row.get(1)? });
        Ok(self.rows(sql, params![origin, to_json(&projects)?], slug)?.pop())
    }
}

impl Txn<'_> {
    pub fn import(&mut self, project: &str, card: Imported, facts: &Facts) -> Result<Arrival, Refusal> {
        let Imported { origin, title, body, kind, stage, adapter, parent, blocked_by } = card;
        let projects = self.projects.get().names_of(project);
        let find = |origin: &String| self.read.of_origin(&projects, origin).transpose();
        if let Some(known) = find(&origin) {
            return known.map(Arrival::Known);
        }
        let links = parent.iter().chain(&blocked_by).count();
        let (parent, blocked_by) = (
            parent.as_ref().and_then(find).transpose()?,
            blocked_by.iter().filter_map(find).collect::<Result<_, _>>()?,
        );
        let new = NewCard { title, body, kind, stage: Some(stage), adapter, parent, blocked_by, ..NewCard::default() };
        let decided = self.submit(&Target::New(project.into()), &Command::Import { new, origin }, facts)?;
        let crate::Decided { card, refusal, .. } = decided.expect("an import needs no fact");
        let kept = card.parent.iter().chain(&card.blocked_by).count();
        Ok(refusal.map_or(Arrival::Filed(card.slug, kept == links), Arrival::Refused))
    }
}
