//! Running the project's checks on the merged result, in a worktree made for it.

use std::{path::Path, time::Duration};

use grid_agents::{Environment, Launch, tail};
use grid_core::{
    Candidate, CheckRun, Outcome, Refusal, Slug, Step,
    config::{Check, Config, Weight},
};

use crate::{Repositories, config, landing::failed, program::Git, snapshot::changed};

impl Repositories {
    pub async fn check(&self, card: &Slug, candidates: &[Candidate]) -> Result<Outcome, Refusal> {
        let mut runs = Vec::new();
        for candidate in candidates {
            let (repo, config) = (&candidate.repo, config(&candidate.repo)?);
            let due = due_checks(&config, candidate).await?;
            if due.is_empty() {
                continue;
            }
            let path = self.scratch.join(card.to_string());
            self.remove_worktree(repo, &path).await?;
            self.add_worktree(card, repo, &path, &["--detach"], &candidate.commit.0).await?;
            let passed = self.run_checks(card, candidate, &config, &due, &path).await;
            self.remove_worktree(repo, &path).await?;
            runs.extend(passed?);
        }
        Ok(Outcome::ChecksPassed { commits: candidates.iter().map(|c| c.commit.clone()).collect(), runs })
    }

    async fn run_checks(
        &self,
        card: &Slug,
        candidate: &Candidate,
        config: &Config,
        due: &[(&String, &Check)],
        worktree: &Path,
    ) -> Result<Vec<CheckRun>, Refusal> {
        self.set_up(&candidate.repo, worktree, config, &self.log(card, "landing-setup")).await?;
        let env = Environment::ordinary().passing(&config.env.pass).with("GRID_BASE_SHA", &candidate.base_tip.0);
        let mut runs = Vec::new();
        for (name, check) in due {
            let log = self.log(card, &format!("check-{name}"));
            let cwd = check.cwd.as_ref().map_or(worktree.into(), |cwd| worktree.join(&cwd.0));
            let launch = Launch::shell(&check.command, &cwd, env.clone());
            let _slot = if check.weight == Weight::Heavy { Some(self.heavy_checks.take(0).await) } else { None };
            let ended = self.launcher.run(&launch, &log, Duration::from_secs(check.timeout)).await;
            if !ended.is_success() {
                let cause = format!("check {name} {ended} on the merge with {}\n{}", candidate.base, tail(&log, 20));
                let fix = format!(
                    "read {}; then grid card move {card} doing to mend it, or grid card land {card} to check again",
                    log.display()
                );
                return Err(failed(Step::Tests, &cause, fix, Some(&log)));
            }
            runs.push(CheckRun { name: (*name).clone(), tree: candidate.tree.clone(), log });
        }
        Ok(runs)
    }
}

async fn due_checks<'a>(config: &'a Config, candidate: &Candidate) -> Result<Vec<(&'a String, &'a Check)>, Refusal> {
    let git = Git::at(&candidate.repo).with("GIT_GLOB_PATHSPECS", "1");
    let mut due = Vec::new();
    for (name, check) in &config.checks {
        let range = [candidate.base_tip.0.as_str(), &candidate.commit.0, "--"];
        let args: Vec<_> = range.into_iter().chain(check.paths.iter().map(String::as_str)).collect();
        if check.paths.is_empty() || !changed(&git, &args).await?.is_empty() {
            due.push((name, check));
        }
    }
    Ok(due)
}
