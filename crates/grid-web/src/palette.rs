//! The command palette: places to go, things to do to the card in view, and a search of every card.

use grid_api::{CardView, InterruptAgent, MoveCard, SearchCards, ShowCard};
use grid_core::{CardRef, Stage, search::Query};
use maud::{Html, html};

use crate::{
    Api, Drawn,
    action::post,
    address::{self, Params},
    parts::{icon, label, stage_icon},
    settings,
};

pub fn frame() -> Html {
    html! {
        .palette {
            h2 #dialog-title.hidden { "Search and commands" }
            label { (icon("search")) input #palette-text autofocus autocomplete="off" spellcheck="false" role="combobox" aria-expanded="true"
                aria-controls="palette-results" aria-label="Search or run a command" placeholder="Search cards, or run a command…"; }
            #palette-results role="listbox" aria-label="Results" {}
        }
    }
}

fn line(symbol: Html, text: &str, aside: &str) -> Html {
    html! { (symbol) span dir="auto" { (text) } span.muted { (aside) } }
}

pub async fn results(api: &impl Api, params: &Params) -> Drawn {
    let typed = params.q.as_deref().unwrap_or_default().trim().to_lowercase();
    let mut commands: Vec<(String, Html)> = Vec::new();
    // These come first, so that Enter in an empty palette changes nothing.
    for (text, symbol, dialog) in [("New card", "plus", "#capture"), ("Keyboard shortcuts", "keys", "#keys")] {
        commands.push((
            text.into(),
            html! { button type="button" data-dialog=(dialog) { (line(icon(symbol), text, "")) } },
        ));
    }
    if let Some(card) = params.card.clone()
        && let Ok(page) = api.serve(ShowCard { card }).await
    {
        let (view, card) = (&page.summary.card, CardRef::from(&page.summary.card.slug));
        let (before, after) =
            page.route.split_at(page.route.iter().position(|stage| *stage == view.stage).unwrap_or(0));
        for stage in after.iter().chain(before).copied().filter(|stage| *stage != view.stage) {
            let approves = view.stage == Stage::Review && after.get(1) == Some(&stage);
            let text = format!("{} to {}", if approves { "Approve, and move" } else { "Move" }, label(stage));
            let action = post(MoveCard { card: card.clone(), stage, overrides: Vec::new() });
            let button = action.button(
                &format!("move-{stage}"),
                "",
                line(stage_icon(stage), &text, &format!("{} {}", view.number, view.title)),
            );
            commands.push((text, button));
        }
        let edit = html! { button type="button" data-dialog=(address::dialog("details", &view.slug)) { (line(icon("edit"), "Edit details", &card.0)) } };
        commands.push(("Edit details".into(), edit));
        if view.session.is_some() {
            let text = "Interrupt the agent";
            commands.push((
                text.into(),
                post(InterruptAgent { card: card.clone() }).button("stop-turn", "", line(icon("stop"), text, &card.0)),
            ));
        }
    }
    commands.push((
        "Switch theme light dark".into(),
        html! { button type="button" data-theme-switch { (line(icon("theme"), "Switch theme", "")) } },
    ));
    let pages = settings::PAGES.iter().map(|(name, title)| (format!("Settings: {title}"), format!("/settings/{name}")));
    for (text, address) in [
        ("Go to Board".into(), "/".into()),
        ("Go to Queue".into(), "/queue".into()),
        ("Go to Agents".into(), "/agents".into()),
        ("Go to Usage".into(), "/usage".into()),
    ]
    .into_iter()
    .chain(pages)
    {
        commands.push((text.clone(), html! { a href=(address) { (line(icon("arrow"), &text, "")) } }));
    }
    commands.retain(|(text, _)| typed.split_whitespace().all(|word| text.to_lowercase().contains(word)));

    let named = api.serve(ShowCard { card: CardRef(typed.clone()) }).await.ok().map(|page| page.summary.card);
    let mut found = match Query::new(&typed) {
        Ok(_) => api.serve(SearchCards { text: typed, stage: None, project: None, limit: Some(12) }).await?.cards,
        Err(_) => Vec::new(),
    };
    found.retain(|card| named.as_ref().is_none_or(|named| named.slug != card.slug));
    let link = |card: &CardView| {
        html! { a href=(address::card(&card.slug)) { (line(stage_icon(card.stage), &format!("{} {}", card.number, card.title), &card.project)) } }
    };
    let rows: Vec<_> =
        named.iter().map(link).chain(commands.into_iter().map(|(_, row)| row)).chain(found.iter().map(link)).collect();
    Ok(
        html! { @for row in &rows { (row) } @if rows.is_empty() { p.muted role="option" aria-disabled="true" { "Nothing matches." } } },
    )
}
