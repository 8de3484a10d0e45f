//! `grid execution …`

use std::path::PathBuf;

use grid_api::{Finish, ReportNode, RetryNode, SaveBrief, SavePlan, ShowExecution, Standing, StartNode};
use grid_core::{
    CardRef, Slug,
    execution::Settled,
    summary::fitted,
    text::{clean, counted},
};
use serde::Serialize;

use crate::{
    context::{Context, read_named},
    output::{Done, Text},
};

const IDS_BYTES: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
    /// The card, if this is not its session or worktree
    #[arg(long, value_name = "REF", global = true)]
    card: Option<CardRef>,
    /// Print the daemon's whole answer
    #[arg(long, global = true)]
    full: bool,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Verb {
    /// Say where the card's plan stands, in at most 2 KB
    Status,
    /// Claim a task or a manual check
    Start {
        /// The node's id in the plan
        node_id: String,
    },
    /// Settle a claimed node
    Report {
        /// The node's id in the plan
        node_id: String,
        /// passed, failed or skipped
        result: Settled,
        /// What you did or saw
        #[arg(required = true)]
        evidence: Vec<String>,
    },
    /// Put a node back to pending
    Retry {
        /// The node's id in the plan
        node_id: String,
        /// What justifies another run
        #[arg(long, value_name = "DIAGNOSIS", allow_hyphen_values = true)]
        reason: Option<String>,
    },
    /// Save a revision of the plan
    Save {
        /// The plan, or - for standard input
        json_file: PathBuf,
        /// The revision that this replaces, which is 0 for the first
        #[arg(long, value_name = "N")]
        revision: u32,
        /// Why the plan changes
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: Option<String>,
    },
    /// Save the handoff brief, of at most 12,000 characters
    Brief {
        /// The brief, or - for standard input
        text_file: PathBuf,
    },
    /// Hand a card in for review, with a note
    Finish {
        /// Markdown with the headings Needs your eyes, Assumptions, What changed and How to test
        #[arg(long, value_name = "FILE")]
        note: PathBuf,
    },
}

pub fn run(cx: &Context, Args { verb, card, full }: Args) -> Done {
    let card = || cx.card(card.clone());
    let step = |did: String, standing: Standing| answer(cx, full, &standing, |text| add_step(text, &did, &standing));
    match verb {
        Verb::Status => {
            let view = cx.call(&ShowExecution { card: card()?, full })?;
            answer(cx, full, &view, |text| _ = text.line(&view.summary))
        }
        Verb::Start { node_id: node } => step(format!("{node} claimed"), cx.call(&StartNode { card: card()?, node })?),
        Verb::Report { node_id: node, result, evidence } => step(
            format!("{node} {result}"),
            cx.call(&ReportNode { card: card()?, node, result, evidence: evidence.join(" ") })?,
        ),
        Verb::Retry { node_id: node, reason } => step(
            format!("{node} back to pending"),
            cx.call(&RetryNode { card: card()?, node, reason: reason.unwrap_or_default() })?,
        ),
        Verb::Save { json_file, revision, reason } => {
            let (json, reason) = (read_named(&json_file)?, reason.unwrap_or_default());
            save(cx, full, &SavePlan { card: card()?, json, revision: Some(revision), reason })
        }
        Verb::Brief { text_file } => {
            let text = read_named(&text_file)?;
            let did = format!("brief saved · {}", counted(clean(&text).trim().chars().count(), "character"));
            step(did, cx.call(&SaveBrief { card: card()?, text })?)
        }
        Verb::Finish { note } => {
            let reply = cx.call(&Finish { note: read_named(&note)?, card: card()? })?;
            let (card, files) = (&reply.summary.card, counted(reply.files_touched, "file"));
            let branch = card
                .branch
                .clone()
                .or(card.parent.as_ref().map(Slug::branch))
                .map_or("no branch".into(), |branch| format!("branch {branch}"));
            answer(cx, full, &reply, |text| {
                _ = text.line(format!("{} moved to {} · {files} touched · {branch}", card.slug, card.stage))
            })
        }
    }
}

pub fn save(cx: &Context, full: bool, request: &SavePlan) -> Done {
    let saved = cx.call(request)?;
    answer(cx, full, &saved, |text| add_step(text, &format!("plan saved · {}", counted(saved.nodes, "node")), &saved))
}

fn answer<T: Serialize>(cx: &Context, full: bool, reply: &T, word: impl FnOnce(&mut Text)) -> Done {
    cx.answer(reply, |text| {
        if full { _ = text.line(serde_json::to_string_pretty(reply).unwrap_or_default()) } else { word(text) }
    })
}

/// `ready: a, b`, and the checks that Grid has taken up if there are any.
pub fn what_is_next(ready: &[String], checking: &[String]) -> String {
    let ready = if ready.is_empty() { "none".into() } else { fitted(ready, ", ", IDS_BYTES) };
    let checking = if checking.is_empty() {
        String::new()
    } else {
        format!(" · checking: {}", fitted(checking, ", ", IDS_BYTES))
    };
    format!("ready: {ready}{checking}")
}

fn add_step(text: &mut Text, did: &str, standing: &Standing) {
    text.line(format!("{did} · rev {} · {}", standing.rev, what_is_next(&standing.ready, &standing.checking)));
    standing.advice.iter().for_each(|advice| _ = text.labelled("advice", advice));
}
