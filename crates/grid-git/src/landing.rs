//! Committing a card's work, building the commits that land it, and moving the base without harming the user's checkout.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use grid_agents::tail;
use grid_core::{
    Checkout, ObjectId, Outcome, Refusal, Slug, State, Step,
    delivery::{Style, wording::is_conventional},
};

use crate::{Repositories, config, program::Git, snapshot::read_work, worktree};

/// Signing one commit holds up a whole repository's queue, so it gets less time than a hook.
pub(crate) const LONGEST_SIGNING: Duration = Duration::from_secs(60);

/// How one card's commits are to be made.
#[derive(Clone)]
pub struct Making {
    pub card: Slug,
    pub style: Style,
    pub message: String,
    pub timeout: Duration,
}

impl Making {
    /// For the commit of what the card left uncommitted.
    pub async fn of(state: &State, checkout: &Checkout) -> Result<Self, Refusal> {
        Ok(Self::saying(state, state.commit_message(follows_convention(checkout).await?)))
    }

    /// For the commit that lands it.
    pub async fn of_landing(state: &State, checkout: &Checkout) -> Result<Self, Refusal> {
        match state.settings.style {
            Style::Merge => Ok(Self::saying(state, format!("Merge {}: {}", checkout.branch, state.card.title))),
            Style::Squash | Style::Rebase => Self::of(state, checkout).await,
        }
    }

    fn saying(state: &State, message: String) -> Self {
        Self { card: state.card.slug.clone(), style: state.settings.style, message, timeout: timeout(state) }
    }
}

pub(crate) fn timeout(state: &State) -> Duration {
    Duration::from_secs(state.settings.git_timeout.0.into())
}

pub(crate) async fn follows_convention(checkout: &Checkout) -> Result<bool, Refusal> {
    let base = format!("refs/heads/{}", checkout.base);
    let subjects = Git::at(&checkout.repo)
        .read(["log", "-20", "--no-merges", "--no-show-signature", "--format=%s", &base, "--"])
        .await?;
    Ok(is_conventional(subjects.lines()))
}

pub(crate) async fn signs(git: &Git) -> Result<bool, Refusal> {
    Ok(git.ask(["config", "--type=bool", "commit.gpgsign"]).await?.stdout.trim() == "true")
}

impl Repositories {
    /// Fetches, then commits what the card left uncommitted, with the user's hooks.
    pub async fn commit(&self, state: &State) -> Result<Outcome, Refusal> {
        let (card, mut all, mut deploy) = (&state.card, Vec::new(), None);
        for checkout in &card.checkouts {
            self.fetch(&card.slug, checkout, timeout(state)).await?;
            let mut work = read_work(card, checkout).await?;
            // The core refuses any other work, so there is no point in committing it.
            if work.head != work.snapshot.commit && work.is_unlanded() && work.is_as_reviewed() && work.merged.is_some()
            {
                self.commit_all(checkout, &Making::of(state, checkout).await?).await?;
                // A hook may have changed it.
                work = read_work(card, checkout).await?;
            }
            // Only an agent that had no key leaves commits unsigned.
            let is_keyless = card.place.as_ref().is_some_and(|place| place.sandboxed || place.runner.is_some());
            if is_keyless
                && work.is_unlanded()
                && work.is_as_reviewed()
                && self.sign_branch(&card.slug, checkout, timeout(state)).await?
            {
                work = read_work(card, checkout).await?;
            }
            let own = config(&checkout.repo)?.deploy.filter(|_| work.is_unlanded());
            deploy = deploy.or(own.map(|own| (checkout.repo.clone(), own.command)));
            all.push(work);
        }
        Ok(Outcome::Committed { work: all, deploy })
    }

    pub(crate) async fn commit_all(
        &self,
        checkout: &Checkout,
        making @ Making { card, .. }: &Making,
    ) -> Result<(), Refusal> {
        let Some((git, git_dir)) = worktree::open(&checkout.repo, &checkout.path).await? else { return Ok(()) };
        git.read(["add", "--all", "--sparse"]).await?;
        let log = self.log(card, "commit");
        let Err(said) = self.commit_staged(checkout, &git, &git_dir, making).await? else { return Ok(()) };
        let (said, fix) = match signs(&git).await? && said.starts_with("git timed out") {
            true => {
                (format!("signing, or a hook, did not return: {said}"), "make `git commit -S` work without a prompt")
            }
            false => (said, "mend what the hook or signing program names"),
        };
        Err(Refusal::of_step(Step::Commit, &said, format!("{fix}, then grid card land {card}"), Some(&log)))
    }

