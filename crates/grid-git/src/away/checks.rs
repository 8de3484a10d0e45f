//! A heavy check on a runner, over SSH or as a Slurm job.

use std::{path::Path, time::Duration};

use grid_agents::{Ended, Environment, Launch, Lease, Site, tail};
use grid_core::{
    Refusal, Slug,
    config::{Check, Weight},
    place::{Place, Runner, RunnerKind},
};

use super::{Content, Folder};
use crate::{Repositories, Surroundings, checks::name_for, config, worktree};

const TRIES: usize = 3;
const SETUP_MINUTES: u64 = 30;
const VERDICT: &str = "grid: the check ended with ";
/// What a process ends with when a job is cancelled.
const KILLED: [i32; 2] = [137, 143];

/// The check's own line shows that it ran to its end. Without one, the status is only that of `ssh` or `srun`.
fn verdict(log: &Path, check: &Check) -> Option<Ended> {
    match tail(log, 12).lines().rev().find_map(|line| line.strip_prefix(VERDICT))? {
        "timeout" => Some(Ended::TimedOut(Duration::from_secs(check.timeout))),
        status => status.parse().ok().filter(|status| !KILLED.contains(status)).map(Ended::Exited),
    }
}

pub(crate) struct Errand<'a> {
    pub card: &'a Slug,
    pub check: &'a Check,
    pub repo: &'a Path,
    pub base: &'a str,
    pub worktree: &'a Path,
    pub env: Environment,
    pub log: &'a Path,
}

impl Errand<'_> {
    /// None if it runs on this machine.
    pub fn runners<'a>(&self, surroundings: &'a Surroundings) -> Result<Vec<&'a Runner>, Refusal> {
        let may_leave = self.check.weight == Weight::Heavy && self.repo != self.worktree;
        Runner::labelled(
            &surroundings.runners,
            if may_leave { &surroundings.settings.checks_runner.0 } else { "" },
            false,
        )
    }
}

impl Repositories {
    /// One that is cut off says nothing about the work, so it is run again. Returns none if `stop` came first.
    pub(crate) async fn check_away(
        &self,
        errand: &Errand<'_>,
        runners: &[&Runner],
        stop: impl Future<Output = ()>,
    ) -> Option<(Ended, Place)> {
        tokio::pin!(stop);
        let mut cause = String::new();
        for _ in 0..TRIES {
            let ready = tokio::select! {
                ready = self.prepare_check(errand, runners) => ready,
                () = &mut stop => return None,
            };
            let (launch, lease) = match ready {
                Ok(ready) => ready,
                Err(refusal) => {
                    cause = refusal.to_string();
                    continue;
                }
            };
            // A job may wait any time in Slurm's queue, which then times it.
            let limit = Duration::from_secs(errand.check.timeout.saturating_add(60 * SETUP_MINUTES));
            let limit = if launch.site.job.is_some() { Duration::MAX } else { limit };
            match (
                self.launcher.run_until(&launch, errand.log, limit, &mut stop).await?,
                verdict(errand.log, errand.check),
            ) {
                (ended @ Ended::TimedOut(_), _) | (_, Some(ended)) => return Some((ended, launch.site.place())),
                (_, None) => cause = format!("it was cut off on {} {TRIES} times", lease.link.runner.name),
            }
        }
        Some((Ended::NotStarted(cause), Place::default()))
    }

    async fn prepare_check(&self, errand: &Errand<'_>, runners: &[&Runner]) -> Result<(Launch, Lease), Refusal> {
        let &Errand { card, check, repo, worktree, .. } = errand;
        let gone =
            || Refusal::contract("a card that has no worktree cannot be checked on a runner", "unset runner.checks");
        let lease = self.runners.lease(runners, None, format!("{card} check")).await?.ok_or_else(gone)?;
        let (git, git_dir) = worktree::open(repo, worktree).await?.ok_or_else(gone)?;
        let (link, config) = (&lease.link, config(repo)?);
        let path = link.root.join(format!("checks/{}-{}", name_for(repo), lease.number));
        let folder = Folder { card: card.clone(), repo: repo.into(), path, link: link.clone() };
        let site = self.site_among(card, link, &[&folder])?;
        self.send(&folder, &site, &Content::of(&git, &git_dir).await?, [&card.branch(), errand.base]).await?;
        self.send_copies(&folder, &site).await?;

        let own = [
            format!("--job-name=grid-{card}"),
            format!("--time={}", check.timeout / 60 + if config.worktree.setup.is_some() { SETUP_MINUTES } else { 2 }),
            "--ntasks=1".into(),
            "--nodes=1".into(),
        ];
        let job = (link.runner.kind == RunnerKind::Slurm).then(|| [own.into(), config.slurm.flags()].concat());
        let script = format!(
            r#"exec </dev/null; limit=; command -v timeout >/dev/null && limit="timeout -k 5 $4"
            /bin/sh -c "$1" && cd "./$3" && began=$(date +%s) && $limit /bin/sh -c "$2"; status=$?; said=$status
            [ $status = 0 ] || [ -z "$began" ] || [ $(($(date +%s) - began)) -lt "$4" ] || said=timeout
            printf '\n%s\n' "{VERDICT}$said"; exit $status"#
        );
        let (setup, cwd) =
            (config.worktree.setup.unwrap_or_default(), check.cwd.as_ref().map(|cwd| cwd.0.display().to_string()));
        let argv = [
            "/bin/sh",
            "-c",
            &script,
            "sh",
            &setup,
            &check.command,
            &cwd.unwrap_or_default(),
            &check.timeout.to_string(),
        ];
        Ok((Launch::new(argv, &folder.path, errand.env.clone()).at(&Site { job, ..site }), lease))
    }
}
