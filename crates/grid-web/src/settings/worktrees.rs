//! Every card's worktree, and the orphans.

use grid_api::{CollectWorktrees, ListWorktrees, RemoveWorktree};
use grid_core::text::{folder_name, size};
use maud::html;

use crate::{
    Api, Drawn,
    action::post,
    parts::{Tone, card_link, icon, label, panel_with, stage_icon},
};

pub async fn list(api: &impl Api) -> Drawn {
    let worktrees = api.serve(ListWorktrees {}).await?.worktrees;
    let aside = html! {
        span.muted { (size(worktrees.iter().map(|one| one.bytes).sum())) }
        @if worktrees.iter().any(|one| one.orphaned) { (post(CollectWorktrees { force: false }).button("collect", "button small", "Remove orphans")) }
    };
    Ok(panel_with(
        "On disk",
        aside,
        html! {
            .rows {
                @for one in &worktrees {
                    .row {
                        @match one.stage { Some(stage) => span title=(label(stage)) { (stage_icon(stage)) }, None => (icon("folder")) }
                        span.line { (card_link(&one.card)) " " @if let Some(branch) = &one.branch { code { (branch) } } span.note { (folder_name(&one.repo)) " · " (one.path.display()) } }
                        span.muted { (size(one.bytes)) }
                        @if one.orphaned { (Tone::Warn.pill("Orphaned")) }
                    @else if one.branch.is_none() { (Tone::Off.pill("On no branch")) }
                        @else { (post(RemoveWorktree { card: (&one.card).into(), force: false }).button(&format!("remove-{}", one.path.display()), "button small", "Remove")) }
                    }
                }
                @if worktrees.is_empty() { .row { span.muted { "No card has a worktree." } } }
            }
            p.aside { "Removing a worktree keeps its branch. One with uncommitted work stays, orphaned or not." }
        },
    ))
}
