//! `grid queue …`

use grid_api::{AnswerItem, AskOwner, ListQueue};
use grid_core::{CardRef, question::Item};

use crate::{
    card::answer_move,
    context::Context,
    output::{BOLD, DIM, Done, PLAIN, Text},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// List what waits on you, the most urgent first
    Ls {
        /// Only this project's items
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
    },
    /// Answer an item
    Answer {
        /// The item's id, or the ref of a card that has only one
        id: String,
        /// One of its options, or any text if it takes that
        #[arg(required = true)]
        answer: Vec<String>,
    },
    /// Put a question to the owner
    Ask {
        question: String,
        /// A suggested answer. Repeat it for each
        #[arg(long = "option", value_name = "ANSWER", allow_hyphen_values = true)]
        options: Vec<String>,
        /// The card, if this is not its session or worktree
        #[arg(long, value_name = "REF")]
        card: Option<CardRef>,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Ls { project } => {
                let list = cx.read(&ListQueue { project })?;
                cx.answer(&list, |text| {
                    list.reply.items.iter().for_each(|item| add_item(text, item));
                    if list.reply.items.is_empty() {
                        text.line("nothing waits on you");
                    }
                })
            }
            Verb::Answer { id, answer } => {
                answer_move(cx, &cx.call(&AnswerItem { id, answer: answer.join(" ") })?, "answered · now in")
            }
            Verb::Ask { question, options, card } => {
                let asked = cx.call(&AskOwner { card: cx.card(card)?, question, options })?;
                cx.answer(&asked, |text| {
                    _ = text.line(format!("{} asked · the answer will come as a message", asked.item.id))
                })
            }
        }
    }
}

/// An agent's words are indented, so that they cannot pose as another item.
fn add_item(text: &mut Text, item: &Item) {
    text.add(BOLD, &item.id).line(format!("  {}  {} {}", item.kind, item.card, item.title));
    text.add(PLAIN, "    ").line(item.text.replace('\n', "\n    "));
    text.add(DIM, &format!("  {}", item.how_to_answer().replace('\n', " "))).line("");
}
