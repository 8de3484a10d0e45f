//! A card with its surroundings, and how events change it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Card, Event, Flight, Project, Route, Session, SessionStatus, Settings, Slug, Stage, TurnEnd,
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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    pub slug: Slug,
    pub stage: Stage,
}

impl State {
    /// The state that `Command::File` and `Command::Restore` start from.
    pub fn unfiled(project: Project, settings: Settings, number: u32) -> Self {
        let card = Card::blank(Slug { number, project: project.name.clone() });
        Self { card, file: CardFile::default(), project, settings, blockers: Vec::new(), dependents: Vec::new() }
    }

    pub fn route(&self) -> Route {
        Route::new(self.card.kind, self.settings.deliver_after)
    }
}

/// Folds one event in. It cannot fail, so a history always replays.
pub fn apply(state: &mut State, event: &Event) {
    let card = &mut state.card;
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
            if *to <= Stage::Review {
                card.approval = None;
            }
            if *to < Stage::Review {
                card.handed_in.clear();
            }
        }
        Event::CheckoutsPlanned { checkouts } => card.checkouts.clone_from(checkouts),
        Event::WorktreesReady => card.checkouts.iter_mut().for_each(|checkout| checkout.ready = true),
        Event::SessionOpened { session, role, runtime } => {
            card.sessions_opened += 1;
            card.session = Some(Session {
                id: session.clone(),
                role: *role,
                runtime: *runtime,
                status: SessionStatus::Queued,
                conversation: None,
                mail: Vec::new(),
                mail_read: 0,
                last_turn: None,
            });
        }
        Event::Mailed { .. }
        | Event::TurnQueued
        | Event::TurnRunning { .. }
        | Event::ConversationNamed { .. }
        | Event::TurnEnded { .. } => card.session.iter_mut().for_each(|session| apply_to_session(session, event)),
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
        Event::EditPutBack { .. }
        | Event::MoveRefused { .. }
        | Event::GatePassed { .. }
        | Event::GateOverridden { .. }
        | Event::PlanApproved { .. }
        | Event::ChangesRequested { .. }
        | Event::Rejected
        | Event::CheckPassed { .. } => {}
    }
}

fn apply_to_session(session: &mut Session, event: &Event) {
    match event {
        Event::Mailed { mail } => session.mail.push(mail.clone()),
        Event::TurnQueued => session.status = SessionStatus::Queued,
        Event::TurnRunning { read } => {
            session.status = SessionStatus::Running;
            session.mail_read = (*read).min(session.mail.len());
        }
        Event::ConversationNamed { conversation } => session.conversation = Some(conversation.clone()),
        Event::TurnEnded { end, .. } => {
            let read = std::mem::take(&mut session.mail_read);
            session.status = if *end == TurnEnd::Completed {
                session.mail.drain(..read);
                SessionStatus::Idle
            } else {
                SessionStatus::Failed
            };
            session.last_turn = Some(end.clone());
        }
        _ => {}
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
