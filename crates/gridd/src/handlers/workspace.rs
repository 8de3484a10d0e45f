//! Requests about projects, settings and the daemon.

use std::sync::Arc;

use grid_api::*;
use grid_core::{Actor, Command, Refusal, Settings, memory, settings::Trait};
use grid_store::{DEMO_PROJECT, Target};

use super::Handle;
use crate::{Read, daemon::Daemon};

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

impl Handle for SetSetting {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<SettingList, Refusal> {
        let Self { key, mut value, project } = self;
        actor.must_manage("change a setting")?;
        // git names a worktree by its real path.
        if let Some(folder) = value.as_mut().filter(|folder| key == "worktrees.folder" && folder.starts_with('/')) {
            *folder = crate::Places::real(folder.as_ref())?.display().to_string();
        }
        if Settings::is(&key, Trait::OwnersAlone) && *actor != Actor::Owner {
            return Err(actor.not_yours(&format!("set {key}")));
        }
        if Settings::is(&key, Trait::WorkspaceWide) && project.is_some() {
            return Err(Refusal::usage(format!("{key} is one setting for the whole workspace"), "drop --project"));
        }
        let mut sessions = Vec::new();
        if Settings::is(&key, Trait::Told) {
            for card in daemon.store.read(|reader| reader.with_session())? {
                sessions.push((daemon.settings(&card.slug).get(&key)?, card.slug));
            }
        }
        daemon.store.projects.change(|workspace| match &project {
            Some(name) => workspace.project_mut(name)?.settings.set(&key, value.as_deref()),
            None => workspace.settings.set(&key, value.as_deref()),
        })?;
        daemon.set_capacities();
        daemon.reconsider().await?;
        for (before, card) in sessions {
            let now = daemon.settings(&card).get(&key)?;
            if now != before {
                let text = format!("The setting {key} is now: {}", if now.is_empty() { "its default" } else { &now });
                daemon.submit(Target::Card(card), &Actor::Grid, Command::Tell { text }, None).await?;
            }
        }
        daemon.board(|board| GetSettings { key: Some(key), project }.answer(board))
    }
}

impl Handle for ChangeRules {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<RuleList, Refusal> {
        if *actor != Actor::Owner {
            return Err(actor.not_yours("change a project's rules"));
        }
        let Self { project, remove, withdraw, add } = self;
        daemon.store.projects.change(|workspace| {
            let project = workspace.project_mut(&project)?;
            remove.map_or(Ok(()), |number| project.remove_rule(number))?;
            let position = project.rules().iter().position(|rule| Some(rule) == withdraw.as_ref());
            position.map_or(Ok(()), |position| project.remove_rule(position + 1))?;
            add.into_iter().try_for_each(|rule| project.add_rule(rule))
        })?;
        daemon.reconsider().await?;
        daemon.board(|board| ListRules { project }.answer(board))
    }
}

impl Handle for Remember {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<MemoryList, Refusal> {
        let (project, line) =
            (daemon.board(|board| board.memory_of(self.project.as_deref()))?, memory::line(&self.heading, &self.body)?);
        if matches!(actor, Actor::Session { card, .. } if project != card.project && project != memory::SHARED) {
            return Err(actor.not_yours("write another project's memory"));
        }
        daemon
            .write(move |txn| Ok(MemoryList { entries: vec![txn.remember(&project, self.tab, &line)?], project }))
            .await
    }
}

impl Handle for WriteDemo {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<DemoWritten, Refusal> {
        actor.must_manage("write the demo")?;
        let cards = daemon.write(move |txn| txn.write_demo(self.force)).await?;
        Ok(DemoWritten { project: DEMO_PROJECT.into(), cards, workspace: daemon.store.layout.root.clone() })
    }
}

impl Handle for LinkToBoard {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<BoardLink, Refusal> {
        if *actor != Actor::Owner {
            let fix = "ask the owner to run grid open in their own terminal";
            return Err(Refusal::contract("only the owner can get a link to the board", fix));
        }
        // A browser sends no fragment to any server, so the code is in no log or Referer.
        Ok(BoardLink { path: format!("/#code={}", daemon.browsers.invite()) })
    }
}

impl Handle for SignOutBrowsers {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Done, Refusal> {
        actor.must_manage("sign browsers out")?;
        daemon.browsers.sign_out().map(|()| Done {})
    }
}

impl Handle for Shutdown {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Done, Refusal> {
        actor.must_manage("stop the daemon")?;
        daemon.stopping.send_replace(true);
        Ok(Done {})
    }
}
