//! `grid card move` and `grid card land`

use grid_api::{LandCard, MoveCard};
use grid_core::{CardRef, Override, Stage};

use super::{OneCard, answer_move};
use crate::{context::Context, output::Done};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: OneCard,
    /// inbox, prepare, doing, review, deliver, verify or close
    stage: Stage,
    /// Pass this gate even if it blocks. Only the owner can, and the history records it
    #[arg(long = "override", value_name = "GATE", requires = "reason")]
    overrides: Vec<String>,
    /// Why the gate is overridden
    #[arg(long, value_name = "TEXT", requires = "overrides", allow_hyphen_values = true)]
    reason: Option<String>,
}

pub fn run(cx: &Context, Args { which, stage, overrides, reason }: Args) -> Done {
    let reason = reason.unwrap_or_default();
    let overrides = overrides.into_iter().map(|gate| Override { gate, reason: reason.clone() }).collect();
    answer_move(cx, &cx.call(&MoveCard { card: which.card, stage, overrides })?, "moved to")
}

pub fn land(cx: &Context, card: CardRef) -> Done {
    let reply = cx.call(&LandCard { card })?;
    cx.answer(&reply, |text| match reply.landed.last() {
        Some(landed) => {
            _ = text.line(format!("{} landed on {} as {}", reply.card.slug, landed.base, landed.commit.short()))
        }
        None => _ = text.line(format!("{} is already on its base", reply.card.slug)),
    })
}
