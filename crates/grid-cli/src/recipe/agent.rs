//! One step of a recipe, done by the configured agent. No daemon is involved, so nobody can be asked.

use std::{path::Path, time::Duration};

use grid_agents::{
    Acp, Claude, Environment, Launcher, Line, Program, Report, Reports, Runtime as _, Sandbox, ShellCommand, Site, Turn,
};
use grid_core::{
    Project, Refusal, Role, Runtime, Settings, TurnEnd,
    matrix::Choice,
    permission::{Policy, Rule},
    place::Paths,
    recipe::Step,
};
use tokio::sync::mpsc;

use crate::context::{Context, block_on, this_program};

const LONGEST_STEP: Duration = Duration::from_secs(1800);
/// Its app-server's hooks need the daemon, so its own sandbox confines it instead.
const CODEX_FLAGS: &str = r#"--skip-git-repo-check ${GRID_MODEL:+--model="$GRID_MODEL"} -"#;

pub struct Agent {
    settings: Settings,
    rules: Vec<Rule>,
    hidden: Vec<std::path::PathBuf>,
}

impl Agent {
    /// None on the manual runtime.
    pub fn configured(cx: &Context) -> Result<Option<Self>, Refusal> {
        let projects = cx.projects()?;
        let project = cx.project_here().and_then(|name| projects.get().project(&name).ok().cloned());
        let (settings, rules) =
            (projects.settings(project.as_ref()), project.as_ref().map_or_else(Rule::built_in, Project::rules));
        Ok((settings.runtime != Runtime::Manual).then_some(Self { settings, rules, hidden: cx.own_folders() }))
    }

    pub fn required(cx: &Context) -> Result<Self, Refusal> {
        Self::configured(cx)?.ok_or_else(|| {
            Refusal::contract("no agent is set", "grid settings set runtime <name>, or run it with --mode operator")
        })
    }

    /// It works in the run's folder.
    pub fn take(&self, root: &Path, folder: &Path, step: &Step, prompt: &str) -> Result<TurnEnd, Refusal> {
        let scratch = tempfile::tempdir().map_err(|error| Refusal::file(&std::env::temp_dir(), error))?;
        let (launcher, output) =
            (Launcher::open(this_program()?, scratch.path().join("run"))?, folder.join(&step.output));
        let env =
            Environment::ordinary().passing(&grid_git::config(root)?.env.pass).with("GRID_RECIPE_OUTPUT", &output);
        let own = scratch.path().join("own");
        std::fs::create_dir(&own).map_err(|error| Refusal::file(&own, error))?;
        let Paths { read, write } = grid_git::config(root)?.sandbox;
        let (read, write) = ([vec![root.into()], read].concat(), [vec![folder.into(), own.clone()], write].concat());
        let sandbox = Sandbox {
            hidden: self.hidden.clone(),
            read,
            write,
            agent: Some(self.settings.runtime),
            ..Sandbox::default()
        };
        let turn = Turn {
            worktrees: vec![folder.into()],
            folder: own.clone(),
            attachments: own.clone(),
            env: env.with("GRAIN_RECIPE_OUTPUT", &output).with("GRAIN_RECIPE_RUN_DIR", folder),
            choice: Choice { model: step.model.clone(), ..Choice::default() },
            opening: format!(
                "You are the writer for a step of a recipe.\n{prompt}\n\nWrite the result to {}, and change nothing else.",
                output.display()
            ),
            mail: Vec::new(),
            conversation: None,
            counted: Some(Default::default()),
            transcript: scratch.path().join("transcript.log"),
            secrets: Default::default(),
            site: Site {
                sandbox: Sandbox::is_used(self.settings.sandbox, Sandbox::fault())?.then_some(sandbox),
                ..Site::default()
            },
        };
        let (rules, trust) = (self.rules.clone(), self.settings.trust);
        let (worktrees, bases, own_commands, grants) = (turn.worktrees.clone(), Vec::new(), Vec::new(), Vec::new());
        let policy =
            Policy { role: Role::Builder, worktrees, folder: Some(own), bases, own_commands, trust, rules, grants };
        let ended = block_on(self.attend(&launcher, turn, &policy));
        launcher.close();
        ended
    }

    async fn attend(&self, launcher: &Launcher, turn: Turn, policy: &Policy) -> TurnEnd {
        let ((stop, messages), (reports, mut reported)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let line = Line::unhooked(messages, Reports(reports)).await;
        let run = async {
            match self.settings.runtime {
                Runtime::Claude | Runtime::Tmux => Claude::default().run(launcher, turn, line).await,
                Runtime::Codex => {
                    // Its own sandbox cannot be made inside Grid's.
                    let own = if turn.site.sandbox.is_some() { "danger-full-access" } else { "workspace-write" };
                    let turn = Turn { env: Program::CODEX.env(turn.env.clone()), ..turn };
                    ShellCommand(format!("exec codex exec --sandbox {own} {CODEX_FLAGS}"))
                        .run(launcher, turn, line)
                        .await
                }
                Runtime::Command => ShellCommand(self.settings.agent_command.0.clone()).run(launcher, turn, line).await,
                runtime => {
                    Acp { runtime, command: self.settings.acp_command.0.clone() }.run(launcher, turn, line).await
                }
            }
        };
        let answer = async move {
            let _running = stop;
            while let Some(report) = reported.recv().await {
                match report {
                    Report::Rule { call, reply } => drop(reply.send(policy.rule(&call))),
                    Report::Ask(asking) => {
                        drop(asking.reply.send(Err("Nobody can be asked. Go on without it.".into())))
                    }
                    _ => {}
                }
            }
        };
        match tokio::join!(run, tokio::time::timeout(LONGEST_STEP, answer)) {
            (_, Err(_)) => TurnEnd::Failed { cause: "it took over 30 minutes".into() },
            (end, Ok(())) => end,
        }
    }
}
