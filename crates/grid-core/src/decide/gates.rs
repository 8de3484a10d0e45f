//! Turns the gates' verdicts, and the owner's overrides, into a pass or a refusal.

use super::{Draft, Halt, Ruled, verifying::VERIFY_GATE};
use crate::{
    Detail, Event, Need, Override, Refusal, Stage, Work,
    execution::NodeResult,
    gate::{Block, Change, CheckResult, GateRun, Objection, PlanNode, Transition, Verdict},
    review::concerns::Concerns,
};

/// Like the gate on Verify's rows, these are not plugins: they rule on results that the core holds and renews.
const PLAN_GATE: &str = "plan";
const PROOFS_GATE: &str = "proofs";
const CONFLICTS_GATE: &str = "conflicts";
pub(crate) const OWN_GATES: [&str; 4] = [CONFLICTS_GATE, PLAN_GATE, PROOFS_GATE, VERIFY_GATE];

impl Draft<'_> {
    pub(super) fn pass_gates(&mut self, to: Stage, work: &[Work], overrides: &[Override]) -> Ruled {
        if overrides.iter().any(|asked| asked.reason.trim().is_empty()) {
            return Err(Refusal::usage("an override needs its reason", "add --reason <text>").into());
        }
        let transition = self.transition(to, work);
        let runs = match &self.facts.gates {
            _ if transition.arrows.is_empty() => &[],
            Some((read, runs)) if *read == transition => runs.as_slice(),
            _ => return Err(Halt::Needs(Need::Gates(Box::new(transition)))),
        };
        let mut runs: Vec<_> = runs.iter().cloned().chain(self.plan_gate(&transition, work)).collect();
        runs.extend(self.conflicts_gate(&transition, work));
        if let Some(&(from, to)) =
            transition.arrows.iter().find(|(from, _)| *from == Stage::Doing && self.owes_proofs() && !work.is_empty())
        {
            // Proofs take time, so they run only when nothing else stands in the way.
            let is_overridden = |gate: &str| overrides.iter().any(|asked| asked.gate == gate);
            let is_moot = is_overridden(PROOFS_GATE)
                || runs.iter().any(|run| matches!(run.verdict, Verdict::Block(_)) && !is_overridden(&run.gate));
            let unproved = Objection { reason: "the proofs were not run".into(), fix: "hand the card in again".into() };
            let objection = if is_moot { Some(unproved) } else { self.retest(work)? };
            runs.push(GateRun {
                gate: PROOFS_GATE.into(),
                digest: String::new(),
                from,
                to,
                verdict: objection.map_or(Verdict::Allow, Verdict::Block),
            });
        }
        if let Some(&(from, to)) =
            transition.arrows.iter().find(|(from, _)| *from == Stage::Verify && !self.card().rows.is_empty())
        {
            let verdict = self.red_rows().map_or(Verdict::Allow, Verdict::Block);
            runs.push(GateRun { gate: VERIFY_GATE.into(), digest: String::new(), from, to, verdict });
        }
        if let Some(unknown) = overrides.iter().find(|asked| runs.iter().all(|run| run.gate != asked.gate)) {
            let message = format!("no gate named {} guards this move", unknown.gate);
            return Err(Refusal::not_found(message, "see `grid plugin ls` for the gates and their arrows").into());
        }
        for run in runs {
            let Verdict::Block(objection) = &run.verdict else {
                self.emit(Event::GatePassed { run });
                continue;
            };
            if let Some(asked) = overrides.iter().find(|asked| asked.gate == run.gate) {
                self.emit(Event::GateOverridden { run, reason: asked.reason.clone() });
                continue;
            }
            let (reason, fix) = (objection.reason.clone(), objection.fix.clone());
            let message = format!("the {} gate refused {} → {}: {reason}", run.gate, run.from, run.to);
            let block = Block { gate: run.gate, from: run.from, to: run.to, reason, fix: fix.clone() };
            return Err(Refusal::contract(message, fix).with(Detail::Gate(block)).into());
        }
        Ok(())
    }

    /// It speaks only to block. Work can enter Review from a later stage too, so the approval is guarded as well.
    fn conflicts_gate(&self, transition: &Transition, work: &[Work]) -> Option<GateRun> {
        let &(from, to) = transition.arrows.iter().find(|(from, _)| matches!(from, Stage::Doing | Stage::Review))?;
        let points = match from {
            Stage::Doing => Concerns::points(work.iter().flat_map(|work| &work.concerns)),
            _ => self.state.review.raised.clone(),
        };
        let point = points.into_iter().find(|point| point.headline == Concerns::UNRESOLVED)?;
        let reason = format!("a merge conflict is not resolved. {}", point.detail);
        let verdict =
            Verdict::Block(Objection { reason, fix: "resolve it in the worktree, and hand the card in again".into() });
        Some(GateRun { gate: CONFLICTS_GATE.into(), digest: String::new(), from, to, verdict })
    }

    fn plan_gate(&mut self, transition: &Transition, work: &[Work]) -> Option<GateRun> {
        let has_plan = self.state.execution.rev > 0 || !self.state.subcards.is_empty();
        let &(from, to) = transition.arrows.iter().find(|(from, _)| has_plan && *from == Stage::Doing)?;
        let was_kept = self.kept.0 == self.decision.events.len();
        let trees: Vec<_> = work.iter().map(|work| work.snapshot.tree.clone()).collect();
        let verdict = self.unfinished(&trees).map_or(Verdict::Allow, Verdict::Block);
        // The checks that this has set going must go on even though the move is refused.
        if was_kept {
            self.keep();
        }
        Some(GateRun { gate: PLAN_GATE.into(), digest: String::new(), from, to, verdict })
    }

    fn transition(&self, to: Stage, work: &[Work]) -> Transition {
        let (card, execution) = (self.card(), &self.state.execution);
        let of_plan = execution.plan.checks().map(|node| {
            let NodeResult { status, evidence, .. } = execution.result(&node.id).cloned().unwrap_or_default();
            CheckResult { name: node.id.clone(), status, evidence }
        });
        let of_verify = card.rows.iter().map(|row| CheckResult {
            name: row.id.clone(),
            status: row.status.into(),
            evidence: row.evidence.clone(),
        });
        // Work that has landed adds nothing to its base any more, so it is shown as it landed.
        let change = |work: &Work| {
            let landed = card.landed.iter().rfind(|landed| landed.repo == work.snapshot.repo && !work.is_unlanded());
            let (base, head) =
                landed.map_or((&work.base_tip, &work.snapshot.commit), |landed| (&landed.from, &landed.commit));
            Change { repo: work.snapshot.repo.clone(), base: base.clone(), head: head.clone() }
        };
        let is_being_filed = matches!(self.decision.events.first(), Some(Event::Filed { .. }));
        Transition {
            slug: (!is_being_filed).then(|| self.slug()),
            project: card.slug.project.clone(),
            title: card.title.clone(),
            kind: card.kind,
            rung: card.rung,
            body: self.state.file.body.clone(),
            actor: self.facts.actor.clone(),
            arrows: self.state.route().arrows(card.stage, to),
            plan: execution
                .plan
                .nodes
                .iter()
                .map(|node| PlanNode { node: node.clone(), status: execution.status(&node.id) })
                .collect(),
            checks: of_plan.chain(of_verify).collect(),
            findings: self.state.review.rounds.last().map(|round| round.findings.clone()).unwrap_or_default(),
            work: work.iter().map(change).collect(),
        }
    }
}
