//! What happens in a review, and how it changes the record.

use std::{fmt, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Comment, Decision, FileVerdict, Finding, Point, Review, Round, RoundVerdict, Source, Trial, TrialResult};
use crate::{Snapshot, text::counted};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum ReviewEvent {
    Attention {
        point: Point,
    },
    Raised {
        points: Vec<Point>,
    },
    Journaled {
        files: Vec<PathBuf>,
        source: Source,
    },
    HandedOver,
    /// The card is in Doing again, with all that was asked of it.
    SentBack,
    RoundOpened {
        number: u32,
        snapshots: Vec<Snapshot>,
    },
    Found {
        finding: Box<Finding>,
    },
    Retracted {
        number: u32,
    },
    Judged {
        verdict: RoundVerdict,
    },
    RoundSettled,
    Chosen {
        number: u32,
        decision: Decision,
    },
    /// With no trial, a result that has been reported is forgotten, so that the next attempt runs the proof again.
    Retested {
        number: u32,
        trial: Option<Trial>,
    },
    Tried {
        run: u32,
        result: TrialResult,
    },
    /// The owner approved, sent back or rejected this content, which decides its round.
    Decided {
        snapshots: Vec<Snapshot>,
    },
    /// The owner has read this content, and decided nothing.
    Seen {
        snapshots: Vec<Snapshot>,
    },
    RoundReopened,
    FileJudged {
        verdict: FileVerdict,
    },
    Commented {
        comment: Comment,
    },
    CommentsMoved {
        comments: Vec<Comment>,
    },
}

impl ReviewEvent {
    pub(crate) fn is_notable(&self) -> bool {
        use ReviewEvent::*;
        !matches!(
            self,
            Journaled { .. }
                | HandedOver
                | SentBack
                | Decided { .. }
                | Seen { .. }
                | CommentsMoved { .. }
                | Retested { .. }
        ) && !matches!(self, Raised { points } if points.is_empty())
    }
}

impl fmt::Display for ReviewEvent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ReviewEvent::Attention { point } => write!(out, "needs your eyes: {point}"),
            ReviewEvent::Raised { points } => write!(out, "Grid raised {}", counted(points.len(), "attention item")),
            ReviewEvent::Journaled { files, source } => {
                write!(out, "{} journaled, by {source}", counted(files.len(), "file"))
            }
            ReviewEvent::HandedOver => write!(out, "handed over"),
            ReviewEvent::SentBack => write!(out, "sent back"),
            ReviewEvent::RoundOpened { number, .. } => write!(out, "review round {number} opened"),
            ReviewEvent::Found { finding } => write!(out, "finding {}: {}", finding.number, finding.point),
            ReviewEvent::Retracted { number } => write!(out, "finding {number} taken back"),
            ReviewEvent::Judged { verdict } => write!(out, "verdict: {verdict}"),
            ReviewEvent::RoundSettled => write!(out, "review round settled"),
            ReviewEvent::Chosen { number, decision } => {
                write!(out, "finding {number} is on {}", decision.as_str().to_uppercase())
            }
            ReviewEvent::Retested { number, .. } => write!(out, "the proof of finding {number} runs again"),
            ReviewEvent::Tried { result, .. } => write!(out, "proof {}: {}", result.tried, result.evidence),
            ReviewEvent::Decided { .. } => write!(out, "review decided"),
            ReviewEvent::Seen { .. } => write!(out, "read"),
            ReviewEvent::RoundReopened => write!(out, "review round reopened"),
            ReviewEvent::FileJudged { verdict } => {
                write!(out, "{}: {} {}", verdict.file.path, verdict.decision, verdict.note)
            }
            ReviewEvent::Commented { comment } => {
                write!(out, "comment on {}:{}: {}", comment.path, comment.line, comment.text)
            }
            ReviewEvent::CommentsMoved { .. } => write!(out, "comments followed their lines"),
        }
    }
}

