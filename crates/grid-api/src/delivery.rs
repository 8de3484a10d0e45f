//! Requests about Deliver, Verify, worktrees and apps, and their replies.

use std::path::PathBuf;

use grid_core::{
    CardRef, CheckRun, DeliveryMode, Landed, Slug, Stage,
    delivery::{StepView, receipt::Statement},
    verification::{App, Row, RowKind, RowStatus},
};

use crate::{CardReply, wire};

wire! { requests:
    /// A card's delivery steps, and how its branches stand.
    pub struct ShowDelivery {
        pub card: CardRef,
    }

    /// The receipts of a card's landings, checked against this home's key.
    pub struct ListReceipts {
        pub card: CardRef,
    }

    /// Moves a card on past its failed step or red rows, and records why.
    pub struct Ship {
        pub card: CardRef,
        pub reason: String,
    }

    /// Fetches, and merges a card's base into its worktrees.
    pub struct SyncCard {
        pub card: CardRef,
    }

    /// Works out afresh which open cards' work conflicts.
    pub struct ForecastConflicts {}

    /// A card's Verify rows.
    pub struct ListRows {
        pub card: CardRef,
    }

    /// Records a browser or by-hand row.
    pub struct ReportRow {
        pub card: CardRef,
        pub id: String,
        pub status: RowStatus,
        pub evidence: String,
        /// The row's own, or else `by-hand`, unless given.
        pub kind: Option<RowKind>,
    }

    /// Runs one of the project's checks in the card's worktree, and waits a while for it.
    pub struct RunRow {
        pub card: CardRef,
        pub id: String,
    }

    /// Asks the verifier to run every row again.
    pub struct VerifyAgain {
        pub card: CardRef,
    }

    /// The project's apps, and which of them a card has started.
    pub struct ListApps {
        pub card: CardRef,
    }

    /// Starts one of the project's apps in a card's worktree, or all of them, each on a free port. One that runs is restarted.
    pub struct StartApps {
        pub card: CardRef,
        pub name: Option<String>,
    }

    /// Stops one of a card's apps, or all of them.
    pub struct StopApps {
        pub card: CardRef,
        pub name: Option<String>,
    }

    /// Every card's worktrees, and those that no card has.
    pub struct ListWorktrees {}

    /// Removes the worktrees that no card has. A snapshot of each is kept.
    pub struct CollectWorktrees {
        /// Even those with uncommitted work.
        #[serde(default)]
        pub force: bool,
    }

    /// Removes a card's worktrees, and keeps its branches.
    pub struct RemoveWorktree {
        pub card: CardRef,
        #[serde(default)]
        pub force: bool,
    }
}

wire! { replies:
    pub struct DeliveryPage {
        #[serde(flatten)]
        pub summary: CardReply,
        pub steps: Vec<StepView>,
        pub branches: Vec<BranchView>,
        /// The checks that passed on the merged result.
        pub logs: Vec<CheckRun>,
    }

    pub struct BranchView {
        pub repo: PathBuf,
        pub branch: String,
        pub base: String,
        pub mode: DeliveryMode,
        /// In commits, against the base.
        pub ahead: u32,
        pub behind: u32,
        /// The same against the remote's copy of the branch.
        pub of_upstream: Option<(u32, u32)>,
        pub uncommitted: usize,
    }

    pub struct ReceiptList {
        pub receipts: Vec<ReceiptView>,
    }

    pub struct ReceiptView {
        pub landed: Landed,
        /// Null if it does not verify.
        pub statement: Option<Statement>,
        pub fault: Option<String>,
    }

    pub struct ConflictList {
        pub conflicts: Vec<Conflict>,
    }

    pub struct Conflict {
        pub cards: [Slug; 2],
        pub files: Vec<String>,
    }

    pub struct RowList {
        pub card: Slug,
        pub rows: Vec<Row>,
        /// Whether Claude in Chrome is paired, without which a browser row counts as skipped.
        pub has_browser: bool,
    }

    pub struct AppList {
        pub card: Slug,
        pub apps: Vec<AppView>,
    }

    pub struct AppView {
        pub name: String,
        pub command: String,
        /// Its latest run, if it has had one.
        pub started: Option<App>,
        pub log: PathBuf,
    }

    pub struct WorktreeList {
        pub worktrees: Vec<WorktreeView>,
    }

    pub struct WorktreeView {
        pub path: PathBuf,
        pub card: Slug,
        pub repo: PathBuf,
        pub branch: Option<String>,
        /// Null if there is no such card.
        pub stage: Option<Stage>,
        pub bytes: u64,
        pub orphaned: bool,
        /// After a collection, why an orphan was kept.
        pub kept: Option<String>,
    }
}
