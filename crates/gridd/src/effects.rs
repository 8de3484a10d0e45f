//! Carries out effects: each card's in order, and different cards' side by side.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
    time::Duration,
};

use grid_core::{Actor, Answer, Card, Code, Command, Effect, Flight, Outcome, Refusal, Slug, Stage};
use grid_git::Merging;
use grid_store::{Queued, Target};
use grid_system::locked;
use tokio::sync::mpsc;

use crate::daemon::Daemon;

/// How long to wait when an outcome cannot be stored, as on a full disk.
pub const RETRY_AFTER: Duration = Duration::from_secs(5);

/// The effects that wait for each card. A card has an entry for as long as it has a worker.
pub struct Queues {
    waiting: Mutex<HashMap<Slug, VecDeque<Queued>>>,
    needs_worker: mpsc::UnboundedSender<Slug>,
}

impl Queues {
    pub fn new() -> (Arc<Self>, mpsc::UnboundedReceiver<Slug>) {
        let (needs_worker, cards) = mpsc::unbounded_channel();
        (Arc::new(Self { waiting: Mutex::default(), needs_worker }), cards)
    }

    /// The writer calls this before it answers, so effects keep the order in which they were decided.
    pub fn push(&self, queued: Queued) {
        let mut waiting = locked(&self.waiting);
        if !waiting.contains_key(&queued.card) {
            let _ = self.needs_worker.send(queued.card.clone());
        }
        waiting.entry(queued.card.clone()).or_default().push_back(queued);
    }

    fn pop(&self, card: &Slug) -> Option<Queued> {
        let mut waiting = locked(&self.waiting);
        let next = waiting.get_mut(card)?.pop_front();
        if next.is_none() {
            waiting.remove(card);
        }
        next
    }
}

pub async fn dispatch(daemon: Arc<Daemon>, queues: Arc<Queues>, mut cards: mpsc::UnboundedReceiver<Slug>) {
    while let Some(card) = cards.recv().await {
        tokio::spawn(work_through(daemon.clone(), queues.clone(), card));
    }
}

async fn work_through(daemon: Arc<Daemon>, queues: Arc<Queues>, card: Slug) {
    while let Some(queued) = queues.pop(&card) {
        while let Err(refusal) = carry_out(&daemon, &queued).await {
            tracing::error!("{card}: {refusal}");
            tokio::time::sleep(RETRY_AFTER).await;
        }
    }
}

async fn carry_out(daemon: &Arc<Daemon>, queued: &Queued) -> Result<(), Refusal> {
    let id = queued.id;
    let answered = async {
        let card = daemon.card(&queued.card)?;
        let (target, actor, command) = match queued.effect.answer() {
            Answer::Submit { card, actor, command } => (Target::Card(card), actor, *command),
            Answer::File(new) => (Target::New(card.slug.project.clone()), Actor::Grid, Command::File(new)),
            answer => {
                let Some(outcome) = run(daemon, &card, &queued.effect).await? else { return Ok(false) };
                debug_assert!(
                    matches!(answer, Answer::Report(kinds) if kinds.contains(&(&outcome).into())),
                    "{outcome:?}"
                );
                (Target::Card(card.slug.clone()), Actor::Grid, Command::Report(outcome))
            }
        };
        let decided = daemon.submit(target, &actor, command, Some(id)).await?;
        decided.refusal.inspect(|refusal| tracing::info!("{}: {}", decided.card.slug, refusal.message));
        Ok::<_, Refusal>(true)
    };
    match answered.await {
        Ok(true) => Ok(()),
        Err(refusal) if refusal.code == Code::Failure => Err(refusal),
        // It has no outcome, or its card has been removed.
        _ => daemon.write(move |txn| txn.finish_effect(id)).await,
    }
}

