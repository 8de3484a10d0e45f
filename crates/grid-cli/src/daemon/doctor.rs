//! `grid doctor`

use std::{collections::BTreeSet, path::PathBuf, process::Command};

use grid_api::Home;
use grid_core::{Refusal, Runtime, matrix::Cell};
use serde::Serialize;
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::agents::{self, Agent};
use crate::{
    context::{Context, block_on},
    output::{BOLD, Done, PLAIN, Text},
};

/// The first with `merge-tree --write-tree`.
const OLDEST_GIT: [u32; 2] = [2, 38];

#[derive(Serialize)]
struct Report {
    tools: Vec<Tool>,
    agents: Vec<Agent>,
    daemons: Vec<Daemon>,
    sandbox_fault: Option<&'static str>,
}

#[derive(Serialize)]
struct Tool {
    name: String,
    required: bool,
    path: Option<PathBuf>,
    /// Why it cannot be used.
    problem: Option<String>,
}

#[derive(Serialize)]
struct Daemon {
    pid: u32,
    home: Option<PathBuf>,
    /// Its home is gone or names another daemon, so no `grid` can reach it.
    abandoned: bool,
}

pub fn doctor(cx: &Context) -> Done {
    let report = Report {
        tools: tools(cx)?,
        agents: block_on(agents::examine())?,
        daemons: daemons(),
        sandbox_fault: grid_agents::Sandbox::fault(),
    };
    let faults = report.tools.iter().filter(|tool| tool.required);
    let faults: Vec<_> =
        faults.filter_map(|tool| Some(format!("{} is {}", tool.name, tool.problem.as_ref()?))).collect();
    let fix = "install what is required, put it on PATH, then grid restart";
    cx.output.conclude(
        &report,
        |text| word(&report, text),
        (!faults.is_empty()).then(|| Refusal::failure(faults.join("; "), fix)),
    )
}

fn word(report: &Report, text: &mut Text) {
    let row = |tool: &Tool| {
        [
            (BOLD, tool.name.clone()),
            (PLAIN, tool.problem.clone().unwrap_or("ok".into())),
            (PLAIN, if tool.required { "required" } else { "optional" }.into()),
            (PLAIN, tool.path.as_ref().map(|path| path.display().to_string()).unwrap_or_default()),
        ]
    };
    text.table(&report.tools.iter().map(row).collect::<Vec<_>>());
    text.table(&Vec::from_iter(report.agents.iter().map(|agent| agent.cells().map(|cell| (PLAIN, cell)))));
    text.line(grid_core::place::sandbox_standing(report.sandbox_fault));
    if report.daemons.is_empty() {
        text.line("no gridd is running on this machine");
    }
    for Daemon { pid, home, abandoned } in &report.daemons {
        let home = home.as_ref().map_or("an unknown home".into(), |home| home.display().to_string());
        let flag = if *abandoned { format!(" · abandoned: end it with kill {pid}") } else { String::new() };
        text.line(format!("gridd · pid {pid} · {home}{flag}"));
    }
}

fn tools(cx: &Context) -> Result<Vec<Tool>, Refusal> {
    let projects = cx.projects()?;
    let workspace = projects.get();
    let mut used = BTreeSet::new();
    for settings in workspace.projects.iter().map(Some).chain([None]).map(|project| projects.settings(project)) {
        let choices =
            Cell::all().map(|Cell(rung, stage)| settings.choice(rung, stage)).chain(settings.fallback.0.clone());
        used.extend(choices.map(|choice| choice.runtime.unwrap_or(settings.runtime)));
    }
    let agents =
        agents::programs().map(|(runtime, program)| (program.name, used.iter().any(|used| used.account() == runtime)));

    let repos = workspace.projects.iter().flat_map(|project| &project.repos);
    let missing = |repo| block_on(grid_git::missing_filters(repo)).ok()?.ok();
    let filters: BTreeSet<_> = repos.filter_map(missing).flatten().collect();

    let known = [("git", true), ("make", false), ("lsof", false), ("tmux", used.contains(&Runtime::Tmux))];
    let tool = |(name, required): (&str, bool)| {
        let path = which::which(name).ok();
        let problem = match (&path, name) {
            (None, _) => Some("missing".into()),
            (_, "git") => old_git(),
            _ => None,
        };
        Tool { name: name.into(), required, path, problem }
    };
    Ok(agents.chain(known).chain(filters.iter().map(|name| (name.as_str(), true))).map(tool).collect())
}

fn old_git() -> Option<String> {
    let printed = String::from_utf8(Command::new("git").arg("--version").output().ok()?.stdout).ok()?;
    let version: Vec<u32> = printed.split_whitespace().nth(2)?.split('.').map_while(|part| part.parse().ok()).collect();
    (version[..] < OLDEST_GIT[..]).then(|| format!("older than {}.{}", OLDEST_GIT[0], OLDEST_GIT[1]))
}

fn daemons() -> Vec<Daemon> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let kind = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, kind.with_cmd(UpdateKind::Always));
    let is_daemon =
        |process: &&Process| process.cmd().first().is_some_and(|name| PathBuf::from(name).ends_with(gridd::NAME));
    let mut pids: Vec<_> = system.processes().values().filter(is_daemon).map(Process::pid).collect();
    pids.sort();
    let kind = kind.with_environ(UpdateKind::Always).with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, kind);
    let daemon = |process: &Process| {
        let variable =
            |prefix| process.environ().iter().find_map(|pair| pair.to_str()?.strip_prefix(prefix).map(PathBuf::from));
        let home = variable("GRID_HOME=").or_else(|| Some(variable("HOME=")?.join(".grid")));
        let home = home.map(|home| process.cwd().map_or(home.clone(), |cwd| cwd.join(home)));
        let pid = process.pid().as_u32();
        let is_lost = |home: Home| !home.is_held() || home.daemon().is_some_and(|named| named.pid != pid);
        Daemon { pid, abandoned: home.clone().is_some_and(|root| is_lost(Home { root })), home }
    };
    pids.iter().filter_map(|pid| system.process(*pid)).map(daemon).collect()
}
