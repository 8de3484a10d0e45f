//! `grid card ls` and `grid card search`

use grid_api::{CardList, CardView, ListCards, SearchCards};
use grid_core::{Slug, Stage};

use crate::{
    context::{Context, Sourced},
    output::{BOLD, DIM, Done, PLAIN, Text, stage_style},
};

#[derive(clap::Args)]
pub struct Args {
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
    only: Args,
    /// The most cards to show, newest first [default: 50]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

pub fn run(cx: &Context, Args { stage, project }: Args) -> Done {
    answer(cx, &cx.read(&ListCards { stage, project })?, "no cards; file one with grid card new \"<title>\"")
}

pub fn search(cx: &Context, SearchArgs { text, only: Args { stage, project }, limit }: SearchArgs) -> Done {
    answer(cx, &cx.read(&SearchCards { text: text.join(" "), stage, project, limit })?, "no card matches")
}

fn answer(cx: &Context, list: &Sourced<CardList>, when_empty: &str) -> Done {
    let CardList { cards, more, problems } = &list.reply;
    let row = |card: &CardView| {
        [
            (BOLD, card.slug.to_string()),
            (stage_style(card.stage), card.stage.to_string()),
            (PLAIN, card.project.clone()),
            (PLAIN, format!("{} {}", card.number, card.title)),
            (DIM, remark(card)),
        ]
    };
    cx.answer(list, |text| _ = text.table(&cards.iter().map(row).collect::<Vec<_>>()))?;
    if !cx.output.json {
        let mut aside = if cards.is_empty() { Text::from(when_empty) } else { Text::default() };
        if *more {
            aside.labelled("note", "more cards match; add words, or raise --limit");
        }
        for problem in problems {
            aside.labelled("unreadable", format!("{}: {}", problem.path.display(), problem.message));
        }
        aside.print_aside();
    }
    Ok(())
}

/// What the card waits on, or what its agent is doing.
pub fn remark(card: &CardView) -> String {
    let blockers = || card.waiting_on.iter().map(Slug::to_string).collect::<Vec<_>>().join(", ");
    match (&card.hold, &card.session, card.waiting_on.len()) {
        (Some(hold), ..) => format!("held: {}", hold.message.lines().next().unwrap_or_default()),
        (_, Some(session), _) if session.role.stage() == card.stage => format!("{} {}", session.role, session.status),
        (.., 0) => String::new(),
        _ if card.stage == Stage::Close => String::new(),
        _ if card.parent.is_some() || card.stage != Stage::Inbox => format!("blocked by {}", blockers()),
        (.., 1) => format!("starts when {} closes", blockers()),
        _ => format!("starts when {} close", blockers()),
    }
}
