//! Work for the caller to do. A card's effects run in order, and each is safe to repeat.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Actor, Candidate, Command, NewCard, SessionId, Slug, ledger::Saved, permission::Rule};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "effect", rename_all = "snake_case")]
pub enum Effect {
    /// Make and set up the card's worktrees. Answer `WorktreesReady` or `WorktreesFailed`.
    MakeWorktrees,
    /// Start the session's turn, or hand its new mail to the turn that is running. Answer `TurnRunning`, and later
    /// `TurnEnded`.
    WakeAgent {
        session: SessionId,
    },
    /// End the session's processes, and wait until they are gone.
    StopAgent {
        session: SessionId,
    },
    /// Give the reviewer a copy of what was handed in. Answer `WorktreesReady` or `WorktreesFailed`.
    MakeReviewersCopies,
    RemoveReviewersCopies,
    /// Run the checks and proofs that are marked as running, and end any others. Answer `CheckEnded` or `Tried` for
    /// each, later.
    MatchChecks,
    /// Add this to the project's rules, then do as for `ReconsiderAll`.
    AddRule {
        rule: Rule,
    },
    /// Submit `Reconsider` for every card in the Queue.
    ReconsiderAll,
    /// Tell the owner that the card needs them.
    Notify {
        text: String,
    },
    /// Commit what is uncommitted and merge it with the base, moving no base. Answer `Merged` or `StepFailed`.
    Merge,
    /// Run the project's checks on these. Answer `ChecksPassed` or `StepFailed`.
    Check {
        candidates: Vec<Candidate>,
    },
    /// Move the base to this. Answer `Landed`, `BaseMoved` or `StepFailed`.
    MoveBase {
        candidate: Candidate,
    },
    /// Snapshot the worktrees, then remove them and their branches. Answer `CleanedUp` or `StepFailed`, or
    /// `WorkAppeared` if there is unlanded work and `discard` is off.
    CleanUp {
        discard: bool,
        keep_branch: bool,
    },
    /// Snapshot the worktrees. Answer `Saved` or `StepFailed`.
    Save,
    /// Make the branches and worktrees exactly these. Answer `Restored` or `StepFailed`.
    Restore {
        saved: Vec<Saved>,
    },
    /// File a card in this one's project.
    FileCard {
        new: NewCard,
    },
    /// Submit a command, with facts of its own.
    Submit {
        card: Slug,
        actor: Actor,
        command: Command,
    },
}

impl Effect {
    /// Landings in one repository take turns, so that none is checked against a base that another is about to move.
    pub fn is_landing_step(&self) -> bool {
        matches!(self, Effect::Merge | Effect::Check { .. } | Effect::MoveBase { .. })
    }
}
