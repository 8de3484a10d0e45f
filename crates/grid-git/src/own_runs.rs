//! What Grid runs in a card's own worktree: its plan's checks, Verify's unit rows, and its apps.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use grid_agents::{Ended, Environment, Launch, tail};
use grid_core::{
    Card, Checkout, Refusal, Slug,
    config::{Check, DEFAULT_TIMEOUT_SECONDS},
    execution::{NodeResult, NodeStatus},
    plan::Node,
    text::name_some,
    verification::{App, Row, RowStatus},
};

use crate::{Repositories, away::Errand, config, program::Git, snapshot::changed_between};

fn place(card: &Card) -> Result<(&Checkout, Environment), Refusal> {
    let checkout = card
        .places()
        .first()
        .ok_or_else(|| Refusal::contract("the card has no worktree to run it in", "do it by hand"))?;
    Ok((checkout, Environment::ordinary().passing(&config(&checkout.repo)?.env.pass)))
}

fn places(card: &Card) -> Vec<(&Path, &Path)> {
    card.places().iter().map(|own| (&*own.repo, &*own.path)).collect()
}

/// Each of these returns none if `stop` came first, and then no process is left.
impl Repositories {
    pub fn app_log(&self, card: &Slug, name: &str) -> PathBuf {
        self.log(card, &format!("app-{name}"))
    }

    pub async fn run_app(
        &self,
        card: &Card,
        app: &App,
        stop: impl Future<Output = ()>,
    ) -> Result<Option<Ended>, Refusal> {
        let (checkout, env) = place(card)?;
        let launch = Launch::shell(&app.command, &checkout.path, env.with("PORT", app.port.to_string()))
            .at(&self.site(&card.slug, &places(card)).await?);
        Ok(self.launcher.run_until(&launch, &self.app_log(&card.slug, &app.name), Duration::MAX, stop).await)
    }

    /// What an agent installs on a runner stays there, so the set-up is run here again whenever the work has changed.
    async fn catch_up_with_runner(&self, card: &Card) -> Result<(), Refusal> {
        for Checkout { repo, path, .. } in
            card.checkouts.iter().filter(|_| card.place.as_ref().is_some_and(|place| place.runner.is_some()))
        {
            let (config, _turn) = (config(repo)?, self.set_ups.take(path).await);
            let Some((git, git_dir)) =
                crate::worktree::open(repo, path).await?.filter(|_| config.worktree.setup.is_some())
            else {
                continue;
            };
            let (tree, mark) = (crate::tree::whole_tree(&git, &git_dir).await?, git_dir.join("grid-set-up"));
            if !std::fs::read_to_string(&mark).is_ok_and(|last| last == tree.0) {
                self.set_up(&card.slug, repo, path, &config, &self.log(&card.slug, "setup")).await?;
                grid_system::write_durably(&mark, tree.0.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Also words how it ended, and on which runner.
    async fn run_own_check(
        &self,
        card: &Card,
        check: &Check,
        env: Environment,
        log: &Path,
        stop: impl Future<Output = ()>,
    ) -> Result<Option<(Ended, String)>, Refusal> {
        let Checkout { repo, base, path, .. } = place(card)?.0;
        let errand = Errand { card: &card.slug, check, repo, base, worktree: path, env, log };
        if errand.runners(&(self.surroundings)(&card.slug))?.is_empty() {
            self.catch_up_with_runner(card).await?;
        }
        let ran = self.run_check(errand, &places(card), stop).await?;
        Ok(ran.map(|(ended, place)| {
            (ended.clone(), place.runner.map_or(ended.to_string(), |runner| format!("{ended} on {runner}")))
        }))
    }

    pub async fn run_row(
        &self,
        card: &Card,
        row: &Row,
        stop: impl Future<Output = ()>,
    ) -> Result<Option<Row>, Refusal> {
        let (Some((run, check)), (checkout, env)) = (&row.run, place(card)?) else { return Ok(None) };
        let log = self.log(&card.slug, &format!("verify-{run}"));
        let base = match card.landed.iter().find(|landed| landed.repo == checkout.repo) {
            Some(landed) => landed.from.clone(),
            None => crate::snapshot::base_tips(checkout).await?.1,
        };
        let env = env.with("GRID_BASE_SHA", &base.0);
        Ok(self.run_own_check(card, check, env, &log, stop).await?.map(|(ended, said)| {
            let (status, output) =
                if ended.is_success() { (RowStatus::Pass, String::new()) } else { (RowStatus::Fail, tail(&log, 20)) };
            Row {
                status,
                evidence: format!("`{}` {said}\n{output}", check.command).trim_end().into(),
                log: Some(log),
                ..row.clone()
            }
        }))
    }

    /// The result is bound to the trees as they were when the check was taken up.
    pub async fn run_node(
        &self,
        card: &Card,
        node: &Node,
        run: u32,
        stop: impl Future<Output = ()>,
    ) -> Result<Option<NodeResult>, Refusal> {
        let ((_, env), command) = (place(card)?, node.command.clone().unwrap_or_default());
        let (weight, timeout) = (node.weight.unwrap_or_default(), node.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS));
        let (trees, log) = (self.trees(card).await?, self.log(&card.slug, &format!("run-{run}")));
        let check = Check { command, weight, timeout, cwd: None, paths: Vec::new() };
        let Some((ended, mut evidence)) = self.run_own_check(card, &check, env, &log, stop).await? else {
            return Ok(None);
        };

        let mut moved = Vec::new();
        for ((checkout, before), after) in card.checkouts.iter().zip(&trees).zip(self.trees(card).await?) {
            moved.extend(changed_between(&Git::at(&checkout.repo), before, &after).await?);
        }
        if !moved.is_empty() {
            evidence += &format!(", but {} changed as it ran; git must ignore what a check writes", name_some(&moved));
        }
        let status = if ended.is_success() { NodeStatus::Passed } else { NodeStatus::Failed };
        if status == NodeStatus::Failed {
            evidence = format!("{evidence}\n{}", tail(&log, 6)).trim_end().into();
        }
        Ok(Some(NodeResult { status, evidence, trees, log: Some(log), was_disturbed: !moved.is_empty() }))
    }
}
