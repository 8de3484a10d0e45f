//! Filing a card, which first has to find its project.

use std::{path::Path, sync::Arc};

use grid_api::{CardReply, FileCard};
use grid_core::{Actor, Attempt, Card, CardRef, Command, NewCard, Refusal, Slug, checked_title};
use grid_store::Target;

use super::Handle;
use crate::daemon::Daemon;

impl Handle for FileCard {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<CardReply, Refusal> {
        let title = checked_title(&self.title)?;
        let slug_of = |card: &CardRef| daemon.card(card.clone()).map(|card| card.slug);
        let parent = self.parent.as_ref().map(slug_of).transpose()?;
        let blocked_by = self.blocked_by.iter().map(slug_of).collect::<Result<_, _>>()?;
        let project = project_for(&self, parent.as_ref(), daemon, actor)?;
        let adapter = self.adapter.as_ref().map(|id| daemon.adapter(&project, id)).transpose()?;
        let (kind, rung) = (self.kind.unwrap_or_default(), self.difficulty.unwrap_or_default());
        let (body, stage, base) = (self.body, self.stage, self.base);
        let new = NewCard { title, body, kind, rung, stage, base, parent, blocked_by, adapter, ..NewCard::default() };
        let mut first: Option<Card> = None;
        for new in new.attempted(self.attempts, &self.agents)? {
            let attempt = first.as_ref().map(|first| Attempt::After(first.slug.clone())).or(new.attempt.clone());
            let filed =
                daemon.decide(Target::New(project.clone()), actor, Command::File(NewCard { attempt, ..new })).await?;
            first.get_or_insert(filed.card);
        }
        daemon.settled(first.expect("at least one is filed")).await
    }
}

fn project_for(request: &FileCard, parent: Option<&Slug>, daemon: &Daemon, actor: &Actor) -> Result<String, Refusal> {
    let workspace = daemon.store.projects.get();
    if let Some(name) = &request.project {
        return match workspace.project(name) {
            Ok(project) => Ok(project.name.clone()),
            Err(_) if request.new_project => {
                actor.must_manage("add a project")?;
                daemon.store.projects.change(|workspace| Ok(workspace.ensure(name)?.name.clone()))
            }
            Err(unknown) => Err(unknown),
        };
    }
    if request.new_project {
        return Err(Refusal::usage("--new-project needs the project's name", "add --project <name>"));
    }
    let session = if let Actor::Session { card, .. } = actor { Some(card) } else { None };
    let at = |cwd: &Path| match daemon.home.card_working_in(cwd, &daemon.store.projects.worktree_folders()) {
        Some(card) => workspace.project(&card.project).ok(),
        None => workspace.project_at(cwd),
    };
    match (parent.or(session), request.cwd.as_deref().and_then(at)) {
        (Some(card), _) => Ok(card.project.clone()),
        (None, Some(project)) => Ok(project.name.clone()),
        (None, None) => Ok(workspace.guess(&request.title, &request.body)?.name.clone()),
    }
}
