//! Working through a plan. The agent settles tasks; only Grid settles checks.

use super::{Draft, Halt, Ruled};
use crate::{
    Event, Need, ObjectId, Refusal, SessionStatus, Stage, Wake,
    execution::{NodeResult, NodeStatus, Settled},
    gate::Objection,
    guidance::Topic,
    plan::{Node, NodeKind},
    summary::ids,
    text::{cut, name_some},
};

pub(super) const EVIDENCE_CAP_BYTES: usize = 4000;
const MOST_DISTURBANCES: u32 = 2;
const SEE_STATUS: &str = "grid execution status";

impl Draft<'_> {
    fn node(&self, id: &str) -> Result<Node, Refusal> {
        self.require_stage(Stage::Doing, "worked on")?;
        let execution = &self.state.execution;
        execution.plan.node(id).cloned().ok_or_else(|| match execution.rev {
            0 => Refusal::contract(format!("{} has no saved plan", self.slug()), "see grid help plan-format"),
            _ => Refusal::contract(format!("the plan has no node {id}"), format!("see its nodes: {SEE_STATUS}")),
        })
    }

    fn agents_node(&self, id: &str) -> Result<Node, Refusal> {
        let node = self.node(id)?;
        if node.kind == NodeKind::Check {
            let fix = format!("follow it with grid wait --checks, or see what it waits on: {SEE_STATUS}");
            return Err(Refusal::contract(format!("{id} is a check, which Grid runs itself once it is ready"), fix));
        }
        Ok(node)
    }

    fn set_node(&mut self, node: &Node, result: NodeResult) {
        self.emit(Event::NodeChanged { node: node.id.clone(), kind: node.kind, result });
    }

    pub(super) fn start_node(&mut self, id: &str) -> Ruled {
        let node = self.agents_node(id)?;
        self.refresh()?;
        self.keep();
        let (execution, most) = (&self.state.execution, self.state.settings.most_claims.0);
        let waits_on = execution.unstarted().find(|(waiting, _)| waiting.id == id).map(|(_, waits_on)| waits_on);
        let (cause, fix) = match (waits_on, execution.status(id)) {
            (None, NodeStatus::Running) => {
                ("is already claimed".into(), format!("settle it with grid execution report {id}"))
            }
            (None, status) => (format!("is {status}"), format!("grid execution retry {id} --reason <diagnosis>")),
            (Some(waits_on), _) if !waits_on.is_empty() => {
                let waits_on: Vec<_> = waits_on.into_iter().map(String::from).collect();
                (
                    format!("is not ready: it waits on {}", name_some(&waits_on)),
                    format!("see what they wait on: {SEE_STATUS}"),
                )
            }
            _ if execution.claimed().count() >= most as usize => (
                format!("cannot start: there is no capacity, with {most} claimed"),
                format!("report one first; see which: {SEE_STATUS}"),
            ),
            _ => {
                self.set_node(&node, NodeResult::new(NodeStatus::Running, ""));
                return Ok(());
            }
        };
        Err(Refusal::contract(format!("{id} {cause}"), fix).into())
    }

    pub(super) fn report_node(&mut self, id: &str, settled: Settled, evidence: &str) -> Ruled {
        if evidence.trim().is_empty() {
            return Err(Refusal::usage("the evidence is empty", "say what you did or saw").into());
        }
        let node = self.agents_node(id)?;
        match self.state.execution.status(id) {
            NodeStatus::Running => {}
            NodeStatus::Pending => {
                return Err(
                    Refusal::contract(format!("{id} is not claimed"), format!("grid execution start {id}")).into()
                );
            }
            status => {
                let fix = format!("grid execution retry {id} --reason <diagnosis>");
                return Err(Refusal::contract(format!("{id} is already {status}"), fix).into());
            }
        }
        self.set_node(&node, NodeResult::new(settled.into(), cut(evidence.trim(), EVIDENCE_CAP_BYTES)));
        self.refresh()
    }

    pub(super) fn retry_node(&mut self, id: &str, reason: &str) -> Ruled {
        let (node, reason) = (self.node(id)?, reason.trim());
        let fix = "find the cause, and give it with --reason <diagnosis>; see grid help check-failure";
        if reason.is_empty() {
            return Err(Refusal::contract("a retry needs a diagnosis", fix).into());
        }
        let last = self.state.execution.records.get(id).and_then(|record| record.last_retry.as_deref());
        if last.is_some_and(|last| last.eq_ignore_ascii_case(reason)) {
            return Err(Refusal::contract(format!("{id} was last retried for that same reason"), fix).into());
        }
        self.emit(Event::NodeRetried { node: node.id, kind: node.kind, reason: reason.into() });
        self.refresh()
    }

    /// Resets the results that were for another tree, and takes up the checks that are ready.
    pub(super) fn refresh(&mut self) -> Ruled {
        if self.card().stage == Stage::Doing && self.state.execution.has_bound_results() {
            let trees =
                self.facts.trees.as_ref().ok_or_else(|| Halt::Needs(Need::Trees(Box::new(self.card().clone()))))?;
            self.reset_checks_not_on(trees);
        }
        self.run_ready_checks();
        Ok(())
    }

    fn reset_checks_not_on(&mut self, trees: &[ObjectId]) {
        let plan = self.state.execution.plan.clone();
        for node in plan.checks() {
            // A disturbed run matches only trees that were read before it began.
            let is_stale =
                |result: &NodeResult| !result.trees.is_empty() && (result.was_disturbed || result.trees != trees);
            if self.state.execution.result(&node.id).is_some_and(is_stale) {
                self.set_node(node, NodeResult::new(NodeStatus::Stale, "the worktree changed"));
            }
        }
    }

    pub(super) fn run_ready_checks(&mut self) {
        if self.card().stage != Stage::Doing || self.card().places().iter().any(|checkout| !checkout.ready) {
            return;
        }
        let ready: Vec<_> = self.state.execution.ready().filter(|node| node.kind == NodeKind::Check).cloned().collect();
        ready.iter().for_each(|node| self.set_node(node, NodeResult::new(NodeStatus::Running, "")));
    }

    pub(super) fn stop_checks(&mut self) {
        let running: Vec<_> = self.state.execution.running_checks().cloned().collect();
        running.iter().for_each(|node| self.set_node(node, NodeResult::new(NodeStatus::Pending, "")));
    }

    pub(super) fn check_ended(&mut self, id: &str, run: u32, result: &NodeResult) {
        let execution = &self.state.execution;
        let is_current = execution.status(id) == NodeStatus::Running && execution.records[id].run == run;
        let Some(node) = execution.plan.node(id).filter(|_| is_current).cloned() else { return };
        let mut result = result.clone();
        if result.was_disturbed && execution.records[id].disturbances >= MOST_DISTURBANCES {
            // It is the check that changes the tree. Bound to none, this result stays until it is retried.
            (result.status, result.trees) = (NodeStatus::Failed, Vec::new());
        }
        self.set_node(&node, result.clone());
        self.run_ready_checks();
        let is_last = self.state.execution.running_checks().next().is_none();
        if self.builder_waits_on_checks() && (is_last || result.status == NodeStatus::Failed) {
            let advice = if result.status == NodeStatus::Failed {
                Topic::CheckFailure.brief(&self.state.settings)
            } else {
                "Carry on.".into()
            };
            self.wake_with(
                self.state.execution.summary(&format!("Check {id} {}. {advice}", result.status)),
                Wake::Check,
            );
        }
    }

    fn builder_waits_on_checks(&self) -> bool {
        let card = self.card();
        let is_idle = card.session.as_ref().is_some_and(|session| session.status == SessionStatus::Idle);
        is_idle && card.stage == Stage::Doing && card.hold.is_none() && !card.agent_is_waiting()
    }

    /// A revision can take away the check or the question that an idle builder was waiting on.
    pub(super) fn wake_if_left_waiting(&mut self) {
        if self.builder_waits_on_checks() && self.state.execution.running_checks().next().is_none() {
            self.wake_with(self.state.execution.summary("The plan has been revised. Carry on."), Wake::Asked);
        }
    }

    /// What the plan and the subcards have against the card leaving Doing with these trees.
    pub(super) fn unfinished(&mut self, trees: &[ObjectId]) -> Option<Objection> {
        self.reset_checks_not_on(trees);
        self.run_ready_checks();
        let execution = &self.state.execution;
        let open = execution.plan.nodes.iter().filter(|node| !execution.status(&node.id).is_done());
        let open: Vec<_> = open.map(|node| format!("{} ({})", node.id, execution.status(&node.id))).collect();
        let unbuilt = self.state.subcards.iter().filter(|subcard| subcard.stage < Stage::Review);
        let unbuilt: Vec<_> = unbuilt.map(|subcard| subcard.slug.to_string()).collect();
        let (reason, fix) = if !open.is_empty() {
            let fix = if ids(execution.running_checks()).is_empty() {
                format!("settle them, or revise the plan; see {SEE_STATUS}")
            } else {
                format!("grid wait --checks --since {}, then try again", execution.cursor)
            };
            (format!("the plan has open nodes: {}", name_some(&open)), fix)
        } else if !unbuilt.is_empty() {
            let fix = "build each, and hand it in with grid execution finish --card <ref> --note <file>";
            (format!("subcards are not built: {}", name_some(&unbuilt)), fix.into())
        } else {
            return None;
        };
        Some(Objection { reason, fix })
    }
}
