//! Everything that can be asked of a card.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    CardType, Checkout, Inquiry, ObjectId, Outcome, Refusal, Rung, Slug, Stage,
    config::Check,
    execution::Settled,
    matrix::Choice,
    office::Proposal,
    outside::Payload,
    question::ItemKey,
    review::{Comment, Decision, FileDecision, FileKey, Point, RoundVerdict},
    verification::Row,
};

/// Something asked of one card.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "command", content = "with", rename_all = "snake_case")]
pub enum Command {
    File(NewCard),
    /// Files a card from another tracker straight into its stage, starting nothing.
    Import {
        new: NewCard,
        origin: String,
    },
    Propose(Proposal),
    WithdrawProposal(std::path::PathBuf),
    /// Asks an outside verifier, whose answer Close then waits for.
    SubmitForVerification,
    Ingest(Box<Payload>),
    Waive {
        reason: String,
    },
    /// Takes a card from its file as it stands, starting nothing.
    Restore {
        text: String,
        checkouts: Vec<Checkout>,
        /// Those that were not applied.
        proposals: Vec<Proposal>,
    },
    /// Someone changed `base`, a version of the card's file, into `text`.
    Edit {
        base: String,
        text: String,
    },
    /// Like `Edit`, for the body alone.
    Rewrite {
        base: String,
        body: String,
    },
    Move {
        to: Stage,
        overrides: Vec<Override>,
    },
    /// Goes to the next stage, if the card is still in `from`.
    Advance {
        from: Stage,
    },
    /// Starts a waiting card if its last blocker has closed.
    Unblock,
    /// Gives a held masterplan's builder another turn, now that one of its subcards is free.
    Resume,
    /// Holds a card that comes back from a backup in the middle of something, or whose worktree has gone since.
    Suspend {
        lacks_worktree: bool,
    },
    Describe(Changes),
    Remove,
    /// `revision` is the one that the author last saw.
    SavePlan {
        json: String,
        revision: Option<u32>,
        reason: String,
    },
    /// `revision` is the one that the owner read, if that is known.
    ApprovePlan {
        revision: Option<u32>,
    },
    /// Approves what waits, if the project's rules say that it needs nobody.
    ApproveByRule,
    StartNode {
        node: String,
    },
    ReportNode {
        node: String,
        settled: Settled,
        evidence: String,
    },
    RetryNode {
        node: String,
        reason: String,
    },
    SaveBrief {
        text: String,
    },
    /// Resets the plan's checks if the worktree has changed.
    Refresh,
    Ask(Inquiry),
    /// With no key, answers the card's only item.
    Answer {
        key: Option<ItemKey>,
        answer: String,
    },
    /// Closes the questions that a new rule or budget has answered.
    Reconsider,
    Message {
        text: String,
    },
    /// A notice for the session, which starts no turn.
    Tell {
        text: String,
    },
    Interrupt,
    Restart,
    /// Like `Restart`, with another agent for the card's stage.
    Switch(Choice),
    /// Discards the other attempts at this card's work.
    Keep,
    Finish {
        note: String,
    },
    /// `shown` is the content that the owner read, if that is known.
    Approve {
        shown: Option<Vec<ObjectId>>,
    },
    Attend(Point),
    Find {
        point: Point,
        proof: Option<String>,
    },
    Judge(RoundVerdict),
    Choose {
        number: u32,
        decision: Decision,
    },
    JudgeFile {
        file: FileKey,
        decision: FileDecision,
        note: String,
    },
    Comment(Comment),
    Undo {
        entry: Option<u32>,
    },
    /// Asks the owner before a waiting card starts without the work that it waited for.
    BlockerDiscarded {
        blocker: Slug,
    },
    RequestChanges {
        note: String,
    },
    Reject {
        close: bool,
        undo: Option<bool>,
    },
    Land,
    /// Moves a card on past its failed step or red rows.
    Ship {
        reason: String,
    },
    /// Decides what follows a repairer's turn.
    Repaired,
    /// Merges the base into the card's worktrees.
    Sync,
    /// Removes the worktrees and keeps the branches. Without `force`, uncommitted work refuses it.
    Shelve {
        force: bool,
    },
    /// The project's repository is now at another path.
    Relocate {
        from: PathBuf,
        to: PathBuf,
    },
    ReportRow {
        row: Row,
        has_browser: bool,
    },
    RunRow {
        id: String,
        check: Check,
    },
    VerifyAgain,
    StartApp {
        name: String,
        command: String,
        port: u16,
    },
    /// With no name, all of them.
    StopApp {
        name: Option<String>,
    },
    Report(Outcome),
}

/// What [`Command::File`] files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NewCard {
    pub title: String,
    pub body: String,
    pub kind: CardType,
    pub rung: Rung,
    pub stage: Option<Stage>,
    pub base: Option<String>,
    pub parent: Option<Slug>,
    pub blocked_by: Vec<Slug>,
    /// The agent that plans and builds it, if not the matrix's.
    #[serde(default)]
    pub agent: Option<Choice>,
    #[serde(default)]
    pub attempt: Option<Attempt>,
    #[serde(default)]
    pub adapter: Option<String>,
}

/// A card's place among several attempts at the same work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Attempt {
    First,
    After(Slug),
}

impl NewCard {
    pub fn titled(title: &str) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// One card for each attempt, with the agents in turn. The caller points the later ones at the first, once that is filed.
    pub fn attempted(self, attempts: Option<u32>, agents: &[Choice]) -> Result<Vec<Self>, Refusal> {
        const MOST_ATTEMPTS: usize = 10;
        let count = attempts.map_or(agents.len().max(1), |count| count as usize);
        if !(agents.len().max(1)..=MOST_ATTEMPTS).contains(&count) {
            let message = format!("a card has 1 to {MOST_ATTEMPTS} attempts, and at least one for each agent");
            return Err(Refusal::usage(message, "change --attempts"));
        }
        let (attempt, mut agents) = ((count > 1).then_some(Attempt::First), agents.iter().cycle());
        let cards = std::iter::repeat_n(Self { attempt, ..self }, count);
        Ok(cards.map(|new| Self { agent: agents.next().cloned(), ..new }).collect())
    }
}

/// What to change about a card. What is left out stays.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Changes {
    pub title: Option<String>,
    pub kind: Option<CardType>,
    pub rung: Option<Rung>,
    pub blocked_by: Option<Vec<Slug>>,
    /// Empty for none.
    #[serde(default)]
    pub adapter: Option<String>,
}

/// The owner's decision to pass a gate that blocks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Override {
    pub gate: String,
    pub reason: String,
}
