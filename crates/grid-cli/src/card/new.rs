//! `grid card new`

use std::path::PathBuf;

use grid_api::{CardReply, CompareAttempts, Comparison, FileCard};
use grid_core::{CardRef, CardType, Rung, Stage, checked_title, import::titled, matrix::Choice, text::sealed};

use crate::{
    context::{Context, current_folder, read_named},
    output::Done,
};

#[derive(clap::Args)]
pub struct Args {
    /// At most 60 characters
    #[arg(required_unless_present = "from")]
    title: Option<String>,
    /// Take its title and body from an issue on GitHub or GitLab
    #[arg(long, value_name = "URL")]
    from: Option<String>,
    /// Tunes its context and review; see grid adapter list
    #[arg(long, value_name = "ID")]
    adapter: Option<String>,
    /// What the card asks for, in Markdown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// Read the body from a file, or from standard input with -
    #[arg(long, value_name = "FILE", conflicts_with = "body")]
    body_file: Option<PathBuf>,
    /// Without it, the current folder's project, or else the one that the text names
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Add the project if it is not on the board
    #[arg(long)]
    new_project: bool,
    /// Go straight on to this stage, through the gates
    #[arg(long)]
    stage: Option<Stage>,
    /// feature, bug, chore, research or masterplan
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<CardType>,
    /// trivial, easy, medium, hard or very-hard
    #[arg(long, value_name = "RUNG")]
    difficulty: Option<Rung>,
    /// Make it a subcard of this card
    #[arg(long, value_name = "REF")]
    parent: Option<CardRef>,
    /// Start it when these cards have closed
    #[arg(long, value_name = "REF,REF", value_delimiter = ',')]
    blocked_by: Vec<CardRef>,
    /// Start from this branch, and land on it
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Who plans and builds it, such as codex or claude:opus; several each make an attempt
    #[arg(long = "agent", value_name = "AGENT,AGENT", value_delimiter = ',')]
    agents: Vec<Choice>,
    /// File this many sibling cards for the same work, to compare and keep one
    #[arg(long, value_name = "N")]
    attempts: Option<u32>,
}

#[derive(serde::Serialize)]
struct Filed<'a> {
    #[serde(flatten)]
    reply: &'a CardReply,
    #[serde(flatten)]
    attempts: &'a Option<Comparison>,
}

pub fn run(cx: &Context, args: Args) -> Done {
    let Args {
        title,
        from,
        adapter,
        body,
        body_file,
        project,
        new_project,
        stage,
        kind,
        difficulty,
        parent,
        blocked_by,
        base,
        agents,
        attempts,
    } = args;
    let body = body_file.as_deref().map(read_named).transpose()?.or(body).unwrap_or_default();
    let (title, body) = match from {
        None => (checked_title(&title.unwrap_or_default())?, body),
        Some(url) => {
            let projects = cx.projects()?;
            let root = projects
                .settings(
                    project
                        .clone()
                        .or(cx.project_here())
                        .and_then(|name| projects.get().project(&name).ok().cloned())
                        .as_ref(),
                )
                .forge_url;
            let issue = grid_git::Issue::fetch(&url, root.0.trim())?;
            let (text, address) = (sealed(&issue.body.unwrap_or_default()), issue.address);
            titled(&title.unwrap_or(issue.title), &format!("{text}From {address}\n\n{body}"))
        }
    };
    let cwd = current_folder();
    let reply = cx.call(&FileCard {
        adapter,
        title,
        body,
        project,
        new_project,
        cwd,
        stage,
        kind,
        difficulty,
        parent,
        blocked_by,
        base,
        agents,
        attempts,
    })?;
    let attempts =
        reply.card.attempt_of.as_ref().map(|first| cx.call(&CompareAttempts { card: first.into() })).transpose()?;
    cx.answer(&Filed { reply: &reply, attempts: &attempts }, |text| {
        let card = &reply.card;
        text.line(format!("{} filed in {} · {} {}", card.slug, card.stage, card.number, card.title));
        attempts.iter().for_each(|attempts| super::attempts::word(attempts, text));
        super::add_what_follows(text, &reply);
    })
}
