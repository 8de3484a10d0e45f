//! The Review tab: what was promised against what was done, the findings, and the apps to try.

use grid_api::*;
use grid_core::text::folder_name;
use grid_core::{
    Stage,
    review::{
        Decision, Finding, Point, Round, Severity, Source,
        reading::{Mark, Row},
    },
    text::counted,
};
use maud::{Html, html};

use super::Open;
use crate::{
    Api, Drawn,
    action::post,
    address,
    parts::{Tone, exactly, fold, icon, label, outside_link, panel, panel_with, severity},
    prose::Prose,
};

const FILES_SHOWN: usize = 30;

pub(super) async fn tab(api: &impl Api, open @ Open { view, slug, prose, .. }: Open<'_>) -> Drawn {
    let review = api.serve(ShowReview { card: open.card() }).await?;
    let (rows, held) = (&review.rows, review.plan.iter().filter(|step| step.mark == Mark::Held).count());
    Ok(html! {
        @if !review.changed_since.is_empty() && view.stage == Stage::Review {
            p #changed-since.banner {
                (Tone::Warn.icon())
                span { "Changed since it was handed in: " @for path in review.changed_since.iter().take(10) { (prose.chip(path, None)) " " } }
                a.button.small href=(address::tab(slug, "changes")) { "Read it" }
            }
        }
        @if !review.plan.is_empty() {
            (panel_with("Plan", html! { span.muted { (held) " held, " (review.plan.len() - held) " changed" } }, html! { .rows {
                @for step in &review.plan {
                    @let tone = if step.mark == Mark::Held { Tone::Good } else { Tone::Warn };
                    .row { (tone.icon()) span.line { (prose.plain(&step.title)) @if !step.note.is_empty() { span.note { (prose.plain(&step.note)) } } } (tone.pill(label(step.mark))) }
                }
            } }))
        }
        @if let Some(round) = review.rounds.last() { (findings(open, round, &review)) }
        (panel("Needs your eyes", html! { .rows {
            @for (position, one) in rows.needs_your_eyes.iter().enumerate() {
                (fold(&format!("eyes-{position}"), false, headline(prose, one), prose.markdown(&one.detail)))
            }
            @for (position, note) in rows.notes.iter().enumerate() { (brief(prose, &format!("note-{position}"), severity(Severity::Important), note)) }
            @if rows.needs_your_eyes.is_empty() && rows.notes.is_empty() { .row { (Tone::Good.icon()) span.muted { "Nothing was raised." } } }
        } }))
        @for (heading, symbol, text) in [("Assumptions", severity(Severity::Minor), &rows.assumptions), ("What was done", Tone::Good.icon(), &rows.what_was_done), ("How to test", icon("play"), &rows.how_to_test)] {
            @if !text.is_empty() { (panel(heading, html! { .rows { (brief(prose, &heading.replace(' ', "-"), symbol, text)) } })) }
        }
        (run_panel(api, open).await)
        @if !review.comments.is_empty() {
            (panel("Comments", html! { .rows { @for comment in &review.comments {
                .row { (icon("comment")) span.line { (prose.chip(&comment.path, Some(comment.line))) " " (prose.plain(&comment.text)) } (comment_state(comment)) }
            } } }))
        }
        (journal(open, &review.journal))
        (also_in_the_plan(prose, &rows.also))
    })
}

pub(super) fn comment_state(comment: &Comment) -> Html {
    html! {
        @if comment.is_outdated { (Tone::Off.pill("Line changed")) } @else if comment.is_sent { (Tone::Off.pill("Sent")) } @else { (Tone::Warn.pill("Not sent yet")) }
    }
}

fn headline(prose: Prose, point: &Point) -> Html {
    html! {
        (severity(point.severity))
        span.line { (prose.plain(&point.headline)) @if let Some(file) = &point.file { " " (prose.chip(file, point.line)) } }
    }
}

/// The first line, with the whole on a click if there is more.
fn brief(prose: Prose, id: &str, symbol: Html, text: &str) -> Html {
    let (first, more) =
        (text.lines().next().unwrap_or_default(), text.lines().skip(1).filter(|line| !line.trim().is_empty()).count());
    let first = ["- ", "* "].iter().find_map(|bullet| first.strip_prefix(bullet)).unwrap_or(first);
    let line = html! { (symbol) .line { (prose.markdown(first)) } };
    match more {
        0 => html! { .row { (line) } },
        _ => fold(id, false, html! { (line) span.muted { "+" (more) } }, prose.markdown(text)),
    }
}

fn findings(open @ Open { view, .. }: Open, round: &Round, review: &ReviewPage) -> Html {
    let is_of_earlier_work = view.stage == Stage::Review && !round.covers(&review.handed_in);
    let about = html! {
        span.muted { "Round " (round.number) @if is_of_earlier_work { ", of earlier work" } }
        @if is_of_earlier_work {
            (post(MoveCard { card: open.card(), stage: Stage::Review, overrides: Vec::new() }).button("new-round", "button small", "Review it again"))
        }
    };
    panel_with(
        "Adversarial review",
        about,
        html! { .rows data-list {
            @for one in &round.findings { (finding(open, round, one)) }
            @if round.findings.is_empty() {
                .row { @if round.verdict.is_some() { (Tone::Good.icon()) "The reviewer found nothing." } @else { (Tone::Busy.icon()) "The reviewer has given no verdict yet." } }
            }
        } },
    )
}

