//! A card's work in git: its worktree, snapshots of it, and landing it.
//!
//! Everything goes through the `git` program, so the user's hooks, filters and signing apply. Nothing here decides:
//! it reads facts for the core, and carries out the core's effects.

mod away;
mod browse;
mod changes;
mod checks;
mod cleanup;
mod confinement;
mod copies;
mod diff;
mod forge;
pub mod knowledge;
mod landing;
mod mirror;
mod office;
mod own_runs;
mod program;
mod project;
mod queue;
pub mod receipts;
mod recent;
mod remote;
mod request;
mod restore;
mod signing;
mod snapshot;
mod sync;
mod tree;
mod upkeep;
mod worktree;

use grid_system::locked;
use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::sync::mpsc;

use grid_agents::{Launcher, Runners, Slots};
use grid_core::Slug;

pub use away::Visit;
pub use browse::{Blob, look_up};
pub use confinement::Surroundings;
pub use copies::reviewers_copy;
pub use diff::{Diff, Range, patch_of};
pub use forge::{api::web_agent, issue::Issue};
pub use landing::Making;
pub use project::{branches_of_cards, config, discover, is_ignored, keep_untracked, missing_filters, startable};
pub use queue::Landing;
pub use receipts::Witness;
pub use request::Merging;
pub use upkeep::{Standing, propose, repair, size_of, worktrees_of};

/// Works on repositories for one daemon.
pub struct Repositories {
    launcher: Arc<Launcher>,
    pub runners: Runners,
    surroundings: Box<dyn Fn(&Slug) -> Surroundings + Send + Sync>,
    /// Holds a folder of logs for each card.
    logs: PathBuf,
    /// Holds the worktrees in which merged results and proofs are run.
    scratch: PathBuf,
    receipt_key: PathBuf,
    /// The cards that wait to land, by repository.
    queues: Mutex<HashMap<PathBuf, Vec<queue::Waiting>>>,
    landings: Turns,
    worktree_lists: Turns,
    remotes: Turns,
    notes: Turns,
    set_ups: Turns,
    diff_folders: Turns,
    /// Shared by plans' checks and projects' own.
    pub heavy_checks: Slots,
    /// Hears how long each heavy check waited for its turn.
    waits: mpsc::UnboundedSender<(Slug, Duration)>,
    /// Only keeps a very wide plan from starting all its checks at once.
    light_checks: Slots,
    proofs: Slots,
}

impl Repositories {
    pub fn new(
        launcher: Arc<Launcher>,
        home: &Path,
        port: u16,
        waits: mpsc::UnboundedSender<(Slug, Duration)>,
        surroundings: impl Fn(&Slug) -> Surroundings + Send + Sync + 'static,
    ) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            runners: Runners::new(launcher.clone(), port),
            surroundings: Box::new(surroundings),
            launcher,
            waits,
            logs: home.join("logs"),
            scratch: home.join("landing"),
            receipt_key: home.join(receipts::KEY_FILE),
            queues: Mutex::default(),
            landings: Turns::default(),
            worktree_lists: Turns::default(),
            remotes: Turns::default(),
            notes: Turns::default(),
            set_ups: Turns::default(),
            diff_folders: Turns::default(),
            heavy_checks: Slots::new(1),
            light_checks: Slots::new((2 * cores).max(16)),
            proofs: Slots::new(cores),
        }
    }

    fn log(&self, card: &Slug, name: &str) -> PathBuf {
        let name = name.replace(|c: char| !c.is_alphanumeric(), "-");
        self.logs_of(card).join(format!("{name}.log"))
    }

    pub fn cards_with_logs(&self) -> impl Iterator<Item = Slug> {
        fs::read_dir(&self.logs)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
    }

    pub fn logs_of(&self, card: &Slug) -> PathBuf {
        self.logs.join(card.to_string())
    }
}

/// One queue for each path.
#[derive(Default)]
struct Turns(Mutex<HashMap<PathBuf, Arc<tokio::sync::Mutex<()>>>>);

impl Turns {
    async fn take(&self, path: &Path) -> tokio::sync::OwnedMutexGuard<()> {
        let queue = {
            let mut queues = locked(&self.0);
            // Some paths are a card's own, and would stay for ever.
            queues.retain(|_, queue| Arc::strong_count(queue) > 1);
            queues.entry(path.into()).or_default().clone()
        };
        queue.lock_owned().await
    }
}
