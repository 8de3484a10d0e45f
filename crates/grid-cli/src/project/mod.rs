//! `grid project …`

mod all;
mod init;

use std::path::PathBuf;

pub use all::ProjectsVerb;
pub use init::{Init, init};

use grid_api::{Autoconfigure, ChangeRepo, ChangeRules, ListRules, ProjectView, RemoveProject};
use grid_core::{
    DeliveryMode,
    permission::{Rule, RuleKind, SHELL, Trust},
};
use gridd::Places;

use crate::{
    context::Context,
    output::{BOLD, Done, PLAIN, Text},
    settings,
};

fn places(project: &ProjectView) -> String {
    let repos: Vec<_> = project
        .repos
        .iter()
        .map(|repo| {
            format!(
                "{} ({}{})",
                repo.path.display(),
                repo.base,
                repo.delivery.map(|mode| format!(", {mode}")).unwrap_or_default()
            )
        })
        .collect();
    if repos.is_empty() { "no repository".into() } else { repos.join(", ") }
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Choose how a project's work lands
    Delivery {
        /// The project's name
        name: String,
        /// local merges into your base; push also pushes it; branch pushes the card's branch; pr also opens a request
        mode: DeliveryMode,
        /// For this one of its repositories alone
        #[arg(long, value_name = "PATH")]
        repo: Option<PathBuf>,
    },
    /// Propose a grid.toml from the repository's files
    Autoconfigure {
        /// The project's name [default: this folder's]
        name: Option<String>,
        /// Save it, if the repository has none
        #[arg(long)]
        write: bool,
        /// Which of its repositories, if it has several
        #[arg(long, value_name = "PATH")]
        repo: Option<PathBuf>,
    },
    /// Follow a project's repository to where you have moved it
    Move {
        /// The project's name
        name: String,
        /// Where the repository is now
        path: PathBuf,
        /// Where it was, if the project has several
        #[arg(long, value_name = "PATH")]
        repo: Option<PathBuf>,
    },
    /// Take a project with no open cards off the board
    #[command(alias = "remove")]
    Rm {
        /// The project's name
        name: String,
    },
    /// Choose whether a project's shell and web calls skip the runtime's own check
    Permissions {
        /// The project's name
        name: String,
        /// trusted or standard
        level: Trust,
    },
    /// List or change what a project always allows, denies, or asks about as a deploy
    Rules(Rules),
}

#[derive(clap::Args)]
pub struct Rules {
    /// The project's name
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
        let real = |path: Option<PathBuf>| path.as_deref().map(Places::real).transpose();
        let change = |request: ChangeRepo| {
            let reply = cx.call(&request)?;
            cx.answer(&reply, |text| {
                _ = text.line(format!("project {} · {}", reply.project.name, places(&reply.project)))
            })
        };
        match self {
            Verb::Move { name, path, repo } => change(ChangeRepo {
                project: name,
                repo: real(repo)?,
                moved_to: real(Some(path))?,
                delivery: None,
                inherits_delivery: false,
            }),
            Verb::Delivery { name, mode, repo: repo @ Some(_) } => change(ChangeRepo {
                project: name,
                repo: real(repo)?,
                moved_to: None,
                delivery: Some(mode),
                inherits_delivery: false,
            }),
            Verb::Rm { name } => cx.answer(&cx.call(&RemoveProject { project: name.clone() })?, |text| {
                _ = text.line(format!("{name} removed"))
            }),
            Verb::Autoconfigure { name, write, repo } => {
                autoconfigure(cx, &Autoconfigure { project: cx.project(name)?, repo: real(repo)?, write })
            }
            Verb::Delivery { name, mode, repo: None } => {
                settings::set(cx, "delivery".into(), Some(mode.to_string()), Some(name))
            }
            Verb::Permissions { name, level } => {
                settings::set(cx, "permissions".into(), Some(level.to_string()), Some(name))
            }
            Verb::Rules(args) => rules(cx, args),
        }
    }
}

fn autoconfigure(cx: &Context, request: &Autoconfigure) -> Done {
    let proposal = cx.call(request)?;
    cx.answer(&proposal, |text| _ = text.add(PLAIN, &proposal.text))?;
    let said = match proposal.written {
        _ if proposal.text.is_empty() => "the repository's files suggest nothing; write grid.toml by hand".into(),
        true => format!("saved as {}", proposal.path.display()),
        false => format!("save it with grid project autoconfigure {} --write", request.project),
    };
    Text::default().labelled("note", said).print_aside();
    Ok(())
}

fn rules(cx: &Context, Rules { name: project, allow, deny, deploy, tool, remove }: Rules) -> Done {
    let mut add = Vec::new();
    for (kind, patterns) in [(RuleKind::Allow, allow), (RuleKind::Deny, deny), (RuleKind::Deploy, deploy)] {
        add.extend(patterns.into_iter().map(|pattern| Rule { kind, tool: tool.clone(), pattern }));
    }
    let list = match (add.is_empty(), remove) {
        (true, None) => cx.read(&ListRules { project })?.reply,
        _ => cx.call(&ChangeRules { project, remove, withdraw: None, add })?,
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
