//! A card's work in git: its worktree, snapshots of it, and landing it.
//!
//! Everything goes through the `git` program, so the user's hooks, filters and signing apply. Nothing here decides:
//! it reads facts for the core, and carries out the core's effects.

mod changes;
mod checks;
mod cleanup;
mod copies;
mod diff;
mod landing;
mod plan_checks;
mod program;
mod project;
mod restore;
mod snapshot;
mod worktree;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use grid_agents::{Launcher, Slots};
use grid_core::Slug;

pub use copies::reviewers_copy;
pub use diff::{Diff, Range};
pub use project::{branches_of_cards, config, discover, keep_untracked, missing_filters, startable};

/// Works on repositories for one daemon.
pub struct Repositories {
    launcher: Arc<Launcher>,
    /// Holds a folder of logs for each card.
    logs: PathBuf,
    /// Holds the worktrees in which merged results are checked.
    scratch: PathBuf,
    worktree_lists: Turns,
    landings: Turns,
    /// Shared by plans' checks and projects' own.
    pub heavy_checks: Slots,
    /// Only keeps a very wide plan from starting all its checks at once.
    light_checks: Slots,
    proofs: Slots,
    diff_folders: Turns,
}

impl Repositories {
    pub fn new(launcher: Arc<Launcher>, logs: PathBuf, scratch: PathBuf) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (heavy_checks, light_checks) = (Slots::new(1), Slots::new((2 * cores).max(16)));
        Self {
            launcher,
            logs,
            scratch,
            worktree_lists: Turns::default(),
            landings: Turns::default(),
            heavy_checks,
            light_checks,
            proofs: Slots::new(cores),
            diff_folders: Turns::default(),
        }
    }

    /// Waits until no other card is landing in this repository.
    pub async fn landing_turn(&self, repo: &Path) -> Turn {
        self.landings.take(repo).await
    }

    fn log(&self, card: &Slug, name: &str) -> PathBuf {
        let name = name.replace(|c: char| !c.is_alphanumeric(), "-");
        self.logs.join(format!("{card}/{name}.log"))
    }
}

pub type Turn = tokio::sync::OwnedMutexGuard<()>;

/// One queue for each repository.
#[derive(Default)]
struct Turns(Mutex<HashMap<PathBuf, Arc<tokio::sync::Mutex<()>>>>);

impl Turns {
    async fn take(&self, repo: &Path) -> Turn {
        let queue = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(repo.into()).or_default().clone();
        queue.lock_owned().await
    }
}
