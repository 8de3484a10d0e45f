//! A card's execution plan: a graph of tasks and checks.

mod advice;
mod extent;
mod read;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Inquiry, config::Weight, words::words};

pub const NODE_CAP: usize = 2000;
/// Older revisions keep only their number, reason and time.
pub const REVISIONS_KEPT_WHOLE: u32 = 5;

words! {
    /// How strictly a plan's file is read.
    PlanFormat, "plan format" { Validated, Free }
}

words! {
    NodeKind, "kind of node" {
        /// Work that the agent does.
        Task,
        /// A command that Grid runs.
        Check,
        /// Something that the agent tries by hand.
        Manual,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    #[schemars(length(max = NODE_CAP))]
    pub nodes: Vec<Node>,
    /// Clarifying questions for the owner. Approval waits until they are answered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Inquiry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Node {
    #[schemars(regex(pattern = r"^[^\s,-][^\s,]{0,63}$"))]
    pub id: String,
    pub kind: NodeKind,
    pub title: String,
    /// The nodes that must pass or be skipped first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    /// A shell command, run in the worktree. Every check has one, and nothing else does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// For checks. Heavy ones share the workspace's capacity. Light unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<Weight>,
    /// For checks, in seconds. 1800 unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub timeout: Option<u64>,
}

impl Plan {
    pub fn node(&self, id: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.id == id)
    }

    pub fn checks(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.kind == NodeKind::Check)
    }

    /// The JSON Schema of a plan's file. Only a card that has saved none has a plan with no node.
    pub fn schema() -> schemars::Schema {
        let mut schema = schemars::schema_for!(Plan);
        schema.pointer_mut("/properties/nodes").into_iter().for_each(|nodes| nodes["minItems"] = 1.into());
        schema
    }
}

/// One thing wrong with a plan's file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// Such as `nodes[3].weight`.
    pub field: String,
    pub message: String,
    pub fix: String,
}
