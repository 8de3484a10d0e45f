//! The Delivery tab: Deliver's steps, how the repository stands, Verify's rows, and the receipt.

use grid_api::*;
use grid_core::text::folder_name;
use grid_core::{
    Stage, Step,
    delivery::{StepStatus, StepView},
    text::counted,
    verification::{Row, RowKind, RowStatus},
};
use maud::{Html, html};

use super::{Open, plan, review};
use crate::{
    Api, Drawn,
    action::post,
    parts::{Tone, fact, fold, icon, is_web_address, label, outside_link, panel, panel_with, time},
};

pub(super) async fn tab(api: &impl Api, open @ Open { page, view, prose, .. }: Open<'_>) -> Drawn {
    let delivery = api.serve(ShowDelivery { card: open.card() }).await?;
    let rows = api.serve(ListRows { card: open.card() }).await?;
    let (receipts, mut also) = (
        api.serve(ListReceipts { card: open.card() }).await,
        api.serve(ShowSections { card: open.card() }).await?.also,
    );
    let account =
        also.iter().rposition(|row| row.heading.eq_ignore_ascii_case("Verification")).map(|at| also.remove(at));
    let has_work = view.branch.is_some() || !page.summary.landed.is_empty();
    let has_several = delivery.branches.len().max(page.summary.landed.len()) > 1;
    let steps = panel(
        "Deliver",
        html! { .rows {
            @if has_work { @for one in &delivery.steps { (step(open, one, has_several)) } }
        @else { .row { span.muted { "The card has no branch, so there is nothing to deliver." } } }
            @for log in &delivery.logs { .row { (icon("file")) span.line { "Output of " code { (log.name) } } (prose.log(&log.log)) } }
        } },
    );
    let again = html! {
        @if view.stage == Stage::Verify && view.session.is_some() { (post(VerifyAgain { card: open.card() }).button("rerun-all", "button small", html! { (icon("again")) "Re-run all" })) }
    };
    let verify = html! {
        @if view.stage == Stage::Verify || !rows.rows.is_empty() || account.is_some() {
            (panel_with("Verify", again, html! {
                .rows {
                    @for kind in RowKind::ALL { @for one in rows.rows.iter().filter(|row| row.kind == *kind) { (row(open, one)) } }
                    @if rows.rows.is_empty() { .row { span.muted { "Nothing has been recorded." } } }
                    @if let Some(account) = &account { (fold("verification", false, html! { (icon("comment")) span.line { "What the verifier saw" } }, prose.markdown(&account.text))) }
                }
                @if !rows.has_browser && rows.rows.iter().any(|row| row.kind == RowKind::Browser) {
                    p.aside { "Claude in Chrome is not paired on this machine, so an agent's browser row counts as skipped." }
                }
            }))
        }
    };
    Ok(html! {
        @if view.stage == Stage::Verify { (verify) (review::run_panel(api, open).await) (steps) } @else { (steps) (verify) }
        @if !delivery.branches.is_empty() { (panel("Repository", html! { .rows data-every="10" { @for one in &delivery.branches { (branch(one)) } } })) }
        @match receipts {
            Ok(list) if list.receipts.is_empty() => {}
            Ok(list) => (panel("Receipt", html! { @for one in &list.receipts { (receipt(one)) } })),
            Err(refusal) => (panel("Receipt", crate::refusal::notice(&refusal, None))),
        }
        (review::also_in_the_plan(prose, &also))
    })
}

fn step(Open { view, prose, .. }: Open, step: &StepView, names_repo: bool) -> Html {
    let tone = match step.status {
        StepStatus::Done => Tone::Good,
        StepStatus::Running => Tone::Busy,
        StepStatus::Waiting => Tone::Waiting,
        StepStatus::Failed => Tone::Bad,
        StepStatus::Overridden => Tone::Warn,
        StepStatus::Skipped => Tone::Off,
    };
    let name = match step.step {
        Step::Ci => "CI".into(),
        Step::Request => "Pull or merge request".into(),
        other => label(other),
    };
    let log = view.hold.as_ref().and_then(|hold| hold.log()).filter(|_| step.status == StepStatus::Failed);
    html! {
        .row.step.muted[tone == Tone::Off] data-step=(step.step) {
            (tone.icon())
            span.line {
                (name) @if let Some(repo) = step.repo.as_ref().filter(|_| names_repo) { " · " (folder_name(repo)) } " "
                @if is_web_address(&step.detail) { (outside_link(&step.detail, &step.detail)) }
                @else if step.status != StepStatus::Failed && !step.detail.is_empty() { code { (step.detail) } }
            }
            @if let Some(log) = log { (prose.log(log)) }
            span.muted { (step.status) }
        }
    }
}

