//! What a gate is shown, and what it answers. The gates' own rules live in plugins, or in an embedder's own [`Gate`]s.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Actor, CardType, Millis, ObjectId, Rung, Slug, Stage, execution::NodeStatus, plan::Node, review::Finding};

/// A rule about which moves may be made.
///
/// ```
/// use grid_core::{Millis, Stage, gate::{Gate, Transition, Verdict}};
///
/// struct NeedsBody;
///
/// impl Gate for NeedsBody {
///     fn name(&self) -> &str {
///         "needs-body"
///     }
///
///     fn check(&self, transition: &Transition, (from, _): (Stage, Stage), _: Millis) -> Option<Verdict> {
///         (from == Stage::Inbox).then(|| match transition.body.trim() {
///             "" => Verdict::block("the card says nothing", "describe the work"),
///             _ => Verdict::Allow,
///         })
///     }
/// }
///
/// let arrow = (Stage::Inbox, Stage::Prepare);
/// assert_eq!(NeedsBody.check(&Transition::of_body("Do it.", arrow), arrow, 0), Some(Verdict::Allow));
/// ```
pub trait Gate {
    /// What a refusal calls it, and an [`Override`](crate::Override) names.
    fn name(&self) -> &str;

    /// Its verdict on one of the transition's arrows, or none if it does not guard that arrow.
    fn check(&self, transition: &Transition, arrow: (Stage, Stage), now: Millis) -> Option<Verdict>;
}

/// A requested move: all that a gate may read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Transition {
    /// None while the card is being filed.
    pub slug: Option<Slug>,
    pub project: String,
    pub title: String,
    pub kind: CardType,
    pub rung: Rung,
    pub body: String,
    pub actor: Actor,
    /// Each arrow that the move crosses, in order.
    pub arrows: Vec<(Stage, Stage)>,
    pub plan: Vec<PlanNode>,
    /// The plan's checks, then Verify's rows.
    pub checks: Vec<CheckResult>,
    /// Those of the latest independent review.
    pub findings: Vec<Finding>,
    /// One for each repository. It is empty unless the move ends in Review or beyond.
    pub work: Vec<Change>,
}

impl Transition {
    /// The owner moving a card that has only a body.
    pub fn of_body(body: &str, arrow: (Stage, Stage)) -> Self {
        Self {
            slug: None,
            project: String::new(),
            title: String::new(),
            kind: CardType::default(),
            rung: Rung::default(),
            body: body.into(),
            actor: Actor::Owner,
            arrows: vec![arrow],
            plan: Vec::new(),
            checks: Vec::new(),
            findings: Vec::new(),
            work: Vec::new(),
        }
    }
}

/// A node of the card's plan, and how far it has got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlanNode {
    pub node: Node,
    pub status: NodeStatus,
}

/// A command that Grid ran, or a row of Verify.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckResult {
    pub name: String,
    pub status: NodeStatus,
    #[serde(default)]
    pub evidence: String,
}

/// What the commit `head` has added since it parted from `base`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub repo: PathBuf,
    pub base: ObjectId,
    pub head: ObjectId,
}

/// Why a gate warns or blocks, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Objection {
    pub reason: String,
    pub fix: String,
}

/// A gate's answer. A warning lets the move through, and is kept in the card's history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Verdict {
    Allow,
    Warn(Objection),
    Block(Objection),
}

impl Verdict {
    /// Refuses the move.
    pub fn block(reason: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Block(Objection { reason: reason.into(), fix: fix.into() })
    }

    /// `allow`, `warn` or `block`.
    pub fn word(&self) -> &'static str {
        match self {
            Verdict::Allow => "allow",
            Verdict::Warn(_) => "warn",
            Verdict::Block(_) => "block",
        }
    }

    /// What it warns of or blocks for.
    pub fn objection(&self) -> Option<&Objection> {
        match self {
            Verdict::Allow => None,
            Verdict::Warn(objection) | Verdict::Block(objection) => Some(objection),
        }
    }
}

/// One gate's answer on one arrow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GateRun {
    pub gate: String,
    /// Identifies the exact plugin that answered.
    pub digest: String,
    pub from: Stage,
    pub to: Stage,
    pub verdict: Verdict,
}

/// The record of a refused arrow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Block {
    pub gate: String,
    pub from: Stage,
    pub to: Stage,
    pub reason: String,
    pub fix: String,
}
