//! Requests about agents and the Queue.

use std::{sync::Arc, time::Duration};

use grid_api::*;
use grid_core::{
    Actor, Card, Command, Inquiry, Refusal, SessionId,
    permission::{Call, Ruling},
    question::{ItemKey, Topic},
};

use super::Handle;
use crate::{daemon::Daemon, pages::page_of_log, session_folder::SessionFolder};

impl Handle for AnswerItem {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<CardReply, Refusal> {
        let (card, key) = ItemKey::split(&self.id);
        let before = daemon
            .card(card.clone())
            .map_err(|_| Refusal::not_found(format!("{} is not in the Queue", self.id), "grid queue ls"))?;
        let card = daemon.command(card, actor, Command::Answer { key, answer: self.answer }).await?.card;
        // The question of a delivery mode stays open until the setting is stored.
        let key = key.or(before.items().first().map(|item| item.key));
        let is_answered = |card: &Card| card.questions.iter().all(|open| Some(ItemKey::Question(open.number)) != key);
        let answered = tokio::time::timeout(Duration::from_secs(5), daemon.card_when(&card.slug, is_answered)).await;
        daemon.settled(answered.unwrap_or(Ok(card))?).await
    }
}

impl Handle for AskOwner {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Asked, Refusal> {
        let inquiry = Inquiry { question: self.question, options: self.options };
        let card = daemon.command(self.card, actor, Command::Ask(inquiry.clone())).await?.card;
        let asked = card.questions.iter().find(|open| open.topic == Topic::Inquiry(inquiry.clone()));
        Ok(Asked { item: card.item_of(asked.expect("a question that is not refused is open")) })
    }
}

impl Handle for RestartAgent {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<CardReply, Refusal> {
        let card = daemon.command(self.card, actor, self.agent.map_or(Command::Restart, Command::Switch)).await?.card;
        // The owner may have changed accounts, and a limit that still holds will say so again.
        card.session.iter().for_each(|session| daemon.sessions.limit(session.runtime, 0));
        daemon.settled(card).await
    }
}

impl Handle for ReadTranscript {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<TranscriptPage, Refusal> {
        let card = daemon.card(self.card)?;
        let (number, sessions) = (self.session.unwrap_or(card.sessions_opened), card.sessions_opened);
        if !(1..=sessions).contains(&number) {
            let message = format!("{} has had {}", card.slug, grid_core::text::counted(sessions as usize, "session"));
            return Err(Refusal::not_found(message, format!("see them in grid card history {}", card.slug)));
        }
        let session = SessionId::new(&card.slug, number);
        let live = card.session.is_some_and(|open| open.id == session && open.is_live());
        let path = SessionFolder::of(&daemon.home, &session).transcript();
        Ok(TranscriptPage { page: page_of_log(&path, self.from, live)?, session, number, sessions, live })
    }
}

impl Handle for InstallHooks {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<HooksInstalled, Refusal> {
        actor.must_manage("install hooks")?;
        Ok(HooksInstalled { command: grid_agents::hooks::COMMAND.into(), files: daemon.install_hooks().await })
    }
}

impl Handle for RuleOnCall {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<CallRuling, Refusal> {
        let Actor::Session { id, card, .. } = actor else { return Ok(CallRuling::Defer) };
        Ok(match daemon.rule(card, Some(id), &self.call).await? {
            Ruling::Allow | Ruling::AllowOnce => {
                if let Call::Write(file) = self.call {
                    daemon.wrote(card, id, file).await?;
                }
                CallRuling::Allow
            }
            Ruling::Deny(reason) => CallRuling::Deny { reason },
            Ruling::Defer => CallRuling::Defer,
            Ruling::Ask(topic) => {
                daemon.put_to_owner(card, Some(id), topic).await?;
                CallRuling::Deny {
                    reason: "This is with the owner, and you will be told the answer. Do other work, or end your turn."
                        .into(),
                }
            }
        })
    }
}

impl Handle for FindWindow {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<WindowCommand, Refusal> {
        let card = daemon.card(self.card)?;
        match card.session.map(|session| daemon.window(&session.id)) {
            Some(window) if window.pid().await.is_some() => Ok(WindowCommand { argv: window.attach_command() }),
            _ => Err(Refusal::not_found(
                format!("{} has no window open", card.slug),
                format!(
                    "on the tmux runtime, grid card message {0} <text> opens it again; on another, grid card restart {0} --agent tmux",
                    card.slug
                ),
            )),
        }
    }
}

impl Handle for PassHook {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<HookOutput, Refusal> {
        let Actor::Session { id, card, .. } = actor else {
            return Err(Refusal::contract("only a session's own hook can call this", "leave it to Grid"));
        };
        daemon.pass_hook(card, id, self.input).await.map(|output| HookOutput { output })
    }
}
