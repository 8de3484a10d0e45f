//! Saving a plan, and approving it.

use std::sync::Arc;

use super::{Draft, Ruled};
use crate::{
    Actor, Event, Refusal, Stage,
    execution::BRIEF_CAP,
    plan::Plan,
    question::{APPROVE, ItemKey, Topic},
    text::{clean, last_block},
};

impl Draft<'_> {
    pub(super) fn save_plan(&mut self, json: &str, revision: Option<u32>, reason: &str) -> Ruled {
        let (slug, stage, current) = (self.slug(), self.card().stage, self.state.execution.rev);
        if stage > Stage::Doing {
            let fix = format!("the owner can reopen it with grid card move {slug} doing");
            return Err(Refusal::contract(format!("{slug} is in {stage}, where its plan cannot change"), fix).into());
        }
        if let Some(revision) = revision.filter(|revision| *revision != current) {
            return Err(Refusal::contract(
                format!("the plan is at revision {current}, not {revision}"),
                format!("read it with grid execution status --json, then save with --revision {current}"),
            )
            .into());
        }
        let plan = Arc::new(Plan::read(json, self.state.settings.plan_format)?);
        if current > 0 && reason.trim().is_empty() {
            return Err(Refusal::contract("a revision after the first needs its reason", "add --reason <text>").into());
        }
        let before = self.state.execution.plan.clone();
        let (rev, reason, by_owner) = (current + 1, reason.trim().into(), self.facts.actor == Actor::Owner);
        self.emit(Event::PlanSaved { rev, reason, nodes: plan.nodes.len(), plan: plan.clone(), by_owner });
        self.withdraw(|topic| matches!(topic, Topic::Inquiry(asked) if before.questions.contains(asked) && !plan.questions.contains(asked)));
        for inquiry in plan.questions.iter().filter(|inquiry| !before.questions.contains(inquiry)) {
            self.inquire(inquiry)?;
        }
        self.refresh()?;
        self.wake_if_left_waiting();
        Ok(())
    }

    pub(super) fn save_brief(&mut self, text: &str) -> Ruled {
        let text = clean(text).trim().to_owned();
        match text.chars().count() {
            0 => Err(Refusal::usage("the brief is empty", "see grid help handoffs").into()),
            length if length > BRIEF_CAP => {
                let message = format!("the brief has {length} characters, and the cap is {BRIEF_CAP}");
                Err(Refusal::usage(message, "leave out what git and the card already say").into())
            }
            _ => {
                self.emit(Event::BriefSaved { text });
                Ok(())
            }
        }
    }

    /// Answers the Approve option of what the card waits on, and with nothing else open moves it on from Prepare.
    pub(super) fn approve_plan(&mut self, read: Option<u32>) -> Ruled {
        let (slug, stage, rev) = (self.slug(), self.card().stage, self.state.execution.rev);
        if read.is_some_and(|read| read != rev) {
            let message = format!("the plan of {slug} has changed since you read it, and is at revision {rev}");
            return Err(Refusal::contract(message, "read it again, then approve").into());
        }
        let approves = |option: &&String| option.to_lowercase().starts_with(APPROVE);
        let items = self.card().items();
        let asking: Vec<_> = items.iter().filter(|item| matches!(item.key, ItemKey::Question(_))).collect();
        if let Some(item) = asking.iter().find(|item| !item.options.iter().any(|option| approves(&option))) {
            let message = format!("{slug} waits on a question with no Approve option: {}", item.text);
            return Err(Refusal::decision(message, item.how_to_answer()).into());
        }
        for item in &asking {
            self.answer(Some(item.key), item.options.iter().find(approves).map_or(APPROVE, String::as_str))?;
        }
        match stage {
            Stage::Prepare => self.take_plan(),
            _ if asking.is_empty() => {
                let message = format!("{slug} is in {stage}, and no plan is waiting for approval");
                Err(Refusal::decision(message, format!("see what it waits on: grid card show {slug}")).into())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn take_plan(&mut self) -> Ruled {
        self.snapshot_plan();
        self.move_to(Stage::Doing, &[])
    }

    fn snapshot_plan(&mut self) {
        let (body, execution) = (&self.state.file.body, &self.state.execution);
        let text = last_block(body, "Plan").map(|span| body[span].to_owned()).unwrap_or_default();
        let (rev, plan, automatic) = (execution.rev, execution.plan.clone(), self.facts.actor == Actor::Grid);
        self.emit(Event::PlanApproved { text, rev, plan, automatic });
    }
}
