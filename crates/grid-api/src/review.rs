//! Requests about a card in Review, and their replies.

use std::path::PathBuf;

use grid_core::{
    CardRef, ObjectId, Slug, Snapshot,
    review::{
        ChangedFile, Decision, FileDecision, Finding, Point, Round, RoundVerdict, Severity, Source, reading::PlanStep,
    },
};

pub use grid_core::review::{Comment, reading::Rows};

use crate::{CardReply, wire};

wire! { requests:
    /// Everything that a review shows, apart from the diff.
    pub struct ShowReview {
        pub card: CardRef,
    }

    /// Approves the content that was handed in, and moves the card on.
    pub struct Approve {
        pub card: CardRef,
        /// The snapshot commits that the owner was shown, or their starts. The approval is of these and no others.
        pub shown: Option<Vec<ObjectId>>,
    }

    /// Sends a card back to Doing, with the note, the findings on FIX, the files sent back and the comments.
    pub struct RequestChanges {
        pub card: CardRef,
        #[serde(default)]
        pub note: String,
    }

    /// Returns a card to Inbox, or with `close` discards it from any stage.
    pub struct Reject {
        pub card: CardRef,
        #[serde(default)]
        pub close: bool,
        /// Whether to take the code back too. The same as `close` unless given.
        pub undo: Option<bool>,
    }

    /// Puts a card's stage, branch and worktree back as they were before an entry of its ledger.
    pub struct Undo {
        pub card: CardRef,
        /// The latest unless given.
        pub entry: Option<u32>,
    }

    /// Records something that the owner must inspect, decide or accept.
    pub struct AddAttention {
        pub card: CardRef,
        pub severity: Severity,
        pub headline: String,
        pub detail: String,
    }

    /// Records a finding in the current round, and waits a while for its proof.
    pub struct RecordFinding {
        pub card: CardRef,
        pub severity: Severity,
        pub headline: String,
        pub evidence: String,
        pub file: Option<String>,
        pub line: Option<u32>,
        /// A shell command that fails because of the finding.
        pub proof: Option<String>,
    }

    /// Records the current round's verdict.
    pub struct RecordVerdict {
        pub card: CardRef,
        pub verdict: RoundVerdict,
    }

    /// Puts a finding on FIX, LATER or DROP.
    pub struct DecideFinding {
        pub card: CardRef,
        pub finding: u32,
        pub decision: Decision,
    }

    /// Gives a verdict on one file. It stands for as long as the file is unchanged.
    pub struct JudgeFile {
        pub card: CardRef,
        /// From the repository's root, or absolute.
        pub path: String,
        pub decision: FileDecision,
        #[serde(default)]
        pub note: String,
        /// The diff that the file was read in. The current one unless given.
        pub diff: Option<String>,
    }

    /// Comments on one line. The comment goes to the builder when the card is sent back.
    pub struct CommentOnLine {
        pub card: CardRef,
        pub path: String,
        pub line: u32,
        pub text: String,
        pub diff: Option<String>,
    }

    /// A card's comments, each at the line where it stands in this diff.
    pub struct ListComments {
        pub card: CardRef,
        pub diff: String,
    }

    /// One page of the files that a card changes.
    #[derive(Default)]
    pub struct ListChanges {
        pub card: CardRef,
        /// Only what has changed since the owner last decided on the card.
        #[serde(default)]
        pub since_review: bool,
        /// The `diff` of an earlier page, so that this one agrees with it.
        pub diff: Option<String>,
        #[serde(default)]
        pub offset: usize,
        /// 200 unless given, and at most 1,000.
        pub limit: Option<usize>,
    }

    /// Up to 256 KiB of a diff's patch. Each changed file says where its own part starts and ends.
    pub struct ReadPatch {
        pub card: CardRef,
        pub diff: String,
        pub start: u64,
        pub end: Option<u64>,
    }
}

wire! { replies:
    pub struct ReviewPage {
        #[serde(flatten)]
        pub summary: CardReply,
        /// The plan as it was approved.
        pub plan: Vec<PlanStep>,
        #[serde(flatten)]
        pub rows: Rows,
        pub rounds: Vec<Round>,
        pub comments: Vec<Comment>,
        pub journal: Vec<JournalGroup>,
        /// What an approval covers.
        pub handed_in: Vec<Snapshot>,
        /// The files that have changed since then.
        pub changed_since: Vec<String>,
    }

    pub struct JournalGroup {
        /// Null for the files outside any repository.
        pub repo: Option<PathBuf>,
        /// Whether these are on the card's branch, and so in its diff.
        pub on_branch: bool,
        pub total: usize,
        /// The first thousand.
        pub files: Vec<JournalRow>,
    }

    pub struct JournalRow {
        pub path: PathBuf,
        pub source: Source,
    }

    pub struct AttentionAdded {
        pub card: Slug,
        pub item: Point,
    }

    pub struct RoundReply {
        pub card: Slug,
        pub round: Round,
        /// The finding that was recorded or decided.
        pub finding: Option<Finding>,
    }

    pub struct FileJudged {
        pub card: Slug,
        pub path: String,
        pub decision: FileDecision,
    }

    pub struct CommentList {
        pub comments: Vec<Comment>,
    }

    pub struct ChangeList {
        pub card: Slug,
        pub diff: String,
        /// The content that it shows.
        pub snapshots: Vec<Snapshot>,
        /// Whether that is what was handed in, if anything was.
        pub is_handed_in: Option<bool>,
        pub total: usize,
        /// How many of them all have a standing approval.
        pub approved: usize,
        pub added: u64,
        pub removed: u64,
        pub files: Vec<FileRow>,
    }

    pub struct FileRow {
        #[serde(flatten)]
        pub change: ChangedFile,
        /// For a binary file, in bytes.
        pub size: Option<u64>,
        pub verdict: Option<FileDecision>,
    }

    pub struct PatchPage {
        pub text: String,
        /// Where the next page starts, if there is one.
        pub next: Option<u64>,
    }
}
