//! Scratch copies of a card's work, set up like its worktrees: one for its reviewer, and one for each run of a proof.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use grid_agents::{Ended, Environment, Launch, tail};
use grid_core::{
    Card, Checkout, Refusal, Slug, Snapshot,
    config::DEFAULT_TIMEOUT_SECONDS,
    review::{Trial, TrialResult, Tried},
};

use crate::{Repositories, config};

/// The reviewer works here, so that nothing it does can reach the branch.
pub fn reviewers_copy(checkout: &Checkout) -> PathBuf {
    checkout.path.with_added_extension("review")
}

impl Repositories {
    async fn make_copy(&self, card: &Slug, snapshot: &Snapshot, path: &Path, log: &Path) -> Result<(), Refusal> {
        let repo = &snapshot.repo;
        self.remove_worktree(repo, path).await?;
        self.add_worktree(card, repo, path, &["--detach"], &snapshot.commit.0).await?;
        self.set_up(card, repo, path, &config(repo)?, log).await
    }

    pub async fn make_reviewers_copies(&self, card: &Card) -> Result<(), Refusal> {
        for (checkout, snapshot) in card.checkouts.iter().zip(&card.handed_in) {
            self.make_copy(&card.slug, snapshot, &reviewers_copy(checkout), &self.log(&card.slug, "review-setup"))
                .await?;
        }
        Ok(())
    }

    pub async fn remove_reviewers_copies(&self, card: &Card) -> Result<(), Refusal> {
        for checkout in &card.checkouts {
            self.remove_worktree(&checkout.repo, &reviewers_copy(checkout)).await?;
        }
        Ok(())
    }

    /// Returns none if `stop` came first. An error means that the proof shows nothing.
    pub async fn run_proof(
        &self,
        card: &Slug,
        command: &str,
        trial: &Trial,
        temp: Option<PathBuf>,
        stop: impl Future<Output = ()>,
    ) -> Result<Option<TrialResult>, Refusal> {
        tokio::pin!(stop);
        let _slot = tokio::select! {
            slot = self.proofs.take(0) => slot,
            () = &mut stop => return Ok(None),
        };
        let (name, log) = (format!("{card}.proof-{}", trial.run), self.log(card, &format!("proof-{}", trial.run)));
        let copies: Vec<_> =
            trial.snapshots.iter().zip(0..).map(|(one, at)| (one, self.scratch.join(format!("{name}.{at}")))).collect();
        let run = async {
            for (snapshot, path) in &copies {
                self.make_copy(card, snapshot, path, &log).await?;
            }
            let Some((snapshot, cwd)) = copies.first() else { return Ok(None) };
            let env = Environment::ordinary().passing(&config(&snapshot.repo)?.env.pass);
            let mut site =
                self.site(card, &Vec::from_iter(copies.iter().map(|(one, path)| (&*one.repo, &**path)))).await?;
            site.sandbox.iter_mut().for_each(|sandbox| sandbox.write.extend(temp.clone()));
            let launch =
                Launch::shell(command, cwd, temp.into_iter().fold(env, |env, temp| env.with("TMPDIR", temp))).at(&site);
            Ok::<_, Refusal>(
                self.launcher.run_until(&launch, &log, Duration::from_secs(DEFAULT_TIMEOUT_SECONDS), stop).await,
            )
        };
        let ended = run.await;
        for (snapshot, path) in &copies {
            self.remove_worktree(&snapshot.repo, path).await?;
        }
        Ok(ended?.map(|ended| {
            let output = tail(&log, 6);
            let tried = if let Ended::Exited(status) = ended { Tried::of(status, &output) } else { Tried::Unusable };
            TrialResult { tried, evidence: format!("{ended}\n{output}").trim_end().into(), log: Some(log) }
        }))
    }
}
