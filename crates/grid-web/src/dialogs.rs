//! The dialogs. They stand outside the view, so no update touches them.

use grid_api::*;
use grid_core::{CardRef, CardType, Rung, Slug, Stage, TITLE_CAP, review::Decision, text::counted};
use maud::{Html, html};

use crate::{
    Api, Drawn,
    action::post,
    address::{self, Params},
    no_such_page,
    parts::{icon, label, options, severity},
};

pub fn frame(title: &str, content: Html) -> Html {
    html! {
        header { h2 #dialog-title { (title) } .spacer {} button.button.quiet.square type="button" data-close aria-label="Close" { (icon("x")) } }
        (content)
        .dialog-notice role="alert" {}
    }
}

fn buttons(class: &str, verb: &str) -> Html {
    html! { footer { .spacer {} button.button.quiet type="reset" data-close { "Cancel" } button.button.(class) { (verb) } } }
}

pub fn capture() -> Html {
    let fields = html! {
        input.headline name="title" required autofocus autocomplete="off" dir="auto" aria-label="Title" placeholder="What do you want done?" data-cap=(TITLE_CAP);
        textarea.bare name="body" rows="5" aria-label="Description" placeholder="Details, in Markdown. Paste images here." data-images {}
        footer {
            select name="project" aria-label="Project" data-as="optional" data-options="/part/projects" {}
            select name="type" aria-label="Type" { (options(CardType::ALL, Some(&CardType::default()))) }
            select name="difficulty" aria-label="Difficulty" { (options(Rung::ALL, Some(&Rung::default()))) }
            select name="stage" aria-label="Stage" { (options(&Stage::ALL[..3], None)) }
            .spacer {}
            button.button.primary { "File card" }
        }
    };
    frame("New card", post(FileCard::default()).form("capture-form", "stack", fields))
}

pub async fn project_options(api: &impl Api) -> Drawn {
    let projects =
        api.serve(ShowBoard { stage: Some(Stage::Doing), limit: Some(0), ..ShowBoard::default() }).await?.projects;
    Ok(html! {
        @if projects.len() != 1 { option value="" { "Guess the project" } }
        @for name in projects { option value=(name) { (name) } }
    })
}

#[rustfmt::skip]
const KEYS: [(&str, &[(&str, &str)]); 6] = [
    ("Anywhere", &[
        ("New card", "C"), ("Search and commands", "Mod K"), ("Board", "G B"), ("Queue", "G Q"), ("Agents", "G A"),
        ("Usage", "G U"), ("Settings", "G S"),
        ("Submit a form", "Mod ↵"), ("Leave a field, or close", "Esc"), ("This sheet", "?"),
    ]),
    ("Board", &[("Next, previous card", "J K"), ("Left, right column", "H L"), ("Open", "↵"), ("Move", "M"), ("Filter", "/")]),
    ("Queue", &[("Next, previous item", "J K"), ("Choose an answer", "1 … 9"), ("Write an answer", "R"), ("Approve work", "⇧A"), ("Open the card", "↵")]),
    ("Card", &[("Previous, next tab", "[ ]"), ("Move", "M"), ("Edit the body", "E"), ("Write to the agent", "R"), ("Back to the board", "Esc")]),
    ("Review", &[("Approve", "⇧A"), ("Request changes", "⇧R"), ("Reject", "⇧X"), ("Fix, later, drop a finding", "F L D")]),
    ("Changes", &[
        ("Approve file and go on", "A"), ("Send file back", "B"), ("Skip", "S"), ("Next, previous file", "N P"),
        ("Next, previous line", "J K"), ("Comment on the line", "↵"), ("Unified or split", "V"),
    ]),
];

pub fn keys() -> Html {
    let sheet = html! {
        .key-sheet tabindex="0" autofocus role="group" aria-label="Shortcuts" {
            @for (group, keys) in KEYS {
                section { h3 { (group) } dl {
                    @for (does, keys) in keys {
                        div { dt { (does) } dd { @for key in keys.split(' ') { @match key { "Mod" => kbd data-mod {}, "…" => "…", _ => kbd { (key) } } } } }
                    }
                } }
            }
        }
    };
    frame("Keyboard shortcuts", sheet)
}

pub async fn named(api: &impl Api, name: &str, params: &Params) -> Drawn {
    let card = params.card.clone().unwrap_or_default();
    let page = api.serve(ShowCard { card: card.clone() }).await?;
    let (view, id) = (&page.summary.card, format!("{name}-{}", page.summary.card.number));
    let back = address::card(&view.slug);
    Ok(match name {
        "details" => frame("Card details", details(view, &id)),
        "request-changes" => {
            let review = api.serve(ShowReview { card: card.clone() }).await?;
            let fields = html! {
                textarea name="note" rows="5" autofocus aria-label="Note" placeholder="What should change? Paste images here." data-images {}
                (going_back(&review)) (buttons("primary", "Send back to Doing"))
            };
            frame(
                "Request changes",
                post(RequestChanges { card, note: String::new() }).then(back).form(&id, "stack", fields),
            )
        }
        "reject" => {
            let (review, may_park) = (api.serve(ShowReview { card: card.clone() }).await?, view.stage == Stage::Review);
            let choice = |closes: bool, title: &str, text: &str| {
                html! {
                    label.choice {
                        input type="radio" name="close" value=(closes) data-as="json" data-also="undo" checked[closes != may_park] autofocus[closes != may_park];
                        span { b { (title) } span.muted { (text) } }
                    }
                }
            };
            let fields = html! {
                @if may_park { (choice(false, "Reject to Inbox", "Park the card, to take up again later.")) }
                (choice(true, "Reject and close", "Close the card. Nothing more of it lands."))
                label.choice.setting-off {
                    input.switch type="checkbox" role="switch" name="undo" data-as="json" checked[!may_park];
                    span { b.caps { "Undo the code work" } span.muted { "Takes back its branch and worktree. History can bring them back." } }
                }
                (findings_on_fix(&review)) (buttons("danger", "Reject"))
            };
            frame(
                "Reject this work",
                post(Reject { card, close: false, undo: None }).then(back).form(&id, "stack", fields),
            )
        }
        "ship" => {
            let fields = html! {
                p { "The card moves on past what failed. Your reason is kept in its history." }
                textarea name="reason" rows="3" required autofocus aria-label="Reason" placeholder="Why is this safe to ship?" {}
                (buttons("danger", "Ship it anyway"))
            };
            frame("Ship it anyway", post(Ship { card, reason: String::new() }).form(&id, "stack", fields))
        }
        "remove" => {
            let fields = html! { p { "It leaves the board. Its file is kept in the workspace's " code { "removed" } " folder." } (buttons("danger", "Remove card")) };
            frame(
                &format!("Remove {}", view.slug),
                post(RemoveCard { card }).then("/".into()).form(&id, "stack", fields),
            )
        }
        _ => return Err(no_such_page()),
    })
}

fn details(view: &CardView, id: &str) -> Html {
    let card = CardRef::from(&view.slug);
    let blockers = Vec::from_iter(view.blocked_by.iter().map(Slug::to_string)).join(", ");
    // Only what is changed is sent, so that nobody else's edit of another field is undone.
    let fields = html! {
        label.field { "Title" input name="title" value=(view.title) required autofocus autocomplete="off" dir="auto" data-if-changed; }
        .pair {
            label.field { "Type" select name="type" data-if-changed { (options(CardType::ALL, Some(&view.kind))) } }
            label.field { "Difficulty" select name="difficulty" data-if-changed { (options(Rung::ALL, Some(&view.difficulty))) } }
        }
        label.field { "Blocked by" input name="blocked_by" value=(blockers) autocomplete="off" placeholder="Card numbers, with commas between" data-as="list" data-if-changed; }
        (buttons("primary", "Save"))
    };
    post(EditCard { adapter: None, card, title: None, kind: None, difficulty: None, blocked_by: None })
        .form(id, "stack", fields)
}

/// It only reports the picks on the panel's list.
fn findings_on_fix(review: &ReviewPage) -> Html {
    let findings = review.rounds.last().filter(|round| !round.is_decided).into_iter().flat_map(|round| &round.findings);
    let on_fix: Vec<_> = findings.filter(|finding| finding.decision == Decision::Fix).collect();
    html! {
        @if !on_fix.is_empty() {
            section.report { h3.caps { "Findings to send back" } ul { @for finding in on_fix { li { (severity(finding.point.severity)) (finding.point.headline) } } } }
        }
    }
}

fn going_back(review: &ReviewPage) -> Html {
    let comments = review.comments.iter().filter(|comment| !comment.is_sent).count();
    html! {
        (findings_on_fix(review))
        p.muted { (label(match comments { 0 => String::new(), count => format!("{} and ", counted(count, "line comment")) } + "any files that you sent back go with it.")) }
    }
}
