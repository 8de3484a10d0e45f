//! Requests about projects, settings, plugins and the daemon.

use std::sync::Arc;

use grid_api::*;
use grid_core::{Actor, Refusal, Settings};
use grid_plugin_host::Package;
use grid_store::DEMO_PROJECT;

use super::Handle;
use crate::{Read, daemon::Daemon};

impl Handle for Init {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<ProjectReply, Refusal> {
        actor.must_manage("add a project")?;
        if !self.path.is_absolute() {
            return Err(Refusal::usage("the path is relative", "give the repository's absolute path"));
        }
        let repo = grid_git::discover(&self.path).await?;
        if let Some(card) = daemon.home.card_working_in(&repo.path) {
            let fix = "run grid init in the repository's own checkout";
            return Err(Refusal::usage(format!("{} is the worktree of {card}", repo.path.display()), fix));
        }
        let project = daemon.store.projects.change(|workspace| workspace.adopt(repo, self.name.as_deref()).cloned())?;
        Ok(ProjectReply { project: daemon.board(|board| board.project(&project))? })
    }
}

impl Handle for SetSetting {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<SettingList, Refusal> {
        let Self { key, value, project } = self;
        actor.must_manage("change a setting")?;
        if Settings::is_owners_alone(&key) && *actor != Actor::Owner {
            return Err(actor.not_yours(&format!("set {key}")));
        }
        daemon.store.projects.change(|workspace| match &project {
            Some(name) => workspace.project_mut(name)?.settings.set(&key, value.as_deref()),
            None => workspace.settings.set(&key, value.as_deref()),
        })?;
        daemon.board(|board| GetSettings { key: Some(key), project }.answer(board))
    }
}

impl Handle for WriteDemo {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<DemoWritten, Refusal> {
        actor.must_manage("write the demo")?;
        let cards = daemon.write(move |txn| txn.write_demo(self.force)).await?;
        Ok(DemoWritten { project: DEMO_PROJECT.into(), cards, workspace: daemon.store.layout.root.clone() })
    }
}

impl Handle for ListPlugins {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<PluginList, Refusal> {
        let view = |package: &Package| {
            let manifest = package.manifest().clone();
            PluginView {
                name: manifest.name,
                version: manifest.version,
                description: manifest.description,
                arrows: manifest.arrows.iter().map(|arrow| (arrow.from, arrow.to)).collect(),
                digest: package.digest().into(),
                trust: Trust::Bundled,
                // A package has a signer only once its signature has been verified.
                signature_holds: package.signer().is_some(),
                signer: package.signer().map(|signer| signer.0),
            }
        };
        Ok(PluginList { plugins: daemon.gates.roster().map(view).collect() })
    }
}

impl Handle for Shutdown {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Done, Refusal> {
        actor.must_manage("stop the daemon")?;
        daemon.stopping.send_replace(true);
        Ok(Done {})
    }
}
