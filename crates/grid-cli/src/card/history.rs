//! `grid card history`

use grid_api::{HistoryEntry, ShowHistory};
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
