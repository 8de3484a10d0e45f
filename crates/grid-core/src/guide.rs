//! The next step, in a form that a script can follow.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    SessionStatus, Slug, Stage, State, Switch, execution::NodeStatus, plan::NodeKind, text::name_some, words::words,
};

words! {
    Action, "action" {
        /// Run the command as it stands.
        Run,
        /// Write a plan, as `prompt show` says, and give the command its file.
        Plan,
        /// Do the work, and fill in the command.
        Work,
        /// Stop. The command is the owner's.
        Decide,
        /// Grid or its agent is at work. Ask again soon.
        Wait,
        /// Another card, a forge or a verifier must act first.
        Blocked,
        Done,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Next {
    pub card: Slug,
    pub stage: Stage,
    pub action: Action,
    pub reason: String,
    /// Its words. One in angle brackets is to be filled in.
    pub command: Vec<String>,
}

impl State {
    /// A masterplan's subcards are built while it is in Doing, so the step may be on one of them, or on it.
    pub fn next_in_family<E>(&self, load: impl Fn(&Slug) -> Result<State, E>) -> Result<Next, E> {
        let parent = self.parent.as_ref().filter(|parent| ![parent.stage, self.card.stage].contains(&Stage::Close));
        let top = parent.map(|parent| load(&parent.slug)).transpose()?;
        let top = top.as_ref().unwrap_or(self);
        let mut next = top.next();
        let is_building = next.stage == Stage::Doing && next.action == Action::Work;
        let mut unbuilt = Vec::from_iter(top.subcards.iter().filter(|link| is_building && link.stage < Stage::Review));
        unbuilt.sort_by_key(|link| (link.slug != self.card.slug, std::cmp::Reverse(link.stage)));
        for link in unbuilt {
            next = load(&link.slug)?.next();
            if next.action != Action::Blocked {
                break;
            }
        }
        Ok(next)
    }

    pub fn next(&self) -> Next {
        let (card, slug) = (&self.card, &self.card.slug.to_string());
        let next = |action, reason: &str, words: &[&str]| Next {
            card: card.slug.clone(),
            stage: card.stage,
            action,
            reason: reason.into(),
            command: words.first().map(|_| &"grid").into_iter().chain(words).map(|word| (*word).into()).collect(),
        };
        let go = |reason, to: Stage| next(Action::Run, reason, &["card", "move", slug, to.as_str()]);
        let (said, session) = (&card.next_step().unwrap_or_default(), card.session.as_ref());
        let own_session = session.filter(|session| session.role.stage() == card.stage || session.is_live());
        let blockers = Vec::from_iter(card.waiting_on(&self.blockers).map(Slug::to_string));
        let is_busy = card.flight.is_some()
            || card.awaits_rules
            || card.is_being_reviewed()
            || card.progress.is_some_and(|plan| plan.checks_running > 0)
            || (card.stage.role().is_some() && card.checkouts.iter().any(|checkout| !checkout.ready));
        let lacks_worktree = card.places().is_empty() && card.parent.is_none() && !self.project.repos.is_empty();
        match card.stage {
            _ if let Some(item) = card.items().first() => {
                let answer = if let [only] = &item.options[..] { only } else { "<answer>" };
                next(Action::Decide, &item.text, &["queue", "answer", &item.id, answer])
            }
            Stage::Close if card.flight.is_none() => next(Action::Done, "it is closed", &[]),
            _ if own_session.is_some_and(|session| session.status == SessionStatus::Stopped) => {
                next(Action::Decide, "its agent was stopped", &["card", "message", slug, "<text>"])
            }
            _ if card.flight.is_none() && card.awaited().is_some() => next(Action::Blocked, said, &[]),
            _ if is_busy || own_session.is_some() => next(Action::Wait, said, &[]),
            Stage::Inbox if !blockers.is_empty() => {
                next(Action::Blocked, &format!("it waits for {}", name_some(&blockers)), &[])
            }
            Stage::Inbox => go("it has not started", if card.parent.is_some() { Stage::Doing } else { Stage::Prepare }),
            Stage::Prepare | Stage::Doing if lacks_worktree => go("it has no worktree", card.stage),
            Stage::Prepare => next(Action::Plan, "write its plan", &["plan", "save", "<plan>", "--card", slug]),
            Stage::Doing if let Some(node) = self.execution.claimed().next() => next(
                Action::Work,
                &node.title,
                &["execution", "report", &node.id, "passed", "<evidence>", "--card", slug],
            ),
            Stage::Doing if let Some(node) = self.execution.with_status(NodeStatus::Failed).next() => {
                let evidence = self.execution.result(&node.id).map_or("", |result| &result.evidence);
                let reason = format!("mend what made {} fail: {evidence}", node.id);
                next(Action::Work, &reason, &["execution", "retry", &node.id, "--reason", "<reason>", "--card", slug])
            }
            Stage::Doing if let Some(node) = self.execution.ready().find(|node| node.kind != NodeKind::Check) => {
                next(Action::Run, &node.title, &["execution", "start", &node.id, "--card", slug])
            }
            Stage::Doing if self.settings.finish_gate == Switch::Off => {
                next(Action::Work, "do the work, and write its Review sections", &["card", "move", slug, "review"])
            }
            Stage::Doing => {
                let reason =
                    format!("finish the work, and write a note headed {}", crate::text::REVIEW_HEADINGS.join(", "));
                next(Action::Work, &reason, &["execution", "finish", "--note", "<note>", "--card", slug])
            }
            _ if card.parent.is_some() || card.open_verification().is_some() => next(Action::Blocked, said, &[]),
            Stage::Verify => next(
                Action::Work,
                "try the change, then move it on",
                &["card", "move", slug, self.route().next(Stage::Verify).as_str()],
            ),
            Stage::Deliver => next(Action::Wait, "it is delivered, and about to move on", &[]),
            Stage::Review | Stage::Close => next(Action::Wait, said, &[]),
        }
    }
}
