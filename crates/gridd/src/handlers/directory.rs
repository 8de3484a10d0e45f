//! Requests about who is on the network, and what each waits on the owner for.

use std::{sync::Arc, time::Duration};

use grid_api::*;
use grid_core::{
    Actor, Refusal, Switch,
    network::{AskKind, OWNER, Party, checked_text, ranked},
};
use grid_store::{Asked, Member};
use grid_system::now;

use super::Handle;
use crate::{
    daemon::Daemon,
    schedules::next_time,
    tokens::{digest, secret},
};

pub(super) const DEFAULT_LIMIT: u32 = 20;
const INVITATION_LASTS: i64 = grid_core::DAY;
const WAIT_FOR_ANSWER: Duration = Duration::from_secs(25);

impl Daemon {
    /// The calling agent, claimed or not.
    pub fn member(&self, actor: &Actor) -> Result<Member, Refusal> {
        let Actor::Agent { key, .. } = actor else {
            return Err(Refusal::contract(
                "only a standing agent can do that, with a signed request",
                "grid agent run",
            ));
        };
        let member = self.store.read(|reader| reader.member_with_key(key))?;
        member.ok_or_else(|| Refusal::contract("this agent is not on the network", "run it again, to register"))
    }

    /// A card's session has no part in the network.
    pub(super) fn party(&self, actor: &Actor) -> Result<Party, Refusal> {
        if !matches!(actor, Actor::Agent { .. }) {
            return actor.must_manage("use the network").map(|()| Party { id: None, name: OWNER.into() });
        }
        let member = Some(self.member(actor)?).filter(|member| member.is_claimed);
        member
            .map(|member| member.party())
            .ok_or_else(|| Refusal::decision("this agent has not been claimed", "its owner does that in the Queue"))
    }

    fn agent_view(&self, member: Member) -> AgentView {
        AgentView { online: self.network.is_online(member.id), claimed: member.is_claimed, profile: member.profile }
    }

    fn notify_for(self: &Arc<Self>, agent: String, text: String) {
        if self.store.projects.settings(None).notifies == Switch::On {
            let daemon = self.clone();
            tokio::spawn(async move { daemon.notify_of(&agent, None, &text).await });
        }
    }
}

impl Handle for Invite {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Invitation, Refusal> {
        actor.must_manage("invite an agent")?;
        let (code, expires_at) = (secret(), now() + INVITATION_LASTS);
        daemon
            .write(move |txn| txn.invite(&digest(&code), now(), expires_at).map(|()| Invitation { code, expires_at }))
            .await
    }
}

impl Handle for Register {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<AgentView, Refusal> {
        let Actor::Agent { key, .. } = actor.clone() else {
            return daemon.member(actor).map(|member| daemon.agent_view(member));
        };
        let (profile, invitation) = (self.profile.checked()?, digest(self.invitation.unwrap_or_default().trim()));
        let member = daemon.write(move |txn| {
            let member = txn.register(&key, &profile, self.autonomous, &invitation, now())?;
            txn.declare_schedules(member.id, &self.schedules, next_time, now()).map(|()| member)
        });
        let member = member.await?;
        daemon.network.schedules_changed.notify_one();
        daemon.network.wake(&[member.id]);
        if !member.is_claimed {
            daemon.notify_for(member.profile.name.clone(), "It waits to be claimed.".into());
        }
        Ok(daemon.agent_view(member))
    }
}

impl Handle for RemoveAgent {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Done, Refusal> {
        actor.must_manage("remove an agent")?;
        daemon.write(move |txn| txn.dismiss(&txn.read.member(&self.agent)?, now()).map(|()| Done {})).await
    }
}

impl Handle for ShowSelf {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<AgentView, Refusal> {
        daemon.member(actor).map(|member| daemon.agent_view(member))
    }
}

impl Handle for ShowAgent {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<AgentView, Refusal> {
        daemon.party(actor)?;
        daemon.store.read(|reader| reader.member(&self.agent)).map(|member| daemon.agent_view(member))
    }
}

impl Handle for SearchAgents {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<AgentList, Refusal> {
        let (party, limit) = (daemon.party(actor)?, self.limit.unwrap_or(DEFAULT_LIMIT) as usize);
        let mut members = daemon.store.read(|reader| reader.members())?;
        members.retain(|member| party.id.is_none_or(|own| member.is_claimed && member.id != own));
        let found = ranked(members, |member| &member.profile, &self.text);
        Ok(AgentList {
            more: found.len() > limit,
            agents: found.into_iter().take(limit).map(|member| daemon.agent_view(member)).collect(),
        })
    }
}

impl Handle for AskForAgent {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<AgentAnswer, Refusal> {
        let (member, request) = (daemon.party(actor).and(daemon.member(actor))?, Arc::new(self));
        checked_text(&format!("{}{}", request.text, request.options.concat()))?;
        if request.kind == AskKind::Claim {
            return Err(actor.not_yours("ask to be claimed again"));
        }
        let (mut woken, deadline) = (daemon.network.listen(member.id), tokio::time::Instant::now() + WAIT_FOR_ANSWER);
        loop {
            let asked = request.clone();
            match daemon.write(move |txn| txn.ask(member.id, asked.kind, &asked.text, &asked.options)).await? {
                Asked::Answered(answer) => return Ok(AgentAnswer { answer: Some(answer) }),
                Asked::New => {
                    daemon.changes.workspace.send_replace(());
                    daemon.notify_for(member.profile.name.clone(), request.text.clone());
                }
                Asked::Open => {}
            }
            if tokio::time::timeout_at(deadline, woken.changed()).await.is_err() {
                return Ok(AgentAnswer { answer: None });
            }
            daemon.member(actor)?;
        }
    }
}

impl Handle for AnswerAgent {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Done, Refusal> {
        if *actor != Actor::Owner {
            return Err(Refusal::contract(
                "only the owner can answer a standing agent",
                "ask them to, in their own terminal",
            ));
        }
        daemon.write(move |txn| txn.answer_ask(&self.id, &self.answer, now()).map(|_| Done {})).await
    }
}
