//! `grid agent launch`: a session on the user's own tmux server, with a window for each agent.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use grid_agents::{Environment, Launch, tail};
use grid_core::Refusal;
use grid_core::text::folder_name;
use grid_standing::{Agent, Project, Workspace};
use serde::Serialize;

use super::{list::project, run::prepare};
use crate::{
    context::{Context, this_program},
    daemon::wait_for,
    output::{BOLD, Done, PLAIN},
};

/// Marks the session as this project's, so that another of the same name is never touched.
const MARK: &str = "@grid-project";
const TIME_TO_START: Duration = Duration::from_secs(90);
const TIME_TO_STOP: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).args(["team", "all", "status", "stop"]))]
pub struct Args {
    /// Launch a team of grid-project.yaml
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
    /// Launch every agent
    #[arg(long)]
    all: bool,
    /// Show which agents are running
    #[arg(long)]
    status: bool,
    /// Stop the tmux session, and its agents
    #[arg(long)]
    stop: bool,
    /// Register each as autonomous
    #[arg(long)]
    autonomous: bool,
    /// Run each without the terminal view
    #[arg(long)]
    headless: bool,
}

#[derive(Serialize)]
struct Status {
    /// The tmux session, while it is open.
    session: Option<String>,
    agents: Vec<Running>,
}

#[derive(Serialize)]
struct Running {
    name: String,
    running: bool,
}

fn tmux(args: impl IntoIterator<Item = impl Into<OsString>>) -> Result<String, Refusal> {
    // tmux would take an argument's last semicolon for the end of a command.
    let escaped = |arg: OsString| {
        arg.to_str()
            .and_then(|text| text.strip_suffix(';'))
            .filter(|rest| !rest.is_empty())
            .map_or(arg.clone(), |rest| format!("{rest}\\;").into())
    };
    let output = Command::new("tmux")
        .arg("-u")
        .args(args.into_iter().map(Into::into).map(escaped))
        .stdin(Stdio::null())
        .output();
    let output = output.map_err(|error| {
        Refusal::failure(format!("tmux could not start: {error}"), "install it, or use grid agent run")
    })?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim().into()),
        false => {
            Err(Refusal::failure(format!("tmux: {}", String::from_utf8_lossy(&output.stderr).trim()), "try again"))
        }
    }
}

/// tmux changes some characters of a name, and reads `#` as the start of a command.
fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && !" -".contains(c), "_")
}

struct Session<'a> {
    project: &'a Project,
    name: String,
}

