//! `grid skills …`

use std::path::PathBuf;

use grid_context::{Catalog, Link, Problem, SKILL_FILE, Skill, State};
use grid_core::{
    Refusal,
    text::{counted, cut},
};
use serde::Serialize;
use serde_json::json;

use super::{registry, root};
use crate::{
    context::Context,
    output::{BOLD, DIM, Done, PLAIN},
};

const DESCRIPTION_BYTES: usize = 100;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Put the system skills and programs in .grid/
    Init,
    /// List the skills in this repository
    #[command(alias = "list")]
    Ls,
    /// Rank skills by name, description and suggests
    Search {
        /// What you are about to do
        #[arg(required = true)]
        words: Vec<String>,
    },
    /// Print a skill, with its user.md
    Show(Named),
    /// Print a skill, and mark it as loaded
    Load(Named),
    /// Mark a skill as no longer loaded
    Unload(Named),
    /// List the loaded skills
    Loaded,
    /// Show what a skill links to, and what links to it
    Links(Named),
    /// Start a skill
    New {
        /// In lower case, with hyphens
        name: String,
        /// The module that it is about [default: the whole repository]
        #[arg(long = "in", value_name = "FOLDER")]
        module: Option<PathBuf>,
        /// When it should be loaded
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
    },
    /// Check every skill's form, links and name
    Lint,
    /// Compare what is installed with a registry
    Status {
        #[command(flatten)]
        source: registry::Source,
        /// Say that each flagged user.md has been looked at
        #[arg(long)]
        reviewed: bool,
    },
    /// Install programs from a registry
    Install {
        /// From grid skills status
        #[arg(required = true)]
        names: Vec<String>,
        #[command(flatten)]
        source: registry::Source,
    },
    /// Update the named programs, or all that are outdated
    Update {
        /// From grid skills status
        names: Vec<String>,
        #[command(flatten)]
        source: registry::Source,
    },
}

#[derive(clap::Args)]
pub struct Named {
    /// Its name, or its folder
    skill: String,
}

#[derive(Serialize)]
struct Listing<'a> {
    skills: Vec<&'a Skill>,
    problems: &'a [Problem],
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let (root, catalog) = (root(), || Catalog::scan(&root()));
        match self {
            Verb::Init => {
                let installed = grid_context::registry::init(&root)?;
                cx.answer(&json!({ "root": root, "installed": installed }), |text| {
                    text.line(format!(
                        "{} installed in {}",
                        counted(installed.len(), "skill"),
                        root.join(".grid").display()
                    ));
                    text.labelled("next", "grid skills new <name> --in <folder>, then commit .grid/");
                })
            }
            Verb::Ls => list(cx, &catalog(), |catalog| catalog.skills.iter().collect()),
            Verb::Search { words } => list(cx, &catalog(), |catalog| catalog.search(&words.join(" "))),
            Verb::Loaded => {
                let loaded: Vec<_> =
                    State::of(&root).loaded()?.into_iter().map(|entry| root.join(entry.path)).collect();
                let is_loaded =
                    |skill: &&Skill| loaded.iter().any(|path| *path == skill.path || path == skill.folder());
                list(cx, &catalog(), |catalog| catalog.skills.iter().filter(is_loaded).collect())
            }
            Verb::Show(Named { skill }) => show(cx, catalog().named(&skill)?),
            Verb::Load(Named { skill }) => {
                let skill = catalog().named(&skill)?.clone();
                State::of(&root).mark(&skill, true).and_then(|()| show(cx, &skill))
            }
            Verb::Unload(Named { skill }) => {
                let skill = catalog().named(&skill)?.clone();
                State::of(&root).mark(&skill, false)?;
                cx.answer(&json!({ "skill": skill }), |text| _ = text.line(format!("{} unloaded", skill.name)))
            }
            Verb::Links(Named { skill }) => links(cx, &catalog(), &skill),
            Verb::New { name, module, description } => new(cx, &name, module.unwrap_or(root), description),
            Verb::Lint => lint(cx, &catalog()),
            Verb::Status { source, reviewed } => registry::status(cx, &source, reviewed),
            Verb::Install { names, source } => registry::change(cx, &source, &names, true),
            Verb::Update { names, source } => registry::change(cx, &source, &names, false),
        }
    }
}

