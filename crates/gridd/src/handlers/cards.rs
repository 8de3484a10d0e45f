//! Requests that become one command for one card.

use std::sync::Arc;

use grid_api::*;
use grid_core::{Actor, CardRef, Changes, Code, Command, Event, Flight, Refusal};

use super::Handle;
use crate::daemon::Daemon;

/// Handlers that need nothing but their command.
macro_rules! commands {
    ($($request:ident { $($field:ident),* } => $command:expr;)+) => {
        $(impl Handle for $request {
            async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<CardReply, Refusal> {
                let Self { card, $($field),* } = self;
                daemon.command_and_reply(card, actor, $command).await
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
        daemon.command_and_reply(card, actor, Command::Describe(changes)).await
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
