//! What `grid doctor` finds out about each agent's program.

use std::{env, path::PathBuf, process::Stdio, time::Duration};

use grid_agents::{Environment, Program, SignIn};
use grid_core::Runtime;
use serde::Serialize;
use tokio::{process::Command, task::JoinSet};

const TIME_TO_ANSWER: Duration = Duration::from_secs(15);

#[derive(Serialize)]
pub struct Agent {
    pub runtime: Runtime,
    pub path: PathBuf,
    pub version: Option<String>,
    /// The version that Grid's conformance tests pass with.
    pub tested: Option<&'static str>,
    /// Null where the agent has no way to say.
    pub signed_in: Option<bool>,
}

impl Agent {
    pub fn cells(&self) -> [String; 4] {
        let known = match (&self.version, self.tested) {
            (Some(version), Some(tested)) if version == tested => "known to work".into(),
            (_, Some(tested)) => format!("untested; {tested} is known to work"),
            (_, None) => "untested".into(),
        };
        let signed_in = self.signed_in.map_or("sign-in unknown", |is| if is { "signed in" } else { "not signed in" });
        [self.runtime.to_string(), self.version.clone().unwrap_or("no version".into()), signed_in.into(), known]
    }
}

/// Each runtime that has a program of its own.
pub fn programs() -> impl Iterator<Item = (Runtime, Program)> {
    Runtime::ALL
        .iter()
        .filter(|runtime| runtime.account() == **runtime)
        .filter_map(|runtime| Some((*runtime, Program::of(*runtime)?)))
}

/// Those that are installed.
pub async fn examine() -> Vec<Agent> {
    let installed = programs()
        .filter_map(|(runtime, program)| Some(examine_one(runtime, program, which::which(program.name).ok()?)));
    let mut agents = JoinSet::from_iter(installed).join_all().await;
    agents.sort_by_key(|agent| agent.runtime);
    agents
}

async fn examine_one(runtime: Runtime, program: Program, path: PathBuf) -> Agent {
    // With what a session would be given, so that the answer holds for one.
    let run = async |args: &[&str]| {
        let mut command = Command::new(&path);
        command
            .args(args)
            .env_clear()
            .envs(program.env(Environment::ordinary()).0)
            .stdin(Stdio::null())
            .kill_on_drop(true);
        tokio::time::timeout(TIME_TO_ANSWER, command.output()).await.ok()?.ok()
    };
    let signed_in = async {
        match program.sign_in {
            SignIn::Asked(args) => run(args).await.map(|output| output.status.success()),
            SignIn::Seen(variables, file) => {
                let has_file = env::home_dir().is_some_and(|home| home.join(file).is_file());
                (has_file || variables.iter().any(|name| env::var_os(name).is_some())).then_some(true)
            }
        }
    };
    let (printed, signed_in) = tokio::join!(run(&["--version"]), signed_in);
    let printed = String::from_utf8_lossy(&printed.map(|output| output.stdout).unwrap_or_default()).into_owned();
    let version =
        printed.split_whitespace().find_map(|word| semver::Version::parse(word.trim_matches(['v', '.'])).ok());
    Agent { runtime, version: version.map(|version| version.to_string()), tested: program.tested, signed_in, path }
}