fn finding(open @ Open { prose, view, .. }: Open, round: &Round, finding: &Finding) -> Html {
    let (id, is_open) =
        (format!("finding-{}-{}", round.number, finding.number), !round.is_decided && view.stage == Stage::Review);
    let line = html! {
        (headline(prose, &finding.point))
        @if let Some(standing) = finding.standing() { (if finding.binding_proof().is_some() { Tone::Bad } else { Tone::Off }.pill(label(standing))) }
    };
    let rest = html! {
        (prose.markdown(&finding.point.detail))
        @if let Some(proof) = &finding.proof {
            @let result = proof.retest.as_ref().unwrap_or(&proof.first).result.as_ref();
            pre tabindex="0" { "$ " (exactly(&proof.command)) @if let Some(result) = result { "\n" (prose.output(&result.evidence)) } }
            @if let Some(log) = result.and_then(|result| result.log.as_ref()) { .answers { (prose.log(log)) } }
        }
    };
    html! {
        .finding id={ (id) "-row" } data-scope {
            (fold(&id, false, line, rest))
            @if is_open {
                .segments role="group" aria-label={ "Decision on " (finding.point.headline) } {
                    @for decision in Decision::ALL {
                        @let action = post(DecideFinding { card: open.card(), finding: finding.number, decision: *decision });
                        (action.key(&decision.as_str()[..1]).pressed(*decision == finding.decision).button(&format!("{id}-{decision}"), decision.as_str(), decision.as_str().to_uppercase()))
                    }
                }
            } @else { (Tone::Off.pill(finding.decision.as_str().to_uppercase())) }
        }
    }
}

pub(super) async fn run_panel(api: &impl Api, open @ Open { view, prose, .. }: Open<'_>) -> Html {
    if view.worktree.is_none() {
        return html! {};
    }
    let app = |app: &AppView| {
        let (card, name) = (open.card(), Some(app.name.clone()));
        let (running, id) = (app.started.as_ref().filter(|run| run.ended.is_none()), format!("app-{}", app.name));
        html! {
            .row id=(id) {
                span.dot.good[running.is_some()] {}
                span.line { b { (app.name) } " " code { (app.command) } @if let Some(how) = app.started.as_ref().and_then(|run| run.ended.as_ref()) { span.note { "It " (how) } } }
                @if let Some(run) = running { (outside_link(&format!("http://localhost:{}", run.port), format!("localhost:{}", run.port))) }
                @if app.started.is_some() { (prose.log(&app.log)) }
                @if running.is_some() { (post(StopApps { card, name }).button(&format!("{id}-stop"), "button small", "Stop")) }
                @else { (post(StartApps { card, name }).button(&format!("{id}-start"), "button small", html! { (icon("play")) "Start" })) }
            }
        }
    };
    panel(
        "Run",
        html! { .rows {
            @match api.serve(ListApps { card: open.card() }).await {
                Ok(list) if list.apps.is_empty() => .row { span.muted { "The project declares no app. Add " code { "[apps.web]" } " to its grid.toml to try the work from here." } },
                Ok(list) => @for one in &list.apps { (app(one)) },
                Err(refusal) => .row { (crate::refusal::notice(&refusal, None)) },
            }
        } },
    )
}

fn journal(Open { slug, prose, .. }: Open, groups: &[JournalGroup]) -> Html {
    let place = |group: &JournalGroup| match &group.repo {
        Some(repo) if group.on_branch => format!("in {}", folder_name(repo)),
        Some(repo) => format!("in {}, not on the card's branch", repo.display()),
        None => "outside any repository".into(),
    };
    panel_with(
        "Files",
        html! { a #step-through.button.small href=(address::tab(slug, "changes")) { "Step through the diff" (icon("arrow")) } },
        html! { .rows {
            @for (position, group) in groups.iter().enumerate() {
                @let line = html! { @if group.on_branch { (icon("file")) } @else { (Tone::Warn.icon()) } span.line { (counted(group.total, "file")) " written " (place(group)) } };
                (fold(&format!("journal-{position}"), !group.on_branch, line, html! { ul.plain {
                    @for row in group.files.iter().take(FILES_SHOWN) {
                        li { (prose.chip(&row.path.to_string_lossy(), None)) @if row.source == Source::Git { span.muted { " found on the branch by git" } } }
                    }
                    @if group.total > FILES_SHOWN { li.muted { "and " (group.total - FILES_SHOWN) " more" } }
                } }))
            }
            @if groups.is_empty() { .row { span.muted { "No agent of Grid's wrote a file." } } }
        } },
    )
}

pub(super) fn also_in_the_plan(prose: Prose, also: &[Row]) -> Html {
    html! {
        @if !also.is_empty() {
            (panel("Also in the plan", html! { .rows { @for (position, row) in also.iter().enumerate() {
                (fold(&format!("also-{position}"), false, html! { span.line { (exactly(&row.heading)) } }, prose.markdown(&row.text)))
            } } }))
        }
    }
}
