//! Handing work in, and the owner's answer to it. An approval covers content, not a card.

use super::{Draft, Halt, Ruled};
use crate::{
    Approval, Effect, Event, ObjectId, Refusal, Reviewed, Snapshot, Stage, Switch, Work,
    review::ReviewEvent,
    text::{FILE_CAP_BYTES, clean, name_some, too_large, with_review_block},
};

impl Draft<'_> {
    pub(super) fn finish(&mut self, note: &str) -> Ruled {
        if clean(note).trim().is_empty() {
            return Err(Refusal::usage("the note is empty", "write the Review sections in it").into());
        }
        if note.len() > FILE_CAP_BYTES {
            return Err(too_large().into());
        }
        if self.state.settings.finish_gate == Switch::Off {
            let fix = format!("write the Review sections on the card, then grid card move {} review", self.slug());
            return Err(Refusal::contract("the Finish gate rule is off", fix).into());
        }
        self.require_stage(Stage::Doing, "handed in")?;
        self.be_at_rest(false)?;
        let work = self.work()?;
        self.write_body(self.with_attention(&with_review_block(
            &self.state.file.body,
            note,
            &self.card().checkouts,
            &work,
        )))?;
        self.keep();
        self.move_to(Stage::Review, &[])
    }

    pub(super) fn approve(&mut self, shown: Option<&[ObjectId]>) -> Ruled {
        self.require_stage(Stage::Review, "approved")?;
        if let Some(shown) = shown {
            self.be_at_rest(false)?;
            self.take_as_shown(shown)?;
        }
        self.move_to(self.state.route().next(Stage::Review), &[])
    }

    /// Makes what the owner read the content that was handed in, if the work is still that.
    fn take_as_shown(&mut self, shown: &[ObjectId]) -> Ruled {
        const SHORTEST_ID: usize = 7;
        let names = |snapshot: &Snapshot| {
            shown.iter().any(|id| id.0.len() >= SHORTEST_ID && snapshot.commit.0.starts_with(&id.0))
        };
        let work = &self.work()?;
        let has_proposals_shown = self.card().proposals.iter().all(|proposal| names(&proposal.snapshot()));
        if has_proposals_shown && self.card().handed_in.iter().all(names) && work.iter().all(Work::is_as_reviewed) {
            return Ok(());
        }
        if !has_proposals_shown || !work.iter().all(|work| names(&work.snapshot)) {
            let slug = self.slug();
            return Err(Refusal::contract(
                format!("the work on {slug} is not the snapshot that you read"),
                format!("grid review step {slug}"),
            )
            .into());
        }
        self.hand_in(work);
        let as_handed_in = |work: &Work| {
            let reviewed =
                Reviewed { snapshot: work.snapshot.clone(), merged: work.merged.clone(), changed_since: Vec::new() };
            Work { reviewed: Some(reviewed), ..work.clone() }
        };
        self.own_work = Some(work.iter().map(as_handed_in).collect());
        Ok(())
    }

    pub(super) fn require_stage(&self, wanted: Stage, verb: &str) -> Result<(), Refusal> {
        let (slug, stage) = (self.slug(), self.card().stage);
        if stage == wanted {
            return Ok(());
        }
        Err(Refusal::contract(
            format!("{slug} is in {stage}, and only a card in {wanted} can be {verb}"),
            format!("see what it waits on: grid card show {slug}"),
        ))
    }

    pub(super) fn hand_in(&mut self, work: &[Work]) {
        let snapshots = work.iter().map(|work| work.snapshot.clone()).collect();
        self.emit(Event::HandedIn { snapshots, files: work.iter().map(|work| work.files.len()).sum() });
        self.record(ReviewEvent::HandedOver);
        self.inspect(work);
        self.effect(Effect::Forecast);
        if !self.state.rivals.is_empty() && !work.is_empty() {
            self.effect(Effect::FindChecks);
        }
    }

    /// Approves what was handed in. If the work has changed since, the owner is shown how, and must answer again.
    pub(super) fn approve_handed_in(&mut self, work: &[Work]) -> Ruled {
        self.refuse_open_inquiries()?;
        if !work.iter().all(Work::is_as_reviewed) {
            let refusal = self.changed(work, "was handed in");
            // The owner meant to approve the earlier content, so the difference is what is left to read.
            self.record(ReviewEvent::Seen { snapshots: self.card().handed_in.clone() });
            self.hand_in(work);
            self.hold(refusal.clone());
            self.keep();
            return Err(Refusal::contract(refusal.message, refusal.fix).into());
        }
        self.refuse_over_open_round()?;
        self.refuse_over_sent_back_files(work)?;
        self.discard_rivals()?;
        let (by, at, snapshots) = (self.facts.actor.clone(), self.facts.now, self.card().handed_in.clone());
        self.emit(Event::Approved { approval: Approval { by, at, snapshots } });
        Ok(())
    }

    /// Whether everything that could land is what the owner approved.
    pub(super) fn is_approved(&self, work: &[Work]) -> bool {
        let covered = self.card().approval.is_some() && self.is_current(work);
        (covered || !self.card().has_proposals())
            && work.iter().filter(|work| work.is_unlanded()).all(|work| covered && work.is_as_reviewed())
    }

    /// Stops a move that would carry unapproved work past Review.
    pub(super) fn require_approval(&mut self, to: Stage, work: &[Work]) -> Ruled {
        let (slug, stage) = (self.slug(), self.card().stage);
        let skips_review = stage == Stage::Review && !self.may_decide();
        if self.is_approved(work) && !skips_review {
            return Ok(());
        }
        if matches!(stage, Stage::Deliver | Stage::Verify) {
            let refusal = self.return_to_review(work);
            self.keep();
            return Err(Halt::Refused(refusal));
        }
        let hand_in = if stage == Stage::Review { "" } else { "move it to review, then " };
        Err(Refusal::decision(
            format!("{slug} cannot go to {to}: its work is not approved"),
            format!("{hand_in}approve it with `grid review approve {slug}`, or discard it with `grid review reject {slug} --close`"),
        )
        .into())
    }

    /// Voids the approval of work that has changed, and puts the difference before the owner.
    pub(super) fn return_to_review(&mut self, work: &[Work]) -> Refusal {
        let refusal = self.changed(work, "was approved");
        self.stop_work();
        self.dismiss_agent();
        let from = self.card().stage;
        self.emit(Event::Moved { from, to: Stage::Review });
        self.hand_in(work);
        self.hold(refusal.clone());
        refusal
    }

    fn changed(&self, work: &[Work], since: &str) -> Refusal {
        let slug = self.slug();
        let mut files = Vec::new();
        for work in work.iter().filter(|work| !work.is_as_reviewed()) {
            match &work.reviewed {
                Some(reviewed) => files.extend(reviewed.changed_since.iter().cloned()),
                None => files.extend(work.contents.keys().cloned()),
            }
        }
        // A request may have been merged since it was last looked at.
        let may_have_landed = !self.card().landed.is_empty() || self.card().awaited().is_some();
        let is_new = |work: &&Work| may_have_landed && work.is_unlanded() && work.uncommitted.is_empty();
        let commits: String =
            work.iter().filter(is_new).map(|work| format!("; commit {} has not landed", work.head.short())).collect();
        Refusal::decision(
            format!("the work on {slug} changed after it {since}: {}{commits}", name_some(&files)),
            format!(
                "read `grid card diff {slug} --since-review`, then approve with `grid review approve {slug}`, or discard with `grid review reject {slug} --close`"
            ),
        )
    }
}
