//! Carrying out effects: each card's in order, a stage at a time, so that anything can happen in between.

use grid_core::{delivery::*, *};

use super::{
    Seen,
    repository::{Tree, id, tree},
    world::{Request, World},
};

pub enum Progress {
    Unstarted,
    /// A landing's checks have passed, or were skipped, on top of this base.
    Checked {
        base: Tree,
        checked: Option<Tree>,
    },
    /// It is done, and its answer is not yet stored.
    Answering(Box<Request>),
}

pub fn failed(step: Step, needs_judgement: bool) -> Outcome {
    Outcome::StepFailed { refusal: Refusal::of_step(step, "it failed", "mend it".into(), None), needs_judgement }
}

impl World {
    pub fn pick_busy_card(&mut self) -> Option<usize> {
        let busy = Vec::from_iter((0..self.cards.len()).filter(|card| !self.cards[*card].effects.is_empty()));
        self.dice.pick_if_any(&busy)
    }

    /// Takes a card's effects on to the next point at which something else could matter.
    pub fn run_effect(&mut self, card: usize) {
        while let Some(effect) = self.cards[card].effects.front().cloned() {
            let request = match std::mem::replace(&mut self.cards[card].progress, Progress::Unstarted) {
                Progress::Answering(request) => *request,
                progress => match self.carry_out(card, &effect, progress) {
                    Some(_)
                        if matches!(effect, Effect::Land { .. } | Effect::CleanUp { .. }) && self.goes_wrong(40) =>
                    {
                        return self.crash();
                    }
                    Some(request) if self.goes_wrong(4) => {
                        return self.cards[card].progress = Progress::Answering(request.into());
                    }
                    Some(request) => request,
                    None if matches!(self.cards[card].progress, Progress::Checked { .. }) => return,
                    None => {
                        self.cards[card].effects.pop_front();
                        continue;
                    }
                },
            };
            // An effect is struck off in the commit that stores its answer.
            self.cards[card].effects.pop_front();
            if let Some(waiting) = self.pursue(request) {
                self.cards[card].effects.push_front(effect);
                self.cards[card].progress = Progress::Answering(waiting.into());
            }
            return;
        }
    }

    fn carry_out(&mut self, card: usize, effect: &Effect, progress: Progress) -> Option<Request> {
        match effect.answer() {
            Answer::Submit { card, actor, command } => Some(self.request(card.number as usize - 1, actor, *command)),
            Answer::File(new) => {
                self.file(Actor::Grid, new);
                None
            }
            Answer::Nothing | Answer::ReconsiderAll => None,
            Answer::Report(kinds) => {
                let outcome = self.outcome(card, effect, progress)?;
                assert!(kinds.contains(&(&outcome).into()));
                self.cards[card].outcomes.push(outcome.clone());
                Some(self.request(card, Actor::Grid, Command::Report(outcome)))
            }
        }
    }

    fn outcome(&mut self, card: usize, effect: &Effect, progress: Progress) -> Option<Outcome> {
        Some(match effect {
            Effect::WakeAgent { session } => {
                let open = self.card(card).session.as_ref().filter(|open| open.id == *session)?;
                Outcome::TurnRunning { session: session.clone(), read: open.mail.len() }
            }
            Effect::Land { part, moves_base, skips_checks } => match progress {
                Progress::Checked { base, checked } => self.land(card, part, *moves_base, base, checked),
                _ => self.check(card, part, *moves_base, *skips_checks)?,
            },
            Effect::Commit | Effect::Push { .. } | Effect::Deploy { .. } | Effect::CleanUp { .. } | Effect::Save
                if self.goes_wrong(25) =>
            {
                failed(self.dice.pick(&[Step::Commit, Step::Push, Step::Deploy, Step::Cleanup]), false)
            }
            Effect::Commit => {
                // A hook may change the work.
                if self.goes_wrong(15) {
                    self.edit_work(card);
                }
                let deploy = self.dice.one_in(8).then(|| (self.repositories[0].path.clone(), "deploy".into()));
                Outcome::Committed { work: self.work(self.card(card)), deploy }
            }
            Effect::Push { part } => {
                self.seen.push(Seen::Push);
                let commit = part.landed.clone().expect("only what has landed is pushed");
                Outcome::Pushed { repo: part.repo().clone(), commit, landed: None }
            }
            Effect::Deploy { .. } => Outcome::Deployed,
            Effect::Save => Outcome::Saved { work: self.work(self.card(card)) },
            Effect::MakeWorktrees if self.goes_wrong(40) => {
                Outcome::WorktreesFailed { refusal: Refusal::failure("the set-up failed", "mend it") }
            }
            Effect::MakeWorktrees | Effect::MakeReviewersCopies => {
                for repository in self.repositories.iter_mut().take(self.cards[card].state.card.checkouts.len()) {
                    repository.branches.entry(card as u32 + 1).or_insert(repository.base);
                }
                Outcome::WorktreesReady
            }
            Effect::Sync => self.sync(card),
            Effect::ReplaceSources => Outcome::SourcesReplaced { refusal: None },
            Effect::CleanUp { discard, keep_branch } => self.clean_up(card, *discard, *keep_branch),
            Effect::Restore { saved } => {
                self.seen.push(Seen::Undo);
                for (repository, saved) in self.repositories.iter_mut().zip(saved) {
                    repository.branches.insert(card as u32 + 1, tree(&saved.snapshot.tree));
                }
                let checkouts = saved.iter().map(|saved| saved.checkout.clone()).collect();
                let restored = Card { checkouts, handed_in: Vec::new(), ..self.card(card).clone() };
                Outcome::Restored { work: self.work(&restored) }
            }
            _ => return None,
        })
    }

