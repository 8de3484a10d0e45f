//! `grid card edit`, `grid card attach`, `grid card rm` and `grid card open`

use std::{env, fs::File, io::Read, path::Path, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use grid_api::{Attach, EditCard, RemoveCard, RewriteCard, ShowCard};
use grid_core::{CardRef, CardType, Refusal, Rung};
use grid_store::IMAGE_CAP_BYTES;

use super::OneCard;
use crate::{context::Context, output::Done};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: OneCard,
    /// At most 60 characters
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// feature, bug, chore, research or masterplan
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<CardType>,
    /// trivial, easy, medium, hard or very-hard
    #[arg(long, value_name = "RUNG")]
    difficulty: Option<Rung>,
    /// All of its blockers, or none
    #[arg(long, value_name = "REF,REF", value_delimiter = ',')]
    blocked_by: Option<Vec<CardRef>>,
    /// Its adapter, or none
    #[arg(long, value_name = "ID")]
    adapter: Option<String>,
}

pub fn run(
    cx: &Context,
    Args { which: OneCard { card }, title, kind, difficulty, mut blocked_by, adapter }: Args,
) -> Done {
    if (&title, kind, difficulty, &blocked_by, &adapter) == (&None, None, None, &None, &None) {
        return Err(Refusal::usage(
            "nothing is to change",
            "pass --title, --type, --difficulty, --blocked-by or --adapter",
        ));
    }
    blocked_by.iter_mut().for_each(|blockers| blockers.retain(|card| !matches!(card.0.trim(), "" | "none")));
    let adapter = adapter.map(|id| if id == "none" { String::new() } else { id });
    let reply = cx.call(&EditCard { card, title, kind, difficulty, blocked_by, adapter })?;
    let card = &reply.card;
    cx.answer(&reply, |text| {
        text.line(format!(
            "{} edited · {} {} · {} · {}",
            card.slug, card.number, card.title, card.kind, card.difficulty
        ));
        if !card.waiting_on.is_empty() {
            text.labelled("waiting", super::list::waiting(card));
        }
    })
}

pub fn attach(cx: &Context, card: CardRef, image: &Path) -> Done {
    let mut bytes = Vec::new();
    let read = File::open(image).and_then(|file| file.take(IMAGE_CAP_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| Refusal::usage(format!("cannot read {}: {error}", image.display()), "name an image file"))?;
    let page = cx.call(&ShowCard { card: card.clone() })?;
    let attached = cx.call(&Attach { base64: BASE64_STANDARD.encode(bytes) })?;
    let body = format!("{}\n\n{}", page.body.trim_end(), attached.markdown).trim_start_matches('\n').into();
    let slug = cx.call(&RewriteCard { card, base: page.body, body })?.card.slug;
    cx.answer(&attached, |text| _ = text.line(format!("{slug} has the image {}", attached.path.display())))
}

pub fn remove(cx: &Context, card: CardRef) -> Done {
    let removed = cx.call(&RemoveCard { card })?;
    cx.answer(&removed, |text| {
        _ = text.line(format!("{} removed · its file is now {}", removed.slug, removed.kept.display()))
    })
}

pub fn open(cx: &Context, card: CardRef) -> Done {
    let page = cx.read(&ShowCard { card })?.reply.summary;
    let slug = &page.card.slug;
    let worktree = page.card.worktree.as_ref().ok_or_else(|| {
        Refusal::contract(format!("{slug} has no worktree"), format!("start it with grid card move {slug} prepare"))
    })?;
    let chosen =
        ["VISUAL", "EDITOR"].iter().find_map(|name| env::var(name).ok().filter(|editor| !editor.trim().is_empty()));
    let found = || ["code", "cursor", "zed"].into_iter().find(|editor| which::which(editor).is_ok()).map(String::from);
    let fix = format!("set VISUAL or EDITOR, or open {} yourself", worktree.display());
    let editor = chosen.or_else(found).ok_or_else(|| Refusal::failure("no editor is set", &fix))?;
    // The variable is a shell command, as it is for git. The path is only its argument.
    let ended = Command::new("/bin/sh")
        .args(["-c", &format!("{editor} \"$1\""), "sh"])
        .arg(worktree)
        .current_dir(worktree)
        .status();
    if !ended.is_ok_and(|status| status.success()) {
        return Err(Refusal::failure(format!("`{editor}` failed"), fix));
    }
    cx.answer(&page, |_| {})
}
