//! Which card a guided verb is about, and `grid card use`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use grid_api::{CardPage, ShowBoard, ShowCard};
use grid_core::{CardRef, Detail, Refusal, Stage, text::name_some};
use serde_json::json;

use crate::{
    context::{Context, current_folder},
    knowledge::root,
    output::Done,
};

const CANDIDATES_PER_STAGE: u32 = 10;

#[derive(clap::Args)]
pub struct Which {
    /// The card [default: the session's, this worktree's, or the one in use]
    #[arg(value_name = "REF")]
    named: Option<CardRef>,
    /// The same, as a flag
    #[arg(long, alias = "id", alias = "task-id", value_name = "REF", conflicts_with = "named")]
    card: Option<CardRef>,
}

/// Holds the slug of the card that is in use in this folder.
fn mark(cx: &Context, folder: &Path) -> PathBuf {
    cx.places.home.root.join("in-use").join(grid_system::digest(folder.as_os_str().as_encoded_bytes()).0)
}

fn mark_here(cx: &Context) -> Option<PathBuf> {
    let folder = current_folder().filter(|_| cx.places.home.root.join("in-use").exists())?;
    let top = folder.ancestors().position(|above| above.join(".git").exists()).unwrap_or(usize::MAX - 1);
    folder.ancestors().take(top + 1).map(|above| mark(cx, above)).find(|mark| mark.exists())
}

pub fn in_use(cx: &Context) -> Option<CardRef> {
    fs::read_to_string(mark_here(cx)?).ok().map(CardRef)
}

pub fn active(cx: &Context) -> Option<CardRef> {
    cx.card(None).ok()
}

fn stop_using(cx: &Context) -> Done {
    mark_here(cx).map_or(Ok(()), |mark| fs::remove_file(&mark).map_err(|error| Refusal::file(&mark, error)))
}

pub fn mark_in_use(cx: &Context, card: &grid_core::Slug) -> Done {
    grid_system::write_shared(&mark(cx, &root()), card.to_string())
}

pub fn start_using(cx: &Context, card: CardRef) -> Done {
    if card.0 == "none" {
        return stop_using(cx)
            .and_then(|()| cx.answer(&json!({ "card": null }), |text| _ = text.line("no card is in use")));
    }
    let card = cx.read(&ShowCard { card })?.reply.summary.card;
    mark_in_use(cx, &card.slug)?;
    cx.answer(&json!({ "card": card }), |text| {
        text.line(format!("{} is in use · {} {}", card.slug, card.number, card.title))
            .labelled("next", "grid workflow next");
    })
}

impl Which {
    pub fn typed(&self) -> Option<CardRef> {
        self.named.clone().or(self.card.clone())
    }

    pub fn card(&self, cx: &Context) -> Result<CardRef, Refusal> {
        if let Some(card) = self.typed().or_else(|| active(cx)) {
            return Ok(card);
        }
        let board = ShowBoard { project: cx.project_here(), limit: Some(CANDIDATES_PER_STAGE), ..ShowBoard::default() };
        let open = cx.read(&board)?.reply.columns.into_iter().rev().filter(|column| column.stage != Stage::Close);
        let cards: Vec<_> = open.flat_map(|column| column.cards).collect();
        let described: Vec<_> =
            cards.iter().map(|card| format!("{} ({}, {})", card.slug, card.title, card.stage)).collect();
        let refusal = match &described[..] {
            [] => {
                Refusal::decision("no card is chosen, and none is open", "grid card new \"<title>\", or grid suggest")
            }
            _ => Refusal::decision(
                format!("no card is chosen; it could be {}", name_some(&described)),
                "pass --card <ref>, or grid card use <ref>",
            ),
        };
        Err(refusal.with(Detail::Candidates { candidates: cards.iter().map(|card| card.slug.to_string()).collect() }))
    }

    pub fn page(&self, cx: &Context) -> Result<CardPage, Refusal> {
        Ok(cx.read(&ShowCard { card: self.card(cx)? })?.reply)
    }
}
