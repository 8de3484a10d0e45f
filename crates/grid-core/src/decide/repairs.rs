//! When a delivery goes wrong: holding the card, sending an agent to mend it, and the owner's override.

use std::path::Path;

use super::{Draft, Ruled};
use crate::text::{one_line, with_item};
use crate::{
    Event, Flight, Landed, Override, Refusal, Role, Runtime, Stage, Step, Wake, Work,
    delivery::{Pipeline, Request, RequestState, Trouble},
};

impl Draft<'_> {
    /// Holds the card. With `needs_judgement` an agent is sent too, while the card has tries left.
    pub(super) fn fail(&mut self, refusal: Refusal, needs_judgement: bool) -> Ruled {
        let (settings, runtime) = (&self.state.settings, self.state.runtime_in(Stage::Deliver));
        let has_agent = runtime != Runtime::Manual && self.card().stage == Stage::Deliver;
        let sends_agent = needs_judgement && has_agent && self.delivery().repairs < settings.repair_tries.0;
        self.hold(refusal.clone());
        if sends_agent && self.can_start(runtime).is_ok() {
            self.change_delivery(|delivery| delivery.repairs += 1);
            self.dismiss_agent();
            self.staff(Role::Repairer)?;
            let log = refusal.log().map(|log| format!("\nThe whole log is {}", log.display())).unwrap_or_default();
            self.wake_with(format!("<failure>\n{}{log}\n</failure>", refusal.message), Wake::Asked);
        }
        Ok(())
    }

    pub(super) fn step_failed(&mut self, refusal: &Refusal, needs_judgement: bool) -> Ruled {
        if self.card().flight == Some(Flight::Syncing) {
            // Whoever asked is told. The card itself is no worse off.
            self.emit(Event::LandingEnded);
            self.emit(Event::SyncFailed { refusal: refusal.clone() });
            return Ok(());
        }
        if self.card().flight.is_some() { self.fail(refusal.clone(), needs_judgement) } else { Ok(()) }
    }

    /// What a repairer changed is reviewed like any change. If it changed nothing, the failure is the owner's.
    pub(super) fn repaired(&mut self) -> Ruled {
        if self.card().session.as_ref().is_none_or(|session| session.role != Role::Repairer || session.is_live()) {
            return Ok(());
        }
        let work = &self.work()?;
        self.dismiss_agent();
        if !work.iter().all(Work::is_as_reviewed) {
            self.return_to_review(work);
        } else if self.card().hold.is_none() {
            return self.start_landing(self.delivery().then_close);
        }
        Ok(())
    }

    pub(super) fn request_seen(
        &mut self,
        repo: &Path,
        request: &Request,
        troubles: &[Trouble],
        landed: Option<&Landed>,
    ) -> Ruled {
        let (delivery, is_asked_for) = (self.delivery(), self.is_at(Step::Request));
        let part = delivery.parts.iter().find(|part| part.repo() == repo && part.landed.is_none());
        // A look that began before the card's own step did may be out of date, and the next will do.
        let Some(part) = part.filter(|part| is_asked_for || (self.card().flight.is_none() && part.awaited().is_some()))
        else {
            return Ok(());
        };
        if part.request.as_ref() != Some(request) {
            self.emit(Event::RequestAt { request: request.clone() });
            self.change_part(repo, |part| part.request = Some(request.clone()));
        }
        let (is_underway, held_at) = (
            matches!(self.card().stage, Stage::Deliver | Stage::Verify | Stage::Close),
            self.card().hold.as_ref().and_then(Refusal::step),
        );
        let is_mended = match held_at {
            Some(Step::Ci) => request.pipeline != Pipeline::Failed,
            Some(Step::Request) => {
                request.state != RequestState::Closed && troubles.iter().all(|trouble| trouble.step != Step::Request)
            }
            _ => false,
        };
        if is_mended || (landed.is_some() && held_at.is_some()) {
            self.emit(Event::Retried);
        }
        if let Some(landed) = landed {
            self.landed(landed);
            if is_underway && self.card().session.as_ref().is_some_and(|session| session.role == Role::Repairer) {
                self.dismiss_agent();
            }
            return if is_underway { self.go_on(false) } else { Ok(()) };
        }
        if is_asked_for {
            self.go_on(false)?;
        }
        let is_free = is_underway
            && self.card().flight.is_none()
            && !self.card().session.as_ref().is_some_and(|session| session.is_live());
        if !is_free {
            return Ok(());
        }
        let (slug, url) = (self.slug(), &request.url);
        if request.state == RequestState::Closed
            && self.card().hold.as_ref().and_then(Refusal::step) != Some(Step::Request)
        {
            let fix = format!("reopen it, or discard the card with grid review reject {slug} --close");
            return self.fail(
                Refusal::of_step(Step::Request, &format!("{url} was closed without being merged"), fix, None),
                false,
            );
        }
        // The owner's retry has cleared the hold, and a pipeline that is still red brings it back.
        let is_due = |trouble: &&Trouble| {
            (!part.answered.contains(&trouble.key) || (is_asked_for && trouble.step == Step::Ci))
                && !delivery.waived.contains(&trouble.step)
        };
        let due: Vec<_> = troubles.iter().filter(is_due).collect();
        let Some(first) = due.first() else { return Ok(()) };
        self.change_part(repo, |part| part.answered.extend(due.iter().map(|trouble| trouble.key.clone())));
        if self.card().stage == Stage::Verify && self.state.route().has(Stage::Deliver) {
            self.stop_work();
            self.dismiss_agent();
            self.emit(Event::Moved { from: Stage::Verify, to: Stage::Deliver });
        }
        let text = Vec::from_iter(due.iter().map(|trouble| trouble.text.as_str())).join("\n\n");
        let fix =
            format!("read {url}; then grid card move {slug} doing to mend it, or grid card land {slug} to wait on");
        self.fail(Refusal::of_step(first.step, &text, fix, None), first.step != Step::Request)
    }

    /// Lets the card past its failed step if the owner overrides that, and returns the overrides that are for gates.
    pub(super) fn pass_failed_step(&mut self, overrides: &[Override], must_pass: bool) -> Ruled<Vec<Override>> {
        let Some((step, hold)) = self.card().hold.clone().and_then(|hold| Some((hold.step()?, hold))) else {
            return Ok(overrides.to_vec());
        };
        let (of_step, of_gates): (Vec<_>, _) = overrides.iter().cloned().partition(|asked| asked.gate == step.as_str());
        match of_step.first().map(|asked| asked.reason.trim()) {
            None if must_pass => {
                let fix = format!("{}; or grid card ship {} --reason <text>", hold.fix, self.slug());
                return Err(Refusal { fix, ..hold }.into());
            }
            None => {}
            Some("") => return Err(Refusal::usage("an override needs its reason", "add --reason <text>").into()),
            Some(reason) => {
                self.emit(Event::StepOverridden { step, reason: reason.into() });
                // The other steps are the landing itself, so Close must still do them.
                self.change_delivery(|delivery| {
                    delivery.waived.extend(matches!(step, Step::Tests | Step::Ci | Step::Deploy).then_some(step));
                    delivery.deploy.take_if(|_| step == Step::Deploy);
                });
            }
        }
        Ok(of_gates)
    }

    /// Moves a card on past its failed step or its red rows.
    pub(super) fn ship(&mut self, reason: &str) -> Ruled {
        let (slug, stage) = (self.slug(), self.card().stage);
        let rows = (stage == Stage::Verify && self.red_rows().is_some()).then_some(super::verifying::VERIFY_GATE);
        let failed = self.card().hold.as_ref().and_then(Refusal::step).map(Step::as_str).into_iter().chain(rows);
        let overrides: Vec<_> = failed.map(|gate| Override { gate: gate.into(), reason: reason.into() }).collect();
        if overrides.is_empty() {
            return Err(Refusal::contract(
                format!("{slug} has no failed step or red row"),
                format!("grid card delivery {slug}"),
            )
            .into());
        }
        let past = Vec::from_iter(overrides.iter().map(|asked| &*asked.gate)).join(", ");
        self.write_body(with_item(
            &self.state.file.body,
            "Shipped anyway",
            &format!("Past {past}: {}", one_line(reason)),
        ))?;
        self.move_to(self.state.route().next(stage), &overrides)
    }
}
