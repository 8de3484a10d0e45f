//! `grid card …`

mod agent;
mod attempts;
mod attention;
mod delivery;
pub mod diff;
mod edit;
mod history;
mod list;
pub mod moves;
mod new;
mod show;

use grid_api::{CardReply, InterruptAgent, MessageAgent, RestartAgent, Ship, SyncCard, Undo};
use grid_core::{CardRef, Stage, matrix::Choice, question::ItemKey};

use crate::{
    context::Context,
    output::{Done, Text},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// File a card into Inbox
    New(new::Args),
    /// List cards, with what each waits on
    #[command(alias = "list")]
    Ls(list::Args),
    /// Find the cards that have every one of these words
    Search(list::SearchArgs),
    /// Show a card, its body and its review notes
    Show(OneCard),
    /// Move a card to a stage, through the gates
    Move(moves::Args),
    /// Merge a card's approved work into its base
    Land(OneCard),
    /// Show what has happened to a card
    History(OneCard),
    /// List every text that a card's file has had, or print one
    Versions {
        #[command(flatten)]
        which: OneCard,
        /// The one to print
        id: Option<i64>,
    },
    /// Show a card's delivery steps, and how its branch stands
    Delivery(OneCard),
    /// Move a card on past its failed step or red rows
    Ship {
        #[command(flatten)]
        which: OneCard,
        /// Why. The history and the receipt record it
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: String,
    },
    /// Merge a card's base into its worktree
    Sync(OneCard),
    /// List the open cards whose work conflicts
    Conflicts,
    /// Show what a card changes
    Diff(diff::Args),
    /// Put a card back as it was before its last turn, reject or undo
    Undo {
        #[command(flatten)]
        which: OneCard,
        /// Go back to this entry of the ledger in grid card history
        #[arg(long, value_name = "N")]
        to: Option<u32>,
    },
    /// Raise something with the owner
    #[command(subcommand)]
    Attention(attention::Verb),
    /// Change a card's title, type, difficulty or blockers
    Edit(edit::Args),
    /// Add an image to a card, where its agents can read it
    Attach {
        #[command(flatten)]
        which: OneCard,
        /// A PNG, JPEG, GIF or WebP file
        image: std::path::PathBuf,
    },
    /// Take a card that has no worktree off the board
    #[command(alias = "remove")]
    Rm(OneCard),
    /// Open a card's worktree in your editor
    Open(OneCard),
    /// Steer a card's agent, waking it if need be
    Message(agent::Message),
    /// End the agent's turn, and keep its session
    Interrupt(OneCard),
    /// Replace a card's agent with a fresh one, or another kind
    Restart {
        #[command(flatten)]
        which: OneCard,
        /// Such as codex or claude:opus; default follows the matrix again
        #[arg(long, alias = "runtime")]
        agent: Option<Choice>,
    },
    /// Attach to the window of a card's agent, on the tmux runtime
    Window(OneCard),
    /// Show the attempts at a card's work side by side
    Compare(OneCard),
    /// Keep one attempt, and discard the others
    Keep(OneCard),
    /// Show what a card's agent said and did
    Transcript(agent::Transcript),
    #[command(flatten)]
    Guided(crate::guided::card::Verb),
}

#[derive(clap::Args)]
pub struct OneCard {
    /// The card's slug, number or file
    #[arg(value_name = "REF")]
    pub card: CardRef,
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::New(args) => new::run(cx, args),
            Verb::Ls(args) => list::run(cx, args),
            Verb::Search(args) => list::search(cx, args),
            Verb::Show(args) => show::run(cx, args.card),
            Verb::Move(args) => moves::run(cx, args),
            Verb::Land(args) => moves::land(cx, args.card),
            Verb::History(args) => history::run(cx, args.card),
            Verb::Versions { which, id } => history::versions(cx, which.card, id),
            Verb::Delivery(OneCard { card }) => delivery::show(cx, card),
            Verb::Ship { which, reason } => {
                answer_move(cx, &cx.call(&Ship { card: which.card, reason })?, "shipped anyway · now in")
            }
            Verb::Sync(OneCard { card }) => {
                answer_move(cx, &cx.call(&SyncCard { card })?, "is up to date with its base, in")
            }
            Verb::Conflicts => delivery::conflicts(cx),
            Verb::Diff(args) => diff::run(cx, args),
            Verb::Undo { which, to } => {
                answer_move(cx, &cx.call(&Undo { card: which.card, entry: to })?, "put back · now in")
            }
            Verb::Attention(verb) => verb.run(cx),
            Verb::Edit(args) => edit::run(cx, args),
            Verb::Attach { which, image } => edit::attach(cx, which.card, &image),
            Verb::Rm(args) => edit::remove(cx, args.card),
            Verb::Open(args) => edit::open(cx, args.card),
            Verb::Message(agent::Message { which, text }) => {
                agent::answer(cx, &cx.call(&MessageAgent { card: which.card, text: text.join(" ") })?, "message sent")
            }
            Verb::Interrupt(OneCard { card }) => {
                agent::answer(cx, &cx.call(&InterruptAgent { card })?, "has no turn running")
            }
            Verb::Restart { which, agent } => {
                agent::answer(cx, &cx.call(&RestartAgent { card: which.card, agent })?, "restarted")
            }
            Verb::Window(OneCard { card }) => agent::window(cx, card),
            Verb::Compare(OneCard { card }) => attempts::compare(cx, card),
            Verb::Keep(OneCard { card }) => attempts::keep(cx, card),
            Verb::Guided(verb) => verb.run(cx),
            Verb::Transcript(args) => agent::transcript(cx, args),
        }
    }
}

/// Answers a verb that moved a card: `did` says how, and the rest says what follows.
pub fn answer_move(cx: &Context, reply: &CardReply, did: &str) -> Done {
    cx.answer(reply, |text| {
        text.line(format!("{} {did} {}", reply.card.slug, reply.card.stage));
        add_what_follows(text, reply);
    })
}

fn add_what_follows(text: &mut Text, reply: &CardReply) {
    let card = &reply.card;
    if let Some(worktree) = card.worktree.as_ref().filter(|_| card.stage.role().is_some()) {
        text.labelled("worktree", worktree.to_string_lossy());
    }
    if let Some(hold) = &card.hold {
        text.labelled("held", &hold.message);
    }
    for item in card.queue.iter().filter(|item| matches!(item.key, ItemKey::Question(_))) {
        text.labelled("asks", format!("{} · {}", item.id, item.text));
    }
    if !card.waiting_on.is_empty() && card.hold.is_none() {
        text.labelled("waiting", list::waiting(card));
    }
    if let Some(next) = reply.next.as_ref().filter(|_| card.stage != Stage::Inbox) {
        text.labelled("next", next);
    }
}
