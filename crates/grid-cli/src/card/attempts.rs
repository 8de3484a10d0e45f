//! `grid card compare` and `keep`

use grid_api::{AttemptView, CompareAttempts, Comparison, KeepAttempt};
use grid_core::{CardRef, Stage, text::counted};

use crate::{
    context::Context,
    output::{BOLD, Done, PLAIN, Text, stage_style},
};

pub fn compare(cx: &Context, card: CardRef) -> Done {
    let comparison = cx.call(&CompareAttempts { card })?;
    cx.answer(&comparison, |text| {
        word(&comparison, text);
        if comparison.attempts.iter().filter(|attempt| attempt.card.stage != Stage::Close).count() > 1 {
            text.labelled(
                "next",
                "read each with grid card diff <ref>; approving one, or grid card keep <ref>, discards the others",
            );
        }
    })
}

pub fn word(comparison: &Comparison, text: &mut Text) {
    let row = |AttemptView { card, agent, files, added, removed, checks }: &AttemptView| {
        [
            (BOLD, card.slug.to_string()),
            (stage_style(card.stage), card.stage.to_string()),
            (PLAIN, agent.to_string()),
            (PLAIN, format!("{} +{added} -{removed}", counted(*files, "file"))),
            (PLAIN, Vec::from_iter(checks.iter().map(|row| format!("{} {}", row.id, row.status))).join(", ")),
            (PLAIN, if card.review.findings > 0 { counted(card.review.findings, "finding") } else { String::new() }),
            (PLAIN, if card.usage.is_zero() { String::new() } else { card.usage.to_string() }),
        ]
    };
    text.table(&Vec::from_iter(comparison.attempts.iter().map(row)));
}

pub fn keep(cx: &Context, card: CardRef) -> Done {
    super::answer_move(
        cx,
        &cx.call(&KeepAttempt { card })?,
        "kept, and the other attempts are being discarded · it is in",
    )
}
