//! Requests that become one command for one card.

use std::{sync::Arc, time::Duration};

use grid_api::*;
use grid_core::{Actor, Card, CardRef, Changes, Code, Command, Event, Flight, Refusal, Stage};
use grid_store::{Decided, Target};

use super::Handle;
use crate::daemon::Daemon;

/// A quick worktree is worth waiting for, so that the answer can say where it is.
const WAIT_FOR_WORKTREE: Duration = Duration::from_secs(2);

impl Daemon {
    pub async fn command(&self, card: CardRef, actor: &Actor, command: Command) -> Result<Decided, Refusal> {
        if matches!(
            command,
            Command::RequestChanges { .. } | Command::Move { to: Stage::Doing, .. } | Command::Answer { .. }
        ) {
            self.follow_comments(&card).await?;
        }
        let slug = self.card(card)?.slug;
        match self.ask(Target::Card(slug.clone()), actor, command.clone()).await {
            // It has set proofs going, and can be decided once they end.
            Err(refusal) if refusal.code == Code::Timeout => {
                self.proofs_ended(&slug).await;
                self.ask(Target::Card(slug), actor, command).await
            }
            decided => decided,
        }
    }

    pub(super) async fn answer_to(&self, card: CardRef, actor: &Actor, command: Command) -> Result<CardReply, Refusal> {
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
    async fn after_flight(&self, card: Card) -> Result<Card, Refusal> {
        if card.flight.is_none() {
            return Ok(card);
        }
        let was_rewinding = matches!(card.flight, Some(Flight::Rewinding(_)));
        let card = self.card_when(&card.slug, |card| card.flight.is_none()).await?;
        // An undo may leave a hold of its own, which only says that no agent was started.
        card.hold.clone().filter(|hold| !was_rewinding || hold.code != Code::NeedsYourDecision).map_or(Ok(card), Err)
    }
}

/// Handlers that need nothing but their command.
macro_rules! commands {
    ($($request:ident { $($field:ident),* } => $command:expr;)+) => {
        $(impl Handle for $request {
            async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<CardReply, Refusal> {
                let Self { card, $($field),* } = self;
                daemon.answer_to(card, actor, $command).await
            }
        })+
    };
}

commands! {
    MoveCard { stage, overrides } => Command::Move { to: stage, overrides };
    RewriteCard { base, body } => Command::Rewrite { base, body };
    ApprovePlan { revision } => Command::ApprovePlan { revision };
    MessageAgent { text } => Command::Message { text };
    InterruptAgent {} => Command::Interrupt;
    Approve { shown } => Command::Approve { shown };
    Ship { reason } => Command::Ship { reason };
    KeepAttempt {} => Command::Keep;
    VerifyAgain {} => Command::VerifyAgain;
    RemoveWorktree { force } => Command::Shelve { force };
    Undo { entry } => Command::Undo { entry };
    RequestChanges { note } => Command::RequestChanges { note };
    Reject { close, undo } => Command::Reject { close, undo };
}

impl Handle for EditCard {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<CardReply, Refusal> {
        let Self { card, title, kind, difficulty: rung, blocked_by, adapter } = self;
        let adapter = adapter.map(|id| daemon.adapter(&daemon.card(card.clone())?.slug.project, &id)).transpose()?;
        let slugs = |cards: Vec<CardRef>| {
            cards.into_iter().map(|card| Ok(daemon.card(card)?.slug)).collect::<Result<_, Refusal>>()
        };
        let changes = Changes { title, kind, rung, adapter, blocked_by: blocked_by.map(slugs).transpose()? };
        daemon.answer_to(card, actor, Command::Describe(changes)).await
    }
}

impl Handle for RemoveCard {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Removed, Refusal> {
        let slug = daemon.command(self.card, actor, Command::Remove).await?.card.slug;
        Ok(Removed { kept: daemon.store.layout.removed(&slug), slug })
    }
}

impl Handle for LandCard {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<CardReply, Refusal> {
        let started = daemon.command(self.card, actor, Command::Land).await?;
        let card = daemon.after_flight(started.card).await;
        let card = card.map_err(|refusal| Refusal { code: Code::ContractNotSatisfied, ..refusal })?;
        daemon.board(|board| board.summary(card))
    }
}

impl Handle for SyncCard {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<CardReply, Refusal> {
        let slug = daemon.command(self.card, actor, Command::Sync).await?.card.slug;
        let card = daemon.card_when(&slug, |card| card.flight != Some(Flight::Syncing)).await?;
        let history = daemon.store.read(|reader| reader.history(&slug))?.into_iter().map(|logged| logged.event);
        match history.rev().find(|event| matches!(event, Event::SyncStarted | Event::SyncFailed { .. })) {
            Some(Event::SyncFailed { refusal }) => Err(refusal),
            _ => daemon.board(|board| board.summary(card)),
        }
    }
}

impl Handle for Finish {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Finished, Refusal> {
        let decided = daemon.command(self.card, actor, Command::Finish { note: self.note }).await?;
        let files = |event: &Event| if let Event::HandedIn { files, .. } = event { *files } else { 0 };
        let files_touched = decided.events.iter().map(files).sum();
        Ok(Finished { summary: daemon.settled(decided.card).await?, files_touched })
    }
}
