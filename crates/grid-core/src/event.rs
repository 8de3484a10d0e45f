//! What happened to a card, and how its history says so.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Approval, CheckRun, Checkout, Landed, Landing, Mail, Millis, Refusal, Role, Runtime, SessionId, Snapshot, Stage,
    Step, TurnEnd,
    gate::{GateRun, Verdict},
    text::{Fields, counted},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Filed {
        fields: Fields,
        at: Millis,
    },
    Restored {
        fields: Fields,
        rev: u32,
        at: Millis,
    },
    /// The file's text changed, beyond the keys that Grid owns.
    Written {
        text: String,
    },
    Described {
        fields: Fields,
    },
    EditPutBack {
        reason: String,
    },
    Moved {
        from: Stage,
        to: Stage,
    },
    MoveRefused {
        to: Stage,
        refusal: Refusal,
    },
    GatePassed {
        run: GateRun,
    },
    GateOverridden {
        run: GateRun,
        reason: String,
    },
    PlanApproved {
        text: String,
    },
    CheckoutsPlanned {
        checkouts: Vec<Checkout>,
    },
    WorktreesReady,
    SessionOpened {
        session: SessionId,
        role: Role,
        runtime: Runtime,
    },
    Mailed {
        mail: Mail,
    },
    TurnQueued,
    TurnRunning {
        read: usize,
    },
    ConversationNamed {
        conversation: String,
    },
    TurnEnded {
        role: Role,
        end: TurnEnd,
    },
    SessionClosed {
        role: Role,
    },
    HandedIn {
        snapshots: Vec<Snapshot>,
        files: usize,
    },
    Approved {
        approval: Approval,
    },
    ChangesRequested {
        note: String,
    },
    Rejected,
    LandingAt {
        landing: Landing,
    },
    CheckPassed {
        run: CheckRun,
    },
    Landed {
        landed: Landed,
    },
    LandingEnded,
    ClosingStarted,
    CleanedUp {
        saved: Vec<Snapshot>,
    },
    Held {
        refusal: Refusal,
    },
    Retried,
}

impl Event {
    /// Whether a person reading the history would want this line.
    pub fn is_notable(&self) -> bool {
        !matches!(
            self,
            Event::TurnQueued
                | Event::TurnRunning { .. }
                | Event::ConversationNamed { .. }
                | Event::CheckoutsPlanned { .. }
                | Event::LandingEnded
                | Event::ClosingStarted
        )
    }
}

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
            Event::PlanApproved { .. } => write!(out, "plan approved"),
            Event::CheckoutsPlanned { .. } => write!(out, "worktree requested"),
            Event::WorktreesReady => write!(out, "worktree ready"),
            Event::SessionOpened { session, role, runtime } => write!(out, "{role} session {session} on {runtime}"),
            Event::Mailed { mail } => write!(out, "told the agent: {}", mail.text),
            Event::TurnQueued => write!(out, "turn queued"),
            Event::TurnRunning { .. } => write!(out, "turn running"),
            Event::ConversationNamed { conversation } => write!(out, "conversation {conversation}"),
            Event::TurnEnded { role, end } => write!(out, "the {role} {end}"),
            Event::SessionClosed { role } => write!(out, "{role} session closed"),
            Event::HandedIn { snapshots, files } => {
                write!(out, "handed in {}, {}", commits(snapshots), counted(*files, "file"))
            }
            Event::Approved { approval } => write!(out, "approved {}", commits(&approval.snapshots)),
            Event::ChangesRequested { note } => write!(out, "changes requested: {note}"),
            Event::Rejected => write!(out, "rejected"),
            Event::LandingAt { landing } => out.write_str(match landing.step {
                Step::Commit => "committing and merging",
                Step::Tests => "checking the merged result",
                Step::Land => "moving the base",
            }),
            Event::CheckPassed { run } => write!(out, "check {} passed on tree {}", run.name, run.tree.short()),
            Event::Landed { landed } => write!(out, "landed on {} as {}", landed.base, landed.commit.short()),
            Event::LandingEnded => write!(out, "landing ended"),
            Event::ClosingStarted => write!(out, "closing"),
            Event::CleanedUp { saved } => write!(out, "worktree removed, {} kept under refs/grid/", commits(saved)),
            Event::Held { refusal } => write!(out, "held: {}", refusal.message),
            Event::Retried => write!(out, "trying again"),
        }
    }
}
