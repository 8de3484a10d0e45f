//! A card's page: its heading, tabs, facts and footer, around the tab that is open.

mod agent;
mod attempts;
mod body;
mod changes;
mod code;
mod delivery;
mod diff;
mod facts;
mod footer;
mod graph;
mod history;
mod patch;
mod plan;
mod review;
pub mod stream;

use grid_api::{CardPage, CardView, CompareAttempts, ShowCard};
use grid_core::{CardRef, ObjectId, Slug, Stage, question::ItemKind};
use maud::{Html, html};

use crate::{
    Api, Drawn, Page,
    address::{self, Params},
    no_such_page,
    parts::{Tone, icon, label, stage_icon},
    prose::Prose,
    queue, refusal,
};

const TABS: [&str; 8] = ["card", "plan", "agent", "review", "changes", "delivery", "code", "history"];

/// What each tab is drawn from.
#[derive(Clone, Copy)]
struct Open<'a> {
    page: &'a CardPage,
    view: &'a CardView,
    slug: &'a Slug,
    prose: Prose<'a>,
    params: &'a Params,
}

impl Open<'_> {
    fn card(self) -> CardRef {
        self.slug.into()
    }
}

fn usual_tab(page: &CardPage) -> &'static str {
    let view = &page.summary.card;
    match view.stage {
        Stage::Prepare | Stage::Doing if view.plan.is_some() => "plan",
        Stage::Doing if view.session.is_some() => "agent",
        Stage::Review => "review",
        Stage::Deliver | Stage::Verify => "delivery",
        Stage::Close if !page.summary.landed.is_empty() => "delivery",
        _ => "card",
    }
}

pub async fn page(api: &impl Api, card: &str, tab: Option<&str>, params: &Params) -> Drawn<Page> {
    let page = &api.serve(ShowCard { card: CardRef(card.into()) }).await?;
    let (view, tab) = (&page.summary.card, tab.unwrap_or(usual_tab(page)));
    let open = Open { page, view, slug: &view.slug, prose: Prose(&view.slug), params };
    let mut shown: Vec<ObjectId> = page.handed_in.iter().map(|snapshot| snapshot.commit.clone()).collect();
    let drawn = match tab {
        "card" => Ok(body::tab(open)),
        "plan" => plan::tab(api, open).await,
        "agent" => agent::tab(api, open).await,
        "review" => review::tab(api, open).await,
        "changes" => changes::tab(api, open, &mut shown).await,
        "delivery" => delivery::tab(api, open).await,
        "code" => code::tab(api, open).await,
        "history" => history::tab(api, open).await,
        _ => return Err(no_such_page()),
    };
    let inside = drawn.unwrap_or_else(|refusal| html! { .sheet { (refusal::notice(&refusal, Some(open.slug))) } });
    let attempts = match (&view.attempt_of, tab) {
        (Some(_), "card" | "review") => {
            api.serve(CompareAttempts { card: open.card() }).await.map(|all| all.attempts).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    let content = html! {
        (heading(open, tab))
        @match tab {
            "changes" | "code" => (inside),
            _ => #card-panes.card-panes {
                #card-main.card-main.{ "tab-" (tab) } { .sheet { (waiting(open)) @if !attempts.is_empty() { (attempts::list(open.slug, &attempts)) } (inside) } }
                (facts::list(open))
            }
        }
        (footer::bar(open, shown))
    };
    let related = [&view.slug].into_iter().chain(&view.blocked_by).chain(page.subcards.iter().map(|link| &link.slug));
    Ok(Page {
        path: Some(address::tab(open.slug, tab)),
        watches: Some(related.chain(attempts.iter().map(|attempt| &attempt.card.slug)).map(Slug::to_string).collect()),
        ..Page::new(&format!("{} {}", view.number, view.title), "board", content)
    })
}

fn heading(Open { page, view, slug, .. }: Open, tab: &str) -> Html {
    let at = TABS.iter().position(|name| *name == tab).unwrap_or(0);
    let key = |position: usize| (position + 1 == at).then_some("[").or((position == at + 1).then_some("]"));
    let reached = page.route.iter().position(|stage| *stage == view.stage).unwrap_or(0);
    html! {
        header #card-head.card-head data-card=(slug) {
            .card-title {
                a.button.quiet.square href="/" data-to-board data-key="Escape" aria-label="Back to the board" { (icon("back")) }
                h1 { span.number { (view.number) } " " span dir="auto" { (view.title) } }
                ol.route aria-label="Stages" {
                    @for (position, stage) in page.route.iter().enumerate() {
                        li.ahead[position > reached] aria-current=[(*stage == view.stage).then_some("step")] title=(label(stage)) { (stage_icon(*stage)) span { (label(stage)) } }
                    }
                }
            }
            nav.tabs aria-label="Card" {
                @for (position, name) in TABS.iter().enumerate() {
                    a id={ "tab-" (name) } href=(address::tab(slug, name)) aria-current=[(*name == tab).then_some("page")] data-key=[key(position)] data-show[*name == tab] {
                        (label(name))
                        @match (*name, view.plan) {
                            ("plan", Some(plan)) => span.count { (plan.done) "/" (plan.nodes) },
                            ("review", _) if view.review.findings > 0 => span.count { (view.review.findings) },
                            _ => {}
                        }
                    }
                }
            }
        }
    }
}

/// What the card asks of its owner, apart from the approvals in the footer.
fn waiting(Open { page, view, slug, .. }: Open) -> Html {
    let asked = view.queue.iter().filter(|item| !matches!(item.kind, ItemKind::Plan | ItemKind::Review));
    html! {
        #waiting-items.items {
            @if let Some(problem) = &page.problem {
                p.banner { (Tone::Warn.icon()) span { "The card's file cannot be read, so this is its last good text: " (problem.message) } }
            }
            @for item in asked { (queue::item(item, page, false)) }
            @if let Some(hold) = view.hold.as_ref().filter(|_| view.queue.iter().all(|item| item.kind != ItemKind::Held)) {
                .item { (refusal::notice(hold, Some(slug))) }
            }
        }
    }
}
