//! The undo ledger: how a card stood before each thing that changed or removed its work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Checkout, ObjectId, Snapshot, Stage, Work, office::Proposal, words::words};

words! {
    /// What an entry comes before.
    Cause, "cause" { Turn, Reject, Undo, Removal }
}

/// One checkout, exactly.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Saved {
    pub checkout: Checkout,
    /// The branch's tip. What the snapshot has beyond it was uncommitted.
    pub head: ObjectId,
    pub snapshot: Snapshot,
}

impl Saved {
    pub fn all(checkouts: &[Checkout], work: &[Work]) -> Vec<Self> {
        let saved = |(checkout, work): (&Checkout, &Work)| Self {
            checkout: checkout.clone(),
            head: work.head.clone(),
            snapshot: work.snapshot.clone(),
        };
        checkouts.iter().zip(work).map(saved).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// From 1.
    pub number: u32,
    pub cause: Cause,
    pub stage: Stage,
    pub saved: Vec<Saved>,
    /// Those that were not applied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proposals: Vec<Proposal>,
}

/// What becomes of a card's code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Keep,
    /// The worktree goes, and the branch stays with everything committed on it.
    Strand,
    Remove,
    Restore(Vec<Saved>),
}

/// A reject, an undo or the removal of a worktree, under way. The work is entered in the ledger before anything is touched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rewind {
    pub cause: Cause,
    pub to: Stage,
    pub fate: Fate,
    pub is_saved: bool,
    /// What takes the place of the card's unapplied proposals. With none, they stay.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposals: Option<Vec<Proposal>>,
}
