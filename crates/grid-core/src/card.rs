//! What Grid knows about one card, apart from its text.

use std::{collections::BTreeMap, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Actor, CardType, DeliveryMode, Landed, Link, Millis, Refusal, Role, Rung, Session, Slug, Snapshot, Stage, Step,
    delivery::{Delivery, Request},
    execution::Progress,
    ledger::Rewind,
    matrix::Choice,
    office::Proposal,
    outside::Verification,
    permission::Grant,
    place::Place,
    question::Question,
    review::Tally,
    spend::Meter,
    verification::{App, Row, RowStatus},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Card {
    pub slug: Slug,
    pub title: String,
    pub kind: CardType,
    pub rung: Rung,
    pub stage: Stage,
    pub filed_at: Millis,
    /// Counts Grid's own writes of the file, so that a save from an older copy can be merged.
    pub rev: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Slug>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked_by: Vec<Slug>,
    /// One for each of the project's repositories, from the card's start until it closes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checkouts: Vec<Checkout>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<Session>,
    #[serde(default)]
    pub sessions_opened: u32,
    /// The content put before the owner, which is all that an approval can cover.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handed_in: Vec<Snapshot>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flight: Option<Flight>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub landed: Vec<Landed>,
    /// Why the card is not going on by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<Refusal>,
    /// Where a blocked card goes when its last blocker closes, if not to Prepare.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts_in: Option<Stage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
    #[serde(default)]
    pub questions_asked: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grants: Vec<Grant>,
    #[serde(default, skip_serializing_if = "Meter::is_zero")]
    pub meter: Meter,
    #[serde(default, skip_serializing_if = "Tally::is_zero")]
    pub tally: Tally,
    /// The project's rules may approve it in a moment, so it is not put before the owner yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_rules: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delivery: Option<Delivery>,
    /// The branch that it starts from and lands on, if not the project's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The user's own checkouts, for a card that works in them and so has no branch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<Checkout>,
    /// The open cards whose work cannot be merged with this one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts_with: Vec<Slug>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Row>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub apps: Vec<App>,
    /// Counts the runs of its rows and apps.
    #[serde(default)]
    pub runs_started: u32,
    /// Its own agents, where it does not follow the matrix.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub agents: BTreeMap<Stage, Choice>,
    /// The first of several attempts at the same work, which may be this card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt_of: Option<Slug>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proposals: Vec<Proposal>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verifications: Vec<Verification>,
    /// Where its agent last ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

impl Card {
    pub fn blank(slug: Slug) -> Self {
        Self {
            slug,
            title: String::new(),
            kind: CardType::default(),
            rung: Rung::default(),
            stage: Stage::Inbox,
            filed_at: 0,
            rev: 0,
            parent: None,
            blocked_by: Vec::new(),
            checkouts: Vec::new(),
            session: None,
            sessions_opened: 0,
            handed_in: Vec::new(),
            approval: None,
            flight: None,
            landed: Vec::new(),
            hold: None,
            starts_in: None,
            progress: None,
            questions: Vec::new(),
            questions_asked: 0,
            grants: Vec::new(),
            meter: Meter::default(),
            tally: Tally::default(),
            awaits_rules: false,
            delivery: None,
            base: None,
            shared: Vec::new(),
            conflicts_with: Vec::new(),
            rows: Vec::new(),
            apps: Vec::new(),
            runs_started: 0,
            agents: BTreeMap::new(),
            attempt_of: None,
            proposals: Vec::new(),
            verifications: Vec::new(),
            place: None,
        }
    }

    pub fn has_started(&self) -> bool {
        self.stage != Stage::Inbox || !self.checkouts.is_empty()
    }

    /// The blockers that still hold it. Subcards share a branch, so among them it is enough to have been built.
    pub fn waiting_on<'a>(&'a self, blockers: &'a [Link]) -> impl Iterator<Item = &'a Slug> {
        let is_sibling =
            |link: &Link| link.parent.is_some() && link.parent == self.parent.as_ref().map(|slug| slug.number);
        let holds = move |link: &&Link| link.stage < if is_sibling(link) { Stage::Review } else { Stage::Close };
        blockers.iter().filter(holds).map(|link| &link.slug)
    }

    /// Whether Grid has something running to carry on with, after a restart.
    pub fn is_busy(&self) -> bool {
        self.session.as_ref().is_some_and(Session::is_live)
            || self.progress.is_some_and(|plan| plan.checks_running > 0)
            || self.tally.proofs_running > 0
            || self.awaited().is_some()
            || self.rows.iter().any(|row| row.status == RowStatus::Running)
            || self.apps.iter().any(|app| app.ended.is_none())
    }

    /// Whether its title and stage are all that a list has to say of it.
    pub fn is_quiet(&self) -> bool {
        (self.stage == Stage::Close || (self.stage == Stage::Inbox && self.blocked_by.is_empty()))
            && self.hold.is_none()
            && self.session.is_none()
            && self.checkouts.is_empty()
            && self.conflicts_with.is_empty()
            && self.questions.is_empty()
    }

    /// The request that it waits to have merged.
    pub fn awaited(&self) -> Option<&Request> {
        self.delivery.as_ref().filter(|_| !self.checkouts.is_empty())?.awaited()
    }

    /// Whether it has a proposal that is still to be applied.
    pub fn has_proposals(&self) -> bool {
        self.unapplied().next().is_some()
    }

    pub fn unapplied(&self) -> impl Iterator<Item = &Proposal> {
        self.proposals.iter().filter(|proposal| !proposal.is_applied)
    }

    /// All that an approval covers.
    pub fn put_forward(&self) -> Vec<Snapshot> {
        self.handed_in.iter().cloned().chain(self.proposals.iter().map(Proposal::snapshot)).collect()
    }

    /// The outside verification that keeps it from closing.
    pub fn open_verification(&self) -> Option<&Verification> {
        self.verifications.last().filter(|verification| verification.holds_close())
    }

    pub(crate) fn outdate_verification(&mut self) {
        self.verifications.iter_mut().for_each(|verification| verification.is_outdated = true);
    }

    /// Where its agents work.
    pub fn places(&self) -> &[Checkout] {
        if self.checkouts.is_empty() { &self.shared } else { &self.checkouts }
    }

    /// Whether its reviewer, or one of the reviewer's proofs, is still at work.
    pub fn is_being_reviewed(&self) -> bool {
        self.tally.proofs_running > 0
            || self.session.as_ref().is_some_and(|session| session.role == Role::Reviewer && session.is_live())
    }

    /// The folder that the card's agent works in, once it is ready.
    pub fn worktree(&self) -> Option<&PathBuf> {
        self.places().first().filter(|checkout| checkout.ready).map(|checkout| &checkout.path)
    }
}

/// A card's branch and worktree in one repository.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Checkout {
    pub repo: PathBuf,
    pub base: String,
    pub branch: String,
    pub path: PathBuf,
    /// Made, filled and set up.
    pub ready: bool,
    pub mode: DeliveryMode,
    pub remote: Option<String>,
}

impl Checkout {
    /// The remote that its mode works with.
    pub fn remote_in_use(&self) -> Option<&str> {
        self.remote.as_deref().filter(|_| self.mode != DeliveryMode::Local)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub by: Actor,
    pub at: Millis,
    pub snapshots: Vec<Snapshot>,
}

/// Work on the repository that must end before the card can move again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Flight {
    Landing(Step),
    Closing,
    Rewinding(Rewind),
    Syncing,
    Replacing { then_close: bool },
}
