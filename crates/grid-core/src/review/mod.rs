//! What is recorded while a card is reviewed.

pub mod concerns;
mod event;
mod files;
mod point;
pub mod reading;
mod round;
pub(crate) mod text;

use std::{collections::BTreeMap, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Snapshot, words::words};
pub use event::ReviewEvent;
pub use files::{ChangeKind, ChangedFile, Comment, FileDecision, FileKey, FileVerdict, Hunk, Source};
pub use point::{Point, Severity};
pub use round::{Decision, Finding, Proof, Round, RoundVerdict, Trial, TrialResult, Tried};

words! {
    /// Which Grid reads when a card has both recorded and hand-written points.
    Reading, "reading" {
        /// What was recorded, with any hand-written bullets beside it.
        Command,
        /// Only what the card's text says.
        Text,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    /// This handover's attention items, from agents and people.
    pub attention: Vec<Point>,
    /// Those that Grid raised from the work itself.
    pub raised: Vec<Point>,
    /// Whether the card has been in Review since it last entered Doing.
    pub is_handed_over: bool,
    pub rounds: Vec<Round>,
    pub trials: u32,
    pub verdicts: Vec<FileVerdict>,
    pub comments: Vec<Comment>,
    /// Every file that the card's agents wrote, and how Grid learned of it.
    pub journal: BTreeMap<PathBuf, Source>,
    /// The content that the owner last decided on.
    pub decided_on: Vec<Snapshot>,
    pub has_override: bool,
}

/// Enough of a review to list a card by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    /// In the round that the owner has yet to decide.
    pub findings: usize,
    pub to_fix: usize,
    pub proofs_running: usize,
}

impl Tally {
    pub fn is_zero(&self) -> bool {
        *self == Self::default()
    }
}

impl Review {
    pub fn open_round(&self) -> Option<&Round> {
        self.rounds.last().filter(|round| !round.is_decided)
    }

    pub fn points(&self) -> impl Iterator<Item = &Point> {
        self.attention.iter().chain(&self.raised)
    }

    /// Each proof that is being run, with the trial that runs it.
    pub fn running(&self) -> impl Iterator<Item = (&Proof, &Trial)> {
        let findings = self.rounds.last().into_iter().flat_map(|round| &round.findings);
        let trials = findings
            .flat_map(|finding| &finding.proof)
            .map(|proof| (proof, proof.retest.as_ref().unwrap_or(&proof.first)));
        trials.filter(|(_, trial)| trial.result.is_none())
    }

    pub fn tally(&self) -> Tally {
        let findings = self.open_round().map_or(&[][..], |round| &round.findings);
        let to_fix = findings.iter().filter(|finding| finding.decision == Decision::Fix).count();
        Tally { findings: findings.len(), to_fix, proofs_running: self.running().count() }
    }
}
