//! Replacing a card's agent: with a fresh one, with another kind, or with the fallback at a usage limit.

use super::{Draft, Ruled};
use crate::{Event, Refusal, Runtime, Session, Stage, Wake, matrix::Choice};

impl Draft<'_> {
    /// Replaces the session with one that remembers nothing but the card, the plan, the brief and its unread mail.
    pub(super) fn restart(&mut self) -> Ruled {
        self.be_at_rest(false)?;
        let (slug, stage, last) = (self.slug(), self.card().stage, self.card().session.clone());
        self.dismiss_agent();
        if self.card().hold.is_some() {
            self.emit(Event::Retried);
        }
        self.staff_stage()?;
        if self.card().session.is_none() {
            let fix = format!("see its stage and runtime: grid card show {slug}");
            return Err(Refusal::contract(format!("no agent works on {slug} in {stage}"), fix).into());
        }
        last.into_iter().for_each(|last| self.hand_over(last));
        Ok(())
    }

    pub(super) fn switch(&mut self, choice: &Choice) -> Ruled {
        self.emit(Event::AgentChosen { stage: self.card().stage, choice: choice.clone() });
        if self.role_here().is_some() && self.state.runtime_in(self.card().stage) == Runtime::Manual {
            self.be_at_rest(false)?;
            self.dismiss_agent();
            return Ok(());
        }
        self.restart()
    }

    pub(super) fn choose_makers(&mut self, choice: &Choice) {
        for stage in [Stage::Prepare, Stage::Doing] {
            self.emit(Event::AgentChosen { stage, choice: choice.clone() });
        }
    }

    /// Returns whether the fallback has taken over from a session that met a usage limit.
    pub(super) fn fall_back(&mut self) -> Ruled<bool> {
        let fallback = self.state.settings.fallback.0.as_ref().and_then(|choice| choice.runtime);
        let Some((last, runtime)) = self.card().session.clone().zip(fallback) else { return Ok(false) };
        if runtime.account() == last.runtime.account()
            || last.role.stage() != self.card().stage
            || self.can_start(runtime).is_err()
        {
            return Ok(false);
        }
        self.staff_with(last.role, runtime)?;
        self.hand_over(last);
        Ok(true)
    }

    fn hand_over(&mut self, last: Session) {
        let is_another_kind = self.card().session.as_ref().is_some_and(|next| next.runtime != last.runtime);
        if is_another_kind && (last.last_turn.is_some() || last.conversation.is_some()) {
            let (slug, number) = (self.slug(), self.card().sessions_opened - 1);
            self.tell(format!(
                "You take over from {}. What it did is in the worktree, and `grid card transcript {slug} --session {number}` shows how far it got.",
                last.runtime
            ));
        }
        last.mail.into_iter().filter(|mail| mail.wakes).for_each(|mail| self.post(mail, Wake::Asked));
    }
}
