//! What leaves the machine and what comes back: fetching and pushing.

use std::{path::Path, time::Duration};

use grid_core::{
    Checkout, DeliveryMode, Landed, Outcome, Refusal, Slug, Step,
    delivery::{Part, receipt::NOTES_REF},
};

use crate::{Repositories, landing::timeout, program::Git, receipts::Witness, snapshot::base_tips};

impl Repositories {
    async fn exchange(&self, card: &Slug, checkout: &Checkout, args: &[&str], timeout: Duration) -> Result<(), String> {
        let _turn = self.remotes.take(&checkout.repo).await;
        Git::at(&checkout.repo)
            .with_credentials()
            .within(timeout)
            .run_supervised(&self.launcher, args, &self.log(card, "remote"))
            .await
    }

    pub(crate) async fn fetch_branch(
        &self,
        card: &Slug,
        checkout: &Checkout,
        branch: &str,
        timeout: Duration,
    ) -> Result<(), String> {
        let Some(remote) = checkout.remote_in_use() else { return Ok(()) };
        let spec = format!("+refs/heads/{branch}:refs/remotes/{remote}/{branch}");
        match self
            .exchange(
                card,
                checkout,
                &["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote, &spec],
                timeout,
            )
            .await
        {
            Err(said) if said.contains("couldn't find remote ref") => Ok(()),
            fetched => fetched,
        }
    }

    /// Brings in the base, if the checkout's mode uses a remote.
    pub async fn fetch(&self, card: &Slug, checkout: &Checkout, timeout: Duration) -> Result<(), Refusal> {
        self.fetch_branch(card, checkout, &checkout.base, timeout).await.map_err(|said| {
            let fix = format!("make `git fetch` work in {} without a prompt", checkout.repo.display());
            Refusal::of_step(Step::Push, &format!("the remote could not be fetched: {said}"), fix, None)
        })
    }

    pub async fn push(&self, witness: &Witness, checkout: &Checkout, part: &Part) -> Result<Outcome, Refusal> {
        let (Checkout { repo, base, branch, .. }, card, timeout) =
            (checkout, &witness.state.card.slug, timeout(&witness.state));
        let (git, remote) = (Git::at(repo), checkout.remote.as_deref().unwrap_or("origin"));
        let (commit, target) = part.landed.as_ref().map_or((&part.head.commit, branch), |landed| (landed, base));
        let sent = part.released().unwrap_or(commit);
        let spec = format!("{}:refs/heads/{target}", sent.0);
        // Only what Grid itself last pushed may be replaced, as it must be after an amend.
        let lease = part
            .pushed
            .as_ref()
            .filter(|_| part.landed.is_none())
            .map(|last| format!("--force-with-lease=refs/heads/{target}:{}", last.0));
        let mut pushed = self.exchange(card, checkout, &["push", "--quiet", "--", remote, &spec], timeout).await;
        if let (Err(_), Some(lease)) = (&pushed, &lease) {
            pushed = self.exchange(card, checkout, &["push", "--quiet", lease, "--", remote, &spec], timeout).await;
        }
        if let Err(said) = pushed {
            let _ = self.fetch_branch(card, checkout, target, timeout).await;
            // Another card of the batch, or an attempt before a crash, may have pushed it and more.
            if part.landed.is_none()
                || !git.is_ancestor(&commit.0, &format!("refs/remotes/{remote}/{target}")).await.unwrap_or(false)
            {
                let fix = match part.landed {
                    Some(_) => format!(
                        "if {remote} has moved, pull and push {base} yourself; if {base} is protected, use the mode pr. Then grid card land {card}"
                    ),
                    None => format!(
                        "mend what the remote names, or take in others' commits with grid card sync {card}; then grid card land {card}"
                    ),
                };
                return Err(Refusal::of_step(Step::Push, &said, fix, Some(&self.log(card, "remote"))));
            }
        }
        let mut landed = None;
        if part.mode == DeliveryMode::Branch {
            self.leave_receipt(witness, part, std::slice::from_ref(commit), None).await?;
            let (base, from, work) =
                (format!("{remote}/{branch}"), base_tips(checkout).await?.1, part.head.tree.clone());
            landed = Some(Landed { repo: repo.clone(), base, commit: commit.clone(), from, work });
        }
        if part.mode != DeliveryMode::Pr {
            self.push_receipts(card, checkout, timeout).await.map_err(|said| {
                Refusal::of_step(
                    Step::Push,
                    &format!("the work is pushed, and its receipt is not: {said}"),
                    format!("let {remote} take {NOTES_REF}, then grid card land {card}"),
                    None,
                )
            })?;
        }
        Ok(Outcome::Pushed { repo: repo.clone(), commit: commit.clone(), landed })
    }

    pub(crate) async fn push_receipts(
        &self,
        card: &Slug,
        checkout: &Checkout,
        timeout: Duration,
    ) -> Result<(), String> {
        const THEIRS: &str = "refs/notes/grid-fetched";
        let (remote, _turn) =
            (checkout.remote.as_deref().unwrap_or("origin"), self.notes.take(Path::new(NOTES_REF)).await);
        let push = ["push", "--quiet", "--no-verify", "--", remote, NOTES_REF];
        if self.exchange(card, checkout, &push, timeout).await.is_ok() {
            return Ok(());
        }
        // Somebody else has pushed receipts.
        self.exchange(
            card,
            checkout,
            &["fetch", "--quiet", "--no-tags", "--", remote, &format!("+{NOTES_REF}:{THEIRS}")],
            timeout,
        )
        .await?;
        let git = Git::at(&checkout.repo).by_grid();
        git.read(["notes", "--ref", NOTES_REF, "merge", "--quiet", "--strategy=ours", THEIRS])
            .await
            .map_err(|refusal| refusal.message)?;
        self.exchange(card, checkout, &push, timeout).await
    }
}
