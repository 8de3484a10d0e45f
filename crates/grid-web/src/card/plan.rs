//! The Plan tab: the plan in words, as a graph, and node by node.

use std::collections::HashSet;

use grid_api::{ExecutionView, RetryNode, ShowExecution, ShowSections};
use grid_core::{
    Stage,
    execution::NodeStatus,
    plan::Node,
    text::{last_block, sections},
};
use maud::{Html, html};

use super::{Open, graph, review};
use crate::{
    Api, Drawn,
    action::post,
    parts::{Tone, empty, exactly, fold, label, panel, panel_with},
};

const ATTENTION: &str = "Requires your attention";

pub(super) fn tone(status: NodeStatus) -> Tone {
    match status {
        NodeStatus::Passed => Tone::Good,
        NodeStatus::Failed => Tone::Bad,
        NodeStatus::Running => Tone::Busy,
        NodeStatus::Pending | NodeStatus::Stale => Tone::Waiting,
        NodeStatus::Skipped => Tone::Off,
    }
}

pub(super) async fn tab(api: &impl Api, open @ Open { page, view, prose, .. }: Open<'_>) -> Drawn {
    let execution = api.serve(ShowExecution { card: open.card(), full: false }).await?;
    let mut also = api.serve(ShowSections { card: open.card() }).await?.also;
    let block = last_block(&page.body, "Plan").map_or("", |block| &page.body[block]);
    let own = sections(block);
    let written = own.first().map_or("", |heading| &block[heading.text.start..]);
    let drawn: HashSet<_> = own.iter().map(|one| (one.heading.as_str(), block[one.text.clone()].trim())).collect();
    also.retain(|row| !drawn.contains(&(&row.heading, &row.text)));
    let attention = also
        .iter()
        .position(|row| row.heading.eq_ignore_ascii_case(ATTENTION) && view.stage < Stage::Review)
        .map(|at| also.remove(at));
    Ok(html! {
        @if let Some(row) = attention { (panel(ATTENTION, prose.markdown(&row.text))) }
        @if !written.trim().is_empty() { (panel("Approach", prose.markdown(written))) }
        @if let Some(plan) = &execution.plan {
            (panel_with("Steps", html! { span.muted { "Revision " (execution.standing.rev) } }, html! {
                (graph::draw(plan, &execution.results))
                .rows data-list { @for (position, node) in plan.nodes.iter().enumerate() { (row(open, &execution, position, node)) } }
            }))
        } @else if written.trim().is_empty() {
            (empty("prepare", "No plan yet", "In Prepare, an agent reads the code and writes one here for you to approve."))
        }
        @if let Some(brief) = &execution.brief { (panel("Handoff", html! { .rows { (fold("handoff", false, html! { span.line { "What the next agent is told" } }, prose.markdown(brief))) } })) }
        (review::also_in_the_plan(prose, &also))
    })
}

fn row(open @ Open { view, prose, .. }: Open, execution: &ExecutionView, position: usize, node: &Node) -> Html {
    let result = execution.results.get(&node.id).cloned().unwrap_or_default();
    let is_ready = view.stage == Stage::Doing && execution.standing.ready.contains(&node.id);
    let line = html! {
        (tone(result.status).icon())
        span.line { (prose.plain(&node.title)) @if let Some(command) = &node.command { " " code { (exactly(command)) } } }
        span.muted { (label(node.kind)) " · " @if is_ready { "ready" } @else { (result.status) } }
    };
    let rest = html! {
        p.muted { code { (node.id) } @if !node.needs.is_empty() { " needs " (node.needs.join(", ")) } }
        @if !result.evidence.is_empty() { pre tabindex="0" { (prose.output(&result.evidence)) } }
        .answers {
            @if let Some(log) = &result.log { (prose.log(log)) }
            @if result.status == NodeStatus::Failed && view.stage == Stage::Doing {
                (post(RetryNode { card: open.card(), node: node.id.clone(), reason: String::new() }).form(&format!("retry-{}-{}", view.number, node.id), "inline", html! {
                    input name="reason" required autocomplete="off" aria-label="Diagnosis" placeholder="Why will another run differ?";
                    button.button { "Retry" }
                }))
            }
        }
    };
    fold(&format!("node-{position}"), result.status == NodeStatus::Failed, line, rest)
}
