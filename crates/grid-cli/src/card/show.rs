//! `grid card show`

use grid_api::{CardPage, ShowCard};
use grid_core::{CardRef, Stage, question::ItemKey};

use super::list;
use crate::{
    context::Context,
    output::{BOLD, Done, Text},
};

pub fn run(cx: &Context, card: CardRef) -> Done {
    let page = cx.read(&ShowCard { card })?;
    cx.answer(&page, |text| word(&page.reply, text))
}

fn word(page: &CardPage, text: &mut Text) {
    let card = &page.summary.card;
    text.add(BOLD, &format!("{} {}", card.number, card.title)).line("");
    text.line(format!("{} · {} · {} · {}", card.slug, card.stage, card.kind, card.difficulty));
    text.labelled("file", card.path.to_string_lossy());
    let subcards: Vec<_> = page.subcards.iter().map(|link| format!("{} ({})", link.slug, link.stage)).collect();
    let worktrees: Vec<_> = page.worktrees.iter().map(|path| path.display().to_string()).collect();
    let rows = [
        (
            "unreadable",
            page.problem.as_ref().map(|p| format!("{}; this is the last text that could be read", p.message)),
        ),
        ("parent", card.parent.as_ref().map(ToString::to_string)),
        ("adapter", page.adapter.clone()),
        ("attempt", card.attempt_of.as_ref().map(|first| format!("one of several; see grid card compare {first}"))),
        ("waiting", (!card.waiting_on.is_empty()).then(|| list::waiting(card))),
        ("worktree", (!worktrees.is_empty()).then(|| worktrees.join(", "))),
        ("branch", card.branch.as_ref().zip(page.base.as_ref()).map(|(branch, base)| format!("{branch}, from {base}"))),
        (
            "session",
            card.session.as_ref().map(|s| format!("{} · {} on {} · {}", s.id, s.role, s.runtime, list::status(s))),
        ),
        ("runs on", card.session.as_ref().and_then(|session| session.place.as_ref()).map(ToString::to_string)),
        ("forecast", Some(list::conflicts(card)).filter(|text| !text.is_empty())),
        ("subcards", (!subcards.is_empty()).then(|| subcards.join(", "))),
        ("plan", card.plan.map(|plan| format!("rev {} · {} of {} done", plan.rev, plan.done, plan.nodes))),
        ("used", (!card.usage.is_zero()).then(|| card.usage.to_string())),
    ];
    for (label, value) in rows {
        value.inspect(|value| _ = text.labelled(label, value));
    }
    if card.stage == Stage::Review && !page.handed_in.is_empty() {
        let snapshots: Vec<_> = page.handed_in.iter().map(|snapshot| snapshot.commit.short()).collect();
        text.labelled("snapshot", format!("{}; see grid card diff {}", snapshots.join(","), card.slug));
    }
    for landed in &page.summary.landed {
        text.labelled("landed", format!("on {} as {}", landed.base, landed.commit.short()));
    }
    for node in &page.nodes {
        let needs = if node.needs.is_empty() { String::new() } else { format!(" (after {})", node.needs.join(", ")) };
        let command = node.command.as_ref().map(|command| format!("\n$ {command}")).unwrap_or_default();
        text.labelled(node.kind.as_str(), format!("{} · {}{needs}{command}", node.id, node.title));
    }
    for item in card.queue.iter().filter(|item| matches!(item.key, ItemKey::Question(_))) {
        text.labelled("asks", format!("{} · {}", item.id, item.text));
    }
    card.hold.as_ref().inspect(|hold| _ = text.labelled("held", &hold.message));
    page.summary.next.as_ref().filter(|_| card.waiting_on.is_empty()).inspect(|next| _ = text.labelled("next", next));
    if !page.body.trim().is_empty() {
        text.line("").line(page.body.trim_matches('\n'));
    }
}
