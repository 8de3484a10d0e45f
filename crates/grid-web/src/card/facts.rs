//! The facts beside a card.

use grid_api::SyncCard;
use grid_core::{Slug, Stage};
use maud::{Html, html};

use super::Open;
use crate::{
    action::{hint, opens, post},
    address::{self, Params},
    parts::{agent, card_link, fact, label, outside_link, stage_icon},
};

pub(super) fn list(open @ Open { page, view, slug, .. }: Open) -> Html {
    let cards = |name: &str, cards: &[Slug]| html! { @if !cards.is_empty() { (fact(name, html! { @for card in cards { (card_link(card)) } })) } };
    html! {
        aside #facts.facts aria-label="Details" {
            dl {
                (fact("Stage", html! { button #move.button.small type="button" data-dialog="#palette" data-typed="move " { (stage_icon(view.stage)) (label(view.stage)) (hint("m")) } }))
                (fact("Project", html! { a.ref href=(Params::of_project(Some(&view.project)).at("/")) { (view.project) } }))
                (fact("Type", html! { (label(view.kind)) }))
                (fact("Difficulty", html! { span.rung data-rung=(view.difficulty) {} (label(view.difficulty)) }))
                @if let Some(session) = &view.session { (fact("Agent", agent(session))) }
                @if let Some(place) = view.session.as_ref().and_then(|session| session.place.as_ref()) { (fact("Runs on", html! { (place) })) }
                @if !view.usage.is_zero() { (fact("Cost", html! { span title=(view.usage) { (view.usage.price_or_tokens()) } })) }
                @if let Some(branch) = &view.branch { (fact("Branch", html! { code { (branch) } })) }
                @if let Some(base) = &page.base { (fact("Base", html! { code { (base) } })) }
                @if let Some(request) = &view.awaiting { (fact("Request", outside_link(&request.url, format!("#{}", request.number)))) }
                (cards("Part of", view.parent.as_slice()))
                (cards("Blocked by", &view.waiting_on))
                (cards("Conflicts", &view.conflicts_with))
                @if !page.subcards.is_empty() {
                    (fact("Subcards", html! { @for link in &page.subcards { span.agent title=(label(link.stage)) { (stage_icon(link.stage)) (card_link(&link.slug)) } } }))
                }
                @for worktree in &page.worktrees { (fact("Worktree", html! { code.path title=(worktree.display()) { bdi { (worktree.display()) } } })) }
            }
            .fact-actions {
                (opens(&address::dialog("details", slug), "button small", "Edit details", None))
                @if view.branch.is_some() && view.worktree.is_some() { (post(SyncCard { card: open.card() }).button("sync", "button small", "Merge base in")) }
                @if view.branch.is_none() { (opens(&address::dialog("remove", slug), "button small", "Remove", None)) }
                @else if !matches!(view.stage, Stage::Review | Stage::Close) { (opens(&address::dialog("reject", slug), "button small", "Discard", None)) }
            }
        }
    }
}
