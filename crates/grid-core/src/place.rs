//! Where a card's code runs: on which machine, and whether in a sandbox.

use std::{fmt, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Refusal, Role, Runtime, Settings, Workspace, project_name, words::words};

words! {
    /// With `auto`, wherever it works.
    Confinement, "choice for the sandbox" { Auto, Required, Off }
}

words! {
    RunnerKind, "kind of runner" { Ssh, Slurm }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// Null for the daemon's own machine.
    pub runner: Option<String>,
    pub sandboxed: bool,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sandbox = if self.sandboxed { "in a sandbox" } else { "with no sandbox" };
        write!(out, "{}, {sandbox}", self.runner.as_deref().unwrap_or("this machine"))
    }
}

/// `fault` is why a machine can have none.
pub fn sandbox_standing(fault: Option<&str>) -> String {
    fault.map_or("the sandbox works".into(), |fault| format!("no sandbox: {fault}"))
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    pub name: String,
    pub kind: RunnerKind,
    /// As `ssh` takes it. For Slurm it is the login node, if that is another machine.
    pub host: Option<String>,
    /// Where Grid keeps its files there, if not in the home folder.
    pub folder: Option<PathBuf>,
    #[serde(default)]
    pub labels: Vec<String>,
    /// How many agents and checks it runs at once.
    pub capacity: u32,
}

impl Runner {
    pub fn checked(self) -> Result<Self, Refusal> {
        let is_host = |host: &String| {
            !host.starts_with('-')
                && !host.is_empty()
                && host.chars().all(|c| c.is_alphanumeric() || "@.-_:".contains(c))
        };
        let fault = match () {
            () if project_name(&self.name).ok().as_ref() != Some(&self.name) => {
                "its name must be lower-case letters, digits and hyphens"
            }
            () if self.kind == RunnerKind::Ssh && self.host.is_none() => "it needs a host",
            () if !self.host.iter().all(is_host) => "its host must be a name from your SSH config, or user@host",
            () if self.folder.as_ref().is_some_and(|folder| folder.is_relative()) => {
                "its folder must be an absolute path"
            }
            () if self.capacity == 0 => "its capacity must be 1 or more",
            () => return Ok(self),
        };
        Err(Refusal::usage(format!("that is not a runner: {fault}"), "see grid runner add --help"))
    }

    /// Those that a setting's label names. None means this machine.
    pub fn labelled<'a>(all: &'a [Self], label: &str, is_for_agent: bool) -> Result<Vec<&'a Self>, Refusal> {
        let is_named = |runner: &&Self| {
            runner.labels.iter().chain([&runner.name]).any(|own| own.eq_ignore_ascii_case(label.trim()))
        };
        let found: Vec<_> =
            all.iter().filter(is_named).filter(|runner| !is_for_agent || runner.kind == RunnerKind::Ssh).collect();
        if found.is_empty() && !label.trim().is_empty() {
            let (what, key) = if is_for_agent { ("SSH runner", "runner.agents") } else { ("runner", "runner.checks") };
            return Err(Refusal::not_found(
                format!("no {what} has the label {label}"),
                format!("see grid runner ls, and the setting {key}"),
            ));
        }
        Ok(found)
    }
}

impl Workspace {
    pub fn runner(&self, name: &str) -> Result<&Runner, Refusal> {
        let found = self.runners.iter().find(|runner| runner.name == name);
        found.ok_or_else(|| Refusal::not_found(format!("there is no runner {name}"), "grid runner ls"))
    }

    pub fn must_lack_runner(&self, name: &str) -> Result<(), Refusal> {
        self.runner(name).map_or(Ok(()), |_| {
            Err(Refusal::contract(
                format!("{name} is already a runner"),
                format!("choose another name, or grid runner rm {name}"),
            ))
        })
    }

    /// Work that was meant for a runner must never fall back to this machine unasked.
    pub fn remove_runner(&mut self, name: &str) -> Result<(), Refusal> {
        self.runner(name)?;
        let rest: Vec<_> = self.runners.iter().filter(|runner| runner.name != name).cloned().collect();
        for project in self.projects.iter().map(Some).chain([None]) {
            let settings = self.settings_for(&Settings::default(), project);
            for (key, label, is_for_agent) in
                [("runner.agents", settings.agents_runner.0, true), ("runner.checks", settings.checks_runner.0, false)]
            {
                let is_met = |runners| Runner::labelled(runners, &label, is_for_agent).is_ok();
                if is_met(&self.runners) && !is_met(&rest) {
                    let whose = project.map_or("the workspace", |project| &project.name);
                    return Err(Refusal::contract(
                        format!("{name} is the last runner for {key} in {whose}"),
                        format!("first add another with the label {label}, or unset {key}"),
                    ));
                }
            }
        }
        self.runners = rest;
        Ok(())
    }
}

/// A reviewer's proofs, a verifier's apps and a window are all on the daemon's machine, so those agents stay there.
pub fn may_leave(role: Role, runtime: Runtime) -> bool {
    !matches!(role, Role::Reviewer | Role::Verifier) && runtime != Runtime::Tmux
}

/// More paths for the sandbox. One may start with `~/`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Paths {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

/// What a check's job asks Slurm for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resources {
    partition: Option<String>,
    account: Option<String>,
    cpus: Option<u32>,
    memory: Option<String>,
    gres: Option<String>,
    qos: Option<String>,
    time: Option<String>,
}

impl Resources {
    pub fn flags(&self) -> Vec<String> {
        let Self { partition, account, cpus, memory, gres, qos, time } = self;
        let all = [
            ("partition", partition),
            ("account", account),
            ("cpus-per-task", &cpus.map(|cpus| cpus.to_string())),
            ("mem", memory),
            ("gres", gres),
            ("qos", qos),
            ("time", time),
        ];
        all.iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value.as_ref()?))).collect()
    }
}
