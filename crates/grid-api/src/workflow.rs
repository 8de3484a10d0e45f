//! Requests for guided work: the next step, office files, outside verifiers and imports.

use std::path::PathBuf;

use grid_core::{
    CardRef, Refusal, Slug, Stage,
    guide::Next,
    import::Imported,
    office::{Edit, Mode, ValidatorResult},
    outside::{Payload, Verification},
};

use crate::wire;

wire! { requests:
    /// The next step on a card, who takes it, and its command.
    pub struct ShowNext {
        pub card: CardRef,
    }

    /// What would become of the owner's move of a card to its next stage. Nothing changes.
    pub struct TryMove {
        pub card: CardRef,
    }

    /// What an agent would be told for the card's stage.
    pub struct ShowPrompt {
        pub card: CardRef,
    }

    /// A project's counts and health.
    pub struct ShowProject {
        pub project: String,
    }

    /// Edits a Word or Excel file. The source itself changes only once the card is approved.
    pub struct EditOfficeFile {
        pub card: CardRef,
        /// From `cwd`, or from the root of the card's repository.
        pub source: PathBuf,
        pub cwd: Option<PathBuf>,
        pub edits: Vec<Edit>,
        pub mode: Mode,
    }

    /// The `office_review.json` of a card's latest edit.
    pub struct ShowOfficeReview {
        pub card: CardRef,
    }

    /// Drops the edit that was proposed for one file outside git.
    pub struct WithdrawOfficeEdit {
        pub card: CardRef,
        /// Its whole path.
        pub source: PathBuf,
    }

    /// Asks for an outside verification, which holds Close until it passes or is waived.
    pub struct SubmitForVerification {
        pub card: CardRef,
    }

    /// A card's outside verifications, oldest first.
    pub struct ListVerifications {
        pub card: CardRef,
    }

    /// Records an outside verifier's result.
    pub struct IngestVerification {
        pub payload: Payload,
    }

    /// Lets a card close without its outside verification.
    pub struct WaiveVerification {
        pub card: CardRef,
        pub reason: String,
    }

    /// Files cards from another tracker, in one commit, and starts nothing. A new project is added.
    pub struct ImportCards {
        pub project: String,
        /// Each after those that it refers to.
        pub cards: Vec<Imported>,
        #[serde(default)]
        pub dry_run: bool,
    }
}

wire! { replies:
    pub struct Withdrawn {
        pub card: Slug,
        pub source: PathBuf,
    }

    pub struct NextStep {
        pub next: Next,
    }

    pub struct TriedMove {
        pub card: Slug,
        pub to: Stage,
        /// What each gate said, as far as the first that blocks.
        pub gates: Vec<String>,
        pub refusal: Option<Refusal>,
    }

    pub struct Prompt {
        pub card: Slug,
        pub role: grid_core::Role,
        pub prompt: String,
    }

    pub struct ProjectStanding {
        pub name: String,
        pub counts: std::collections::BTreeMap<Stage, u32>,
        /// How many of its items are in the Queue.
        pub waiting: usize,
        pub problems: Vec<String>,
    }

    pub struct OfficeReview {
        pub review_bundle: ReviewBundle,
        pub validator_results: Vec<ValidatorResult>,
    }

    pub struct ReviewBundle {
        pub packet_id: Slug,
        /// The source, and then the edited file.
        pub artifact_paths: [PathBuf; 2],
        pub operation_mode: Mode,
        pub change_summary: Vec<String>,
        pub validator_results: Vec<ValidatorResult>,
        pub residual_risks: Vec<String>,
    }

    pub struct VerificationList {
        pub card: Slug,
        pub verifications: Vec<Verification>,
    }

    pub struct ImportedCards {
        /// One for each card that was sent.
        pub arrivals: Vec<Arrival>,
    }

    pub struct Arrival {
        /// Null if it was refused, or is new in a dry run.
        pub card: Option<Slug>,
        pub is_new: bool,
        pub problem: Option<String>,
    }
}
