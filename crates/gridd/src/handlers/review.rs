//! Requests about a card's review and its rounds.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use grid_api::*;
use grid_core::{
    Actor, CardRef, Checkout, Command, Event, Refusal, Slug, State,
    review::{Finding, Point},
};

use super::Handle;
use crate::daemon::Daemon;

const JOURNAL_ROWS_SHOWN: usize = 1000;

impl Handle for ShowReview {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<ReviewPage, Refusal> {
        let state = daemon.state(&daemon.card(self.card)?.slug)?;
        let (card, work) = (&state.card, daemon.repositories.work(&state.card).await?);
        let snapshots: Vec<_> = work.iter().map(|work| work.snapshot.clone()).collect();
        let plan = match daemon.store.read(|reader| reader.plan_approval(&card.slug))? {
            Some(Event::PlanApproved { text, plan, .. }) => state.steps_against(&plan, &text),
            _ => Vec::new(),
        };
        Ok(ReviewPage {
            plan,
            rows: state.rows(),
            rounds: state.review.rounds.clone(),
            comments: daemon.repositories.followed(state.review.comments.clone(), &snapshots).await?,
            journal: journal(daemon, &state),
            handed_in: card.handed_in.clone(),
            changed_since: work
                .into_iter()
                .filter_map(|work| work.reviewed)
                .flat_map(|reviewed| reviewed.changed_since)
                .collect(),
            summary: daemon.board(|board| board.summary(card.clone()))?,
        })
    }
}

/// The card's own repositories first, then any others, then what is in none.
fn journal(daemon: &Daemon, state: &State) -> Vec<JournalGroup> {
    let (checkouts, mut groups) = (daemon.checkouts_ever(state), BTreeMap::new());
    for (path, source) in &state.review.journal {
        let own =
            checkouts.iter().find(|checkout| path.starts_with(&checkout.path)).map(|checkout| checkout.repo.clone());
        let other = || path.ancestors().skip(1).find(|folder| folder.join(".git").exists()).map(PathBuf::from);
        let (on_branch, repo) = (own.is_some(), own.or_else(other));
        let group = groups.entry((!on_branch, repo.is_none(), repo.clone())).or_insert(JournalGroup {
            repo,
            on_branch,
            total: 0,
            files: Vec::new(),
        });
        group.total += 1;
        if group.total <= JOURNAL_ROWS_SHOWN {
            group.files.push(JournalRow { path: path.clone(), source: *source });
        }
    }
    groups.into_values().collect()
}

impl Handle for AddAttention {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<AttentionAdded, Refusal> {
        let item = Point::new(self.severity, &self.headline, &self.detail).checked()?;
        let card = daemon.command(self.card, actor, Command::Attend(item.clone())).await?.card.slug;
        Ok(AttentionAdded { card, item })
    }
}

impl Daemon {
    /// The card's checkouts, and those that it would have had, since a closed card's text still names them.
    pub(super) fn checkouts_ever(&self, state: &State) -> Vec<Checkout> {
        let usual = self.home.worktrees();
        let repos = state.project.repos.iter().enumerate();
        let planned =
            repos.map(|(at, repo)| Checkout::planned(&state.card.slug, repo, at, state.settings.worktrees_in(&usual)));
        state.card.checkouts.iter().cloned().chain(planned).collect()
    }

    fn round(&self, card: Slug, is_meant: impl Fn(&Finding) -> bool) -> Result<RoundReply, Refusal> {
        let round = self.state(&card)?.review.rounds.pop().expect("a round's command is refused without a round");
        Ok(RoundReply { finding: round.findings.iter().find(|finding| is_meant(finding)).cloned(), round, card })
    }

    /// Brings the comments to where their lines are now, before they are sent.
    pub async fn follow_comments(&self, card: &CardRef) -> Result<(), Refusal> {
        let State { card, review, .. } = self.state(&self.card(card.clone())?.slug)?;
        if review.comments.iter().all(|comment| comment.is_sent) {
            return Ok(());
        }
        let snapshots: Vec<_> = self.repositories.work(&card).await?.into_iter().map(|work| work.snapshot).collect();
        let comments = self.repositories.followed(review.comments, &snapshots).await?;
        self.report(&card.slug, grid_core::Outcome::CommentsMoved { comments }).await.map(drop)
    }
}

impl Handle for RecordFinding {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<RoundReply, Refusal> {
        let Self { card, severity, headline, evidence, file, line, proof } = self;
        let point = Point { file, line, ..Point::new(severity, &headline, &evidence) }.checked()?;
        let has_proof = proof.is_some();
        let card = daemon.command(card, actor, Command::Find { point: point.clone(), proof }).await?.card.slug;
        if has_proof {
            daemon.proofs_ended(&card).await;
        }
        daemon.round(card, |finding| finding.point.is(&point))
    }
}

impl Handle for RecordVerdict {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<RoundReply, Refusal> {
        daemon.round(daemon.command(self.card, actor, Command::Judge(self.verdict)).await?.card.slug, |_| false)
    }
}

impl Handle for DecideFinding {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<RoundReply, Refusal> {
        let Self { card, finding: number, decision } = self;
        let card = daemon.command(card, actor, Command::Choose { number, decision }).await?.card.slug;
        daemon.round(card, |finding| finding.number == number)
    }
}
