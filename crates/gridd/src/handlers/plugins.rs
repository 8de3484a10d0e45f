//! Requests about plugins and their publishers' keys.

use std::{path::Path, sync::Arc};

use grid_api::*;
use grid_core::{
    Actor, Refusal,
    plugin::{Installed, Origin, Roster},
};
use grid_plugin_host::Package;

use super::Handle;
use crate::{daemon::Daemon, pages::page_of_log};

const MOVES_PER_PAGE: u32 = 50;

impl Daemon {
    fn project_named(&self, typed: Option<String>) -> Result<Option<String>, Refusal> {
        typed.map(|typed| Ok(self.store.projects.get().project(&typed)?.name.clone())).transpose()
    }

    fn plugin_view(&self, roster: &Roster, installed: &Installed, project: Option<&str>) -> PluginView {
        let (loaded, mut choices) = (self.gates.current(roster, installed), installed.choices.clone());
        let (package, chosen) = (self.gates.last_seen(installed), choices.settings_for(project));
        PluginView {
            trust: roster.trust(&package, installed.origin),
            signature_holds: package.signer.is_some() && loaded.is_ok(),
            path: Some(self.gates.path_of(installed)),
            settings: loaded.as_ref().map_or(chosen.clone().into(), |plugin| plugin.package().schema().filled(&chosen)),
            fault: loaded
                .and_then(|plugin| {
                    let schema = plugin.package().schema();
                    for own in choices.by_project.keys().filter(|_| project.is_none()) {
                        let in_project =
                            |refusal: Refusal| Refusal { message: format!("in {own}, {}", refusal.message), ..refusal };
                        schema.check(&choices.settings_for(Some(own)), false).map_err(in_project)?;
                    }
                    schema.check(&chosen, false)
                })
                .err(),
            enabled: choices.is_enabled(project),
            except: choices.exceptions.iter().filter(|_| project.is_none()).cloned().collect(),
            chosen: choices.level(project).keys().cloned().collect(),
            package,
        }
    }

    fn plugin_reply(&self, name: &str, project: Option<&str>) -> Result<PluginReply, Refusal> {
        let roster = self.gates.roster();
        Ok(PluginReply { plugin: self.plugin_view(&roster, roster.named(name)?, project) })
    }
}

fn absolute(path: &Path) -> Result<&Path, Refusal> {
    path.is_absolute()
        .then_some(path)
        .ok_or_else(|| Refusal::usage("the path is relative", "give the plugin's absolute path"))
}

impl Handle for ListPlugins {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<PluginList, Refusal> {
        let (project, roster) = (daemon.project_named(self.project)?, daemon.gates.roster());
        let bundled = PluginView {
            package: daemon.gates.bundled(),
            trust: Trust::Bundled,
            signature_holds: true,
            path: None,
            fault: None,
            enabled: true,
            except: Vec::new(),
            settings: serde_json::Map::new().into(),
            chosen: Vec::new(),
        };
        let installed = roster.plugins.iter().map(|one| daemon.plugin_view(&roster, one, project.as_deref()));
        Ok(PluginList { plugins: [bundled].into_iter().chain(installed).collect() })
    }
}

impl Handle for InspectPlugin {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Inspected, Refusal> {
        actor.must_manage("inspect a plugin through the daemon")?;
        let inspected = tokio::task::block_in_place(|| inspect(absolute(&self.path)?))?;
        let origin = if self.path.is_dir() { Origin::Pinned } else { Origin::File };
        Ok(Inspected { objection: daemon.gates.roster().admits(&inspected.package, origin, None).err(), ..inspected })
    }
}

/// The CLI answers with this too, so that an author's CI needs no daemon.
pub fn inspect(path: &Path) -> Result<Inspected, Refusal> {
    let package = Package::at(path)?;
    let files = package.entries().map(|(name, size)| (name.into(), size)).collect();
    Ok(Inspected { package: package.summary(), files, objection: None })
}

impl Handle for InstallPlugin {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<PluginReply, Refusal> {
        daemon.must_decide(actor, "change the gates")?;
        let project = daemon.project_named(self.project)?;
        let name =
            daemon.gates.install(absolute(&self.path)?, self.dev, self.accept.as_deref(), project.as_deref()).await?;
        daemon.plugin_reply(&name, project.as_deref())
    }
}

impl Handle for RemovePlugin {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Done, Refusal> {
        daemon.must_decide(actor, "change the gates")?;
        daemon.gates.change(|roster| roster.remove(&self.name).map(|_| Done {}))
    }
}

impl Handle for EnablePlugin {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<PluginReply, Refusal> {
        daemon.must_decide(actor, "change the gates")?;
        let project = daemon.project_named(self.project)?;
        daemon.gates.change(|roster| {
            roster.choices(&self.name).map(|choices| choices.enable(project.as_deref(), self.enabled))
        })?;
        daemon.plugin_reply(&self.name, project.as_deref())
    }
}

impl Handle for SetPluginSetting {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<PluginReply, Refusal> {
        daemon.must_decide(actor, "change the gates")?;
        let (project, roster) = (daemon.project_named(self.project)?, daemon.gates.roster());
        let plugin = daemon.gates.current(&roster, roster.named(&self.name)?)?;
        let schema = plugin.package().schema();
        let value =
            schema.property(&self.key).and(self.value.map(|typed| schema.read(&self.key, &typed)).transpose())?;
        let set = value.map(|value| (self.key.clone(), value)).into_iter().collect();
        // By itself, so that after an upgrade one setting can be mended while another is still wrong.
        schema.check(&set, true)?;
        daemon.gates.change(|roster| {
            let level = roster.choices(&self.name)?.level(project.as_deref());
            level.remove(&self.key);
            level.extend(set);
            Ok(())
        })?;
        daemon.plugin_reply(&self.name, project.as_deref())
    }
}

impl Handle for ReadPluginLog {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<TextPage, Refusal> {
        actor.must_manage("read a plugin's log")?;
        daemon.gates.roster().named(&self.name)?;
        page_of_log(&daemon.gates.log_of(&self.name), self.from, false)
    }
}

impl Handle for ListMoves {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<MoveList, Refusal> {
        let moves =
            tokio::task::block_in_place(|| daemon.store.read(|reader| reader.moves_after(self.after, MOVES_PER_PAGE)))?;
        let view = |grid_store::PastMove { id, at, transition, runs }| PastMove { id, at, transition, runs };
        Ok(MoveList { moves: moves.into_iter().map(view).collect() })
    }
}

impl Handle for ListKeys {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<KeyList, Refusal> {
        let Roster { trusted, revoked, .. } = Roster::clone(&daemon.gates.roster());
        Ok(KeyList { trusted: Vec::from_iter(trusted), revoked: Vec::from_iter(revoked) })
    }
}

impl Handle for TrustKey {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<KeyList, Refusal> {
        daemon.must_decide(actor, "change the gates")?;
        let change = if self.revoke { Roster::revoke } else { Roster::believe };
        daemon.gates.change(|roster| {
            change(roster, self.fingerprint);
            Ok(())
        })?;
        ListKeys {}.handle(daemon, actor).await
    }
}
