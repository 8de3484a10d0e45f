//! An agent's turns: waking it, steering it, and what follows each way that a turn can end.

use super::{Draft, Ruled};
use crate::{
    Actor, Command, Effect, Event, Mail, Millis, Refusal, Role, Session, SessionId, SessionStatus, TurnEnd, Wake,
    question::Topic,
    review::ReviewEvent,
    spend::{Budget, Source, Usage},
};

/// A check that changes the worktree each time would otherwise wake its builder for ever.
const MOST_WAKES_BY_CHECKS: u32 = 25;
const FIRST_RETRY_AFTER: Millis = 500;
const LONGEST_RETRY_AFTER: Millis = 300_000;

impl Draft<'_> {
    /// A notice, which waits for the agent's next turn if none is running.
    pub(super) fn tell(&mut self, text: String) {
        self.post(Mail { text, wakes: false, answers: None }, Wake::Asked);
    }

    pub(super) fn wake_with(&mut self, text: String, cause: Wake) {
        self.post(Mail { text, wakes: true, answers: None }, cause);
    }

    pub(super) fn post(&mut self, mail: Mail, cause: Wake) {
        let Some(Session { id, status, .. }) = self.card().session.clone() else { return };
        let wakes = mail.wakes;
        self.emit(Event::Mailed { mail });
        if status == SessionStatus::Running {
            self.effect(Effect::WakeAgent { session: id });
        } else if wakes {
            self.queue_turn(cause, None);
        }
    }

    pub(super) fn queue_turn(&mut self, cause: Wake, not_before: Option<Millis>) {
        let Some(session) = self.card().session.as_ref().filter(|session| !session.is_live()) else { return };
        let (session, is_at_work) = (session.id.clone(), session.role.stage() == self.card().stage);
        // A failed step stays failed while its repairer works.
        if is_at_work && self.card().hold.as_ref().is_some_and(|hold| hold.step().is_none()) {
            self.emit(Event::Retried);
        }
        self.emit(Event::TurnQueued { cause, at: self.facts.now, not_before });
        self.effect(Effect::WakeAgent { session });
    }

    fn require_session(&self) -> Result<&Session, Refusal> {
        self.card().session.as_ref().ok_or_else(|| {
            let slug = self.slug();
            Refusal::contract(
                format!("{slug} has no agent session"),
                format!("see what it waits on: grid card show {slug}"),
            )
        })
    }

    pub(super) fn message(&mut self, text: &str) -> Ruled {
        if text.trim().is_empty() {
            return Err(Refusal::usage("the message is empty", "say what the agent should know or do").into());
        }
        self.require_session()?;
        let sender = if self.facts.actor == Actor::Assistant { "The owner's assistant" } else { "The owner" };
        self.wake_with(format!("{sender} says: {}", text.trim()), Wake::Asked);
        Ok(())
    }

    /// Ends the turn, and keeps the session. With no turn, it does nothing.
    pub(super) fn interrupt(&mut self, end: TurnEnd) {
        if let Some(session) = self.card().session.as_ref().filter(|session| session.is_live()) {
            let (session, role, usage) = (session.id.clone(), session.role, session.turn_usage);
            self.emit(Event::TurnEnded { role, end, usage });
            self.effect(Effect::StopAgent { session });
        }
    }

    pub(super) fn typed(&mut self, id: &SessionId) {
        if self.current_session(id).is_some() {
            self.queue_turn(Wake::Asked, None);
        }
    }

    pub(super) fn wake_if_queued(&mut self) {
        let is_queued = |session: &&Session| session.is_live() && session.status != SessionStatus::Running;
        if let Some(session) = self.card().session.as_ref().filter(is_queued) {
            self.effect(Effect::WakeAgent { session: session.id.clone() });
        }
    }

    pub(super) fn turn_running(&mut self, id: &SessionId, read: usize) -> Ruled {
        let Some(session) = self.current_session(id).filter(|session| session.is_live()) else { return Ok(()) };
        if session.status == SessionStatus::Running || !self.stop_at_budget()? {
            self.emit(Event::TurnRunning { read });
        }
        Ok(())
    }

    pub(super) fn paused(&mut self, id: &SessionId, until: Millis) -> Ruled {
        let is_in_line = |session: &Session| session.is_live() && session.status != SessionStatus::Running;
        if self.current_session(id).is_some_and(|session| is_in_line(session) && session.not_before != Some(until))
            && !self.fall_back()?
        {
            self.emit(Event::TurnQueued { cause: Wake::Limit, at: self.facts.now, not_before: Some(until) });
        }
        Ok(())
    }

    pub(super) fn conversation_named(&mut self, id: &SessionId, conversation: &str) {
        if self.current_session(id).is_some_and(|session| session.conversation.as_deref() != Some(conversation)) {
            self.emit(Event::ConversationNamed { conversation: conversation.into() });
        }
    }

    /// What was spent counts even if its session has closed meanwhile.
    pub(super) fn spent(&mut self, id: &SessionId, usage: Usage, source: &Source, is_last: bool) -> Ruled {
        self.emit(Event::Spent { session: id.clone(), usage, source: source.clone() });
        let is_at_work = |session: &Session| session.is_live() && session.role.stage() == self.card().stage;
        if !is_last && self.current_session(id).is_some_and(is_at_work) {
            self.stop_at_budget()?;
        }
        Ok(())
    }

    pub(super) fn has_reached(&self, budget: Budget) -> bool {
        let (meter, limit) = self.state.budget(budget);
        meter.has_reached(limit, self.state.settings.token_rate)
    }

    fn stop_at_budget(&mut self) -> Ruled<bool> {
        let Some(&budget) = Budget::ALL.iter().find(|budget| self.has_reached(**budget)) else { return Ok(false) };
        let ((meter, limit), session) = (self.state.budget(budget), self.require_session()?.id.clone());
        let spender = if budget == Budget::Card { "This card has spent" } else { "Today all cards have spent" };
        let spent = match meter.used.unpriced_tokens {
            0 => meter.used.cost.to_string(),
            tokens => format!("{} and {tokens} tokens of unknown cost, which count at budget.rate", meter.used.cost),
        };
        let limit = limit.0.unwrap_or_default();
        let text = format!("{spender} {spent}, and budget.{budget} is {limit}. Allow as much again?");
        self.interrupt(TurnEnd::OverBudget);
        self.withdraw(|topic| matches!(topic, Topic::Budget { .. }));
        self.ask(Some(session), Topic::Budget { budget, text }).map(|()| true)
    }

    pub(super) fn turn_ended(&mut self, id: &SessionId, end: &TurnEnd) -> Ruled {
        let Some(session) = self.current_session(id).filter(|session| session.is_live()).cloned() else {
            return Ok(());
        };
        if session.status != SessionStatus::Running {
            self.wake_if_queued();
            return Ok(());
        }
        let (role, end) = (session.role, &end.clone().if_likely(self.facts.now));
        self.emit(Event::TurnEnded { role, end: end.clone(), usage: session.turn_usage });
        if *end == TurnEnd::DaemonStopped && !session.runtime.keeps_totals() {
            self.emit(Event::Spent {
                session: id.clone(),
                usage: Usage::reported(None, None),
                source: Source::default(),
            });
        }
        let has_more_to_do = session.unread().iter().any(|mail| mail.wakes);
        match end {
            TurnEnd::Limited { .. } if self.fall_back()? => {}
            TurnEnd::Limited { until } => self.queue_turn(Wake::Limit, Some(*until)),
            TurnEnd::Interrupted | TurnEnd::OverBudget => {}
            TurnEnd::Completed | TurnEnd::Parked | TurnEnd::DaemonStopped if has_more_to_do => {
                self.queue_turn(Wake::Resume, None)
            }
            _ if self.card().stage != role.stage() || self.card().agent_is_waiting() => {}
            TurnEnd::Parked => self.queue_turn(Wake::Resume, None),
            TurnEnd::DaemonStopped => {
                self.wake_with(
                    "Grid restarted during your last turn. Check where you were, and carry on.".into(),
                    Wake::Resume,
                );
            }
            TurnEnd::Failed { .. } if session.tries < self.state.settings.retries.0 => {
                let delay =
                    FIRST_RETRY_AFTER.saturating_mul(4_i64.saturating_pow(session.tries)).min(LONGEST_RETRY_AFTER);
                self.queue_turn(Wake::Retry, Some(self.facts.now + delay));
            }
            TurnEnd::Failed { .. } if self.card().hold.is_some() => {}
            TurnEnd::Failed { .. } => {
                self.hold(Refusal::failure(
                    format!("the {role} {end}"),
                    format!("mend the cause, then {}", self.again()),
                ));
            }
            TurnEnd::Completed => self.turn_completed(&session),
        }
        Ok(())
    }

    fn again(&self) -> String {
        format!("grid card move {} {}", self.card().slug, self.card().stage)
    }

    fn turn_completed(&mut self, session: &Session) {
        let is_checking = self.state.execution.running_checks().next().is_some();
        let has_missed_check = session.cursor_at_start < self.state.execution.cursor;
        let may_go_on = session.wakes_by_checks < MOST_WAKES_BY_CHECKS;
        match session.role {
            Role::Planner => self.offer_to_rules(),
            Role::Reviewer if self.state.review.open_round().is_none_or(|round| round.verdict.is_some()) => {
                self.record(ReviewEvent::RoundSettled);
                self.offer_to_rules();
            }
            Role::Reviewer if session.conversation.is_some() && session.tries == 0 => {
                self.wake_with(
                    "The round has no verdict. Run `grid review verdict clean|findings`.".into(),
                    Wake::Retry,
                );
            }
            Role::Reviewer => self.hold(Refusal::decision(
                "the reviewer ended its turn without a verdict",
                format!("give it another turn with {}, or review the card yourself", self.again()),
            )),
            Role::Verifier => self.verified(),
            Role::Repairer => self.follow_with(Command::Repaired),
            Role::Builder if is_checking && may_go_on => {}
            // A check may have settled between the agent's last look and the end of its turn.
            Role::Builder if has_missed_check && may_go_on => {
                self.wake_with(self.state.execution.summary("The checks have settled. Carry on."), Wake::Check);
            }
            // An agent that remembers nothing would only do the same again.
            Role::Builder if session.conversation.is_some() && session.tries == 0 && may_go_on => {
                let text = "The card is not handed in. Finish it, or ask the owner with `grid queue ask`.";
                self.wake_with(text.into(), Wake::Retry);
            }
            Role::Builder => self.hold(Refusal::decision(
                "the builder ended its turn without handing the card in",
                format!(
                    "read grid card transcript {}; then steer it with grid card message, or {}",
                    self.slug(),
                    self.again()
                ),
            )),
        }
    }
}
