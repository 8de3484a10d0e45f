//! `grid runner …`

use std::path::PathBuf;

use grid_api::{AddRunner, ListRunners, RemoveRunner, RunnerList, RunnerTested, RunnerView, TestRunner};
use grid_core::place::{Runner, RunnerKind, sandbox_standing};

use crate::{
    context::Context,
    output::{BOLD, Done, PLAIN},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Add a runner, once it has been reached
    Add {
        /// What to call it
        name: String,
        /// The host, as ssh takes it. With --slurm, the login node
        #[arg(long, value_name = "HOST", required_unless_present = "slurm")]
        ssh: Option<String>,
        /// Run checks as Slurm jobs
        #[arg(long)]
        slurm: bool,
        /// What runner.agents and runner.checks can call it, beside its name. Repeat it for each
        #[arg(long = "label", value_name = "LABEL")]
        labels: Vec<String>,
        /// How many agents and checks it runs at once
        #[arg(long, default_value_t = 4)]
        capacity: u32,
        /// Where Grid keeps its files there [default: ~/.grid-runner]
        #[arg(long)]
        folder: Option<PathBuf>,
    },
    /// List the runners, with what each is running
    #[command(alias = "list")]
    Ls,
    /// Remove a runner
    #[command(alias = "remove")]
    Rm {
        /// The runner's name
        name: String,
    },
    /// Reach a runner, and say what it has
    Test {
        /// The runner's name
        name: String,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Add { name, ssh, slurm, labels, capacity, folder } => {
                let kind = if slurm { RunnerKind::Slurm } else { RunnerKind::Ssh };
                tested(
                    cx,
                    &cx.call(&AddRunner { runner: Runner { name, kind, host: ssh, folder, labels, capacity } })?,
                    "added",
                )
            }
            Verb::Ls => list(cx, &cx.call(&ListRunners {})?),
            Verb::Rm { name } => list(cx, &cx.call(&RemoveRunner { name })?),
            Verb::Test { name } => tested(cx, &cx.call(&TestRunner { name })?, "works"),
        }
    }
}

fn tested(cx: &Context, reply: &RunnerTested, did: &str) -> Done {
    cx.answer(reply, |text| {
        let agents = if reply.agents.is_empty() { "none".into() } else { reply.agents.join(", ") };
        text.line(format!(
            "{} {did} · agents: {agents} · {}",
            reply.name,
            sandbox_standing(reply.sandbox_fault.as_deref())
        ));
    })
}

fn list(cx: &Context, list: &RunnerList) -> Done {
    let row = |RunnerView { runner, running }: &RunnerView| {
        [
            (BOLD, runner.name.clone()),
            (PLAIN, runner.kind.to_string()),
            (PLAIN, runner.host.clone().unwrap_or_default()),
            (PLAIN, runner.labels.join(",")),
            (PLAIN, format!("{} of {}", running.len(), runner.capacity)),
            (PLAIN, running.join(", ")),
        ]
    };
    cx.answer(list, |text| {
        text.line(format!("this machine · {}", sandbox_standing(list.sandbox_fault.as_deref())));
        text.table(&list.runners.iter().map(row).collect::<Vec<_>>());
    })
}
