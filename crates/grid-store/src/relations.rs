//! Loading what the rules need to know of the cards around one.

use std::collections::BTreeSet;

use grid_core::{Card, Command, Link, Millis, Refusal, Rival, Slug, Stage, State, text::CardFile};

use crate::{
    Projects, Reader,
    reader::{json, text},
};

type Answer<T> = Result<T, Refusal>;

impl Reader {
    /// The card with its surroundings. `file` is its text as stored.
    pub(crate) fn surrounded(&self, unfiled: State, file: &str) -> Answer<State> {
        let card = self.card(&(&unfiled.card.slug).into())?;
        let sql = "SELECT review, ledger FROM reviews WHERE card = ?";
        let (review, ledger) =
            self.rows(sql, [card.slug.number], |row| Ok((json(row, 0)?, json(row, 1)?)))?.pop().unwrap_or_default();
        Ok(State {
            review,
            ledger,
            file: CardFile::split(file)?,
            blockers: self.blockers(&card)?,
            dependents: self.dependents(card.slug.number)?,
            parent: self.linked(&card.parent)?.pop(),
            subcards: self.subcards(card.slug.number)?,
            rivals: self.rivals(&card)?,
            execution: self.execution(&card.slug)?,
            card,
            ..unfiled
        })
    }

    pub fn state(&self, card: &Slug, projects: &Projects) -> Answer<State> {
        let project = projects.get().project(&card.project)?.clone();
        let settings = projects.settings(Some(&project));
        self.surrounded(State::of(card, project, settings), &self.text(card)?)
    }

    /// Adds what only some commands read.
    pub(crate) fn load_for(&self, command: &Command, now: Millis, state: &mut State) -> Answer<()> {
        if state.card.sessions_opened > 0 {
            state.today = self.today(now)?;
        }
        let names_blockers = match command {
            Command::File(new) | Command::Import { new, .. } => {
                (state.parent, state.blockers) = (self.linked(&new.parent)?.pop(), self.linked(&new.blocked_by)?);
                !new.blocked_by.is_empty()
            }
            Command::Describe(changes) => changes.blocked_by.is_some(),
            _ => false,
        };
        if names_blockers {
            state.downstream = self.downstream(state)?;
        }
        Ok(())
    }

    /// A masterplan and its subcards close together, so from outside they count as one card.
    fn downstream(&self, state: &State) -> Answer<Vec<Slug>> {
        let own = state.card.slug.number;
        let family = state.parent.as_ref().map_or(own, |parent| parent.slug.number);
        let kin = self.subcards(family)?.into_iter().map(|link| link.slug.number).chain([family]);
        let mut waiting = self.dependents(own)?;
        for member in kin {
            waiting.extend(self.dependents(member)?.into_iter().filter(|link| link.parent != Some(family)));
        }
        let mut found = BTreeSet::new();
        while let Some(Link { slug, parent, .. }) = waiting.pop() {
            let number = slug.number;
            if found.insert(slug) {
                waiting.extend(self.dependents(number)?.into_iter().chain(self.subcards(number)?));
                waiting.extend(self.links("number = ?", parent.filter(|parent| *parent != family).unwrap_or(0))?);
            }
        }
        Ok(found.into_iter().collect())
    }

    pub fn blockers(&self, card: &Card) -> Answer<Vec<Link>> {
        self.linked(&card.blocked_by)
    }

    /// Every attempt at this card's work, itself included.
    pub fn attempts(&self, card: &Card) -> Answer<Vec<Card>> {
        let Some(first) = &card.attempt_of else { return Ok(Vec::new()) };
        self.cards_where("number IN (SELECT card FROM attempts WHERE first = ?) ORDER BY number", [first.number])
    }

    fn rivals(&self, card: &Card) -> Answer<Vec<Rival>> {
        let open =
            self.attempts(card)?.into_iter().filter(|other| other.slug != card.slug && other.stage != Stage::Close);
        let rival = |other: Card| Rival {
            has_started: other.has_started(),
            is_approved: other.approval.is_some(),
            slug: other.slug,
        };
        Ok(open.map(rival).collect())
    }

    pub fn subcards(&self, card: u32) -> Answer<Vec<Link>> {
        self.links("parent = ?", card)
    }

    fn dependents(&self, card: u32) -> Answer<Vec<Link>> {
        self.links("number IN (SELECT card FROM blockers WHERE blocker = ?)", card)
    }

    fn linked<'a>(&self, slugs: impl IntoIterator<Item = &'a Slug>) -> Answer<Vec<Link>> {
        let found = slugs.into_iter().map(|slug| self.links("number = ?", slug.number));
        Ok(found.collect::<Answer<Vec<_>>>()?.concat())
    }

    fn links(&self, clause: &str, number: u32) -> Answer<Vec<Link>> {
        self.rows(&format!("SELECT number, project, stage, parent FROM cards WHERE {clause}"), [number], |row| {
            let slug = Slug { number: row.get(0)?, project: row.get(1)? };
            Ok(Link { slug, stage: text(row, 2)?.parse()?, parent: row.get(3)? })
        })
    }

    /// Each subcard, with the `seq` of the event that put it in its stage.
    pub fn subcard_moves(&self, card: &Slug) -> Answer<Vec<(Link, i64)>> {
        let sql = "SELECT max(seq) FROM events WHERE card = ? AND event ->> 'event' IN ('filed', 'restored', 'moved')";
        let with_seq = |link: Link| self.value(sql, [link.slug.number]).map(|seq| (link, seq.flatten().unwrap_or(0)));
        self.subcards(card.number)?.into_iter().map(with_seq).collect()
    }
}
