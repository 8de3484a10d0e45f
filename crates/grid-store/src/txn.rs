//! One job's view of the writer: load a card, decide a command, and store what it came to.

use std::{collections::BTreeMap, path::Path};

use grid_core::{
    Actor, Card, Command, Decision, Effect, Event, Facts, Need, Refusal, Slug, State, apply, decide,
    execution::Execution, search::card_words, text::Note,
};
use rusqlite::params;
use serde::Serialize;

use crate::{Projects, Reader, files::Staged};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EffectId(pub(crate) i64);

/// An effect that is stored and not yet done.
#[derive(Clone, Debug)]
pub struct Queued {
    pub id: EffectId,
    pub card: Slug,
    pub effect: Effect,
}

#[derive(Clone, Debug)]
pub enum Target {
    Card(Slug),
    /// A card with the next free number, in this project.
    New(String),
}

#[derive(Clone, Debug)]
pub struct Decided {
    pub card: Card,
    pub execution: Execution,
    pub events: Vec<Event>,
    pub refusal: Option<Refusal>,
}

/// What a job leaves to be done once the database has committed.
#[derive(Default)]
pub(crate) struct Afterwards {
    pub files: BTreeMap<Slug, Staged>,
    /// Files that match their cards, and need only syncing.
    pub unsynced: Vec<Slug>,
    pub removed: Vec<Slug>,
    pub effects: Vec<Queued>,
    pub changed: Vec<Slug>,
    /// The standing agents that have a new delivery.
    pub woken: Vec<i64>,
}

impl Afterwards {
    pub fn absorb(&mut self, later: Self) {
        self.files.extend(later.files);
        self.unsynced.extend(later.unsynced);
        self.removed.extend(later.removed);
        self.effects.extend(later.effects);
        self.changed.extend(later.changed);
        self.woken.extend(later.woken);
    }
}

/// What a card's file holds before a write.
#[derive(Clone, Copy)]
pub(crate) enum OnDisk<'a> {
    Nothing,
    Text(&'a str),
    /// Something that does not parse, which must be left as it is.
    Broken,
}

pub struct Txn<'a> {
    pub read: &'a Reader,
    pub(crate) projects: &'a Projects,
    /// Left by earlier jobs of this group.
    pub(crate) earlier: &'a Afterwards,
    pub(crate) own: Afterwards,
}

pub(crate) fn to_json(value: &impl Serialize) -> Result<String, Refusal> {
    Ok(serde_json::to_string(value).map_err(crate::error::Error::from)?)
}

