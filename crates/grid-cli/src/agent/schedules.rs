//! `grid agent schedule …`

use grid_api::{AddSchedule, ListSchedules, PauseSchedule, RemoveSchedule};
use grid_core::{network::Schedule, text::one_line};

use crate::{
    context::Context,
    output::{BOLD, Done, PLAIN, timestamp},
};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// List the schedules, with when each is next due
    #[command(alias = "list")]
    Ls,
    /// Add a schedule
    Add {
        /// The agent's name
        agent: String,
        /// Five fields, such as '0 9 * * 1-5'
        cron: String,
        /// What it is sent each time
        #[arg(required = true)]
        task: Vec<String>,
        /// Such as Europe/Paris [default: UTC]
        #[arg(long)]
        timezone: Option<String>,
    },
    /// Stop a schedule for now
    Pause {
        /// Its number, from grid agent schedule ls
        id: i64,
    },
    /// Start a paused schedule again
    Resume {
        /// Its number, from grid agent schedule ls
        id: i64,
    },
    /// Remove a schedule
    #[command(alias = "remove")]
    Rm {
        /// Its number, from grid agent schedule ls
        id: i64,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let list = match self {
            Verb::Ls => cx.call(&ListSchedules {}),
            Verb::Add { agent, cron, task, timezone } => {
                cx.call(&AddSchedule { agent: Some(agent), cron, timezone, task: task.join(" ") })
            }
            Verb::Pause { id } => cx.call(&PauseSchedule { schedule: id, paused: true }),
            Verb::Resume { id } => cx.call(&PauseSchedule { schedule: id, paused: false }),
            Verb::Rm { id } => cx.call(&RemoveSchedule { schedule: id }),
        }?;
        let row = |Schedule { id, agent, when, next_at }: &Schedule| {
            let cron = format!("{} {}", one_line(&when.cron), when.timezone.as_deref().unwrap_or("UTC"));
            let next = next_at.map_or("paused".into(), |at| format!("next {}", timestamp(at)));
            [
                (BOLD, id.to_string()),
                (PLAIN, agent.clone()),
                (PLAIN, cron),
                (PLAIN, next),
                (PLAIN, one_line(&when.task)),
            ]
        };
        cx.answer(&list, |text| {
            text.table(&Vec::from_iter(list.schedules.iter().map(row)));
            if list.schedules.is_empty() {
                text.line("no schedules");
            }
        })
    }
}
