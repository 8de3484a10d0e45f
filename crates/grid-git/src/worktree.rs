//! Making a worktree and setting it up. Each step is safe to repeat.

use std::{
    ffi::OsString,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    time::Duration,
};

use grid_agents::{Environment, Launch, tail};
use grid_core::{Checkout, ObjectId, Refusal, Slug, config::Config};

use crate::{
    Repositories, config,
    mirror::{Mirror, wary},
    program::Git,
    project::require_ignored,
    snapshot::base_ref,
};

const MOST_REMOVALS: usize = 100;
const FETCH_TIMEOUT: Duration = Duration::from_secs(60);
const SETUP_TIMEOUT: Duration = Duration::from_secs(1800);

/// The worktree at `path`, if it is there and is this repository's, with what a sandboxed agent has committed.
pub(crate) async fn open(repo: &Path, path: &Path) -> Result<Option<(Git, PathBuf)>, Refusal> {
    let Some(git_dir) = Git::at(repo).git_dir_of(path).await?.filter(|_| path.is_dir()) else { return Ok(None) };
    let git = wary(Git::in_worktree(path, &git_dir), &git_dir);
    // The files are the work, so a git directory that its agent has broken must not hide them.
    let _ =
        Mirror::of_agents(&git_dir).take_in(&git).await.inspect_err(|refusal| tracing::warn!("{}", refusal.message));
    Ok(Some((git, git_dir)))
}

/// Makes the worktree's files exactly these. Tracking every file first is what has the others removed.
pub(crate) async fn fill(git: &Git, tree: &ObjectId) -> Result<(), Refusal> {
    git.read(["add", "--all", "--sparse"]).await?;
    git.read(["read-tree", "--reset", "-u", &tree.0]).await.map(drop)
}

/// Each worktree of a repository, with the ref that it has checked out.
pub(crate) async fn list(repo: &Path) -> Result<Vec<(PathBuf, Option<String>)>, Refusal> {
    let listing = Git::at(repo).read(["worktree", "list", "--porcelain", "-z"]).await?;
    let field =
        |record: &str, name: &str| record.split('\0').find_map(|line| line.strip_prefix(name)).map(String::from);
    Ok(listing
        .split("\0\0")
        .filter_map(|record| Some((field(record, "worktree ")?.into(), field(record, "branch "))))
        .collect())
}

impl Repositories {
    /// Makes the card's worktree, or with `catch_up` moves one that holds no work to its base's tip.
    pub async fn make_worktree(&self, card: &Slug, checkout: &Checkout, catch_up: bool) -> Result<(), Refusal> {
        let Checkout { repo, path, branch, .. } = checkout;
        // Work can start from the base as it was last seen, so being offline stops nothing here.
        let _ = self
            .fetch(card, checkout, FETCH_TIMEOUT)
            .await
            .inspect_err(|refusal| tracing::warn!("{card}: {}", refusal.message));
        let base = base_ref(checkout).await;
        // git locks a worktree while it fills it, and writes the index last.
        let is_whole = |git_dir: &Path| git_dir.join("index").exists() || !git_dir.join("locked").exists();
        let is_new = match open(repo, path).await? {
            Some((git, git_dir)) if is_whole(&git_dir) => catch_up && self.catch_up(card, &git, &base).await?,
            found => {
                if found.is_some() || !path.exists() {
                    self.remove_worktree(repo, path).await?;
                }
                match Git::at(repo).branch_tip(branch).await? {
                    Some(_) => self.add_worktree(card, repo, path, &[], branch).await?,
                    None => self.add_worktree(card, repo, path, &["--no-track", "-b", branch], &base).await?,
                }
                true
            }
        };
        if is_new || !checkout.ready {
            self.set_up(card, repo, path, &config(repo)?, &self.log(card, "setup")).await?;
        }
        Ok(())
    }

