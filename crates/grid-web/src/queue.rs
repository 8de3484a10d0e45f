//! The Queue, and one item of it wherever that is shown.

use grid_api::{AnswerItem, ListQueue, ShowCard};
use grid_core::{
    Refusal, Slug,
    question::{APPROVE, Item, ItemKind},
};
use maud::{Markup, html};

use crate::{
    Api, Drawn, Page,
    action::{hint, post},
    address::{self, Params},
    parts::{Tone, empty, icon, label},
    prose::Prose,
    refusal,
};

const ITEMS_AT_FIRST: u32 = 50;

pub async fn page(api: &impl Api, params: &Params) -> Drawn<Page> {
    let (items, limit) =
        (api.serve(ListQueue { project: params.project.clone() }).await?.items, params.limit.unwrap_or(ITEMS_AT_FIRST));
    let mut rows = Vec::new();
    for one in items.iter().take(limit as usize) {
        let context = match one.kind {
            ItemKind::Held | ItemKind::Plan => Some(api.serve(ShowCard { card: (&one.card).into() }).await?),
            _ => None,
        };
        let plan = html! {
            @if let Some(page) = context.as_ref().filter(|page| one.kind == ItemKind::Plan && !page.nodes.is_empty()) {
                ol.steps-ahead {
                    @for node in page.nodes.iter().take(12) { li { (node.title) @if let Some(command) = &node.command { " " code { (crate::parts::exactly(command)) } } } }
                    @if page.nodes.len() > 12 { li.muted { "and " (page.nodes.len() - 12) " more" } }
                }
            }
        };
        rows.push(item(one, context.as_ref().and_then(|page| page.summary.card.hold.as_ref()), Some(plan)));
    }
    let content = html! {
        #queue.scroll { .sheet {
            header.sheet-head {
                h1 { "Queue" } span.muted { "What waits on you, the most urgent first" } .spacer {}
                button #notify.button type="button" data-ask-to-notify { (icon("bell")) "Notify me" }
            }
            @if items.is_empty() { (empty("good", "Nothing waits on you", "Questions, permissions, plans and finished work arrive here.")) }
            #items.items data-list data-takes-focus { @for row in rows { (row) } }
            @if items.len() > limit as usize {
                button #more.button.more type="button" data-set={ "limit=" (limit.saturating_mul(4)) } { "Show more of the " (items.len()) }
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

/// With `in_queue`, which is more to read before answering, it also names its card.
pub fn item(item: &Item, hold: Option<&Refusal>, in_queue: Option<Markup>) -> Markup {
    let (prose, id) = (Prose(&item.card), format!("item-{}", item.id));
    let answer = |answer: &str| post(AnswerItem { id: item.id.clone(), answer: answer.into() });
    let (first, rest) = item.text.split_once('\n').unwrap_or((&item.text, ""));
    let (tone, hold) = if item.kind == ItemKind::Held { (Tone::Bad, hold) } else { (Tone::Warn, None) };
    html! {
        article.item id=(id) data-item data-scope tabindex="0" aria-label={ (kind_label(item.kind)) ": " (item.title) } {
            header {
                (tone.pill(kind_label(item.kind)))
                @if in_queue.is_some() {
                    a href=(where_to_read(item.kind, &item.card)) data-key="Enter" { span.number { (item.card.number) } " " span dir="auto" { (item.title) } }
                    .spacer {} span.muted { (item.card.project) }
                }
            }
            @if let Some(hold) = hold { (refusal::words(hold, Some(&item.card))) }
            @else if item.kind == ItemKind::Question { (prose.markdown(&item.text)) }
            @else {
                p { (prose.plain(first)) }
                // What is allowed must be read exactly, so no path in it is shortened to a chip.
                @if !rest.is_empty() { pre tabindex="0" { (crate::parts::exactly(rest)) } }
            }
            @if let Some(more) = &in_queue { (more) }
            .answers {
                @if item.kind == ItemKind::Review { a.button.primary href=(address::card(&item.card)) { "Read the work" (hint("↵")) } }
                @for (option, number) in item.options.iter().zip(1..) {
                    @let action = if number < 10 { answer(option).key(number) } else { answer(option) };
                    @let class = if item.kind == ItemKind::Plan && option == APPROVE { "button primary" } else { "button" };
                    (action.button(&format!("{id}-{number}"), class, option_label(item.kind, option)))
                }
                @if let Some(log) = hold.and_then(Refusal::log) { (prose.log(log)) }
                @if item.takes_text {
                    (answer("").form(&format!("{id}-reply"), "inline", html! {
                        input name="answer" required autocomplete="off" aria-label="Your answer" data-key="r"
                            placeholder=(if item.kind == ItemKind::Plan { "Ask for a different plan…" } else { "Write an answer…" });
                        button.button { "Send" }
                    }))
                }
            }
        }
    }
}
