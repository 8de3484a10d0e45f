//! `grid init`, `grid projects …` and `grid project …`

use std::path::PathBuf;

use grid_api::{
    Autoconfigure, ChangeRepo, ChangeRules, FoldProjects, FoldView, ListProjects, ListRules, ProjectView,
    RemoveProject, UnfoldProjects,
};
use grid_core::{
    DeliveryMode,
    permission::{Rule, RuleKind, SHELL, Trust},
    text::counted,
};
use gridd::Places;

use crate::{
    context::Context,
    daemon,
    output::{BOLD, Done, PLAIN, Text},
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
    /// Also write docs/canonical, docs/working and prompts, where they are missing
    #[arg(long)]
    scaffold: bool,
}

pub fn init(cx: &Context, Init { path, name, join, scaffold }: Init) -> Done {
    let path = Places::real(&path.unwrap_or(".".into()))?;
    daemon::ensure_running(cx)?;
    let reply = cx.call(&grid_api::Init { path: path.clone(), name, join })?;
    let files = if scaffold { grid_context::docs::scaffold() } else { Vec::new() };
    let written = crate::guided::docs::write_missing(&grid_context::root_above(&path), files)?;
    let project = &reply.project;
    cx.answer(&reply, |text| {
        text.line(format!("project {} · {} · runtime {}", project.name, places(project), project.runtime));
        written.iter().for_each(|path| _ = text.labelled("wrote", path.to_string_lossy()));
        if reply.could_configure {
            text.labelled(
                "tip",
                format!("it has no grid.toml; see what Grid proposes with grid project autoconfigure {}", project.name),
            );
        }
        text.labelled("next", "grid card new \"<title>\" --stage prepare");
    })
}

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

fn described(fold: &FoldView) -> String {
    format!("fold {}: {} into {}", fold.id, fold.projects.join(", "), fold.into)
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum ProjectsVerb {
    /// List the projects, and the folders that hold more than one
    Ls,
    /// Make one project of those in a folder
    Fold {
        folder: PathBuf,
        /// Only say what would move
        #[arg(long)]
        dry_run: bool,
        /// Even with agents at work
        #[arg(long)]
        force: bool,
        /// Even with cards that have worktrees, which are removed. Their branches stay
        #[arg(long)]
        strand_branches: bool,
    },
    /// Reverse a fold
    Unfold {
        id: u32,
        /// Even with cards that have worktrees, which are removed. Their branches stay
        #[arg(long)]
        strand_branches: bool,
    },
}

impl ProjectsVerb {
    pub fn run(self, cx: &Context) -> Done {
        let (folded, did) = match self {
            ProjectsVerb::Ls => return Self::list(cx),
            ProjectsVerb::Fold { folder, dry_run, force, strand_branches } => {
                let folded =
                    cx.call(&FoldProjects { folder: Places::real(&folder)?, dry_run, force, strand_branches })?;
                (folded, if dry_run { "would fold" } else { "folded" })
            }
            ProjectsVerb::Unfold { id, strand_branches } => {
                (cx.call(&UnfoldProjects { id, strand_branches })?, "undid")
            }
        };
        cx.answer(&folded, |text| {
            _ = text.line(format!("{did} · {} · {}", described(&folded.fold), counted(folded.cards.len(), "open card")))
        })
    }

    fn list(cx: &Context) -> Done {
        let list = cx.read(&ListProjects {})?;
        let row = |project: &ProjectView| {
            [
                (BOLD, project.name.clone()),
                (PLAIN, counted(project.cards as usize, "card")),
                (PLAIN, project.runtime.to_string()),
                (PLAIN, project.delivery.map_or("ask", DeliveryMode::as_str).into()),
                (PLAIN, places(project)),
            ]
        };
        cx.answer(&list, |text| {
            text.table(&list.reply.projects.iter().map(row).collect::<Vec<_>>());
            if list.reply.projects.is_empty() {
                text.line("no projects; run grid init in a git repository");
            }
            list.reply.folds.iter().for_each(|fold| _ = text.line(described(fold)));
            for folder in &list.reply.folders {
                text.line(format!("{} holds {}", folder.path.display(), folder.projects.join(", ")));
            }
        })
    }
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Choose how a project's work lands
    Delivery {
        name: String,
        /// local merges into your base; push also pushes it; branch pushes the card's branch; pr also opens a request
        mode: DeliveryMode,
        /// For this one of its repositories alone
        #[arg(long, value_name = "PATH")]
        repo: Option<PathBuf>,
    },
    /// Propose a grid.toml from the repository's files
    Autoconfigure {
        name: String,
        /// Save it, if the repository has none
        #[arg(long)]
        write: bool,
        /// Which of its repositories, if it has several
        #[arg(long, value_name = "PATH")]
        repo: Option<PathBuf>,
    },
    /// Follow a project's repository to where you have moved it
    Move {
        name: String,
        path: PathBuf,
        /// Where it was, if the project has several
        #[arg(long, value_name = "PATH")]
        repo: Option<PathBuf>,
    },
    /// Take a project with no open cards off the board
    Rm { name: String },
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
                autoconfigure(cx, &Autoconfigure { project: name, repo: real(repo)?, write })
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
