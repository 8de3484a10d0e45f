//! Running the project's checks and its deploy command, in worktrees that each repository keeps for them.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use grid_agents::{Ended, Environment, Launch, tail};
use grid_core::{
    CheckRun, ObjectId, Outcome, Refusal, Slug, Step,
    config::{Config, DEFAULT_TIMEOUT_SECONDS, Weight},
    place::Place,
};

use crate::{Repositories, away::Errand, config, program::Git, snapshot::changed, worktree};

const NO_WAIT: Duration = Duration::from_millis(20);

/// Why a merged result may not land.
pub(crate) struct Red {
    pub refusal: Refusal,
    /// False for a failed set-up, which says nothing about the work.
    pub is_a_check: bool,
}

impl From<Refusal> for Red {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, is_a_check: false }
    }
}

pub(crate) fn name_for(repo: &Path) -> String {
    let mut hasher = DefaultHasher::new();
    repo.hash(&mut hasher);
    format!("{:08x}", hasher.finish() as u32)
}

impl Repositories {
    /// A worktree at this commit, and set up. For checks, ignored files stay from last time, which is what keeps it warm.
    /// A deploy has its own and keeps nothing, or it could ship what a rejected card's check had built.
    async fn prepare(
        &self,
        step: Step,
        card: &Slug,
        repo: &Path,
        commit: &ObjectId,
        config: &Config,
    ) -> Result<PathBuf, Refusal> {
        let (name, cleaning) = if step == Step::Deploy { ("deploy", "-ffdqx") } else { ("queue", "-ffdq") };
        let path = self.scratch.join(format!("{name}-{}", name_for(repo)));
        let reuse = async {
            let (git, _) = worktree::open(repo, &path).await.ok()??;
            let git = git.configured("core.hooksPath=/dev/null");
            git.read(["checkout", "--quiet", "--force", "--detach", &commit.0])
                .await
                .and(git.read(["clean", cleaning]).await)
                .ok()
        };
        if reuse.await.is_none() {
            self.remove_worktree(repo, &path).await?;
            self.add_worktree(card, repo, &path, &["--detach"], &commit.0).await?;
        }
        // A copy from an earlier landing may be out of date.
        config.worktree.copy.iter().for_each(|name| drop(fs::remove_file(path.join(&name.0))));
        let log = self.log(card, "landing-setup");
        self.set_up(card, repo, &path, config, &log).await.map_err(|failed| {
            Refusal::of_step(
                Step::Tests,
                &format!("no check ran, because {}", failed.message),
                format!("{}, then grid card land {card}", failed.fix),
                Some(&log),
            )
        })?;
        Ok(path)
    }

    /// Checks `commit`, which is `card`'s work and perhaps others' on top of `from`. The caller has the repository's turn.
    pub(crate) async fn check(
        &self,
        card: &Slug,
        repo: &Path,
        base: &str,
        [from, commit, tree]: [&ObjectId; 3],
    ) -> Result<Vec<CheckRun>, Red> {
        let (config, git) = (config(repo)?, Git::at(repo).with("GIT_GLOB_PATHSPECS", "1"));
        let mut due = Vec::new();
        for (name, check) in &config.checks {
            let args: Vec<_> =
                [from.0.as_str(), &commit.0, "--"].into_iter().chain(check.paths.iter().map(String::as_str)).collect();
            if check.paths.is_empty() || !changed(&git, &args).await?.is_empty() {
                due.push((name, check));
            }
        }
        let mut runs = Vec::new();
        if due.is_empty() {
            return Ok(runs);
        }
        let worktree = self.prepare(Step::Tests, card, repo, commit, &config).await?;
        let env = Environment::ordinary().passing(&config.env.pass).with("GRID_BASE_SHA", &from.0);
        for (name, check) in due {
            let log = self.log(card, &format!("check-{name}"));
            let errand = Errand { card, check, repo, base, worktree: &worktree, env: env.clone(), log: &log };
            let (ended, place) =
                self.run_check(errand, &[(repo, &worktree)], std::future::pending()).await?.expect("nothing stops it");
            if !ended.is_success() {
                let cause = format!("check {name} {ended} on the merge with {base}\n{}", tail(&log, 20));
                let fix = format!(
                    "read {}; then grid card move {card} doing to mend it, or grid card land {card} to check again",
                    log.display()
                );
                let is_a_check = !matches!(ended, Ended::NotStarted(_));
                return Err(Red { refusal: Refusal::of_step(Step::Tests, &cause, fix, Some(&log)), is_a_check });
            }
            runs.push(CheckRun { name: name.clone(), tree: tree.clone(), log, place });
        }
        Ok(runs)
    }

