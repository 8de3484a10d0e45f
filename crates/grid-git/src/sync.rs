//! Merging the base, and others' commits, into a card's worktree.

use grid_core::{Outcome, Refusal, State, text::name_some};

use crate::{
    Making, Repositories,
    landing::timeout,
    snapshot::{base_tips, changed, read_work},
    worktree,
};

impl Repositories {
    /// Merges the base, and others' commits on the pushed branch, into each worktree. A conflict is left to resolve.
    pub async fn sync(&self, state: &State) -> Result<Outcome, Refusal> {
        let merged = self.merge_in(state).await;
        // An agent that asked for this must see the merge, or its conflict.
        for checkout in &state.card.checkouts {
            let Some((git, git_dir)) = worktree::open(&checkout.repo, &checkout.path).await? else { continue };
            if let Some(mirror) = Some(crate::mirror::Mirror::of_agents(&git_dir)).filter(|mirror| mirror.exists()) {
                mirror.hand_out(&git).await?;
            }
        }
        merged
    }

    async fn merge_in(&self, state: &State) -> Result<Outcome, Refusal> {
        let card = &state.card;
        for checkout in &card.checkouts {
            let Some((git, _)) = worktree::open(&checkout.repo, &checkout.path).await? else { continue };
            self.fetch(&card.slug, checkout, timeout(state)).await?;
            let _ = self.fetch_branch(&card.slug, checkout, &checkout.branch, timeout(state)).await;
            let last_pushed = card
                .delivery
                .iter()
                .flat_map(|delivery| &delivery.parts)
                .find(|part| *part.repo() == checkout.repo)
                .and_then(|part| part.pushed.clone());
            let theirs = match checkout.remote_in_use() {
                Some(remote) => git.tip(&format!("refs/remotes/{remote}/{}", checkout.branch)).await?,
                None => None,
            };
            let sources = theirs.filter(|tip| Some(tip) != last_pushed.as_ref()).map(|tip| (tip, &checkout.branch));
            for (source, name) in sources.into_iter().chain([(base_tips(checkout).await?.1, &checkout.base)]) {
                if git.is_ancestor(&source.0, "HEAD").await? {
                    continue;
                }
                // Committing now would take an earlier merge's conflict markers for their resolution.
                let unresolved = changed(&git, &["--diff-filter=U"]).await?;
                if !unresolved.is_empty() {
                    return Err(Refusal::contract(
                        format!("an earlier merge still conflicts in {}", name_some(&unresolved)),
                        format!("resolve it in {}, and commit", checkout.path.display()),
                    ));
                }
                // This also keeps a snapshot of the work as it was.
                if !read_work(card, checkout).await?.uncommitted.is_empty() {
                    self.commit_all(checkout, &Making::of(state, checkout).await?).await?;
                }
                let (git, message) = (
                    git.clone().by_user().await?.within(timeout(state)),
                    format!("Merge {name} into {}", checkout.branch),
                );
                let args = ["merge", "--quiet", "--ff", "--no-overwrite-ignore", "-m", &message, &source.0];
                if let Err(said) = git.run_supervised(&self.launcher, args, &self.log(&card.slug, "sync")).await {
                    let conflicts = changed(&git, &["--diff-filter=U"]).await?;
                    let cause =
                        if conflicts.is_empty() { said } else { format!("it conflicts in {}", name_some(&conflicts)) };
                    return Err(Refusal::contract(
                        format!("{name} is not merged in yet: {cause}"),
                        format!("resolve it in {}, and commit", checkout.path.display()),
                    ));
                }
            }
        }
        Ok(Outcome::Synced)
    }
}