impl Session<'_> {
    fn target(&self) -> String {
        format!("={}:", self.name)
    }

    /// The pid of each window's supervisor. None if the session is not open.
    fn panes(&self) -> Result<Option<Vec<String>>, Refusal> {
        let Ok(panes) = tmux(["list-panes", "-s", "-t", &self.target(), "-F", "#{?pane_dead,,#{pane_pid}}"]) else {
            return Ok(None);
        };
        if tmux(["show-options", "-qv", "-t", &self.target(), MARK])? != self.project.folder.to_string_lossy() {
            let message = format!("a tmux session named {} is open, and is not this project's", self.name);
            return Err(Refusal::contract(message, "close it, or change `name` in grid-project.yaml"));
        }
        Ok(Some(panes.lines().map(Into::into).collect()))
    }

    /// Returns its supervisor's pid.
    fn open_window(&self, folder: &Path, agent: &Agent, flags: &[&str]) -> Result<String, Refusal> {
        let (grid, errors) = (this_program()?, errors_of(agent));
        let argv = [grid.as_os_str(), "agent".as_ref(), "run".as_ref(), folder.as_ref()]
            .into_iter()
            .chain(flags.iter().map(AsRef::as_ref));
        // A window would otherwise get the environment of whoever started the server.
        let launch = Launch::new(argv, &self.project.folder, Environment(std::env::vars_os().collect()));
        agent.workspace.create()?;
        let command = launch.in_terminal(&grid, &errors).map_err(|error| Refusal::file(&errors, error))?;
        let (target, is_open) = (self.target(), self.panes()?.is_some());
        let place = if is_open { ["new-window", "-t", &target] } else { ["new-session", "-s", &self.name] };
        let window = ["-d", "-P", "-F", "#{pane_pid}", "-n", &plain(&folder_name(folder)), "--"].map(OsString::from);
        let options = [";", "set", "-t", &target, "destroy-unattached", "off", ";", "set", "-t", &target, MARK]
            .map(OsString::from);
        tmux(
            place.map(OsString::from).into_iter().chain(window).chain(command).chain(options).chain([self
                .project
                .folder
                .clone()
                .into()]),
        )
    }

    fn launch(&self, cx: &Context, folders: &[PathBuf], flags: &[&str]) -> Done {
        // A mistake in any stops all.
        let agents =
            folders.iter().map(|folder| Ok((folder, prepare(cx, folder)?.0))).collect::<Result<Vec<_>, Refusal>>()?;
        let stopped = agents.iter().filter(|(_, agent)| !agent.workspace.is_running());
        let opened = stopped.map(|(folder, agent)| Ok((agent, self.open_window(folder, agent, flags)?)));
        for (agent, pid) in opened.collect::<Result<Vec<_>, Refusal>>()? {
            let has_gone = || !self.panes().is_ok_and(|panes| panes.unwrap_or_default().contains(&pid));
            if wait_for(TIME_TO_START, || {
                agent.workspace.is_running().then_some(true).or_else(|| has_gone().then_some(false))
            }) != Some(true)
            {
                let message = format!("{} did not start\n{}", agent.profile.name, tail(&errors_of(agent), 12));
                return Err(Refusal::failure(message, "mend that, then launch again"));
            }
        }
        Ok(())
    }

    fn stop(&self) -> Done {
        let Some(panes) = self.panes()? else { return Ok(()) };
        tmux(["kill-session", "-t", &self.target()])?;
        let pids: Vec<_> = panes.iter().filter_map(|pid| rustix::process::Pid::from_raw(pid.parse().ok()?)).collect();
        let is_running = |folder: &PathBuf| Workspace::of(folder).is_running();
        let has_gone = || {
            !self.project.agent_folders().iter().any(is_running)
                || pids.iter().all(|pid| rustix::process::test_kill_process(*pid).is_err())
        };
        wait_for(TIME_TO_STOP, || has_gone().then_some(()));
        Ok(())
    }
}

fn errors_of(agent: &Agent) -> PathBuf {
    agent.workspace.logs().join("launch.log")
}

pub fn run(cx: &Context, args: Args) -> Done {
    let project = &project()?;
    let session = Session { name: plain(&project.name()), project };
    let flags = [args.autonomous.then_some("--autonomous"), args.headless.then_some("--headless")];
    let flags: Vec<_> = flags.into_iter().flatten().collect();
    match &args.team {
        Some(team) => session.launch(cx, &project.team(team)?, &flags)?,
        None if args.all => session.launch(cx, &project.agent_folders(), &flags)?,
        None if args.stop => session.stop()?,
        None => {}
    }
    let running = |folder: &PathBuf| Running { name: folder_name(folder), running: Workspace::of(folder).is_running() };
    let status = Status {
        session: session.panes()?.map(|_| session.name),
        agents: project.agent_folders().iter().map(running).collect(),
    };
    cx.answer(&status, |text| {
        let rows = status
            .agents
            .iter()
            .map(|agent| [(BOLD, &*agent.name), (PLAIN, if agent.running { "running" } else { "stopped" })]);
        text.table(&Vec::from_iter(rows));
        match &status.session {
            Some(name) => text.labelled("attach", format!("tmux attach -t '{name}'")),
            None => text.line("no tmux session is open"),
        };
    })
}
