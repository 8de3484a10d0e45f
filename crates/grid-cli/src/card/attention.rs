//! `grid card attention add`

use grid_api::AddAttention;
use grid_core::{CardRef, review::Severity};

use crate::{context::Context, output::Done};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Record something that the owner must inspect, decide or accept
    Add {
        /// critical, important or minor
        severity: Severity,
        /// One plain sentence of at most 100 characters
        headline: String,
        /// The card, if this is not its session or worktree
        #[arg(value_name = "REF")]
        card: Option<CardRef>,
        /// What the owner needs to know
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        detail: String,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let Verb::Add { severity, headline, card, detail } = self;
        let added = cx.call(&AddAttention { card: cx.card(card)?, severity, headline, detail })?;
        cx.answer(&added, |text| {
            _ = text.line(format!("{} · needs your eyes · [{severity}] {}", added.card, added.item.headline))
        })
    }
}
