//! Taking in what other people have done to the card files, while the daemon ran or before it started.

use std::{fs, io::ErrorKind, path::Path};

use grid_core::{
    Actor, Changes, Checkout, Command, Facts, Need, Refusal, Slug, Stage,
    text::{CardFile, Fields},
};
use grid_system::read_text;
use rusqlite::params;

use crate::{Decided, Problem, Target, Txn, files::is_leftover, reader::text, txn::OnDisk};

pub(crate) const MISNAMED: &str =
    "a card's file is named <project>-<number>.md; file this one with grid card new --body-file";

pub(crate) fn number_taken(by: &Slug) -> String {
    format!("its number belongs to {by}; rename it with a number that is free")
}

impl Txn<'_> {
    /// Looks at every file. While the database is being rebuilt, returns the cards to [`restore`](Self::restore).
    pub fn scan(&mut self) -> Result<Vec<Slug>, Refusal> {
        let layout = &self.read.layout;
        let is_rebuilding = self.read.value("SELECT rebuilding FROM meta", [])? == Some(true);
        // With no WHERE, this would be a write to sync even when there is no problem.
        self.read.execute("DELETE FROM problems WHERE path IS NOT NULL", [])?;
        let mut strangers = Vec::new();
        for path in self.read.suspects()?.into_iter().filter(|path| layout.may_be_card(path)) {
            match layout.slug_at(&path) {
                Some(slug) if is_rebuilding && self.read.card(&(&slug).into()).is_err() => strangers.push(slug),
                _ => self.notice(&path)?,
            }
        }
        strangers.sort();
        Ok(strangers)
    }

    /// Clears away what a crash left: half-made writes, and files that never reached the disk. Only for a start,
    /// because later an empty file may be an editor half way through saving.
    pub fn sweep(&mut self) -> Result<(), Refusal> {
        let layout = &self.read.layout;
        let unsynced = self.read.rows("SELECT number, project FROM cards WHERE stamp IS NULL", [], |row| {
            Ok(Slug { number: row.get(0)?, project: row.get(1)? })
        })?;
        layout.files().filter(|path| is_leftover(path)).try_for_each(|path| remove(&path))?;
        unsynced.iter().try_for_each(|slug| self.mend_if_behind(slug))
    }

    /// Writes the card's file again if it holds nothing but an earlier version, or pieces of one.
    fn mend_if_behind(&mut self, slug: &Slug) -> Result<(), Refusal> {
        let (path, stored) = (self.read.layout.card(slug), self.read.text(slug)?);
        let Some(found) = fs::read(&path).ok().filter(|found| found != stored.as_bytes()) else { return Ok(()) };
        let sql = "SELECT text FROM versions WHERE card = ?";
        let matches = self.read.rows(sql, [slug.number], |row| Ok(is_remnant(&found, text(row, 0)?.as_bytes())))?;
        if !matches.contains(&true) && found.iter().any(|byte| *byte != 0) {
            return Ok(());
        }
        match str::from_utf8(&found) {
            Ok(found) => self.stage(slug, &stored, Some(found)),
            Err(_) => remove(&path),
        }
    }

    pub fn finish_rebuild(&mut self) -> Result<(), Refusal> {
        if self.read.execute("UPDATE meta SET rebuilding = 0 WHERE rebuilding", [])? == 0 {
            return Ok(());
        }
        self.read.layout.removed_cards().try_for_each(|slug| self.retire(slug.number))
    }

    /// Takes in whatever is now at `path`, a file that may be a card.
    pub fn notice(&mut self, path: &Path) -> Result<(), Refusal> {
        let slug = self.read.layout.slug_at(path);
        let holder = slug.as_ref().map(|slug| self.read.numbered(slug.number)).transpose()?.flatten();
        match (slug, holder) {
            (Some(slug), Some(card)) if card.slug == slug => self.take_in_file(&slug).map(drop),
            // Its file stays until this group has committed.
            (Some(slug), _) if self.earlier.removed.iter().chain(&self.own.removed).any(|gone| *gone == slug) => Ok(()),
            _ if !path.exists() => self.read.set_problem(path, None),
            (None, _) => self.read.set_problem(path, Some(MISNAMED)),
            (Some(slug), _) => self.adopt(&slug),
        }
    }

    /// Merges the card's file into the card if it has been edited, and writes it again if it is missing.
    pub(crate) fn take_in_file(&mut self, slug: &Slug) -> Result<Option<Problem>, Refusal> {
        if self.staged(slug).is_some() {
            return Ok(None);
        }
        let (path, stored) = (self.read.layout.card(slug), self.read.text(slug)?);
        let message = match read_text(&path) {
            Ok(saved) if saved == stored => {
                self.own.unsynced.push(slug.clone());
                None
            }
            Ok(saved) => self.merge_save(slug, &stored, &saved)?,
            Err(error) if error.kind() == ErrorKind::NotFound => self.stage(slug, &stored, None).map(|()| None)?,
            Err(error) => Some(error.to_string()),
        };
        self.read.set_problem(&path, message.as_deref())?;
        Ok(message.map(|message| Problem { path, message }))
    }

    /// Returns why the save cannot be taken, if it cannot.
    fn merge_save(&mut self, slug: &Slug, stored: &str, saved: &str) -> Result<Option<String>, Refusal> {
        let rev = match CardFile::split(saved).and_then(|file| file.fields()) {
            Ok((_, rev)) => rev,
            Err(flaw) => return Ok(Some(flaw.to_string())),
        };
        // `rev` says which version the editor opened, so Grid's writes since are not taken for deletions.
        let sql = "SELECT text FROM versions WHERE card = ? AND rev = ? ORDER BY id DESC LIMIT 1";
        let base = self.read.value(sql, params![slug.number, rev])?.unwrap_or_else(|| stored.to_owned());
        let facts = Facts::new(Actor::File, grid_system::now());
        match self.run(self.load(slug, stored)?, &edit(&base, saved), &facts, OnDisk::Text(saved))? {
            Ok(Decided { refusal: Some(refusal), .. }) => Ok(Some(refusal.message)),
            // The card has moved past this save, which is the base for the same editor's next one.
            Ok(Decided { card, .. }) if Some(card.rev) != rev => {
                self.read.add_version(slug, rev.unwrap_or(0), saved).map(|_| None)
            }
            _ => Ok(None),
        }
    }

    /// Merges a save that went to a file which held `known` when Grid replaced it.
    pub(crate) fn merge_late_save(&mut self, slug: &Slug, known: &str, saved: &str) -> Result<(), Refusal> {
        let rev_of = |text| CardFile::split(text).and_then(|file| file.fields()).map(|(_, rev)| rev).ok();
        let Some(rev) = rev_of(saved) else { return self.read.add_version(slug, 0, saved).map(drop) };
        // The first text of a rev is Grid's own. A later one may be a save that came after this.
        let sql = "SELECT text FROM versions WHERE card = ? AND rev = ? ORDER BY id LIMIT 1";
        let opened = if rev_of(known) == Some(rev) { None } else { self.read.value(sql, params![slug.number, rev])? };
        let command = edit(&opened.unwrap_or_else(|| known.to_owned()), saved);
        let _ = self.submit(&Target::Card(slug.clone()), &command, &Facts::new(Actor::File, grid_system::now()))?;
        // Under no rev, so that it can be recovered and is never the base of a merge.
        self.read.add_version(slug, 0, saved).map(drop)
    }

    /// The stranger's text and parts, or none after recording why it cannot be a card.
    fn read_stranger(&mut self, slug: &Slug) -> Result<Option<(String, CardFile, Fields)>, Refusal> {
        let path = self.read.layout.card(slug);
        self.retire(slug.number)?;
        let read = match self.read.numbered(slug.number)? {
            Some(holder) => Err(number_taken(&holder.slug)),
            None => read_text(&path).map_err(|error| error.to_string()).and_then(|text| {
                CardFile::parse(&text).map(|(file, fields)| (text, file, fields)).map_err(|flaw| flaw.to_string())
            }),
        };
        self.read.set_problem(&path, read.as_ref().err().map(String::as_str))?;
        Ok(read.ok())
    }

    /// Reads a card into a database that is being rebuilt, in the stage that its file gives.
    pub fn restore(
        &mut self,
        slug: &Slug,
        checkouts: &[Checkout],
        facts: &Facts,
    ) -> Result<Result<Option<Decided>, Need>, Refusal> {
        let Some((text, ..)) = self.read_stranger(slug)? else { return Ok(Ok(None)) };
        let command = Command::Restore {
            text: text.clone(),
            checkouts: checkouts.to_vec(),
            proposals: self.read.layout.kept_proposals(slug),
        };
        Ok(self.run(self.unfiled(slug)?, &command, facts, OnDisk::Text(&text))?.map(Some))
    }

    /// A file that appears on a live board enters at Inbox, and its `stage:` is a request like any other.
    fn adopt(&mut self, slug: &Slug) -> Result<(), Refusal> {
        let Some((saved, mut file, fields)) = self.read_stranger(slug)? else { return Ok(()) };
        let blockers = fields.blocked_by.clone();
        file.set_fields(&Fields { stage: Stage::Inbox, ..fields }, 0);
        let (entered, now) = (file.to_string(), grid_system::now());
        let restore = Command::Restore { text: entered.clone(), checkouts: Vec::new(), proposals: Vec::new() };
        let _ = self.run(self.unfiled(slug)?, &restore, &Facts::new(Actor::Grid, now), OnDisk::Text(&saved))?;
        // Its blockers meet the rule that any card's do, and are dropped if they make a cycle.
        for blocked_by in [blockers, Vec::new()] {
            let describe = Command::Describe(Changes { blocked_by: Some(blocked_by), ..Changes::default() });
            if self
                .submit(&Target::Card(slug.clone()), &describe, &Facts::new(Actor::Grid, now))?
                .is_ok_and(|done| done.refusal.is_none())
            {
                break;
            }
        }
        let stored = self.read.text(slug)?;
        let state = self.load(slug, &stored)?;
        self.run(state, &edit(&entered, &saved), &Facts::new(Actor::File, now), OnDisk::Text(&stored)).map(drop)
    }
}

