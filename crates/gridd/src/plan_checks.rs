//! Keeps the running checks of each card's plan in step with what the core says should run.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use futures_util::FutureExt;
use grid_core::{
    Card, Outcome, Refusal, Runtime,
    execution::{NodeResult, NodeStatus},
    permission::{Call, Ruling},
    plan::Node,
    question::Topic,
};
use tokio::{sync::oneshot, task::JoinHandle};

use crate::daemon::{Daemon, locked};

/// Dropping the sender stops the check.
type Run = (oneshot::Sender<()>, JoinHandle<()>);

/// By card, then by run.
#[derive(Default)]
pub struct PlanChecks(Mutex<HashMap<u32, HashMap<u32, Run>>>);

impl Daemon {
    /// Returns once the checks that should not be running have no process.
    pub async fn match_checks(self: &Arc<Self>, card: &Card) -> Result<(), Refusal> {
        let execution = self.store.read(|reader| reader.execution(&card.slug))?;
        let wanted: HashMap<_, _> =
            execution.running_checks().map(|node| (execution.records[&node.id].run, node)).collect();
        let mut runs = locked(&self.plan_checks.0).remove(&card.slug.number).unwrap_or_default();
        let ending: Vec<_> = runs.extract_if(|run, _| !wanted.contains_key(run)).map(|(_, (_, task))| task).collect();
        futures_util::future::join_all(ending).await;
        for (run, node) in wanted {
            runs.entry(run).or_insert_with(|| {
                let ((stop, stopped), daemon, card, node) =
                    (oneshot::channel(), self.clone(), card.clone(), node.clone());
                (stop, tokio::spawn(async move { daemon.run_check(&card, node, run, stopped).await }))
            });
        }
        if !runs.is_empty() {
            locked(&self.plan_checks.0).insert(card.slug.number, runs);
        }
        Ok(())
    }

    async fn run_check(&self, card: &Card, node: Node, run: u32, mut stopped: oneshot::Receiver<()>) {
        let permitted = tokio::select! {
            permitted = self.permit_check(card, &node) => permitted,
            _ = &mut stopped => return,
        };
        let result = match permitted {
            Ok(()) => self.repositories.run_node(card, &node, run, stopped.map(drop)).await,
            Err(refusal) => Err(refusal),
        };
        let failed = |refusal: Refusal| Some(NodeResult::new(NodeStatus::Failed, format!("it did not run: {refusal}")));
        if let Some(result) = result.unwrap_or_else(failed) {
            let reported = self.report(&card.slug, Outcome::CheckEnded { node: node.id, run, result }).await;
            let _ = reported.inspect_err(|refusal| tracing::error!("{}: {refusal}", card.slug));
        }
    }

    /// A plan's command gets no right that the agent's own shell lacks, unless the owner has read it.
    async fn permit_check(&self, card: &Card, node: &Node) -> Result<(), Refusal> {
        let (slug, command) = (&card.slug, node.command.clone().unwrap_or_default());
        loop {
            let state = self.state(slug)?;
            let (is_cleared, call) = (state.execution.cleared.contains(&command), Call::Shell(command.clone()));
            let topic = match self.rule(slug, None, &call).await? {
                Ruling::Deny(reason) => return Err(Refusal::contract(reason, "revise the plan")),
                Ruling::Ask(topic @ Topic::Deploy { .. }) => topic,
                Ruling::Ask(topic) if !is_cleared => topic,
                // Only Claude Code has a check of its own to defer to, and Grid cannot call it.
                Ruling::Defer if !is_cleared && state.settings.runtime == Runtime::Claude => Topic::Permission {
                    call,
                    why: format!("It is the plan's check {}, which you have not approved", node.id),
                },
                _ => return Ok(()),
            };
            let number = self.put_to_owner(slug, None, topic).await?;
            self.card_when(slug, |card| card.questions.iter().all(|open| open.number != number)).await?;
        }
    }
}
