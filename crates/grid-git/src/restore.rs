//! Putting a card's branches and worktrees back as the ledger has them. It is safe to repeat.

use grid_core::{Card, Checkout, Outcome, Refusal, ledger::Saved};

use crate::{Repositories, program::Git, snapshot::keep, worktree};

impl Repositories {
    pub async fn restore(&self, card: &Card, saved: &[Saved]) -> Result<Outcome, Refusal> {
        for Saved { checkout, head, snapshot } in saved {
            let (repo, branch) = (Git::at(&checkout.repo), format!("refs/heads/{}", checkout.branch));
            match repo.branch_tip(&checkout.branch).await? {
                // The worktree may have left its branch, and then no snapshot holds the branch's commits.
                Some(tip) => keep(&card.slug, &repo, &tip).await?,
                None => drop(repo.read(["update-ref", &branch, &head.0]).await?),
            }
            let is_there = card.checkouts.iter().any(|own| own.path == checkout.path && own.ready);
            self.make_worktree(&card.slug, &Checkout { ready: is_there, ..checkout.clone() }, false).await?;
            let Some((git, _)) = worktree::open(&checkout.repo, &checkout.path).await? else { continue };
            worktree::fill(&git, &snapshot.tree).await?;
            git.read(["update-ref", &branch, &head.0]).await?;
            git.read(["symbolic-ref", "HEAD", &branch]).await?;
            git.read(["reset", "--quiet"]).await?;
        }
        let checkouts = saved.iter().map(|saved| saved.checkout.clone()).collect();
        Ok(Outcome::Restored { work: self.work(&Card { checkouts, handed_in: Vec::new(), ..card.clone() }).await? })
    }
}
