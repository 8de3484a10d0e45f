//! `grid card move` and `grid card land`

use grid_api::{CardReply, LandCard, MoveCard};
use grid_core::{CardRef, Override, Refusal, Stage, question::ItemKind};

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
    to(cx, &MoveCard { card: which.card, stage, overrides })
}

pub fn to(cx: &Context, request @ &MoveCard { stage, .. }: &MoveCard) -> Done {
    let reply = cx.call(request)?;
    if stage == Stage::Close {
        require_no_question(&reply)?;
    }
    answer_move(
        cx,
        &reply,
        if stage == Stage::Close && reply.card.awaiting.is_some() {
            "closes once it is merged · now in"
        } else {
            "moved to"
        },
    )
}

/// A delivery that stopped to ask has not done what the verb was run for.
fn require_no_question(CardReply { card, .. }: &CardReply) -> Done {
    let asked = card
        .queue
        .iter()
        .find(|item| matches!(item.kind, ItemKind::Delivery | ItemKind::Deploy) && card.session.is_none());
    asked.map_or(Ok(()), |item| {
        Err(Refusal::decision(format!("{} waits on a question: {}", card.slug, item.text), item.how_to_answer()))
    })
}

pub fn land(cx: &Context, card: CardRef) -> Done {
    let reply = cx.call(&LandCard { card })?;
    require_no_question(&reply)?;
    cx.answer(&reply, |text| match reply.landed.last() {
        _ if let Some(request) = &reply.card.awaiting => {
            _ = text.line(format!("{} is awaiting the merge of {}", reply.card.slug, request.url))
        }
        Some(landed) => {
            _ = text.line(format!("{} landed on {} as {}", reply.card.slug, landed.base, landed.commit.short()))
        }
        None => _ = text.line(format!("{} is already on its base", reply.card.slug)),
    })
}
