//! A card with its surroundings, and how events change it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Card, Project, Route, Settings, Slug, Stage,
    execution::Execution,
    ledger::Entry,
    review::Review,
    spend::{Budget, Limit, Meter},
    text::{CardFile, Fields},
};

/// The named card, and what the rules need to know of others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    pub card: Card,
    pub file: CardFile,
    pub project: Project,
    pub settings: Settings,
    /// The cards that this one waits on.
    pub blockers: Vec<Link>,
    /// The cards that wait on this one.
    pub dependents: Vec<Link>,
    pub parent: Option<Link>,
    pub subcards: Vec<Link>,
    /// The other attempts at the same work that are still open.
    pub rivals: Vec<Rival>,
    /// Every card that cannot close before this one. Only a command that names blockers reads it.
    pub downstream: Vec<Slug>,
    pub execution: Execution,
    pub review: Review,
    pub ledger: Vec<Entry>,
    /// What all cards have used today.
    pub today: Meter,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    pub slug: Slug,
    pub stage: Stage,
    /// The number of its masterplan.
    pub parent: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rival {
    pub slug: Slug,
    pub has_started: bool,
    pub is_approved: bool,
}

impl State {
    /// The state that `Command::File` and `Command::Restore` start from.
    pub fn unfiled(project: Project, settings: Settings, number: u32) -> Self {
        let card = Card::blank(Slug { number, project: project.name.clone() });
        Self {
            card,
            file: CardFile::default(),
            project,
            settings,
            blockers: Vec::new(),
            dependents: Vec::new(),
            parent: None,
            subcards: Vec::new(),
            rivals: Vec::new(),
            downstream: Vec::new(),
            execution: Execution::default(),
            review: Review::default(),
            ledger: Vec::new(),
            today: Meter::default(),
        }
    }

    /// Like `unfiled`, for a card whose slug may name a project that has since been folded into this one.
    pub fn of(slug: &Slug, project: Project, settings: Settings) -> Self {
        Self { card: Card::blank(slug.clone()), ..Self::unfiled(project, settings, slug.number) }
    }

    pub fn budget(&self, budget: Budget) -> (Meter, Limit) {
        match budget {
            Budget::Card => (self.card.meter, self.settings.card_budget),
            Budget::Day => (self.today, self.settings.day_budget),
        }
    }

    pub fn route(&self) -> Route {
        Route::new(self.card.kind, self.settings.deliver_after)
    }
}

impl State {
    /// The text that the card's file should have now, given `saved`, the text it has.
    ///
    /// Only keys whose values differ are touched. If that changes anything, the card's `rev` goes up by one.
    pub fn render(&mut self, saved: Option<&str>) -> String {
        self.file.set_fields(&Fields::of(&self.card), self.card.rev);
        let text = self.file.to_string();
        if saved == Some(&text) {
            return text;
        }
        self.card.rev = self.card.rev.saturating_add(1);
        self.file.set_fields(&Fields::of(&self.card), self.card.rev);
        self.file.to_string()
    }
}
