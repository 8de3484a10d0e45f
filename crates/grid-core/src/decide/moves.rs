//! Moving a card. Every way of asking ends up in `move_to`.

use super::{Draft, Halt, Ruled};
use crate::{
    Actor, CardType, Command, Event, Flight, Need, Override, Refusal, Role, Runtime, Stage, Wake, Work,
    outside::VerificationStatus, settings::When, text::name_some,
};

impl Draft<'_> {
    pub(super) fn move_to(&mut self, to: Stage, overrides: &[Override]) -> Ruled {
        let (from, route) = (self.card().stage, self.state.route());
        self.be_at_rest(to == Stage::Close)?;
        if to == from && to == Stage::Close {
            return Ok(());
        }
        if to == from {
            return self.retry_stage();
        }
        if let Some(parent) = self.card().parent.as_ref().filter(|_| matches!(to, Stage::Deliver | Stage::Verify)) {
            let message = format!("{} is a subcard, and its work is approved and lands with {parent}", self.slug());
            return Err(Refusal::contract(message, format!("grid review approve {parent}")).into());
        }
        if !route.has(to) {
            return Err(self.off_route(to).into());
        }
        if let (Actor::Session { .. }, Some(_), [_, ..]) =
            (&self.facts.actor, &self.card().parent, &*self.open_blockers())
            && route.precedes(from, to)
        {
            let message = format!("{} is blocked by {}", self.slug(), name_some(&self.open_blockers()));
            return Err(Refusal::contract(message, "build that first if it is one of your subcards; if not, end your turn, and Grid resumes you when it closes").into());
        }
        // Work may land while its verification is pending, and not once that has failed.
        let has_failed = self
            .card()
            .open_verification()
            .is_some_and(|open| open.status == VerificationStatus::Failed && !open.is_outdated);
        if to == Stage::Close || (has_failed && from == Stage::Review && to > from) {
            self.require_verification()?;
        }
        let work = &if to >= Stage::Review { self.work()? } else { Default::default() };
        let unlanded = to >= Stage::Review && self.has_more_to_deliver(work);
        let approves = from == Stage::Review && to == route.next(from) && self.may_decide();
        if approves {
            self.approve_handed_in(work)?;
        } else if to == Stage::Close && !unlanded && self.card().landed.is_empty() && self.card().proposals.is_empty() {
            self.leave_review(from);
            self.close();
            return Ok(());
        } else if to > Stage::Review {
            self.require_approval(to, work)?;
        }
        // Close does the failed step again, so only Verify would get past it.
        let overrides = self.pass_failed_step(
            overrides,
            (from, to) == (Stage::Deliver, Stage::Verify) && unlanded && route.precedes(from, to),
        )?;
        let unlanded = unlanded && self.has_more_to_deliver(work);
        self.pass_gates(to, work, &overrides)?;
        self.leave_review(from);
        match to {
            Stage::Close if unlanded => self.start_landing(true)?,
            Stage::Close => self.close(),
            _ => self.enter(to, work)?,
        }
        Ok(())
    }

    fn leave_review(&mut self, from: Stage) {
        if from == Stage::Review {
            self.decide_review();
        }
    }

    pub(super) fn may_decide(&self) -> bool {
        self.is_by_rule || self.facts.actor.may_decide(&self.state.settings)
    }

    /// A request that only wants what the flight is already doing may wait for it; any other is refused.
    pub(super) fn be_at_rest(&self, may_wait: bool) -> Ruled {
        let slug = self.slug();
        let doing = match &self.card().flight {
            None => return Ok(()),
            Some(_) if may_wait && matches!(self.facts.actor, Actor::Owner | Actor::Assistant) => {
                return Err(Halt::Needs(Need::FlightToEnd));
            }
            Some(Flight::Landing(_)) => "has a landing in flight",
            Some(Flight::Closing) => "is closing",
            Some(Flight::Replacing { .. }) => "is replacing its source files",
            Some(Flight::Syncing) => "is taking in its base",
            Some(Flight::Rewinding(_)) => "is being put back",
        };
        Err(Refusal::contract(format!("{slug} {doing}"), format!("wait for that to end; see grid card show {slug}"))
            .into())
    }

    fn off_route(&self, to: Stage) -> Refusal {
        let (slug, project) = (self.slug(), &self.state.project.name);
        let next = format!("grid card move {slug} {}", self.state.route().next(self.card().stage));
        if self.card().kind == CardType::Research {
            return Refusal::contract(format!("a research card has no {to} stage"), next);
        }
        Refusal::contract(
            format!("{to} is switched off for {project}"),
            format!("{next}, or grid settings set deliverAfter review --project {project}"),
        )
    }

    pub(super) fn enter(&mut self, to: Stage, work: &[Work]) -> Ruled {
        let from = self.card().stage;
        self.stop_work();
        self.forget_close();
        let mut asked = Vec::from_iter(if to == Stage::Doing { self.take_back()? } else { None });
        if let Some(planner) = self.card().session.as_ref().filter(|_| (from, to) == (Stage::Prepare, Stage::Doing)) {
            // What the owner said and the planner never read is for the builder now.
            asked.extend(planner.unread().iter().filter(|mail| mail.wakes).map(|mail| mail.text.clone()));
        }
        self.start_rivals(to);
        self.emit(Event::Moved { from, to });
        self.tell_or_dismiss_agent(from, to);
        match to {
            Stage::Review => {
                self.hand_in(work);
                if from < Stage::Review && self.needs_round() {
                    self.open_round()?;
                }
                self.offer_to_rules();
            }
            Stage::Deliver if self.wants_agent_to_deliver(work) => self.staff(Role::Repairer)?,
            Stage::Deliver => self.deliver(work)?,
            _ => self.staff_stage()?,
        }
        asked.into_iter().for_each(|text| self.wake_with(text, Wake::Asked));
        Ok(())
    }

    fn wants_agent_to_deliver(&self, work: &[Work]) -> bool {
        self.state.settings.deliver_agent == When::Always
            && self.state.runtime_in(Stage::Deliver) != Runtime::Manual
            && work.iter().any(Work::is_unlanded)
    }

    pub(super) fn deliver(&mut self, work: &[Work]) -> Ruled {
        if self.start_replacing(false) {
            return Ok(());
        }
        if self.has_more_to_deliver(work) {
            return self.start_landing(self.delivery().then_close);
        }
        self.follow_with(Command::Advance { from: Stage::Deliver });
        Ok(())
    }

    /// A move to the stage that a held card is already in tries that stage's work again.
    fn retry_stage(&mut self) -> Ruled {
        let stage = self.card().stage;
        let lacks_worktree = stage.role().is_some() && self.card().places().is_empty();
        if stage == Stage::Review && self.may_decide() && self.has_outgrown_round() {
            self.emit(Event::Retried);
            self.dismiss_agent();
            return self.open_round();
        }
        let awaits_reviewer = self.state.review.open_round().is_some_and(|round| !round.is_settled);
        if (stage == Stage::Review && !awaits_reviewer) || (self.card().hold.is_none() && !lacks_worktree) {
            return Ok(());
        }
        if stage == Stage::Inbox {
            self.emit(Event::Retried);
            return self.unblock();
        }
        if stage == Stage::Deliver {
            let work = &self.work()?;
            self.require_approval(stage, work)?;
            self.emit(Event::Retried);
            return self.deliver(work);
        }
        if self.card().hold.as_ref().is_some_and(|hold| hold.step().is_some()) {
            return self.land();
        }
        if self.card().hold.is_some() {
            self.emit(Event::Retried);
        }
        self.staff_stage()
    }

    pub(super) fn advance(&mut self, from: Stage) -> Ruled {
        if self.card().stage != from || self.card().flight.is_some() {
            return Ok(());
        }
        self.move_to(self.state.route().next(from), &[])
    }

    pub(super) fn hold(&mut self, refusal: Refusal) {
        self.emit(Event::Held { refusal });
    }
}
