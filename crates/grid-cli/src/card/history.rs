//! `grid card history` and `grid card versions`

use grid_api::{HistoryEntry, ListVersions, ShowHistory, Version};
use grid_core::CardRef;

use crate::{
    context::Context,
    output::{DIM, Done, PLAIN, timestamp},
};

pub fn run(cx: &Context, card: CardRef) -> Done {
    let history = cx.read(&ShowHistory { card })?;
    let row = |entry: &HistoryEntry| {
        [(DIM, timestamp(entry.at)), (PLAIN, entry.actor.to_string()), (PLAIN, entry.summary.replace('\n', "\n    "))]
    };
    cx.answer(&history, |text| _ = text.table(&history.reply.events.iter().map(row).collect::<Vec<_>>()))
}

pub fn versions(cx: &Context, card: CardRef, id: Option<i64>) -> Done {
    let list = cx.read(&ListVersions { card, id })?;
    let row = |Version { id, at, bytes }: &Version| {
        [(PLAIN, id.to_string()), (DIM, at.map(timestamp).unwrap_or_default()), (PLAIN, format!("{bytes} bytes"))]
    };
    cx.answer(&list, |out| match &list.reply.text {
        Some(text) => text.split_inclusive('\n').for_each(|line| _ = out.add_keeping_crlf(PLAIN, line)),
        None => _ = out.table(&list.reply.versions.iter().map(row).collect::<Vec<_>>()),
    })
}
