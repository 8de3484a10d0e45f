//! `grid card use`, `prepare`, `validate`, `export` and `close`

use std::path::PathBuf;

use grid_api::{Finish, MoveCard, RewriteCard, ShowNext, TryMove};
use grid_core::{CardRef, Refusal, Stage, text::sealed};
use serde_json::json;

use super::{packet, workflow};
use crate::{
    card::moves,
    context::Context,
    output::{Done, Text},
    parse::captured,
    which::{self, Which},
};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Make this the card that guided verbs mean in this repository
    Use {
        /// Its slug, number or file, or none
        #[arg(value_name = "REF")]
        card: CardRef,
    },
    /// Start a card if it is in Inbox, and build its context pack
    Prepare(Which),
    /// Check a card's file, and try its next gates without moving it
    Validate(Which),
    /// Write a card as a packet folder
    Export {
        #[command(flatten)]
        which: Which,
        /// A folder that is new or empty [default: the card's slug]
        #[arg(long = "out", value_name = "FOLDER")]
        to: Option<PathBuf>,
    },
    /// Move a card to Close, through the gates
    Close {
        #[command(flatten)]
        which: Which,
        /// Hand a small fix in first, with the summary as its whole note
        #[arg(long, requires = "summary")]
        quick: bool,
        /// What was done
        #[arg(long, value_name = "TEXT", requires = "quick", allow_hyphen_values = true)]
        summary: Option<String>,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Use { card } => which::start_using(cx, card),
            Verb::Prepare(which) => prepare(cx, &which),
            Verb::Validate(which) => validate(cx, &which),
            Verb::Export { which, to } => packet::export(cx, &which.page(cx)?, to),
            Verb::Close { which, summary, .. } => {
                summary.map_or(Ok(()), |summary| summarise(cx, &which, summary.trim()))?;
                moves::to(cx, &MoveCard { card: which.card(cx)?, stage: Stage::Close, overrides: Vec::new() })
            }
        }
    }
}

fn prepare(cx: &Context, which: &Which) -> Done {
    let view = which.page(cx)?.summary.card;
    let card = CardRef::from(&view.slug);
    if view.stage == Stage::Inbox {
        cx.call(&MoveCard { card: card.clone(), stage: Stage::Prepare, overrides: Vec::new() })?;
    }
    let (context, next) =
        (captured(&cx.places, &["grid", "context", "build", &card.0])?, cx.call(&ShowNext { card })?.next);
    cx.answer(&json!({ "context": context, "next": next }), |text| workflow::word(&next, text.line(context.trim_end())))
}

fn validate(cx: &Context, which: &Which) -> Done {
    let page = which.page(cx)?;
    if let Some(problem) = page.problem {
        return Err(Refusal::contract(
            format!("{} cannot be read: {}", problem.path.display(), problem.message),
            "correct the file",
        ));
    }
    let tried = cx.call(&TryMove { card: (&page.summary.card.slug).into() })?;
    let word = |text: &mut Text| {
        workflow::word_trial(&tried, text);
        if page.body.trim().is_empty() {
            text.labelled("advice", "it has no body, so only its title says what is wanted");
        }
    };
    cx.output.conclude(&tried, word, tried.refusal.clone())
}

fn summarise(cx: &Context, which: &Which, summary: &str) -> Done {
    if summary.is_empty() {
        return Err(Refusal::usage("the summary is empty", "say what was done"));
    }
    let page = which.page(cx)?;
    let (card, quoted) = (CardRef::from(&page.summary.card.slug), format!("> {}", summary.replace('\n', "\n> ")));
    match page.summary.card.stage {
        Stage::Doing => {
            let note = format!(
                "## Needs your eyes\nnone\n## Assumptions\nnone\n## What changed\n{quoted}\n## How to test\nA quick close gives no steps.\n"
            );
            cx.call(&Finish { card, note }).map(drop)
        }
        _ if page.body.contains(&quoted) => Ok(()),
        _ => cx
            .call(&RewriteCard {
                card,
                body: format!("{}## Summary\n\n{quoted}\n", sealed(&page.body)),
                base: page.body,
            })
            .map(drop),
    }
}