fn branch(branch: &BranchView) -> Html {
    html! {
        .row { (icon("branch")) span.line { code { (branch.branch) } " → " code { (branch.base) } } span.muted { (folder_name(&branch.repo)) " · " (branch.mode) } }
        dl.figures {
            (fact("Commits", branch.ahead.to_string()))
            (fact("Behind the base", branch.behind.to_string()))
            (fact("Upstream", branch.of_upstream.map_or("Not pushed".into(), |(ahead, behind)| format!("{ahead} ahead, {behind} behind"))))
            (fact("Uncommitted", counted(branch.uncommitted, "file")))
        }
    }
}

fn row(open @ Open { view, prose, .. }: Open, row: &Row) -> Html {
    let tone = plan::tone(row.status.into());
    let id = format!("row-{}", row.id);
    let line = html! {
        (tone.icon()) span.caps.row-kind { (label(row.kind)) }
        span.line { (row.id) @if row.status == RowStatus::Todo { span.note { (prose.plain(&row.evidence)) } } } span.muted { (row.status) }
    };
    let rest = html! { pre tabindex="0" { (prose.output(&row.evidence)) } @if let Some(log) = &row.log { .answers { (prose.log(log)) } } };
    let report = |status, evidence: &str| {
        post(ReportRow { card: open.card(), id: row.id.clone(), status, evidence: evidence.into(), kind: None })
    };
    html! {
        .finding id={ (id) "-row" } {
            (fold(&id, row.status == RowStatus::Fail, line, rest))
            @if view.stage == Stage::Verify {
                @match (row.kind, row.status) {
                    (_, RowStatus::Running) => {}
                    (RowKind::Unit, _) => (post(RunRow { card: open.card(), id: row.id.clone() }).button(&format!("{id}-run"), "button small", "Run again")),
                    (_, RowStatus::Pass) => {}
                    _ => (report(RowStatus::Pass, "ticked by hand").button(&format!("{id}-tick"), "button small", html! { (icon("tick")) "Tick" })),
                }
            }
        }
    }
}

fn receipt(ReceiptView { landed, statement, fault }: &ReceiptView) -> Html {
    html! {
        .rows {
            .row {
                (if statement.is_some() { Tone::Good } else { Tone::Bad }.icon())
                span.line { code { (landed.commit.short()) } " on " code { (landed.base) } }
                span.muted { (fault.as_deref().unwrap_or("signature holds")) }
            }
            @if let Some(receipt) = statement.as_ref().map(|statement| &statement.predicate) {
                dl.receipt {
                    (fact("Approved", html! {
                        code { (receipt.approved_commit.short()) }
                        @if let Some(by) = &receipt.approved_by { " by the " (by) } @if let Some(at) = receipt.approved_at { ", " (time(at)) }
                    }))
                    (fact("Checks", html! { @for check in &receipt.checks { (Tone::Good.pill(&check.name)) } @if receipt.checks.is_empty() { "None" } }))
                    (fact("Gates", html! { @for gate in &receipt.gates { (Tone::Off.pill(format!("{} · {}", gate.gate, gate.verdict))) } }))
                    @for one in &receipt.overrides { (fact("Override", html! { (Tone::Warn.pill(&one.of)) (one.reason) })) }
                    @if let Some(forge) = &receipt.forge {
                        (fact("Merged by", html! { (outside_link(&forge.request, "the forge")) @if !forge.tree_was_checked { ", to a tree that Grid did not check" } }))
                    }
                }
            }
        }
    }
}
