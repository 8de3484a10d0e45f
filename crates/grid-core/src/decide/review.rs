//! Handing work in, and the owner's answer to it. An approval covers content, not a card.

use super::{Draft, Halt, Ruled};
use crate::{
    Approval, Event, Refusal, Stage, Switch, Wake, Work,
    text::{clean, name_some, with_review_block},
};

impl Draft<'_> {
    pub(super) fn finish(&mut self, note: &str) -> Ruled {
        if clean(note).trim().is_empty() {
            return Err(Refusal::usage("the note is empty", "write the Review sections in it").into());
        }
        if self.state.settings.finish_gate == Switch::Off {
            let fix = format!("write the Review sections on the card, then grid card move {} review", self.slug());
            return Err(Refusal::contract("the Finish gate rule is off", fix).into());
        }
        self.require_stage(Stage::Doing, "handed in")?;
        self.be_at_rest(false)?;
        let work = self.work()?;
        self.write_body(with_review_block(&self.state.file.body, note, &self.card().checkouts, work))?;
        self.keep();
        self.move_to(Stage::Review, &[])
    }

    pub(super) fn approve(&mut self) -> Ruled {
        self.require_stage(Stage::Review, "approved")?;
        self.move_to(self.state.route().next(Stage::Review), &[])
    }

    pub(super) fn request_changes(&mut self, note: &str) -> Ruled {
        let note = note.trim();
        if note.is_empty() {
            return Err(Refusal::usage("the note is empty", "say what should change: --note <text>").into());
        }
        self.require_stage(Stage::Review, "sent back")?;
        self.emit(Event::ChangesRequested { note: note.into() });
        self.move_to(Stage::Doing, &[])?;
        self.wake_with(format!("The owner asks for changes:\n{note}"), Wake::Asked);
        Ok(())
    }

    pub(super) fn reject(&mut self, close: bool) -> Ruled {
        self.be_at_rest(false)?;
        if !close {
            self.require_stage(Stage::Review, "rejected to inbox")?;
        } else if self.card().stage == Stage::Close {
            return Ok(());
        }
        self.emit(Event::Rejected);
        if close {
            self.close(true);
            return Ok(());
        }
        self.move_to(Stage::Inbox, &[])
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
    }

    /// Approves what was handed in. If the work has changed since, the owner is shown how, and must answer again.
    pub(super) fn approve_handed_in(&mut self, work: &[Work]) -> Ruled {
        self.refuse_open_inquiries()?;
        if !work.iter().all(Work::is_as_reviewed) {
            let refusal = self.changed(work, "was handed in");
            self.hand_in(work);
            self.hold(refusal.clone());
            self.keep();
            return Err(Refusal::contract(refusal.message, refusal.fix).into());
        }
        let (by, at, snapshots) = (self.facts.actor.clone(), self.facts.now, self.card().handed_in.clone());
        self.emit(Event::Approved { approval: Approval { by, at, snapshots } });
        Ok(())
    }

    /// Whether everything that could land is what the owner approved.
    pub(super) fn is_approved(&self, work: &[Work]) -> bool {
        let covered = self.card().approval.is_some() && self.is_current(work);
        work.iter().filter(|work| work.is_unlanded()).all(|work| covered && work.is_as_reviewed())
    }

    /// Stops a move that would carry unapproved work past Review.
    pub(super) fn require_approval(&mut self, to: Stage, work: &[Work]) -> Ruled {
        let (slug, stage) = (self.slug(), self.card().stage);
        let skips_review = stage == Stage::Review && !self.may_decide();
        if self.is_approved(work) && !skips_review {
            return Ok(());
        }
        if stage > Stage::Review {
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
        self.dismiss_agent();
        let from = self.card().stage;
        self.emit(Event::Moved { from, to: Stage::Review });
        self.hand_in(work);
        self.hold(refusal.clone());
        refusal
    }

    fn changed(&self, work: &[Work], since: &str) -> Refusal {
        let slug = self.slug();
        let (mut files, mut diffs) = (Vec::new(), Vec::new());
        for work in work.iter().filter(|work| !work.is_as_reviewed()) {
            let (before, after) = match &work.reviewed {
                Some(reviewed) => {
                    files.extend(reviewed.changed_since.iter().cloned());
                    match (&reviewed.merged, &work.merged) {
                        (Some(before), Some(after)) => (before, after),
                        _ => (&reviewed.snapshot.commit, &work.snapshot.commit),
                    }
                }
                None => {
                    files.extend(work.files.iter().map(|file| file.display().to_string()));
                    (&work.base_tip, work.merged.as_ref().unwrap_or(&work.snapshot.commit))
                }
            };
            diffs.push(format!("`git diff {} {}`", before.short(), after.short()));
        }
        Refusal::decision(
            format!("the work on {slug} changed after it {since}: {}", name_some(&files)),
            format!(
                "read {}, then approve with `grid review approve {slug}`, or discard with `grid review reject {slug} --close`",
                diffs.join(" and ")
            ),
        )
    }
}
