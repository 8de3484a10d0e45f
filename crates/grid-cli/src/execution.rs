//! `grid execution …`

use std::path::PathBuf;

use grid_api::Finish;
use grid_core::{CardRef, text::counted};

use crate::{
    context::{Context, read_named},
    output::Done,
};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Hand a card in for review, with a note
    Finish {
        /// Markdown with the headings Needs your eyes, Assumptions, What changed and How to test
        #[arg(long, value_name = "FILE")]
        note: PathBuf,
        /// The card, if this is not its session or worktree
        #[arg(long, value_name = "REF")]
        card: Option<CardRef>,
        /// Print the daemon's whole answer
        #[arg(long)]
        full: bool,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let Verb::Finish { note, card, full } = self;
        let reply = cx.call(&Finish { note: read_named(&note)?, card: cx.card(card)? })?;
        let card = &reply.summary.card;
        let branch = card.branch.as_ref().map_or("no branch".into(), |branch| format!("branch {branch}"));
        let line = format!(
            "{} moved to {} · {} touched · {branch}",
            card.slug,
            card.stage,
            counted(reply.files_touched, "file")
        );
        cx.answer(&reply, |text| {
            _ = text.line(if full { serde_json::to_string_pretty(&reply).unwrap_or(line) } else { line })
        })
    }
}