    async fn catch_up(&self, card: &Slug, git: &Git, base: &str) -> Result<bool, Refusal> {
        let counts = git.read(["rev-list", "--left-right", "--count", &format!("HEAD...{base}")]).await?;
        if !counts.starts_with("0\t")
            || counts == "0\t0"
            || !git.read(["status", "--porcelain", "--untracked-files=normal"]).await?.is_empty()
        {
            return Ok(false);
        }
        let args = ["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", base];
        Ok(git.run_supervised(&self.launcher, args, &self.log(card, "worktree")).await.is_ok())
    }

    pub(crate) async fn add_worktree(
        &self,
        card: &Slug,
        repo: &Path,
        path: &Path,
        options: &[&str],
        start: &str,
    ) -> Result<(), Refusal> {
        let words = ["worktree", "add", "--quiet"].iter().chain(options).map(OsString::from);
        let args: Vec<_> = words.chain([path.into(), start.into()]).collect();
        // git reads every worktree's folder as it adds one, and fails on one that is half written.
        let _turn = self.worktree_lists.take(repo).await;
        // A hook would run, unconfined, whatever a card has put in the files.
        let is_cards = !options.contains(&"-b") && self.site(card, &[]).await?.sandbox.is_some();
        if is_cards { Git::at(repo).configured("core.hooksPath=/dev/null") } else { Git::at(repo) }
            .run_supervised(&self.launcher, args, &self.log(card, "worktree"))
            .await
            .map_err(|said| Refusal::contract(format!("the worktree could not be made: {said}"), "mend what git names"))
    }

    /// Deletes a worktree outright. `git worktree prune` is avoided: it also forgets the user's unmounted ones.
    pub(crate) async fn remove_worktree(&self, repo: &Path, path: &Path) -> Result<(), Refusal> {
        let git_dir = Git::at(repo).git_dir_of(path).await?;
        remove_folder(path).await?;
        let _turn = self.worktree_lists.take(repo).await;
        match git_dir {
            Some(git_dir) => remove_folder(&git_dir).await,
            None => Ok(()),
        }
    }

    pub(crate) async fn set_up(
        &self,
        card: &Slug,
        repo: &Path,
        path: &Path,
        config: &Config,
        log: &Path,
    ) -> Result<(), Refusal> {
        for name in &config.worktree.copy {
            let (from, to) = (repo.join(&name.0), path.join(&name.0));
            if !from.exists() || to.symlink_metadata().is_ok() {
                continue;
            }
            let Some((git, _)) = open(repo, path).await? else { continue };
            // This also refuses a path that leads through a link, and so out of the worktree.
            require_ignored(&git, name, from.is_dir()).await?;
            to.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| Refusal::file(&to, error))?;
            let argv = ["cp".into(), "-RHp".into(), from.into_os_string(), to.into_os_string()];
            self.set_up_step("copying its files", &Launch::new(argv, path, Environment::ordinary()), log).await?;
        }
        let Some(command) = &config.worktree.setup else { return Ok(()) };
        let launch = Launch::shell(command, path, Environment::ordinary().passing(&config.env.pass))
            .at(&self.site_of_setup(card, repo, path).await?);
        self.set_up_step(&format!("`{command}`"), &launch, log).await
    }

    pub(crate) async fn set_up_step(&self, what: &str, launch: &Launch, log: &Path) -> Result<(), Refusal> {
        let ended = self.launcher.run(launch, log, SETUP_TIMEOUT).await;
        if ended.is_success() {
            return Ok(());
        }
        Err(Refusal::contract(
            format!("the worktree's set-up failed: {what} {ended}\n{}", tail(log, 20)).trim_end(),
            format!("read {} and correct [worktree] in grid.toml", log.display()),
        ))
    }
}

/// Whoever is reading the card's work, as an open board does, may put a scratch file there as the folder goes.
async fn remove_folder(path: &Path) -> Result<(), Refusal> {
    let mut removed = tokio::fs::remove_dir_all(path).await;
    for _ in 0..MOST_REMOVALS {
        if removed.as_ref().is_err_and(|error| error.kind() == ErrorKind::DirectoryNotEmpty) {
            removed = tokio::fs::remove_dir_all(path).await;
        }
    }
    match removed {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Refusal::file(path, error)),
        _ => Ok(()),
    }
}
