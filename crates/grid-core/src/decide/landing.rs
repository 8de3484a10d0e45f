//! Landing and closing. The base moves only to a commit that holds approved content and has passed its checks.

use super::{Draft, Halt, Ruled};
use crate::{
    Candidate, CheckRun, Code, Command, Detail, Effect, Event, Flight, Landed, Landing, ObjectId, Refusal, Snapshot,
    Stage, Step, Work, text::name_some,
};

/// How often a landing starts over because someone else moved the base.
const MOST_RESTARTS: u32 = 5;

impl Draft<'_> {
    pub(super) fn land(&mut self) -> Ruled {
        self.be_at_rest(true)?;
        let (slug, work) = (self.slug(), &self.work()?);
        if !work.iter().any(Work::is_unlanded) {
            if self.card().landed.is_empty() {
                let fix = format!("see its branch and stage: grid card show {slug}");
                return Err(Refusal::contract(format!("{slug} has no work to land"), fix).into());
            }
            return Ok(());
        }
        match self.require_approval(Stage::Close, work) {
            Err(Halt::Refused(mut refusal)) => {
                if self.card().hold.as_ref() != Some(&refusal) {
                    refusal.message = format!("{slug} cannot land: its work is not approved");
                }
                Err(Refusal { code: Code::ContractNotSatisfied, ..refusal }.into())
            }
            other => other.map(|()| self.start_landing(false)),
        }
    }

    pub(super) fn start_landing(&mut self, then_close: bool) {
        self.dismiss_agent();
        self.step(Landing { step: Step::Commit, candidates: Vec::new(), restarts: 0, then_close });
    }

    fn step(&mut self, landing: Landing) {
        self.effect(match (landing.step, landing.candidates.first()) {
            (Step::Tests, _) => Effect::Check { candidates: landing.candidates.clone() },
            (Step::Land, Some(candidate)) => Effect::MoveBase { candidate: candidate.clone() },
            _ => Effect::Merge,
        });
        self.emit(Event::LandingAt { landing });
    }

    /// The landing, if it is waiting on `step`.
    fn landing_at(&self, step: Step) -> Option<Landing> {
        match &self.card().flight {
            Some(Flight::Landing(landing)) if landing.step == step => Some(landing.clone()),
            _ => None,
        }
    }

    pub(super) fn merged(&mut self, work: &[Work], offered: &[Candidate]) {
        let Some(landing) = self.landing_at(Step::Commit).filter(|_| self.is_current(work)) else { return };
        if !self.is_approved(work) {
            self.return_to_review(work);
            return;
        }
        let mut candidates = Vec::new();
        for work in work.iter().filter(|work| work.is_unlanded()) {
            let is_its_merge = |candidate: &&Candidate| {
                (&candidate.repo, &candidate.base_tip, Some(&candidate.tree))
                    == (&work.snapshot.repo, &work.base_tip, work.merged.as_ref())
            };
            match offered.iter().find(is_its_merge) {
                Some(candidate) => candidates.push(candidate.clone()),
                None => return self.hold(self.conflict(work)),
            }
        }
        if candidates.is_empty() {
            self.end_landing(&landing);
        } else {
            self.step(Landing { step: Step::Tests, candidates, ..landing });
        }
    }

    fn conflict(&self, work: &Work) -> Refusal {
        let slug = self.slug();
        let checkout = self.card().checkouts.iter().find(|checkout| checkout.repo == work.snapshot.repo);
        let base = checkout.map_or("its base", |checkout| &checkout.base);
        Refusal::contract(
            format!("the land step failed: {slug} conflicts with {base} in {}", name_some(&work.conflicts)),
            format!("merge {base} into the card's worktree and resolve it, then grid card move {slug} review"),
        )
        .with(Detail::Step { step: Step::Land, log: None })
    }

    pub(super) fn checks_passed(&mut self, commits: &[ObjectId], runs: &[CheckRun]) {
        let Some(landing) = self.landing_at(Step::Tests) else { return };
        if landing.candidates.iter().map(|candidate| &candidate.commit).eq(commits) {
            runs.iter().for_each(|run| self.emit(Event::CheckPassed { run: run.clone() }));
            self.step(Landing { step: Step::Land, ..landing });
        }
    }

    /// The landing, if `commit` is the one that it is moving a base to.
    fn landing_of(&self, commit: &ObjectId) -> Option<Landing> {
        self.landing_at(Step::Land).filter(|landing| landing.candidates.first().is_some_and(|c| c.commit == *commit))
    }

    pub(super) fn landed(&mut self, landed: &Landed) {
        let Some(mut landing) = self.landing_of(&landed.commit) else { return };
        self.emit(Event::Landed { landed: landed.clone() });
        landing.candidates.remove(0);
        if landing.candidates.is_empty() { self.end_landing(&landing) } else { self.step(landing) }
    }

    fn end_landing(&mut self, landing: &Landing) {
        self.emit(Event::LandingEnded);
        if landing.then_close {
            self.close();
        } else if self.card().stage == Stage::Deliver {
            self.follow_with(Command::Advance { from: Stage::Deliver });
        } else if let Err(Halt::Refused(refusal)) = self.staff_stage() {
            // The landing dismissed the verifier, so another takes its place.
            self.hold(refusal);
        }
    }

    pub(super) fn base_moved(&mut self, commit: &ObjectId) {
        let Some(landing) = self.landing_of(commit) else { return };
        if landing.restarts < MOST_RESTARTS {
            let restarts = landing.restarts + 1;
            return self.step(Landing { step: Step::Commit, candidates: Vec::new(), restarts, ..landing });
        }
        let refusal = Refusal::contract(
            "the land step failed: the base moved again each time the merged result had been checked",
            format!("when the base is quiet, grid card land {}", self.slug()),
        );
        self.hold(refusal.with(Detail::Step { step: Step::Land, log: None }));
    }

    pub(super) fn step_failed(&mut self, refusal: &Refusal) {
        if self.card().flight.is_some() {
            self.hold(refusal.clone());
        }
    }

    pub(super) fn refuse_past_failed_step(&self) -> Result<(), Refusal> {
        self.card().hold.clone().filter(|hold| hold.step().is_some()).map_or(Ok(()), Err)
    }

    /// The card enters Close only once its worktree is gone, so that a closed card never hides work.
    pub(super) fn close(&mut self) {
        self.stop_work();
        self.dismiss_agent();
        if self.card().checkouts.is_empty() {
            return self.arrive_in_close(false);
        }
        self.emit(Event::ClosingStarted);
        self.effect(Effect::CleanUp { discard: false, keep_branch: false });
    }

    pub(super) fn cleaned_up(&mut self, saved: &[Snapshot]) {
        if self.card().flight == Some(Flight::Closing) {
            self.emit(Event::CleanedUp { saved: saved.to_vec() });
            self.arrive_in_close(false);
        } else if self.rewinding(true).is_some() {
            self.emit(Event::CleanedUp { saved: saved.to_vec() });
            self.rewound(&[]);
        }
    }

    pub(super) fn work_appeared(&mut self, work: &[Work]) {
        let slug = self.slug();
        if self.card().flight != Some(Flight::Closing) {
        } else if self.card().stage >= Stage::Review {
            self.return_to_review(work);
        } else {
            self.hold(Refusal::decision(
                format!("{slug} stays open: work appeared in its worktree as it was closing"),
                format!(
                    "hand it in with grid execution finish, or discard it with `grid review reject {slug} --close`"
                ),
            ));
        }
    }
}
