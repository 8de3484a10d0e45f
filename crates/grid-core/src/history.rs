//! An event as a line of a card's history.

use std::fmt;

use crate::{
    Actor, Event, Snapshot, execution::NodeStatus, gate::Verdict, ledger::Entry, plan::NodeKind, text::counted,
};

fn commits(snapshots: &[Snapshot]) -> String {
    if snapshots.is_empty() {
        return "no code".into();
    }
    let ids: Vec<_> = snapshots.iter().map(|snapshot| snapshot.commit.short()).collect();
    format!("snapshot {}", ids.join(", "))
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Event::Filed { .. } => write!(out, "filed"),
            Event::Restored { fields, .. } => write!(out, "read from its file, in {}", fields.stage),
            Event::Written { .. } => write!(out, "text edited"),
            Event::Described { fields } => write!(out, "now {:?}, {}, {}", fields.title, fields.kind, fields.rung),
            Event::EditPutBack { reason } => write!(out, "edit put back: {reason}"),
            Event::Moved { from, to } => write!(out, "moved from {from} to {to}"),
            Event::MoveRefused { to, refusal } => write!(out, "move to {to} refused: {}", refusal.message),
            Event::GatePassed { run } => match &run.verdict {
                Verdict::Warn(objection) => write!(out, "gate {} warned: {}", run.gate, objection.reason),
                _ => write!(out, "gate {} passed", run.gate),
            },
            Event::GateOverridden { run, reason } => write!(out, "gate {} overridden: {reason}", run.gate),
            Event::Deferred { to } => write!(out, "goes to {to} when its blockers close"),
            Event::Removed => write!(out, "removed"),
            Event::PlanSaved { rev, reason, nodes, .. } => {
                let gap = if reason.is_empty() { "" } else { ": " };
                write!(out, "plan revision {rev} saved, {}{gap}{reason}", counted(*nodes, "node"))
            }
            Event::PlanApproved { automatic: true, .. } => write!(out, "plan approved automatically, by plan.auto"),
            Event::PlanApproved { .. } => write!(out, "plan approved"),
            Event::NodeChanged { node, kind, result } => match (result.status, kind) {
                (NodeStatus::Running, NodeKind::Task | NodeKind::Manual) => write!(out, "{kind} {node} claimed"),
                (status, _) if result.evidence.is_empty() => write!(out, "{kind} {node} {status}"),
                (status, _) => write!(out, "{kind} {node} {status}: {}", result.evidence),
            },
            Event::NodeRetried { node, kind, reason } => write!(out, "{kind} {node} retried: {reason}"),
            Event::BriefSaved { .. } => write!(out, "handoff brief saved"),
            Event::Asked { question } => write!(out, "asked q{}: {}", question.number, question.topic),
            Event::Answered { number, answer } => write!(out, "answered q{number}: {answer}"),
            Event::Withdrawn { number } => write!(out, "withdrew q{number}"),
            Event::Granted { grant } => write!(out, "granted {}: {}", grant.ruling, grant.call),
            Event::GrantUsed { call } => write!(out, "used its grant for {call}"),
            Event::Spent { usage, .. } => write!(out, "spent {usage}"),
            Event::Acted { activity } => write!(out, "made {}", counted(activity.calls as usize, "tool call")),
            Event::WaitedToCheck { millis } => write!(out, "a heavy check waited {millis} ms"),
            Event::AgentChosen { stage, choice } => write!(out, "its agent in {stage} is {choice}"),
            Event::Attempted { first } => write!(out, "an attempt at the work of {first}"),
            Event::BudgetRenewed { budget } => write!(out, "the {budget} budget starts over"),
            Event::CheckoutsPlanned { .. } => write!(out, "worktree requested"),
            Event::WorktreesReady => write!(out, "worktree ready"),
            Event::SessionOpened { session, role, runtime, .. } => write!(out, "{role} session {session} on {runtime}"),
            Event::Mailed { mail } => write!(out, "told the agent: {}", mail.text),
            Event::TurnQueued { .. } => write!(out, "turn queued"),
            Event::TurnRunning { .. } => write!(out, "turn running"),
            Event::ConversationNamed { conversation } => write!(out, "conversation {conversation}"),
            Event::TurnEnded { role, end, usage } if usage.is_zero() => write!(out, "the {role} {end}"),
            Event::TurnEnded { role, end, usage } => write!(out, "the {role} {end} ({usage})"),
            Event::SessionClosed { role } => write!(out, "{role} session closed"),
            Event::HandedIn { snapshots, files } => {
                write!(out, "handed in {}, {}", commits(snapshots), counted(*files, "file"))
            }
            Event::Approved { approval } if approval.by == Actor::Grid => {
                write!(out, "approved {} automatically, by review.auto", commits(&approval.snapshots))
            }
            Event::Approved { approval } => write!(out, "approved {}", commits(&approval.snapshots)),
            Event::ChangesRequested { note } => write!(out, "changes requested: {note}"),
            Event::AwaitsRules { awaits } => {
                write!(out, "{} the project's rules", if *awaits { "put to" } else { "back from" })
            }
            Event::Rejected { .. } => write!(out, "rejected"),
            Event::Review(event) => event.fmt(out),
            Event::Entered { entry: Entry { number, cause, stage, saved, .. } } => {
                let snapshots: Vec<_> = saved.iter().map(|saved| saved.snapshot.clone()).collect();
                write!(out, "ledger {number}: before that {cause} it was in {stage}, with {}", commits(&snapshots))
            }
            Event::Undone { entry } => write!(out, "undoing to ledger {entry}"),
            Event::RewindAt { rewind } => write!(out, "{} under way", rewind.cause),
            Event::LandingAt { step } => write!(out, "the {step} step began"),
            Event::DeliveryAt { .. } => write!(out, "delivery updated"),
            Event::Pushed { commit } => write!(out, "pushed {}", commit.short()),
            Event::RequestAt { request } => {
                write!(out, "{} is {}, with its pipeline {}", request.url, request.state, request.pipeline)
            }
            Event::Deployed => write!(out, "deployed"),
            Event::StepOverridden { step, reason } => write!(out, "shipped past the {step} step: {reason}"),
            Event::SyncFailed { refusal } => out.write_str(&refusal.message),
            Event::Imported { origin } => write!(out, "imported from {origin}"),
            Event::Proposed { proposal } => {
                write!(out, "proposed {} for {}", proposal.after.short(), proposal.source.display())
            }
            Event::ProposalWithdrawn { source } => write!(out, "withdrew its proposal for {}", source.display()),
            Event::ReplacingStarted { .. } => write!(out, "replacing its source files"),
            Event::SourcesReplaced => write!(out, "replaced its source files"),
            Event::VerificationAt { verification } => {
                write!(out, "{} {}", verification.verification_id, verification.standing())
            }
            Event::Placed { place } => write!(out, "its agent runs on {place}"),
            Event::SyncStarted => write!(out, "merging the base into its worktree"),
            Event::BaseChosen { base } => write!(out, "its base is {base}"),
            Event::SharesCheckouts { .. } => write!(out, "it works in the shared checkout"),
            Event::Relocated { to, .. } => write!(out, "its repository is now {}", to.display()),
            Event::Forecast { conflicts_with } => {
                write!(out, "it conflicts with {}", counted(conflicts_with.len(), "card"))
            }
            Event::RowSet { row } => write!(out, "{} row {}: {} {}", row.kind, row.id, row.status, row.evidence),
            Event::AppSet { app } => match &app.ended {
                Some(how) => write!(out, "app {} {how}", app.name),
                None => write!(out, "app {} started on port {}", app.name, app.port),
            },
            Event::CheckPassed { run } => {
                let runner = run.place.runner.as_ref().map(|runner| format!(", on {runner}")).unwrap_or_default();
                write!(out, "check {} passed on tree {}{runner}", run.name, run.tree.short())
            }
            Event::Landed { landed } => write!(out, "landed on {} as {}", landed.base, landed.commit.short()),
            Event::LandingEnded => write!(out, "landing ended"),
            Event::ClosingStarted => write!(out, "closing"),
            Event::CleanedUp { saved } => write!(out, "worktree removed, {} kept under refs/grid/", commits(saved)),
            Event::Held { refusal } => write!(out, "held: {}", refusal.message),
            Event::Retried => write!(out, "trying again"),
        }
    }
}
