//! Requests that look after the cards' worktrees.

use std::{collections::HashSet, path::Path, sync::Arc};

use grid_api::*;
use grid_core::{Actor, Checkout, Refusal, Repo, Slug, text::name_some};

use super::Handle;
use crate::daemon::Daemon;

impl Daemon {
    /// Every worktree in a folder of Grid's that is named after a card.
    async fn worktrees(&self, only_orphans: bool) -> Result<Vec<(WorktreeView, Repo)>, Refusal> {
        let (workspace, usual, mut found, mut seen) =
            (self.store.projects.get(), self.home.worktrees(), Vec::new(), HashSet::new());
        let repos: Vec<_> = workspace
            .projects
            .iter()
            .flat_map(|project| project.repos.iter().map(move |repo| (project, repo)))
            .collect();
        for (project, repo) in repos {
            let settings = self.store.projects.settings(Some(project));
            for (path, branch) in grid_git::worktrees_of(&repo.path).await.unwrap_or_default() {
                let Some(slug) =
                    path.file_name().and_then(|name| name.to_str()?.split('.').next()?.parse::<Slug>().ok())
                else {
                    continue;
                };
                let card = self.card(&slug).ok();
                let is_its_own =
                    |checkout: &Checkout| checkout.path == path || grid_git::reviewers_copy(checkout) == path;
                let orphaned = !card.as_ref().is_some_and(|card| card.checkouts.iter().any(is_its_own));
                let is_grids = [&usual, settings.worktrees_in(&usual)].contains(&path.parent().unwrap_or(&path));
                let is_wanted = if orphaned { is_grids } else { !only_orphans };
                if is_wanted && path.is_dir() && seen.insert(path.clone()) {
                    let (bytes, stage) =
                        (tokio::task::block_in_place(|| grid_git::size_of(&path)), card.map(|card| card.stage));
                    found.push((
                        WorktreeView {
                            path,
                            card: slug,
                            repo: repo.path.clone(),
                            branch,
                            stage,
                            bytes,
                            orphaned,
                            kept: None,
                        },
                        repo.clone(),
                    ));
                }
            }
        }
        found.sort_by(|(a, _), (b, _)| a.card.cmp(&b.card));
        Ok(found)
    }
}

impl Handle for ListWorktrees {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<WorktreeList, Refusal> {
        Ok(WorktreeList { worktrees: daemon.worktrees(false).await?.into_iter().map(|(view, _)| view).collect() })
    }
}

impl Handle for CollectWorktrees {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<WorktreeList, Refusal> {
        actor.must_manage("remove worktrees")?;
        let mut worktrees = Vec::new();
        for (view, repo) in daemon.worktrees(true).await? {
            let checkout = Checkout {
                path: view.path.clone(),
                ready: true,
                ..Checkout::planned(&view.card, &repo, 0, Path::new(""))
            };
            let kept = match daemon.repositories.remove_orphan(&view.card, &checkout, self.force).await {
                Ok(files) => (!files.is_empty()).then(|| format!("it has uncommitted work: {}", name_some(&files))),
                Err(refusal) => Some(refusal.message),
            };
            worktrees.push(WorktreeView { kept, ..view });
        }
        Ok(WorktreeList { worktrees })
    }
}
