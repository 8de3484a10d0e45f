//! Requests for a card's files, logs and images.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use grid_api::*;
use grid_core::{Actor, Refusal, State};
use grid_git::Blob;

use super::Handle;
use crate::{daemon::Daemon, pages::page_of_log};

impl Daemon {
    /// Each repository with its tree: the work as it stands, or as it landed, or as it was discarded, or the base.
    async fn trees_to_read(&self, state: &State, diff: Option<&str>) -> Result<Vec<(PathBuf, String)>, Refusal> {
        let card = &state.card;
        let saved = state.ledger.last().map_or(&[][..], |entry| &entry.saved);
        Ok(if let Some(id) = diff {
            let ranges = self.repositories.known_diff(&card.slug, id)?.ranges;
            ranges.into_iter().map(|range| (range.to.repo, range.to.tree.0)).collect()
        } else if !card.checkouts.is_empty() {
            let trees = self.repositories.trees(card).await?;
            card.checkouts.iter().zip(trees).map(|(checkout, tree)| (checkout.repo.clone(), tree.0)).collect()
        } else if !card.landed.is_empty() {
            card.landed.iter().map(|landed| (landed.repo.clone(), landed.commit.0.clone())).collect()
        } else if !saved.is_empty() {
            saved.iter().map(|saved| (saved.snapshot.repo.clone(), saved.snapshot.tree.0.clone())).collect()
        } else {
            let repos = self.board(|board| board.project(&state.project))?.repos;
            repos
                .into_iter()
                .map(|repo| (repo.path, format!("refs/heads/{}", card.base.as_ref().unwrap_or(&repo.base))))
                .collect()
        })
    }
}

impl Handle for ReadFile {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<FilePage, Refusal> {
        let state = daemon.state(&daemon.card(self.card)?.slug)?;
        let (trees, checkouts) =
            (daemon.trees_to_read(&state, self.diff.as_deref()).await?, daemon.checkouts_ever(&state));
        let typed = Path::new(self.path.strip_prefix("./").unwrap_or(&self.path));
        for (repo, tree) in &trees {
            let worktrees = checkouts.iter().filter(|own| own.repo == *repo).map(|own| own.path.as_path());
            let by_name = repo.file_name().filter(|_| trees.len() > 1).map(Path::new);
            let roots = Vec::from_iter(worktrees.chain([repo.as_path(), Path::new("")]).chain(by_name));
            for path in roots.iter().filter_map(|root| typed.strip_prefix(root).ok()) {
                let content = match grid_git::look_up(repo, tree, path).await? {
                    Some(Blob::Text(text)) => Content::Text { text },
                    Some(Blob::Opaque(bytes)) => Content::Opaque { bytes },
                    Some(Blob::Folder(names)) => Content::Folder { names },
                    None => continue,
                };
                let repos = trees.iter().map(|(repo, _)| repo.clone()).collect();
                return Ok(FilePage { repo: repo.clone(), path: path.display().to_string(), repos, content });
            }
        }
        Err(match trees.is_empty() {
            true => Refusal::not_found(format!("{} has no repository", state.project.name), "run grid init in one"),
            false => Refusal::not_found(
                format!("{} has no file {}", state.card.slug, self.path),
                "name a file of the card's own work that git does not ignore",
            ),
        })
    }
}

impl Handle for ReadLog {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<TextPage, Refusal> {
        let (slug, name) = (daemon.card(self.card)?.slug, self.name);
        let path = daemon.repositories.logs_of(&slug).join(&name);
        if name.contains('/') || !name.ends_with(".log") || !path.symlink_metadata().is_ok_and(|log| log.is_file()) {
            return Err(Refusal::not_found(
                format!("{slug} has no log {name}"),
                "give the name of a log that the card shows",
            ));
        }
        page_of_log(&path, self.from, false)
    }
}

impl Handle for Attach {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Attached, Refusal> {
        actor.must_manage("attach an image")?;
        let image = BASE64_STANDARD
            .decode(self.base64)
            .map_err(|error| Refusal::usage(format!("the image is not base64: {error}"), "encode the file's bytes"))?;
        let path = tokio::task::block_in_place(|| daemon.store.layout.attach(&image))?;
        Ok(Attached { markdown: format!("![image](<{}>)", path.display()), path })
    }
}

impl Handle for ShowAttachment {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<Image, Refusal> {
        let (media_type, image) = daemon.store.layout.attachment(&self.name)?;
        Ok(Image { media_type: media_type.into(), base64: BASE64_STANDARD.encode(image) })
    }
}
