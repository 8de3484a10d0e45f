//! How far a card's plan has got.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
    sync::Arc,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ObjectId,
    plan::{Node, NodeKind, Plan},
    words::words,
};

pub const BRIEF_CAP: usize = 12_000;

words! {
    #[derive(Default)]
    NodeStatus, "node status" {
        #[default]
        Pending,
        /// A check whose result was for another tree. It runs again once no task is claimed.
        Stale,
        /// A claimed task, or a check that Grid has taken up.
        Running,
        Passed,
        Failed,
        Skipped,
    }
}

words! {
    /// What an agent may say of a node that it claimed.
    Settled, "result" { Passed, Failed, Skipped }
}

impl From<Settled> for NodeStatus {
    fn from(settled: Settled) -> Self {
        match settled {
            Settled::Passed => NodeStatus::Passed,
            Settled::Failed => NodeStatus::Failed,
            Settled::Skipped => NodeStatus::Skipped,
        }
    }
}

impl NodeStatus {
    /// Whether the nodes that need this one may go ahead.
    pub fn is_done(self) -> bool {
        matches!(self, NodeStatus::Passed | NodeStatus::Skipped)
    }

    pub fn is_unstarted(self) -> bool {
        matches!(self, NodeStatus::Pending | NodeStatus::Stale)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NodeResult {
    pub status: NodeStatus,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub evidence: String,
    /// What a check ran on: one tree for each checkout.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trees: Vec<ObjectId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<PathBuf>,
    /// Whether the worktree changed while the check ran.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_disturbed: bool,
}

impl NodeResult {
    pub fn new(status: NodeStatus, evidence: impl Into<String>) -> Self {
        Self { status, evidence: evidence.into(), ..Self::default() }
    }
}

/// A node's result, with what the rules remember of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeRecord {
    pub result: NodeResult,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_retry: Option<String>,
    /// Tells a check's current run from one that was abandoned.
    pub run: u32,
    /// The cursor at which this check last settled or was reset.
    pub changed_at: u64,
    /// How many runs in a row the worktree has changed under.
    pub disturbances: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Execution {
    /// 0 until a plan is saved.
    pub rev: u32,
    /// Stored with its revision, so that settling a node does not write it again.
    #[serde(skip)]
    pub plan: Arc<Plan>,
    pub records: BTreeMap<String, NodeRecord>,
    /// The check commands that the owner wrote or approved.
    pub cleared: BTreeSet<String>,
    pub brief: Option<String>,
    pub runs: u32,
    /// Counts the times that a check has settled or been reset.
    pub cursor: u64,
}

/// Enough of an execution to list a card by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    pub rev: u32,
    pub done: usize,
    pub nodes: usize,
    pub checks_running: usize,
}

impl Execution {
    pub fn result(&self, id: &str) -> Option<&NodeResult> {
        self.records.get(id).map(|record| &record.result)
    }

    pub fn status(&self, id: &str) -> NodeStatus {
        self.result(id).map_or(NodeStatus::Pending, |result| result.status)
    }

    pub fn with_status(&self, status: NodeStatus) -> impl Iterator<Item = &Node> {
        self.plan.nodes.iter().filter(move |node| self.status(&node.id) == status)
    }

    pub fn claimed(&self) -> impl Iterator<Item = &Node> {
        self.with_status(NodeStatus::Running).filter(|node| node.kind != NodeKind::Check)
    }

    pub fn running_checks(&self) -> impl Iterator<Item = &Node> {
        self.with_status(NodeStatus::Running).filter(|node| node.kind == NodeKind::Check)
    }

    /// Each node that has not started, with the nodes that it waits on.
    pub fn unstarted(&self) -> impl Iterator<Item = (&Node, Vec<&str>)> {
        // The tree is in flux while a task is claimed, so a check that ran again then would only be reset again.
        let claimed = self.claimed().next().map(|node| node.id.as_str());
        self.plan.nodes.iter().filter_map(move |node| {
            let status = Some(self.status(&node.id)).filter(|status| status.is_unstarted())?;
            let needs = node.needs.iter().map(String::as_str).filter(|need| !self.status(need).is_done());
            Some((node, needs.chain(claimed.filter(|_| status == NodeStatus::Stale)).collect()))
        })
    }

    pub fn ready(&self) -> impl Iterator<Item = &Node> {
        self.unstarted().filter(|(_, waits_on)| waits_on.is_empty()).map(|(node, _)| node)
    }

    /// Whether some result would be reset by a change in the worktree.
    pub fn has_bound_results(&self) -> bool {
        self.records.values().any(|record| !record.result.trees.is_empty())
    }

    pub fn progress(&self) -> Option<Progress> {
        (self.rev > 0).then(|| Progress {
            rev: self.rev,
            done: self.records.values().filter(|record| record.result.status.is_done()).count(),
            nodes: self.plan.nodes.len(),
            checks_running: self.running_checks().count(),
        })
    }

    /// Takes a new revision. A node keeps its result if it still asks for the same thing.
    pub(crate) fn revise(&mut self, rev: u32, plan: Arc<Plan>) {
        let meaning = |node: &Node| (node.kind, node.command.clone().unwrap_or_else(|| node.title.clone()));
        let before: HashMap<_, _> = self.plan.nodes.iter().map(|node| (&node.id, meaning(node))).collect();
        let mut records = std::mem::take(&mut self.records);
        for node in &plan.nodes {
            let Some(mut record) = records.remove(&node.id) else { continue };
            if before.get(&node.id) != Some(&meaning(node)) {
                self.cursor += u64::from(node.kind == NodeKind::Check);
                record = NodeRecord { changed_at: self.cursor, ..NodeRecord::default() };
            }
            self.records.insert(node.id.clone(), record);
        }
        (self.rev, self.plan) = (rev, plan);
    }

    pub(crate) fn clear_commands(&mut self) {
        self.cleared.extend(self.plan.checks().filter_map(|node| node.command.clone()));
    }

    pub(crate) fn set(&mut self, id: &str, kind: NodeKind, result: NodeResult) -> &mut NodeRecord {
        let record = self.records.entry(id.into()).or_default();
        if kind == NodeKind::Check && result.status == NodeStatus::Running {
            self.runs += 1;
            record.run = self.runs;
        } else if kind == NodeKind::Check {
            self.cursor += 1;
            record.changed_at = self.cursor;
        }
        if !matches!(result.status, NodeStatus::Running | NodeStatus::Stale) {
            record.disturbances = if result.was_disturbed { record.disturbances + 1 } else { 0 };
        }
        record.result = result;
        record
    }
}
