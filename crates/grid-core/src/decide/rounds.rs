//! Independent rounds: a fresh reviewer, its findings and proofs, and the owner's decision on each.

use std::collections::HashSet;

use super::{Draft, Ruled};
use crate::{
    Actor, CardType, Code, Effect, NewCard, Refusal, Role, Snapshot, Stage, Work,
    gate::Objection,
    review::{
        Decision, Finding, Point, Proof, Reading, ReviewEvent, Round, RoundVerdict, Trial, TrialResult, Tried,
        text::{ADVERSARIAL_REVIEW, gathered, with_listed, without},
    },
    text::{counted, name_some},
};

const MOST_FINDINGS: usize = 100;

impl Draft<'_> {
    pub(super) fn needs_round(&self) -> bool {
        self.state.settings.reviewed_rungs.0.contains(&self.card().rung) && !self.card().checkouts.is_empty()
    }

    /// Whether the work has changed since its last round read it.
    pub(super) fn has_outgrown_round(&self) -> bool {
        self.needs_round() && self.state.review.rounds.last().is_some_and(|round| !round.covers(&self.card().handed_in))
    }

    /// Whatever the handover says under the round's heading was not written by this reviewer, so it goes.
    pub(super) fn open_round(&mut self) -> Ruled {
        self.write_body(without(&self.state.file.body, ADVERSARIAL_REVIEW))?;
        let number = self.state.review.rounds.len() as u32 + 1;
        self.record(ReviewEvent::RoundOpened { number, snapshots: self.card().handed_in.clone() });
        self.staff(Role::Reviewer)
    }

    fn round(&self) -> Result<Round, Refusal> {
        let (slug, stage) = (self.slug(), self.card().stage);
        let cause = match self.state.review.rounds.last() {
            _ if stage != Stage::Review => format!("{slug} is in {stage}, and not in review"),
            Some(round) if !round.is_decided => return Ok(round.clone()),
            Some(round) if !round.is_over => format!("the owner has decided round {} of {slug}", round.number),
            _ => format!("{slug} has no independent round"),
        };
        Err(Refusal::contract(cause, "raise it with grid card attention add, or file a card"))
    }

    pub(super) fn record_finding(&mut self, point: &Point, proof: Option<&str>) -> Ruled {
        let (point, round) = (point.checked()?, self.round()?);
        if proof.is_some_and(|command| command.trim().is_empty()) {
            return Err(Refusal::usage("the proof is empty", "give a command that fails because of the finding").into());
        }
        if round.findings.len() >= MOST_FINDINGS && !round.findings.iter().any(|earlier| earlier.point.is(&point)) {
            return Err(Refusal::contract(
                format!("a round is limited to {MOST_FINDINGS} findings"),
                "keep to the worst",
            )
            .into());
        }
        let session = if let Actor::Session { id, .. } = &self.facts.actor { Some(id.clone()) } else { None };
        let first = self.trial(round.snapshots);
        let proof = proof.map(|command| Proof { command: command.into(), session, first, retest: None });
        self.write_body(with_listed(&self.state.file.body, ADVERSARIAL_REVIEW, |section| {
            section.set_verdict(RoundVerdict::Findings);
            section.put(&point);
        }))?;
        self.add_finding(point, true, proof);
        Ok(())
    }

    fn trial(&self, snapshots: Vec<Snapshot>) -> Trial {
        Trial { run: self.state.review.trials + 1, snapshots, result: None }
    }

    fn add_finding(&mut self, point: Point, is_recorded: bool, proof: Option<Proof>) {
        let findings = self.state.review.open_round().map_or(&[][..], |round| &round.findings);
        let (number, decision, is_filed) = match findings.iter().find(|earlier| earlier.point.is(&point)) {
            Some(earlier) => (earlier.number, earlier.decision, earlier.is_filed),
            None => (
                findings.iter().map(|f| f.number).max().unwrap_or(0) + 1,
                Finding::first_decision(point.severity),
                false,
            ),
        };
        self.record(ReviewEvent::Found {
            finding: Box::new(Finding { number, point, is_recorded, decision, proof, is_filed }),
        });
    }

    pub(super) fn record_verdict(&mut self, verdict: RoundVerdict) -> Ruled {
        let round = self.round()?;
        if verdict == RoundVerdict::Clean && !round.findings.is_empty() {
            let message = format!("the round has {}, so it is not clean", counted(round.findings.len(), "finding"));
            return Err(Refusal::contract(message, "grid review verdict findings").into());
        }
        self.write_body(with_listed(&self.state.file.body, ADVERSARIAL_REVIEW, |section| {
            section.set_verdict(verdict)
        }))?;
        self.record(ReviewEvent::Judged { verdict });
        Ok(())
    }

    /// Takes in what the reviewer itself changed under the round's heading. Nobody else's edit counts.
    pub(super) fn read_reviewers_edit(&mut self, before: &str, after: &str) {
        let is_reviewer = matches!(&self.facts.actor, Actor::Session { id, role: Role::Reviewer, .. } if self.current_session(id).is_some());
        let Some(round) = self.round().ok().filter(|_| is_reviewer) else { return };
        let [before, after] = [before, after].map(|body| gathered(body, ADVERSARIAL_REVIEW));
        let text_rules = self.state.settings.review_commands == Reading::Text;
        let is_in =
            |bullets: &[String], finding: &Finding| bullets.iter().any(|bullet| finding.point.is_written_as(bullet));
        for finding in round.findings.iter().filter(|finding| text_rules || !finding.is_recorded) {
            if is_in(&before.bullets, finding) && !is_in(&after.bullets, finding) {
                self.record(ReviewEvent::Retracted { number: finding.number });
            }
        }
        let known: HashSet<_> = before.bullets.iter().map(|old| old.trim_end()).collect();
        let is_new = |bullet: &&String| !known.contains(bullet.trim_end());
        for bullet in after.bullets.iter().filter(is_new).take(MOST_FINDINGS) {
            match (Point::read(bullet), round.findings.iter().find(|finding| finding.point.is_written_as(bullet))) {
                (Some(_), Some(earlier)) if earlier.is_recorded && !text_rules => {}
                (Some(point), earlier) => {
                    self.add_finding(point, false, earlier.and_then(|earlier| earlier.proof.clone()))
                }
                (None, _) => {}
            }
        }
        let is_empty = self.state.review.tally().findings == 0;
        if let Some(verdict) = after
            .verdict()
            .filter(|verdict| is_empty && Some(*verdict) != round.verdict && after.verdict() != before.verdict())
        {
            self.record(ReviewEvent::Judged { verdict });
        }
    }

    pub(super) fn choose(&mut self, number: u32, decision: Decision) -> Ruled {
        if self.round()?.findings.iter().all(|finding| finding.number != number) {
            let fix = format!("grid review show {}", self.slug());
            return Err(Refusal::not_found(format!("the round has no finding {number}"), fix).into());
        }
        self.record(ReviewEvent::Chosen { number, decision });
        Ok(())
    }

    pub(super) fn tried(&mut self, run: u32, result: &TrialResult) {
        if self.state.review.running().any(|(_, trial)| trial.run == run) {
            self.record(ReviewEvent::Tried { run, result: result.clone() });
        }
    }

    pub(super) fn stop_proofs(&mut self) {
        let result =
            TrialResult { tried: Tried::Stopped, evidence: "the card moved on before it ended".into(), log: None };
        let runs: Vec<_> = self.state.review.running().map(|(_, trial)| trial.run).collect();
        runs.into_iter().for_each(|run| self.tried(run, &result));
    }

    pub(super) fn refuse_over_open_round(&self) -> Result<(), Refusal> {
        let slug = self.slug();
        if self.card().is_being_reviewed() {
            let fix = format!("wait for its verdict, or stop it with grid card interrupt {slug}");
            return Err(Refusal::contract(format!("the reviewer of {slug} has not finished"), fix));
        }
        let findings = self.state.review.open_round().into_iter().flat_map(|round| &round.findings);
        let to_fix = findings.filter(|finding| finding.decision == Decision::Fix);
        let to_fix: Vec<_> = to_fix.map(|finding| format!("{} ({})", finding.number, finding.point.headline)).collect();
        if to_fix.is_empty() {
            return Ok(());
        }
        Err(Refusal::contract(
            format!("{slug} has findings on FIX: {}", name_some(&to_fix)),
            format!(
                "grid review request-changes {slug}, or decide each otherwise: grid review decide {slug} <n> later|drop"
            ),
        ))
    }

    /// The owner has answered what was handed in. Findings put off until later go on a card of their own.
    pub(super) fn decide_review(&mut self) {
        let (slug, findings) =
            (self.slug(), self.state.review.open_round().into_iter().flat_map(|round| &round.findings));
        let later = findings.filter(|finding| finding.decision == Decision::Later && !finding.is_filed);
        let later: String = later.map(|finding| format!("- [ ] {}\n", task(finding))).collect();
        if !later.is_empty() {
            let body = format!("Findings put off in the review of {slug}, {}:\n\n{later}", self.card().title);
            let new = NewCard {
                body,
                kind: CardType::Bug,
                ..NewCard::titled(&format!("Findings from the review of card {}", slug.number))
            };
            self.effect(Effect::FileCard { new });
        }
        self.record(ReviewEvent::Decided { snapshots: self.card().handed_in.clone() });
    }

    pub(super) fn owes_proofs(&self) -> bool {
        self.state.review.rounds.last().is_some_and(|round| round.owed().next().is_some())
    }

    /// Runs each owed proof that has no result for this work. The command is refused until they have ended.
    pub(super) fn retest(&mut self, work: &[Work]) -> Result<Option<Objection>, Refusal> {
        let Some(round) = self.state.review.rounds.last().cloned() else { return Ok(None) };
        let snapshots: Vec<_> = work.iter().map(|work| work.snapshot.clone()).collect();
        let is_of_this_work = |trial: &&Trial| Snapshot::have_same_trees(&trial.snapshots, &snapshots);
        for (finding, _) in round.owed().filter(|(_, proof)| proof.retest.as_ref().filter(is_of_this_work).is_none()) {
            self.record(ReviewEvent::Retested { number: finding.number, trial: Some(self.trial(snapshots.clone())) });
        }
        if self.state.review.running().next().is_some() {
            self.keep();
            return Err(Refusal::new(
                Code::Timeout,
                "the proofs of the findings on FIX are still running",
                "run this again",
            ));
        }
        let mut failures = Vec::new();
        for (finding, proof) in round.owed() {
            if let Some(result) =
                proof.retest.iter().flat_map(|trial| &trial.result).find(|result| result.tried != Tried::Passed)
            {
                failures.push(format!("{}: `{}` {}", finding.point.headline, proof.command, result.evidence));
                self.record(ReviewEvent::Retested { number: finding.number, trial: None });
            }
        }
        self.keep();
        let reason = format!("a proof does not pass yet\n{}", failures.join("\n"));
        Ok((!failures.is_empty())
            .then(|| Objection { reason, fix: "mend what it shows, and hand the card in again".into() }))
    }
}

/// A finding as a row of work.
pub(super) fn task(finding: &Finding) -> String {
    let proof =
        finding.binding_proof().map(|proof| format!(" This must pass: `{}`", crate::text::one_line(&proof.command)));
    format!("{}{}", finding.point, proof.unwrap_or_default())
}
