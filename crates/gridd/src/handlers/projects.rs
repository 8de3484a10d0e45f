//! Requests that change which projects there are, and their repositories.

use std::sync::Arc;

use grid_api::*;
use grid_core::{Actor, Card, Command, Project, Refusal, Slug, Stage, config, text::name_some};
use grid_store::Filter;

use super::Handle;
use crate::daemon::Daemon;

impl Daemon {
    fn cards_of(&self, project: &str, open: bool) -> Result<Vec<Card>, Refusal> {
        let projects = self.store.projects.get().names_of(project);
        self.store.read(|reader| reader.cards(&Filter { projects, open, ..Filter::default() }))
    }

    /// Refuses if these projects have cards under way, unless the flags waive that, and then shelves those cards.
    async fn clear(
        &self,
        projects: &[Project],
        actor: &Actor,
        force: bool,
        strands: bool,
        dry_run: bool,
    ) -> Result<Vec<Slug>, Refusal> {
        let cards: Vec<_> =
            projects.iter().map(|project| self.cards_of(&project.name, true)).collect::<Result<Vec<_>, _>>()?.concat();
        let named = |is: fn(&Card) -> bool| {
            Vec::from_iter(cards.iter().filter(|card| is(card)).map(|card| card.slug.to_string()))
        };
        let (live, branched) = (
            named(|card| card.session.as_ref().is_some_and(|session| session.is_live())),
            named(|card| card.checkouts.iter().any(|own| own.ready)),
        );
        if !dry_run && !live.is_empty() && !force {
            return Err(Refusal::decision(
                format!("agents are at work on {}", name_some(&live)),
                "wait for them, or stop each with grid card interrupt",
            ));
        }
        if !dry_run && !branched.is_empty() && !strands {
            let fix =
                "close them first, or pass --strand-branches, which removes their worktrees and keeps their branches";
            return Err(Refusal::decision(format!("cards have worktrees: {}", name_some(&branched)), fix));
        }
        for card in branched.into_iter().filter(|_| !dry_run) {
            self.command_and_reply(card.into(), actor, Command::Shelve { force: true }).await?;
        }
        Ok(cards.into_iter().map(|card| card.slug).collect())
    }
}

impl Handle for Init {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<ProjectReply, Refusal> {
        actor.must_manage("add a project")?;
        if !self.path.is_absolute() {
            return Err(Refusal::usage("the path is relative", "give the repository's absolute path"));
        }
        let repo = grid_git::discover(&self.path).await?;
        if let Some(card) = daemon.home.card_working_in(&repo.path, &daemon.store.projects.worktree_folders()) {
            let fix = "run grid init in the repository's own checkout";
            return Err(Refusal::usage(format!("{} is the worktree of {card}", repo.path.display()), fix));
        }
        let could_configure =
            !repo.path.join(grid_core::config::FILE_NAME).exists() && !grid_git::propose(&repo.path).await?.is_empty();
        let project = daemon
            .store
            .projects
            .change(|workspace| workspace.adopt(repo, self.name.as_deref(), self.join).cloned())?;
        daemon.install_hooks().await;
        Ok(ProjectReply { project: daemon.board(|board| board.project(&project))?, could_configure })
    }
}

impl Handle for FoldProjects {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Folded, Refusal> {
        daemon.must_decide(actor, "fold projects")?;
        let mut folded = grid_core::Workspace::clone(&daemon.store.projects.get());
        let mut fold = folded.fold(&self.folder)?;
        if !self.force && !self.dry_run {
            folded.must_keep_safeguards(&fold)?;
        }
        let cards = daemon.clear(&fold.projects, actor, self.force, self.strand_branches, self.dry_run).await?;
        if !self.dry_run {
            fold = daemon.store.projects.change(|workspace| workspace.fold(&self.folder))?;
        }
        Ok(Folded { fold: (&fold).into(), cards })
    }
}

impl Handle for UnfoldProjects {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Folded, Refusal> {
        daemon.must_decide(actor, "unfold projects")?;
        let workspace = daemon.store.projects.get();
        let into = workspace.project(&grid_core::Workspace::clone(&workspace).unfold(self.id)?.into)?.clone();
        let cards = daemon.clear(&[into], actor, self.strand_branches, self.strand_branches, false).await?;
        let fold = daemon.store.projects.change(|workspace| {
            let fold = workspace.unfold(self.id)?;
            if daemon.store.layout.cards().join(&fold.into).is_dir() {
                workspace.ensure(&fold.into)?;
            }
            Ok(fold)
        })?;
        Ok(Folded { fold: (&fold).into(), cards })
    }
}

