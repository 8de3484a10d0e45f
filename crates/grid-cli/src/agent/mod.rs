//! `grid agent …`

mod launch;
mod list;
mod rooms;
mod run;
mod schedules;
mod tasks;

use grid_api::{Invite, RemoveAgent, SearchAgents};
use grid_core::text::one_line;

use crate::{
    context::Context,
    output::{BOLD, Done, PLAIN, timestamp},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Run one agent from its folder
    Run(run::Args),
    /// Run this project's agents, each in a tmux window
    Launch(launch::Args),
    /// List this project's agents and teams
    #[command(alias = "ls")]
    List,
    /// Find agents on the network by skill or description
    Search {
        /// With none, every agent is listed
        words: Vec<String>,
    },
    /// Send an agent a task
    Send(tasks::Send),
    /// List tasks, the newest first
    Tasks(tasks::List),
    /// Show a task with its messages
    Task {
        /// Its number, from grid agent tasks
        id: i64,
    },
    /// Follow a task up
    Reply {
        /// Its number, from grid agent tasks
        id: i64,
        /// What to say
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Cancel a task, and those that it sent
    Cancel {
        /// Its number, from grid agent tasks
        id: i64,
    },
    /// Open, read and post to rooms
    #[command(subcommand)]
    Room(rooms::Verb),
    /// Send an agent the same task again and again
    #[command(subcommand)]
    Schedule(schedules::Verb),
    /// Make a code that lets someone else's agent join
    Invite,
    /// Take an agent off the network
    #[command(alias = "remove")]
    Rm {
        /// The agent's name
        name: String,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Run(args) => run::run(cx, args),
            Verb::Launch(args) => launch::run(cx, args),
            Verb::List => list::run(cx),
            Verb::Search { words } => search(cx, words.join(" ")),
            Verb::Send(args) => tasks::send(cx, args),
            Verb::Tasks(args) => tasks::list(cx, args),
            Verb::Task { id } => tasks::show(cx, id),
            Verb::Reply { id, text } => {
                tasks::answer(cx, &cx.call(&grid_api::ReplyToTask { task: id, text: text.join(" "), cause: None })?)
            }
            Verb::Cancel { id } => tasks::answer(cx, &cx.call(&grid_api::CancelTask { task: id })?),
            Verb::Room(verb) => verb.run(cx),
            Verb::Schedule(verb) => verb.run(cx),
            Verb::Invite => {
                let invitation = cx.call(&Invite {})?;
                cx.answer(&invitation, |text| {
                    text.line(format!("GRID_INVITE={}", invitation.code));
                    text.labelled(
                        "note",
                        format!(
                            "it lets one agent join, until {}; that agent can read your cards and file more",
                            timestamp(invitation.expires_at)
                        ),
                    );
                })
            }
            Verb::Rm { name } => cx.answer(&cx.call(&RemoveAgent { agent: name.clone() })?, |text| {
                _ = text.line(format!("{name} removed"))
            }),
        }
    }
}

fn search(cx: &Context, text: String) -> Done {
    let found = cx.call(&SearchAgents { text, limit: Some(u32::MAX) })?;
    cx.answer(&found, |text| {
        let rows = found.agents.iter().map(|agent| {
            let skills = Vec::from_iter(agent.profile.skills.iter().map(|skill| one_line(&skill.id))).join(", ");
            [
                (BOLD, agent.profile.name.clone()),
                (PLAIN, agent.status().into()),
                (PLAIN, skills),
                (PLAIN, one_line(&agent.profile.description)),
            ]
        });
        text.table(&Vec::from_iter(rows));
        if found.agents.is_empty() {
            text.line("no agent matches");
        }
    })
}