/// Returns the effect's outcome, if it has one now.
async fn run(daemon: &Arc<Daemon>, card: &Card, effect: &Effect) -> Result<Option<Outcome>, Refusal> {
    let (git, slug) = (&daemon.repositories, &card.slug);
    let step = match effect {
        Effect::MakeWorktrees => return Ok(Some(make_worktrees(daemon, card).await)),
        Effect::WakeAgent { session } => {
            daemon.wake_agent(slug, session).await;
            return Ok(None);
        }
        Effect::StopAgent { session } => {
            daemon.stop_agent(card, session).await;
            return Ok(None);
        }
        Effect::MatchChecks => return daemon.match_runs(card).await.map(|()| None),
        Effect::FindChecks => {
            let config = card.places().first().and_then(|place| grid_git::config(&place.repo).ok());
            Ok(Outcome::ChecksFound { checks: config.unwrap_or_default().checks.into_iter().collect() })
        }
        Effect::AddRule { rule } => {
            daemon.store.projects.change(|workspace| workspace.project_mut(&slug.project)?.add_rule(rule.clone()))?;
            return daemon.reconsider().await.map(|()| None);
        }
        Effect::ReconsiderAll => return daemon.reconsider().await.map(|()| None),
        Effect::Notify { text } => {
            let (daemon, card, text) = (daemon.clone(), card.clone(), text.clone());
            tokio::spawn(async move { daemon.notify(&card, &text).await });
            return Ok(None);
        }
        Effect::MakeReviewersCopies => {
            let made = git.make_reviewers_copies(card).await;
            return Ok(Some(
                made.map_or_else(|refusal| Outcome::WorktreesFailed { refusal }, |()| Outcome::WorktreesReady),
            ));
        }
        Effect::RemoveReviewersCopies => {
            let _ = git.remove_reviewers_copies(card).await.inspect_err(|refusal| tracing::warn!("{slug}: {refusal}"));
            return Ok(None);
        }
        Effect::Submit { .. } | Effect::FileCard { .. } => return Ok(None),
        Effect::Save => git.work(card).await.map(|work| Outcome::Saved { work }),
        Effect::Restore { saved } => git.restore(card, saved).await,
        Effect::ChooseDelivery { mode } => {
            daemon.store.projects.change(|workspace| {
                workspace.project_mut(&slug.project)?.settings.set("delivery", Some(mode.as_str()))
            })?;
            return daemon.reconsider().await.map(|()| None);
        }
        Effect::Forecast => {
            let (daemon, slug) = (daemon.clone(), slug.clone());
            tokio::spawn(async move { daemon.forecast(Some(&slug)).await });
            return Ok(None);
        }
        Effect::ReplaceSources => {
            let is_due = matches!(card.flight, Some(Flight::Replacing { .. }));
            let refusal = is_due.then(|| tokio::task::block_in_place(|| daemon.replace_sources(card)).err()).flatten();
            Ok(Outcome::SourcesReplaced { refusal })
        }
        Effect::Commit => git.commit(&daemon.state(slug)?).await,
        Effect::Sync => git.sync(&daemon.state(slug)?).await,
        Effect::Land { part, moves_base, skips_checks } => daemon.land(slug, part, *moves_base, *skips_checks).await,
        Effect::Push { part } => {
            let (witness, checkout) = daemon.witness(slug, part.repo())?;
            git.push(&witness, &checkout, part).await
        }
        Effect::Request { part } => {
            let (witness, checkout) = daemon.witness(slug, part.repo())?;
            git.request(&witness, &checkout, part, Merging::Never).await
        }
        Effect::Deploy { repo, commit, command, attempt } => git.deploy(slug, repo, commit, command, *attempt).await,
        Effect::CleanUp { discard, keep_branch } => git.clean_up(card, *discard, *keep_branch).await,
    };
    Ok(Some(step.unwrap_or_else(|refusal| Outcome::StepFailed { refusal, needs_judgement: false })))
}

async fn make_worktrees(daemon: &Daemon, card: &Card) -> Outcome {
    // A plan can wait days for its approval, and the builder should start from the base as it is then.
    let catch_up = card.stage == Stage::Doing;
    for checkout in &card.checkouts {
        if let Err(refusal) = daemon.repositories.make_worktree(&card.slug, checkout, catch_up).await {
            return Outcome::WorktreesFailed { refusal };
        }
    }
    Outcome::WorktreesReady
}
