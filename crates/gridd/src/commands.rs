//! The one way in. Every command is decided in the writer; whatever it needs is found out here, outside it.

use std::sync::Arc;

use grid_core::{
    Actor, CardRef, Code, Command, Decision, Event, Facts, Need, Outcome, Refusal, Slug, Stage, State, decide,
};
use grid_store::{Decided, EffectId, Filter, Target, Txn};

use crate::{daemon::Daemon, effects::RETRY_AFTER};

/// A command needs a few facts, and each again if the card changes while it is being found out.
const MOST_ATTEMPTS: usize = 24;

impl Daemon {
    /// A request's command for the card that it names.
    pub async fn command(&self, card: CardRef, actor: &Actor, command: Command) -> Result<Decided, Refusal> {
        if matches!(
            command,
            Command::RequestChanges { .. } | Command::Move { to: Stage::Doing, .. } | Command::Answer { .. }
        ) {
            self.follow_comments(&card).await?;
        }
        let slug = self.card(card)?.slug;
        match self.decide(Target::Card(slug.clone()), actor, command.clone()).await {
            // It has set proofs going, and can be decided once they end.
            Err(refusal) if refusal.code == Code::Timeout => {
                self.proofs_ended(&slug).await;
                self.decide(Target::Card(slug), actor, command).await
            }
            decided => decided,
        }
    }

    /// Decides a command. A refusal is an error, even if it left events behind.
    pub async fn decide(&self, target: Target, actor: &Actor, command: Command) -> Result<Decided, Refusal> {
        let decided = self.submit(target, actor, command, None).await?;
        decided.refusal.clone().map_or(Ok(decided), Err)
    }

    pub async fn report(&self, card: &Slug, outcome: Outcome) -> Result<Decided, Refusal> {
        self.decide(Target::Card(card.clone()), &Actor::Grid, Command::Report(outcome)).await
    }

    /// For an outcome that nothing would report again, so it is retried until it is stored, as after a full disk.
    pub async fn report_surely(&self, card: &Slug, outcome: Outcome) {
        while let Err(refusal) =
            self.submit(Target::Card(card.clone()), &Actor::Grid, Command::Report(outcome.clone()), None).await
        {
            tracing::error!("{card}: {refusal}");
            if refusal.code != Code::Failure {
                return;
            }
            tokio::time::sleep(RETRY_AFTER).await;
        }
    }

    /// Lets each card in the Queue see whether a new rule, budget or mode has answered it.
    pub async fn reconsider(&self) -> Result<(), Refusal> {
        let waiting = self.store.read(|reader| reader.cards(&Filter { needs_owner: true, ..Filter::default() }))?;
        let busy = self.store.read(|reader| reader.busy())?.into_iter().filter(|card| card.awaited().is_some());
        for card in waiting.into_iter().filter(|card| !card.questions.is_empty() || card.delivery.is_some()).chain(busy)
        {
            self.submit(Target::Card(card.slug), &Actor::Grid, Command::Reconsider, None).await?;
        }
        Ok(())
    }

    /// `completes` is the effect that this command answers, which is struck off in the same commit.
    pub async fn submit(
        &self,
        target: Target,
        actor: &Actor,
        command: Command,
        completes: Option<EffectId>,
    ) -> Result<Decided, Refusal> {
        let card = match &target {
            Target::Card(slug) => Some(slug.clone()),
            Target::New(_) => None,
        };
        let attempt = move |txn: &mut Txn, facts: &Facts| {
            let decided = txn.submit(&target, &command, facts)?;
            completes.filter(|_| decided.is_ok()).map(|id| txn.finish_effect(id)).transpose()?;
            Ok(decided)
        };
        let decided = self.until_decided(card.as_ref(), actor, attempt).await?;
        let is_of_proposals = |event: &Event| {
            matches!(event, Event::Proposed { .. } | Event::ProposalWithdrawn { .. } | Event::SourcesReplaced)
        };
        if decided.events.iter().any(is_of_proposals) {
            self.store.layout.keep_proposals(&decided.card)?;
        }
        if decided.events.iter().any(|event| matches!(event, Event::Moved { to: Stage::Close, .. } | Event::Removed)) {
            self.changes.ended.notify_one();
        }
        Ok(decided)
    }

    pub async fn until_decided<T: Send + 'static>(
        &self,
        card: Option<&Slug>,
        actor: &Actor,
        attempt: impl Fn(&mut Txn, &Facts) -> Result<Result<T, Need>, Refusal> + Send + Sync + 'static,
    ) -> Result<T, Refusal> {
        let attempt = Arc::new(attempt);
        let fresh = || Facts { worktrees: self.home.worktrees(), ..Facts::new(actor.clone(), 0) };
        let mut facts = fresh();
        for _ in 0..MOST_ATTEMPTS {
            facts.now = grid_system::now();
            let attempt = attempt.clone();
            let need;
            (need, facts) = match self.write(move |txn| Ok((attempt(txn, &facts)?, facts))).await? {
                (Ok(decided), _) => return Ok(decided),
                (Err(need), facts) => (need, facts),
            };
            match (need, card) {
                (Need::FlightToEnd, Some(card)) => {
                    self.card_when(card, |card| card.flight.is_none()).await?;
                    facts = fresh();
                }
                (need, _) => facts.failure = self.find_out(need, &mut facts).await.err(),
            }
        }
        Err(Refusal::failure("the card kept changing while its gates ran", "let the edits settle, then try again"))
    }

    /// What a command would come to. Nothing is stored, and no effect is run.
    pub async fn would(&self, state: &State, actor: &Actor, command: &Command) -> Decision {
        let mut facts = Facts { worktrees: self.home.worktrees(), ..Facts::new(actor.clone(), grid_system::now()) };
        let busy = Refusal::contract(format!("{} is changing", state.card.slug), "try again in a moment");
        for attempt in 0.. {
            facts.failure = match decide(state, command, &facts) {
                Ok(decision) => return decision,
                Err(need) if attempt < MOST_ATTEMPTS => self.find_out(need, &mut facts).await.err(),
                Err(_) => break,
            };
        }
        Decision { refusal: Some(busy), ..Decision::default() }
    }

    async fn find_out(&self, need: Need, facts: &mut Facts) -> Result<(), Refusal> {
        match need {
            Need::Repos(repos) => {
                facts.repos = Some(futures_util::future::try_join_all(repos.iter().map(grid_git::startable)).await?);
            }
            Need::Work(card) => facts.work = Some(self.repositories.work(&card).await?),
            Need::Trees(card) => facts.trees = Some(self.repositories.trees(&card).await?),
            Need::Gates(transition) => {
                let (workspace, mut required) = (self.store.projects.get(), Vec::new());
                for repo in workspace.project(&transition.project).iter().flat_map(|project| &project.repos) {
                    required.extend(grid_git::config(&repo.path)?.gates);
                }
                let mut runs =
                    self.gates.run(&transition, workspace.folded_name(&transition.project), &required, facts.now).await;
                runs.extend(self.knowledge_gates(&transition).await?);
                facts.gates = Some((*transition, runs));
            }
            Need::FlightToEnd => {}
        }
        Ok(())
    }
}
