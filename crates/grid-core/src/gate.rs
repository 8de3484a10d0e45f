//! What a gate is shown, and what it answers. The gates' own rules live in plugins.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Actor, CardType, Rung, Slug, Stage};

/// A requested move: all that a gate may read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transition {
    /// None while the card is being filed.
    pub slug: Option<Slug>,
    pub project: String,
    pub title: String,
    pub kind: CardType,
    pub rung: Rung,
    pub body: String,
    pub actor: Actor,
    pub arrows: Vec<(Stage, Stage)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Objection {
    pub reason: String,
    pub fix: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Verdict {
    Allow,
    Warn(Objection),
    Block(Objection),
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
