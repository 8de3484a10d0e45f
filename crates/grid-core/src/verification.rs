//! Verify's rows, and the apps that a card can run.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{config::Check, execution::NodeStatus, words::words};

words! {
    RowKind, "kind of row" {
        /// One of the project's checks, which only Grid runs.
        Unit,
        Browser,
        ByHand,
    }
}

words! {
    RowStatus, "result of a row" {
        Pass,
        Fail,
        /// This machine cannot run it, which is neither a pass nor a failure.
        Skipped,
        /// It waits for the owner's tick.
        Todo,
        Running,
    }
}

impl From<RowStatus> for NodeStatus {
    fn from(status: RowStatus) -> Self {
        match status {
            RowStatus::Pass => NodeStatus::Passed,
            RowStatus::Fail => NodeStatus::Failed,
            RowStatus::Skipped => NodeStatus::Skipped,
            RowStatus::Todo => NodeStatus::Pending,
            RowStatus::Running => NodeStatus::Running,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub id: String,
    pub kind: RowKind,
    pub status: RowStatus,
    pub evidence: String,
    /// What a unit row last ran again, and which run that was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<(u32, Check)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<PathBuf>,
}

impl Row {
    pub fn new(id: &str, kind: RowKind, status: RowStatus, evidence: impl Into<String>) -> Self {
        Self { id: id.into(), kind, status, evidence: evidence.into(), run: None, log: None }
    }

    pub fn holds_card(&self) -> bool {
        !matches!(self.status, RowStatus::Pass | RowStatus::Skipped)
    }
}

/// An app of the project's, started in a card's worktree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct App {
    pub name: String,
    pub command: String,
    pub port: u16,
    pub run: u32,
    /// How it ended, once it has.
    pub ended: Option<String>,
}
