//! `grid init`, `grid projects …` and `grid project …`

use std::path::PathBuf;

use grid_api::{ListProjects, ProjectView};
use grid_core::{DeliveryMode, text::counted};
use gridd::Places;

use crate::{
    context::Context,
    daemon,
    output::{BOLD, Done, PLAIN},
    settings,
};

#[derive(clap::Args)]
pub struct Init {
    /// A folder in the repository [default: the current one]
    path: Option<PathBuf>,
    /// The project's name [default: the repository's folder]
    #[arg(long)]
    name: Option<String>,
}

pub fn init(cx: &Context, Init { path, name }: Init) -> Done {
    let path = Places::real(&path.unwrap_or(".".into()))?;
    daemon::ensure_running(cx)?;
    let reply = cx.call(&grid_api::Init { path, name })?;
    let project = &reply.project;
    cx.answer(&reply, |text| {
        text.line(format!("project {} · {} · runtime {}", project.name, places(project), project.runtime));
        text.labelled("next", "grid card new \"<title>\" --stage prepare");
    })
}

fn places(project: &ProjectView) -> String {
    let repos: Vec<_> = project.repos.iter().map(|repo| format!("{} ({})", repo.path.display(), repo.base)).collect();
    if repos.is_empty() { "no repository".into() } else { repos.join(", ") }
}

#[derive(clap::Subcommand)]
pub enum ProjectsVerb {
    /// List the projects, and the folders that hold more than one
    Ls,
}

impl ProjectsVerb {
    pub fn run(self, cx: &Context) -> Done {
        let list = cx.read(&ListProjects {})?;
        let row = |project: &ProjectView| {
            [
                (BOLD, project.name.clone()),
                (PLAIN, counted(project.cards as usize, "card")),
                (PLAIN, project.runtime.to_string()),
                (PLAIN, project.delivery.to_string()),
                (PLAIN, places(project)),
            ]
        };
        cx.answer(&list, |text| {
            text.table(&list.reply.projects.iter().map(row).collect::<Vec<_>>());
            if list.reply.projects.is_empty() {
                text.line("no projects; run grid init in a git repository");
            }
            for folder in &list.reply.folders {
                text.line(format!("{} holds {}", folder.path.display(), folder.projects.join(", ")));
            }
        })
    }
}

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Choose how a project's work lands
    Delivery {
        name: String,
        /// local merges into the base in your checkout, and nothing reaches a remote
        mode: DeliveryMode,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let Verb::Delivery { name, mode } = self;
        settings::set(cx, "delivery".into(), Some(mode.to_string()), Some(name))
    }
}
