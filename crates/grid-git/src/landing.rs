//! The git side of a landing: commit, build the merge, and move the base without harming the user's checkout.

use std::path::{Path, PathBuf};

use grid_agents::tail;
use grid_core::{Candidate, Card, Checkout, Detail, Landed, ObjectId, Outcome, Refusal, Slug, Step, Work};

use crate::{Repositories, program::Git, snapshot::read_work, worktree};

pub(crate) fn failed(step: Step, cause: &str, fix: String, log: Option<&Path>) -> Refusal {
    Refusal::contract(format!("the {step} step failed: {}", cause.trim_end()), fix)
        .with(Detail::Step { step, log: log.map(PathBuf::from) })
}

impl Repositories {
    /// Commits what the card left uncommitted, and makes a merge commit that no branch points to yet.
    pub async fn merge(&self, card: &Card) -> Result<Outcome, Refusal> {
        let (mut all, mut candidates) = (Vec::new(), Vec::new());
        for checkout in &card.checkouts {
            // The core refuses such work, so there is no point in committing or merging it.
            let may_land = |work: &Work| work.is_unlanded() && work.is_as_reviewed() && work.merged.is_some();
            let (mut work, is_dirty) = read_work(card, checkout).await?;
            if is_dirty && may_land(&work) {
                self.commit(card, checkout).await?;
                // A hook may have changed it.
                work = read_work(card, checkout).await?.0;
            }
            if let Some(tree) = work.merged.clone().filter(|_| may_land(&work)) {
                let commit = self.merge_commit(card, checkout, &work, &tree).await?;
                let (repo, base, base_tip) = (checkout.repo.clone(), checkout.base.clone(), work.base_tip.clone());
                candidates.push(Candidate { repo, base, base_tip, commit, tree });
            }
            all.push(work);
        }
        Ok(Outcome::Merged { work: all, candidates })
    }

    async fn commit(&self, card: &Card, checkout: &Checkout) -> Result<(), Refusal> {
        let Some((git, _)) = worktree::open(&checkout.repo, &checkout.path).await? else { return Ok(()) };
        let (git, log, slug) = (git.by_user().await?, self.log(&card.slug, "commit"), &card.slug);
        git.read(["add", "--all"]).await?;
        let args = ["commit", "--quiet", "--cleanup=whitespace", "-m", &card.title];
        git.run_supervised(&self.launcher, args, &log).await.map_err(|said| {
            let fix = format!("mend what the hook or signing program names, then grid card land {slug}");
            failed(Step::Commit, &said, fix, Some(&log))
        })
    }

    async fn merge_commit(
        &self,
        card: &Card,
        checkout: &Checkout,
        work: &Work,
        tree: &ObjectId,
    ) -> Result<ObjectId, Refusal> {
        let (git, slug) = (Git::at(&checkout.repo).by_user().await?, &card.slug);
        let message = format!("Merge {}: {}", checkout.branch, card.title);
        let args = ["commit-tree", "-p", &work.base_tip.0, "-p", &work.snapshot.commit.0, "-m", &message, &tree.0];
        // `commit-tree` does not read this setting itself.
        if git.ask(["config", "--type=bool", "commit.gpgsign"]).await?.stdout.trim() != "true" {
            return git.read(args).await.map(ObjectId);
        }
        let log = self.log(slug, "sign");
        git.run_supervised(&self.launcher, args.into_iter().chain(["-S"]), &log).await.map_err(|said| {
            let fix = format!("make `git commit -S` work without a prompt, then grid card land {slug}");
            failed(Step::Commit, &format!("signing the merge: {said}"), fix, Some(&log))
        })?;
        Ok(ObjectId(tail(&log, 1)))
    }

    /// Moves the base to the candidate, if the base is still the commit that the candidate was made from.
    pub async fn move_base(&self, card: &Slug, candidate: &Candidate) -> Result<Outcome, Refusal> {
        let Candidate { repo, base, base_tip, commit, .. } = candidate;
        let (git, name, log) = (Git::at(repo), format!("refs/heads/{base}"), self.log(card, "land"));
        let mut said = Ok(());
        if git.branch_tip(base).await?.as_ref() == Some(base_tip) {
            said = match self.checkout_of(repo, &name).await? {
                // Moving the ref alone would leave the reverse of the change staged there.
                Some(checkout) => {
                    let git = Git::at(&checkout).configured(&format!("branch.{base}.mergeoptions="));
                    let args = ["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", &commit.0];
                    git.run_supervised(&self.launcher, args, &log).await
                }
                None => {
                    let args = ["update-ref", "-m", "grid: land", &name, &commit.0, &base_tip.0];
                    git.run_supervised(&self.launcher, args, &log).await
                }
            };
        }
        // The repository has the last word, which also makes this safe to repeat after a crash.
        if git.is_ancestor(&commit.0, &name).await? {
            return Ok(Outcome::Landed(Landed { repo: repo.clone(), base: base.clone(), commit: commit.clone() }));
        }
        match said {
            Err(said) if git.branch_tip(base).await?.as_ref() == Some(base_tip) => {
                let fix =
                    format!("commit or move aside what is in the way in your checkout, then grid card land {card}");
                Err(failed(Step::Land, &format!("{base} was left as it is: {said}"), fix, Some(&log)))
            }
            _ => Ok(Outcome::BaseMoved { commit: commit.clone() }),
        }
    }

    /// The worktree that has this branch checked out.
    pub(crate) async fn checkout_of(&self, repo: &Path, branch_ref: &str) -> Result<Option<PathBuf>, Refusal> {
        let _turn = self.worktree_lists.take(repo).await;
        let listing = Git::at(repo).read(["worktree", "list", "--porcelain", "-z"]).await?;
        let holds = |record: &&str| record.split('\0').any(|line| line.strip_prefix("branch ") == Some(branch_ref));
        let path = |record: &str| record.split('\0').next()?.strip_prefix("worktree ").map(PathBuf::from);
        Ok(listing.split("\0\0").filter(holds).filter_map(path).find(|path| path.is_dir()))
    }
}