    /// `places` are all of the worktrees that it may use, each with its repository. Returns none if `stop` came first.
    pub(crate) async fn run_check(
        &self,
        errand: Errand<'_>,
        places: &[(&Path, &Path)],
        stop: impl Future<Output = ()>,
    ) -> Result<Option<(Ended, Place)>, Refusal> {
        tokio::pin!(stop);
        let (&Errand { card, check, worktree, log, .. }, surroundings) = (&errand, (self.surroundings)(errand.card));
        let runners = errand.runners(&surroundings)?;
        if !runners.is_empty() {
            return Ok(Box::pin(self.check_away(&errand, &runners, stop)).await);
        }
        let slots = if check.weight == Weight::Heavy { &self.heavy_checks } else { &self.light_checks };
        let asked = Instant::now();
        let _slot = tokio::select! {
            slot = slots.take(0) => slot,
            () = &mut stop => return Ok(None),
        };
        if check.weight == Weight::Heavy && asked.elapsed() > NO_WAIT {
            let _ = self.waits.send((card.clone(), asked.elapsed()));
        }
        let (cwd, site) =
            (check.cwd.as_ref().map_or(worktree.into(), |cwd| worktree.join(&cwd.0)), self.site(card, places).await?);
        let launch = Launch::shell(&check.command, &cwd, errand.env).at(&site);
        Ok(self
            .launcher
            .run_until(&launch, log, Duration::from_secs(check.timeout), stop)
            .await
            .map(|ended| (ended, site.place())))
    }

    /// A deploy is not safe to repeat, so one that a crash cut off fails, and the owner is asked again.
    pub async fn deploy(
        &self,
        card: &Slug,
        repo: &Path,
        commit: &ObjectId,
        command: &str,
        attempt: u32,
    ) -> Result<Outcome, Refusal> {
        let (log, _turn) = (self.log(card, &format!("deploy-{attempt}")), self.landings.take(repo).await);
        let failed = |cause: String| {
            let fix = format!(
                "grid card land {card} asks again, and grid card ship {card} --reason <text> goes on without it"
            );
            Refusal::of_step(Step::Deploy, &cause, fix, Some(&log))
        };
        // Questions can be answered in any order, and an older commit must not replace a newer one.
        let (git, latest) = (Git::at(repo), "refs/grid/deployed");
        if git.is_ancestor(&commit.0, latest).await.unwrap_or(false) {
            return Ok(Outcome::Deployed);
        }
        if log.exists() {
            return Err(failed("Grid stopped while it ran, so it may have run in part or whole".into()));
        }
        let config = config(repo)?;
        let worktree =
            self.prepare(Step::Deploy, card, repo, commit, &config).await.map_err(|refusal| failed(refusal.message))?;
        let launch = Launch::shell(command, &worktree, Environment::ordinary().passing(&config.env.pass));
        match self.launcher.run(&launch, &log, Duration::from_secs(DEFAULT_TIMEOUT_SECONDS)).await {
            ended if ended.is_success() => git.read(["update-ref", latest, &commit.0]).await.map(|_| Outcome::Deployed),
            ended => Err(failed(format!("`{command}` {ended}\n{}", tail(&log, 20)))),
        }
    }
}
