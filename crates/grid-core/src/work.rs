//! What git says about a card's work. The caller reads it; the rules here judge it.

use std::{collections::BTreeMap, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::review::concerns::Concerns;

/// A git commit, tree or blob.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct ObjectId(pub String);

impl ObjectId {
    pub fn short(&self) -> &str {
        self.0.get(..10).unwrap_or(&self.0)
    }
}

/// A worktree's whole content as a commit, uncommitted and untracked files included.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {
    pub repo: PathBuf,
    pub commit: ObjectId,
    pub tree: ObjectId,
}

impl Snapshot {
    /// Whether two lists hold the same content, repository by repository.
    pub fn have_same_trees(ours: &[Self], theirs: &[Self]) -> bool {
        ours.iter().map(|one| &one.tree).eq(theirs.iter().map(|one| &one.tree))
    }
}

/// One checkout as it stands now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Work {
    pub snapshot: Snapshot,
    /// The commit that the worktree is on.
    pub head: ObjectId,
    pub base_tip: ObjectId,
    pub base_tree: ObjectId,
    /// The snapshot merged with the base's tip, or none if they conflict.
    pub merged: Option<ObjectId>,
    pub conflicts: Vec<String>,
    /// What the branch changed, by absolute path.
    pub files: Vec<PathBuf>,
    /// Each changed file's mode and blob, by its path in the repository.
    pub contents: BTreeMap<String, String>,
    /// None where the diff was not read, because this is the snapshot that was handed in.
    pub concerns: Option<Concerns>,
    /// Whether this very tree has been delivered. After a push or a squash, the base alone may not show that.
    pub is_delivered: bool,
    /// The files that differ from `head`.
    pub uncommitted: Vec<String>,
    pub reviewed: Option<Reviewed>,
}

/// How the snapshot that was handed in compares with the work and the base now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reviewed {
    pub snapshot: Snapshot,
    /// That snapshot merged with the base's tip, or none if they conflict.
    pub merged: Option<ObjectId>,
    pub changed_since: Vec<String>,
}

impl Work {
    /// Whether landing this would change the base.
    pub fn is_unlanded(&self) -> bool {
        !self.is_delivered && self.merged.as_ref() != Some(&self.base_tree)
    }

    /// Whether landing this gives exactly what landing the handed-in snapshot would.
    ///
    /// Comparing merged trees, and not commits or patches, ignores a reworded commit and a clean merge of the base,
    /// and catches everything else. Work that conflicts cannot land at all, so its own tree is compared.
    pub fn is_as_reviewed(&self) -> bool {
        self.reviewed.as_ref().is_some_and(|reviewed| match &self.merged {
            Some(tree) => reviewed.merged.as_ref() == Some(tree),
            None => reviewed.snapshot.tree == self.snapshot.tree,
        })
    }
}

/// A project check that passed on a merged result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CheckRun {
    pub name: String,
    pub tree: ObjectId,
    pub log: PathBuf,
    #[serde(default)]
    pub place: crate::place::Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Landed {
    pub repo: PathBuf,
    /// The branch that has it: the base, or for `branch` the card's own on the remote.
    pub base: String,
    pub commit: ObjectId,
    /// What the base was before.
    pub from: ObjectId,
    /// The card's own tree that this delivered.
    pub work: ObjectId,
}