impl Handle for RemoveProject {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Done, Refusal> {
        actor.must_manage("remove a project")?;
        let name = daemon.store.projects.get().project(&self.project)?.name.clone();
        if let Some(fold) = daemon.store.projects.get().folds.iter().find(|fold| fold.into == name)
            && grid_core::project_name(&self.project)? != name
        {
            return Err(Refusal::decision(
                format!("{} is folded into {name}", self.project),
                format!("grid projects unfold {} first", fold.id),
            ));
        }
        let cards = daemon.cards_of(&name, false)?;
        let open: Vec<_> = cards
            .iter()
            .filter(|card| card.stage != Stage::Close || !card.checkouts.is_empty())
            .map(|card| card.slug.to_string())
            .collect();
        if !open.is_empty() {
            return Err(Refusal::decision(
                format!("{name} has open cards or kept branches: {}", name_some(&open)),
                "close them first, with grid review reject <ref> --close",
            ));
        }
        for card in cards {
            daemon.command((&card.slug).into(), actor, Command::Remove).await?;
        }
        for folder in daemon.store.projects.get().names_of(&name) {
            let _ = std::fs::remove_dir(daemon.store.layout.cards().join(folder));
        }
        daemon.store.projects.change(|workspace| {
            workspace.projects.retain(|project| project.name != name);
            workspace.folds.retain(|fold| fold.into != name);
            Ok(Done {})
        })
    }
}

impl Handle for ChangeRepo {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<ProjectReply, Refusal> {
        actor.must_manage("change a project")?;
        let Self { project, repo, moved_to, delivery, inherits_delivery } = self;
        if delivery.is_some() || inherits_delivery {
            daemon.must_decide(actor, "choose how work lands")?;
        }
        let from = daemon.store.projects.get().project(&project)?.clone().repo_mut(repo.as_deref())?.path.clone();
        let mut to = from.clone();
        if let Some(folder) = moved_to {
            to = grid_git::discover(&folder).await?.path;
            if from.join(".git").exists() && from != to {
                return Err(Refusal::decision(
                    format!("{} is still a repository", from.display()),
                    "move it first, or use grid init for a new one",
                ));
            }
            grid_git::repair(&to).await?;
            for card in daemon.cards_of(&project, false)?.into_iter().filter(Card::has_started) {
                daemon
                    .command(
                        (&card.slug).into(),
                        &Actor::Grid,
                        Command::Relocate { from: from.clone(), to: to.clone() },
                    )
                    .await?;
            }
        }
        let project = daemon.store.projects.change(|workspace| {
            // A fold remembers its projects as they were, for when it is undone.
            let folded = workspace.folds.iter_mut().flat_map(|fold| &mut fold.projects);
            for repo in folded.flat_map(|project| &mut project.repos).filter(|repo| repo.path == from) {
                (repo.path, repo.delivery) = (to.clone(), delivery.or(repo.delivery.filter(|_| !inherits_delivery)));
            }
            let project = workspace.project_mut(&project)?;
            let repo = project.repo_mut(Some(&from))?;
            (repo.path, repo.delivery) = (to, delivery.or(repo.delivery.filter(|_| !inherits_delivery)));
            Ok(project.clone())
        })?;
        daemon.reconsider().await?;
        Ok(ProjectReply { project: daemon.board(|board| board.project(&project))?, could_configure: false })
    }
}

impl Handle for Autoconfigure {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Proposal, Refusal> {
        let repo =
            daemon.store.projects.get().project(&self.project)?.clone().repo_mut(self.repo.as_deref())?.path.clone();
        let (path, text) = (repo.join(config::FILE_NAME), grid_git::propose(&repo).await?);
        let written = self.write && !text.is_empty();
        if written {
            actor.must_manage("write grid.toml")?;
            if !grid_store::replace_unchanged(&path, None, &text)? {
                return Err(Refusal::decision(
                    format!("{} already exists", path.display()),
                    "run it without --write, and copy what you want",
                ));
            }
        }
        Ok(Proposal { exists: path.exists(), path, text, written })
    }
}
