//! `grid card ls` and `grid card search`

use std::collections::HashMap;

use grid_api::{CardView, LineList, ListCards, ListLines, SearchCards, SessionView};
use grid_core::{SessionStatus, Slug, Stage, question::ItemKind};

use crate::{
    context::Context,
    output::{BOLD, DIM, Done, PLAIN, Text, stage_style, timestamp},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    only: Only,
    /// Only cards that have not closed
    #[arg(long)]
    open: bool,
    /// Only cards that wait on you
    #[arg(long)]
    needs_me: bool,
}

#[derive(clap::Args)]
struct Only {
    /// Only cards in this stage
    #[arg(long)]
    stage: Option<Stage>,
    /// Only this project's cards
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

#[derive(clap::Args)]
pub struct SearchArgs {
    /// Words, or their beginnings, in any letter case
    #[arg(required = true)]
    text: Vec<String>,
    #[command(flatten)]
    only: Only,
    /// The most cards to show, newest first [default: 50]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

pub fn run(cx: &Context, Args { only: Only { stage, project }, open, needs_me }: Args) -> Done {
    let request = ListCards { stage, project, open, needs_me };
    if cx.output.json {
        return cx.pass_on(&request);
    }
    let when_empty =
        if needs_me { "nothing waits on you" } else { "no cards; file one with grid card new \"<title>\"" };
    print(&cx.read(&ListLines(request))?.reply, false, when_empty);
    Ok(())
}

pub fn search(cx: &Context, SearchArgs { text, only: Only { stage, project }, limit }: SearchArgs) -> Done {
    let request = SearchCards { text: text.join(" "), stage, project, limit };
    if cx.output.json {
        return cx.pass_on(&request);
    }
    let found = cx.read(&request)?.reply;
    let more = found.more;
    print(&found.into(), more, "no card matches");
    Ok(())
}

fn print(list @ LineList { lines, cards, problems }: &LineList, more: bool, when_empty: &str) {
    let remarks = |card: &CardView| {
        let both = [remark(card), conflicts(card)].into_iter().filter(|text| !text.is_empty());
        (card.slug.to_string(), Vec::from_iter(both).join(" · "))
    };
    let remarks: HashMap<_, _> = cards.iter().map(remarks).collect();
    let rows = list.rows().map(|[slug, stage, project, title]| {
        let style = Stage::ALL.iter().find(|known| known.as_str() == stage).map_or(PLAIN, |stage| stage_style(*stage));
        let remark = remarks.get(slug).map_or("", String::as_str);
        [(BOLD, slug), (style, stage), (PLAIN, project), (PLAIN, title), (DIM, remark)]
    });
    Text::default().table(&Vec::from_iter(rows)).print();
    let mut aside = if lines.is_empty() { Text::from(when_empty) } else { Text::default() };
    if more {
        aside.labelled("note", "more cards match; add words, or raise --limit");
    }
    for problem in problems {
        aside.labelled("unreadable", format!("{}: {}", problem.path.display(), problem.message));
    }
    aside.print_aside();
}

/// What the card waits on, or what its agent is doing.
fn remark(card: &CardView) -> String {
    match (&card.hold, card.queue.first(), &card.session) {
        (Some(hold), ..) => format!("held: {}", hold.message.lines().next().unwrap_or_default()),
        (_, Some(item), _) if item.kind != ItemKind::Review => format!("needs you: {} {}", item.kind, item.id),
        (.., Some(session)) if session.role.stage() == card.stage => format!("{} {}", session.role, status(session)),
        _ if let Some(request) = &card.awaiting => format!("awaiting merge: {}", request.url),
        _ if card.waiting_on.is_empty() || card.stage == Stage::Close => String::new(),
        _ => waiting(card),
    }
}

pub fn status(session: &SessionView) -> String {
    match (session.status, session.resumes_at.map(timestamp)) {
        (SessionStatus::Paused, Some(reset)) => format!("paused until {reset}"),
        (_, Some(retry)) => format!("failed, and is tried again at {retry}"),
        (status, None) => status.to_string(),
    }
}

pub fn waiting(card: &CardView) -> String {
    let blockers = card.waiting_on.iter().map(Slug::to_string).collect::<Vec<_>>().join(", ");
    match card.waiting_on.len() {
        _ if card.parent.is_some() || card.stage != Stage::Inbox => format!("blocked by {blockers}"),
        1 => format!("starts when {blockers} closes"),
        _ => format!("starts when {blockers} close"),
    }
}

pub fn conflicts(card: &CardView) -> String {
    let others: Vec<_> = card.conflicts_with.iter().map(Slug::to_string).collect();
    if others.is_empty() { String::new() } else { format!("conflicts with {}", others.join(", ")) }
}
