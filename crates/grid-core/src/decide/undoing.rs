//! Rejecting and undoing. Both first enter the card in the ledger as it stands, so both can be undone.

use super::{Draft, Ruled};
use crate::{
    Checkout, Effect, Event, Flight, Refusal, Runtime, Stage, TurnEnd, Work,
    ledger::{Cause, Entry, Fate, Rewind, Saved},
    review::{ReviewEvent, Source},
    text::name_some,
};

impl Draft<'_> {
    /// `undo` takes the code back too. It is on by default for a card that closes, and off for one that is parked.
    pub(super) fn reject(&mut self, close: bool, undo: Option<bool>) -> Ruled {
        self.be_at_rest(false)?;
        if !close {
            self.require_stage(Stage::Review, "rejected to inbox")?;
        } else if self.card().stage == Stage::Close && (self.card().checkouts.is_empty() || undo == Some(false)) {
            return Ok(());
        }
        self.emit(Event::Rejected { keeps_approval: close && undo == Some(false) });
        if self.card().stage == Stage::Review {
            self.decide_review();
        }
        let (to, fate) = match (close, undo.unwrap_or(close)) {
            (true, true) => (Stage::Close, Fate::Remove),
            (true, false) => (Stage::Close, Fate::Strand),
            (false, true) => (Stage::Inbox, Fate::Remove),
            (false, false) => (Stage::Inbox, Fate::Keep),
        };
        let proposals = (fate == Fate::Remove).then(Vec::new);
        self.rewind(Rewind { cause: Cause::Reject, to, fate, is_saved: false, proposals })
    }

    /// Puts the card back as it was before a ledger entry: the latest unless one is named.
    pub(super) fn undo(&mut self, number: Option<u32>) -> Ruled {
        self.be_at_rest(false)?;
        let (slug, ledger) = (self.slug(), &self.state.ledger);
        let Some(entry) = ledger.iter().rfind(|entry| number.is_none_or(|number| number == entry.number)).cloned()
        else {
            let message =
                number.map_or(format!("{slug} has nothing to undo"), |n| format!("{slug} has no ledger entry {n}"));
            return Err(Refusal::not_found(message, format!("see its ledger in grid card history {slug}")).into());
        };
        if let Some(landed) =
            self.card().landed.last().filter(|_| entry.cause == Cause::Turn && self.card().stage > Stage::Review)
        {
            let fix = format!("take it back with git revert -m 1 {}", landed.commit.short());
            return Err(Refusal::contract(
                format!("{slug} has landed on {}, which undo never rewrites", landed.base),
                fix,
            )
            .into());
        }
        let fate = if entry.saved.is_empty() { Fate::Remove } else { Fate::Restore(entry.saved) };
        // An approval is never restored: it is given again.
        let to = if matches!(entry.stage, Stage::Deliver | Stage::Verify) { Stage::Review } else { entry.stage };
        self.emit(Event::Undone { entry: entry.number });
        self.rewind(Rewind { cause: Cause::Undo, to, fate, is_saved: false, proposals: Some(entry.proposals) })
    }

    pub(super) fn shelve(&mut self, force: bool) -> Ruled {
        self.be_at_rest(false)?;
        let (slug, card) = (self.slug(), self.card());
        if !card.checkouts.iter().any(|checkout| checkout.ready) {
            return Err(Refusal::not_found(format!("{slug} has no worktree"), "grid worktree ls").into());
        }
        let uncommitted: Vec<_> = self.work()?.iter().flat_map(|work| work.uncommitted.clone()).collect();
        let cause = match card.session.as_ref().filter(|session| session.is_live()) {
            _ if !uncommitted.is_empty() => Some(format!("it has uncommitted work: {}", name_some(&uncommitted))),
            session => session.map(|session| format!("its {} is at work", session.role)),
        };
        if let Some(cause) = cause.filter(|_| !force) {
            let fix = "pass --force, which commits the work to the card's branch first";
            return Err(Refusal::contract(format!("the worktree of {slug} stays: {cause}"), fix).into());
        }
        self.rewind(Rewind {
            cause: Cause::Removal,
            to: self.card().stage,
            fate: Fate::Strand,
            is_saved: false,
            proposals: None,
        })
    }

    /// Git has moved on since the backup, so nothing that the card was doing goes on by itself.
    pub(super) fn suspend(&mut self, lacks_worktree: bool) -> Ruled {
        let (slug, stage) = (self.slug(), self.card().stage);
        let cause = match lacks_worktree {
            true => format!("its worktree has gone since; what Grid saved of that is under refs/grid/{slug}/"),
            false => "it was under way then".into(),
        };
        let refusal = Refusal::decision(
            format!("it was restored from a backup, and {cause}"),
            format!("see how its work stands in git, then grid card move {slug} {stage}"),
        );
        self.stop_work();
        self.stop_apps(None);
        self.interrupt(TurnEnd::Interrupted);
        self.step_failed(&refusal, false)?;
        if self.card().hold.is_none() && stage != Stage::Close {
            self.hold(refusal);
        }
        Ok(())
    }

    fn rewind(&mut self, rewind: Rewind) -> Ruled {
        self.stop_work();
        self.stop_apps(None);
        self.dismiss_agent();
        self.emit(Event::RewindAt { rewind });
        if self.card().checkouts.is_empty() {
            return self.saved(&[]);
        }
        self.effect(Effect::Save);
        Ok(())
    }

    pub(super) fn rewinding(&self, is_saved: bool) -> Option<Rewind> {
        match &self.card().flight {
            Some(Flight::Rewinding(rewind)) if rewind.is_saved == is_saved => Some(rewind.clone()),
            _ => None,
        }
    }

    fn enter_in_ledger(&mut self, cause: Cause, stage: Stage, saved: Vec<Saved>) {
        let number = self.state.ledger.len() as u32 + 1;
        let proposals = self.card().unapplied().cloned().collect();
        self.emit(Event::Entered { entry: Entry { number, cause, stage, saved, proposals } });
    }

    pub(super) fn saved(&mut self, work: &[Work]) -> Ruled {
        let Some(rewind) = self.rewinding(false) else { return Ok(()) };
        self.enter_in_ledger(rewind.cause, self.card().stage, Saved::all(&self.card().checkouts, work));
        self.emit(Event::RewindAt { rewind: Rewind { is_saved: true, ..rewind.clone() } });
        match rewind.fate {
            Fate::Restore(saved) => self.effect(Effect::Restore { saved }),
            Fate::Remove | Fate::Strand if !work.is_empty() => {
                self.effect(Effect::CleanUp { discard: true, keep_branch: rewind.fate == Fate::Strand });
            }
            _ => self.rewound(work),
        }
        Ok(())
    }

    /// The code is as the rewind wanted it, so the card takes its stage. That starts no agent.
    pub(super) fn rewound(&mut self, work: &[Work]) {
        let Some(Rewind { cause, to, fate, proposals, .. }) = self.rewinding(true) else { return };
        proposals.into_iter().for_each(|proposals| self.replace_proposals(proposals));
        if fate == Fate::Strand {
            // The card still names its branches, so their work can be reviewed, landed or taken up again.
            let saved = self.state.ledger.last().into_iter().flat_map(|entry| &entry.saved);
            self.emit(Event::CheckoutsPlanned {
                checkouts: saved.map(|saved| Checkout { ready: false, ..saved.checkout.clone() }).collect(),
            });
        }
        if cause == Cause::Removal {
            self.emit(Event::LandingEnded);
            if to.role().is_some() {
                self.hold(Refusal::decision(
                    "its worktree was removed",
                    format!("make it again with grid card move {} {to}", self.slug()),
                ));
            }
            return;
        }
        if let Fate::Restore(saved) = fate {
            let mut checkouts = self.card().checkouts.clone();
            checkouts.retain(|checkout| saved.iter().all(|saved| saved.checkout.repo != checkout.repo));
            checkouts.splice(0..0, saved.into_iter().map(|saved| saved.checkout));
            self.emit(Event::CheckoutsPlanned { checkouts });
            self.emit(Event::WorktreesReady);
        }
        if to == Stage::Close {
            return self.arrive_in_close(true);
        }
        self.emit(Event::Moved { from: self.card().stage, to });
        if to == Stage::Review {
            if self.state.review.rounds.last().is_some_and(|round| round.is_decided && !round.is_over) {
                self.record(ReviewEvent::RoundReopened);
            }
            self.hand_in(work);
            let was_cut_off = self.state.review.open_round().is_some_and(|round| !round.is_settled);
            if self.has_outgrown_round() || (was_cut_off && self.state.runtime_in(to) != Runtime::Manual) {
                let fix = format!("start a reviewer with grid card move {} review, or decide it yourself", self.slug());
                self.hold(Refusal::decision("it was put back by an undo, and no reviewer has read this work", fix));
            }
        } else if cause == Cause::Undo
            && to.role().is_some()
            && self.state.runtime_in(to) != Runtime::Manual
            && !work.is_empty()
        {
            let fix = format!("start one with grid card move {} {to}", self.slug());
            self.hold(Refusal::decision("it was put back by an undo, and no agent was started", fix));
        }
    }

    /// What git shows that a turn did. `before` is the work as the turn found it.
    pub(super) fn scanned(&mut self, stage: Stage, before: &[Saved], after: &[Work]) {
        self.journal(after.iter().flat_map(|work| work.files.iter().cloned()).collect(), Source::Git);
        let has_changed = before.iter().zip(after).any(|(before, after)| before.snapshot.tree != after.snapshot.tree);
        if has_changed {
            self.enter_in_ledger(Cause::Turn, stage, before.to_vec());
            self.effect(Effect::Forecast);
        }
    }
}