    /// The commits that put `head` on top of `tip`, oldest first. The last has the tree `merged`.
    pub(crate) async fn build(
        &self,
        repo: &Path,
        making: &Making,
        [tip, head, merged]: [&ObjectId; 3],
    ) -> Result<Vec<ObjectId>, Refusal> {
        let git = Git::at(repo);
        // `commit-tree` does not read the setting itself.
        let (git, is_signed) = tokio::try_join!(git.clone().by_user(), signs(&git))?;
        let (mut commits, mut last_tree) = (Vec::<ObjectId>::new(), None);
        let signing = is_signed.then_some(making);
        if making.style == Style::Rebase {
            let own = git
                .read(["rev-list", "--reverse", "--first-parent", "--no-merges", &format!("{}..{}", tip.0, head.0)])
                .await?;
            for commit in own.lines().map(|id| ObjectId(id.into())) {
                // One that conflicts alone is folded into the next.
                let Some(tree) = crate::snapshot::merge(&git, tip, &commit).await?.0 else { continue };
                let about = git
                    .read(["log", "-1", "--no-show-signature", "--format=%an%x00%ae%x00%aI%x00%B", &commit.0])
                    .await?;
                let [name, email, date, message] = about.splitn(4, '\0').collect::<Vec<_>>()[..] else { continue };
                let git = git
                    .clone()
                    .with("GIT_AUTHOR_NAME", name)
                    .with("GIT_AUTHOR_EMAIL", email)
                    .with("GIT_AUTHOR_DATE", date);
                commits.push(self.commit_tree(&git, signing, &tree, &[commits.last().unwrap_or(tip)], message).await?);
                last_tree = Some(tree);
            }
        }
        if last_tree.as_ref() != Some(merged) {
            let parents = match making.style {
                Style::Merge => vec![tip, head],
                Style::Squash | Style::Rebase => vec![commits.last().unwrap_or(tip)],
            };
            commits.push(self.commit_tree(&git, signing, merged, &parents, &making.message).await?);
        }
        Ok(commits)
    }

    async fn commit_tree(
        &self,
        git: &Git,
        signing: Option<&Making>,
        tree: &ObjectId,
        parents: &[&ObjectId],
        message: &str,
    ) -> Result<ObjectId, Refusal> {
        let args: Vec<_> = ["commit-tree", "-m", message, &tree.0]
            .into_iter()
            .chain(parents.iter().flat_map(|parent| ["-p", &parent.0]))
            .collect();
        let Some(making) = signing else { return git.read(args).await.map(ObjectId) };
        let card = &making.card;
        self.commit_signed(card, git, making.timeout, args).await.map_err(|said| {
            let fix = format!("make `git commit -S` work without a prompt, then grid card land {card}");
            Refusal::of_step(Step::Commit, &said, fix, Some(&self.signing_log(card)))
        })
    }

    fn signing_log(&self, card: &Slug) -> PathBuf {
        self.log(card, "sign")
    }

    /// Runs a `commit-tree` with the user's signing program. On failure, returns what that said.
    pub(crate) async fn commit_signed(
        &self,
        card: &Slug,
        git: &Git,
        timeout: Duration,
        args: Vec<&str>,
    ) -> Result<ObjectId, String> {
        let (log, git) = (self.signing_log(card), git.clone().within(timeout.min(LONGEST_SIGNING)));
        let ran = git.run_supervised(&self.launcher, args.into_iter().chain(["-S"]), &log).await;
        ran.map(|()| ObjectId(tail(&log, 1))).map_err(|said| format!("signing: {said}"))
    }

    /// Moves the base from `from` to `to`. Returns false if somebody else has moved it.
    pub(crate) async fn move_base(
        &self,
        card: &Slug,
        Checkout { repo, base, .. }: &Checkout,
        from: &ObjectId,
        to: &ObjectId,
    ) -> Result<bool, Refusal> {
        let (git, name, log) = (Git::at(repo), format!("refs/heads/{base}"), self.log(card, "land"));
        let (checked_out, tip) = tokio::try_join!(self.checkout_of(repo, &name), git.branch_tip(base))?;
        if tip.as_ref() != Some(from) {
            return Ok(false);
        }
        let said = match checked_out {
            // Moving the ref alone would leave the reverse of the change staged there.
            Some(checkout) => {
                let git = Git::at(&checkout).configured(&format!("branch.{base}.mergeoptions="));
                let args = [
                    "merge",
                    "--quiet",
                    "--ff-only",
                    "--no-overwrite-ignore",
                    "--no-autostash",
                    "--no-verify-signatures",
                    &to.0,
                ];
                git.run_supervised(&self.launcher, args, &log).await
            }
            None => {
                git.run_supervised(&self.launcher, ["update-ref", "-m", "grid: land", &name, &to.0, &from.0], &log)
                    .await
            }
        };
        // The repository has the last word.
        let has_moved = git.is_ancestor(&to.0, &name).await?;
        match said {
            Err(said) if !has_moved && git.branch_tip(base).await?.as_ref() == Some(from) => {
                let fix =
                    format!("commit or move aside what is in the way in your checkout, then grid card land {card}");
                Err(Refusal::of_step(Step::Land, &format!("{base} was left as it is: {said}"), fix, Some(&log)))
            }
            _ => Ok(has_moved),
        }
    }

    /// The worktree that has this branch checked out.
    pub(crate) async fn checkout_of(&self, repo: &Path, branch_ref: &str) -> Result<Option<PathBuf>, Refusal> {
        let _turn = self.worktree_lists.take(repo).await;
        let listed =
            worktree::list(repo).await?.into_iter().filter(|(_, branch)| branch.as_deref() == Some(branch_ref));
        Ok(listed.map(|(path, _)| path).find(|path| path.is_dir()))
    }
}
