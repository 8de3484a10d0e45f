//! `grid agent list`

use std::{collections::BTreeMap, path::PathBuf};

use grid_core::{Refusal, network::Skill, text::one_line};
use grid_standing::{Definition, PROJECT_FILE, Project, Workspace};
use serde::Serialize;

use crate::{
    context::{Context, current_folder},
    output::{BOLD, Done, PLAIN, Text},
};

#[derive(Serialize)]
struct Listing {
    project: String,
    agents: Vec<Listed>,
    teams: BTreeMap<String, Vec<String>>,
    /// The members that a team lacks.
    warnings: Vec<String>,
    /// The mistakes that keep an agent from running.
    problems: Vec<String>,
}

#[derive(Serialize)]
struct Listed {
    name: String,
    description: String,
    skills: Vec<Skill>,
    path: PathBuf,
    running: bool,
}

pub fn project() -> Result<Project, Refusal> {
    let fix = "run it in a project's folder, or run one agent with grid agent run <folder>";
    Project::above(&current_folder().unwrap_or_default())?
        .ok_or_else(|| Refusal::not_found(format!("there is no {PROJECT_FILE} here or above"), fix))
}

pub fn run(cx: &Context) -> Done {
    let project = project()?;
    let teams = project.file.teams.clone().unwrap_or_default();
    let warnings = teams.keys().filter_map(|team| Some(project.team(team).err()?.message)).collect();
    let mut listing = Listing { project: project.name(), agents: Vec::new(), teams, warnings, problems: Vec::new() };
    for folder in project.agent_folders() {
        match Definition::read(&folder) {
            Ok(Definition { name, file, folder, .. }) => listing.agents.push(Listed {
                name,
                description: file.description.unwrap_or_default(),
                skills: file.skills.unwrap_or_default(),
                running: Workspace::of(&folder).is_running(),
                path: folder,
            }),
            Err(refusal) => listing.problems.push(refusal.message),
        }
    }
    let refusal =
        (!listing.problems.is_empty()).then(|| Refusal::contract(listing.problems.join("\n"), "correct each line"));
    let word = |text: &mut Text| {
        text.add(BOLD, &listing.project).line("");
        let row = |agent: &Listed| {
            [
                (BOLD, agent.name.clone()),
                (PLAIN, if agent.running { "running" } else { "stopped" }.into()),
                (PLAIN, one_line(&agent.description)),
            ]
        };
        text.table(&Vec::from_iter(listing.agents.iter().map(row)));
        listing.teams.iter().for_each(|(team, members)| _ = text.line(format!("team {team}: {}", members.join(", "))));
        listing.warnings.iter().for_each(|warning| _ = text.labelled("note", warning));
    };
    cx.output.conclude(&listing, word, refusal)
}
