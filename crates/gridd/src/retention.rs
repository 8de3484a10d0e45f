//! Bounding what is only a log or a cache. Work is never deleted here.

use std::{
    collections::HashMap,
    fs, io,
    path::PathBuf,
    sync::{Arc, LazyLock},
    time::Duration,
};

use grid_core::{Slug, Stage};

use crate::{Places, daemon::Daemon, session_folder::SessionFolder};

const ENDED_CARDS_KEPT: usize = 500;
const ENDED_BYTES_KEPT: u64 = 1 << 30;
/// Cards that close together are looked at together.
const LULL: Duration = Duration::from_secs(3);

/// Where the daemon's next line goes. Under `grid start` that is `gridd.log`.
pub fn log_writer() -> io::StderrLock<'static> {
    static LOG: LazyLock<Option<PathBuf>> = LazyLock::new(|| Some(Places::from_env().ok()?.home.log()));
    let turn = io::stderr().lock();
    let _ = LOG.as_deref().map(grid_agents::rotate);
    turn
}

impl Daemon {
    pub async fn clear_old_logs(self: Arc<Self>) {
        loop {
            self.changes.ended.notified().await;
            tokio::time::sleep(LULL).await;
            let daemon = self.clone();
            let _ = tokio::task::spawn_blocking(move || daemon.keep_latest_logs()).await;
        }
    }

    /// A card that this board does not know may be open in another workspace.
    fn has_ended(&self, slug: &Slug) -> bool {
        self.card(slug).map_or_else(|_| self.store.layout.removed(slug).exists(), |card| card.stage == Stage::Close)
    }

    fn keep_latest_logs(&self) {
        let mut sessions: HashMap<_, Vec<_>> =
            self.repositories.cards_with_logs().map(|card| (card, Vec::new())).collect();
        SessionFolder::all(&self.home).for_each(|(card, folder)| sessions.entry(card).or_default().push(folder));
        let mut ended = Vec::new();
        for (card, sessions) in sessions.into_iter().filter(|(card, _)| self.has_ended(card)) {
            let logs = self.repositories.logs_of(&card);
            let folders = || sessions.iter().map(|session| &session.0).chain([&logs]);
            let written = folders().filter_map(|folder| folder.metadata().ok()?.modified().ok()).max();
            let bytes: u64 = folders().map(|folder| grid_git::size_of(folder)).sum();
            ended.push((written, bytes, card, sessions));
        }
        ended.sort_by_key(|(written, ..)| std::cmp::Reverse(*written));
        let mut total = 0;
        for (newer, (_, bytes, card, sessions)) in ended.into_iter().enumerate() {
            total += bytes;
            let is_kept = newer == 0 || (newer < ENDED_CARDS_KEPT && total <= ENDED_BYTES_KEPT);
            // It may have been reopened meanwhile.
            if !is_kept && self.has_ended(&card) {
                let merged = sessions.into_iter().filter(|session| !session.has_unmerged_edit(&card));
                let doomed = merged.map(|session| session.0).chain([self.repositories.logs_of(&card)]);
                doomed.for_each(|folder| drop(fs::remove_dir_all(folder)));
            }
        }
    }
}
