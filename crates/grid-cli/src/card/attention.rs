//! `grid card attention add`

use grid_api::AddAttention;
use grid_core::review::Severity;

use crate::{context::Context, output::Done, which::Which};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Record something that the owner must inspect, decide or accept
    Add {
        /// critical, important or minor
        severity: Severity,
        /// One plain sentence of at most 100 characters
        headline: String,
        #[command(flatten)]
        which: Which,
        /// What the owner needs to know
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        detail: String,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let Verb::Add { severity, headline, which, detail } = self;
        let added = cx.call(&AddAttention { card: cx.card(which.typed())?, severity, headline, detail })?;
        cx.answer(&added, |text| {
            _ = text.line(format!("{} · needs your eyes · [{severity}] {}", added.card, added.item.headline))
        })
    }
}