fn remove(path: &Path) -> Result<(), Refusal> {
    fs::remove_file(path).map_err(|error| Refusal::file(path, error))
}

/// Whether a power cut could have left this of `whole`: all of it, or with sectors zeroed or missing from its end.
fn is_remnant(found: &[u8], whole: &[u8]) -> bool {
    const SECTOR_BYTES: usize = 512;
    let fits = found.len() == whole.len() || (found.len() < whole.len() && found.len().is_multiple_of(SECTOR_BYTES));
    fits && found.iter().zip(whole).all(|(found, meant)| found == meant || *found == 0)
}

fn edit(base: &str, text: &str) -> Command {
    Command::Edit { base: base.into(), text: text.into() }
}

#[cfg(test)]
mod tests {
    use grid_core::{NewCard, Settings};

    use super::*;
    use crate::{Layout, Store};

    #[test]
    fn a_file_noticed_in_the_commit_that_removes_its_card_is_not_filed_again() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(Layout { root: folder.path().into() }, Settings::default(), drop).unwrap();
        let (slug, facts) = ("shop-1".parse::<Slug>().unwrap(), || Facts::new(Actor::Owner, 0));
        let path = store.layout.card(&slug);
        let file = Command::File(NewCard::titled("One"));
        store.write_blocking(move |txn| txn.submit(&Target::New("shop".into()), &file, &facts())).unwrap().unwrap();
        assert!(path.exists());
        let noticed = path.clone();
        store
            .write_blocking(move |txn| {
                txn.submit(&Target::Card(slug), &Command::Remove, &facts())?.unwrap();
                txn.notice(&noticed)
            })
            .unwrap();
        assert_eq!((store.read(|reader| reader.total()), path.exists()), (Ok(0), false));
    }
}
