//! Removing a closed card's worktrees and branches, once everything in them is kept under `refs/grid/`.

use std::process::Stdio;

use grid_agents::{Environment, Launch};
use grid_core::{Card, Checkout, ObjectId, Outcome, Refusal, Slug, Work};

use crate::{
    Repositories,
    landing::signs,
    program::{Git, split_nul},
    snapshot::keep,
    worktree,
};

impl Repositories {
    pub async fn clean_up(&self, card: &Card, discard: bool, keep_branch: bool) -> Result<Outcome, Refusal> {
        let work = self.work(card).await?;
        if !discard && work.iter().any(Work::is_unlanded) {
            return Ok(Outcome::WorkAppeared { work });
        }
        for (checkout, work) in card.checkouts.iter().zip(&work) {
            self.require_no_nested_work(&card.slug, checkout, work).await?;
        }
        for (checkout, work) in card.checkouts.iter().zip(&work) {
            let kept = if keep_branch { Some(self.fit_for_branch(&card.slug, work).await?) } else { None };
            self.remove_checkout(card, checkout, kept.as_ref()).await?;
        }
        self.clear_runners(&card.slug).await;
        Ok(Outcome::CleanedUp { saved: work.into_iter().map(|work| work.snapshot).collect() })
    }

    /// A snapshot is never signed, so where the repository signs, the branch gets a signed copy of it.
    async fn fit_for_branch(&self, card: &Slug, Work { head, snapshot, .. }: &Work) -> Result<ObjectId, Refusal> {
        let git = Git::at(&snapshot.repo);
        if *head == snapshot.commit || !signs(&git).await? {
            return Ok(snapshot.commit.clone());
        }
        self.signed_copy(
            card,
            &git.by_user().await?,
            crate::landing::LONGEST_SIGNING,
            &snapshot.commit,
            &Default::default(),
        )
        .await?
        .map_err(|said| {
            let message = format!("the uncommitted work cannot be kept on the branch: {said}");
            Refusal::contract(message, "make `git commit -S` work without a prompt, then try again")
        })
    }

    /// With `kept`, the branch stays, at that commit.
    async fn remove_checkout(&self, card: &Card, checkout: &Checkout, kept: Option<&ObjectId>) -> Result<(), Refusal> {
        let Checkout { repo, path, branch, .. } = checkout;
        let (git, name) = (Git::at(repo), format!("refs/heads/{branch}"));
        if let Some(tip) = git.branch_tip(branch).await? {
            // The worktree may have left its branch, and then the snapshot does not hold the branch's commits.
            keep(&card.slug, &git, &tip).await?;
        }
        if let Some(commit) = kept {
            git.read(["update-ref", &name, &commit.0]).await?;
        }
        // Beside it, because worktrees can be on another disk than the home.
        let doomed = path.with_file_name(format!(".{}.closed", card.slug));
        if doomed.exists() {
            self.remove_worktree(repo, &doomed).await?;
        }
        // A folder that is not this repository's worktree is somebody else's.
        if worktree::open(repo, path).await?.is_some() {
            // Renaming is one step, so a crash cannot leave half a worktree to be read as deleted files.
            std::fs::rename(path, &doomed).map_err(|error| Refusal::file(path, error))?;
            if let Err(left) = self.remove_worktree(repo, &doomed).await {
                tracing::warn!("{}", left.message);
            }
        }
        if !path.exists() {
            self.remove_worktree(repo, path).await?;
        }
        if kept.is_none() && self.checkout_of(repo, &name).await?.is_none() {
            git.read(["update-ref", "-d", &name]).await?;
        }
        Ok(())
    }

    /// A snapshot records only the commit id of a repository inside the worktree, so its own work would be lost.
    pub(crate) async fn require_no_nested_work(
        &self,
        card: &Slug,
        checkout: &Checkout,
        work: &Work,
    ) -> Result<(), Refusal> {
        let listing = Git::at(&checkout.repo).read(["ls-tree", "-r", "-d", "-z", &work.snapshot.tree.0]).await?;
        let links =
            split_nul(&listing).filter(|entry| entry.starts_with("160000")).filter_map(|entry| entry.split_once('\t'));
        let folders: Vec<_> = links.map(|(_, name)| checkout.path.join(name)).collect();
        for folder in folders.iter().filter(|folder| folder.read_dir().is_ok_and(|mut files| files.next().is_some())) {
            if !folder.join(".git").exists() {
                return Err(Refusal::contract(
                    format!("git takes {} for a submodule, so the files in it are nowhere else", folder.display()),
                    "run `git rm --cached` on that folder, or move it out of the worktree, then close the card again",
                ));
            }
            // git follows that repository's own settings, which can name programs.
            let script = "git rev-list -1 HEAD --branches --not --remotes && git -c core.fsmonitor=false status --porcelain --untracked-files=normal --ignore-submodules=none";
            let site = self.site(card, &[(&checkout.repo, &checkout.path)]).await?;
            let launch = Launch::shell(script, folder, Environment::ordinary()).at(&site);
            if !self.launcher.output(&launch, Stdio::null()).await.is_ok_and(|unsaved| unsaved.is_empty()) {
                return Err(Refusal::contract(
                    format!("{} is a repository of its own, with work that is nowhere else", folder.display()),
                    "push that work, or move the folder out of the worktree, then close the card again",
                ));
            }
        }
        Ok(())
    }
}