fn list(cx: &Context, catalog: &Catalog, pick: impl Fn(&Catalog) -> Vec<&Skill>) -> Done {
    let listing = Listing { skills: pick(catalog), problems: &catalog.problems };
    cx.answer(&listing, |text| {
        let row = |skill: &&Skill| {
            [
                (BOLD, skill.name.clone()),
                (DIM, catalog.relative(skill.folder()).display().to_string()),
                (PLAIN, cut(&skill.description, DESCRIPTION_BYTES)),
            ]
        };
        text.table(&Vec::from_iter(listing.skills.iter().map(row)));
        if listing.skills.is_empty() {
            text.line("no skills");
        }
        for Problem { path, line, message } in listing.problems {
            text.labelled("unreadable", format!("{}:{line}: {message}", catalog.relative(path).display()));
        }
    })
}

fn show(cx: &Context, skill: &Skill) -> Done {
    let body = skill.text()?;
    cx.answer(&json!({ "skill": skill, "body": body }), |text| {
        text.add(BOLD, &skill.name).line(format!(" · {}", skill.path.display())).line(&skill.description);
        skill.links.iter().for_each(|link| _ = text.labelled("links to", worded(&link.skill, link)));
        text.line("").line(&body);
    })
}

fn worded(name: &str, link: &Link) -> String {
    link.on.as_ref().map_or(name.into(), |on| format!("{name}, on {on}"))
}

fn links(cx: &Context, catalog: &Catalog, named: &str) -> Done {
    let skill = catalog.named(named)?;
    let outgoing: Vec<_> = skill.links.iter().map(|link| (link, catalog.target(skill, link))).collect();
    let incoming: Vec<_> = catalog.incoming(skill).collect();
    let data = json!({
        "skill": skill.name,
        "outgoing": Vec::from_iter(outgoing.iter().map(|(link, to)| json!({ "skill": link.skill, "on": link.on, "path": to.map(|to| &to.path) }))),
        "incoming": Vec::from_iter(incoming.iter().map(|(from, link)| json!({ "skill": from.name, "on": link.on, "path": from.path }))),
    });
    cx.answer(&data, |text| {
        outgoing.iter().for_each(|(link, to)| {
            _ = text.labelled(if to.is_some() { "links to" } else { "broken link to" }, worded(&link.skill, link))
        });
        incoming.iter().for_each(|(from, link)| _ = text.labelled("linked from", worded(&from.name, link)));
        if outgoing.is_empty() && incoming.is_empty() {
            text.line("no links");
        }
    })
}

fn new(cx: &Context, name: &str, module: PathBuf, description: Option<String>) -> Done {
    if !Skill::is_name(name) {
        return Err(Refusal::usage(
            format!("`{name}` is not a skill's name"),
            "use up to 64 lower-case letters, digits and single hyphens",
        ));
    }
    let module = module
        .canonicalize()
        .map_err(|error| Refusal::not_found(format!("{}: {error}", module.display()), "name a folder"))?;
    let (path, words) = (module.join(".grid/isos").join(name).join(SKILL_FILE), name.replace('-', " "));
    if path.exists() {
        return Err(Refusal::decision(format!("{} exists", path.display()), "edit it, or choose another name"));
    }
    // JSON's strings are YAML's too.
    let description = json!(description.unwrap_or(format!("Load when working on {words}.")));
    let text = format!(
        "---\nname: {name}\ndescription: {description}\nmetadata:\n  suggests: \"{words}\"\n  links: []\n---\n\nTODO: say what to do here that the code does not show, and why.\n"
    );
    grid_system::write_shared(&path, text)?;
    cx.answer(&json!({ "name": name, "path": path }), |text| _ = text.line(path.to_string_lossy()))
}

fn lint(cx: &Context, catalog: &Catalog) -> Done {
    let read = counted(catalog.skills.len(), "skill");
    let summary = format!("{read} read; grid skills show maintain-skills has what only a reader can check");
    super::report(cx, &catalog.root, &catalog.lint(), &summary)
}
