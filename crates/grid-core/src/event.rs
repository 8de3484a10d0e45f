//! What happened to a card, and how its history says so.

use std::{path::PathBuf, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Approval, CheckRun, Checkout, Landed, Mail, Millis, ObjectId, Refusal, Role, Runtime, SessionId, Slug, Snapshot,
    Stage, Step, TurnEnd, Wake,
    delivery::{Delivery, Request},
    execution::NodeResult,
    gate::GateRun,
    lead::Activity,
    ledger::{Entry, Rewind},
    matrix::Choice,
    office::Proposal,
    outside::Verification,
    permission::{Call, Grant},
    place::Place,
    plan::{NodeKind, Plan},
    question::Question,
    review::ReviewEvent,
    spend::{Budget, Source, Usage},
    text::Fields,
    verification::{App, Row},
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
    /// It waits in Inbox for its blockers, and then goes to this stage.
    Deferred {
        to: Stage,
    },
    Removed,
    PlanSaved {
        rev: u32,
        reason: String,
        nodes: usize,
        plan: Arc<Plan>,
        by_owner: bool,
    },
    /// The plan as it stood, in prose and as nodes.
    PlanApproved {
        text: String,
        rev: u32,
        plan: Arc<Plan>,
        automatic: bool,
    },
    NodeChanged {
        node: String,
        kind: NodeKind,
        result: NodeResult,
    },
    NodeRetried {
        node: String,
        kind: NodeKind,
        reason: String,
    },
    BriefSaved {
        text: String,
    },
    Asked {
        question: Question,
    },
    Answered {
        number: u32,
        answer: String,
    },
    Withdrawn {
        number: u32,
    },
    Granted {
        grant: Grant,
    },
    GrantUsed {
        call: Call,
    },
    Spent {
        session: SessionId,
        usage: Usage,
        #[serde(default)]
        source: Source,
    },
    /// What a turn's tool calls were.
    Acted {
        activity: Activity,
    },
    /// A heavy check waited this long for its turn.
    WaitedToCheck {
        millis: u64,
    },
    /// The card has its own agent for this stage, or with the default choice follows the matrix again.
    AgentChosen {
        stage: Stage,
        choice: Choice,
    },
    /// It is one of several attempts at the same work.
    Attempted {
        first: Slug,
    },
    BudgetRenewed {
        budget: Budget,
    },
    CheckoutsPlanned {
        checkouts: Vec<Checkout>,
    },
    WorktreesReady,
    SessionOpened {
        session: SessionId,
        role: Role,
        runtime: Runtime,
        at: Millis,
    },
    Mailed {
        mail: Mail,
    },
    TurnQueued {
        cause: Wake,
        at: Millis,
        not_before: Option<Millis>,
    },
    TurnRunning {
        read: usize,
    },
    ConversationNamed {
        conversation: String,
    },
    TurnEnded {
        role: Role,
        end: TurnEnd,
        usage: Usage,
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
    AwaitsRules {
        awaits: bool,
    },
    /// A stranded branch keeps its approval, so that the owner can still land it.
    Rejected {
        keeps_approval: bool,
    },
    Review(ReviewEvent),
    /// How the card stood before something changed its work.
    Entered {
        entry: Entry,
    },
    Undone {
        entry: u32,
    },
    RewindAt {
        rewind: Rewind,
    },
    LandingAt {
        step: Step,
    },
    DeliveryAt {
        delivery: Box<Delivery>,
    },
    Pushed {
        commit: ObjectId,
    },
    RequestAt {
        request: Request,
    },
    Deployed,
    StepOverridden {
        step: Step,
        reason: String,
    },
    SyncStarted,
    Imported {
        origin: String,
    },
    Proposed {
        proposal: Proposal,
    },
    ProposalWithdrawn {
        source: std::path::PathBuf,
    },
    ReplacingStarted {
        then_close: bool,
    },
    SourcesReplaced,
    Placed {
        place: Place,
    },
    VerificationAt {
        verification: Box<Verification>,
    },
    SyncFailed {
        refusal: Refusal,
    },
    BaseChosen {
        base: String,
    },
    SharesCheckouts {
        checkouts: Vec<Checkout>,
    },
    Relocated {
        from: PathBuf,
        to: PathBuf,
    },
    Forecast {
        conflicts_with: Vec<Slug>,
    },
    RowSet {
        row: Row,
    },
    AppSet {
        app: App,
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
        if let Event::Review(event) = self {
            return event.is_notable();
        }
        !matches!(
            self,
            Event::RewindAt { .. }
                | Event::DeliveryAt { .. }
                | Event::Forecast { .. }
                | Event::LandingAt { step: Step::Request }
                | Event::AwaitsRules { .. }
                | Event::TurnQueued { .. }
                | Event::Spent { .. }
                | Event::Acted { .. }
                | Event::WaitedToCheck { .. }
                | Event::GrantUsed { .. }
                | Event::Granted { .. }
                | Event::TurnRunning { .. }
                | Event::ConversationNamed { .. }
                | Event::CheckoutsPlanned { .. }
                | Event::LandingEnded
                | Event::ReplacingStarted { .. }
                | Event::ClosingStarted
        )
    }
}
