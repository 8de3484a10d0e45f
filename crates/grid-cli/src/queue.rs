//! `grid queue …`

use grid_api::{AnswerAgent, AnswerItem, AskOwner, ListQueue};
use grid_core::{CardRef, network::Ask, question::Item};

use crate::{
    card::answer_move,
    context::Context,
    output::{BOLD, DIM, Done, PLAIN, Text},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// List what waits on you, the most urgent first
    #[command(alias = "list")]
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
        /// What you need decided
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
                    for ask in &list.reply.agents {
                        add(
                            text,
                            &ask.id,
                            format!("{}  agent {}", ask.kind, ask.agent),
                            &ask.text,
                            &ask.how_to_answer(),
                        );
                    }
                    if list.reply.items.is_empty() && list.reply.agents.is_empty() {
                        text.line("nothing waits on you");
                    }
                })
            }
            Verb::Answer { id, answer } if Ask::number(&id).is_some() => {
                let done = cx.call(&AnswerAgent { id: id.clone(), answer: answer.join(" ") })?;
                cx.answer(&done, |text| _ = text.line(format!("{id} answered")))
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

fn add_item(text: &mut Text, item: &Item) {
    add(text, &item.id, format!("{}  {} {}", item.kind, item.card, item.title), &item.text, &item.how_to_answer());
}

/// An agent's words are indented, so that they cannot pose as another item.
fn add(text: &mut Text, id: &str, about: String, words: &str, how_to_answer: &str) {
    text.add(BOLD, id).line(format!("  {about}"));
    text.add(PLAIN, "    ").line(words.replace('\n', "\n    "));
    text.add(DIM, &format!("  {}", how_to_answer.replace('\n', " "))).line("");
}
