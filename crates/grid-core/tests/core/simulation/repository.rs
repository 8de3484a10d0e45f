//! A pretend git repository.

use std::{collections::BTreeMap, path::PathBuf};

use grid_core::{Card, ObjectId, Reviewed, Snapshot, Work};

/// The changes in a tree, one bit each.
pub type Tree = u128;

/// Each of these changes conflicts with the one before it and the one after.
const QUARRELSOME: Tree = Tree::MAX / 0xf;

pub fn id(tree: Tree) -> ObjectId {
    ObjectId(format!("{tree:07x}."))
}

pub fn tree(id: &ObjectId) -> Tree {
    Tree::from_str_radix(id.0.trim_end_matches('.'), 16).unwrap()
}

pub struct Repository {
    pub path: PathBuf,
    pub base: Tree,
    /// What each card's worktree or branch holds, by the card's number.
    pub branches: BTreeMap<u32, Tree>,
    /// The changes that fail the project's checks.
    pub broken: Tree,
    last_change: Tree,
}

impl Repository {
    /// No two repositories have a tree in common.
    pub fn new(position: usize) -> Self {
        let path = format!("/repo{position}").into();
        Self { path, base: 1 << position, branches: BTreeMap::new(), broken: 0, last_change: 1 << 1 }
    }

    /// Empty once the bits have run out.
    pub fn new_change(&mut self) -> Tree {
        self.last_change <<= 1;
        self.last_change
    }

    pub fn merged(&self, tree: Tree) -> Option<Tree> {
        let (own, unseen) = (tree & !self.base, self.base & !tree);
        ((own << 1 | own >> 1) & unseen & QUARRELSOME == 0).then_some(tree | self.base)
    }

    pub fn tree_of(&self, card: &Card) -> Tree {
        self.branches.get(&card.slug.number).copied().unwrap_or(self.base)
    }

    pub fn unlanded(&self, card: &Card) -> Tree {
        self.tree_of(card) & !self.base
    }

    pub fn work(&self, card: &Card) -> Work {
        let own = id(self.tree_of(card));
        let reviewed = |snapshot: &Snapshot| Reviewed {
            snapshot: snapshot.clone(),
            merged: self.merged(tree(&snapshot.tree)).map(id),
            changed_since: Vec::new(),
        };
        Work {
            snapshot: Snapshot { repo: self.path.clone(), commit: own.clone(), tree: own.clone() },
            base_tip: id(self.base),
            base_tree: id(self.base),
            merged: self.merged(self.tree_of(card)).map(id),
            conflicts: Vec::new(),
            files: Vec::from_iter((self.unlanded(card) != 0).then(|| self.path.clone())),
            contents: BTreeMap::new(),
            concerns: None,
            is_delivered: card.landed.iter().any(|landed| landed.work == own),
            uncommitted: Vec::new(),
            reviewed: card.handed_in.iter().find(|snapshot| snapshot.repo == self.path).map(reviewed),
            head: own,
        }
    }
}
