//! The reply to a command, once the work that it began is far enough along.

use std::time::Duration;

use grid_api::*;
use grid_core::{Actor, Card, CardRef, Code, Command, Flight, Refusal};

use crate::daemon::Daemon;

/// A quick worktree is worth waiting for, so that the answer can say where it is.
const WAIT_FOR_WORKTREE: Duration = Duration::from_secs(2);

impl Daemon {
    pub(super) async fn command_and_reply(
        &self,
        card: CardRef,
        actor: &Actor,
        command: Command,
    ) -> Result<CardReply, Refusal> {
        self.settled(self.command(card, actor, command).await?.card).await
    }

    /// The card once what the command began has been done, if that is closing it or making its worktree.
    pub async fn settled(&self, mut card: Card) -> Result<CardReply, Refusal> {
        let awaits_worktree = |card: &Card| {
            card.stage.role().is_some() && card.hold.is_none() && card.checkouts.iter().any(|checkout| !checkout.ready)
        };
        let is_closing = match &card.flight {
            Some(Flight::Landing(_)) => card.delivery.as_ref().is_some_and(|delivery| delivery.then_close),
            flight => flight.is_some(),
        };
        if is_closing {
            card = self.after_flight(card).await?;
        } else if awaits_worktree(&card) {
            let ready = self.card_when(&card.slug, |card| !awaits_worktree(card));
            card = tokio::time::timeout(WAIT_FOR_WORKTREE, ready).await.unwrap_or(Ok(card))?;
        }
        self.board(|board| board.summary(card))
    }

    /// A flight that ends in a hold is the command's refusal.
    pub(super) async fn after_flight(&self, card: Card) -> Result<Card, Refusal> {
        if card.flight.is_none() {
            return Ok(card);
        }
        let was_rewinding = matches!(card.flight, Some(Flight::Rewinding(_)));
        let card = self.card_when(&card.slug, |card| card.flight.is_none()).await?;
        // An undo may leave a hold of its own, which only says that no agent was started.
        card.hold.clone().filter(|hold| !was_rewinding || hold.code != Code::NeedsYourDecision).map_or(Ok(card), Err)
    }
}
