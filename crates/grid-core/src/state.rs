//! A card with its surroundings, and how events change it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Card, Event, Flight, Project, Route, Session, Settings, Slug, Stage,
    execution::{Execution, NodeResult},
    ledger::Entry,
    permission::Granted,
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
            downstream: Vec::new(),
            execution: Execution::default(),
            review: Review::default(),
            ledger: Vec::new(),
            today: Meter::default(),
        }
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

/// Folds one event in. It cannot fail, so a history always replays.
pub fn apply(state: &mut State, event: &Event) {
    let (card, execution) = (&mut state.card, &mut state.execution);
    card.session.iter_mut().for_each(|session| session.apply(event, execution.cursor));
    match event {
        Event::Filed { fields, at } => {
            card.filed_at = *at;
            fields.copy_to(card);
        }
        Event::Restored { fields, rev, at } => {
            (card.filed_at, card.rev) = (*at, *rev);
            fields.copy_to(card);
        }
        Event::Described { fields } => fields.copy_to(card),
        Event::Written { text } => state.file = CardFile::split(text).unwrap_or_default(),
        Event::Moved { to, .. } => {
            card.stage = *to;
            card.hold = None;
            card.flight = None;
            card.starts_in = None;
            if *to <= Stage::Review {
                card.approval = None;
            }
            if *to < Stage::Review {
                card.handed_in.clear();
            }
        }
        Event::CheckoutsPlanned { checkouts } => card.checkouts.clone_from(checkouts),
        Event::WorktreesReady => card.checkouts.iter_mut().for_each(|checkout| checkout.ready = true),
        Event::Deferred { to } => card.starts_in = Some(*to),
        Event::PlanSaved { rev, plan, by_owner, .. } => {
            execution.revise(*rev, plan.clone());
            if *by_owner {
                execution.clear_commands();
            }
        }
        Event::PlanApproved { automatic: false, .. } => execution.clear_commands(),
        Event::NodeChanged { node, kind, result } => _ = execution.set(node, *kind, result.clone()),
        Event::NodeRetried { node, kind, reason } => {
            execution.set(node, *kind, NodeResult::default()).last_retry = Some(reason.clone());
        }
        Event::BriefSaved { text } => execution.brief = Some(text.clone()),
        Event::Asked { question } => {
            card.questions_asked = card.questions_asked.max(question.number);
            card.questions.retain(|open| open.number != question.number);
            card.questions.push(question.clone());
        }
        Event::Answered { number, .. } | Event::Withdrawn { number } => {
            card.questions.retain(|open| open.number != *number)
        }
        Event::Granted { grant } => {
            card.grants.retain(|earlier| earlier.call != grant.call);
            card.grants.push(grant.clone());
        }
        Event::GrantUsed { call } => card.grants.retain(|grant| (&grant.call, grant.ruling) != (call, Granted::Once)),
        Event::Spent { usage, .. } => {
            card.meter.used += *usage;
            state.today.used += *usage;
        }
        Event::BudgetRenewed { budget } => {
            let meter = if *budget == Budget::Card { &mut card.meter } else { &mut state.today };
            meter.forgiven = meter.used.cost;
        }
        Event::SessionOpened { session, role, runtime, at } => {
            card.sessions_opened += 1;
            card.session = Some(Session::new(session.clone(), *role, *runtime, *at));
        }
        Event::SessionClosed { .. } => card.session = None,
        Event::HandedIn { snapshots, .. } => {
            card.handed_in.clone_from(snapshots);
            card.approval = None;
        }
        Event::Approved { approval } => card.approval = Some(approval.clone()),
        Event::LandingAt { landing } => {
            card.flight = Some(Flight::Landing(landing.clone()));
            card.hold = None;
        }
        Event::Landed { landed } => card.landed.push(landed.clone()),
        Event::LandingEnded => card.flight = None,
        Event::ClosingStarted => {
            card.flight = Some(Flight::Closing);
            card.hold = None;
        }
        Event::CleanedUp { .. } => card.checkouts.clear(),
        Event::Held { refusal } => {
            card.flight = None;
            card.hold = Some(refusal.clone());
        }
        Event::Retried => card.hold = None,
        Event::AwaitsRules { awaits } => card.awaits_rules = *awaits,
        Event::Rejected => card.approval = None,
        Event::GateOverridden { .. } => state.review.has_override = true,
        Event::Review(event) => {
            state.review.apply(event);
            card.tally = state.review.tally();
        }
        Event::Entered { entry } => state.ledger.push(entry.clone()),
        Event::RewindAt { rewind } => (card.flight, card.hold) = (Some(Flight::Rewinding(rewind.clone())), None),
        Event::Mailed { .. }
        | Event::TurnQueued { .. }
        | Event::TurnRunning { .. }
        | Event::ConversationNamed { .. }
        | Event::TurnEnded { .. }
        | Event::Removed
        | Event::EditPutBack { .. }
        | Event::MoveRefused { .. }
        | Event::GatePassed { .. }
        | Event::PlanApproved { .. }
        | Event::ChangesRequested { .. }
        | Event::Undone { .. }
        | Event::CheckPassed { .. } => {}
    }
    if matches!(event, Event::PlanSaved { .. } | Event::NodeChanged { .. } | Event::NodeRetried { .. }) {
        card.progress = execution.progress();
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
