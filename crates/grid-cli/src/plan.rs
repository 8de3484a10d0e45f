//! `grid plan …`

use grid_api::ApprovePlan;

use crate::{
    card::{OneCard, answer_move},
    context::Context,
    output::Done,
};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Approve the plan of a card in Prepare, which moves it to Doing
    Approve(OneCard),
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let Verb::Approve(OneCard { card }) = self;
        answer_move(cx, &cx.call(&ApprovePlan { card })?, "plan approved · moved to")
    }
}
