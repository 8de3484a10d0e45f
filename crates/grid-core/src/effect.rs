//! Work for the caller to do. A card's effects run in order, and each is safe to repeat.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Actor, Command, DeliveryMode, NewCard, ObjectId, OutcomeKind, SessionId, Slug, delivery::Part, ledger::Saved,
    permission::Rule,
};

/// Work for the caller to do, once the decision is stored. [`Effect::answer`] says what to send back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "effect", rename_all = "snake_case")]
pub enum Effect {
    /// Make and set up the card's worktrees.
    MakeWorktrees,
    /// Start the session's turn, or hand its new mail to the turn that is running.
    WakeAgent {
        session: SessionId,
    },
    /// End the session's processes, and wait until they are gone.
    StopAgent {
        session: SessionId,
    },
    /// Give the reviewer a copy of what was handed in.
    MakeReviewersCopies,
    RemoveReviewersCopies,
    /// Start what [`State::runs`](crate::State::runs) lists, and end anything else. Each reports its own end, later.
    MatchChecks,
    /// Read the project's checks, for an attempt that has been handed in.
    FindChecks,
    /// Add this to the project's rules.
    AddRule {
        rule: Rule,
    },
    /// Submit `Reconsider` for every card in the Queue.
    ReconsiderAll,
    /// Tell the owner that the card needs them.
    Notify {
        text: String,
    },
    /// Fetch, and commit what is uncommitted.
    Commit,
    /// Merge the part with its base and check the result, then with `moves_base` sign a receipt and move the base.
    /// It is `Overtaken` if that merge is not the one that the approved snapshot gives.
    Land {
        part: Box<Part>,
        moves_base: bool,
        skips_checks: bool,
    },
    /// Push the landed commit, or else the branch.
    Push {
        part: Box<Part>,
    },
    /// Find the part's request, opening one only if there is none.
    Request {
        part: Box<Part>,
    },
    /// Run this once for each attempt, even across a crash.
    Deploy {
        repo: PathBuf,
        commit: ObjectId,
        command: String,
        attempt: u32,
    },
    /// Fetch, and merge the base into the worktrees.
    Sync,
    /// Put each of the card's proposals in place of its source, unless one of those has changed.
    ReplaceSources,
    /// Make this the project's mode.
    ChooseDelivery {
        mode: DeliveryMode,
    },
    /// Work out again which open cards conflict with this one.
    Forecast,
    /// Snapshot the worktrees, then remove them and their branches. Unlanded work stops it, unless `discard` is on.
    CleanUp {
        discard: bool,
        keep_branch: bool,
    },
    /// Snapshot the worktrees.
    Save,
    /// Make the branches and worktrees exactly these.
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

/// The command that follows an [`Effect`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// None does.
    Nothing,
    /// [`Command::Report`] with one of these outcomes, from [`Actor::Grid`], for the effect's own card.
    Report(&'static [OutcomeKind]),
    /// This command, which is all there is to do.
    Submit { card: Slug, actor: Actor, command: Box<Command> },
    /// [`Command::File`] with this, from [`Actor::Grid`], on a new card of the same project.
    File(NewCard),
    /// [`Command::Reconsider`], from [`Actor::Grid`], for every card that has something in the Queue.
    ReconsiderAll,
}

impl Effect {
    /// Says which command answers it.
    ///
    /// ```
    /// use grid_core::{Answer, Effect, OutcomeKind::{WorktreesFailed, WorktreesReady}};
    ///
    /// assert_eq!(Effect::MakeWorktrees.answer(), Answer::Report(&[WorktreesReady, WorktreesFailed]));
    /// ```
    pub fn answer(&self) -> Answer {
        use OutcomeKind::*;
        Answer::Report(match self {
            Effect::StopAgent { .. } | Effect::RemoveReviewersCopies | Effect::Notify { .. } => return Answer::Nothing,
            Effect::AddRule { .. } | Effect::ReconsiderAll | Effect::ChooseDelivery { .. } => {
                return Answer::ReconsiderAll;
            }
            Effect::FileCard { new } => return Answer::File(new.clone()),
            Effect::Submit { card, actor, command } => {
                return Answer::Submit { card: card.clone(), actor: actor.clone(), command: Box::new(command.clone()) };
            }
            Effect::MakeWorktrees | Effect::MakeReviewersCopies => &[WorktreesReady, WorktreesFailed],
            Effect::WakeAgent { .. } => &[TurnRunning, TurnEnded],
            Effect::MatchChecks => &[CheckEnded, Tried, RowEnded, AppEnded, RequestSeen],
            Effect::FindChecks => &[ChecksFound],
            Effect::Commit => &[Committed, StepFailed],
            Effect::Land { .. } => &[Checked, Overtaken, StepFailed],
            Effect::Push { .. } => &[Pushed, Overtaken, StepFailed],
            Effect::Request { .. } => &[RequestSeen, StepFailed],
            Effect::Deploy { .. } => &[Deployed, StepFailed],
            Effect::Sync => &[Synced, StepFailed],
            Effect::ReplaceSources => &[SourcesReplaced],
            Effect::Forecast => &[Forecast],
            Effect::CleanUp { .. } => &[CleanedUp, WorkAppeared, StepFailed],
            Effect::Save => &[Saved, StepFailed],
            Effect::Restore { .. } => &[Restored, StepFailed],
        })
    }
}
