//! An independent round of review, its findings, and their proofs.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Point, Severity};
use crate::{SessionId, Snapshot, words::words};

words! {
    RoundVerdict, "verdict" { Clean, Findings }
}

words! {
    /// What the owner does about a finding.
    Decision, "decision" {
        /// It goes back to Doing as a task.
        Fix,
        /// It is filed on a follow-up card.
        Later,
        /// It is accepted.
        Drop,
    }
}

words! {
    Tried, "result of a proof" {
        /// It exited with a status other than 0, which reproduces the finding.
        Failed,
        Passed,
        /// It could not be run to its end, so it shows nothing.
        Unusable,
        /// The card moved on before it ended. It is owed like one that failed.
        Stopped,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Round {
    /// From 1.
    pub number: u32,
    /// What was reviewed.
    pub snapshots: Vec<Snapshot>,
    pub verdict: Option<RoundVerdict>,
    pub findings: Vec<Finding>,
    /// Whether the reviewer's turn has ended with a verdict.
    pub is_settled: bool,
    pub is_decided: bool,
    /// Whether the card has been back in Review since, so that its proofs are owed no more.
    pub is_over: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// From 1 in each round. It stays with the finding when that is replaced.
    pub number: u32,
    #[serde(flatten)]
    pub point: Point,
    /// By command, and not by hand.
    pub is_recorded: bool,
    pub decision: Decision,
    pub proof: Option<Proof>,
    /// Whether a follow-up card has it.
    pub is_filed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    pub command: String,
    /// The reviewer that gave it, whose permissions and temporary folder it runs with.
    pub session: Option<SessionId>,
    pub first: Trial,
    /// Its latest run on work that should have fixed it.
    pub retest: Option<Trial>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    pub run: u32,
    pub snapshots: Vec<Snapshot>,
    /// None while it runs.
    pub result: Option<TrialResult>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TrialResult {
    pub tried: Tried,
    pub evidence: String,
    pub log: Option<PathBuf>,
}

impl Trial {
    pub fn tried(&self) -> Option<Tried> {
        self.result.as_ref().map(|result| result.tried)
    }
}

impl Tried {
    /// Reads how a proof's shell ended. A program or script that is missing fails too, and proves nothing.
    pub fn of(status: i32, output: &str) -> Self {
        const NO_SCRIPT: [&str; 4] = ["cannot open", "can't open file", "Can't open perl script", ": No module named"];
        let lacks_script = output.lines().count() == 1 && NO_SCRIPT.iter().any(|words| output.contains(words));
        let lacks_node_script = output.contains("MODULE_NOT_FOUND") && output.contains("requireStack: []");
        // In a pipe or a list, the status is another command's.
        let is_the_shells_complaint = |line: &str| {
            line.trim_start_matches("/bin/").starts_with("sh: ")
                && (line.ends_with("not found") || line.to_lowercase().contains("syntax error"))
        };
        match status {
            0 => Tried::Passed,
            126 | 127 => Tried::Unusable,
            1 | 2 if lacks_script || lacks_node_script => Tried::Unusable,
            _ if output.lines().any(is_the_shells_complaint) => Tried::Unusable,
            _ => Tried::Failed,
        }
    }
}

impl Finding {
    pub(crate) fn first_decision(severity: Severity) -> Decision {
        if severity == Severity::Critical { Decision::Fix } else { Decision::Drop }
    }

    /// Its proof, unless a run has shown that it proves nothing.
    pub fn binding_proof(&self) -> Option<&Proof> {
        self.proof.as_ref().filter(|proof| !matches!(proof.first.tried(), Some(Tried::Passed | Tried::Unusable)))
    }

    /// What its proof has shown, in a word or two.
    pub fn standing(&self) -> Option<&'static str> {
        Some(match self.proof.as_ref()?.first.tried() {
            None => "proof running",
            Some(Tried::Failed) => "reproduced",
            Some(Tried::Passed) => "not reproduced",
            Some(Tried::Unusable) => "proof did not run",
            Some(Tried::Stopped) => "proof stopped",
        })
    }
}

impl Round {
    /// The findings whose proofs must pass before the card returns to Review.
    pub fn owed(&self) -> impl Iterator<Item = (&Finding, &Proof)> {
        let is_owed = |finding: &&Finding| self.is_decided && !self.is_over && finding.decision == Decision::Fix;
        self.findings.iter().filter(is_owed).filter_map(|finding| Some((finding, finding.binding_proof()?)))
    }

    /// Whether this is the content that the reviewer read.
    pub fn covers(&self, snapshots: &[Snapshot]) -> bool {
        Snapshot::have_same_trees(&self.snapshots, snapshots)
    }
}
