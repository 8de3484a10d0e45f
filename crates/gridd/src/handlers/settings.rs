//! Requests that change what agents work under: settings, rules and memory.

use std::sync::Arc;

use grid_api::*;
use grid_core::{Actor, Command, Refusal, Settings, memory, settings::Trait};
use grid_store::Target;

use super::Handle;
use crate::{Read, daemon::Daemon};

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
        if Settings::is(&key, Trait::Deciding) {
            daemon.must_decide(actor, &format!("set {key}"))?;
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