    fn repository_of(&self, part: &Part) -> usize {
        self.repositories.iter().position(|repository| repository.path == *part.repo()).unwrap()
    }

    /// It takes whatever head it is handed, so that only the core stands between unapproved work and the base.
    fn check(&mut self, card: usize, part: &Part, moves_base: bool, skips_checks: bool) -> Option<Outcome> {
        let is_this =
            |earlier: &&Outcome| matches!(earlier, Outcome::Checked { head, .. } if *head == part.head.commit);
        if let Some(earlier) = self.cards[card].landings.iter().find(is_this).filter(|_| moves_base).cloned() {
            self.seen.push(Seen::LandingCutOff);
            return Some(earlier);
        }
        let repository = &self.repositories[self.repository_of(part)];
        let (base, broken) = (repository.base, repository.broken);
        let Some(merged) = repository.merged(tree(&part.head.tree)).filter(|merged| *merged != base) else {
            return Some(Outcome::Overtaken);
        };
        if !skips_checks && (merged & broken != 0 || self.goes_wrong(15)) {
            self.seen.push(Seen::FailedCheck);
            self.cards[card].record.has_failed_check = true;
            return Some(failed(Step::Tests, true));
        }
        self.cards[card].progress = Progress::Checked { base, checked: (!skips_checks).then_some(merged) };
        None
    }

    fn land(&mut self, card: usize, part: &Part, moves_base: bool, base: Tree, checked: Option<Tree>) -> Outcome {
        let (at, head) = (self.repository_of(part), part.head.commit.clone());
        let merged = base | tree(&head);
        let runs = Vec::from_iter(checked.map(|tree| CheckRun {
            place: Default::default(),
            name: "test".into(),
            tree: id(tree),
            log: "/log".into(),
        }));
        let passed = Checked { commit: id(merged), tree: id(merged), runs };
        if !moves_base {
            return Outcome::Checked { head, checked: passed, landed: None };
        }
        if self.repositories[at].base != base {
            self.seen.push(Seen::BaseMovedUnderCheck);
            return Outcome::Overtaken;
        }
        if self.goes_wrong(if checked.is_some() { 20 } else { 3 }) {
            return failed(Step::Land, false);
        }
        self.repositories[at].base = merged;
        self.tell(|| format!("card {} lands in repository {at}: {base:x} becomes {merged:x}", card + 1));
        self.judge_landing(card, at, base, checked);
        let (repo, work) = (part.repo().clone(), part.head.tree.clone());
        let landed = Landed { repo, base: "main".into(), commit: id(merged), from: id(base), work };
        let outcome = Outcome::Checked { head, checked: passed, landed: Some(landed) };
        self.cards[card].landings.push(outcome.clone());
        outcome
    }

    fn sync(&mut self, card: usize) -> Outcome {
        for repository in &mut self.repositories {
            let Some(merged) = repository.merged(repository.tree_of(&self.cards[card].state.card)) else {
                return failed(Step::Land, false);
            };
            repository.branches.entry(card as u32 + 1).and_modify(|tree| *tree = merged);
        }
        Outcome::Synced
    }

    fn clean_up(&mut self, card: usize, discard: bool, keep_branch: bool) -> Outcome {
        let work = self.work(self.card(card));
        if !discard && work.iter().any(Work::is_unlanded) {
            return Outcome::WorkAppeared { work };
        }
        if !keep_branch {
            self.judge_removal(card);
            self.repositories.iter_mut().for_each(|repository| _ = repository.branches.remove(&(card as u32 + 1)));
        }
        Outcome::CleanedUp { saved: work.into_iter().map(|work| work.snapshot).collect() }
    }

    /// Delivers an outcome that has been delivered before: mostly the last, and sometimes one from long ago.
    pub fn repeat_outcome(&mut self, card: usize) {
        let stored = &self.cards[card];
        let undelivered = usize::from(matches!(stored.progress, Progress::Answering(_)));
        let delivered = &stored.outcomes[..stored.outcomes.len().saturating_sub(undelivered)];
        let outcome = if self.dice.one_in(2) { delivered.last().cloned() } else { self.dice.pick_if_any(delivered) };
        let Some(outcome) = outcome else { return };
        let kind = OutcomeKind::from(&outcome);
        let answers = |effect: &Effect| matches!(effect.answer(), Answer::Report(kinds) if kinds.contains(&kind));
        let is_awaited = stored.effects.iter().any(answers);
        let is_twice = stored.record.last_outcome.as_ref() == Some(&outcome);

        self.seen.push(Seen::RepeatedOutcome);
        self.tell(|| format!("card {} hears an old outcome", card + 1));
        let was_misled = self.cards[card].record.was_misled;
        self.cards[card].record.was_misled |= is_awaited && !is_twice;
        let mut request = self.request(card, Actor::Grid, Command::Report(outcome));
        let decision = loop {
            if let Some(decision) = self.attempt(&mut request) {
                break decision;
            }
        };
        if decision == Decision::default() {
            self.cards[card].record.was_misled = was_misled;
        } else if is_twice || !is_awaited {
            self.judge_repeat(kind, &decision);
        }
    }
}