impl Txn<'_> {
    /// Decides a command against the card as it stands, a save that the watcher has not yet reported included.
    pub fn submit(
        &mut self,
        target: &Target,
        command: &Command,
        facts: &Facts,
    ) -> Result<Result<Decided, Need>, Refusal> {
        let slug = match target {
            Target::Card(slug) => slug,
            Target::New(project) => {
                let slug = self.next_slug(project)?;
                return self.run(self.unfiled(&slug)?, command, facts, OnDisk::Nothing);
            }
        };
        let problem = self.take_in_file(slug)?;
        let text = self.read.text(slug)?;
        let on_disk = match problem {
            None => OnDisk::Text(&text),
            // An effect's outcome and an agent's edit cannot wait. They reach the file when it is mended.
            Some(_) if facts.actor == Actor::Grid || matches!(command, Command::Edit { .. }) => OnDisk::Broken,
            Some(problem) => {
                let card = self.read.card(&slug.into())?;
                return Ok(Ok(Decided {
                    card,
                    execution: Execution::default(),
                    events: Vec::new(),
                    refusal: Some(problem.into()),
                }));
            }
        };
        self.run(self.load(slug, &text)?, command, facts, on_disk)
    }

    pub fn finish_effect(&mut self, id: EffectId) -> Result<(), Refusal> {
        self.read.execute("DELETE FROM effects WHERE id = ?", [id.0]).map(drop)
    }

    pub(crate) fn next_slug(&self, project: &str) -> Result<Slug, Refusal> {
        let last = self.read.last_number()?;
        let mut free = (last..=u32::MAX).skip(1).map(|number| Slug { number, project: project.into() });
        free.find(|slug| !self.read.layout.card(slug).exists())
            .ok_or_else(|| Refusal::failure("this workspace has used every card number", "start another workspace"))
    }

    /// Keeps a number from ever being given out again.
    pub(crate) fn retire(&self, number: u32) -> Result<(), Refusal> {
        self.read.execute("UPDATE meta SET last_number = ?1 WHERE last_number < ?1", [number]).map(drop)
    }

    pub(crate) fn unfiled(&self, slug: &Slug) -> Result<State, Refusal> {
        let project = self.projects.get().project(&slug.project).cloned();
        let project = project.or_else(|_| self.projects.change(|all| all.ensure(&slug.project).cloned()))?;
        let settings = self.projects.settings(Some(&project));
        Ok(State::of(slug, project, settings))
    }

    pub(crate) fn load(&self, slug: &Slug, text: &str) -> Result<State, Refusal> {
        self.read.surrounded(self.unfiled(slug)?, text)
    }

    pub(crate) fn run(
        &mut self,
        mut state: State,
        command: &Command,
        facts: &Facts,
        on_disk: OnDisk,
    ) -> Result<Result<Decided, Need>, Refusal> {
        self.read.load_for(command, facts.now, &mut state)?;
        let decision = match decide(&state, command, facts) {
            Ok(decision) => decision,
            Err(need) => return Ok(Err(need)),
        };
        self.read.record_move(facts)?;
        let is_saved_edit =
            facts.actor == Actor::File && matches!(command, Command::Edit { .. }) && decision.refusal.is_none();
        self.record(state, decision, facts, on_disk, is_saved_edit).map(Ok)
    }

    /// An edit that was saved to the file is stored even if it comes to no event.
    pub(crate) fn record(
        &mut self,
        mut state: State,
        Decision { events, effects, refusal }: Decision,
        facts: &Facts,
        on_disk: OnDisk,
        is_saved_edit: bool,
    ) -> Result<Decided, Refusal> {
        let before = state.clone();
        events.iter().for_each(|event| apply(&mut state, event));
        if !events.is_empty() || is_saved_edit {
            self.store(&before, &mut state, on_disk)?;
            self.log(&state.card.slug, facts, &events)?;
            self.account_for(&before.card, &state.card, &events, facts.now)?;
        }
        if state.today != before.today {
            self.read.put_today(facts.now, &state.today)?;
        }
        if events.contains(&Event::Removed) {
            self.remove(&state.card.slug)?;
        }
        for effect in effects {
            let card = state.card.slug.clone();
            let sql = "INSERT INTO effects (slug, effect) VALUES (?, ?)";
            self.read.execute(sql, [card.to_string(), to_json(&effect)?])?;
            self.own.effects.push(Queued { id: EffectId(self.read.db.last_insert_rowid()), card, effect });
        }
        Ok(Decided { card: state.card, execution: state.execution, events, refusal })
    }

    fn store(&mut self, before: &State, state: &mut State, on_disk: OnDisk) -> Result<(), Refusal> {
        let stored = before.file.to_string();
        let saved = match on_disk {
            OnDisk::Nothing => None,
            OnDisk::Text(text) => Some(text),
            OnDisk::Broken => Some(stored.as_str()),
        };
        let text = state.render(saved);
        let (card, slug) = (&state.card, &state.card.slug);
        let is_reworded = (&before.card.title, &before.file.body) != (&card.title, &state.file.body);
        let words = is_reworded.then(|| card_words(&card.title, &state.file.body));
        self.read.put(card, (text != stored).then_some(&text), words.as_deref())?;
        if before.card.blocked_by != card.blocked_by {
            for blocker in &before.card.blocked_by {
                self.read
                    .execute("DELETE FROM blockers WHERE blocker = ? AND card = ?", [blocker.number, slug.number])?;
            }
            for blocker in &card.blocked_by {
                self.read.execute("INSERT OR IGNORE INTO blockers VALUES (?, ?)", [blocker.number, slug.number])?;
            }
        }
        if let (None, Some(first)) = (&before.card.attempt_of, &card.attempt_of) {
            self.read.execute("INSERT INTO attempts VALUES (?, ?)", [first.number, slug.number])?;
        }
        if let Some(origin) = state.file.note(Note::Origin).filter(|_| is_reworded) {
            self.read.execute("INSERT OR IGNORE INTO origins VALUES (?, ?)", params![origin, slug.number])?;
        }
        if state.execution != before.execution {
            self.read.put_execution(slug, &state.execution)?;
        }
        if (&state.review, &state.ledger) != (&before.review, &before.ledger) {
            let sql = "INSERT OR REPLACE INTO reviews VALUES (?, ?, ?)";
            self.read.execute(sql, params![slug.number, to_json(&state.review)?, to_json(&state.ledger)?])?;
        }
        // Whoever waits on a masterplan is woken by its subcards too.
        self.own.changed.extend([slug].into_iter().chain(&card.parent).cloned());
        match on_disk {
            OnDisk::Broken => {}
            _ if saved != Some(&text) => self.stage(slug, &text, saved)?,
            _ if text != stored => self.own.unsynced.push(slug.clone()),
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn staged(&self, slug: &Slug) -> Option<&Staged> {
        self.own.files.get(slug).or_else(|| self.earlier.files.get(slug))
    }

    pub(crate) fn stage(&mut self, slug: &Slug, text: &str, saved: Option<&str>) -> Result<(), Refusal> {
        // A second write in one group replaces what the first would have.
        let replaces = self.staged(slug).map_or_else(|| saved.map(String::from), |first| first.replaces.clone());
        self.own.files.insert(slug.clone(), Staged::new(self.read.layout.card(slug), text, replaces)?);
        Ok(())
    }

    fn log(&self, slug: &Slug, facts: &Facts, events: &[Event]) -> Result<(), Refusal> {
        let (name, actor) = (slug.to_string(), to_json(&facts.actor)?);
        let is_new = matches!(events.first(), Some(Event::Filed { .. } | Event::Restored { .. }));
        for event in events {
            let event = match event {
                Event::Written { .. } if is_new => continue,
                // The text is in `versions`.
                Event::Written { .. } => to_json(&Event::Written { text: String::new() })?,
                // The plan is in `revisions`, for as long as it is kept.
                Event::PlanSaved { rev, reason, nodes, by_owner, .. } => {
                    self.read.put_revision(slug, facts.now, event)?;
                    let (rev, reason, nodes, by_owner) = (*rev, reason.clone(), *nodes, *by_owner);
                    to_json(&Event::PlanSaved { rev, reason, nodes, plan: Default::default(), by_owner })?
                }
                event => to_json(event)?,
            };
            let sql = "INSERT INTO events (card, slug, at, actor, event) VALUES (?, ?, ?, ?, ?)";
            self.read.execute(sql, params![slug.number, name, facts.now, actor, event])?;
        }
        Ok(())
    }

    /// Takes a card off the board. Its file goes to `removed/`, and its history stays in the database.
    pub(crate) fn remove(&mut self, slug: &Slug) -> Result<(), Refusal> {
        self.take_in_file(slug)?;
        // The file moves after the commit, and one that could not would be filed again.
        for path in [self.read.layout.card(slug), self.read.layout.removed(slug)] {
            Staged::new(path, "", None)?;
        }
        self.retire(slug.number)?;
        self.read.execute("DELETE FROM cards WHERE number = ?", [slug.number])?;
        self.read.execute("DELETE FROM leads WHERE card = ?", [slug.number])?;
        self.read.forget_words(slug)?;
        self.own.removed.push(slug.clone());
        self.own.changed.push(slug.clone());
        Ok(())
    }
}

impl Reader {
    /// Writes a card's row, with its text and searchable words where they have changed.
    pub(crate) fn put(&self, card: &Card, text: Option<&str>, words: Option<&str>) -> Result<(), Refusal> {
        let slug = &card.slug;
        let version = text.map(|text| self.add_version(slug, card.rev, text)).transpose()?;
        let (parent, needs_owner) = (card.parent.as_ref().map(|parent| parent.number), card.items().len() as u32);
        self.execute(
            "INSERT INTO cards VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, coalesce(?9, 0), NULL, ?10, ?11)
             ON CONFLICT DO UPDATE SET
             stage = ?3, is_busy = ?5, has_session = ?6, needs_owner = ?7, state = ?8, version = coalesce(?9, version),
             stamp = iif(?9 IS NULL, stamp, NULL), title = ?10, is_quiet = ?11",
            params![
                slug.number,
                slug.project,
                card.stage.as_str(),
                parent,
                card.is_busy(),
                card.session.is_some(),
                needs_owner,
                to_json(card)?,
                version,
                card.title,
                card.is_quiet()
            ],
        )?;
        words.map_or(Ok(()), |words| self.put_words(slug, words))
    }

    pub(crate) fn set_problem(&self, path: &Path, message: Option<&str>) -> Result<(), Refusal> {
        let path = path.to_string_lossy();
        match message {
            Some(message) => self.execute("INSERT OR REPLACE INTO problems VALUES (?, ?)", [&path, message]),
            None => self.execute("DELETE FROM problems WHERE path = ?", [&path]),
        }
        .map(drop)
    }
}
