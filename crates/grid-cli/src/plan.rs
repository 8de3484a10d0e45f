//! `grid plan …`

use std::path::PathBuf;

use grid_api::{ApprovePlan, SavePlan};
use grid_core::{CardRef, plan::Plan};

use crate::{
    card::{OneCard, answer_move},
    context::{Context, read_named},
    execution,
    output::Done,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Approve what the card waits on; in Prepare, that moves it to Doing
    Approve(OneCard),
    /// Save a revision of a card's execution plan
    Save {
        /// The plan, or - for standard input
        json_file: PathBuf,
        /// The revision that this replaces [default: the current one]
        #[arg(long, value_name = "N")]
        revision: Option<u32>,
        /// Why the plan changes. A revision after the first needs one
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: Option<String>,
        /// The card, if this is not its session or worktree
        #[arg(long, value_name = "REF")]
        card: Option<CardRef>,
    },
    /// Print the JSON Schema of a plan's file
    Schema,
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Approve(OneCard { card }) => {
                answer_move(cx, &cx.call(&ApprovePlan { card, revision: None })?, "approved · now in")
            }
            Verb::Save { json_file, revision, reason, card } => {
                let (json, reason) = (read_named(&json_file)?, reason.unwrap_or_default());
                execution::save(cx, false, &SavePlan { card: cx.card(card)?, json, revision, reason })
            }
            Verb::Schema => {
                let schema = Plan::schema();
                cx.answer(&schema, |text| _ = text.line(format!("{:#}", schema.as_value())))
            }
        }
    }
}
