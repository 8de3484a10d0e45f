//! Requests about a card's plan.

use std::{sync::Arc, time::Duration};

use grid_api::*;
use grid_core::{
    Actor, CardRef, Command, Event, Refusal, Slug, Stage, State,
    execution::{Execution, NodeStatus},
    plan::PlanFormat,
    summary::ids,
};
use grid_store::{Reader, Revision};

use super::Handle;
use crate::daemon::Daemon;

const DEFAULT_WAIT_SECONDS: u64 = 100;
const LONGEST_WAIT_SECONDS: u64 = 540;

fn standing(card: &Slug, execution: &Execution) -> Standing {
    Standing {
        card: card.clone(),
        rev: execution.rev,
        nodes: execution.plan.nodes.len(),
        ready: ids(execution.ready()),
        checking: ids(execution.running_checks()),
        cursor: execution.cursor.to_string(),
        advice: Vec::new(),
    }
}

macro_rules! steps {
    ($($request:ident { $($field:ident),* } => $command:expr;)+) => {
        $(impl Handle for $request {
            async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Standing, Refusal> {
                let Self { card, $($field),* } = self;
                let decided = daemon.command(card, actor, $command).await?;
                Ok(standing(&decided.card.slug, &decided.execution))
            }
        })+
    };
}

steps! {
    StartNode { node } => Command::StartNode { node };
    ReportNode { node, result, evidence } => Command::ReportNode { node, settled: result, evidence };
    RetryNode { node, reason } => Command::RetryNode { node, reason };
    SaveBrief { text } => Command::SaveBrief { text };
}

impl Handle for SavePlan {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Standing, Refusal> {
        let Self { card, json, revision, reason } = self;
        let saved = daemon.command(card, actor, Command::SavePlan { json, revision, reason }).await?;
        let advises = daemon.settings(&saved.card.slug).plan_format == PlanFormat::Validated;
        let advice = if advises { saved.execution.plan.advice() } else { Vec::new() };
        Ok(Standing { advice, ..standing(&saved.card.slug, &saved.execution) })
    }
}

impl Daemon {
    /// The card's state, once any results from another tree have been reset.
    async fn refreshed(&self, card: CardRef, actor: &Actor) -> Result<State, Refusal> {
        let state = self.state(&self.card(card.clone())?.slug)?;
        if state.card.stage != Stage::Doing || !state.execution.has_bound_results() {
            return Ok(state);
        }
        let decided = self.command(card, actor, Command::Refresh).await?;
        Ok(State { card: decided.card, execution: decided.execution, ..state })
    }
}

impl Handle for ShowExecution {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<ExecutionView, Refusal> {
        let state = daemon.refreshed(self.card, actor).await?;
        let (slug, execution) = (&state.card.slug, &state.execution);
        let result = |id: &String| (id.clone(), execution.result(id).cloned().unwrap_or_default());
        let waiting = execution.unstarted().filter(|(_, waits_on)| !waits_on.is_empty());
        Ok(ExecutionView {
            standing: standing(slug, execution),
            stage: state.card.stage,
            route: state.route().stages(),
            summary: state.summary(),
            plan: (execution.rev > 0).then(|| (*execution.plan).clone()),
            results: execution.plan.nodes.iter().map(|node| result(&node.id)).collect(),
            waiting: waiting.map(|(node, on)| (node.id.clone(), on.into_iter().map(Into::into).collect())).collect(),
            brief: execution.brief.clone(),
            full: self.full.then(|| daemon.store.read(|reader| past(reader, slug))).transpose()?,
        })
    }
}

fn past(reader: &Reader, card: &Slug) -> Result<ExecutionPast, Refusal> {
    let view = |Revision { rev, at, reason, plan }| RevisionView { rev, at, reason, plan };
    let revisions = reader.revisions(card)?.into_iter().map(view).collect();
    let mut past = ExecutionPast { revisions, baseline: None, history: Vec::new() };
    for logged in reader.history(card)? {
        match logged.event {
            Event::PlanApproved { text, rev, plan, .. } => {
                past.baseline = Some(Baseline { rev, text, plan: Arc::unwrap_or_clone(plan) })
            }
            Event::NodeChanged { node, result, .. }
                if result.status.is_done() || result.status == NodeStatus::Failed =>
            {
                past.history.push(SettledResult { node, at: logged.at, actor: logged.actor, result });
            }
            _ => {}
        }
    }
    Ok(past)
}

/// What has changed since the cursor. One that is not of this card counts everything as changed.
fn look(reader: &Reader, card: &Slug, on: Watched, since: Option<&str>) -> Result<Waited, Refusal> {
    let execution = reader.execution(card)?;
    let Standing { ready, checking, .. } = standing(card, &execution);
    let mut changes = Vec::new();
    let cursor = if on == Watched::Checks {
        for (node, record) in execution.plan.checks().filter_map(|node| Some((node, execution.records.get(&node.id)?)))
        {
            let status = record.result.status;
            let now = if status.is_done() || status == NodeStatus::Failed { status.as_str() } else { "reset" };
            let evidence = record.result.evidence.clone();
            changes.push((record.changed_at, Change { name: node.id.clone(), now: now.into(), evidence }));
        }
        execution.cursor
    } else {
        for (link, seq) in reader.subcard_moves(card)? {
            let change = Change { name: link.slug.to_string(), now: link.stage.to_string(), evidence: String::new() };
            changes.push((seq.unsigned_abs(), change));
        }
        changes.iter().map(|(seq, _)| *seq).max().unwrap_or(0)
    };
    let after = since.and_then(|since| since.parse().ok()).filter(|since| *since <= cursor).unwrap_or(0);
    let changes = changes.into_iter().filter(|(at, _)| *at > after).map(|(_, change)| change).collect();
    Ok(Waited {
        timed_out: false,
        changes,
        failed: ids(execution.with_status(NodeStatus::Failed)),
        ready,
        checking,
        cursor: cursor.to_string(),
    })
}

impl Handle for Wait {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Waited, Refusal> {
        let slug = daemon.card(self.card.clone())?.slug;
        let look = |since: Option<&str>| daemon.store.read(|reader| look(reader, &slug, self.on, since));
        let since = self.since.map_or_else(|| look(None).map(|now| now.cursor), Ok)?;
        if self.on == Watched::Checks {
            daemon.refreshed(self.card, actor).await?;
        }
        let seconds = self.timeout.unwrap_or(DEFAULT_WAIT_SECONDS).min(LONGEST_WAIT_SECONDS);
        let deadline = tokio::time::Instant::now() + Duration::from_secs(seconds);
        loop {
            let changed = daemon.changes.next(&slug);
            let waited = look(Some(&since))?;
            if waited.cursor != since {
                return Ok(waited);
            }
            if tokio::time::timeout_at(deadline, changed).await.is_err() {
                return Ok(Waited { timed_out: true, ..waited });
            }
        }
    }
}
