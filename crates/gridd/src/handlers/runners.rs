//! Requests about runners.

use std::sync::Arc;

use grid_agents::Sandbox;
use grid_api::{AddRunner, ListRunners, RemoveRunner, RunnerList, RunnerTested, RunnerView, TestRunner};
use grid_core::{Actor, Refusal, place::Runner};

use super::Handle;
use crate::daemon::Daemon;

impl Daemon {
    async fn try_runner(&self, runner: &Runner) -> Result<RunnerTested, Refusal> {
        let link = self.repositories.runners.link(runner).await?;
        let agents = link.try_out(&self.launcher).await?;
        Ok(RunnerTested { name: runner.name.clone(), agents, sandbox_fault: link.sandbox_fault.clone() })
    }
}

impl Handle for ListRunners {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<RunnerList, Refusal> {
        let view = |runner: &Runner| RunnerView {
            runner: runner.clone(),
            running: daemon.repositories.runners.running_on(runner),
        };
        Ok(RunnerList {
            runners: daemon.store.projects.get().runners.iter().map(view).collect(),
            sandbox_fault: Sandbox::fault().map(Into::into),
        })
    }
}

impl Handle for AddRunner {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<RunnerTested, Refusal> {
        if *actor != Actor::Owner {
            return Err(actor.not_yours("add a runner"));
        }
        let (runner, projects) = (self.runner.checked()?, &daemon.store.projects);
        projects.get().must_lack_runner(&runner.name)?;
        let tested =
            daemon.try_runner(&runner).await.inspect_err(|_| daemon.repositories.runners.forget(&runner.name))?;
        projects
            .change(|workspace| workspace.must_lack_runner(&runner.name).map(|()| workspace.runners.push(runner)))
            .map(|()| tested)
    }
}

impl Handle for RemoveRunner {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<RunnerList, Refusal> {
        if *actor != Actor::Owner {
            return Err(actor.not_yours("remove a runner"));
        }
        daemon.store.projects.change(|workspace| workspace.remove_runner(&self.name))?;
        daemon.repositories.runners.forget(&self.name);
        ListRunners {}.handle(daemon, actor).await
    }
}

impl Handle for TestRunner {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<RunnerTested, Refusal> {
        actor.must_manage("test a runner")?;
        let runner = daemon.store.projects.get().runner(&self.name)?.clone();
        daemon.try_runner(&runner).await
    }
}
