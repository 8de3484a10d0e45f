//! Work for the caller to do. A card's effects run in order, and each is safe to repeat.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Actor, Command, DeliveryMode, NewCard, ObjectId, SessionId, Slug, delivery::Part, ledger::Saved, permission::Rule,
};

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
    /// Start what [`State::runs`](crate::State::runs) lists, and end anything else. Each reports its own end, later.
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
    /// Fetch, and commit what is uncommitted. Answer `Committed`. This and the next five may answer `StepFailed`.
    Commit,
    /// Merge the part with its base and check the result, then with `moves_base` sign a receipt and move the base.
    /// Answer `Checked`, or `Overtaken` if that merge is not the one that the approved snapshot gives.
    Land {
        part: Box<Part>,
        moves_base: bool,
        skips_checks: bool,
    },
    /// Push the landed commit, or else the branch. Answer `Pushed`.
    Push {
        part: Box<Part>,
    },
    /// Find the part's request, opening one only if there is none. Answer `RequestSeen`.
    Request {
        part: Box<Part>,
    },
    /// Run this once for each attempt, even across a crash. Answer `Deployed`.
    Deploy {
        repo: PathBuf,
        commit: ObjectId,
        command: String,
        attempt: u32,
    },
    /// Fetch, and merge the base into the worktrees. Answer `Synced`.
    Sync,
    /// Make this the project's mode, then do as for `ReconsiderAll`.
    ChooseDelivery {
        mode: DeliveryMode,
    },
    /// Work out again which open cards conflict with this one. Answer `Forecast` for each card that it concerns.
    Forecast,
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
