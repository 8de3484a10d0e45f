//! Requests for guided work, outside verifiers and imports.

use std::sync::Arc;

use grid_api::*;
use grid_core::{
    Actor, Card, CardRef, Command, Event, Facts, Refusal, Role, Stage, outside::Verification, project_name,
};
use grid_store::{Filter, Wanted};

use super::Handle;
use crate::{Board, Read, daemon::Daemon};

impl Read for ShowNext {
    fn wanted(&self) -> Option<Wanted<'_>> {
        None
    }

    fn answer(&self, board: &Board) -> Result<NextStep, Refusal> {
        let state = |card: &grid_core::Slug| board.reader.state(card, board.projects);
        Ok(NextStep { next: state(&board.reader.card(&self.card)?.slug)?.next_in_family(state)? })
    }
}

impl Read for ShowProject {
    fn wanted(&self) -> Option<Wanted<'_>> {
        None
    }

    fn answer(&self, board: &Board) -> Result<ProjectStanding, Refusal> {
        let (workspace, filter) = (board.projects.get(), board.filter(None, Some(&self.project))?);
        let project = workspace.project(&self.project)?;
        let count = |stage: &Stage| Ok::<_, Refusal>((*stage, board.reader.count_in(&filter.projects, *stage)?));
        let counts = Stage::ALL.iter().map(count).collect::<Result<_, _>>()?;
        let is_own = |problem: &grid_store::Problem| {
            filter.projects.iter().any(|name| problem.path.with_file_name("").ends_with(name))
        };
        let unread = board.reader.problems()?.into_iter().filter(is_own).map(|problem| Refusal::from(problem).message);
        let mut problems: Vec<_> = unread.collect();
        problems.extend(
            project.repos.iter().filter_map(|repo| grid_git::config(&repo.path).err()).map(|refusal| refusal.message),
        );
        let (waiting, held) = board.reader.waiting_in(&Filter { needs_owner: true, ..filter })?;
        problems.extend((held > 0).then(|| format!("{} held", grid_core::text::counted(held as usize, "card"))));
        Ok(ProjectStanding { name: project.name.clone(), counts, waiting: waiting as usize, problems })
    }
}

impl Handle for TryMove {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<TriedMove, Refusal> {
        let state = daemon.state(&daemon.card(self.card)?.slug)?;
        let to = state.route().next(state.card.stage);
        let decision = daemon.would(&state, &Actor::Owner, &Command::Move { to, overrides: Vec::new() }).await;
        let gates =
            decision.events.iter().filter(|event| matches!(event, Event::GatePassed { .. })).map(Event::to_string);
        Ok(TriedMove { card: state.card.slug, to, gates: gates.collect(), refusal: decision.refusal })
    }
}

impl Handle for ShowPrompt {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<Prompt, Refusal> {
        let state = daemon.state(&daemon.card(self.card)?.slug)?;
        let (slug, stage) = (state.card.slug.clone(), state.card.stage);
        let role = match stage {
            Stage::Close => {
                return Err(Refusal::contract(format!("{slug} is closed, so it has no prompt"), "grid suggest"));
            }
            _ => Role::ALL.iter().copied().find(|role| role.stage() == stage).unwrap_or(Role::Planner),
        };
        let placed = state.card.parent.as_ref().map_or(Ok(state.card.clone()), |parent| daemon.card(parent))?;
        let worktrees: Vec<_> = placed.places().iter().map(|checkout| checkout.path.clone()).collect();
        let opening = daemon.opening(&state, role, &daemon.store.layout.card(&slug), &worktrees)?;
        let place = worktrees
            .first()
            .filter(|_| role != Role::Reviewer)
            .map(|folder| format!("Work in {}. ", folder.display()))
            .unwrap_or_default();
        let prompt = format!("{place}Give `--card {slug}` to each `grid` command that takes it.\n{opening}");
        Ok(Prompt { card: slug, role, prompt })
    }
}

fn verifications(card: Card) -> VerificationList {
    VerificationList { card: card.slug, verifications: card.verifications }
}

impl Read for ListVerifications {
    fn wanted(&self) -> Option<Wanted<'_>> {
        None
    }

    fn answer(&self, board: &Board) -> Result<VerificationList, Refusal> {
        board.reader.card(&self.card).map(verifications)
    }
}

impl Handle for SubmitForVerification {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<VerificationList, Refusal> {
        Ok(verifications(daemon.command(self.card, actor, Command::SubmitForVerification).await?.card))
    }
}

impl Handle for IngestVerification {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<VerificationList, Refusal> {
        let (card, mut payload) = (Verification::card_of(&self.payload.verification_id), self.payload);
        payload.task_id =
            daemon.card(CardRef(payload.task_id.clone())).map_or(payload.task_id, |named| named.slug.to_string());
        Ok(verifications(daemon.command(card, actor, Command::Ingest(payload.into())).await?.card))
    }
}

impl Handle for WaiveVerification {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<VerificationList, Refusal> {
        Ok(verifications(daemon.command(self.card, actor, Command::Waive { reason: self.reason }).await?.card))
    }
}

impl Handle for ImportCards {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<ImportedCards, Refusal> {
        actor.must_manage("import cards")?;
        let (Self { project, cards, dry_run }, workspace) = (self, daemon.store.projects.get());
        let project = workspace.folded_name(&project_name(&project)?).to_owned();
        if dry_run {
            let (projects, arrival) = (workspace.names_of(&project), |card: Option<_>| Arrival {
                is_new: card.is_none(),
                card,
                problem: None,
            });
            let look = |board: &Board| {
                cards.iter().map(|card| board.reader.of_origin(&projects, &card.origin).map(arrival)).collect()
            };
            return Ok(ImportedCards { arrivals: daemon.board(look)? });
        }
        let facts = Facts::new(actor.clone(), grid_system::now());
        let arrival = |arrival| match arrival {
            grid_store::Arrival::Known(card) => Arrival { card: Some(card), is_new: false, problem: None },
            grid_store::Arrival::Refused(refusal) => {
                Arrival { card: None, is_new: false, problem: Some(refusal.message) }
            }
            grid_store::Arrival::Filed(card, has_links) => {
                let problem = (!has_links).then(|| {
                    format!("{card} arrived without a link, which would be a cycle or is to a finished masterplan")
                });
                Arrival { card: Some(card), is_new: true, problem }
            }
        };
        let arrivals = daemon
            .write(move |txn| cards.into_iter().map(|card| txn.import(&project, card, &facts).map(arrival)).collect());
        Ok(ImportedCards { arrivals: arrivals.await? })
    }
}
