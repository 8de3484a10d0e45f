//! `grid onboard`

use std::{path::Path, time::Duration};

use grid_api::{CardView, FileCard, Finish, Init, SearchCards, ShowCard};
use grid_context::docs::{self, Survey};
use grid_core::{CardRef, CardType, Refusal, Runtime, Stage, guard::CANONICAL, matrix::Choice};
use serde_json::json;

use super::docs::write_missing;
use crate::{
    context::{Context, block_on},
    daemon,
    knowledge::root,
    output::Done,
    which,
};

const TITLE: &str = "Draft the canonical docs";
const BODY: &str = "Write docs/canonical/ from what this repository shows, and fill in each TODO.";
const NOTE: &str = "## Needs your eyes\n- [important] These are drafts. Fill in each TODO in the worktree, or send the card back.\n\
    ## Assumptions\nThe README is true.\n## What changed\nDrafts from the README, the tree and the build files.\n## How to test\ngrid docs audit\n";
const MARK: &str = "<!-- grid -->";
const BLOCK: &str = "## Grid\n\n\
    - Run `grid workflow next` before you decide what to do, and `grid prompt show` before you do it.\n\
    - Work on one card at a time, in its worktree. `grid card use <ref>` chooses it.\n\
    - If you are stopped, run `grid workflow explain`, and on drift `grid workflow reconcile`. Approving is the owner's.\n\
    - Find what is known with `grid skills search <words>`. After a compaction, run `grid recover`.\n\
    - Change docs/canonical/ only on a card.\n";

pub fn run(cx: &Context) -> Done {
    daemon::ensure_running(cx)?;
    let root = root();
    let project = cx.call(&Init { path: root.clone(), name: None, join: false })?.project.name;
    let card = docs::in_folder(&root, CANONICAL).is_empty().then(|| draft(cx, &root, project)).transpose()?;
    if let Some(card) = card.as_ref().filter(|_| which::in_use(cx).is_none()) {
        which::mark_in_use(cx, &card.slug)?;
    }
    let named = ["CLAUDE.md", "AGENTS.md"].map(|name| root.join(name));
    let guide = named.iter().find_map(|path| path.canonicalize().ok()).unwrap_or(named[1].clone());
    let own = if guide.exists() {
        grid_system::read_text(&guide).map_err(|error| Refusal::file(&guide, error))?
    } else {
        String::new()
    };
    if !own.contains(MARK) {
        let block = format!(
            "{}{MARK}\n{BLOCK}",
            if own.is_empty() {
                ""
            } else if own.ends_with('\n') {
                "\n"
            } else {
                "\n\n"
            }
        );
        grid_system::write_shared(
            &guide,
            own.clone() + &block.replace('\n', if own.contains("\r\n") { "\r\n" } else { "\n" }),
        )?;
    }
    cx.answer(&json!({ "card": card, "guide": guide }), |text| {
        text.line(format!("{} tells your agent about Grid", guide.display()));
        match &card {
            Some(card) => text
                .line(format!("{} has the drafts", card.slug))
                .labelled("next", format!("grid review step {}", card.slug)),
            None => text.line("the repository has its canonical docs").labelled("next", "grid docs audit"),
        };
    })
}

/// A run that was cut off goes on with the same card.
fn draft(cx: &Context, root: &Path, project: String) -> Result<CardView, Refusal> {
    let earlier =
        cx.call(&SearchCards { text: TITLE.into(), stage: None, project: Some(project.clone()), limit: None })?.cards;
    let file = || {
        // No agent may write in the worktree while the drafts are put there.
        let agents = vec![Choice { runtime: Some(Runtime::Manual), ..Choice::default() }];
        let (title, body, kind, stage) = (TITLE.into(), BODY.into(), Some(CardType::Chore), Some(Stage::Doing));
        cx.call(&FileCard { title, body, project: Some(project), kind, stage, agents, ..FileCard::default() })
            .map(|filed| filed.card)
    };
    let mut card =
        earlier.into_iter().find(|card| card.title == TITLE && card.stage != Stage::Close).map_or_else(file, Ok)?;
    let named = CardRef::from(&card.slug);
    while card.stage == Stage::Doing && card.worktree.is_none() {
        card.hold.map_or(Ok(()), Err)?;
        std::thread::sleep(Duration::from_millis(100));
        card = cx.call(&ShowCard { card: named.clone() })?.summary.card;
    }
    let Some(worktree) = card.worktree.as_ref().filter(|_| card.stage == Stage::Doing) else { return Ok(card) };
    let (files, commands) =
        block_on(async { (grid_git::knowledge::committed(root, ".").await, grid_git::propose(root).await) })?;
    let readme = files
        .iter()
        .find(|name| name.to_lowercase().starts_with("readme"))
        .and_then(|name| grid_system::read_text(&root.join(name)).ok());
    write_missing(worktree, docs::drafts(&Survey { readme: readme.unwrap_or_default(), files, commands: commands? }))?;
    Ok(cx.call(&Finish { card: named, note: NOTE.into() })?.summary.card)
}
