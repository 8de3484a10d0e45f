//! Delivering approved work, step by step. Only content that the owner approved is ever handed to a step.

use std::path::{Path, PathBuf};

use super::{Draft, Halt, Ruled};
use crate::{
    Checkout, Code, Command, DeliveryMode, Effect, Event, Flight, Landed, Need, ObjectId, Refusal, Repo, Stage, Step,
    Switch, Work,
    delivery::{Ask, Checked, Delivery, Part},
    question::Topic,
    text::name_some,
    verification::{Row, RowKind, RowStatus},
};

/// How often a landing starts over because the base or the work moved under it.
const MOST_RESTARTS: u32 = 5;

impl Draft<'_> {
    pub(super) fn delivery(&self) -> Delivery {
        self.card().delivery.clone().unwrap_or_default()
    }

    pub(super) fn change_delivery(&mut self, change: impl FnOnce(&mut Delivery)) {
        let mut delivery = self.delivery();
        change(&mut delivery);
        if self.card().delivery.as_ref() != Some(&delivery) {
            self.emit(Event::DeliveryAt { delivery: Box::new(delivery) });
        }
    }

    pub(super) fn change_part(&mut self, repo: &Path, change: impl FnOnce(&mut Part)) {
        self.change_delivery(|delivery| {
            delivery
                .parts
                .iter_mut()
                .find(|part| part.repo() == repo)
                .into_iter()
                .zip([change])
                .for_each(|(part, change)| change(part))
        });
    }

    pub(super) fn has_more_to_deliver(&self, work: &[Work]) -> bool {
        work.iter().any(Work::is_unlanded) || self.card().delivery.as_ref().is_some_and(Delivery::has_loose_ends)
    }

    pub(super) fn land(&mut self) -> Ruled {
        self.be_at_rest(true)?;
        let (slug, stage, work) = (self.slug(), self.card().stage, &self.work()?);
        if !self.has_more_to_deliver(work) {
            if self.card().landed.is_empty() {
                let fix = format!("see its branch and stage: grid card show {slug}");
                return Err(Refusal::contract(format!("{slug} has no work to land"), fix).into());
            }
            return Ok(());
        }
        if stage == Stage::Close && !self.may_decide() {
            return Err(self.facts.actor.not_yours("land a card that was closed without landing").into());
        }
        // A landing that Close began has already passed the gate on these rows.
        if let Some(red) = self.red_rows().filter(|_| stage == Stage::Verify && !self.delivery().then_close) {
            return Err(Refusal::contract(format!("{slug} cannot land: {}", red.reason), red.fix).into());
        }
        match self.require_approval(Stage::Close, work) {
            Err(Halt::Refused(mut refusal)) => {
                if self.card().hold.as_ref() != Some(&refusal) {
                    refusal.message = format!("{slug} cannot land: its work is not approved");
                }
                Err(Refusal { code: Code::ContractNotSatisfied, ..refusal }.into())
            }
            other => other.and_then(|()| self.start_landing(stage == Stage::Close || self.delivery().then_close)),
        }
    }

    pub(super) fn repos(&self, wanted: Vec<Repo>) -> Ruled<Vec<Repo>> {
        let is_answer =
            |repos: &&Vec<Repo>| repos.iter().map(|repo| &repo.path).eq(wanted.iter().map(|repo| &repo.path));
        self.facts.repos.as_ref().filter(is_answer).cloned().ok_or(Halt::Needs(Need::Repos(wanted)))
    }

    /// None while a repository that could deliver in several ways has not chosen one.
    pub(super) fn mode_of(&self, repo: &Repo) -> Option<DeliveryMode> {
        let own = self.state.project.repos.iter().find(|own| own.path == repo.path).and_then(|own| own.delivery);
        own.or(self.state.settings.delivery.0).or(repo.remote.is_none().then_some(DeliveryMode::Local))
    }

    pub(super) fn start_landing(&mut self, then_close: bool) -> Ruled {
        let as_repo = |checkout: &Checkout| Repo { is_base_fixed: true, ..Repo::at(&checkout.repo, &checkout.base) };
        let repos = self.repos(self.card().checkouts.iter().map(as_repo).collect())?;
        self.dismiss_agent();
        self.withdraw(|topic| matches!(topic, Topic::Delivery { .. }));
        self.change_delivery(|delivery| (delivery.then_close, delivery.restarts) = (then_close, 0));
        let mut checkouts = self.card().checkouts.clone();
        for (checkout, repo) in checkouts.iter_mut().zip(repos) {
            let Some(mode) = self.mode_of(&repo) else { return self.ask(None, Topic::Delivery { ask: Ask::Mode }) };
            if mode != DeliveryMode::Local && repo.remote.is_none() {
                return Err(Refusal::contract(
                    format!("{} has no remote, which the delivery mode `{mode}` needs", repo.path.display()),
                    format!(
                        "add one with git remote add, or change the mode: grid project delivery {} local",
                        self.state.project.name
                    ),
                )
                .into());
            }
            (checkout.mode, checkout.remote) = (mode, repo.remote);
        }
        if checkouts != self.card().checkouts {
            self.emit(Event::CheckoutsPlanned { checkouts });
        }
        self.step(Step::Commit, Effect::Commit);
        Ok(())
    }

    fn step(&mut self, step: Step, effect: Effect) {
        self.emit(Event::LandingAt { step });
        self.effect(effect);
    }

    pub(super) fn is_at(&self, step: Step) -> bool {
        self.card().flight == Some(Flight::Landing(step))
    }

    pub(super) fn committed(&mut self, work: &[Work], deploy: Option<&(PathBuf, String)>) -> Ruled {
        if !self.is_at(Step::Commit) || !self.is_current(work) {
            return Ok(());
        }
        if !self.is_approved(work) {
            self.return_to_review(work);
            return Ok(());
        }
        let (mut delivery, approval) = (self.delivery(), self.card().approval.clone());
        let mut earlier = std::mem::take(&mut delivery.parts);
        for (checkout, work) in self.card().checkouts.clone().iter().zip(work) {
            let earlier = earlier.extract_if(.., |part| *part.repo() == checkout.repo).next();
            let is_same =
                |part: &Part| part.head == work.snapshot && part.mode == checkout.mode && part.awaited().is_some();
            let Some(reviewed) =
                work.reviewed.as_ref().filter(|_| work.is_unlanded() && !earlier.as_ref().is_some_and(is_same))
            else {
                // A merge that is already on the local base can still be pushed, or not, as the mode now says.
                let is_on_base = |mode| matches!(mode, DeliveryMode::Local | DeliveryMode::Push);
                let restated = |part: Part| Part {
                    mode: if is_on_base(part.mode) && is_on_base(checkout.mode) { checkout.mode } else { part.mode },
                    ..part
                };
                delivery
                    .parts
                    .extend(earlier.filter(|part| part.landed.is_some() || part.awaited().is_some()).map(restated));
                continue;
            };
            if work.merged.is_none() {
                return self.fail(self.conflict(checkout, &work.conflicts), true);
            }
            let open = earlier.filter(|part| part.landed.is_none() || part.mode == DeliveryMode::Branch);
            let (pushed, request, answered) =
                open.map(|part| (part.pushed, part.request, part.answered)).unwrap_or_default();
            let (approved_by, approved_at) = approval.clone().map(|approval| (approval.by, approval.at)).unzip();
            let (mode, head, approved) = (checkout.mode, work.snapshot.clone(), reviewed.snapshot.clone());
            delivery.parts.push(Part {
                mode,
                head,
                approved,
                approved_by,
                approved_at,
                checked: None,
                landed: None,
                pushed,
                request,
                answered,
            });
            if deploy.is_none_or(|(repo, _)| *repo == checkout.repo) {
                (delivery.deploys_from, delivery.deploy) =
                    deploy.cloned().filter(|_| mode != DeliveryMode::Branch).unzip();
                delivery.is_deployed = false;
            }
        }
        self.change_delivery(|current| *current = delivery);
        self.go_on(true)
    }

    pub(super) fn conflict(&self, checkout: &Checkout, files: &[String]) -> Refusal {
        let (slug, base) = (self.slug(), &checkout.base);
        Refusal::of_step(
            Step::Land,
            &format!("{slug} conflicts with {base} in {}", name_some(files)),
            format!("run grid card sync {slug}, resolve it in the worktree, then grid card move {slug} review"),
            None,
        )
    }

    /// Takes the next step, asks for it, or ends the flight. With `looks`, a request is read once before it is waited on.
    pub(super) fn go_on(&mut self, looks: bool) -> Ruled {
        let delivery = self.delivery();
        let skips_checks = delivery.waived.contains(&Step::Tests);
        // Every repository is checked before any lands, so that a failure seldom leaves the card half landed.
        let unchecked = delivery
            .parts
            .iter()
            .find(|part| delivery.parts.len() > 1 && part.checked.is_none() && part.landed.is_none());
        let steps = delivery
            .parts
            .iter()
            .filter_map(|part| Some((part.next()?, part)))
            .filter(|(step, _)| looks || *step != Step::Merged);
        let Some((step, part)) = unchecked.map(|part| (Step::Tests, part)).or(steps.min_by_key(|(step, _)| *step))
        else {
            return self.finish_delivery(&delivery);
        };
        let part = Box::new(part.clone());
        // What is on the base leaves with the next card's push, so `push` asks before it merges.
        let leaves = step == Step::Push || (step == Step::Land && part.mode == DeliveryMode::Push);
        match step {
            _ if leaves && self.state.settings.asks_first == Switch::On && !delivery.may_leave => {
                self.emit(Event::LandingEnded);
                return self.ask(None, Topic::Delivery { ask: Ask::Leave(self.what_would_leave(&delivery)) });
            }
            Step::Push => self.step(step, Effect::Push { part }),
            Step::Request | Step::Merged => self.step(Step::Request, Effect::Request { part }),
            _ => self.step(step, Effect::Land { part, moves_base: step == Step::Land, skips_checks }),
        }
        Ok(())
    }

    fn what_would_leave(&self, delivery: &Delivery) -> String {
        let said = self
            .card()
            .checkouts
            .iter()
            .filter(|checkout| delivery.parts.iter().any(|part| *part.repo() == checkout.repo));
        let said = said.filter_map(|Checkout { mode, remote, base, branch, .. }| match (mode, remote.as_ref()?) {
            (DeliveryMode::Local, _) => None,
            (DeliveryMode::Push, remote) => Some(format!("push {base} to {remote}")),
            (DeliveryMode::Branch, remote) => Some(format!("push {branch} to {remote}")),
            (DeliveryMode::Pr, remote) => Some(format!("push {branch} to {remote} and open a request")),
        });
        said.collect::<Vec<_>>().join(", and ")
    }

    fn finish_delivery(&mut self, delivery: &Delivery) -> Ruled {
        if self.card().flight.is_some() {
            self.emit(Event::LandingEnded);
        }
        match (&delivery.deploy, self.card().stage) {
            _ if delivery.awaited().is_some() => {}
            (Some(command), _) => self.ask(None, Topic::Delivery { ask: Ask::Deploy(command.clone()) })?,
            (None, _) if delivery.then_close => self.close(),
            (None, Stage::Deliver) => self.follow_with(Command::Advance { from: Stage::Deliver }),
            // The landing dismissed the verifier, so another takes its place.
            (None, Stage::Verify) if self.card().session.is_none() => self.staff_stage()?,
            (None, _) => {}
        }
        Ok(())
    }

    pub(super) fn checked(&mut self, head: &ObjectId, checked: &Checked, landed: Option<&Landed>) -> Ruled {
        let step = if landed.is_some() { Step::Land } else { Step::Tests };
        let is_owed = |part: &Part| part.landed.is_none() && (step == Step::Land || part.checked.is_none());
        let is_meant = |part: &&Part| self.is_at(step) && part.head.commit == *head && is_owed(part);
        let Some(repo) = self.delivery().parts.iter().find(is_meant).map(|part| part.repo().clone()) else {
            return Ok(());
        };
        for run in &checked.runs {
            self.emit(Event::CheckPassed { run: run.clone() });
            let row =
                Row::new(&run.name, RowKind::Unit, RowStatus::Pass, format!("on the merged tree {}", run.tree.short()));
            self.emit(Event::RowSet { row: Row { log: Some(run.log.clone()), ..row } });
        }
        self.change_part(&repo, |part| part.checked = Some(checked.clone()));
        landed.into_iter().for_each(|landed| self.landed(landed));
        self.go_on(true)
    }

    pub(super) fn landed(&mut self, landed: &Landed) {
        self.emit(Event::Landed { landed: landed.clone() });
        self.change_part(&landed.repo, |part| part.landed = Some(landed.commit.clone()));
        if !self.card().conflicts_with.is_empty() {
            self.effect(Effect::Forecast);
        }
    }

    pub(super) fn pushed(&mut self, repo: &Path, commit: &ObjectId, landed: Option<&Landed>) -> Ruled {
        let is_meant = |part: &Part| part.repo() == repo && part.landed.as_ref().unwrap_or(&part.head.commit) == commit;
        let is_owed = |part: &&Part| part.next() == Some(Step::Push);
        if !self.is_at(Step::Push) || !self.delivery().parts.iter().filter(is_owed).any(is_meant) {
            return Ok(());
        }
        self.emit(Event::Pushed { commit: commit.clone() });
        self.change_part(repo, |part| part.pushed = Some(commit.clone()));
        landed.into_iter().for_each(|landed| self.landed(landed));
        self.go_on(true)
    }

    pub(super) fn deployed(&mut self) -> Ruled {
        if !self.is_at(Step::Deploy) {
            return Ok(());
        }
        self.emit(Event::Deployed);
        self.change_delivery(|delivery| (delivery.deploy, delivery.is_deployed) = (None, true));
        self.go_on(false)
    }

    /// The base or the work is not as it was, so the approval is tested against them afresh.
    pub(super) fn start_over(&mut self) -> Ruled {
        if !self.is_at(Step::Land) && !self.is_at(Step::Tests) {
            return Ok(());
        }
        if self.delivery().restarts < MOST_RESTARTS {
            self.change_delivery(|delivery| delivery.restarts += 1);
            self.step(Step::Commit, Effect::Commit);
            return Ok(());
        }
        let fix = format!("when the base is quiet, grid card land {}", self.slug());
        self.fail(
            Refusal::of_step(
                Step::Land,
                "the base moved again each time the merged result had been checked",
                fix,
                None,
            ),
            false,
        )
    }

    pub(super) fn answer_delivery(&mut self, ask: &Ask, answer: &str) -> Ruled {
        let (slug, agrees) = (self.slug(), answer == crate::question::YES);
        match ask {
            Ask::Mode => self.effect(Effect::ChooseDelivery { mode: answer.parse()? }),
            Ask::Leave(_) if agrees => {
                self.change_delivery(|delivery| delivery.may_leave = true);
                return self.go_on(true);
            }
            Ask::Leave(what) => {
                let fix = format!("grid card land {slug} asks again, and grid project delivery changes the mode");
                self.hold(Refusal::decision(format!("you chose not to {what}"), fix));
            }
            Ask::Deploy(command) if agrees => {
                let delivery = self.delivery();
                let part = delivery.parts.iter().find(|part| Some(part.repo()) == delivery.deploys_from.as_ref());
                let target = part.and_then(|part| Some((part.repo().clone(), part.released()?.clone())));
                let Some((repo, commit)) = target else { return Ok(()) };
                self.step(
                    Step::Deploy,
                    Effect::Deploy { repo, commit, command: command.clone(), attempt: self.card().questions_asked },
                );
            }
            Ask::Deploy(_) => {
                self.change_delivery(|delivery| delivery.deploy = None);
                return self.go_on(false);
            }
        }
        Ok(())
    }

    /// Starts a delivery that is waiting over, if the mode that it waits under is no longer the project's.
    pub(super) fn follow_mode(&mut self) -> Ruled {
        let card = self.card();
        let asks_mode = card.questions.iter().any(|open| open.topic == Topic::Delivery { ask: Ask::Mode });
        let mode_now =
            |checkout: &Checkout| self.mode_of(&Repo { remote: Some(String::new()), ..Repo::at(&checkout.repo, "") });
        let has_changed = card
            .checkouts
            .iter()
            .any(|checkout| mode_now(checkout).is_some_and(|mode| asks_mode || mode != checkout.mode));
        let is_waiting = asks_mode || self.delivery().parts.iter().any(|part| part.next().is_some());
        if has_changed && is_waiting && card.flight.is_none() && card.approval.is_some() && card.stage != Stage::Close {
            return self.start_landing(self.delivery().then_close);
        }
        Ok(())
    }
}
