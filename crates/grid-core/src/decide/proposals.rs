//! Proposals for files outside git. They are fixed once the card is handed in, and applied only once it is approved.

use super::{Draft, Ruled};
use crate::{Effect, Event, Flight, Refusal, Stage, office::Proposal};

impl Draft<'_> {
    fn be_open_to_proposals(&mut self) -> Ruled {
        self.be_at_rest(false)?;
        let (slug, stage) = (self.slug(), self.card().stage);
        if let Some(parent) = &self.card().parent {
            let message = format!("{slug} is a subcard, and its work is approved with {parent}");
            return Err(Refusal::contract(message, format!("pass --card {parent}")).into());
        }
        if stage > Stage::Doing {
            let message = format!("{slug} is in {stage}, where its work cannot change");
            return Err(Refusal::contract(message, format!("grid card move {slug} doing")).into());
        }
        Ok(())
    }

    pub(super) fn withdraw_proposal(&mut self, source: &std::path::Path) -> Ruled {
        self.be_open_to_proposals()?;
        if !self.card().unapplied().any(|proposal| proposal.source == source) {
            let slug = self.slug();
            return Err(Refusal::not_found(
                format!("{slug} proposes nothing for {}", source.display()),
                format!("grid card diff {slug}"),
            )
            .into());
        }
        self.emit(Event::ProposalWithdrawn { source: source.into() });
        Ok(())
    }

    pub(super) fn propose(&mut self, proposal: &Proposal) -> Ruled {
        self.be_open_to_proposals()?;
        self.emit(Event::Proposed { proposal: Proposal { is_applied: false, ..proposal.clone() } });
        Ok(())
    }

    pub(super) fn replace_proposals(&mut self, proposals: Vec<Proposal>) {
        let sources = Vec::from_iter(self.card().unapplied().map(|proposal| proposal.source.clone()));
        sources.into_iter().for_each(|source| self.emit(Event::ProposalWithdrawn { source }));
        proposals.into_iter().for_each(|proposal| self.emit(Event::Proposed { proposal }));
    }

    /// Returns whether there was anything to start. The caller has seen to the approval.
    pub(super) fn start_replacing(&mut self, then_close: bool) -> bool {
        let is_due = self.card().has_proposals();
        if is_due {
            self.emit(Event::ReplacingStarted { then_close });
            self.effect(Effect::ReplaceSources);
        }
        is_due
    }

    pub(super) fn sources_replaced(&mut self, refusal: Option<&Refusal>) -> Ruled {
        let Some(Flight::Replacing { then_close }) = self.card().flight else { return Ok(()) };
        if let Some(refusal) = refusal {
            self.hold(refusal.clone());
            return Ok(());
        }
        self.emit(Event::SourcesReplaced);
        self.keep();
        if then_close {
            self.close();
            return Ok(());
        }
        self.deliver(&self.work()?)
    }
}
