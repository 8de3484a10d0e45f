//! Requests about a card's plan, and their replies.

use std::collections::BTreeMap;

use grid_core::{
    Actor, CardRef, Millis, Slug, Stage,
    execution::{NodeResult, Settled},
    plan::Plan,
};

use crate::wire;

wire! { requests:
    /// Saves a revision of a card's plan.
    pub struct SavePlan {
        pub card: CardRef,
        /// The text of the plan's file: `{"nodes": [{"id", "kind": task|check|manual, "title", "needs", "command"}]}`.
        pub json: String,
        /// The revision that this replaces. The current one unless given.
        pub revision: Option<u32>,
        #[serde(default)]
        pub reason: String,
    }

    /// A card's plan and its results. Results from another tree are reset first.
    pub struct ShowExecution {
        pub card: CardRef,
        /// Adds the revisions, the approved plan and every earlier result.
        #[serde(default)]
        pub full: bool,
    }

    /// Claims a task or a manual check.
    pub struct StartNode {
        pub card: CardRef,
        pub node: String,
    }

    /// Settles a claimed node.
    pub struct ReportNode {
        pub card: CardRef,
        pub node: String,
        pub result: Settled,
        pub evidence: String,
    }

    /// Puts a node back to pending.
    pub struct RetryNode {
        pub card: CardRef,
        pub node: String,
        #[serde(default)]
        pub reason: String,
    }

    /// Saves the handoff brief.
    pub struct SaveBrief {
        pub card: CardRef,
        pub text: String,
    }

    /// Answers when a check settles or is reset, or a subcard changes stage.
    pub struct Wait {
        pub card: CardRef,
        pub on: Watched,
        /// A cursor from an earlier answer. One that no longer matches is answered at once.
        pub since: Option<String>,
        /// In seconds: 100 unless given, and at most 540.
        pub timeout: Option<u64>,
    }

    #[derive(Copy, PartialEq, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Watched {
        Checks,
        Subcards,
    }
}

wire! { replies:
    /// Where a plan stands after a step.
    pub struct Standing {
        pub card: Slug,
        pub rev: u32,
        pub nodes: usize,
        pub ready: Vec<String>,
        /// The checks that Grid has taken up.
        pub checking: Vec<String>,
        /// For `/api/wait` on checks.
        pub cursor: String,
        /// After a save, the rules that the plan should still follow.
        pub advice: Vec<String>,
    }

    pub struct ExecutionView {
        #[serde(flatten)]
        pub standing: Standing,
        pub stage: Stage,
        pub route: Vec<Stage>,
        pub summary: String,
        pub plan: Option<Plan>,
        pub results: BTreeMap<String, NodeResult>,
        /// What each waiting node waits on.
        pub waiting: BTreeMap<String, Vec<String>>,
        pub brief: Option<String>,
        #[serde(flatten)]
        pub full: Option<ExecutionPast>,
    }

    pub struct ExecutionPast {
        pub revisions: Vec<RevisionView>,
        /// The plan as it was approved, which later ones are compared with.
        pub baseline: Option<Baseline>,
        pub history: Vec<SettledResult>,
    }

    pub struct RevisionView {
        pub rev: u32,
        pub at: Millis,
        pub reason: String,
        /// Only the newest five keep theirs.
        pub plan: Option<Plan>,
    }

    pub struct Baseline {
        pub rev: u32,
        /// The card's Plan section.
        pub text: String,
        pub plan: Plan,
    }

    pub struct SettledResult {
        pub node: String,
        pub at: Millis,
        pub actor: Actor,
        #[serde(flatten)]
        pub result: NodeResult,
    }

    pub struct Waited {
        pub timed_out: bool,
        pub changes: Vec<Change>,
        pub failed: Vec<String>,
        pub ready: Vec<String>,
        pub checking: Vec<String>,
        pub cursor: String,
    }

    pub struct Change {
        /// A check's id or a subcard's slug.
        pub name: String,
        /// Its status or stage now.
        pub now: String,
        pub evidence: String,
    }
}
