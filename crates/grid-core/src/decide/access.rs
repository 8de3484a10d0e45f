//! Who may ask for what.

use super::Draft;
use crate::{Actor, Command, Refusal, Role, Settings, Stage, Switch};

impl Actor {
    /// Whether this actor may make the decisions that are the owner's: approving, rejecting and overriding.
    pub fn may_decide(&self, settings: &Settings) -> bool {
        match self {
            Actor::Owner => true,
            Actor::Assistant => settings.assistant_approves == Switch::On,
            Actor::Session { .. } | Actor::Agent { .. } | Actor::File | Actor::Grid => false,
        }
    }

    /// Refuses an agent that Grid started, which has no say over projects, settings or the daemon.
    pub fn must_manage(&self, what: &str) -> Result<(), Refusal> {
        match self {
            Actor::Owner | Actor::Assistant => Ok(()),
            _ => Err(self.not_yours(what)),
        }
    }

    pub fn not_yours(&self, what: &str) -> Refusal {
        match self {
            Actor::Assistant => Refusal::contract(
                format!("only the owner can {what}, and this command came from an agent's shell"),
                "ask the owner to run it in their own terminal; there, `grid settings set assistant.approve on` lets \
                 their agent approve",
            ),
            _ => Refusal::contract(format!("a {self} cannot {what}"), "leave that to the owner"),
        }
    }
}

pub(super) fn check(draft: &Draft, command: &Command) -> Result<(), Refusal> {
    let actor = &draft.facts.actor;
    let owners_decision = match command {
        Command::ApprovePlan { .. } => Some("approve a plan"),
        Command::Answer { .. } => Some("answer a question in the Queue"),
        Command::Approve { .. } => Some("approve work"),
        Command::Choose { .. } => Some("decide a finding"),
        Command::JudgeFile { .. } => Some("judge a file"),
        Command::Ship { .. } => Some("override a failed step"),
        Command::Keep => Some("choose between attempts"),
        Command::Ingest(_) => Some("give an outside verifier's result"),
        Command::Waive { .. } => Some("waive a verification"),
        Command::Undo { .. } => Some("undo work"),
        Command::Reject { .. } if *actor != Actor::Grid => Some("reject work"),
        Command::Move { overrides, .. } if !overrides.is_empty() => Some("override a gate"),
        _ => None,
    };
    if let Some(what) = owners_decision {
        return if actor.may_decide(&draft.state.settings) { Ok(()) } else { Err(actor.not_yours(what)) };
    }
    match (actor, command) {
        (Actor::Grid, _) => Ok(()),
        (
            _,
            Command::Report(_)
            | Command::Restore { .. }
            | Command::Advance { .. }
            | Command::Unblock
            | Command::ApproveByRule
            | Command::BlockerDiscarded { .. }
            | Command::Repaired
            | Command::Relocate { .. }
            | Command::Resume
            | Command::Suspend { .. }
            | Command::Reconsider
            | Command::Tell { .. },
        ) => Err(Refusal::contract(
            "only Grid itself sends that command",
            "leave it to Grid, which an embedder names as Actor::Grid",
        )),
        (Actor::Owner | Actor::Assistant, _) => Ok(()),
        (Actor::File, Command::Edit { .. } | Command::Move { .. } | Command::File(_)) => Ok(()),
        (Actor::Session { .. } | Actor::Agent { .. }, Command::File(new)) => match new.stage {
            _ if new
                .parent
                .as_ref()
                .is_some_and(|parent| !matches!(actor, Actor::Session { card, .. } if card == parent)) =>
            {
                Err(actor.not_yours("add subcards to another card"))
            }
            _ if new.agent.is_some() || new.attempt.is_some() => Err(actor.not_yours("choose a card's agents")),
            // It would start by itself when its blocker closed.
            _ if new.parent.is_none() && !new.blocked_by.is_empty() => Err(Refusal::contract(
                format!("a {actor} can give blockers only to its own subcards"),
                "drop --blocked-by, and name them in the body",
            )),
            None | Some(Stage::Inbox) => Ok(()),
            Some(_) => Err(Refusal::contract(format!("a {actor} can file cards only into inbox"), "drop --stage")),
        },
        (Actor::File | Actor::Agent { .. }, _) => Err(actor.not_yours("do that")),
        (Actor::Session { .. }, Command::Refresh) => Ok(()),
        (Actor::Session { card, role, .. }, _) if draft.card().parent.as_ref() == Some(card) => {
            check_subcard(draft, *role, command)
        }
        (Actor::Session { card, .. }, _) if *card != draft.card().slug => Err(Refusal::contract(
            format!("this session works on {card}, and cannot change {}", draft.card().slug),
            "leave other cards to the owner",
        )),
        // A session's last edits are merged after it has closed.
        (Actor::Session { .. }, Command::Edit { .. }) => Ok(()),
        (Actor::Session { id, .. }, _) if draft.current_session(id).is_none() => Err(id.is_over()),
        (Actor::Session { role, .. }, command) => check_role(draft, *role, command),
    }
}

fn check_role(draft: &Draft, role: Role, command: &Command) -> Result<(), Refusal> {
    let (actor, stage) = (&draft.facts.actor, draft.card().stage);
    match command {
        Command::Ask(_) | Command::Attend(_) | Command::SubmitForVerification => Ok(()),
        Command::StartApp { .. } | Command::StopApp { .. } if role != Role::Reviewer => Ok(()),
        Command::Sync if role.changes_code() => Ok(()),
        Command::ReportRow { .. } | Command::RunRow { .. } if role == Role::Verifier => Ok(()),
        Command::SavePlan { .. } | Command::SaveBrief { .. } if role <= Role::Builder => Ok(()),
        Command::Find { .. } | Command::Judge(_) if role == Role::Reviewer => Ok(()),
        _ if role == Role::Builder && is_building(command) => Ok(()),
        Command::Move { to, .. } => {
            let hands_on = matches!(role, Role::Builder | Role::Verifier)
                && stage == role.stage()
                && *to == draft.state.route().next(stage);
            if hands_on { Ok(()) } else { Err(actor.not_yours(&format!("move a card from {stage} to {to}"))) }
        }
        Command::Land => Err(actor.not_yours("land work")),
        _ => Err(actor.not_yours("do that")),
    }
}

fn is_building(command: &Command) -> bool {
    matches!(
        command,
        Command::Finish { .. }
            | Command::Propose(_)
            | Command::WithdrawProposal(_)
            | Command::StartNode { .. }
            | Command::ReportNode { .. }
            | Command::RetryNode { .. }
    )
}

/// A masterplan's agent has its subcards too. They close only with it, because only then has their work landed.
fn check_subcard(draft: &Draft, role: Role, command: &Command) -> Result<(), Refusal> {
    let is_at_work = draft.state.parent.as_ref().is_some_and(|parent| parent.stage == role.stage());
    let is_allowed = match command {
        Command::Describe(_) | Command::SavePlan { .. } => role <= Role::Builder,
        Command::Remove => role == Role::Planner,
        Command::Move { to, .. } => role == Role::Builder && *to <= Stage::Review,
        _ => role == Role::Builder && is_building(command),
    };
    if is_at_work && is_allowed { Ok(()) } else { Err(draft.facts.actor.not_yours("do that to a subcard")) }
}
