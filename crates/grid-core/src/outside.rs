//! Verification by a tool or a person outside Grid.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CardRef, words::words};

words! {
    Finding, "outcome" { Pass, Fail, Inconclusive }
}

words! {
    Gravity, "severity" { Info, Warning, Error, Critical }
}

words! {
    /// One that is complete may still be inconclusive.
    VerificationStatus, "status" { Pending, Failed, Complete }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IssueType {
    TestFailure,
    BugFinding,
    ScreenshotEvidence,
    TraceCapture,
    HumanAnnotation,
    CodeReview,
}

/// What the verifier sends back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Payload {
    pub verification_id: String,
    pub task_id: String,
    pub summary: String,
    pub outcome: Finding,
    pub severity: Gravity,
    pub issue_type: IssueType,
    /// All else, which is kept as it came.
    #[serde(flatten)]
    pub rest: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    pub verification_id: String,
    pub task_id: String,
    pub status: VerificationStatus,
    pub result: Option<Payload>,
    /// The owner's reason for closing without it.
    pub waived: Option<String>,
    /// The work has been taken back, or has changed, since this was asked for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_outdated: bool,
}

impl Verification {
    pub fn id(card: u32, number: usize) -> String {
        format!("VERIFY-{card:04}-{number:03}")
    }

    /// The card that an id belongs to.
    pub fn card_of(id: &str) -> CardRef {
        CardRef(id.split('-').nth(1).unwrap_or(id).into())
    }

    pub fn holds_close(&self) -> bool {
        self.is_outdated
            || self.waived.is_none() && self.result.as_ref().is_none_or(|result| result.outcome != Finding::Pass)
    }

    pub fn standing(&self) -> String {
        match (&self.waived, &self.result) {
            _ if self.is_outdated => "of earlier work".into(),
            (Some(reason), _) => format!("waived: {reason}"),
            (None, None) => "pending".into(),
            (None, Some(result)) => format!("{}: {}", result.outcome, result.summary),
        }
    }
}
