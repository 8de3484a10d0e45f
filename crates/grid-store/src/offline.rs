//! Reading the board from its files, with no daemon. Where they differ from the database they are loaded into one in
//! memory, so that the same queries answer either way, and nothing on disk changes.

use std::path::{Path, PathBuf};

use grid_core::{
    Card, CardRef, Detail, Refusal, Slug,
    search::card_words,
    text::{CardFile, Fields},
};
use grid_system::read_text;
use rusqlite::Connection;

use crate::{
    Layout, Reader,
    error::Error,
    hand_edits::{MISNAMED, number_taken},
    schema,
};

/// How much of the board a read needs.
pub enum Wanted<'a> {
    Nothing,
    Card(&'a CardRef),
    List,
    Search,
}

impl Reader {
    pub fn from_files(layout: &Layout, wanted: &Wanted) -> Result<Self, Refusal> {
        let mut stored = Self::open(layout).ok();
        if let Some(stored) =
            stored.take_if(|stored| matches!(wanted, Wanted::List | Wanted::Search) && stored.is_up_to_date())
        {
            return Ok(stored);
        }
        let db = Connection::open_in_memory().map_err(Error::from)?;
        schema::migrate(&db, 0)?;
        let board = Self { db, layout: layout.clone() };
        board.execute("BEGIN", [])?;
        let load = |path: &Path| board.load_file(path, stored.as_ref(), wanted);
        if let Wanted::Card(card) = wanted {
            let Some(slug) = only_match(layout, card)? else { return Ok(board) };
            load(&layout.card(&slug))?;
            let blockers = board.numbered(slug.number)?.map(|card| card.blocked_by).unwrap_or_default();
            blockers
                .iter()
                .map(|slug| layout.card(slug))
                .filter(|path| path.exists())
                .try_for_each(|path| load(&path))?;
        } else if !matches!(wanted, Wanted::Nothing) {
            layout.files().filter(|path| layout.may_be_card(path)).try_for_each(|path| load(&path))?;
        }
        Ok(board)
    }

    /// Whether it holds just what loading the files would.
    fn is_up_to_date(&self) -> bool {
        let is_harmless = |path: &PathBuf| !self.layout.may_be_card(path) || self.is_as_stored(path);
        schema::is_current(&self.db)
            && self.problems().is_ok_and(|problems| problems.is_empty())
            && self.busy().is_ok_and(|cards| cards.is_empty())
            && self.suspects().is_ok_and(|paths| paths.iter().all(is_harmless))
    }

    fn load_file(&self, path: &Path, stored: Option<&Reader>, wanted: &Wanted) -> Result<(), Refusal> {
        let Some(slug) = self.layout.slug_at(path) else { return self.set_problem(path, Some(MISNAMED)) };
        if let Some(holder) = self.numbered(slug.number)? {
            return self.set_problem(path, (holder.slug != slug).then(|| number_taken(&holder.slug)).as_deref());
        }
        let known = stored.and_then(|stored| stored.card(&(&slug).into()).ok().zip(stored.text(&slug).ok()));
        let read = read_text(path).map_err(|error| error.to_string()).and_then(|text| match &known {
            Some((card, known_text)) if *known_text == text => Ok((card.clone(), text)),
            _ => {
                let (_, fields) = CardFile::parse(&text).map_err(|flaw| flaw.to_string())?;
                Ok((edited(slug, known.as_ref().map(|(card, _)| card), fields), text))
            }
        });
        if let Err(message) = &read {
            self.set_problem(path, Some(message))?;
        }
        let Some((mut card, text)) = read.ok().or(known) else { return Ok(()) };
        // No session is running, though one may be waiting for an answer.
        card.session.take_if(|session| session.is_live());
        let body = || CardFile::split(&text).map(|file| file.body).unwrap_or_default();
        let words = matches!(wanted, Wanted::Search).then(|| card_words(&card.title, &body()));
        self.put(&card, matches!(wanted, Wanted::Card(_)).then_some(&text), words.as_deref())
    }
}

/// An edited `stage:` is only a request until a daemon has ruled on it, so a known card keeps its own.
fn edited(slug: Slug, known: Option<&Card>, fields: Fields) -> Card {
    match known {
        Some(card) => Card { title: fields.title, ..card.clone() },
        None => {
            let mut card = Card::blank(slug);
            fields.copy_to(&mut card);
            card
        }
    }
}

fn only_match(layout: &Layout, wanted: &CardRef) -> Result<Option<Slug>, Refusal> {
    let in_folder = |folder: std::path::PathBuf| {
        Some(Slug { number: wanted.number()?, project: folder.file_name()?.to_str()?.into() })
    };
    let slugs = layout.project_folders().filter_map(in_folder);
    let mut slugs: Vec<_> = slugs.filter(|slug| wanted.matches(slug) && layout.card(slug).exists()).collect();
    if slugs.len() < 2 {
        return Ok(slugs.pop());
    }
    slugs.sort();
    let candidates: Vec<_> = slugs.iter().map(Slug::to_string).collect();
    let message = format!("{} matches several cards: {}", wanted.0, candidates.join(", "));
    Err(Refusal::decision(message, "name one by its slug").with(Detail::Candidates { candidates }))
}
