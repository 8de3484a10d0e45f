//! Approvals that a project has chosen to give by rule. Anything that a person might want to see stops one.

use super::{Draft, Ruled};
use crate::{
    Command, Event, Stage, Work,
    question::ItemKey,
    review::{Round, RoundVerdict},
    text::last_block,
};

impl Draft<'_> {
    pub(super) fn approve_by_rule(&mut self) -> Ruled {
        self.emit(Event::AwaitsRules { awaits: false });
        self.keep();
        let waits_for = |key| self.card().items().iter().any(|item| item.key == key);
        if waits_for(ItemKey::Plan) && self.plan_needs_no_approval() {
            return self.take_plan();
        }
        if !waits_for(ItemKey::Review) || !self.may_need_no_review() {
            return Ok(());
        }
        let work = self.work()?;
        let files: usize = work.iter().map(|work| work.files.len()).sum();
        if work.iter().all(Work::is_as_reviewed)
            && (1..=self.state.settings.most_files_approved.0 as usize).contains(&files)
        {
            self.is_by_rule = true;
            return self.approve(None);
        }
        Ok(())
    }

    fn plan_needs_no_approval(&self) -> bool {
        let has_plan = self.state.execution.rev > 0 || last_block(&self.state.file.body, "Plan").is_some();
        has_plan && self.state.settings.plans_approved_up_to.is_at_least(self.card().rung)
    }

    fn may_need_no_review(&self) -> bool {
        let (card, review) = (self.card(), &self.state.review);
        let is_clean = |round: &Round| round.is_settled && round.verdict == Some(RoundVerdict::Clean);
        let applies = self.state.settings.work_approved_up_to.is_at_least(card.rung) && card.stage == Stage::Review;
        applies
            && !card.is_being_reviewed()
            && !self.has_outgrown_round()
            && self.state.rivals.is_empty()
            && !card.has_proposals()
            && card.hold.is_none()
            && card.questions.is_empty()
            && review.decided_on.is_empty()
            && review.verdicts.is_empty()
            && review.comments.is_empty()
            && !review.has_override
            && review.points().next().is_none()
            && review.open_round().is_none_or(is_clean)
            && Some(self.state.rows()).is_some_and(|rows| rows.needs_your_eyes.is_empty() && rows.notes.is_empty())
    }

    pub(super) fn offer_to_rules(&mut self) {
        if self.may_need_no_review() || (self.card().stage == Stage::Prepare && self.plan_needs_no_approval()) {
            self.emit(Event::AwaitsRules { awaits: true });
            self.follow_with(Command::ApproveByRule);
        }
    }
}
