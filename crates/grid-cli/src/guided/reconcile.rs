//! `grid workflow reconcile`

use grid_api::{ShowCard, ShowNext};
use grid_core::{Code, Stage, guide::Action};
use serde::Serialize;
use serde_json::json;

use crate::{
    context::Context,
    output::Done,
    parse::captured,
    which::{Which, in_use},
};

#[derive(Serialize)]
struct Drift {
    found: String,
    /// None where only a person can mend it.
    commands: Vec<String>,
}

pub fn run(cx: &Context, which: &Which, dry_run: bool) -> Done {
    let mut drifts = Vec::new();
    let mut note = |found: String, commands: &[String]| drifts.push(Drift { found, commands: commands.into() });
    let is_over = |card| match cx.call(&ShowCard { card }) {
        Ok(page) => page.summary.card.stage == Stage::Close,
        Err(refusal) => refusal.code == Code::NotFound,
    };
    let stale = in_use(cx).filter(|card| is_over(card.clone()));
    stale
        .iter()
        .for_each(|card| note(format!("{} is in use, and is closed or gone", card.0), &["grid card use none".into()]));
    if stale.is_none() || which.typed().is_some() {
        let page = which.page(cx)?;
        let (slug, stage) = (&page.summary.card.slug, page.summary.card.stage);
        page.problem
            .iter()
            .for_each(|problem| note(format!("{} cannot be read: {}", problem.path.display(), problem.message), &[]));
        let (next, again) = (cx.call(&ShowNext { card: slug.into() })?.next, format!("grid card move {slug} {stage}"));
        if let Some(gone) = page.worktrees.iter().find(|folder| !folder.is_dir()) {
            let remade = [format!("grid worktree rm {slug}"), again];
            note(
                format!("its worktree {} is gone", gone.display()),
                &remade[..1 + usize::from(stage.role().is_some())],
            );
        } else if next.action == Action::Run && next.command.join(" ") == again {
            note(format!("it is in {stage}, and has no worktree"), &[again]);
        }
    }
    for command in drifts.iter().flat_map(|drift| &drift.commands).filter(|_| !dry_run) {
        captured(&cx.places, &Vec::from_iter(command.split(' ')))?;
    }
    cx.answer(&json!({ "drift": drifts, "dry_run": dry_run }), |text| {
        for Drift { found, commands } in &drifts {
            text.labelled("drift", found);
            commands.iter().for_each(|command| _ = text.labelled(if dry_run { "would run" } else { "ran" }, command));
        }
        if drifts.is_empty() {
            text.line("nothing has drifted");
        }
    })
}
