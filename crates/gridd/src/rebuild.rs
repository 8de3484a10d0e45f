//! Brings the database up to date with the card files at a start, or fills a new one from them.

use std::collections::{HashMap, HashSet};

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
        let mut repos: HashMap<&str, Vec<(_, HashSet<String>)>> = HashMap::new();
        for project in &workspace.projects {
            for repo in &project.repos {
                let branches = grid_git::branches_of_cards(&repo.path).await.unwrap_or_default();
                let repo = grid_git::startable(repo).await.unwrap_or_else(|_| repo.clone());
                repos.entry(&project.name).or_default().push((repo, branches));
            }
        }
        let restore = |slug: &Slug| {
            let in_project = repos.get(slug.project.as_str()).into_iter().flatten().enumerate();
            let started = in_project.filter(|(_, (_, branches))| branches.contains(&slug.branch()));
            let planned =
                started.map(|(position, (repo, _))| Checkout::planned(slug, repo, position, &self.home.worktrees()));
            let checkouts: Vec<_> = planned.map(|found| Checkout { ready: found.path.is_dir(), ..found }).collect();
            let slug = slug.clone();
            self.until_decided(None, &Actor::Grid, move |txn, facts| txn.restore(&slug, &checkouts, facts))
        };
        for group in slugs.chunks(CARDS_AT_ONCE) {
            try_join_all(group.iter().map(restore)).await?;
        }
        Ok(())
    }
}
