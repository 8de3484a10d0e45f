//! Keeps each card's running checks, proofs, apps and watches in step with what the core says should run.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::FutureExt;
use grid_core::{
    Card, Outcome, Refusal, Runtime, Slug,
    execution::{NodeResult, NodeStatus},
    matrix,
    permission::{Call, Ruling},
    question::Topic,
    review::{TrialResult, Tried},
    runs::{Purpose, Run, RunId},
    verification::{Row, RowStatus},
};
use grid_system::locked;
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinHandle,
};

use crate::{daemon::Daemon, session_folder::SessionFolder};

/// Under the two minutes that Claude Code gives a shell command.
pub const WAIT_FOR_RUNS: Duration = Duration::from_secs(100);

/// Dropping the sender stops the run.
type Running = (oneshot::Sender<()>, JoinHandle<()>);

/// By card.
#[derive(Default)]
pub struct Runs(Mutex<HashMap<u32, HashMap<RunId, Running>>>);

impl Daemon {
    /// Returns once what should not be running has no process.
    pub async fn match_runs(self: &Arc<Self>, card: &Card) -> Result<(), Refusal> {
        let wanted: HashMap<_, _> = self.state(&card.slug)?.runs().map(|run| (run.id, run)).collect();
        let mut running = locked(&self.runs.0).remove(&card.slug.number).unwrap_or_default();
        let ending: Vec<_> = running.extract_if(|id, _| !wanted.contains_key(id)).map(|(_, (_, task))| task).collect();
        futures_util::future::join_all(ending).await;
        for (id, run) in wanted {
            running.entry(id).or_insert_with(|| {
                let ((stop, stopped), daemon, card) = (oneshot::channel(), self.clone(), card.clone());
                (stop, tokio::spawn(async move { daemon.run(&card, run, stopped).await }))
            });
        }
        if !running.is_empty() {
            locked(&self.runs.0).insert(card.slug.number, running);
        }
        Ok(())
    }

    /// Waits a while, and not at all for a proof that waits on the owner.
    pub async fn proofs_ended(&self, card: &Slug) {
        let is_asking =
            |card: &Card| card.questions.iter().any(|open| open.session.is_none() && open.topic.call().is_some());
        let ended = self.card_when(card, |card| card.tally.proofs_running == 0 || is_asking(card));
        let _ = tokio::time::timeout(WAIT_FOR_RUNS, ended).await;
    }

    async fn run(&self, card: &Card, run: Run, mut stopped: oneshot::Receiver<()>) {
        let permitted = tokio::select! {
            permitted = self.permit(&card.slug, &run) => permitted,
            _ = &mut stopped => return,
        };
        let (git, stop) = (&self.repositories, stopped.map(drop));
        let (RunId::Check(number)
        | RunId::Proof(number)
        | RunId::Row(number)
        | RunId::App(number)
        | RunId::Watch(number)) = run.id;
        let not_run = |refusal: Refusal| format!("it did not run: {refusal}");
        let outcome = match run.purpose {
            Purpose::Check(node) => {
                let ran = async {
                    permitted?;
                    git.run_node(card, &node, number, stop).await
                }
                .await;
                let result = ran.unwrap_or_else(|refusal| Some(NodeResult::new(NodeStatus::Failed, not_run(refusal))));
                result.map(|result| Outcome::CheckEnded { node: node.id, run: number, result })
            }
            Purpose::Row(row) => {
                let failed = |refusal| Some(Row { status: RowStatus::Fail, evidence: not_run(refusal), ..row.clone() });
                git.run_row(card, &row, stop).await.unwrap_or_else(failed).map(|row| Outcome::RowEnded { row })
            }
            Purpose::App(app) => {
                let ended = git.run_app(card, &app, stop).await.map(|ended| ended.map(|ended| ended.to_string()));
                ended.unwrap_or_else(|refusal| Some(not_run(refusal))).map(|how| Outcome::AppEnded { run: number, how })
            }
            Purpose::Watch(repo) => self
                .watch(&card.slug, &repo, stop)
                .await
                .inspect_err(|refusal| tracing::error!("{refusal}"))
                .ok()
                .and(None),
            Purpose::Proof(proof, trial) => {
                let temp = proof.session.map(|session| SessionFolder::of(&self.home, &session).temp());
                let ran = async {
                    permitted?;
                    git.run_proof(&card.slug, &run.command, &trial, temp, stop).await
                }
                .await;
                let result = ran.unwrap_or_else(|refusal| {
                    Some(TrialResult { tried: Tried::Unusable, evidence: not_run(refusal), log: None })
                });
                result.map(|result| Outcome::Tried { run: number, result })
            }
        };
        if let Some(outcome) = outcome {
            self.report_surely(&card.slug, outcome).await;
        }
    }

    fn has_agent_that_asks(&self, card: &Slug) -> Result<bool, Refusal> {
        let state = self.state(card)?;
        let now = state.card.session.iter().map(|session| session.runtime);
        Ok(now.chain(matrix::STAGES.map(|stage| state.runtime_in(stage))).any(Runtime::asks_first))
    }

    /// Records how long each heavy check waited for its turn.
    pub async fn record_waits(self: Arc<Self>, mut waits: mpsc::UnboundedReceiver<(Slug, Duration)>) {
        while let Some((card, waited)) = waits.recv().await {
            let _ = self.report(&card, Outcome::WaitedToCheck { millis: waited.as_millis() as u64 }).await;
        }
    }

    /// A command from an agent gets no right that the agent's own shell lacks.
    async fn permit(&self, card: &Slug, run: &Run) -> Result<(), Refusal> {
        if run.command.is_empty() {
            return Ok(());
        }
        loop {
            let call = Call::Shell(run.command.clone());
            let topic = match self.rule(card, None, &call).await? {
                Ruling::Deny(reason) => return Err(Refusal::contract(reason, "give another command")),
                Ruling::Ask(topic) => topic,
                // The agent's own check would have a say, and Grid cannot call it.
                Ruling::Defer if !run.is_cleared && self.has_agent_that_asks(card)? => {
                    let why = match &run.purpose {
                        Purpose::Check(node) => {
                            format!("It is the plan's check {}, which you have not approved", node.id)
                        }
                        _ => "It is the reviewer's proof of a finding".into(),
                    };
                    Topic::Permission { call, why }
                }
                _ => return Ok(()),
            };
            let number = self.put_to_owner(card, None, topic).await?;
            self.card_when(card, |card| card.questions.iter().all(|open| open.number != number)).await?;
        }
    }
}
