//! `grid init`, `grid projects …` and `grid project …`

use std::path::PathBuf;

use grid_api::{ChangeRules, ListProjects, ListRules, ProjectView};
use grid_core::{
    DeliveryMode,
    permission::{Rule, RuleKind, SHELL, Trust},
    text::counted,
};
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
    /// Add it to that project, beside the repositories that it already has
    #[arg(long, requires = "name")]
    join: bool,
}

pub fn init(cx: &Context, Init { path, name, join }: Init) -> Done {
    let path = Places::real(&path.unwrap_or(".".into()))?;
    daemon::ensure_running(cx)?;
    let reply = cx.call(&grid_api::Init { path, name, join })?;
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
    /// Choose whether a project's shell and web calls skip the runtime's own check
    Permissions {
        name: String,
        /// trusted or standard
        level: Trust,
    },
    /// List or change what a project always allows, denies, or asks about as a deploy
    Rules(Rules),
}

#[derive(clap::Args)]
pub struct Rules {
    name: String,
    /// Allow this call, or with a final * any that starts so
    #[arg(long, value_name = "PATTERN")]
    allow: Vec<String>,
    /// Deny any command with these words
    #[arg(long, value_name = "PATTERN")]
    deny: Vec<String>,
    /// Ask the deploy question for any command with these words
    #[arg(long, value_name = "PATTERN")]
    deploy: Vec<String>,
    /// What the patterns are for: shell, write, web, or another tool's name
    #[arg(long, default_value = SHELL)]
    tool: String,
    /// Remove the rule with this number
    #[arg(long, value_name = "N")]
    remove: Option<usize>,
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Delivery { name, mode } => settings::set(cx, "delivery".into(), Some(mode.to_string()), Some(name)),
            Verb::Permissions { name, level } => {
                settings::set(cx, "permissions".into(), Some(level.to_string()), Some(name))
            }
            Verb::Rules(args) => rules(cx, args),
        }
    }
}

fn rules(cx: &Context, Rules { name: project, allow, deny, deploy, tool, remove }: Rules) -> Done {
    let mut add = Vec::new();
    for (kind, patterns) in [(RuleKind::Allow, allow), (RuleKind::Deny, deny), (RuleKind::Deploy, deploy)] {
        add.extend(patterns.into_iter().map(|pattern| Rule { kind, tool: tool.clone(), pattern }));
    }
    let list = match (add.is_empty(), remove) {
        (true, None) => cx.read(&ListRules { project })?.reply,
        _ => cx.call(&ChangeRules { project, remove, add })?,
    };
    let row = |(rule, number): (&Rule, usize)| {
        [
            (BOLD, number.to_string()),
            (PLAIN, rule.kind.to_string()),
            (PLAIN, rule.tool.clone()),
            (PLAIN, rule.pattern.replace('\n', "\\n")),
        ]
    };
    cx.answer(&list, |text| _ = text.table(&list.rules.iter().zip(1..).map(row).collect::<Vec<_>>()))
}
