//! Where a turn runs: in a sandbox here, or on a runner.

use std::{path::PathBuf, sync::Arc};

use grid_agents::Site;
use grid_core::{
    Actor, Card, Refusal, Role, Session, SessionId,
    place::{Runner, may_leave},
};
use grid_git::Visit;
use grid_system::locked;

use crate::{daemon::Daemon, session_folder::SessionFolder, turn::bin_folder};

/// Each path is as the agent sees it.
pub struct Placed {
    pub site: Site,
    pub worktrees: Vec<PathBuf>,
    pub own: PathBuf,
    pub attachments: PathBuf,
    pub home: PathBuf,
    /// The daemon's, where the home does not show it.
    pub address: Option<String>,
}

impl Daemon {
    pub async fn place(&self, card: &Card, session: &Session) -> Result<Placed, Refusal> {
        let (workspace, settings, git) = (self.store.projects.get(), self.settings(&card.slug), &self.repositories);
        let may_leave = may_leave(session.role, session.runtime) && !card.checkouts.is_empty();
        let runners =
            Runner::labelled(&workspace.runners, if may_leave { &settings.agents_runner.0 } else { "" }, true)?;
        // Its conversation is on the host that it last ran on.
        let usual = card.place.as_ref().and_then(|place| place.runner.as_deref());
        let folder = SessionFolder::of(&self.home, &session.id);
        for folder in [folder.temp(), self.store.layout.attachments()] {
            std::fs::create_dir_all(&folder).map_err(|error| Refusal::file(&folder, error))?;
        }
        if let Some(lease) = git.runners.lease(&runners, usual, format!("{} {}", card.slug, session.role)).await? {
            let (home, address) = (lease.link.root.clone(), Some(format!("unix:{}", lease.link.socket().display())));
            let visit = Arc::new(git.visit(card, &session.id, session.runtime, lease).await?);
            git.supply(&visit, &folder.copy(&card.slug)).await?;
            locked(&self.visits).insert(session.id.clone(), visit.clone());
            return Ok(Placed {
                site: visit.site.clone(),
                worktrees: visit.worktrees(),
                own: visit.own.clone(),
                attachments: visit.own.clone(),
                home,
                address,
            });
        }
        let own_place = |checkout: &grid_core::Checkout| {
            if session.role == Role::Reviewer { grid_git::reviewers_copy(checkout) } else { checkout.path.clone() }
        };
        let worktrees: Vec<_> = card.places().iter().map(own_place).collect();
        let places: Vec<_> =
            card.places().iter().zip(&worktrees).map(|(checkout, path)| (&*checkout.repo, &**path)).collect();
        let (mut site, layout) = (git.site_of_agent(&card.slug, &places, session.runtime).await?, &self.store.layout);
        if let Some(sandbox) = &mut site.sandbox {
            sandbox.write.push(folder.own());
            sandbox.read.extend([folder.0.clone(), bin_folder(&self.home), layout.attachments(), layout.projects()]);
        }
        let address = site.sandbox.as_ref().map(|_| format!("http://127.0.0.1:{}", self.port));
        Ok(Placed {
            site,
            worktrees,
            own: folder.own(),
            attachments: layout.attachments(),
            home: self.home.root.clone(),
            address,
        })
    }

    pub fn visit(&self, session: &SessionId) -> Option<Arc<Visit>> {
        locked(&self.visits).get(session).cloned()
    }

    fn visit_of(&self, actor: &Actor) -> Option<(Arc<Visit>, PathBuf)> {
        let Actor::Session { id, card, .. } = actor else { return None };
        Some((self.visit(id)?, SessionFolder::of(&self.home, id).copy(card)))
    }

    /// Before a request from a runner, so that a gate reads the work as it is there.
    pub async fn collect_from(&self, actor: &Actor, with_work: bool) -> Result<(), Refusal> {
        let Some((visit, copy)) = self.visit_of(actor) else { return Ok(()) };
        Box::pin(self.repositories.collect(&visit, &copy, with_work)).await
    }

    pub async fn supply_to(&self, actor: &Actor) -> Result<(), Refusal> {
        let Some((visit, copy)) = self.visit_of(actor) else { return Ok(()) };
        Box::pin(self.repositories.supply(&visit, &copy)).await
    }

    pub async fn end_visit(&self, actor: &Actor) -> Result<(), Refusal> {
        let Some((visit, copy)) = self.visit_of(actor) else { return Ok(()) };
        Box::pin(self.repositories.leave(&visit, &copy)).await
    }
}
