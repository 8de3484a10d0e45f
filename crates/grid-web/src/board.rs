//! The seven columns.

use grid_api::{CardView, Column, Columns, Init, ShowBoard, WriteDemo};
use grid_core::{CardType, Rung, Slug, Stage, question::ItemKind, search::Query};
use maud::{Html, html};

use crate::{
    Api, Drawn, Page,
    action::{hint, post},
    address::{self, Params},
    parts::{Tone, agent, icon, label, options, stage_icon},
    queue::kind_label,
};

/// About a screenful, so that a large board opens as fast as a small one.
const CARDS_AT_FIRST: u32 = 12;
const MOST_CARDS: u32 = 1000;

pub async fn page(api: &impl Api, params: &Params) -> Drawn<Page> {
    let limit = params.limit.unwrap_or(CARDS_AT_FIRST).min(MOST_CARDS);
    let asked = ShowBoard {
        project: params.project.clone(),
        text: params.q.clone().filter(|text| Query::new(text).is_ok()),
        kind: params.kind,
        difficulty: params.difficulty,
        needs_me: params.mine == Some(true),
        stage: None,
        limit: Some(limit),
    };
    let is_filtered = asked.project.is_some()
        || asked.text.is_some()
        || asked.kind.is_some()
        || asked.difficulty.is_some()
        || asked.needs_me;
    let mut board = api.serve(asked).await?;
    // Where every open card is shown, they keep their places while agents write to them.
    for column in board.columns.iter_mut().filter(|column| column.stage != Stage::Close && column.total <= limit) {
        column.cards.sort_by_key(|card| std::cmp::Reverse(card.number));
    }
    let total: u32 = board.columns.iter().map(|column| column.total).sum();
    let content = html! {
        h1.hidden { "Board" }
        @if total > 0 || is_filtered { (filters(&board, params, is_filtered, total)) }
        @for problem in &board.problems {
            p.banner { (Tone::Warn.icon()) span { code { (problem.path.display()) } " cannot be read as a card: " (problem.message) } }
        }
        @if total == 0 && !is_filtered { (first_step(&board)) }
        #columns.columns { @for one in &board.columns { (column(one, limit, board.projects.len() > 1 && params.project.is_none())) } }
    };
    Ok(Page::new("Board", "board", content))
}

fn filters(board: &Columns, params: &Params, is_filtered: bool, total: u32) -> Html {
    html! {
        form #filters.toolbar data-filter role="search" {
            label.search { (icon("search")) input #filter-text type="search" name="q" value=[&params.q] placeholder="Filter cards" aria-label="Filter cards" autocomplete="off" data-key="/"; (hint("/")) }
            select #filter-project name="project" aria-label="Project" {
                option value="" { "All projects" }
                @for name in &board.projects { option value=(name) selected[params.project.as_ref() == Some(name)] { (name) } }
            }
            select #filter-type name="type" aria-label="Type" { option value="" { "Any type" } (options(CardType::ALL, params.kind.as_ref())) }
            select #filter-difficulty name="difficulty" aria-label="Difficulty" { option value="" { "Any difficulty" } (options(Rung::ALL, params.difficulty.as_ref())) }
            label.toggle { input #filter-mine type="checkbox" name="mine" value="true" checked[params.mine == Some(true)]; "Needs me" }
            @if is_filtered { a.button.quiet href="/" { "Clear" } }
            .spacer {}
            span.muted { (grid_core::text::counted(total as usize, "card")) }
        }
    }
}

fn first_step(board: &Columns) -> Html {
    html! {
        section #first-step.first-step {
            @if board.projects.is_empty() {
                h2 { "Start with a repository" }
                p { "Agents work in worktrees of a git repository. Give its path, or run " code { "grid init" } " inside it." }
                (add_project())
                p.muted { "Only looking? " (post(WriteDemo { force: false }).button("write-demo", "link", "Load a demo board")) }
            } @else {
                h2 { "File your first card" }
                p { "Say what you want done, then drag the card to Prepare for a plan. Nothing lands until you have approved it." }
                button.button.primary type="button" data-dialog="#capture" { "Write a card" (hint("c")) }
            }
        }
    }
}

pub fn add_project() -> Html {
    let fields = html! {
        input name="path" required placeholder="/path/to/your/repository" aria-label="Path of the repository" autocomplete="off" spellcheck="false";
        button.button.primary { "Add project" }
    };
    post(Init { path: "/".into(), name: None, join: false }).form("add-project", "inline", fields)
}

fn column(Column { stage, total, cards }: &Column, limit: u32, names_project: bool) -> Html {
    html! {
        section.column id={ "column-" (stage) } data-stage=(stage) aria-label=(label(stage)) {
            h2 { (stage_icon(*stage)) (label(stage)) span.count { (total) } }
            .tiles id={ "tiles-" (stage) } data-list {
                @for (position, card) in cards.iter().enumerate() { (tile(card, position == 0, names_project)) }
                @if *total > limit && limit < MOST_CARDS {
                    button.button.quiet.more id={ "more-" (stage) } type="button" data-item data-set={ "limit=" ((limit * 4).max(CARDS_AT_FIRST)) } data-on-scroll {
                        "Show more"
                    }
                } @else if *total > limit {
                    p.muted.more { (total - limit) " more. Filter to find them." }
                }
            }
        }
    }
}

fn numbers(cards: &[Slug]) -> String {
    Vec::from_iter(cards.iter().map(|card| card.number.to_string())).join(", ")
}

fn tile(card: &CardView, is_first: bool, names_project: bool) -> Html {
    html! {
        a.tile id={ "card-" (card.number) } href=(address::card(&card.slug)) data-card=(card.slug) data-item tabindex=[(!is_first).then_some("-1")] {
            span.tile-head {
                span.number { (card.number) }
                span.traits { @if names_project { (card.project) " · " } (label(card.kind)) }
                span.rung data-rung=(card.difficulty) role="img" title=(label(card.difficulty)) aria-label=(label(card.difficulty)) {}
            }
            span.title dir="auto" { (card.title) }
            @if let Some(session) = &card.session { (agent(session)) }
            @if !card.waiting_on.is_empty() { span.flag { (icon("blocked")) "Blocked by " (numbers(&card.waiting_on)) } }
            @if !card.conflicts_with.is_empty() { span.flag.warn { (icon("conflict")) "Conflicts with " (numbers(&card.conflicts_with)) } }
            @if let Some(parent) = &card.parent { span.flag { (icon("branch")) "Part of " (parent.number) } }
            @if let Some(request) = &card.awaiting { span.flag { (icon("branch")) "Awaiting merge #" (request.number) } }
            @if let Some(plan) = card.plan {
                span.flag { progress value=(plan.done) max=(plan.nodes) aria-label="Plan" {} span { (plan.done) "/" (plan.nodes) } }
            }
            @if !card.queue.is_empty() || !card.usage.is_zero() {
                span.tile-foot {
                    @if let Some(item) = card.queue.first() {
                        (if item.kind == ItemKind::Held { Tone::Bad } else { Tone::Warn }.pill(kind_label(item.kind)))
                    }
                    @if !card.usage.is_zero() { span.cost { (card.usage.price_or_tokens()) } }
                }
            }
        }
    }
}
