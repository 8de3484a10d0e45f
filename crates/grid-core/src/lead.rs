//! Where a card's time went, from its filing to its close.

use std::{collections::BTreeMap, ops::AddAssign};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Card, Event, Millis, Role, Runtime, SessionStatus, Stage, State, TurnEnd, apply, permission::Call, spend::Usage,
    words::words,
};

words! {
    /// What a card was waiting on.
    Sink, "time sink" { Inbox, Planning, Building, Checks, Reviewing, Owner, Delivery, Verifying, Slot, UsageLimit }
}

impl Sink {
    fn of(card: &Card) -> Option<Self> {
        let status = card.session.as_ref().map(|session| session.status);
        let is_checking = card.progress.is_some_and(|plan| plan.checks_running > 0) || card.tally.proofs_running > 0;
        Some(match (card.stage, status) {
            (Stage::Close, _) => return None,
            (Stage::Inbox, _) => Sink::Inbox,
            (_, Some(SessionStatus::Paused)) => Sink::UsageLimit,
            (_, Some(SessionStatus::Stopped)) => Sink::Owner,
            _ if !card.items().is_empty() => Sink::Owner,
            _ if card.flight.is_some() || card.awaited().is_some() => Sink::Delivery,
            (_, Some(SessionStatus::Queued)) if card.worktree().is_some() => Sink::Slot,
            _ if is_checking && status != Some(SessionStatus::Running) => Sink::Checks,
            (Stage::Prepare, _) => Sink::Planning,
            (Stage::Doing, _) => Sink::Building,
            (Stage::Review, _) => Sink::Reviewing,
            (Stage::Deliver, _) => Sink::Delivery,
            (Stage::Verify, None) => Sink::Owner,
            (Stage::Verify, _) => Sink::Verifying,
        })
    }

    pub fn label(self) -> &'static str {
        match self {
            Sink::Owner => "waiting on you",
            Sink::Slot => "waiting for a slot",
            Sink::UsageLimit => "usage limits",
            other => other.as_str(),
        }
    }
}

/// An agent's tool calls, counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Activity {
    pub calls: u32,
    /// The calls that only waited, or looked whether something had finished.
    pub polls: u32,
    /// How many of each kind it started.
    pub subagents: BTreeMap<String, u32>,
}

impl Activity {
    pub fn count(&mut self, call: &Call) {
        const POLLS: [&str; 3] = ["sleep ", "grid wait", "grid execution status"];
        self.calls += 1;
        self.polls += u32::from(
            matches!(call, Call::Shell(command) if POLLS.iter().any(|poll| command.trim().starts_with(poll))),
        );
    }
}

impl AddAssign<&Self> for Activity {
    fn add_assign(&mut self, more: &Self) {
        (self.calls, self.polls) = (self.calls.saturating_add(more.calls), self.polls.saturating_add(more.polls));
        more.subagents.iter().for_each(|(kind, count)| *self.subagents.entry(kind.clone()).or_default() += count);
    }
}

/// The figures of one card, or the sum of several's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Lead {
    pub cards: u32,
    pub millis: BTreeMap<Sink, u64>,
    pub activity: Activity,
    /// How often work went from Review back to Doing.
    pub review_bounces: u32,
    /// How often Deliver sent it back, or to a repairer.
    pub deliver_bounces: u32,
    pub heavy_wait_millis: u64,
    /// The turns that a restart of the daemon cut off.
    pub cut_by_restart: u32,
    pub copilot: Usage,
}

impl Lead {
    /// Replays a card's history on `state`, which is the card before it was filed. One that never started has none.
    pub fn of<'a>(mut state: State, history: impl IntoIterator<Item = (Millis, &'a Event)>) -> Option<Self> {
        let (mut lead, mut since, mut has_started) = (Self { cards: 1, ..Self::default() }, None, false);
        let mut runtimes = BTreeMap::new();
        for (at, event) in history {
            let spent = since.replace(at).map_or(0, |since| (at - since).max(0).unsigned_abs());
            if let Some(sink) = (spent > 0).then(|| Sink::of(&state.card)).flatten() {
                *lead.millis.entry(sink).or_default() += spent;
            }
            match event {
                Event::Moved { from: Stage::Review, to: Stage::Doing } => lead.review_bounces += 1,
                Event::Moved { from: Stage::Deliver, to: Stage::Doing }
                | Event::SessionOpened { role: Role::Repairer, .. } => lead.deliver_bounces += 1,
                // After a repair, that return is the same bounce.
                Event::Moved { from: Stage::Deliver, to: Stage::Review } => {
                    lead.deliver_bounces +=
                        u32::from(state.card.delivery.as_ref().is_none_or(|delivery| delivery.repairs == 0))
                }
                Event::TurnEnded { end: TurnEnd::DaemonStopped, .. } => lead.cut_by_restart += 1,
                Event::Acted { activity } => lead.activity += activity,
                Event::WaitedToCheck { millis } => lead.heavy_wait_millis += millis,
                Event::Spent { session, usage, .. } if runtimes.get(&session.0) == Some(&Runtime::Copilot) => {
                    lead.copilot += *usage
                }
                _ => {}
            }
            if let Event::SessionOpened { session, runtime, .. } = event {
                runtimes.insert(session.0.clone(), *runtime);
            }
            apply(&mut state, event);
            has_started |= !matches!(state.card.stage, Stage::Inbox | Stage::Close);
        }
        has_started.then_some(lead)
    }

    pub fn total_millis(&self) -> u64 {
        self.millis.values().sum()
    }
}

impl AddAssign<&Self> for Lead {
    fn add_assign(&mut self, more: &Self) {
        self.cards += more.cards;
        more.millis.iter().for_each(|(sink, millis)| *self.millis.entry(*sink).or_default() += millis);
        self.activity += &more.activity;
        self.review_bounces += more.review_bounces;
        self.deliver_bounces += more.deliver_bounces;
        self.heavy_wait_millis += more.heavy_wait_millis;
        self.cut_by_restart += more.cut_by_restart;
        self.copilot += more.copilot;
    }
}
