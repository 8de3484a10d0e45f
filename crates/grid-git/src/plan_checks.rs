//! Running one of a plan's checks in the card's own worktree, and binding its result to the tree that it ran on.

use std::time::Duration;

use grid_agents::{Environment, Launch, tail};
use grid_core::{
    Card, Refusal,
    config::{DEFAULT_TIMEOUT_SECONDS, Weight},
    execution::{NodeResult, NodeStatus},
    plan::Node,
    text::name_some,
};

use crate::{Repositories, config, program::Git, snapshot::changed};

impl Repositories {
    /// Returns none if `stop` came first, and then no process is left.
    pub async fn run_node(
        &self,
        card: &Card,
        node: &Node,
        run: u32,
        stop: impl Future<Output = ()>,
    ) -> Result<Option<NodeResult>, Refusal> {
        let (Some(checkout), Some(command)) = (card.checkouts.first(), &node.command) else {
            return Err(Refusal::contract("the card has no worktree to run it in", "make it a manual node"));
        };
        tokio::pin!(stop);
        let slots = if node.weight == Some(Weight::Heavy) { &self.heavy_checks } else { &self.light_checks };
        let _slot = tokio::select! {
            slot = slots.take(0) => slot,
            () = &mut stop => return Ok(None),
        };
        let (trees, log) = (self.trees(card).await?, self.log(&card.slug, &format!("run-{run}")));
        let env = Environment::ordinary().passing(&config(&checkout.repo)?.env.pass);
        let timeout = Duration::from_secs(node.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS));
        let launch = Launch::shell(command, &checkout.path, env);
        let Some(ended) = self.launcher.run_until(&launch, &log, timeout, stop).await else { return Ok(None) };

        let mut evidence = ended.to_string();
        let mut moved = Vec::new();
        for ((checkout, before), after) in card.checkouts.iter().zip(&trees).zip(self.trees(card).await?) {
            if *before != after {
                moved.extend(changed(&Git::at(&checkout.repo), &[&before.0, &after.0]).await?);
            }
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
