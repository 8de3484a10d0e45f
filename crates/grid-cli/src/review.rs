//! `grid review …`

use grid_api::{Approve, Reject, RequestChanges};

use crate::{
    card::{OneCard, answer_move},
    context::Context,
    output::Done,
};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Approve the work that was handed in, and let it land
    Approve(OneCard),
    /// Send a card back to its builder, with a note
    RequestChanges {
        #[command(flatten)]
        which: OneCard,
        /// What should change
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        note: String,
    },
    /// Return a card to Inbox with its code, or discard it
    Reject {
        #[command(flatten)]
        which: OneCard,
        /// Close it from any stage, landing nothing. A snapshot stays under refs/grid/
        #[arg(long)]
        close: bool,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let (reply, did) = match self {
            Verb::Approve(OneCard { card }) => (cx.call(&Approve { card })?, "approved · moved to"),
            Verb::RequestChanges { which, note } => {
                (cx.call(&RequestChanges { card: which.card, note })?, "sent back to")
            }
            Verb::Reject { which, close } => (cx.call(&Reject { card: which.card, close })?, "rejected · moved to"),
        };
        answer_move(cx, &reply, did)
    }
}