impl Review {
    pub(crate) fn apply(&mut self, event: &ReviewEvent) {
        self.rounds.last_mut().into_iter().for_each(|round| round.apply(event));
        match event {
            ReviewEvent::Attention { point } => {
                self.attention.retain(|earlier| !earlier.is(point));
                self.attention.push(point.clone());
            }
            ReviewEvent::Raised { points } => self.raised.clone_from(points),
            ReviewEvent::Journaled { files, source } => files.iter().for_each(|file| {
                let known = self.journal.entry(file.clone()).or_insert(*source);
                *known = (*known).min(*source);
            }),
            ReviewEvent::HandedOver => self.is_handed_over = true,
            ReviewEvent::SentBack => {
                (self.attention, self.raised, self.is_handed_over, self.has_override) = Default::default();
                self.verdicts.iter_mut().for_each(|verdict| verdict.is_sent = true);
                self.comments.iter_mut().for_each(|comment| comment.is_sent = true);
            }
            ReviewEvent::RoundOpened { number, snapshots } => self.rounds.push(Round {
                number: *number,
                snapshots: snapshots.clone(),
                verdict: None,
                findings: Vec::new(),
                is_settled: false,
                is_decided: false,
                is_over: false,
            }),
            ReviewEvent::Found { finding } => {
                self.trials = finding.proof.iter().fold(self.trials, |last, proof| last.max(proof.first.run))
            }
            ReviewEvent::Retested { trial: Some(trial), .. } => self.trials = trial.run,
            ReviewEvent::Decided { snapshots } | ReviewEvent::Seen { snapshots } => {
                self.decided_on.clone_from(snapshots)
            }
            ReviewEvent::FileJudged { verdict } => {
                self.verdicts.retain(|earlier| {
                    (&earlier.file.repo, &earlier.file.path) != (&verdict.file.repo, &verdict.file.path)
                });
                self.verdicts.push(verdict.clone());
            }
            ReviewEvent::Commented { comment } => self.comments.push(comment.clone()),
            ReviewEvent::CommentsMoved { comments } => {
                for (comment, moved) in self.comments.iter_mut().zip(comments) {
                    *comment = Comment { is_sent: comment.is_sent, ..moved.clone() };
                }
            }
            _ => {}
        }
    }
}

impl Round {
    fn apply(&mut self, event: &ReviewEvent) {
        let mut findings = self.findings.iter_mut();
        match event {
            ReviewEvent::Found { finding } => {
                self.findings.retain(|earlier| earlier.number != finding.number);
                self.findings.push(Finding::clone(finding));
                self.findings.sort_by_key(|finding| (finding.point.severity, finding.number));
                self.verdict = Some(RoundVerdict::Findings);
            }
            ReviewEvent::Retracted { number } => self.findings.retain(|finding| finding.number != *number),
            ReviewEvent::Judged { verdict } => self.verdict = Some(*verdict),
            ReviewEvent::RoundSettled => self.is_settled = true,
            ReviewEvent::Chosen { number, decision } => {
                findings
                    .find(|finding| finding.number == *number)
                    .into_iter()
                    .for_each(|finding| finding.decision = *decision);
            }
            ReviewEvent::Retested { number, trial } => {
                let proof =
                    findings.find(|finding| finding.number == *number).and_then(|finding| finding.proof.as_mut());
                proof.into_iter().for_each(|proof| proof.retest.clone_from(trial));
            }
            ReviewEvent::Tried { run, result } => {
                let trials = findings
                    .flat_map(|finding| &mut finding.proof)
                    .flat_map(|proof| proof.retest.iter_mut().chain([&mut proof.first]));
                trials.filter(|trial| trial.run == *run).for_each(|trial| trial.result = Some(result.clone()));
            }
            ReviewEvent::Decided { .. } => {
                self.is_decided = true;
                findings.for_each(|finding| finding.is_filed |= finding.decision == Decision::Later);
            }
            ReviewEvent::HandedOver => self.is_over = self.is_decided,
            ReviewEvent::RoundReopened => self.is_decided = false,
            _ => {}
        }
    }
}
