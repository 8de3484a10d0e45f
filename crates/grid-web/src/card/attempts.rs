//! The attempts at a card's work, side by side.

use grid_api::{AttemptView, KeepAttempt};
use grid_core::{Slug, Stage, text::counted, verification::RowStatus};
use maud::{Html, html};

use crate::{
    action::post,
    address,
    parts::{Tone, card_link, label, panel, stage_icon},
};

pub(super) fn list(own: &Slug, attempts: &[AttemptView]) -> Html {
    let open = attempts.iter().filter(|attempt| attempt.card.stage != Stage::Close).count();
    let tone = |status| match status {
        RowStatus::Pass => Tone::Good,
        RowStatus::Fail => Tone::Bad,
        RowStatus::Running => Tone::Busy,
        _ => Tone::Off,
    };
    panel(
        "Attempts",
        html! {
            .rows { @for AttemptView { card, agent, files, added, removed, checks } in attempts { .row.inline.attempt {
                span title=(label(card.stage)) { (stage_icon(card.stage)) }
                span.line {
                    (card_link(&card.slug)) " " (agent) @if card.slug == *own { span.muted { " · this card" } }
                    span.note {
                        (counted(*files, "file")) ", +" (added) " −" (removed)
                        @if card.review.findings > 0 { " · " (counted(card.review.findings, "finding")) }
                        @if !card.usage.is_zero() { " · " (card.usage.price_or_tokens()) }
                    }
                }
                @for row in checks { (tone(row.status).pill(format!("{} {}", row.id, row.status))) }
                a.button.small href=(address::tab(&card.slug, "changes")) { "Changes" }
                @if open > 1 && card.stage != Stage::Close {
                    (post(KeepAttempt { card: (&card.slug).into() }).button(&format!("keep-{}", card.number), "button small", "Keep only this"))
                }
            } } }
        },
    )
}
