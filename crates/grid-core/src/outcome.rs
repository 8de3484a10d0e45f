//! What comes back from an effect or an agent.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Landed, Millis, ObjectId, Refusal, SessionId, Slug, Snapshot, Stage, TurnEnd, Work,
    config::Check,
    delivery::{Checked, Request, Trouble},
    execution::NodeResult,
    lead::Activity,
    ledger::Saved,
    permission::Call,
    place::Place,
    question::Topic,
    review::{Comment, TrialResult},
    spend::{Source, Usage},
    verification::Row,
};

/// How an [`Effect`](crate::Effect) went. One that arrives late or twice changes nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::EnumDiscriminants)]
#[strum_discriminants(name(OutcomeKind), doc = "An [`Outcome`] without its fields.")]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    WorktreesReady,
    WorktreesFailed {
        refusal: Refusal,
    },
    /// The agent has been given its first `read` messages, at the start of a turn or during it.
    TurnRunning {
        session: SessionId,
        read: usize,
    },
    ConversationNamed {
        session: SessionId,
        conversation: String,
    },
    TurnEnded {
        session: SessionId,
        end: TurnEnd,
    },
    /// More has been used. After a turn's last report there is nothing left to stop.
    Spent {
        session: SessionId,
        usage: Usage,
        source: Source,
        is_last: bool,
    },
    Acted {
        activity: Activity,
    },
    /// Where its agent's turn runs.
    Placed {
        place: Place,
    },
    WaitedToCheck {
        millis: u64,
    },
    /// The owner is typing in the session's own window.
    Typed {
        session: SessionId,
    },
    /// The owner has dealt with a question in the session's own window, and this is their answer if it is known.
    SettledInWindow {
        number: u32,
        answer: Option<String>,
    },
    /// The project's checks, by name.
    ChecksFound {
        checks: Vec<(String, Check)>,
    },
    /// A session, or with none a check of the plan, cannot go on without the owner.
    Asks {
        session: Option<SessionId>,
        topic: Topic,
    },
    /// A session in line must wait for another's usage limit.
    Paused {
        session: SessionId,
        until: Millis,
    },
    GrantUsed {
        call: Call,
    },
    CheckEnded {
        node: String,
        run: u32,
        result: NodeResult,
    },
    Tried {
        run: u32,
        result: TrialResult,
    },
    /// An agent's tool has written this file.
    Wrote {
        file: PathBuf,
    },
    /// The work before and after one turn.
    Scanned {
        stage: Stage,
        before: Vec<Saved>,
        after: Vec<Work>,
    },
    CommentsMoved {
        comments: Vec<Comment>,
    },
    Saved {
        work: Vec<Work>,
    },
    Restored {
        work: Vec<Work>,
    },
    /// The work after committing, and the project's deploy command.
    Committed {
        work: Vec<Work>,
        /// The first repository with work to land and a deploy command, and that command.
        deploy: Option<(std::path::PathBuf, String)>,
    },
    /// The merge of `head` has passed its checks, and is on the base if that was asked for.
    Checked {
        head: ObjectId,
        checked: Checked,
        landed: Option<Landed>,
    },
    /// The base or the work moved before the landing could be made.
    Overtaken,
    Pushed {
        repo: PathBuf,
        commit: ObjectId,
        landed: Option<Landed>,
    },
    RequestSeen {
        repo: PathBuf,
        request: Request,
        troubles: Vec<Trouble>,
        landed: Option<Landed>,
    },
    Deployed,
    Synced,
    SourcesReplaced {
        refusal: Option<Refusal>,
    },
    /// A step of a flight failed. `needs_judgement` is for a fault in the work itself, which an agent could mend.
    StepFailed {
        refusal: Refusal,
        needs_judgement: bool,
    },
    Forecast {
        conflicts_with: Vec<Slug>,
    },
    RowEnded {
        row: Row,
    },
    AppEnded {
        run: u32,
        how: String,
    },
    CleanedUp {
        saved: Vec<Snapshot>,
    },
    /// The clean-up found unlanded work, and removed nothing.
    WorkAppeared {
        work: Vec<Work>,
    },
}
