//! The Queue, and one item of it wherever that is shown.

use grid_api::{AnswerItem, Approve, ApprovePlan, CardPage, CardView, ListQueue, ShowCard};
use grid_core::{
    Refusal, Slug,
    question::{APPROVE, Item, ItemKind},
};
use maud::{Html, html};

use crate::{
    Api, Drawn, Page,
    action::{Action, hint, post},
    address::{self, Params},
    parts::{Tone, empty, exactly, icon, label},
    prose::Prose,
    refusal,
};

const ITEMS_AT_FIRST: u32 = 20;
const STEPS_LISTED: usize = 12;

pub async fn page(api: &impl Api, params: &Params) -> Drawn<Page> {
    let grid_api::QueueList { items, agents } = api.serve(ListQueue { project: params.project.clone() }).await?;
    let limit = params.limit.unwrap_or(ITEMS_AT_FIRST);
    let mut rows: Vec<_> = agents.iter().map(crate::network::item).collect();
    for one in items.iter().take(limit as usize) {
        rows.push(item(one, &api.serve(ShowCard { card: (&one.card).into() }).await?, true));
    }
    let content = html! {
        #queue.scroll { .sheet {
            header.sheet-head {
                h1 { "Queue" } span.muted { "What waits on you, the most urgent first" } .spacer {}
                button #notify.button type="button" data-ask-to-notify { (icon("bell")) "Notify me" }
            }
            @if rows.is_empty() { (empty("good", "Nothing waits on you", "Questions, permissions, plans and finished work arrive here.")) }
            #items.items data-list data-takes-focus { @for row in rows { (row) } }
            @if items.len() > limit as usize {
                button #more.button.more type="button" data-item data-set={ "limit=" (limit.saturating_mul(4)) } { "Show more of the " (items.len()) }
            }
        } }
    };
    Ok(Page::new("Queue", "queue", content))
}

pub fn kind_label(kind: ItemKind) -> String {
    match kind {
        ItemKind::Plan => "Plan ready".into(),
        ItemKind::Review => "Needs review".into(),
        other => label(other),
    }
}

fn option_label(kind: ItemKind, option: &str) -> String {
    match (kind, option) {
        (ItemKind::Question, _) => option.into(),
        (ItemKind::Permission | ItemKind::Deploy, "once") => "Allow once".into(),
        (ItemKind::Permission, "card" | "project") => format!("Allow for this {option}"),
        (ItemKind::Delivery, "pr") => "Pull request".into(),
        _ => label(option),
    }
}

fn where_to_read(kind: ItemKind, card: &Slug) -> String {
    match kind {
        ItemKind::Permission | ItemKind::Question | ItemKind::Budget => address::tab(card, "agent"),
        _ => address::card(card),
    }
}

pub fn approve_plan(card: &CardView) -> Action {
    post(ApprovePlan { card: (&card.slug).into(), revision: Some(card.plan.map_or(0, |plan| plan.rev)) })
}

/// Approving a plan lets its commands run unasked, so none of those is ever left out.
fn steps_ahead(page: &CardPage) -> Html {
    let listed: Vec<_> =
        page.nodes.iter().zip(1..).filter(|(node, number)| *number <= STEPS_LISTED || node.command.is_some()).collect();
    html! {
        ol.steps-ahead {
            @for (node, number) in &listed { li value=(number) { (exactly(&node.title)) @if let Some(command) = &node.command { " " code { (exactly(command)) } } } }
        }
        @if listed.len() < page.nodes.len() { p.muted { "And " (page.nodes.len() - listed.len()) " more tasks." } }
    }
}

/// An approval names what it covers. That of work has no digit, so one press too many in the Queue lands nothing.
fn answering(item: &Item, page: &CardPage, option: &str, number: u32) -> Action {
    let action = match (item.kind, option) {
        (ItemKind::Review, APPROVE) => {
            let shown = Vec::from_iter(page.handed_in.iter().map(|snapshot| snapshot.commit.clone()));
            return post(Approve { card: (&item.card).into(), shown: Some(shown).filter(|shown| !shown.is_empty()) })
                .key("A");
        }
        (ItemKind::Plan, APPROVE) => approve_plan(&page.summary.card),
        _ => post(AnswerItem { id: item.id.clone(), answer: option.into() }),
    };
    if number < 10 { action.key(number) } else { action }
}

pub fn item(item: &Item, page: &CardPage, names_card: bool) -> Html {
    let (prose, id) = (Prose(&item.card), format!("item-{}", item.id));
    let (first, rest) = item.text.split_once('\n').unwrap_or((&item.text, ""));
    let (tone, hold) =
        if item.kind == ItemKind::Held { (Tone::Bad, page.summary.card.hold.as_ref()) } else { (Tone::Warn, None) };
    html! {
        article.item id=(id) data-item data-scope tabindex="0" aria-label={ (kind_label(item.kind)) ": " (item.title) } {
            header {
                (tone.pill(kind_label(item.kind)))
                @if names_card {
                    a href=(where_to_read(item.kind, &item.card)) data-key="Enter" { span.number { (item.card.number) } " " span dir="auto" { (item.title) } }
                    .spacer {} span.muted { (item.card.project) }
                }
            }
            @if let Some(hold) = hold { (refusal::words(hold, Some(&item.card))) }
            @else if item.kind == ItemKind::Question { (prose.markdown(&item.text)) }
            @else {
                p { (prose.plain(first)) }
                // What is allowed must be read exactly, so no path in it is shortened to a chip.
                @if !rest.is_empty() { pre tabindex="0" { (exactly(rest)) } }
            }
            @if item.kind == ItemKind::Plan && !page.nodes.is_empty() { (steps_ahead(page)) }
            .answers {
                @if item.kind == ItemKind::Review { a.button.primary href=(address::card(&item.card)) { "Read the work" (hint("↵")) } }
                @for (option, number) in item.options.iter().zip(1..) {
                    @let class = if item.kind == ItemKind::Plan && option == APPROVE { "button primary" } else { "button" };
                    (answering(item, page, option, number).button(&format!("{id}-{number}"), class, option_label(item.kind, option)))
                }
                @if let Some(log) = hold.and_then(Refusal::log) { (prose.log(log)) }
                @if item.takes_text {
                    (post(AnswerItem { id: item.id.clone(), answer: String::new() }).form(&format!("{id}-reply"), "inline", html! {
                        input name="answer" required autocomplete="off" aria-label="Your answer" data-key="r"
                            placeholder=(if item.kind == ItemKind::Plan { "Ask for a different plan…" } else { "Write an answer…" });
                        button.button { "Send" }
                    }))
                }
            }
        }
    }
}
