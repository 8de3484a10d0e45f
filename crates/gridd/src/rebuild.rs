//! Brings the database up to date with the card files at a start, or fills a new one from them.

use std::collections::HashMap;

use futures_util::future::try_join_all;
use grid_core::{Actor, Checkout, Refusal, Slug};

use crate::daemon::Daemon;

const CARDS_AT_ONCE: usize = 256;

impl Daemon {
    /// Returns how many cards were read into a new database.
    pub async fn read_card_files(&self) -> Result<usize, Refusal> {
        let unread = self.write(|txn| txn.sweep().and_then(|()| txn.scan())).await?;
        if !unread.is_empty() {
            self.restore(&unread).await?;
        }
        self.write(|txn| txn.finish_rebuild()).await?;
        Ok(unread.len())
    }

    async fn restore(&self, slugs: &[Slug]) -> Result<(), Refusal> {
        let workspace = self.store.projects.get();
        let mut repos: HashMap<&str, Vec<_>> = HashMap::new();
        for project in &workspace.projects {
            for repo in &project.repos {
                let branches = grid_git::branches_of_cards(&repo.path).await.unwrap_or_default();
                let worktrees: HashMap<_, _> =
                    grid_git::worktrees_of(&repo.path).await.unwrap_or_default().into_iter().collect();
                let repo = grid_git::startable(repo).await.unwrap_or_else(|_| repo.clone());
                repos.entry(&project.name).or_default().push((repo, branches, worktrees));
            }
        }
        let restore = |slug: &Slug| {
            let in_project = repos.get(workspace.folded_name(&slug.project)).into_iter().flatten().enumerate();
            let found = in_project.filter_map(|(position, (repo, branches, worktrees))| {
                let planned =
                    Checkout::planned(slug, repo, position, self.settings(slug).worktrees_in(&self.home.worktrees()));
                // A branch named by a template is known by its worktree.
                let branch =
                    branches.get(&planned.branch).cloned().or_else(|| worktrees.get(&planned.path)?.clone())?;
                Some(Checkout { ready: planned.path.is_dir(), branch, ..planned })
            });
            let checkouts: Vec<_> = found.collect();
            let slug = slug.clone();
            self.until_decided(None, &Actor::Grid, move |txn, facts| txn.restore(&slug, &checkouts, facts))
        };
        for group in slugs.chunks(CARDS_AT_ONCE) {
            try_join_all(group.iter().map(restore)).await?;
        }
        Ok(())
    }
}
