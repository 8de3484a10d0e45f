//! Several attempts at the same work. They start together, each is checked, and only one can be approved.

use super::{Draft, Ruled};
use crate::{Actor, Attempt, Command, Effect, Event, NewCard, Refusal, Rival, Stage, config::Check};

impl Draft<'_> {
    pub(super) fn join_attempts(&mut self, new: &NewCard) -> Result<(), Refusal> {
        let first = match &new.attempt {
            None => return Ok(()),
            Some(_) if new.parent.is_some() => {
                return Err(Refusal::usage("subcards share one branch, so they cannot be attempts", "drop --parent"));
            }
            Some(Attempt::First) => self.slug(),
            Some(Attempt::After(first)) => first.clone(),
        };
        self.emit(Event::Attempted { first });
        Ok(())
    }

    fn submit_to_rivals(&mut self, is_meant: impl Fn(&Rival) -> bool, command: &Command) {
        let submit =
            |rival: &Rival| Effect::Submit { card: rival.slug.clone(), actor: Actor::Grid, command: command.clone() };
        self.decision.effects.extend(self.state.rivals.iter().filter(|rival| is_meant(rival)).map(submit));
    }

    pub(super) fn start_rivals(&mut self, to: Stage) {
        if !self.card().has_started() && self.facts.actor != Actor::Grid && matches!(to, Stage::Prepare | Stage::Doing)
        {
            self.submit_to_rivals(|rival| !rival.has_started, &Command::Move { to, overrides: Vec::new() });
        }
    }

    pub(super) fn check_attempt(&mut self, checks: &[(String, Check)]) {
        if self.card().stage == Stage::Review && self.card().flight.is_none() {
            checks.iter().for_each(|(name, check)| self.start_row(name, check));
        }
    }

    pub(super) fn keep_attempt(&mut self) -> Ruled {
        let slug = self.slug();
        if self.card().attempt_of.is_none() || self.card().stage == Stage::Close {
            let fix = "file some with grid card new --attempts <n>";
            return Err(Refusal::contract(format!("{slug} is not an open attempt"), fix).into());
        }
        Ok(self.discard_rivals()?)
    }

    /// Like any discard, each can be undone.
    pub(super) fn discard_rivals(&mut self) -> Result<(), Refusal> {
        if let Some(Rival { slug, .. }) = self.state.rivals.iter().find(|rival| rival.is_approved) {
            let message = format!("{slug} is another attempt at this work, and it is approved");
            return Err(Refusal::contract(message, format!("discard it first: grid review reject {slug} --close")));
        }
        self.submit_to_rivals(|_| true, &Command::Reject { close: true, undo: None });
        Ok(())
    }
}
